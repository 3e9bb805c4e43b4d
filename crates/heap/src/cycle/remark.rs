//! Tries to finish marking in a pause: from the roots and the young objects, and then what is reachable only weakly.

use layout::hub::REFERENT_OFFSET;
use layout::{ObjectAddress, Strength};

use super::compaction::Compaction;
use super::marker::{Marking, unmarked_referent};
use super::{GoOn, Pause};
use crate::encoding::{Encoding, with_encoding};
use crate::{Heap, RootSet, object, raw};

/// Returns whether all that is alive is marked. If not, what it has found is left for the marker.
pub fn try_to_finish(
    marking: &mut Marking,
    compaction: &mut Compaction,
    pause: &mut Pause,
    helpers: usize,
    go_on: GoOn,
) -> bool {
    let (heap, host, marks) = (pause.heap, pause.host, pause.heap.spare_marks());
    let is_alive = |object: usize| object < heap.young.end || marks.is_marked(object);
    let unmarked_in = |root: *mut usize| Some(raw::read(root as usize)).filter(|&object| !is_alive(object));
    marking.tries += 1;

    let mut unmarked = with_encoding!(heap.geometry.references, E => held_by_young_objects::<E>(pause));
    unmarked.extend(heap.pins.lock().keys().chain(pause.pending.iter().map(|(reference, _)| reference)));
    unmarked.retain(|&object| !is_alive(object));
    host.visit_roots(RootSet::Independent, &mut |root| unmarked.extend(unmarked_in(root)));
    // Each step may only be taken once those before it find nothing more.
    loop {
        marking.add_objects(unmarked);
        if !marking.is_dry() && !marking.mark_while(heap, compaction, helpers, go_on) {
            return false;
        }
        let dependent = host.take_dependent_roots(&|owner: ObjectAddress| is_alive(owner.get()));
        unmarked = dependent.into_iter().filter_map(unmarked_in).collect();
        if unmarked.is_empty() {
            unmarked = referents_wanted_again(heap, marking);
        }
        if unmarked.is_empty() {
            clear_unreachable(marking, Strength::Soft, pause);
            clear_unreachable(marking, Strength::Weak, pause);
            unmarked = keep_for_finalizers(marking, pause);
        }
        if unmarked.is_empty() {
            break;
        }
    }
    clear_unreachable(marking, Strength::Phantom, pause);
    host.visit_weak_roots(true, &mut |root| {
        unmarked_in(root).into_iter().for_each(|_| raw::write(root as usize, 0usize))
    });
    true
}

/// All young objects count as alive, and as holding their referents.
fn held_by_young_objects<E: Encoding>(pause: &Pause) -> Vec<usize> {
    let (heap, mut held) = (pause.heap, Vec::new());
    let nursery = heap.nursery.lock();
    for object in pause.copies.iter().copied().filter(|&copy| heap.is_young(copy)).chain(nursery.retained()) {
        let mut note = |target: usize| held.extend((target >= heap.young.end).then_some(target));
        note(object::mortal_mirror(object::hub_of(object)));
        object::each_slot_even_weak::<E>(object, object::shape_of(object), &object::WHOLE, |slot| note(E::load(slot)));
    }
    held
}

/// Those of soft references that the program has used since the marker found them.
fn referents_wanted_again(heap: &Heap, marking: &Marking) -> Vec<usize> {
    let wanted =
        marking.references.iter().filter(|&&(reference, strength)| marking.holds_strongly(reference, strength));
    wanted.filter_map(|&(reference, _)| unmarked_referent(heap, reference)).collect()
}

fn clear_unreachable(marking: &mut Marking, strength: Strength, pause: &mut Pause) {
    for reference in marking.take_references(strength) {
        if unmarked_referent(pause.heap, reference).is_some() {
            with_encoding!(pause.heap.geometry.references, E => E::store(reference + REFERENT_OFFSET as usize, 0));
            pause.pending.push((reference, strength));
        }
    }
}

/// Returns the objects that are to be finalized.
fn keep_for_finalizers(marking: &mut Marking, pause: &mut Pause) -> Vec<usize> {
    let mut references = marking.take_references(Strength::Final);
    references.sort_unstable();
    references.dedup();
    // The young collection may have promoted an object for its finalizer. That reference is pending already.
    let is_final = |&&(_, strength): &&(usize, Strength)| strength == Strength::Final;
    let pending: std::collections::HashSet<_> = pause.pending.iter().filter(is_final).map(|found| found.0).collect();
    let keep = |reference| {
        let referent = unmarked_referent(pause.heap, reference)?;
        pause.pending.extend((!pending.contains(&reference)).then_some((reference, Strength::Final)));
        Some(referent)
    };
    references.into_iter().filter_map(keep).collect()
}
