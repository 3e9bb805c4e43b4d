//! Class loaders: what each has loaded, and how it is asked for more (JVMS 5.3).

pub mod constraints;
mod define;
mod supertypes;
mod unloading;

use std::fmt;
use std::sync::LazyLock;

use classfile::{FieldType, Name};
use hashbrown::{Equivalent, HashMap};
use layout::Primitive;
use parking_lot::{Mutex, RwLock};

pub use define::{Definition, Hidden};
pub(crate) use supertypes::DefinitionStack;
pub(crate) use unloading::unload_unreachable;
pub use unloading::unloaded_class_count;

use crate::class::{MirrorContents, create_mirror, create_primitives};
use crate::gc::Root;
use crate::metadata::Arena;
use crate::{Class, Handle, JResult, Thread, boot_path, field_offset, known_method, sync};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoaderKind {
    Boot,
    Platform,
    /// The JDK's own application class loader.
    Application,
    Custom,
}

pub struct Loader {
    pub kind: LoaderKind,
    pub(crate) arena: &'static Arena,
    object: Option<Root>,
    /// What errors call the loader: `'app'`.
    description: String,
    is_parallel_capable: bool,
    /// The classes for which this is an initiating loader.
    classes: RwLock<HashMap<Name<'static>, &'static Class>>,
    /// The classes that this loader defined, hidden ones included.
    defined: Mutex<Vec<&'static Class>>,
}

static BOOT: LazyLock<Loader> = LazyLock::new(|| Loader::new(LoaderKind::Boot, None, "'bootstrap'".into(), true));
static OTHERS: Mutex<Vec<&'static Loader>> = Mutex::new(Vec::new());

/// Looks up a map keyed by static names with a shorter-lived one.
#[derive(Hash)]
pub(crate) struct Borrowed<'a>(pub Name<'a>);

impl Equivalent<Name<'static>> for Borrowed<'_> {
    fn equivalent(&self, key: &Name<'static>) -> bool {
        self.0.0 == key.0
    }
}

/// Loads the classes without which no object can be made. None is initialized.
pub fn load_core_classes(t: &mut Thread) -> JResult<()> {
    let boot = Loader::boot();
    boot.resolve(t, Name::new("java/lang/Class"))?;
    for class in boot.defined_classes() {
        create_mirror(t, class, MirrorContents::default())?;
    }
    for name in ["Cloneable", "String", "ClassLoader", "Throwable", "Thread", "Module"] {
        boot.resolve(t, Name::new(&format!("java/lang/{name}")))?;
    }
    create_primitives(t)
}

impl Loader {
    fn new(kind: LoaderKind, object: Option<Root>, description: String, is_parallel_capable: bool) -> Self {
        let arena = Arena::new(kind == LoaderKind::Custom);
        Self {
            kind,
            arena,
            object,
            description,
            is_parallel_capable,
            classes: RwLock::default(),
            defined: Mutex::default(),
        }
    }

    pub fn boot() -> &'static Loader {
        &BOOT
    }

    /// The loader of the class path.
    pub fn system(t: &mut Thread) -> JResult<&'static Loader> {
        let get = known_method!(t, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")?;
        let object = t.call(get, &[])?;
        Ok(Self::of(t, object))
    }

    /// Every loader that the VM has seen, the boot loader first.
    pub fn all() -> Vec<&'static Loader> {
        [Self::boot()].into_iter().chain(OTHERS.lock().iter().copied()).collect()
    }

    /// The VM's record of a `java.lang.ClassLoader`; null is the boot loader.
    pub fn of(t: &mut Thread, object: Option<Handle>) -> &'static Loader {
        let Some(object) = object else { return Self::boot() };
        let offset = field_offset!("java/lang/ClassLoader", "vmloader");
        if object.get::<usize>(offset) == 0 {
            let mut others = OTHERS.lock();
            if object.get::<usize>(offset) == 0 {
                let loader = Self::describing(t, object);
                let loader = loader.arena.keep(Box::new(loader));
                others.push(loader);
                std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
                object.set(offset, std::ptr::from_ref(loader).expose_provenance());
            }
        }
        // SAFETY: the injected field holds the address of a loader that outlives its object.
        unsafe { &*(object.get::<usize>(offset) as *const Loader) }
    }

    fn describing(t: &mut Thread, object: Handle) -> Self {
        let kind = match object.class() {
            class if class.is_boot_class("jdk/internal/loader/ClassLoaders$PlatformClassLoader") => {
                LoaderKind::Platform
            }
            class if class.is_boot_class("jdk/internal/loader/ClassLoaders$AppClassLoader") => LoaderKind::Application,
            _ => LoaderKind::Custom,
        };
        let name = t.get_ref(object, field_offset!("java/lang/ClassLoader", "nameAndId"));
        let description = name.map_or_else(|| object.class().to_string(), |name| t.read_string(name));
        let is_parallel_capable =
            t.get_ref(object, field_offset!("java/lang/ClassLoader", "parallelLockMap")).is_some();
        let loader = Self::new(kind, Some(Root::new(t, Some(object))), description, is_parallel_capable);
        Self { object: loader.object.map(|root| root.kept_by(loader.keeper())), ..loader }
    }

    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// Whether the loader's classes belong to the JDK.
    pub fn is_privileged(&self) -> bool {
        matches!(self.kind, LoaderKind::Boot | LoaderKind::Platform)
    }

    pub fn object(&self, t: &Thread) -> Option<Handle> {
        self.object?.get(t)
    }

    /// Hidden classes are included; array classes are not.
    pub fn defined_classes(&self) -> Vec<&'static Class> {
        self.defined.lock().clone()
    }

    /// The class of this name for which this is an initiating loader.
    pub fn find_loaded(&self, name: Name) -> Option<&'static Class> {
        self.classes.read().get(&Borrowed(name)).copied()
    }

    /// The class that [`Loader::load`] would give, if that is known without running or allocating anything.
    pub fn peek(&self, name: Name) -> Option<&'static Class> {
        if name.is_array() {
            return self.peek_type(FieldType::parse(name)?.component()?)?.known_array_class();
        }
        // The JDK's own loaders always leave these packages to the boot loader, so there is no need to ask them.
        let delegates =
            matches!(self.kind, LoaderKind::Platform | LoaderKind::Application) && name.0.starts_with(b"java/");
        self.find_loaded(name).or_else(|| delegates.then(|| Self::boot().find_loaded(name))?)
    }

    pub fn peek_type(&self, field_type: FieldType) -> Option<&'static Class> {
        match field_type.class_name() {
            Some(name) => self.peek(name),
            None => Primitive::from_letter(field_type.letter()).map(Class::primitive),
        }
    }

    /// Loads a class or array class. `None` means that the boot loader has no such class, or that another loader
    /// answered with none. A `ClassNotFoundException` from the loader is passed on.
    pub fn load(&'static self, t: &mut Thread, name: Name) -> JResult<Option<&'static Class>> {
        if let Some(class) = self.peek(name) {
            return Ok(Some(class));
        }
        if name.is_array() {
            let array_type = FieldType::parse(name).filter(|array| array.dimensions() <= 255);
            let Some(element) = array_type.and_then(FieldType::component) else { return Ok(None) };
            let element = match element.class_name() {
                Some(name) => self.load(t, name)?,
                None => self.peek_type(element),
            };
            return element.map(|element| element.array_class(t)).transpose();
        }
        t.scope(|t| match self.object(t) {
            Some(object) => self.ask(t, object, name),
            None => boot_path::find(name.0).map(|bytes| self.define_from_boot_path(t, name, bytes)).transpose(),
        })
    }

    /// Loads a class as linking does: one that is missing is a `NoClassDefFoundError`.
    pub fn resolve(&'static self, t: &mut Thread, name: Name) -> JResult<&'static Class> {
        let cause = match self.load(t, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(t.catch_if(thrown, "java/lang/ClassNotFoundException")?),
        };
        Err(t.throw_with("java/lang/NoClassDefFoundError", Some(&name.to_str()), cause))
    }

    /// The class of a field, parameter or result; `None` stands for `void`.
    pub fn resolve_type<'a>(
        &'static self,
        t: &mut Thread,
        field_type: impl Into<Option<FieldType<'a>>>,
    ) -> JResult<&'static Class> {
        let Some(field_type) = field_type.into() else { return Ok(Class::void()) };
        match field_type.class_name() {
            Some(name) => self.resolve(t, name),
            None => Ok(self.peek_type(field_type).expect("a primitive type")),
        }
    }

    fn ask(&'static self, t: &mut Thread, object: Handle, name: Name) -> JResult<Option<&'static Class>> {
        let load_class =
            known_method!(t, "java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")?;
        let dotted: Vec<u8> = name.0.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let java_name = t.new_string_from_name(Name(&dotted))?;
        self.holding_lock(t, |t| {
            if let Some(class) = self.find_loaded(name) {
                return Ok(Some(class));
            }
            let mirror: Option<Handle> = t.call_virtual(load_class, &[object.into(), java_name.into()])?;
            let class = mirror.map(Class::of_mirror).filter(|class| class.name.0 == name.0 && !class.is_hidden);
            class.inspect(|class| self.depend_on(t, class));
            class.map(|class| constraints::record(self, class).map_err(|failure| failure.throw(t))).transpose()
        })
    }

    /// Runs `body` with the loader's monitor held, unless the loader does its own locking.
    fn holding_lock<R>(&self, t: &mut Thread, body: impl FnOnce(&mut Thread) -> JResult<R>) -> JResult<R> {
        let Some(object) = self.object(t).filter(|_| !self.is_parallel_capable) else { return body(t) };
        sync::enter(t, object)?;
        let result = body(t);
        sync::exit(t, object)?;
        result
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

crate::compared_by_address!(Loader);
