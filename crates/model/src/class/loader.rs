//! Class loaders, and what each has loaded.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use classfile::{FieldType, Name};
use hashbrown::{HashSet, HashTable};
use layout::{ObjectWord, Primitive};
use parking_lot::{Mutex, RwLock};

use crate::settings::settings;
use crate::{Arena, Class, Link, NoUnloading, RootCell};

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
    arena: Link<Arena>,
    /// Its `java.lang.ClassLoader`, which the boot loader lacks.
    pub object: Option<RootCell>,
    /// What errors call the loader: `'app'`.
    description: String,
    pub is_parallel_capable: bool,
    /// The classes for which this is an initiating loader, by name. It keeps them loaded.
    classes: RwLock<HashTable<Link<Class>>>,
    /// The classes that this loader defined, hidden ones included. Unloading takes those out that go before it.
    pub(crate) defined: Mutex<Vec<Link<Class>>>,
}

struct Loaders {
    boot: Loader,
    /// Unloading takes them out.
    others: Mutex<Vec<Link<Loader>>>,
    /// In the order of `Primitive`, then `void`.
    primitives: OnceLock<Vec<&'static Class>>,
}

static LOADERS: LazyLock<Loaders> = LazyLock::new(|| Loaders {
    boot: Loader::new(LoaderKind::Boot, None, "'bootstrap'".into(), true),
    others: Mutex::default(),
    primitives: OnceLock::new(),
});

fn hash_of(name: Name) -> u64 {
    super::HASHER.hash_one(name.0)
}

static DEFINITIONS: AtomicU64 = AtomicU64::new(0);

impl Loader {
    fn new(kind: LoaderKind, object: Option<RootCell>, description: String, is_parallel_capable: bool) -> Self {
        // SAFETY: the loader goes into that arena, or is the boot loader, whose arena is permanent.
        let arena = unsafe { Link::new(Arena::new(kind == LoaderKind::Custom)) };
        let (classes, defined) = Default::default();
        Self { kind, arena, object, description, is_parallel_capable, classes, defined }
    }

    /// Makes the record of a new `java.lang.ClassLoader`. It lasts until a collection finds that unreachable.
    pub fn register<'t>(
        kind: LoaderKind,
        object: RootCell,
        description: String,
        is_parallel_capable: bool,
        proof: NoUnloading<'t>,
    ) -> &'t Self {
        let loader = Self::new(kind, Some(object), description, is_parallel_capable);
        let loader = loader.arena.during(proof).keep(Box::new(loader));
        // SAFETY: `take_unreachable` removes the link before the loader is freed.
        LOADERS.others.lock().push(unsafe { Link::new(loader) });
        loader
    }

    pub(crate) fn take_unreachable() -> HashSet<Link<Loader>> {
        let is_gone = |loader: &Loader| loader.object.is_some_and(ObjectWord::is_null);
        LOADERS.others.lock().extract_if(.., |loader| is_gone(loader)).collect()
    }

    #[inline]
    pub fn boot() -> &'static Loader {
        &LOADERS.boot
    }

    /// Every loader that the VM has seen, the boot loader first.
    pub fn all(proof: NoUnloading<'_>) -> Vec<&Loader> {
        let others = LOADERS.others.lock();
        [Self::boot()].into_iter().chain(others.iter().map(|loader| loader.during(proof))).collect()
    }

    pub fn arena(&self) -> &Arena {
        &self.arena
    }

    pub fn is_unloadable(&self) -> bool {
        self.kind == LoaderKind::Custom && settings().options.class_unloading
    }

    /// Hidden classes are included; array classes are not.
    pub fn defined_classes<'t>(&self, proof: NoUnloading<'t>) -> Vec<&'t Class> {
        self.defined.lock().iter().map(|class| class.during(proof)).collect()
    }

    /// Those for which it is an initiating loader, but for arrays.
    pub fn initiated_classes(&self) -> Vec<&Class> {
        // SAFETY: the caller of `add_loaded` has promised that.
        self.classes.read().iter().map(|class| unsafe { class.borrow() }).collect()
    }

    /// By all loaders, and also of classes that have been unloaded.
    pub fn definitions_so_far() -> u64 {
        DEFINITIONS.load(Relaxed)
    }

    pub fn defined_count(&self) -> usize {
        self.defined.lock().len()
    }

    /// The class must have its mirror, unless it is one of the very first.
    pub fn add_defined(&self, class: &Class) {
        assert!(class.loader() == self);
        DEFINITIONS.fetch_add(1, Relaxed);
        // SAFETY: unloading removes the link.
        self.defined.lock().push(unsafe { Link::new(class) });
    }

    /// The class of this name for which this is an initiating loader.
    pub fn find_loaded(&self, name: Name) -> Option<&Class> {
        let found = self.classes.read().find(hash_of(name), |class| class.name() == name).copied();
        // SAFETY: the caller of `add_loaded` has promised that.
        found.map(|class| unsafe { class.borrow() })
    }

    /// # Safety
    /// `class` must live as long as this loader, which must have no class of its name.
    pub(crate) unsafe fn add_loaded(&self, class: &Class) {
        // SAFETY: the caller's promise.
        let link = unsafe { Link::new(class) };
        self.classes.write().insert_unique(hash_of(class.name()), link, |class| hash_of(class.name()));
    }

    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// Whether the loader's classes belong to the JDK.
    pub fn is_privileged(&self) -> bool {
        matches!(self.kind, LoaderKind::Boot | LoaderKind::Platform)
    }

    /// The class that loading would give, if that is known without running or allocating anything.
    pub fn peek(&self, name: Name) -> Option<&Class> {
        if name.is_array() {
            return self.peek_type(FieldType::parse(name)?.component()?)?.known_array_class();
        }
        // The JDK's own loaders always leave these packages to the boot loader, so there is no need to ask them.
        let delegates =
            matches!(self.kind, LoaderKind::Platform | LoaderKind::Application) && name.0.starts_with(b"java/");
        self.find_loaded(name).or_else(|| delegates.then(|| Self::boot().find_loaded(name))?)
    }

    pub fn peek_type(&self, field_type: FieldType) -> Option<&Class> {
        match field_type.class_name() {
            Some(name) => self.peek(name),
            None => Primitive::from_letter(field_type.letter()).map(Class::primitive),
        }
    }
}

impl Class {
    pub fn set_primitives(classes: Vec<&'static Class>) {
        LOADERS.primitives.get_or_init(|| classes);
    }

    /// The classes of the eight primitive types and `void`.
    pub fn primitives() -> &'static [&'static Class] {
        LOADERS.primitives.get().expect("the core classes are loaded")
    }

    pub fn primitive(primitive: Primitive) -> &'static Class {
        Self::primitives()[primitive as usize]
    }

    pub fn void() -> &'static Class {
        Self::primitives()[Primitive::ALL.len()]
    }

    pub fn primitive_array(element: Primitive) -> &'static Class {
        Self::primitive(element).known_array_class().expect("created with its element class")
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

compared_by_address!(Loader);
