//! Modules. The library makes all changes to them.

use std::ffi::CStr;

use classfile::Name;
use model::{Class, Loader, Method, field_offset, modules};
use runtime::{Handle, JResult, Thread, Value, known_method};

use crate::entry::{Module, functions};
use crate::error::{Error, Result};

const MODULES: &str = "jdk/internal/module/Modules";
const SHARE_PACKAGE: &str = "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V";

fn change(t: &mut Thread, method: JResult<&Method>, arguments: &[Value]) -> Result {
    t.call(method?, arguments).map_err(|thrown| match t.catch_if(thrown, "java/lang/IllegalArgumentException") {
        Ok(_) => Error::IllegalArgument,
        Err(other) => other.into(),
    })
}

fn share_package(
    t: &mut Thread,
    method: JResult<&Method>,
    Module(from): Module,
    package: &CStr,
    Module(to): Module,
) -> Result {
    let package = t.new_string_from_name(Name(package.to_bytes()))?;
    change(t, method, &[from.into(), package.into(), to.into()])
}

functions! {
    #[in_vm(LIVE)]
    fn GetAllModules(t, _) => [Handle<'s>] {
        let get = known_method!(t, "jdk/internal/loader/BootLoader", "getUnnamedModule", "()Ljava/lang/Module;")?;
        let of_boot_loader: Option<Handle> = t.call(get, &[])?;
        let loaders = Loader::all(t.no_unloading()).into_iter().filter_map(|loader| t.loader_object(loader));
        let unnamed =
            loaders.filter_map(|loader| t.get_ref(loader, field_offset!("java/lang/ClassLoader", "unnamedModule")));
        Ok(modules::all_objects()
            .into_iter()
            .filter_map(|root| t.load_root(root))
            .chain(of_boot_loader)
            .chain(unnamed)
            .collect())
    }

    #[in_vm(LIVE)]
    fn GetNamedModule(t, _, loader: Option<Handle>, package: &CStr) -> Option<Handle<'s>> {
        Error::IllegalArgument
            .unless(loader.is_none_or(|loader| loader.class().extends_boot_class("java/lang/ClassLoader")))?;
        Ok(modules::object_of(t.loader_of(loader), Name(package.to_bytes())).and_then(|root| t.load_root(root)))
    }

    #[in_vm(LIVE)]
    fn AddModuleReads(t, _, module: Module, other: Module) {
        let add = known_method!(t, MODULES, "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V");
        change(t, add, &[module.0.into(), other.0.into()])
    }

    #[in_vm(LIVE)]
    fn AddModuleExports(t, _, module: Module, package: &CStr, other: Module) {
        let add = known_method!(t, MODULES, "addExports", SHARE_PACKAGE);
        share_package(t, add, module, package, other)
    }

    #[in_vm(LIVE)]
    fn AddModuleOpens(t, _, module: Module, package: &CStr, other: Module) {
        let add = known_method!(t, MODULES, "addOpens", SHARE_PACKAGE);
        share_package(t, add, module, package, other)
    }

    #[in_vm(LIVE)]
    fn AddModuleUses(t, _, module: Module, service: &Class) {
        let add = known_method!(t, MODULES, "addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V");
        change(t, add, &[module.0.into(), service.into()])
    }

    #[in_vm(LIVE)]
    fn AddModuleProvides(t, _, module: Module, service: &Class, provider: &Class) {
        let add = known_method!(t, MODULES, "addProvides", "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V");
        change(t, add, &[module.0.into(), service.into(), provider.into()])
    }

    #[in_vm(LIVE)]
    fn IsModifiableModule(_, _, _module: Module) -> bool {
        Ok(true)
    }
}
