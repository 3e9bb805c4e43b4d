//! How classes relate to one another: inner classes, nests and sealed hierarchies.

use classfile::{InnerClass, Name};

use crate::{Class, Failure, JResult, Thread, resolve};

fn names_itself(class: &Class, index: u16) -> bool {
    class.file.pool.class_name(index) == class.file.name
}

fn own_entry(class: &Class) -> Option<&InnerClass<'static>> {
    class.file.inner_classes.iter().find(|entry| names_itself(class, entry.inner_class))
}

/// The name in the source; `None` for top-level and anonymous classes.
pub fn simple_name(class: &Class) -> Option<Name<'static>> {
    own_entry(class)?.simple_name
}

/// The class of which `class` is a member.
pub fn declaring_class(t: &mut Thread, class: &'static Class) -> JResult<Option<&'static Class>> {
    let Some(index) = own_entry(class).and_then(|entry| entry.outer_class) else { return Ok(None) };
    let outer = resolve::class(t, class, index)?;
    for index in member_indices(outer).filter(|&index| outer.file.pool.class_name(index) == class.name) {
        if resolve::class(t, outer, index)? == class {
            return Ok(Some(outer));
        }
    }
    Err(Failure::incompatible(format!("{outer} and {class} disagree on InnerClasses attribute")).throw(t))
}

fn member_indices(outer: &Class) -> impl Iterator<Item = u16> {
    let is_member = |entry: &&InnerClass| entry.outer_class.is_some_and(|index| names_itself(outer, index));
    outer.file.inner_classes.iter().filter(is_member).map(|entry| entry.inner_class)
}

pub fn member_classes(t: &mut Thread, outer: &'static Class) -> JResult<Vec<&'static Class>> {
    member_indices(outer).map(|index| resolve::class(t, outer, index)).collect()
}

/// Those of the classes that `class` names at `indices` which can be loaded.
fn loadable(t: &mut Thread, class: &'static Class, indices: &[u16]) -> JResult<Vec<&'static Class>> {
    let mut found = Vec::new();
    for &index in indices {
        match resolve::class(t, class, index) {
            Ok(listed) => found.extend((!listed.is_array()).then_some(listed)),
            Err(thrown) => {
                let exception = t.catch(thrown);
                if exception.class().extends_boot_class("java/lang/VirtualMachineError") {
                    return Err(t.throw_object(exception));
                }
            }
        }
    }
    Ok(found)
}

/// The host of the class's nest, then its valid members.
pub fn nest_members(t: &mut Thread, class: &'static Class) -> JResult<Vec<&'static Class>> {
    let host = class.nest_host(t)?;
    let mut members = vec![host];
    for member in loadable(t, host, &host.file.nest_members)? {
        if member.nest_host(t)? == host {
            members.push(member);
        }
    }
    Ok(members)
}

/// `None` if the class is not sealed.
pub fn permitted_subclasses(t: &mut Thread, class: &'static Class) -> JResult<Option<Vec<&'static Class>>> {
    class.file.permitted_subclasses.as_ref().map(|indices| loadable(t, class, indices)).transpose()
}
