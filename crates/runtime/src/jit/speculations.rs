//! The log of failed speculations, which keeps the optimizer from making a losing bet again.

use optimizer::interface::{Reason, Speculation};

use super::history::History;
use super::method_at;

/// From this many discarded compilations on, a method's unreached branches are compiled rather than found one by one.
const DISCARDS_BEFORE_NO_PRUNING: u32 = 12;
/// From this many on, the optimizer bets on nothing in the method.
const DISCARDS_BEFORE_NO_BETS: u32 = 40;

#[derive(Default)]
pub(super) struct FailureLog(Vec<Failure>);

struct Failure {
    bci: u16,
    reason: Reason,
    count: u32,
}

/// How often a bet may fail before it is given up. After some failures baseline code learns something, and the next bet
/// at that place is a different one.
fn allowance(reason: Reason) -> u32 {
    match reason {
        Reason::TypeProfile | Reason::Unresolved | Reason::LoopPredicate => 2,
        _ => 1,
    }
}

/// At how many places of one method a kind of bet may fail before it is given up for all of them. Generic code that has
/// met values or flat arrays in a few places will meet them in the others, and each would cost a compilation.
fn places_allowed(reason: Reason) -> usize {
    if reason == Reason::ValueObject { 2 } else { usize::MAX }
}

/// The log is kept with the method whose bytecode the bet was about, so every method that inlines it learns from it.
pub(super) fn record_failure(Speculation { method, bci, reason }: Speculation) {
    let FailureLog(failures) = &mut *History::of(method_at(method)).failures.lock();
    match failures.iter_mut().find(|failure| (failure.bci, failure.reason) == (bci, reason)) {
        Some(failure) => failure.count = failure.count.saturating_add(1),
        None => failures.push(Failure { bci, reason, count: 1 }),
    }
}

/// Whether to avoid a bet, in the compilation of a method whose code has been discarded `discards` times.
pub(super) fn has_failed(Speculation { method, bci, reason }: Speculation, discards: u32) -> bool {
    let limit = if reason == Reason::Unreached { DISCARDS_BEFORE_NO_PRUNING } else { DISCARDS_BEFORE_NO_BETS };
    let is_used_up = |history: &History| {
        let FailureLog(failures) = &*history.failures.lock();
        let mut alike = failures.iter().filter(|failure| failure.reason == reason);
        alike.clone().count() >= places_allowed(reason)
            || alike.any(|it| it.bci == bci && it.count >= allowance(reason))
    };
    discards >= limit || History::peek(method_at(method)).is_some_and(is_used_up)
}
