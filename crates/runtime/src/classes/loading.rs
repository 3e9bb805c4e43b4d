//! Loads and defines classes (JVMS 5.3). Each needs the other, since a class is defined with its supertypes loaded.

use super::derivation::recognize_and_parse;
use super::transformation::{EVENT_BASE, Occasion, amend, transform};
use crate::warm_start;

use classfile::{ClassFile, FieldType, Name};
use layout::Primitive;
use model::{Arena, Class, Failure, Link, Loader, build, constraints, loaded_method, modules, placement};

use crate::allocation::mirrors::{MirrorContents, create_mirror};
use crate::classes::derivation::{Parsed, Supertypes, give_mirror, in_new_arena, parse_file};
use crate::classes::loaders::holding_lock;
use crate::classes::{Definition, boot_path, unloading};
use crate::thread::exceptions::OrThrow;
use crate::{Handle, JResult, Thread, post, vm};

/// A hierarchy may be this deep in classes that load one another. The limit guards the native stack.
const MAX_NESTED_DEFINITIONS: usize = 2000;

/// Loads the classes without which no object can be made. None is initialized.
pub(crate) fn load_core_classes(t: &mut Thread) -> JResult<()> {
    let boot = Loader::boot();
    t.resolve_class(boot, Name::new("java/lang/Class"))?;
    let first: Vec<_> = boot.defined_classes(t.no_unloading()).into_iter().map(|class| t.hold(class)).collect();
    for class in first {
        create_mirror(t, class, MirrorContents::default())?;
    }
    for name in ["Cloneable", "String", "ClassLoader", "Throwable", "Thread", "Module"] {
        t.resolve_class(boot, Name::new(&format!("java/lang/{name}")))?;
    }
    let mut primitives = Vec::new();
    for primitive in Primitive::ALL.map(Some).into_iter().chain([None]) {
        let class = build::primitive_class(primitive).or_throw(t)?;
        create_mirror(t, class, MirrorContents::default())?;
        if primitive.is_some() {
            t.array_class(class)?;
        }
        primitives.push(class);
    }
    Class::set_primitives(primitives);
    Ok(())
}

impl<'s> Thread<'s> {
    /// Loads a class or array class, which `loader` then keeps. `None` means that the boot loader has no such class, or
    /// that another loader answered with none. A `ClassNotFoundException` from the loader is passed on.
    pub fn load_class<'a>(&mut self, loader: &'a Loader, name: Name) -> JResult<Option<&'a Class>> {
        if let Some(class) = loader.peek(name) {
            return Ok(Some(class));
        }
        if name.is_array() {
            let array_type = FieldType::parse(name).filter(|array| array.dimensions() <= 255);
            let Some(element) = array_type.and_then(FieldType::component) else { return Ok(None) };
            let element = match element.class_name() {
                Some(name) => self.load_class(loader, name)?,
                None => loader.peek_type(element),
            };
            return element.map(|element| self.array_class(element)).transpose();
        }
        self.scope(|t| match t.loader_object(loader) {
            Some(object) => ask(t, loader, object, name),
            None => boot_path::find(name.0).map_or(Ok(()), |bytes| define_from_boot_path(t, name, bytes)),
        })?;
        Ok(loader.find_loaded(name))
    }

    /// Loads a class as linking does: one that is missing is a `NoClassDefFoundError`.
    pub fn resolve_class<'a>(&mut self, loader: &'a Loader, name: Name) -> JResult<&'a Class> {
        let cause = match self.load_class(loader, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(self.catch_if(thrown, "java/lang/ClassNotFoundException")?),
        };
        Err(self.throw_with("java/lang/NoClassDefFoundError", Some(&name.to_str()), cause))
    }

    /// The class of a field, parameter or result; `None` stands for `void`.
    pub fn resolve_type<'a, 'n>(
        &mut self,
        loader: &'a Loader,
        field_type: impl Into<Option<FieldType<'n>>>,
    ) -> JResult<&'a Class> {
        let Some(field_type) = field_type.into() else { return Ok(Class::void()) };
        match field_type.class_name() {
            Some(name) => self.resolve_class(loader, name),
            None => Ok(loader.peek_type(field_type).expect("a primitive type")),
        }
    }

    /// Defines a class, which is not linked yet. The bytes are copied.
    pub fn define_class(&mut self, loader: &Loader, bytes: &[u8], definition: Definition) -> JResult<&'s Class> {
        unloading::make_room(self, loader)?;
        if definition.hidden.is_some() {
            let class = derive_from_copy(self, loader, bytes, definition)?;
            announce(self, class, definition.source);
            return Ok(class);
        }
        let defined = holding_lock(self, loader, |t| {
            let transformed = transform(t, loader, bytes, definition, Occasion::Loading);
            let class = derive_from_copy(t, loader, &transformed.bytes, definition)?;
            transformed.finish(t, class.first_version())?;
            // SAFETY: a class that is not hidden lives as long as its defining loader.
            require_first(class, unsafe { constraints::record(loader, class) }).or_throw(t)?;
            announce(t, class, definition.source);
            if let Some(object) = t.loader_object(loader) {
                let add_class = loaded_method!("java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V");
                t.call::<()>(add_class, &[object.into(), class.into()])?;
            }
            Ok(class)
        });
        defined.or_else(|thrown| winner_of_race(self, loader, definition).ok_or(thrown))
    }
}

/// Calls `loadClass`, and records its answer.
fn ask(t: &mut Thread, loader: &Loader, object: Handle, name: Name) -> JResult<()> {
    let load_class = loaded_method!("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
    let dotted: Vec<u8> = name.0.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let java_name = t.new_string_from_name(Name(&dotted))?;
    holding_lock(t, loader, |t| {
        if loader.find_loaded(name).is_some() {
            return Ok(());
        }
        let mirror: Option<Handle> = t.call_virtual(load_class, &[object.into(), java_name.into()])?;
        let answer = mirror.map(Handle::mirrored_class).filter(|class| class.name() == name && !class.is_hidden);
        let Some(class) = answer else { return Ok(()) };
        if class.is_unloadable() && class.loader() != loader {
            t.new_root_of(loader, mirror);
        }
        // SAFETY: the class is never unloaded, or is the loader's own, or that root keeps it.
        unsafe { constraints::record(loader, class) }.map(drop).or_throw(t)
    })
}

/// With `-XX:+AllowParallelDefineClass`, a second definition gives the first one's class in place of its error.
fn winner_of_race<'s>(t: &mut Thread<'s>, loader: &Loader, definition: Definition) -> Option<&'s Class> {
    let name = definition.name.filter(|_| loader.is_parallel_capable && vm().options.allow_parallel_define_class)?;
    let is_duplicate = t.pending_exception()?.class().is_boot_class("java/lang/LinkageError");
    let winner = loader.find_loaded(name).filter(|class| is_duplicate && class.loader() == loader)?;
    t.take_exception();
    Some(t.hold(winner))
}

/// `known` is the class that the loader of `class` has under its name.
fn require_first(class: &Class, known: Result<&Class, Failure>) -> Result<(), Failure> {
    if known? == class {
        return Ok(());
    }
    warm_start::cache().inspect(|cache| cache.note_duplicate(class));
    let kind = if class.is_interface() { "interface" } else { "class" };
    let message = format!("loader {} attempted duplicate {kind} definition for {class}.", class.loader());
    Err(Failure::new("java/lang/LinkageError", message))
}

fn derive_from_copy<'s>(
    t: &mut Thread<'s>,
    loader: &Loader,
    bytes: &[u8],
    definition: Definition,
) -> JResult<&'s Class> {
    let is_mortal = loader.is_unloadable() || definition.hidden.is_some_and(|hidden| hidden.stands_alone);
    let trusted = loader.is_boot() && definition.hidden.is_some();
    in_new_arena(is_mortal, |arena| {
        let (file, digest) = recognize_and_parse(t, arena.keep(bytes.into()), definition, trusted)?;
        // SAFETY: the bytes are in the arena, which is freed no later than the loader.
        let mut parsed = unsafe { Parsed::new(t, file, loader, arena, definition) }?;
        parsed.digest = digest;
        let class = build_with_supertypes(t, parsed, definition)?;
        if !class.is_hidden {
            require_first(class, constraints::foresee(loader, class)).or_throw(t)?;
        }
        give_mirror(t, class, definition)
    })
}

/// Threads may race to load a boot class; the first to finish wins, and the others drop their copy.
fn define_from_boot_path(t: &mut Thread, name: Name, bytes: &'static [u8]) -> JResult<()> {
    let (loader, definition) = (Loader::boot(), Definition { name: Some(name), ..Definition::default() });
    let is_of_jdk = modules::boot_module_name(name.package().0).is_some();
    let transformed = transform(t, loader, bytes, definition, Occasion::Loading);
    let is_trusted = is_of_jdk && !transformed.is_changed();
    let mut derive = |arena: &Arena| {
        let bytes = if transformed.is_changed() { arena.keep((*transformed.bytes).into()) } else { bytes };
        let (file, digest) = recognize_and_parse(t, bytes, definition, is_trusted)?;
        // SAFETY: the bytes last as long as the arena, and the loader for ever.
        let mut parsed = unsafe { Parsed::new(t, file, loader, arena, definition) }?;
        parsed.digest = digest;
        let class = build_with_supertypes(t, parsed, definition)?;
        give_mirror(t, class, definition)
    };
    let class = if is_trusted { derive(Arena::permanent()) } else { in_new_arena(false, derive) }?;
    transformed.finish(t, class.first_version())?;
    // SAFETY: the boot loader's named classes are never unloaded.
    if unsafe { constraints::record(loader, class) }.or_throw(t)? == class {
        announce(t, class, Some("boot path"));
    }
    Ok(())
}

fn build_with_supertypes<'a>(t: &mut Thread, mut parsed: Parsed<'a>, definition: Definition) -> JResult<&'a Class> {
    let (loader, bytes) = (parsed.loader, parsed.file.pool.file_bytes());
    let supertypes = load_supertypes(t, loader, &parsed.file)?;
    if supertypes.0.is_some_and(|superclass| superclass.extends_boot_class(EVENT_BASE))
        && let Some(amended) = amend(t, loader, bytes, None)
    {
        parsed.file = parse_file(t, parsed.arena.keep(amended.bytes.into()), definition, true)?;
        parsed.digest = None;
    }
    parsed.build(t, supertypes, definition)
}

fn announce(t: &mut Thread, class: &Class, source: Option<&str>) {
    class.loader().add_defined(class);
    warm_start::cache().inspect(|cache| cache.note_defined(t, class, source));
    post!(t, ClassLoaded { class, source: source.unwrap_or("unknown") });
}

fn is_defining(t: &Thread, loader: &Loader, name: Name) -> bool {
    t.definitions.iter().any(|(its_loader, its_name)| **its_loader == *loader && **its_name == *name.0)
}

fn load_supertypes<'a>(t: &mut Thread, loader: &'a Loader, file: &ClassFile) -> JResult<Supertypes<'a>> {
    if is_defining(t, loader, file.name) {
        return Err(t.throw("java/lang/ClassCircularityError", file.name.to_str()));
    }
    if t.definitions.len() == MAX_NESTED_DEFINITIONS {
        return Err(t.throw_stack_overflow());
    }
    // SAFETY: the links are removed before this function returns.
    t.definitions.push(unsafe { (Link::new(loader), Link::new(file.name.0)) });
    let supertypes = load_each(t, loader, file).inspect(|_| preload_field_classes(t, loader, file));
    t.definitions.pop();
    supertypes
}

pub(super) fn load_each<'a>(t: &mut Thread, loader: &'a Loader, file: &ClassFile) -> JResult<Supertypes<'a>> {
    let interfaces = file.interfaces.iter().map(|&name| t.resolve_class(loader, name)).collect::<JResult<_>>()?;
    Ok((file.super_name.map(|name| t.resolve_class(loader, name)).transpose()?, interfaces))
}

/// Loads the classes of fields that might be flat. That is only a hint, so cycles and failures are ignored.
fn preload_field_classes(t: &mut Thread, loader: &Loader, file: &ClassFile) {
    for name in file.fields.iter().filter_map(|field| placement::flat_candidate(file, field)) {
        preload(t, loader, name);
    }
    for name in file.fields.iter().filter_map(|field| placement::union_candidate(file, field)) {
        if placement::lists_without_identity(file, name) && !name.0.starts_with(b"java/") {
            preload(t, loader, name);
        }
        loader.peek(name).inspect(|class| preload_cases(t, class));
    }
}

fn preload(t: &mut Thread, loader: &Loader, name: Name) {
    if !is_defining(t, loader, name) && t.load_class(loader, name).is_err() {
        t.take_exception();
    }
}

fn preload_cases(t: &mut Thread, class: &Class) {
    let cases: Vec<Name> = placement::cases_of(class).collect();
    if !cases.is_empty() && cases.iter().all(|&case| placement::lists_without_identity(class.file(), case)) {
        cases.into_iter().for_each(|case| preload(t, class.loader(), case));
        t.array_class(class).map_or_else(|thrown| _ = t.catch(thrown), drop);
    }
}
