//! Links a class: verifies it, fills its interface tables, and adds it to the class hierarchy (JVMS 5.4).

mod interface_tables;
mod verification;

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::loader::constraints;
use crate::{Class, Failure, JResult, Method, State, Thread, jit};

impl Class {
    /// Threads may link a class at the same time, since every step can be repeated.
    pub fn link(&'static self, t: &mut Thread) -> JResult<()> {
        let mut pending = vec![self];
        while let Some(&class) = pending.last() {
            match class.direct_supertypes().find(|supertype| !supertype.is_linked()) {
                Some(supertype) => pending.push(supertype),
                None => {
                    if !class.is_linked() {
                        t.scope(|t| class.link_alone(t))?;
                    }
                    pending.pop();
                }
            }
        }
        Ok(())
    }

    pub fn is_linked(&self) -> bool {
        self.state() != State::Loaded
    }

    pub(crate) fn direct_supertypes(&self) -> impl Iterator<Item = &'static Class> {
        self.superclass.into_iter().chain(self.interfaces.iter().copied())
    }

    fn link_alone(&'static self, t: &mut Thread) -> JResult<()> {
        verification::verify(t, self)?;
        self.constrain_overrides().map_err(|failure| failure.throw(t))?;
        if self.is_instantiable() {
            interface_tables::fill(t, self)?;
        }
        self.init
            .joined_hierarchy
            .call_once(|| self.direct_supertypes().for_each(|supertype| supertype.subtypes.lock().push(self)));
        jit::class_loaded(t, self);
        // Losing this exchange means that another thread got there first.
        let _ = self.hub.state.compare_exchange(State::Loaded as u32, State::Linked as u32, AcqRel, Relaxed);
        Ok(())
    }

    fn constrain_overrides(&'static self) -> Result<(), Failure> {
        let Some(superclass) = self.superclass else { return Ok(()) };
        let slots = (0..superclass.vtable_length)
            .filter_map(|slot| self.vtable_method(slot).zip(superclass.vtable_method(slot)));
        slots
            .filter(|(own, _)| own.class == self)
            .try_for_each(|(own, inherited)| constrain_override(self, own, inherited))
    }
}

fn constrain_override(class: &Class, selected: &Method, declared: &Method) -> Result<(), Failure> {
    constraints::require(selected.descriptor.0, selected.class.loader, declared.class.loader, || {
        format!("when selecting overriding method '{selected}' for class {class}")
    })
}
