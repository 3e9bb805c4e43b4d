//! A method of a loaded class. It is an identity, which stays while redefinition gives it other bodies.

use std::sync::atomic::AtomicBool;

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{Access, FieldType, Kind, MethodDescriptor, MethodInfo, Name, VmAnnotations};
use layout::{LowId, MethodCell};
use once_cell::race::OnceBox;

use crate::settings::settings;
use crate::{Class, ClassVersion, Exhausted, Failure, Link, MethodBody};

/// How a call through `invokevirtual` or `invokeinterface` finds the receiver's implementation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// Nothing can override the method.
    Direct,
    /// An index into the vtable.
    Virtual(u32),
    /// An index into the receiver's table for the method's interface.
    Interface(u32),
}

/// What runs for a method that has no bytecode.
pub enum NativeBinding {
    /// Where the runtime's tables have a native of the VM's own.
    Vm {
        class: u16,
        index: u16,
    },
    Jni(Signature),
    Missing,
}

/// A descriptor's parameters, read once.
pub struct Signature {
    pub parameters: Box<[Kind]>,
    /// A reference counts as `Object`.
    pub result: Option<FieldType<'static>>,
}

impl Signature {
    pub fn of(method: &Method) -> Self {
        let erased =
            |result: FieldType| FieldType::primitive(result.letter()).unwrap_or(FieldType::Object(Name::OBJECT));
        let parameters = method.descriptor().parameters().map(FieldType::kind).collect();
        Self { parameters, result: method.descriptor().result().map(erased) }
    }
}

pub struct Method {
    class: Link<Class>,
    pub access: Access,
    /// Those that count for this class's loader.
    pub annotations: VmAnnotations,
    /// Its place in `Class::methods` and in the first version's file.
    pub index: u16,
    pub dispatch: Dispatch,
    /// Of its name and descriptor, so that searches for an override need not hash them again.
    pub(crate) signature_hash: u32,
    /// Set on a stand-in that fills a dispatch slot where selection fails. Calling it throws this.
    pub failure: Option<Box<Failure>>,
    first_body: MethodBody,
    pub(crate) was_redefined: AtomicBool,
    pub binding: OnceBox<NativeBinding>,
    /// The JNI function, once found or registered.
    pub jni_function: AtomicUsize,
}

impl Method {
    /// The method is callable once it has its final address and [`Method::publish`] has run.
    /// If it `is_replaced`, the VM runs its own code in place of any bytecode.
    ///
    /// # Safety
    /// The method must go into the arena of `version`'s class, and `info` must be part of that version's file.
    pub(crate) unsafe fn new(
        version: &ClassVersion,
        info: &MethodInfo,
        index: u16,
        dispatch: Dispatch,
        is_replaced: bool,
    ) -> Result<Self, Exhausted> {
        let class = version.class();
        let cell = class.arena().place(MethodCell::default(), 0)?;
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Self {
                class: Link::new(class),
                access: info.access,
                annotations: class.obeyed(info.vm_annotations),
                index,
                dispatch,
                signature_hash: super::signature_hash(info.name, info.descriptor),
                failure: None,
                first_body: MethodBody::new(cell, version, info, info.has_code() && !is_replaced, 0),
                was_redefined: AtomicBool::new(false),
                binding: OnceBox::new(),
                jni_function: AtomicUsize::new(0),
            })
        }
    }

    pub(crate) fn publish(&self) {
        self.cell().method.store(std::ptr::from_ref(self).expose_provenance(), Relaxed);
        self.cell().entry.store(settings().first_entry, Relaxed);
    }

    /// A method with this one's signature that throws `failure`.
    pub(crate) fn failing_stand_in(&self, failure: Failure) -> Result<&Self, Exhausted> {
        let body = &self.first_body;
        // SAFETY: the stand-in goes into the same arena, below.
        let mut stand_in = unsafe { Self::new(body.version(), body.info(), self.index, Dispatch::Direct, true) }?;
        stand_in.access = Access::PUBLIC | Access::ABSTRACT;
        stand_in.failure = Some(Box::new(failure));
        let stand_in = self.class.arena().keep(Box::new(stand_in));
        stand_in.publish();
        Ok(stand_in)
    }

    #[inline]
    pub fn of_cell(cell: &MethodCell) -> &Self {
        // SAFETY: `publish` stored the method's address before the cell could be reached, and the two are freed
        // together.
        unsafe { &*(cell.method.load(Relaxed) as *const Self) }
    }

    /// # Safety
    /// `id` must be that of a method whose class stays loaded during `'a`.
    #[inline]
    pub unsafe fn at<'a>(id: LowId) -> &'a Self {
        // SAFETY: the caller's promise.
        Self::of_cell(unsafe { &*id.pointer() })
    }

    /// That of its cell.
    #[inline]
    pub fn id(&self) -> LowId {
        LowId::of(self.cell())
    }

    #[inline]
    pub fn cell(&self) -> &MethodCell {
        self.first_body.cell()
    }

    #[inline]
    pub fn class(&self) -> &Class {
        &self.class
    }

    #[inline]
    pub fn name(&self) -> Name<'_> {
        self.first_body.info().name
    }

    #[inline]
    pub fn descriptor(&self) -> MethodDescriptor<'_> {
        self.first_body.info().method_descriptor()
    }

    /// The body that new calls run.
    #[inline]
    pub fn body(&self) -> &MethodBody {
        if self.was_redefined() { self.class.version().body_of(self) } else { &self.first_body }
    }

    #[inline]
    pub fn first_body(&self) -> &MethodBody {
        &self.first_body
    }

    #[inline]
    pub fn was_redefined(&self) -> bool {
        self.was_redefined.load(Relaxed)
    }

    /// False for native and abstract methods.
    #[inline]
    pub fn has_code(&self) -> bool {
        self.body().has_code()
    }

    /// The kind and the local of each parameter, the receiver included.
    pub fn parameter_locals(&self) -> impl Iterator<Item = (Kind, u16)> {
        let receiver = (!self.is_static()).then_some(Kind::Reference);
        let kinds = receiver.into_iter().chain(self.descriptor().parameters().map(FieldType::kind));
        kinds.scan(0, |next, kind| Some((kind, std::mem::replace(next, *next + kind.slots() as u16))))
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn is_public(&self) -> bool {
        self.access.contains(Access::PUBLIC)
    }

    pub fn is_private(&self) -> bool {
        self.access.contains(Access::PRIVATE)
    }

    /// Redefinition may make it native, or give it code.
    pub fn current_access(&self) -> Access {
        if self.was_redefined() { self.body().info().access } else { self.access }
    }

    pub fn is_native(&self) -> bool {
        self.current_access().contains(Access::NATIVE)
    }

    pub fn is_abstract(&self) -> bool {
        self.access.contains(Access::ABSTRACT)
    }

    pub fn is_synchronized(&self) -> bool {
        self.access.contains(Access::SYNCHRONIZED)
    }

    pub fn is_constructor(&self) -> bool {
        self.name() == Name::INIT
    }

    /// Whether stack traces leave the method's frames out.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.class.is_hidden || self.is_abstract() || self.annotations.contains(VmAnnotations::HIDDEN)
    }

    /// Whether this is one of the methods of `MethodHandle` or `VarHandle` that take any descriptor (JVMS 2.9.3).
    pub fn is_signature_polymorphic(&self) -> bool {
        self.access.contains(Access::NATIVE | Access::VARARGS)
            && self.class.loader().is_boot()
            && (self.class.name() == "java/lang/invoke/MethodHandle"
                || self.class.name() == "java/lang/invoke/VarHandle")
            && self.first_body.info().descriptor.0.starts_with(b"([Ljava/lang/Object;)")
    }

    /// How many locals the arguments fill, the receiver included.
    pub fn argument_slots(&self) -> usize {
        self.first_body.info().argument_slots()
    }
}

/// `int p.C.name(long, java.lang.String)`
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.descriptor().describe(self.class.name(), self.name()))
    }
}

compared_by_address!(Method);
