//! A loaded class, interface, array class or primitive type.

mod arrays;
mod build;
mod fields;
mod hub;
mod members;
mod mirror;
mod nest;
mod primitives;
mod vtable;

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{LazyLock, OnceLock};

use classfile::{Access, ClassFile, Name, VmAnnotations};
use layout::hub::flags;
use layout::{ClassId, Hub, InstanceLayout, Primitive, Storage};
use parking_lot::Mutex;

pub(crate) use build::{Origin, build};
pub(crate) use members::signature_hash;
pub(crate) use mirror::{MirrorContents, create_mirror};
pub(crate) use primitives::create_primitives;

use crate::metadata::Arena;
use crate::{Field, Loader, Method, init, invoke, metadata, resolve, values};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// A class or interface.
    Instance,
    Array {
        element: &'static Class,
    },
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

pub struct Class {
    /// As in class files: `java/lang/String`, `[I`; `int` for a primitive. A hidden class's ends in `+0x...`.
    pub name: Name<'static>,
    pub loader: &'static Loader,
    pub hub: &'static Hub,
    /// Holds the class and all that belongs to it.
    pub arena: &'static Arena,
    pub form: Form,
    pub access: Access,
    /// The VM annotations that count in this class.
    obeyed: VmAnnotations,
    /// Empty for arrays and primitives.
    pub file: &'static ClassFile<'static>,
    /// `Object` for interfaces and arrays too.
    pub superclass: Option<&'static Class>,
    /// The direct superinterfaces.
    pub interfaces: Box<[&'static Class]>,
    pub is_hidden: bool,
    pub layout: InstanceLayout,
    /// For a vector, mask or shuffle of the Vector API whose lanes are in place.
    pub vector: Option<layout::vector::VectorLayout>,
    pub values: values::ClassState,
    pub invoke: invoke::ClassState,
    pub(crate) supertypes: hub::Supertypes,
    pub(crate) vtable_length: u32,
    pub(crate) resolved: resolve::Cache,
    pub(crate) init: init::ClassState,
    /// The linked classes and interfaces that name this one as a direct supertype.
    pub(crate) subtypes: Mutex<Vec<&'static Class>>,
    members: OnceLock<members::Members>,
    array_class: OnceLock<&'static Class>,
    nest_host: OnceLock<&'static Class>,
}

static NO_FILE: LazyLock<ClassFile<'static>> = LazyLock::new(ClassFile::default);

impl Class {
    /// A class with no file and no members. It is usable after [`Class::settle`].
    fn new(name: Name<'static>, loader: &'static Loader, form: Form, hub: hub::NewHub) -> Self {
        Self {
            name,
            loader,
            hub: hub.hub,
            arena: hub.arena,
            form,
            access: Access::PUBLIC | Access::FINAL | Access::ABSTRACT,
            obeyed: VmAnnotations::empty(),
            file: &NO_FILE,
            superclass: None,
            interfaces: Box::default(),
            is_hidden: false,
            layout: InstanceLayout::empty(),
            vector: None,
            values: Default::default(),
            invoke: Default::default(),
            supertypes: hub.supertypes,
            vtable_length: hub.vtable_length,
            resolved: Default::default(),
            init: Default::default(),
            subtypes: Mutex::default(),
            members: OnceLock::new(),
            array_class: OnceLock::new(),
            nest_host: OnceLock::new(),
        }
    }

    fn settle(self) -> &'static Self {
        let class = self.arena.keep(Box::new(self));
        class.hub.class.store(std::ptr::from_ref(class).expose_provenance(), Release);
        class
    }

    #[inline]
    pub fn of_hub(hub: &Hub) -> &'static Self {
        // SAFETY: `settle` stored the class's address before the hub could be reached, and the two are freed together.
        unsafe { &*(hub.class.load(Relaxed) as *const Self) }
    }

    #[inline]
    pub fn id(&self) -> ClassId {
        ClassId::from_address(metadata::low_address(self.hub) as usize).expect("hubs lie below 2 GB")
    }

    pub fn annotations(&self) -> VmAnnotations {
        self.obeyed(self.file.vm_annotations)
    }

    /// Those of `annotations` that count in this class.
    pub(crate) fn obeyed(&self, annotations: VmAnnotations) -> VmAnnotations {
        annotations & self.obeyed
    }

    pub fn state(&self) -> State {
        [State::Loaded, State::Linked, State::Initializing, State::Failed, State::Initialized]
            [self.hub.state.load(Acquire) as usize]
    }

    pub(crate) fn set_state(&self, state: State) {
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
        matches!(self.form, Form::Array { .. })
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
        self.file.record_components.is_some()
            && self.access.contains(Access::FINAL)
            && self.superclass.is_some_and(|superclass| superclass.is_boot_class("java/lang/Record"))
    }

    pub fn is_boot_class(&self, name: &str) -> bool {
        self.name == name && self.loader.is_boot()
    }

    pub fn extends_boot_class(&'static self, name: &str) -> bool {
        self.ancestry().any(|class| class.is_boot_class(name))
    }

    /// The class of an array class's elements.
    #[inline]
    pub fn element(&self) -> Option<&'static Class> {
        if let Form::Array { element } = self.form { Some(element) } else { None }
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
            Form::Instance => [b"L", self.name.0, b";"].concat(),
            Form::Array { .. } => self.name.0.to_vec(),
            Form::Primitive(primitive) => vec![primitive.map_or(b'V', Primitive::letter)],
        }
    }

    /// The name that `Class.getName` gives, in modified UTF-8.
    pub fn java_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.0.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if self.innermost().is_hidden
            && let Some(separator) = name.iter().rposition(|&byte| byte == b'+')
        {
            name[separator] = b'/';
        }
        name
    }

    /// The class itself, then its superclasses.
    pub fn ancestry(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// Every interface that this class implements or extends, directly or not.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &'static Class> {
        self.supertypes.secondary.iter().copied().filter(|class| class.is_interface())
    }

    /// The linked classes and interfaces that name this one as a direct supertype. Others have no instances yet.
    pub fn direct_subtypes(&self) -> Vec<&'static Class> {
        self.subtypes.lock().clone()
    }

    pub fn package(&self) -> Name<'static> {
        self.innermost().name.package()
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
    pub fn instance_fields(&'static self) -> impl Iterator<Item = &'static Field> {
        self.ancestry().flat_map(Class::fields).filter(|field| !field.is_static())
    }
}

/// As `Class.getName`.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Name(&self.java_name()).fmt(f)
    }
}

crate::compared_by_address!(Class);
