//! Selects a class's implementation of each interface method (JVMS 5.4.6).

use std::sync::atomic::Ordering::Relaxed;

use classfile::Name;
use hashbrown::hash_map::{Entry, HashMap};

use crate::metadata::{Exhausted, OrThrow};
use crate::{Class, Dispatch, Failure, JResult, Method, Thread};

/// The outcomes of [`Class::select_default`] by name and descriptor, which any number of interfaces may share.
type Defaults = HashMap<(Name<'static>, Name<'static>), &'static Method>;

pub(super) fn fill(t: &mut Thread, class: &'static Class) -> JResult<()> {
    let mut defaults = Defaults::new();
    for interface in class.all_interfaces() {
        let methods = || interface.methods().iter().filter(|method| matches!(method.dispatch, Dispatch::Interface(_)));
        let table = class.arena.words(methods().count()).or_throw(t)?;
        for (slot, method) in table.iter().zip(methods()) {
            let selected = select(class, method, &mut defaults).or_throw(t)?;
            super::constrain_override(class, selected, method).map_err(|failure| failure.throw(t))?;
            slot.store(selected.cell_address(), Relaxed);
        }
        class.set_interface_table(interface, table);
    }
    Ok(())
}

fn select(
    class: &'static Class,
    method: &'static Method,
    defaults: &mut Defaults,
) -> Result<&'static Method, Exhausted> {
    match class.methods_like(method).find(|found| !found.is_static() && !found.is_private()) {
        Some(found) if found.is_public() => Ok(found),
        Some(found) => method.failing_stand_in(Failure::illegal_access(format!("'{found}' is not public"))),
        None => Ok(*match defaults.entry((method.name, method.descriptor.0)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(class.select_default(method).or_else(|failure| method.failing_stand_in(failure))?)
            }
        }),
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
