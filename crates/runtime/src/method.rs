//! A method of a loaded class.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{Access, Code, MethodDescriptor, MethodDetails, MethodInfo, Name, VmAnnotations};
use layout::MethodCell;
use once_cell::race::OnceBox;

use crate::metadata::{self, Exhausted};
use crate::{Class, Failure, exec, jit, native};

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

/// Methods whose bytecode assumes HotSpot's layouts. Each has a native of the VM's own.
const REPLACED: &[(&str, &str)] = &[
    ("jdk/internal/misc/Unsafe", "compareAndSetFlatValueAsBytes"),
    ("java/lang/invoke/VarHandles", "checkAtomicFlatArray"),
];

pub struct Method {
    pub class: &'static Class,
    pub name: Name<'static>,
    pub descriptor: MethodDescriptor<'static>,
    pub access: Access,
    /// Those that count for this class's loader.
    pub annotations: VmAnnotations,
    pub info: &'static MethodInfo<'static>,
    pub cell: &'static MethodCell,
    /// Its place in `Class::methods` and in the class file.
    pub index: u16,
    pub dispatch: Dispatch,
    /// Of its name and descriptor, so that searches for an override need not hash them again.
    pub(crate) signature_hash: u32,
    /// Set on a stand-in that fills a dispatch slot where selection fails. Calling it throws this.
    pub failure: Option<Box<Failure>>,
    /// The VM runs its own code in place of any bytecode that the method has.
    is_replaced: bool,
    /// The bytecode with its subroutines inlined, for old methods that have any.
    pub rewritten_code: OnceBox<Code<'static>>,
    /// As in the file, read when it is first needed.
    code: OnceBox<Code<'static>>,
    pub native: native::MethodState,
    pub exec: exec::MethodState,
    pub jit: jit::MethodState,
}

impl Method {
    /// The method is callable once it has its final address and [`Method::publish`] has run.
    pub(crate) fn new(
        class: &'static Class,
        info: &'static MethodInfo<'static>,
        index: u16,
        dispatch: Dispatch,
    ) -> Result<Self, Exhausted> {
        Ok(Self {
            class,
            name: info.name,
            descriptor: info.method_descriptor(),
            access: info.access,
            annotations: class.obeyed(info.vm_annotations),
            info,
            cell: class.arena.place(MethodCell::default(), 0)?,
            index,
            dispatch,
            signature_hash: crate::class::signature_hash(info.name, info.descriptor),
            failure: None,
            is_replaced: REPLACED.iter().any(|&(holder, name)| info.name == name && class.is_boot_class(holder))
                || crate::vectors::replaces(class, info),
            rewritten_code: OnceBox::new(),
            code: OnceBox::new(),
            native: Default::default(),
            exec: Default::default(),
            jit: Default::default(),
        })
    }

    pub(crate) fn publish(&'static self) {
        self.cell.method.store(std::ptr::from_ref(self).expose_provenance(), Relaxed);
        self.cell.entry.store(exec::compile_stub(), Relaxed);
    }

    /// A method with this one's signature that throws `failure`.
    pub(crate) fn failing_stand_in(&self, failure: Failure) -> Result<&'static Self, Exhausted> {
        let mut stand_in = Self::new(self.class, self.info, self.index, Dispatch::Direct)?;
        stand_in.access = Access::PUBLIC | Access::ABSTRACT;
        stand_in.is_replaced = true;
        stand_in.failure = Some(Box::new(failure));
        let stand_in = self.class.arena.keep(Box::new(stand_in));
        Self::publish(stand_in);
        Ok(stand_in)
    }

    #[inline]
    pub fn of_cell(cell: &MethodCell) -> &'static Self {
        // SAFETY: `publish` stored the method's address before the cell could be reached, and the two are freed together.
        unsafe { &*(cell.method.load(Relaxed) as *const Self) }
    }

    /// # Safety
    /// `address` must be that of a method's cell.
    #[inline]
    pub unsafe fn at_cell(address: u32) -> &'static Self {
        // SAFETY: the caller vouches for the address.
        Self::of_cell(unsafe { &*(address as usize as *const MethodCell) })
    }

    pub fn cell_address(&self) -> u32 {
        metadata::low_address(self.cell)
    }

    /// The bytecode to run, free of `jsr` and `ret` once the class is linked. `None` for native and abstract methods.
    #[inline]
    pub fn code(&self) -> Option<&Code<'static>> {
        let read = || Box::new(self.class.file.code(self.info).expect("a method with code"));
        self.has_code().then(|| self.rewritten_code.get().unwrap_or_else(|| self.code.get_or_init(read)))
    }

    #[inline]
    pub fn has_code(&self) -> bool {
        self.info.has_code() && !self.is_replaced
    }

    pub fn details(&self) -> MethodDetails<'static> {
        self.class.file.details(self.info)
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

    pub fn is_native(&self) -> bool {
        self.access.contains(Access::NATIVE)
    }

    pub fn is_abstract(&self) -> bool {
        self.access.contains(Access::ABSTRACT)
    }

    pub fn is_synchronized(&self) -> bool {
        self.access.contains(Access::SYNCHRONIZED)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == Name::INIT
    }

    /// Whether stack traces leave the method's frames out.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.class.is_hidden || self.is_abstract() || self.annotations.contains(VmAnnotations::HIDDEN)
    }

    /// Whether this is one of the methods of `MethodHandle` or `VarHandle` that take any descriptor (JVMS 2.9.3).
    pub fn is_signature_polymorphic(&self) -> bool {
        self.access.contains(Access::NATIVE | Access::VARARGS)
            && self.class.loader.is_boot()
            && (self.class.name == "java/lang/invoke/MethodHandle" || self.class.name == "java/lang/invoke/VarHandle")
            && self.descriptor.0.0.starts_with(b"([Ljava/lang/Object;)")
    }

    /// How many locals the arguments fill, the receiver included.
    pub fn argument_slots(&self) -> usize {
        self.info.argument_slots()
    }
}

/// `int p.C.name(long, java.lang.String)`
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.descriptor.describe(self.class.name, self.name))
    }
}

crate::compared_by_address!(Method);
