//! Accesses to flat arrays of any layout that reach no safepoint, so that optimized code can call them as leaves.
//! Each declines what it cannot do that way.

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use layout::array::{element_offset, size_in_bytes};
use layout::{Flat, ObjectAddress, SlotAddress};

use crate::values::class_in;
use crate::values::storage::{Place, Sharing};
use crate::values::writers::admission;
use crate::{Ref, Thread, gc};

/// Where a flat array's elements are, from `start` to `start + count`. `None` for other arrays, and other ranges.
#[inline]
fn elements(array: Ref, start: u32, count: u32) -> Option<(SlotAddress, Flat)> {
    let flat = array.hub().flat.filter(|_| u64::from(start) + u64::from(count) <= array.length().into())?;
    Some((array.address().slot(element_offset(start, flat.element_shift())), flat))
}

#[inline]
fn record_stores(first: SlotAddress, flat: Flat, count: usize) {
    if flat.has_references && count > 0 {
        gc::dirty_range(first, count << flat.element_shift());
    }
}

/// A new box of the element. `None` if it is null, or there is no room at hand.
#[inline]
pub(super) fn load_for<'t>(t: &'t Thread, array: Ref, index: u32) -> Option<Ref<'t>> {
    let (element, flat) = elements(array, index, 1)?;
    let boxed = gc::allocate_at_hand(t, class_in(array.hub(), flat).hub())?;
    // SAFETY: the element has been checked, and the box is a new instance of the value's class.
    unsafe { Place::new(element, flat).read_into_box(boxed) }.then_some(boxed)
}

#[inline]
pub(super) fn store_for(t: &Thread, array: Ref, index: u32, value: Option<Ref>) -> bool {
    let Some((element, flat)) = elements(array, index, 1) else { return false };
    let Some(value) = value.filter(|value| value.hub().type_id == flat.class.get()) else { return false };
    // SAFETY: the element has been checked, and so has the class of the box.
    let write = |sharing| unsafe { Place::new(element, flat).write_from_box(value, sharing) };
    let is_done = admission(t, value.class(), flat).is_some_and(write);
    record_stores(element, flat, is_done.into());
    is_done
}

pub extern "C" fn load(array: Ref<'_>, index: u32) -> Option<Ref<'_>> {
    load_for(array.thread(), array, index)
}

/// 1 if it stored.
pub extern "C" fn store(array: Ref, index: u32, value: Option<Ref>) -> i32 {
    store_for(array.thread(), array, index, value).into()
}

/// Copies from a flat array to one of references that may hold its values, or the other way. It stops at the first
/// element that it cannot copy, such as a null, and says how many it has copied.
pub(super) fn convert(t: &Thread, (source, from): (Ref, u32), (target, to): (Ref, u32), count: u32) -> u32 {
    let done = match (source.hub().flat, target.hub().flat) {
        (Some(_), None) => box_elements(t, (source, from), (target, to), count),
        (None, Some(_)) => unbox_elements(t, (source, from), (target, to), count),
        _ => None,
    };
    done.unwrap_or(0) as u32
}

fn box_elements(t: &Thread, (source, from): (Ref, u32), (target, to): (Ref, u32), count: u32) -> Option<usize> {
    let (first, flat) = elements(source, from, count)?;
    let class = Some(class_in(source.hub(), flat))
        .filter(|class| target.class().element().is_some_and(|it| class.is_subtype_of(it)))?;
    let copy = |&index: &u32| {
        // SAFETY: the range has been checked.
        let place = unsafe { Place::new(first.plus((index as usize) << flat.element_shift()), flat) };
        // SAFETY: the box is a new instance of the value's class.
        let boxed = gc::allocate_at_hand(t, class.hub()).filter(|&boxed| unsafe { place.read_into_box(boxed) });
        boxed.inspect(|&boxed| target.element(to + index).store(Some(boxed))).is_some()
    };
    Some((0..count).take_while(copy).count())
}

fn unbox_elements(t: &Thread, (source, from): (Ref, u32), (target, to): (Ref, u32), count: u32) -> Option<usize> {
    let (first, flat) = elements(target, to, count)?;
    let sharing = admission(t, class_in(target.hub(), flat), flat)?;
    let copy = |&index: &u32| {
        let value = source.element(from + index).load().filter(|value| value.hub().type_id == flat.class.get());
        let element = first.plus((index as usize) << flat.element_shift());
        // SAFETY: the range has been checked, and so has the class of the box.
        value.is_some_and(|value| unsafe { Place::new(element, flat).write_from_box(value, sharing) })
    };
    let done = (0..count).take_while(copy).count();
    record_stores(first, flat, done);
    Some(done)
}

/// `Arrays.copyOfRange` of a flat array. Null for other arrays and bad ranges, and if there is no room at hand.
pub extern "C" fn copy_range(array: Ref<'_>, from: i32, to: i32) -> Option<Ref<'_>> {
    let (hub, length) = (array.hub(), array.length() as i32);
    let fits = |flat: &Flat| (0..=length.min(to)).contains(&from) && (to <= length || flat.kind.is_nullable());
    let flat = hub.flat.filter(fits)?;
    let (count, shift) = ((to - from) as u32, flat.element_shift());
    let copy = gc::allocate_in_buffer(array.thread(), hub, size_in_bytes(count, shift), count)?;
    // SAFETY: the range has been checked. The copy is young, and no other thread can see it.
    unsafe {
        let source = Place::new(array.address().slot(element_offset(from as u32, shift)), flat);
        let target = Place::new(copy.address().slot(element_offset(0, shift)), flat);
        source.copy_elements(target, (to.min(length) - from) as usize, Sharing::OnlyWriter);
    }
    fence(Release);
    Some(copy)
}

/// `System.arraycopy` between two arrays with one flat layout, for the kernel. Says whether it was done.
///
/// # Safety
/// Both must be the current addresses of arrays, from a thread that is inside the VM.
pub(crate) unsafe fn copy(source: ObjectAddress, from: i32, target: ObjectAddress, to: i32, count: i32) -> bool {
    // SAFETY: the caller's promise.
    let (source, target) = unsafe { (Ref::new(source), Ref::new(target)) };
    if (from | to | count) < 0 || !std::ptr::eq(source.hub(), target.hub()) {
        return false;
    }
    let ranges = elements(source, from as u32, count as u32).zip(elements(target, to as u32, count as u32));
    let Some(((source_start, flat), (target_start, _))) = ranges else { return false };
    let Some(sharing) = admission(target.thread(), class_in(target.hub(), flat), flat) else { return false };
    // SAFETY: the ranges have been checked, and an empty one is not touched.
    unsafe { Place::new(source_start, flat).copy_elements(Place::new(target_start, flat), count as usize, sharing) };
    record_stores(target_start, flat, count as usize);
    true
}
