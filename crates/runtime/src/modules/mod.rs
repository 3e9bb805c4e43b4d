//! The module system as the VM sees it: which module a class is in, and which classes it may use.

mod natives;
mod table;

use std::sync::{LazyLock, OnceLock};

use classfile::Name;
use hashbrown::HashSet;
use parking_lot::RwLock;

pub use natives::{add_export, add_reads, define, give_early_classes_a_module, set_boot_unnamed_module};
pub use table::Audience;
use table::{Denial, JAVA_BASE, LoaderKey, ModuleId, Table};

use crate::gc::Root;
use crate::{Class, Handle, Loader, Thread, field_offset};

static TABLE: LazyLock<RwLock<Table<Root>>> = LazyLock::new(RwLock::default);
static BOOT_UNNAMED: OnceLock<Root> = OnceLock::new();

fn key(loader: &Loader) -> LoaderKey {
    if loader.is_boot() { LoaderKey::BOOT } else { LoaderKey(std::ptr::from_ref(loader).addr()) }
}

/// Drops the modules of loaders that have been unloaded, and the edges that lead to them.
pub(crate) fn forget(loaders: &HashSet<&'static Loader>) {
    TABLE.write().forget(loaders.iter().map(|loader| key(loader)));
}

/// The boot loader's module that holds `package`. Until the library defines modules, only java.base is there.
pub fn boot_module_name(package: &[u8]) -> Option<&'static str> {
    let table = TABLE.read();
    if table.is_empty() {
        return Some(JAVA_BASE);
    }
    table.named(table.module_of(LoaderKey::BOOT, package)).map(|module| module.name)
}

/// The `java.lang.Module` of a loader's package. `None` until java.base is defined.
pub fn module_of(t: &Thread, loader: &Loader, package: Name) -> Option<Handle> {
    let table = TABLE.read();
    match (table.named(table.module_of(key(loader), package.0)), loader.object(t)) {
        (Some(module), _) => module.object.get(t),
        (None, Some(object)) => t.get_ref(object, field_offset!("java/lang/ClassLoader", "unnamedModule")),
        (None, None) if table.is_empty() => None,
        (None, None) => BOOT_UNNAMED.get()?.get(t),
    }
}

fn id_of(table: &Table<Root>, class: &Class) -> ModuleId {
    let class = class.innermost();
    let package = if class.is_primitive() { b"java/lang" } else { class.package().0 };
    table.module_of(key(class.loader), package)
}

/// The name and version of the class's module, if that is a named one.
pub fn name_and_version(class: &Class) -> Option<(&'static str, Option<&'static str>)> {
    let table = TABLE.read();
    if table.is_empty() {
        return Some((JAVA_BASE, None));
    }
    table.named(id_of(&table, class)).map(|module| (module.name, module.version))
}

/// Where the class's named module came from, as a URI.
pub fn location(class: &Class) -> Option<&'static str> {
    let table = TABLE.read();
    table.named(id_of(&table, class))?.location
}

/// `p.C is in module m@1.0 of loader 'app'`. The versions of the JDK's own modules are left out, as on HotSpot.
pub fn describe(class: &Class) -> String {
    let in_jdk = location(class).is_some_and(|uri| uri.starts_with("jrt:/java.") || uri.starts_with("jrt:/jdk."));
    let module = match name_and_version(class) {
        Some((name, Some(version))) if !in_jdk => format!("module {name}@{version}"),
        Some((name, _)) => format!("module {name}"),
        None => "unnamed module".to_owned(),
    };
    format!("{class} is in {module} of loader {}", class.loader)
}

/// Whether the modules let `from` use the public class `to`. The error is an `IllegalAccessError`'s message.
pub fn check_class_access(from: &Class, to: &Class) -> Result<(), String> {
    let table = TABLE.read();
    if table.is_empty() {
        return Ok(());
    }
    let source = id_of(&table, from);
    let Err(denial) = table.check_access(source, key(to.loader), to.package().0) else { return Ok(()) };
    let title = |module| match module {
        ModuleId::Unnamed(loader) => format!("unnamed module @{:#010x}", loader.0 as u32),
        ModuleId::Named(_) => format!("module {}", table.named(module).map_or("", |module| module.name)),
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
