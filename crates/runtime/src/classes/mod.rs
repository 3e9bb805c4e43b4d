//! Loads, links, initializes, redefines and unloads classes, and resolves their constants (JVMS 5).

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::{Condvar, Mutex};

use crate::{Root, gc, vm};

pub mod boot_path;
mod derivation;
mod initialization;
pub mod known;
mod linking;
mod loaders;
mod loading;
mod redefinition;
pub mod resolve;
mod supertypes;
mod transformation;
mod unloading;
mod versions;

pub use derivation::{Definition, Hidden};
pub use known::system_loader;
pub(crate) use loading::load_core_classes;
pub use redefinition::{Redefinition, Refusal, is_modifiable, redefine};
pub use transformation::EVENT_BASE;
pub use unloading::unloaded_count;

struct Classes {
    boot_path: OnceLock<boot_path::BootPath>,
    /// Held while a `java.lang.ClassLoader` gets its record.
    new_loader: Mutex<()>,
    hidden_count: AtomicU64,
    /// Guards every change of state from `Linked` on. Waiting is rare, so one lock serves all classes.
    /// It holds the virtual threads that wait without a carrier, by class id.
    initialization: Mutex<BTreeMap<u32, Vec<Root>>>,
    initializer_ended: Condvar,
    /// The classes that are being redefined, by id, with the thread that is at it.
    redefinition_claims: Mutex<BTreeMap<u32, u64>>,
    redefinition_ended: Condvar,
    versions: Mutex<Vec<versions::Reservation>>,
    unloaded_count: AtomicU64,
    /// This much metadata that can be unloaded causes a collection.
    metadata_limit: AtomicUsize,
}

static CLASSES: Classes = Classes {
    boot_path: OnceLock::new(),
    new_loader: Mutex::new(()),
    hidden_count: AtomicU64::new(0),
    initialization: Mutex::new(BTreeMap::new()),
    initializer_ended: Condvar::new(),
    redefinition_claims: Mutex::new(BTreeMap::new()),
    redefinition_ended: Condvar::new(),
    versions: Mutex::new(Vec::new()),
    unloaded_count: AtomicU64::new(0),
    metadata_limit: AtomicUsize::new(unloading::MIN_HEADROOM),
};

/// Opens the JDK's image.
pub(crate) fn initialize() -> Result<(), String> {
    gc::add_participant(&CLASSES);
    boot_path::open(&vm().options)
}
