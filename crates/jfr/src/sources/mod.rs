//! Turns what happens in the VM into events. Only what some enabled event needs is listened to.

mod allocation;
mod classes;
mod collections;
mod compilers;
mod execution;
mod threads;
mod waits;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

pub use allocation::set_rate;
pub use collections::COLLECTORS;
pub use execution::set_sampling_period;
use runtime::events::{self, Event, EventKind, Listener, Subscription};
use runtime::{Thread, thread};

use crate::types::Type;

struct Source {
    /// Each type of event that it records, with the runtime's events that this needs.
    needs: &'static [(&'static str, &'static [EventKind])],
    /// It must reach no safepoint.
    hear: fn(&Thread, &Event),
}

static SOURCES: [&Source; 6] =
    [&allocation::SOURCE, &classes::SOURCE, &collections::SOURCE, &compilers::SOURCE, &threads::SOURCE, &waits::SOURCE];

static SUBSCRIPTIONS: OnceLock<[Subscription; SOURCES.len()]> = OnceLock::new();

impl Listener for Source {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match t {
            Some(t) => t.scope(|t| (self.hear)(t, event)),
            None => _ = thread::with_current(|t| (self.hear)(t, event)),
        }
    }
}

pub fn start() {
    SUBSCRIPTIONS.get_or_init(|| SOURCES.map(|source| events::listen(&[], source)));
    subscribe();
}

pub fn enable(of: &Type, is_enabled: bool) {
    if of.is_enabled.swap(is_enabled, Relaxed) != is_enabled {
        subscribe();
        if waits::SOURCE.needs.iter().any(|need| need.0 == of.name) {
            waits::forget_waits();
        }
    }
}

fn subscribe() {
    for (source, subscription) in SOURCES.iter().zip(SUBSCRIPTIONS.get().into_iter().flatten()) {
        let needs = source.needs.iter().filter(|need| need.0 == ALWAYS || Type::named(need.0).is_enabled());
        subscription.change(&needs.flat_map(|need| need.1).copied().collect::<Vec<_>>());
    }
}

/// In place of the name of a type.
const ALWAYS: &str = "";
