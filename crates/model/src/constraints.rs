//! Loader constraints: loaders whose classes share a signature must agree on the classes in it (JVMS 5.3.4).

use std::sync::LazyLock;

use classfile::{FieldType, MethodDescriptor, Name};
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::{Class, Failure, Link, Loader};

/// Loaders that must all see one class under some name.
struct Constraint {
    class: Option<Link<Class>>,
    loaders: Vec<Link<Loader>>,
}

type ByClassName = HashMap<Box<[u8]>, Vec<Constraint>>;

/// Unloading cleans it. Its lock is also held for every change to a loader's classes.
static CONSTRAINTS: LazyLock<Mutex<ByClassName>> = LazyLock::new(Mutex::default);

fn link<T>(target: &T) -> Link<T> {
    // SAFETY: links go only into the table, which `forget` cleans.
    unsafe { Link::new(target) }
}

fn violation(message: String) -> Failure {
    Failure::new("java/lang/LinkageError", format!("loader constraint violation: {message}"))
}

/// Makes `loader` an initiating loader of `class`. If it already knows a class of that name, that one is returned.
///
/// # Safety
/// `class` must live as long as `loader`.
pub unsafe fn record<'a>(loader: &'a Loader, class: &'a Class) -> Result<&'a Class, Failure> {
    let mut constraints = CONSTRAINTS.lock();
    if let Some(known) = loader.find_loaded(class.name()) {
        return Ok(known);
    }
    if let Some(constraint) = obeyed_constraint(&mut constraints, loader, class)? {
        constraint.class = Some(link(class));
    }
    // SAFETY: the caller's promise.
    unsafe { loader.add_loaded(class) };
    Ok(class)
}

/// What [`record`] would answer now.
pub fn foresee<'a>(loader: &'a Loader, class: &'a Class) -> Result<&'a Class, Failure> {
    match loader.find_loaded(class.name()) {
        Some(known) => Ok(known),
        None => obeyed_constraint(&mut CONSTRAINTS.lock(), loader, class).map(|_| class),
    }
}

/// The constraint that binds `loader` for the name of `class`, which must be a class that it allows.
fn obeyed_constraint<'a>(
    constraints: &'a mut ByClassName,
    loader: &Loader,
    class: &Class,
) -> Result<Option<&'a mut Constraint>, Failure> {
    let mut for_name = constraints.get_mut(class.name().0).into_iter().flatten();
    let constraint = for_name.find(|constraint| constraint.loaders.contains(&link(loader)));
    match constraint.as_ref().and_then(|constraint| constraint.class) {
        Some(agreed) if *agreed != *class => Err(violation(format!(
            "loader {loader} wants to load class {class}. A different class with the same name was previously \
             loaded by {}.",
            agreed.loader()
        ))),
        _ => Ok(constraint),
    }
}

/// Drops what was required of loaders that have been unloaded.
pub(crate) fn forget(gone: &HashSet<Link<Loader>>) {
    CONSTRAINTS.lock().retain(|_, for_name| {
        for_name.retain_mut(|constraint| {
            constraint.class = constraint.class.filter(|class| !class.is_unloaded());
            constraint.loaders.retain(|loader| !gone.contains(loader));
            constraint.loaders.len() > 1
        });
        !for_name.is_empty()
    });
}

/// Requires two loaders to agree on every class in a field or method descriptor. `context` says why, for the error.
pub fn require(
    descriptor: Name,
    first: &Loader,
    second: &Loader,
    context: impl FnOnce() -> String,
) -> Result<(), Failure> {
    if first == second {
        return Ok(());
    }
    let method = descriptor.0.starts_with(b"(").then_some(MethodDescriptor(descriptor));
    let last = method.map_or_else(|| FieldType::parse(descriptor), MethodDescriptor::result);
    let types = method.into_iter().flat_map(MethodDescriptor::parameters).chain(last);
    // Only the JDK's loaders can define classes under `java/`, and they never define one twice.
    let mut names = types.filter_map(|each| each.innermost().class_name()).filter(|name| !name.0.starts_with(b"java/"));
    match names.find(|&name| !agree(name, first, second)) {
        None => Ok(()),
        Some(name) => Err(violation(format!(
            "{}, the class loaders {first} and {second} have different Class objects for the type {name} used in the signature",
            context()
        ))),
    }
}

fn agree(name: Name, first: &Loader, second: &Loader) -> bool {
    let mut constraints = CONSTRAINTS.lock();
    let loaded = [first.find_loaded(name), second.find_loaded(name)];
    if let [Some(one), Some(other)] = loaded {
        return one == other;
    }
    let (first, second, loaded) = (link(first), link(second), loaded.map(|class| class.map(link)));
    let concerns_them =
        |constraint: &Constraint| constraint.loaders.iter().any(|&loader| loader == first || loader == second);
    let related = constraints.get(name.0).into_iter().flatten().filter(|constraint| concerns_them(constraint));
    let mut classes = related.map(|constraint| constraint.class).chain(loaded).flatten();
    let class = classes.next();
    if classes.any(|other| Some(other) != class) {
        return false;
    }
    let for_name = constraints.entry(name.0.into()).or_default();
    let merged =
        for_name.extract_if(.., |constraint| concerns_them(constraint)).flat_map(|constraint| constraint.loaders);
    let loaders = merged.filter(|&loader| loader != first && loader != second).chain([first, second]).collect();
    for_name.push(Constraint { class, loaders });
    true
}
