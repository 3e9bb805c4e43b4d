//! Fills a class's interface tables, and adds it to the class hierarchy (JVMS 5.4). Every step can be repeated.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use classfile::Name;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::{Class, Dispatch, Exhausted, Failure, Link, Method, State, constraints};

/// The outcomes of [`Class::select_default`] by name and descriptor, which any number of interfaces may share.
type Defaults<'a> = HashMap<(Name<'a>, Name<'a>), &'a Method>;

/// For a class that has been verified, and whose supertypes are linked.
pub fn prepare(class: &Class) -> Result<(), Failure> {
    constrain_overrides(class)?;
    if class.is_instantiable() {
        fill_interface_tables(class)?;
    }
    // SAFETY: unloading takes the class out of these lists.
    let link = unsafe { Link::new(class) };
    class.joined_hierarchy.call_once(|| class.direct_supertypes().for_each(|each| each.subtypes.lock().push(link)));
    Ok(())
}

/// The last step, once no code relies on the class being absent. Returns false if another thread got there first.
pub fn mark_linked(class: &Class) -> bool {
    class.hub().state.compare_exchange(State::Loaded as u32, State::Linked as u32, AcqRel, Relaxed).is_ok()
}

fn constrain_overrides(class: &Class) -> Result<(), Failure> {
    let Some(superclass) = class.superclass() else { return Ok(()) };
    let slots =
        (0..superclass.vtable_length).filter_map(|slot| class.vtable_method(slot).zip(superclass.vtable_method(slot)));
    slots
        .filter(|(own, _)| own.class() == class)
        .try_for_each(|(own, inherited)| constrain_override(class, own, inherited))
}

fn constrain_override(class: &Class, selected: &Method, declared: &Method) -> Result<(), Failure> {
    constraints::require(selected.descriptor().0, selected.class().loader(), declared.class().loader(), || {
        format!("when selecting overriding method '{selected}' for class {class}")
    })
}

/// Selects the class's implementation of each interface method (JVMS 5.4.6).
fn fill_interface_tables(class: &Class) -> Result<(), Failure> {
    let mut defaults = Defaults::new();
    for interface in class.all_interfaces() {
        let methods = || interface.methods().iter().filter(|method| matches!(method.dispatch, Dispatch::Interface(_)));
        let table = class.arena().words(methods().count())?;
        for (slot, method) in table.iter().zip(methods()) {
            let selected = select(class, method, &mut defaults)?;
            constrain_override(class, selected, method)?;
            slot.store(selected.id().0, Relaxed);
        }
        class.set_interface_table(interface, table);
    }
    Ok(())
}

fn select<'a>(class: &'a Class, method: &'a Method, defaults: &mut Defaults<'a>) -> Result<&'a Method, Exhausted> {
    match class.methods_like(method).find(|found| !found.is_static() && !found.is_private()) {
        Some(found) if found.is_public() => Ok(found),
        Some(found) => method.failing_stand_in(Failure::illegal_access(format!("'{found}' is not public"))),
        None => Ok(*match defaults.entry((method.name(), method.descriptor().0)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(class.select_default(method).or_else(|failure| method.failing_stand_in(failure))?)
            }
        }),
    }
}
