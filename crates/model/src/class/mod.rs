//! A loaded class, interface, array class or primitive type, with its members and its loader.

use std::fmt;
use std::hash::{BuildHasher, Hasher};
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{LazyLock, Once, OnceLock};

use classfile::{Access, ClassFile, Name, VmAnnotations};
use hashbrown::DefaultHashBuilder;
use layout::hub::flags;
use layout::{ClassId, Hub, InstanceLayout, LowId, Primitive, Storage};
use parking_lot::Mutex;

use crate::settings::settings;
use crate::{Arena, Link, NoUnloading, RootCell, dynamic};

/// Gives equality and hashing by address to a type whose instances are unique, and `Debug` from its `Display`.
macro_rules! compared_by_address {
    ($type:ty) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

mod body;
mod field;
pub(crate) mod hub;
mod loader;
pub(crate) mod members;
mod method;
pub mod strict_statics;
pub(crate) mod values;
pub(crate) mod version;

pub use body::{Baseline, MethodBody};
pub use field::Field;
pub use loader::{Loader, LoaderKind};
pub use method::{Dispatch, Method, NativeBinding, Signature};
pub use version::ClassVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A class or interface.
    Instance,
    Array,
    /// `None` is `void`.
    Primitive(Option<Primitive>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Loaded,
    Linked,
    Initializing,
    Failed,
    Initialized = layout::hub::INITIALIZED as isize,
}

/// All that a class links to outlives it: its loader, its supertypes, its element class and its nest host.
pub struct Class {
    name: Link<[u8]>,
    loader: Link<Loader>,
    hub: Link<Hub>,
    arena: Link<Arena>,
    pub form: Form,
    element: Option<Link<Class>>,
    pub access: Access,
    /// The VM annotations that count in this class.
    obeyed: VmAnnotations,
    pub(crate) versions: version::later::Versions,
    added_constants: version::annotations::AddedConstants,
    superclass: Option<Link<Class>>,
    interfaces: Box<[Link<Class>]>,
    pub is_hidden: bool,
    pub layout: InstanceLayout,
    /// For a vector, mask or shuffle of the Vector API whose lanes are in place.
    pub vector: Option<layout::vector::VectorLayout>,
    pub(crate) values: values::ValueState,
    pub bridges: dynamic::Bridges,
    pub(crate) supertypes: hub::Supertypes,
    pub(crate) vtable_length: u32,
    pub initialization: Initialization,
    pub(crate) joined_hierarchy: Once,
    /// The linked classes and interfaces that name this one as a direct supertype. Unloading takes them out.
    pub(crate) subtypes: Mutex<Vec<Link<Class>>>,
    pub(crate) members: OnceLock<members::Members>,
    /// An array class lives as long as its element class.
    pub(crate) array_class: OnceLock<Link<Class>>,
    pub(crate) nest_host: OnceLock<Link<Class>>,
}

#[derive(Default)]
pub struct Initialization {
    /// Names the thread that is running the initializer, or is zero.
    pub thread: AtomicUsize,
    /// What later `NoClassDefFoundError`s give as their cause.
    pub error: OnceLock<RootCell>,
    pub(crate) strict_statics: strict_statics::Progress,
}

/// What tells one new class from another. Its members come later.
pub(crate) struct Outline<'a> {
    pub name: Name<'a>,
    pub loader: &'a Loader,
    pub form: Form,
    pub element: Option<&'a Class>,
    pub access: Access,
    pub obeyed: VmAnnotations,
    pub file: Option<ClassFile<'a>>,
    pub superclass: Option<&'a Class>,
    pub interfaces: &'a [&'a Class],
    pub layout: InstanceLayout,
    pub vector: Option<layout::vector::VectorLayout>,
}

impl<'a> Outline<'a> {
    /// Of a class with no file.
    pub fn bare(name: Name<'a>, loader: &'a Loader, form: Form) -> Self {
        Self {
            name,
            loader,
            form,
            element: None,
            access: Access::PUBLIC | Access::FINAL | Access::ABSTRACT,
            obeyed: VmAnnotations::empty(),
            file: None,
            superclass: None,
            interfaces: &[],
            layout: InstanceLayout::empty(),
            vector: None,
        }
    }
}

impl Class {
    /// # Safety
    /// All that `outline` and `hub` borrow must last until the hub's arena is freed.
    pub(crate) unsafe fn new<'a>(outline: Outline, hub: hub::NewHub<'a>) -> &'a Self {
        // SAFETY: the caller's promise.
        let link = |class: &Class| unsafe { Link::new(class) };
        // SAFETY: likewise.
        let (name, loader, hub_link, arena) =
            unsafe { (Link::new(outline.name.0), Link::new(outline.loader), Link::new(hub.hub), Link::new(hub.arena)) };
        let class = hub.arena.keep(Box::new(Self {
            name,
            loader,
            hub: hub_link,
            arena,
            form: outline.form,
            element: outline.element.map(link),
            access: outline.access,
            obeyed: outline.obeyed,
            versions: Default::default(),
            added_constants: Default::default(),
            superclass: outline.superclass.map(link),
            interfaces: outline.interfaces.iter().copied().map(link).collect(),
            is_hidden: outline.file.as_ref().is_some_and(|file| file.name != outline.name),
            layout: outline.layout,
            vector: outline.vector,
            values: Default::default(),
            bridges: Default::default(),
            supertypes: hub.supertypes,
            vtable_length: hub.vtable_length,
            initialization: Initialization::default(),
            joined_hierarchy: Once::new(),
            subtypes: Mutex::default(),
            members: OnceLock::new(),
            array_class: OnceLock::new(),
            nest_host: OnceLock::new(),
        }));
        // SAFETY: likewise.
        class.versions.set_first(unsafe { ClassVersion::new(class, hub.arena, outline.file, None) });
        class.hub.class.store(std::ptr::from_ref(class).expose_provenance(), Release);
        class
    }

    /// As in class files: `java/lang/String`, `[I`; `int` for a primitive. A hidden class's ends in `+0x...`.
    #[inline]
    pub fn name(&self) -> Name<'_> {
        Name(&self.name)
    }

    #[inline]
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    #[inline]
    pub fn hub(&self) -> &Hub {
        &self.hub
    }

    /// Holds the class and all that belongs to it.
    #[inline]
    pub fn arena(&self) -> &Arena {
        &self.arena
    }

    /// The latest.
    #[inline]
    pub fn version(&self) -> &ClassVersion {
        self.versions.latest()
    }

    /// It has all that redefinition cannot change.
    #[inline]
    pub fn first_version(&self) -> &ClassVersion {
        self.versions.first()
    }

    /// `None` if it has been freed.
    pub fn version_numbered(&self, number: u16) -> Option<&ClassVersion> {
        self.versions.numbered(number)
    }

    /// That of the latest version. It is empty for arrays and primitives.
    #[inline]
    pub fn file(&self) -> &ClassFile<'_> {
        self.version().file()
    }

    /// `Object` for interfaces and arrays too.
    #[inline]
    pub fn superclass(&self) -> Option<&Class> {
        self.superclass.as_deref()
    }

    /// What `Class.getSuperclass` gives.
    #[inline]
    pub fn visible_superclass(&self) -> Option<&Class> {
        self.superclass().filter(|_| !self.is_interface())
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> impl DoubleEndedIterator<Item = &Class> {
        self.interfaces.iter().map(Link::deref)
    }

    pub fn direct_supertypes(&self) -> impl Iterator<Item = &Class> {
        self.superclass().into_iter().chain(self.interfaces())
    }

    /// One of the linked classes and interfaces that name this one as a direct supertype. Others have no instances yet.
    pub fn direct_subtype<'t>(&self, index: usize, proof: NoUnloading<'t>) -> Option<&'t Class> {
        self.subtypes.lock().get(index).map(|class| class.during(proof))
    }

    /// The class of arrays of this class, if it has been created.
    #[inline]
    pub fn known_array_class(&self) -> Option<&Class> {
        self.array_class.get().map(Link::deref)
    }

    pub fn is_linked(&self) -> bool {
        self.state() != State::Loaded
    }

    /// False for the first classes until `Class` itself is loaded, and for one that is being unloaded.
    pub fn has_mirror(&self) -> bool {
        self.hub.mirror.load(Acquire).is_some()
    }

    #[inline]
    pub fn is_unloadable(&self) -> bool {
        self.hub.flags & flags::UNLOADABLE != 0
    }

    /// Only the collection that frees such a class can meet it.
    pub fn is_unloaded(&self) -> bool {
        self.is_unloadable() && !self.has_mirror()
    }

    pub fn dimensions(&self) -> usize {
        std::iter::successors(self.element(), |element| element.element()).count()
    }

    /// What `Class.getModifiers` gives.
    pub fn modifiers(&self) -> Access {
        let declared = match self.form {
            Form::Primitive(_) => return self.access,
            Form::Array => {
                self.innermost().modifiers() & (Access::PUBLIC | Access::PROTECTED | Access::PRIVATE)
                    | Access::ABSTRACT
                    | Access::FINAL
            }
            Form::Instance => {
                let file = self.file();
                let nested =
                    file.inner_classes.iter().find(|inner| file.pool.class_name(inner.inner_class) == file.name);
                nested.map_or(self.access, |inner| inner.access)
            }
        };
        let mut modifiers = declared - Access::MODULE;
        modifiers
            .set(Access::IDENTITY, settings().has_value_classes() && !self.is_interface() && !self.is_value_class());
        modifiers
    }

    #[inline]
    pub fn of_hub(hub: &Hub) -> &Self {
        // SAFETY: `new` stored the class's address before the hub could be reached, and the two are freed together.
        unsafe { &*(hub.class.load(Relaxed) as *const Self) }
    }

    /// # Safety
    /// `id` must be that of a hub whose class stays loaded during `'a`.
    #[inline]
    pub unsafe fn hub_at<'a>(id: u32) -> &'a Hub {
        // SAFETY: the caller's promise.
        unsafe { &*LowId(id).pointer() }
    }

    /// # Safety
    /// As for [`Self::hub_at`].
    #[inline]
    pub unsafe fn at<'a>(id: ClassId) -> &'a Self {
        // SAFETY: the caller's promise.
        Self::of_hub(unsafe { Self::hub_at(id.get()) })
    }

    #[inline]
    pub fn id(&self) -> ClassId {
        self.hub.id()
    }

    pub fn annotations(&self) -> VmAnnotations {
        self.obeyed(self.file().vm_annotations)
    }

    /// Those of `annotations` that count in this class.
    pub(crate) fn obeyed(&self, annotations: VmAnnotations) -> VmAnnotations {
        annotations & self.obeyed
    }

    pub fn state(&self) -> State {
        [State::Loaded, State::Linked, State::Initializing, State::Failed, State::Initialized]
            [self.hub.state.load(Acquire) as usize]
    }

    pub fn set_state(&self, state: State) {
        self.hub.state.store(state as u32, Release);
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.hub.state.load(Acquire) == State::Initialized as u32
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.hub.flags & flags::INTERFACE != 0
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.form == Form::Array
    }

    /// True for `void` too.
    #[inline]
    pub fn is_primitive(&self) -> bool {
        matches!(self.form, Form::Primitive(_))
    }

    /// Whether this is a value class, abstract or concrete.
    #[inline]
    pub fn is_value_class(&self) -> bool {
        self.hub.flags & flags::VALUE != 0
    }

    #[inline]
    pub fn is_public(&self) -> bool {
        self.access.contains(Access::PUBLIC)
    }

    /// Whether no other class can be a subtype of this one.
    pub fn is_final(&self) -> bool {
        self.innermost().access.contains(Access::FINAL)
    }

    #[inline]
    pub fn is_instantiable(&self) -> bool {
        !self.access.intersects(Access::ABSTRACT | Access::INTERFACE)
    }

    pub fn is_record(&self) -> bool {
        self.file().record_components.is_some()
            && self.access.contains(Access::FINAL)
            && self.superclass.is_some_and(|superclass| superclass.is_boot_class("java/lang/Record"))
    }

    pub fn is_boot_class(&self, name: &str) -> bool {
        self.name() == name && self.loader.is_boot()
    }

    pub fn extends_boot_class(&self, name: &str) -> bool {
        self.ancestry().any(|class| class.is_boot_class(name))
    }

    /// The class of an array class's elements.
    #[inline]
    pub fn element(&self) -> Option<&Class> {
        self.element.as_deref()
    }

    /// The class with all its array dimensions removed.
    pub fn innermost(&self) -> &Class {
        self.element().map_or(self, Class::innermost)
    }

    /// How a field or element of this type is stored when it is not flat.
    pub fn storage(&self) -> Storage {
        if let Form::Primitive(Some(primitive)) = self.form {
            Storage::Primitive(primitive)
        } else {
            Storage::Reference
        }
    }

    /// The class as a field descriptor.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.form {
            Form::Instance => [b"L", self.name().0, b";"].concat(),
            Form::Array => self.name().0.to_vec(),
            Form::Primitive(primitive) => vec![primitive.map_or(b'V', Primitive::letter)],
        }
    }

    /// The name that `Class.getName` gives, in modified UTF-8.
    pub fn java_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name().0.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if self.innermost().is_hidden
            && let Some(separator) = name.iter().rposition(|&byte| byte == b'+')
        {
            name[separator] = b'/';
        }
        name
    }

    /// The class itself, then its superclasses.
    pub fn ancestry(&self) -> impl Iterator<Item = &Class> {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    /// Every interface that this class implements or extends, directly or not.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &Class> {
        self.supertypes.secondary.iter().map(Link::deref).filter(|class| class.is_interface())
    }

    pub fn package(&self) -> Name<'_> {
        self.innermost().name().package()
    }

    pub fn is_in_package_of(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    #[inline]
    pub fn methods(&self) -> &[Method] {
        self.members.get().map_or(&[], |members| &members.methods)
    }

    /// Declared fields, static ones too, in the class file's order; then injected ones.
    pub fn fields(&self) -> &[Field] {
        self.members.get().map_or(&[], |members| &members.fields)
    }

    /// The fields of an instance, inherited ones included.
    pub fn instance_fields(&self) -> impl Iterator<Item = &Field> {
        self.ancestry().flat_map(Class::fields).filter(|field| !field.is_static())
    }
}

/// As `Class.getName`.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Name(&self.java_name()).fmt(f)
    }
}

compared_by_address!(Class);

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

fn signature_hash(name: Name, descriptor: Name) -> u32 {
    let mut hasher = HASHER.build_hasher();
    hasher.write(name.0);
    hasher.write(descriptor.0);
    hasher.finish() as u32
}
