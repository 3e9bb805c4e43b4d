//! What `java.lang.Module` tells the VM. The library has checked names and owners by then.

use std::iter::successors;

use classfile::Name;

use super::table::{Audience, JAVA_BASE, ModuleId, NamedModule};
use super::{BOOT_UNNAMED, TABLE, key, module_of};
use crate::gc::Root;
use crate::{Class, Handle, JResult, Loader, Thread, field_offset};

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

fn loader_and_name(t: &mut Thread, module: Handle) -> (&'static Loader, Option<String>) {
    let loader = t.get_ref(module, field_offset!("java/lang/Module", "loader"));
    let name = t.get_ref(module, field_offset!("java/lang/Module", "name"));
    (Loader::of(t, loader), name.map(|name| t.read_string(name)))
}

fn identify(t: &mut Thread, module: Handle) -> JResult<(&'static Loader, ModuleId)> {
    let (loader, name) = loader_and_name(t, module);
    let Some(name) = name else { return Ok((loader, ModuleId::Unnamed(key(loader)))) };
    let index = TABLE.read().find(key(loader), &name);
    let index = index.ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, format!("Module {name} is not defined")))?;
    Ok((loader, ModuleId::Named(index)))
}

fn package_name(t: &Thread, dotted: Handle) -> Box<[u8]> {
    t.read_name(dotted).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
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
        return Err(t.throw(ILLEGAL_ARGUMENT, "Module name cannot be null"));
    };
    let name: &'static str = loader.arena.keep(name.into());
    let packages: Vec<_> = package_names
        .into_iter()
        .flat_map(|array| (0..array.length()).map(move |index| (array, index)))
        .filter_map(|(array, index)| t.scope(|t| Some(package_name(t, t.get_element(array, index)?))))
        .collect();
    if !loader.is_privileged() {
        refuse_taken_packages(t, loader, name, &packages)?;
    }
    let text = |string: Option<Handle>| string.map(|string| loader.arena.keep(t.read_string(string).into_boxed_str()));
    let (version, location) = (text(version), text(location));
    let module = NamedModule { name, version, location, open, object: loader.new_root(t, Some(object)) };
    let defined = TABLE.write().define(key(loader), module, packages);
    defined.map_err(|message| t.throw("java/lang/IllegalStateException", message))?;
    if name == JAVA_BASE && loader.is_boot() {
        give_early_classes_a_module(t);
    }
    Ok(())
}

/// Refuses the packages of the platform, and those in which the loader's unnamed module already has a class.
fn refuse_taken_packages(t: &mut Thread, loader: &Loader, module: &str, packages: &[Box<[u8]>]) -> JResult<()> {
    let classes = loader.defined_classes();
    for package in packages.iter().map(|package| Name(package)) {
        if package.0 == b"java" || package.0.starts_with(b"java/") {
            let message =
                format!("Class loader {loader} tried to define prohibited package name: {}", package.dotted());
            return Err(t.throw(ILLEGAL_ARGUMENT, message));
        }
        if classes.iter().any(|class| class.package().0 == package.0 && super::name_and_version(class).is_none()) {
            let package = package.dotted();
            let message = format!(
                "Package {package} for module {module} is already in the unnamed module defined to the class loader"
            );
            return Err(t.throw("java/lang/IllegalStateException", message));
        }
    }
    Ok(())
}

/// Classes that were loaded before java.base had a `Module` belong to it.
pub fn give_early_classes_a_module(t: &mut Thread) {
    let java_base = module_of(t, Loader::boot(), Name::new("java/lang"));
    let offset = field_offset!("java/lang/Class", "module");
    for element in Loader::boot().defined_classes().into_iter().chain(Class::primitives().iter().copied()) {
        for class in successors(Some(element), |class| class.known_array_class()) {
            if t.scope(|t| t.get_ref(class.mirror(), offset).is_none()) {
                t.set_ref(class.mirror(), offset, java_base);
            }
        }
    }
}

pub fn set_boot_unnamed_module(t: &mut Thread, module: Handle) {
    BOOT_UNNAMED.get_or_init(|| Root::new(t, Some(module)));
}

/// With no `to`, `from` reads every unnamed module.
pub fn add_reads(t: &mut Thread, from: Handle, to: Option<Handle>) -> JResult<()> {
    let to = Audience::one_or(t, to, Audience::AllUnnamed)?;
    if let (_, ModuleId::Named(from)) = identify(t, from)? {
        TABLE.write().add_reads(from, to);
    }
    Ok(())
}

pub fn add_export(t: &mut Thread, from: Handle, package: Handle, to: Audience) -> JResult<()> {
    let (loader, ModuleId::Named(module)) = identify(t, from)? else { return Ok(()) };
    if TABLE.write().add_export(key(loader), module, &package_name(t, package), to) {
        return Ok(());
    }
    let message = format!("Package {} not found in the exporting module", t.read_string(package));
    Err(t.throw(ILLEGAL_ARGUMENT, message))
}

impl Audience {
    /// The given `java.lang.Module`, or `otherwise` for null.
    pub fn one_or(t: &mut Thread, module: Option<Handle>, otherwise: Self) -> JResult<Self> {
        module.map_or(Ok(otherwise), |module| Ok(Self::Module(identify(t, module)?.1)))
    }
}
