//! Checks, while a class initializes, that its strict static fields are set before they are read.

use classfile::Access;
use parking_lot::Mutex;

use crate::{Class, Field, JResult, Thread};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Use {
    #[default]
    Unset,
    Set,
    Read,
}

/// What has happened to each field so far, by field index.
#[derive(Default)]
pub(super) struct Progress(Mutex<Vec<Use>>);

impl Field {
    pub fn is_strict_static(&self) -> bool {
        self.access.contains(Access::STATIC | Access::STRICT_INIT)
    }

    /// Call this before each access to a static field whose class may still be initializing.
    pub fn note_static_access(&self, t: &mut Thread, is_write: bool) -> JResult<()> {
        if !self.is_strict_static() || !self.class.is_being_initialized_by(t) {
            return Ok(());
        }
        let fault = {
            let mut uses = self.class.values.strict_statics.0.lock();
            uses.resize(self.class.fields().len(), Use::Unset);
            let state = &mut uses[usize::from(self.index)];
            match (*state, is_write) {
                (Use::Unset, false) => "is unset before first read",
                (Use::Read, true) if self.is_final() => "is set after read (as final)",
                _ => {
                    *state = if is_write { Use::Set } else { Use::Read };
                    return Ok(());
                }
            }
        };
        Err(self.throw_misuse(t, fault))
    }

    fn throw_misuse(&self, t: &mut Thread, fault: &str) -> crate::Thrown {
        t.throw("java/lang/IllegalStateException", format!("Strict static \"{}\" {fault} in {}", self.name, self.class))
    }
}

impl Class {
    pub(crate) fn check_strict_statics_are_set(&self, t: &mut Thread) -> JResult<()> {
        let uses = std::mem::take(&mut *self.values.strict_statics.0.lock());
        let is_unset = |field: &&Field| uses.get(usize::from(field.index)).is_none_or(|&state| state == Use::Unset);
        match self.fields().iter().filter(|field| field.is_strict_static()).find(is_unset) {
            Some(field) => Err(field.throw_misuse(t, "is unset after initialization")),
            None => Ok(()),
        }
    }
}
