//! The log of failed speculations, which keeps the optimizer from repeating one.

use model::MethodBody;
use model::profile::Profile;
use optimizer::interface::{Reason, Speculation};

use crate::history::{FailedSpeculation, History};

/// From this many discarded compilations on, a method's unreached branches are compiled rather than found one by one.
const DISCARDS_BEFORE_NO_PRUNING: u32 = 12;
/// From this many on, the optimizer speculates on nothing in the method.
const DISCARDS_BEFORE_NO_SPECULATION: u32 = 40;

/// How often a speculation may fail before it is given up. After some failures baseline code learns something, and the
/// next speculation at that place is a different one.
fn allowance(reason: Reason) -> u32 {
    match reason {
        Reason::TypeProfile | Reason::Unresolved | Reason::LoopPredicate => 2,
        // The thread that has failed may be about to take the only writer's place.
        Reason::Race => 3,
        Reason::OtherLayouts => 3,
        _ => 1,
    }
}

/// At how many places of one method a kind of speculation may fail before it is given up for all of them. Generic code
/// that has met values or flat arrays in a few places will meet them in the others, and each would cost a compilation.
fn places_allowed(reason: Reason) -> usize {
    match reason {
        Reason::ValueObject | Reason::PackedArray => 2,
        Reason::OtherLayouts => 4,
        _ => usize::MAX,
    }
}

/// The log is kept with the method whose bytecode the speculation was about, so every method that inlines it learns
/// from it.
pub(crate) fn record_failure(body: &MethodBody, Speculation { bci, reason, .. }: Speculation) {
    // An adaptive array passes through several hubs, so a full profile may well lack the one that it has ended with.
    if matches!(reason, Reason::ArrayLayout | Reason::ValueObject) {
        Profile::of(body).inspect(|profile| profile.make_room_for_layout_at(bci.into()));
    }
    if reason == Reason::OtherLayouts {
        Profile::of(body).inspect(Profile::make_room_for_layouts);
    }
    if matches!(reason, Reason::TypeProfile | Reason::ValueObject | Reason::OtherLayouts) {
        Profile::of(body).inspect(Profile::age_classes);
    }
    let failures = &mut *History::of(body).failures.lock();
    match failures.iter_mut().find(|failure| (failure.bci, failure.reason) == (bci, reason)) {
        Some(failure) => failure.count = failure.count.saturating_add(1),
        None => failures.push(FailedSpeculation { bci, reason, count: 1 }),
    }
}

/// Whether to avoid a speculation, in the compilation of a method whose code has been discarded `discards` times.
pub(crate) fn has_failed(body: &MethodBody, Speculation { bci, reason, .. }: Speculation, discards: u32) -> bool {
    let limit = if reason == Reason::Unreached { DISCARDS_BEFORE_NO_PRUNING } else { DISCARDS_BEFORE_NO_SPECULATION };
    let is_used_up = |history: &History| {
        let failures = &*history.failures.lock();
        let mut alike = failures.iter().filter(|failure| failure.reason == reason);
        alike.clone().count() >= places_allowed(reason)
            || alike.any(|it| it.bci == bci && it.count >= allowance(reason))
    };
    discards >= limit || History::peek(body).is_some_and(is_used_up)
}
