//! Selects a class's implementation of each interface method (JVMS 5.4.6).

use std::sync::atomic::Ordering::Relaxed;

use crate::metadata::{Exhausted, OrThrow};
use crate::{Class, Dispatch, Failure, JResult, Method, Thread};

pub(super) fn fill(t: &mut Thread, class: &'static Class) -> JResult<()> {
    for interface in class.all_interfaces() {
        let methods = || interface.methods().iter().filter(|method| matches!(method.dispatch, Dispatch::Interface(_)));
        let table = class.arena.words(methods().count()).or_throw(t)?;
        for (slot, method) in table.iter().zip(methods()) {
            let selected = select(class, method).or_throw(t)?;
            super::constrain_override(class, selected, method).map_err(|failure| failure.throw(t))?;
            slot.store(selected.cell_address(), Relaxed);
        }
        class.set_interface_table(interface, table);
    }
    Ok(())
}

fn select(class: &'static Class, method: &'static Method) -> Result<&'static Method, Exhausted> {
    match class.methods_like(method).find(|found| !found.is_static() && !found.is_private()) {
        Some(found) if found.is_public() => Ok(found),
        Some(found) => method.failing_stand_in(Failure::illegal_access(format!("'{found}' is not public"))),
        None => match class.select_default(method) {
            Ok(selected) => Ok(selected),
            Err(failure) => method.failing_stand_in(failure),
        },
    }
}

impl Class {
    /// The one default method that this class inherits for `method`, or else an abstract one.
    pub(crate) fn select_default(&self, method: &'static Method) -> Result<&'static Method, Failure> {
        let candidates = self.most_specific_interface_methods(method.name, method.descriptor.0);
        let mut defaults = candidates.iter().filter(|candidate| !candidate.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(one), Some(other)) => Err(Failure::incompatible(format!(
                "Conflicting default methods: {}.{} {}.{}",
                one.class.name, one.name, other.class.name, other.name
            ))),
            (default, _) => Ok(default.or(candidates.first()).unwrap_or(&method)),
        }
    }
}
