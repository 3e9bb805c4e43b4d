//! What `java.lang.Module` tells the VM. The library has checked names and owners by then.

use classfile::Name;
use hashbrown::HashSet;
use model::modules::{Audience, JAVA_BASE, ModuleId, NamedModule};
use model::{Loader, field_offset, modules};
use runtime::{Handle, JResult, Thread};

use crate::java::lang::class_loader::internal_name;

fn loader_and_name<'s>(t: &Thread<'s>, module: Handle) -> (&'s Loader, Option<String>) {
    let loader = t.get_ref(module, field_offset!("java/lang/Module", "loader"));
    let name = t.get_ref(module, field_offset!("java/lang/Module", "name"));
    (t.loader_of(loader), name.map(|name| t.read_string(name)))
}

pub fn define(
    t: &mut Thread,
    object: Handle,
    open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    package_names: Option<Handle>,
) -> JResult<()> {
    let (loader, Some(name)) = loader_and_name(t, object) else {
        return Err(t.throw_illegal_argument("Module name cannot be null"));
    };

    let packages: Vec<_> = package_names
        .into_iter()
        .flat_map(|array| (0..array.length()).map(move |index| (array, index)))
        .filter_map(|(array, index)| t.scope(|t| Some(internal_name(t, t.get_element(array, index)?).into())))
        .collect();
    if !loader.is_privileged() {
        refuse_taken_packages(t, loader, &name, &packages)?;
    }
    let text = |string: Option<Handle>| string.map(|string| std::sync::Arc::<str>::from(t.read_string(string)));
    let (version, location) = (text(version), text(location));
    runtime::post!(t, ModuleDefined { name: &name, location: Option::as_deref(&location) });
    let module = NamedModule {
        name: name.as_str().into(),
        version,
        location,
        open,
        object: t.new_root_of(loader, Some(object)).cell(),
    };
    let defined = modules::define(loader, module, packages);
    defined.map_err(|message| t.throw("java/lang/IllegalStateException", message))?;
    if name == JAVA_BASE && loader.is_boot() {
        runtime::give_early_classes_a_module(t);
    }
    Ok(())
}

/// Refuses the packages of the platform, and those in which the loader's unnamed module already has a class.
fn refuse_taken_packages(t: &mut Thread, loader: &Loader, module: &str, packages: &[Box<[u8]>]) -> JResult<()> {
    let classes = loader.defined_classes(t.no_unloading());
    let unnamed = classes.into_iter().filter(|class| modules::name_and_version(class).is_none());
    let taken: HashSet<Box<[u8]>> = unnamed.map(|class| class.package().0.into()).collect();
    for package in packages.iter().map(|package| Name(package)) {
        if package.0 == b"java" || package.0.starts_with(b"java/") {
            let message =
                format!("Class loader {loader} tried to define prohibited package name: {}", package.dotted());
            return Err(t.throw_illegal_argument(message));
        }
        if taken.contains(package.0) {
            let package = package.dotted();
            let message = format!(
                "Package {package} for module {module} is already in the unnamed module defined to the class loader"
            );
            return Err(t.throw("java/lang/IllegalStateException", message));
        }
    }
    Ok(())
}

fn identify<'s>(t: &mut Thread<'s>, module: Handle) -> JResult<(&'s Loader, ModuleId)> {
    let (loader, name) = loader_and_name(t, module);
    match modules::find(loader, name.as_deref()) {
        Some(id) => Ok((loader, id)),
        None => Err(t.throw_illegal_argument(format!("Module {} is not defined", name.unwrap_or_default()))),
    }
}

/// With no `to`, `from` reads every unnamed module.
pub fn add_reads(t: &mut Thread, from: Handle, to: Option<Handle>) -> JResult<()> {
    let to = to.map_or(Ok(Audience::AllUnnamed), |to| audience_of(t, to))?;
    modules::add_reads(identify(t, from)?.1, to);
    Ok(())
}

pub fn audience_of(t: &mut Thread, module: Handle) -> JResult<Audience> {
    Ok(Audience::Module(identify(t, module)?.1))
}

pub fn add_export(t: &mut Thread, from: Handle, package: Handle, to: Audience) -> JResult<()> {
    let (loader, module) = identify(t, from)?;
    if modules::add_export(loader, module, &internal_name(t, package), to) {
        return Ok(());
    }
    let message = format!("Package {} not found in the exporting module", t.read_string(package));
    Err(t.throw_illegal_argument(message))
}
