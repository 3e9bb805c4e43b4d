//! Gives facades storage that holds pointers, in place of the packed storage that they had.

use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use layout::array::size_in_bytes;
use model::Class;
use model::build::adaptive::{self as hubs, Part};

use super::sites::{self, Site};
use crate::thread::{self, Stopped, Thread};
use crate::values::facade::{Facade, holds_pointers, storage_of};
use crate::values::quick::{self, have_same_bits};
use crate::values::{DetachedValue, KeptValue};
use crate::{Handle, Ref, frames, gc, vm};

/// Each time that a site has had so many arrays unpacked, each at a safepoint, one walk of the heap finds the rest.
const ONE_BY_ONE: u8 = 32;

/// Some storage is of a class that can be unloaded.
static HAS_MORTAL_STORAGE: AtomicBool = AtomicBool::new(false);

/// Call this before making storage for elements of this class.
pub(super) fn watch(element: &Class) {
    static JOINED: Once = Once::new();
    JOINED.call_once(|| gc::add_participant(&Facades));
    if element.is_unloadable() {
        HAS_MORTAL_STORAGE.store(true, Relaxed);
    }
}

/// Says whether the heap had room.
pub(super) fn unpack(t: &mut Thread, array: Handle, site: Site) -> bool {
    thread::at_safepoint(t, |stopped| {
        if holds_pointers(storage_of(stopped.caller.raw(array))) {
            return true;
        }
        forget_loaded_storage(stopped);
        let is_done = box_elements(stopped, array).is_some();
        if is_done && site.note_unpacking().is_multiple_of(ONE_BY_ONE) {
            let others = packed_facades(stopped, |other| Site::of(other) == site);
            others.into_iter().try_for_each(|other| box_elements(stopped, other));
        }
        is_done
    })
}

/// Optimized code loads a facade's storage again after every call of a method, but not after a poll, an allocation or
/// another call of the runtime.
fn forget_loaded_storage(stopped: &Stopped) {
    let runs = stopped.threads.iter().flat_map(|thread| frames::runs_on_stack(thread));
    let newest = runs.filter_map(|mut run| run.next());
    newest.filter(|frame| frame.code.as_optimized().is_some()).for_each(|frame| frame.invalidate());
}

fn packed_facades<'s>(stopped: &Stopped<'_, 's>, is_wanted: impl Fn(Ref) -> bool) -> Vec<Handle<'s>> {
    // Handles are roots, so none is made during the walk.
    let mut found = Vec::new();
    gc::for_each_object(stopped, |object| {
        let is_packed = Facade::of(object).is_some_and(|facade| !holds_pointers(facade.storage()));
        found.extend((is_packed && is_wanted(object)).then_some(object));
    });
    found.into_iter().map(|object| stopped.caller.handle(object)).collect()
}

fn new_pointers<'s>(stopped: &Stopped<'_, 's>, array: Handle) -> Option<Handle<'s>> {
    let (hub, length) = (hubs::hub(array.class(), Part::Pointers).ok()?, array.length());
    let pointers = gc::allocate_while_stopped(stopped, hub, size_in_bytes(length, hub.shape.element_shift), length)?;
    Some(stopped.caller.handle(pointers))
}

fn new_box<'t>(stopped: &Stopped<'t, '_>, value: &KeptValue) -> Option<Ref<'t>> {
    let hub = value.class().hub();
    gc::allocate_while_stopped(stopped, hub, hub.shape.size as usize, 0)
        .inspect(|&boxed| value.fill(stopped.caller, boxed))
}

fn set_storage(t: &Thread, array: Handle, storage: Option<Handle>) {
    Facade::of(t.raw(array)).expect("a facade").set_storage(t.raw_or_null(storage));
}

/// If the heap has no room, the array stays as it is.
fn box_elements(stopped: &Stopped, array: Handle) -> Option<()> {
    let (t, pointers, length) = (stopped.caller, new_pointers(stopped, array)?, array.length());
    let mut done = 0;
    loop {
        let range = |array| quick::Range::of(t.raw(array), done, length - done).expect("the rest of the array");
        done += range(array).copy_to(t, range(pointers), length - done, true);
        if done == length {
            set_storage(t, array, Some(pointers));
            return Some(());
        }
        // The thread's buffer is full.
        if let Some(value) = DetachedValue::of_element(t.raw(array), done) {
            let boxed = new_box(stopped, &value.keep(t))?;
            t.raw(pointers).element(done).store(Some(boxed));
        }
        done += 1;
    }
}

/// The elements that are not null, with those that are alike and adjacent as one.
type Runs<'s> = Vec<(Range<u32>, KeptValue<'s>)>;

/// `None` if there are more than `most`.
fn runs_of<'s>(t: &Thread<'s>, array: Handle, most: usize) -> Option<Runs<'s>> {
    let (mut runs, mut last) = (Runs::new(), None::<DetachedValue>);
    for index in 0..array.length() {
        let value = DetachedValue::of_element(t.raw(array), index);
        let is_full = runs.len() == most;
        match (&value, &last, runs.last_mut()) {
            (None, ..) => {}
            (Some(value), Some(last), Some(run)) if have_same_bits(value.as_object(), last.as_object()) => {
                run.0.end += 1
            }
            _ if is_full => return None,
            (Some(value), ..) => runs.push((index..index + 1, DetachedValue::copy_of(t, value.as_object()).keep(t))),
        }
        last = value;
    }
    Some(runs)
}

struct Facades;

impl gc::Participant for Facades {
    fn before_collection(&self, stopped: &Stopped) {
        sites::review_samples(stopped.caller);
    }

    fn may_shrink_objects(&self) -> bool {
        true
    }

    /// Unpacks the arrays that are mostly null or alike. There is no room for both forms, so their few values wait
    /// outside the heap while the packed storage is collected.
    fn shrink_objects(&self, stopped: &Stopped) -> bool {
        let (t, mut gain, mut shrinking) = (stopped.caller, 0, Vec::new());
        for array in packed_facades(stopped, |_| true) {
            let Ok(hub) = hubs::hub(array.class(), Part::Pointers) else { continue };
            let Some(runs) = runs_of(t, array, array.length() as usize / 8) else { continue };
            let boxes: usize = runs.iter().map(|(_, value)| value.class().hub().shape.size as usize).sum();
            let unpacked = size_in_bytes(array.length(), hub.shape.element_shift) + boxes;
            if let Some(less) = storage_of(t.raw(array)).size().checked_sub(unpacked) {
                gain += less;
                shrinking.push((array, runs));
            }
        }
        // The heap refuses all requests while it is nearly full, and these must not fail.
        let heap = &vm().heap;
        if gain < heap.usage().used().saturating_sub(heap.config().max_bytes / 8 * 7).max(1) {
            return false;
        }
        forget_loaded_storage(stopped);
        shrinking.iter().for_each(|&(array, _)| set_storage(t, array, None));
        for (array, runs) in shrinking {
            let pointers = new_pointers(stopped, array).expect("the packed storage has left room");
            set_storage(t, array, Some(pointers));
            for (indexes, value) in runs {
                let boxed = new_box(stopped, &value).expect("the packed storage has left room");
                indexes.for_each(|index| t.raw(pointers).element(index).store(Some(boxed)));
            }
            Site::of(t.raw(array)).teach(sites::Lesson::Pointers);
        }
        true
    }

    /// Storage that holds only nulls would keep the class of its former values loaded.
    fn release_classes(&self, stopped: &Stopped) {
        let is_mortal = |array: Ref| storage_of(array).class().is_unloadable();
        if !HAS_MORTAL_STORAGE.load(Relaxed) {
            return;
        }
        for array in packed_facades(stopped, is_mortal) {
            let is_null = |index| DetachedValue::of_element(stopped.caller.raw(array), index).is_none();
            if (0..array.length()).all(is_null) {
                forget_loaded_storage(stopped);
                box_elements(stopped, array);
            }
        }
    }
}
