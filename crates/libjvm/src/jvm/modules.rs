//! The natives of `Module`, and the boot loader's packages.

use std::os::unix::ffi::OsStrExt;

use runtime::modules::{self, Audience};
use runtime::{Class, Handle, JResult, Loader, boot_path, loaded_class};

use super::system::platform_string;
use crate::entry;

/// Where the boot loader found a class. A generated one, such as a proxy, may have no such place.
fn location_of(class: &'static Class) -> Option<&'static [u8]> {
    match modules::location(class) {
        Some(uri) => Some(uri.as_bytes()),
        None => Some(boot_path::appended_source(class.name.0)?.as_os_str().as_bytes()),
    }
}

entry! {
    fn JVM_DefineModule(t, module: Handle, open: bool, version: Option<Handle>, location: Option<Handle>, packages: Option<Handle>) -> JResult<()> {
        modules::define(t, module, open, version, location, packages)
    }

    fn JVM_SetBootLoaderUnnamedModule(t, module: Handle) -> JResult<()> {
        modules::set_boot_unnamed_module(t, module);
        Ok(())
    }

    fn JVM_AddReadsModule(t, from: Handle, to: Option<Handle>) -> JResult<()> {
        modules::add_reads(t, from, to)
    }

    fn JVM_AddModuleExports(t, from: Handle, package: Handle, to: Handle) -> JResult<()> {
        let to = Audience::one_or(t, Some(to), Audience::Everyone)?;
        modules::add_export(t, from, package, to)
    }

    fn JVM_AddModuleExportsToAll(t, from: Handle, package: Handle) -> JResult<()> {
        modules::add_export(t, from, package, Audience::Everyone)
    }

    fn JVM_AddModuleExportsToAllUnnamed(t, from: Handle, package: Handle) -> JResult<()> {
        modules::add_export(t, from, package, Audience::AllUnnamed)
    }

    /// Where the boot loader found the classes of a package, if it has loaded any.
    fn JVM_GetSystemPackage(t, name: Handle) -> JResult<Option<Handle>> {
        let name = t.read_name(name);
        let mut members = Loader::boot().defined_classes().into_iter().filter(|class| class.name.0.starts_with(&name) && class.package().0 == name);
        members.find_map(location_of).map_or(Ok(None), |location| platform_string(t, location))
    }

    fn JVM_GetSystemPackages(t) -> JResult<Handle> {
        let mut packages = hashbrown::HashSet::new();
        for class in Loader::boot().defined_classes() {
            if !class.is_hidden && !packages.contains(class.package().0) && location_of(class).is_some() {
                packages.insert(class.package().0);
            }
        }
        let named = packages.into_iter().filter(|name| !name.is_empty());
        let names = named.map(|name| t.new_string_from_name(classfile::Name(name))).collect::<JResult<Vec<_>>>()?;
        t.new_object_array(loaded_class!("java/lang/String"), &names)
    }
}
