//! The exports for class loading and modules.

use classfile::Name;
use jni::c_memory::borrowed;
use jni::{Reference, entry, platform_string};
use model::modules::Audience;
use model::{Class, Loader};
use natives::java::lang::class_loader::LookupDefinition;
use natives::java::lang::{class, class_loader, module};
use natives::jdk::internal::loader::boot_loader;
use runtime::classes::Definition;
use runtime::{Handle, JResult};

entry! {
    fn JVM_FindLoadedClass(t, loader: Option<Handle<'s>>, name: Option<Handle<'s>>) -> JResult<Option<&'s Class>> {
        class_loader::find_loaded(t, loader, name)
    }

    fn JVM_AssertionStatusDirectives(t, _unused: Reference) -> JResult<Handle<'s>> {
        class_loader::assertion_directives(t)
    }

    fn JVM_FindPrimitiveClass(t, name: Name) -> JResult<&'s Class> {
        class::primitive_named(t, name)
    }

    fn JVM_FindClassFromBootLoader(t, name: Name) -> JResult<Option<&'s Class>> {
        t.load_class(Loader::boot(), name)
    }

    fn JVM_FindClassFromCaller(t, name: Name, initialize: bool, loader: Option<Handle<'s>>) -> JResult<&'s Class> {
        class::for_name(t, name, initialize, loader)
    }

    fn JVM_FindClassFromLoader(t, name: Name, initialize: bool, loader: Option<Handle<'s>>) -> JResult<&'s Class> {
        class::for_name(t, name, initialize, loader)
    }

    fn JVM_DefineClassWithSource(
        t,
        name: Option<Name>,
        loader: Option<Handle<'s>>,
        start: *const u8,
        length: i32,
        protection_domain: Option<Handle<'s>>,
        source: Option<Name>,
    ) -> JResult<&'s Class> {
        let source = source.map(|source| source.to_str());
        let definition = Definition { name, protection_domain, source: source.as_deref(), hidden: None };
        // SAFETY: the caller passes a buffer and its length.
        t.define_class(t.loader_of(loader), unsafe { borrowed(start, length) }, definition)
    }

    fn JVM_LookupDefineClass(
        t,
        lookup: &'s Class,
        name: Option<Name>,
        start: *const u8,
        length: i32,
        protection_domain: Option<Handle<'s>>,
        initialize: bool,
        flags: i32,
        class_data: Option<Handle<'s>>,
    ) -> JResult<&'s Class> {
        let definition = LookupDefinition { lookup, name, protection_domain, initialize, flags, class_data };
        // SAFETY: the caller passes a buffer and its length.
        class_loader::define_for_lookup(t, unsafe { borrowed(start, length) }, definition)
    }

    fn JVM_DefineModule(
        t,
        module: Handle,
        open: bool,
        version: Option<Handle>,
        location: Option<Handle>,
        packages: Option<Handle>,
    ) -> JResult<()> {
        module::define(t, module, open, version, location, packages)
    }

    fn JVM_SetBootLoaderUnnamedModule(t, module: Handle) -> JResult<()> {
        runtime::set_boot_unnamed_module(t, module);
        Ok(())
    }

    fn JVM_AddReadsModule(t, from: Handle, to: Option<Handle>) -> JResult<()> {
        module::add_reads(t, from, to)
    }

    fn JVM_AddModuleExports(t, from: Handle, package: Handle, to: Handle) -> JResult<()> {
        let to = module::audience_of(t, to)?;
        module::add_export(t, from, package, to)
    }

    fn JVM_AddModuleExportsToAll(t, from: Handle, package: Handle) -> JResult<()> {
        module::add_export(t, from, package, Audience::Everyone)
    }

    fn JVM_AddModuleExportsToAllUnnamed(t, from: Handle, package: Handle) -> JResult<()> {
        module::add_export(t, from, package, Audience::AllUnnamed)
    }

    fn JVM_GetSystemPackages(t) -> JResult<Handle<'s>> {
        boot_loader::package_names(t)
    }

    fn JVM_GetSystemPackage(t, name: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        boot_loader::package_location(t, name).map_or(Ok(None), |location| platform_string(t, &location))
    }
}
