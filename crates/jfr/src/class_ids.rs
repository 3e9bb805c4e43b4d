//! The numbers by which recordings know classes and methods. The VM uses its own ids again, but none of these.

use std::sync::LazyLock;

use hashbrown::HashMap;
use model::{Class, Method};
use parking_lot::Mutex;
use runtime::Thread;
use runtime::events::{self, Event, EventKind, Listener};

use crate::types::FIRST_CLASS_ID;

struct Numbering {
    /// By the VM's id.
    ids: HashMap<u32, u64>,
    next: u64,
    /// Unloading frees the VM's ids, and then this changes.
    unloadings: u64,
}

static NUMBERING: LazyLock<Mutex<Numbering>> = LazyLock::new(|| {
    events::listen(&[EventKind::ClassUnloaded], &Unloading);
    Mutex::new(Numbering { ids: HashMap::new(), next: FIRST_CLASS_ID, unloadings: 0 })
});

/// That of an event class is also the id of its event type.
pub fn of_class(class: &Class) -> u64 {
    let Numbering { ids, next, .. } = &mut *NUMBERING.lock();
    let fresh = || std::mem::replace(next, *next + 1);
    // Whichever listener hears first of an unloading, no entry must stay behind.
    if class.is_unloaded() {
        return ids.get(&class.id().get()).copied().unwrap_or_else(fresh);
    }
    *ids.entry(class.id().get()).or_insert_with(fresh)
}

/// The library finds the id of the class in it.
pub fn of_method(method: &Method) -> u64 {
    of_class(method.class()) << 16 | u64::from(method.index)
}

/// While this stays the same, each of the VM's ids for a method that has been numbered means the same method.
pub fn unloadings() -> u64 {
    NUMBERING.lock().unloadings
}

struct Unloading;

impl Listener for Unloading {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        let Event::ClassUnloaded(class) = event else { return };
        let mut numbering = NUMBERING.lock();
        if numbering.ids.remove(&class.id().get()).is_some() {
            numbering.unloadings += 1;
        }
    }
}
