//! The natives of `Module`, and the boot loader's packages.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;

use runtime::modules::{self, Audience};
use runtime::{Handle, JResult, Loader, boot_path, loaded_class};

use super::system::platform_string;
use crate::entry;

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
        let mut members = Loader::boot().defined_classes().into_iter().filter(|class| class.package().0 == name);
        let location = members.find_map(|class| match modules::location(class) {
            Some(uri) => Some(uri.as_bytes()),
            None => Some(boot_path::appended_source(class.name.0)?.as_os_str().as_bytes()),
        });
        location.map_or(Ok(None), |location| platform_string(t, location))
    }

    fn JVM_GetSystemPackages(t) -> JResult<Handle> {
        let packages: BTreeSet<_> = Loader::boot().defined_classes().iter().map(|class| class.package().0).collect();
        let named = packages.into_iter().filter(|name| !name.is_empty());
        let names = named.map(|name| t.new_string_from_name(classfile::Name(name))).collect::<JResult<Vec<_>>>()?;
        t.new_object_array(loaded_class!("java/lang/String"), &names)
    }
}
