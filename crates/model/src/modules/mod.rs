//! The module system as the VM sees it: which module a class is in, and which classes it may use.

mod table;

use std::sync::{Arc, LazyLock};

use classfile::Name;
use hashbrown::HashSet;
use parking_lot::RwLock;
pub use table::{Audience, JAVA_BASE, ModuleId};
use table::{Denial, LoaderKey, Table};

use crate::{Class, Link, Loader, RootCell};

pub type NamedModule = table::NamedModule<RootCell>;

static TABLE: LazyLock<RwLock<Table<RootCell>>> = LazyLock::new(RwLock::default);

fn key(loader: &Loader) -> LoaderKey {
    if loader.is_boot() { LoaderKey::BOOT } else { LoaderKey(std::ptr::from_ref(loader).addr()) }
}

/// Drops the modules of loaders that have been unloaded, and the edges that lead to them.
pub(crate) fn forget(loaders: &HashSet<Link<Loader>>) {
    TABLE.write().forget(loaders.iter().map(|loader| key(loader)));
}

/// The boot loader's module that holds `package`. Until the library defines modules, only java.base is there.
pub fn boot_module_name(package: &[u8]) -> Option<Arc<str>> {
    let table = TABLE.read();
    if table.is_empty() {
        return Some(JAVA_BASE.into());
    }
    table.named(table.module_of(LoaderKey::BOOT, package)).map(|module| module.name.clone())
}

/// Whether the library has begun to define modules.
pub fn exist() -> bool {
    !TABLE.read().is_empty()
}

/// The `java.lang.Module` of a loader's package, if that is in a named one.
pub fn object_of(loader: &Loader, package: Name) -> Option<RootCell> {
    let table = TABLE.read();
    table.named(table.module_of(key(loader), package.0)).map(|module| module.object)
}

/// The `java.lang.Module` of each named module.
pub fn all_objects() -> Vec<RootCell> {
    TABLE.read().all().map(|module| module.object).collect()
}

/// The error is the message of an `IllegalStateException`.
pub fn define(loader: &Loader, module: NamedModule, packages: Vec<Box<[u8]>>) -> Result<(), String> {
    TABLE.write().define(key(loader), module, packages).map(drop)
}

/// With no name, the loader's unnamed module.
pub fn find(loader: &Loader, name: Option<&str>) -> Option<ModuleId> {
    match name {
        Some(name) => TABLE.read().find(key(loader), name).map(ModuleId::Named),
        None => Some(ModuleId::Unnamed(key(loader))),
    }
}

pub fn add_reads(from: ModuleId, to: Audience) {
    if let ModuleId::Named(from) = from {
        TABLE.write().add_reads(from, to);
    }
}

/// False if `from` is a named module that has no such package.
pub fn add_export(loader: &Loader, from: ModuleId, package: &[u8], to: Audience) -> bool {
    match from {
        ModuleId::Named(from) => TABLE.write().add_export(key(loader), from, package, to),
        ModuleId::Unnamed(_) => true,
    }
}

fn id_of(table: &Table<RootCell>, class: &Class) -> ModuleId {
    let class = class.innermost();
    let package = if class.is_primitive() { b"java/lang" } else { class.package().0 };
    table.module_of(key(class.loader()), package)
}

/// The name and version of the class's module, if that is a named one.
pub fn name_and_version(class: &Class) -> Option<(Arc<str>, Option<Arc<str>>)> {
    let table = TABLE.read();
    if table.is_empty() {
        return Some((JAVA_BASE.into(), None));
    }
    table.named(id_of(&table, class)).map(|module| (module.name.clone(), module.version.clone()))
}

/// Whether code on the class path could use the class's package.
pub fn is_exported(class: &Class) -> bool {
    TABLE.read().check_access(ModuleId::Unnamed(LoaderKey::BOOT), key(class.loader()), class.package().0).is_ok()
}

/// Where the class's named module came from, as a URI.
pub fn location(class: &Class) -> Option<Arc<str>> {
    let table = TABLE.read();
    table.named(id_of(&table, class))?.location.clone()
}

/// `p.C is in module m@1.0 of loader 'app'`. The versions of the JDK's own modules are left out, as on HotSpot.
pub fn describe(class: &Class) -> String {
    let in_jdk = location(class).is_some_and(|uri| uri.starts_with("jrt:/java.") || uri.starts_with("jrt:/jdk."));
    let module = match name_and_version(class) {
        Some((name, Some(version))) if !in_jdk => format!("module {name}@{version}"),
        Some((name, _)) => format!("module {name}"),
        None => "unnamed module".to_owned(),
    };
    format!("{class} is in {module} of loader {}", class.loader())
}

/// Whether the modules let `from` use the public class `to`. The error is an `IllegalAccessError`'s message.
pub fn check_class_access(from: &Class, to: &Class) -> Result<(), String> {
    let table = TABLE.read();
    if table.is_empty() {
        return Ok(());
    }
    let source = id_of(&table, from);
    let Err(denial) = table.check_access(source, key(to.loader()), to.package().0) else { return Ok(()) };
    let title = |module| match module {
        ModuleId::Unnamed(loader) => format!("unnamed module @{:#010x}", loader.0 as u32),
        ModuleId::Named(_) => format!("module {}", table.named(module).map_or("", |module| &module.name)),
    };
    let (source, target) = (title(source), title(id_of(&table, to)));
    let reason = match denial {
        Denial::NotReadable => format!("{source} does not read {target}"),
        Denial::NotExported => format!("{target} does not export {} to {source}", to.package().dotted()),
    };
    Err(format!("class {from} (in {source}) cannot access class {to} (in {target}) because {reason}"))
}

pub fn same_module(first: &Class, second: &Class) -> bool {
    let table = TABLE.read();
    id_of(&table, first) == id_of(&table, second)
}

/// Names the module and loader of two classes, as linkage and cast errors do.
pub fn describe_places(first: &Class, second: &Class) -> String {
    let (first_place, second_place) = (describe(first), describe(second));
    match (first_place.split_once(" is in "), second_place.split_once(" is in ")) {
        (Some((_, here)), Some((_, there))) if here == there => format!("{first} and {second} are in {here}"),
        _ => format!("{first_place}; {second_place}"),
    }
}
