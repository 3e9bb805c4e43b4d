//! Loads a new class's superclass and interfaces, and checks that it may have them.

use classfile::{Access, ClassFile, Name};

use crate::throw::describe_places;
use crate::{Class, Failure, JResult, Loader, Thread, modules, resolve, values};

/// A hierarchy may be this deep in classes that load one another. The limit guards the native stack.
const MAX_NESTED_DEFINITIONS: usize = 2000;

/// The classes whose supertypes a thread is loading, outermost first.
#[derive(Default)]
pub(crate) struct DefinitionStack(Vec<(&'static Loader, Name<'static>)>);

type Supertypes = (Option<&'static Class>, Box<[&'static Class]>);

pub(super) fn load(t: &mut Thread, loader: &'static Loader, file: &ClassFile<'static>) -> JResult<Supertypes> {
    if t.definitions.0.contains(&(loader, file.name)) {
        return Err(t.throw("java/lang/ClassCircularityError", file.name.to_str()));
    }
    if t.definitions.0.len() == MAX_NESTED_DEFINITIONS {
        return Err(t.throw_stack_overflow());
    }
    t.definitions.0.push((loader, file.name));
    let supertypes = load_each(t, loader, file);
    if supertypes.is_ok() {
        preload_field_classes(t, loader, file);
    }
    t.definitions.0.pop();
    let (superclass, interfaces) = supertypes?;
    check_kinds(file, superclass, &interfaces).map_err(|message| Failure::incompatible(message).throw(t))?;
    Ok((superclass, interfaces))
}

fn load_each(t: &mut Thread, loader: &'static Loader, file: &ClassFile) -> JResult<Supertypes> {
    let interfaces = file.interfaces.iter().map(|&name| loader.resolve(t, name)).collect::<JResult<_>>()?;
    Ok((file.super_name.map(|name| loader.resolve(t, name)).transpose()?, interfaces))
}

/// Loads the classes of fields that might be flat. That is only a hint, so cycles and failures are ignored.
fn preload_field_classes(t: &mut Thread, loader: &'static Loader, file: &ClassFile<'static>) {
    for name in file.fields.iter().filter_map(|field| values::flat_candidate(file, field)) {
        if !t.definitions.0.contains(&(loader, name)) && loader.load(t, name).is_err() {
            t.take_exception();
        }
    }
}

fn check_kinds(file: &ClassFile, superclass: Option<&Class>, interfaces: &[&Class]) -> Result<(), String> {
    let name = || file.name.dotted();
    if let Some(class) = interfaces.iter().find(|class| !class.is_interface()) {
        return Err(format!("class {} can not implement {class}, because it is not an interface", name()));
    }
    match superclass {
        Some(class) if class.is_interface() => Err(format!("class {} has interface {class} as super class", name())),
        Some(class) if class.access.contains(Access::FINAL) => {
            Err(format!("class {} cannot inherit from final class {class}", name()))
        }
        Some(class) if file.is_value_class() && !class.is_value_class() && class.superclass.is_some() => {
            Err(format!("Value type {} has an identity type as supertype", name()))
        }
        _ => Ok(()),
    }
}

/// Checks that each direct supertype is accessible and, if sealed, permits the class.
pub(super) fn check_access(class: &'static Class) -> Result<(), Failure> {
    for supertype in class.superclass.into_iter().chain(class.interfaces.iter().copied()) {
        let (relation, kind) =
            if supertype.is_interface() { ("implement", "interface") } else { ("inherit from", "class") };
        if !permits(supertype, class) {
            return Err(Failure::incompatible(format!("class {class} cannot {relation} sealed {kind} {supertype}")));
        }
        if let Err(failure) = resolve::access::check_class(class, supertype) {
            let places = describe_places(class, supertype);
            return Err(Failure::illegal_access(match supertype.is_public() {
                true => format!("super{kind} access check failed: {}", failure.message),
                false => format!("class {class} cannot access its super{kind} {supertype} ({places})"),
            }));
        }
    }
    Ok(())
}

fn permits(supertype: &'static Class, class: &'static Class) -> bool {
    supertype.file.permitted_subclasses.as_ref().is_none_or(|permitted| {
        modules::same_module(supertype, class)
            && (class.is_public() || class.is_in_package_of(supertype))
            && permitted.iter().any(|&index| supertype.file.pool.class_name(index) == class.name)
    })
}
