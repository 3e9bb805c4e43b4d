//! The module system as the VM sees it: which module a class is in, and which classes it may use.

pub mod table;

use std::sync::LazyLock;

use parking_lot::RwLock;
use table::{JAVA_BASE, LoaderKey, Table};

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

/// The boot loader's module that holds `package`. Until the library defines modules, only java.base is there.
pub fn boot_module_name(package: &[u8]) -> Option<&'static str> {
    let table = TABLE.read();
    if table.is_empty() {
        return Some(JAVA_BASE);
    }
    table.named(table.module_of(LoaderKey::BOOT, package)).map(|module| module.name)
}

// PLACEHOLDERS: the owner replaces these.
pub fn module_of(_: &crate::Thread, _: &'static crate::Loader, _: classfile::Name) -> Option<crate::Handle> {
    None
}
pub fn same_module(_: &'static crate::Class, _: &'static crate::Class) -> bool {
    true
}
pub fn check_class_access(_: &'static crate::Class, _: &'static crate::Class) -> Result<(), String> {
    Ok(())
}
pub fn describe(_: &'static crate::Class) -> String {
    todo!()
}
