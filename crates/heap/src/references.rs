//! Decides the fate of soft, weak, final and phantom references once strong tracing is complete.

use layout::Strength;
use layout::hub::REFERENT_OFFSET;

use crate::encoding::Encoding;
use crate::trace::Tracer;

/// Returns the references to enqueue.
pub fn process<E: Encoding, const FULL: bool>(tracer: &mut Tracer<E, FULL>) -> Vec<(usize, Strength)> {
    let mut pending = Vec::new();
    // Keeping objects for their finalizers may uncover more references of every strength.
    loop {
        clear_unreachable(tracer, Strength::Soft, &mut pending);
        clear_unreachable(tracer, Strength::Weak, &mut pending);
        let mut finals = tracer.take_references(Strength::Final);
        // A reference on a dirty card can be found twice.
        finals.sort_unstable();
        finals.dedup();
        finals.retain(|&reference| !update_if_reachable(tracer, reference));
        if finals.is_empty() {
            break;
        }
        for reference in finals {
            let slot = reference + REFERENT_OFFSET as usize;
            let referent = tracer.keep(E::load(slot));
            tracer.update(slot, referent);
            pending.push((reference, Strength::Final));
        }
        tracer.complete();
    }
    clear_unreachable(tracer, Strength::Phantom, &mut pending);
    pending
}

fn clear_unreachable<E: Encoding, const FULL: bool>(
    tracer: &mut Tracer<E, FULL>,
    strength: Strength,
    pending: &mut Vec<(usize, Strength)>,
) {
    for reference in tracer.take_references(strength) {
        if !update_if_reachable(tracer, reference) {
            E::store(reference + REFERENT_OFFSET as usize, 0);
            pending.push((reference, strength));
        }
    }
}

/// Returns false if the reference has a referent that has not been found alive.
fn update_if_reachable<E: Encoding, const FULL: bool>(tracer: &Tracer<E, FULL>, reference: usize) -> bool {
    let slot = reference + REFERENT_OFFSET as usize;
    match E::load(slot) {
        0 => true,
        referent => tracer.survivor_address(referent).map(|moved| tracer.update(slot, moved)).is_some(),
    }
}
