//! Checks, while a class initializes, that its strict static fields are set before they are read.

use parking_lot::Mutex;

use crate::{Class, Failure, Field};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Use {
    #[default]
    Unset,
    Set,
    Read,
}

/// What has happened to each field so far, by field index.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Vec<Use>>);

/// Call this before each access that the initializing thread makes to a strict static field.
pub fn note_access(field: &Field, is_write: bool) -> Result<(), Failure> {
    let mut uses = field.class().initialization.strict_statics.0.lock();
    uses.resize(field.class().fields().len(), Use::Unset);
    let state = &mut uses[usize::from(field.index)];
    match (*state, is_write) {
        (Use::Unset, false) => return Err(misuse(field, "is unset before first read")),
        (Use::Read, true) if field.is_final() => return Err(misuse(field, "is set after read (as final)")),
        (_, true) => *state = Use::Set,
        (_, false) => *state = Use::Read,
    }
    Ok(())
}

/// Call this when the initializer has returned.
pub fn check_all_are_set(class: &Class) -> Result<(), Failure> {
    let uses = std::mem::take(&mut *class.initialization.strict_statics.0.lock());
    let is_unset = |field: &&Field| uses.get(usize::from(field.index)).is_none_or(|&state| state == Use::Unset);
    match class.fields().iter().filter(|field| field.is_strict_static()).find(is_unset) {
        Some(field) => Err(misuse(field, "is unset after initialization")),
        None => Ok(()),
    }
}

fn misuse(field: &Field, fault: &str) -> Failure {
    let message = format!("Strict static \"{}\" {fault} in {}", field.name(), field.class());
    Failure::new("java/lang/IllegalStateException", message)
}
