//! A field of a loaded class.

use std::fmt;

use classfile::{Access, FieldInfo, FieldType, Name, VmAnnotations};
use layout::FieldSlot;

use crate::{Class, Link};

pub struct Field {
    class: Link<Class>,
    /// It borrows from the class, not for ever.
    info: Link<FieldInfo<'static>>,
    pub access: Access,
    /// Those that count for this class's loader.
    pub annotations: VmAnnotations,
    pub slot: FieldSlot,
    /// Its place in `Class::fields`, which for a declared field is its place in the class file.
    pub index: u16,
    /// Added by the VM, and hidden from reflection.
    pub injected: bool,
}

impl Field {
    /// # Safety
    /// The field must go into `class`, and `info` must last as long as that.
    pub(crate) unsafe fn new(class: &Class, info: &FieldInfo, slot: FieldSlot, index: usize) -> Self {
        let (access, annotations) = (info.access, class.obeyed(info.vm_annotations));
        let injected = index >= class.file().fields.len();
        // SAFETY: the caller's promise, and `info` below gives the true lifetime back.
        let (class, info) = unsafe { (Link::new(class), Link::new(&*std::ptr::from_ref(info).cast())) };
        Self { class, info, access, annotations, slot, index: index as u16, injected }
    }

    #[inline]
    pub fn class(&self) -> &Class {
        &self.class
    }

    #[inline]
    pub fn info(&self) -> &FieldInfo<'_> {
        &self.info
    }

    #[inline]
    pub fn name(&self) -> Name<'_> {
        self.info.name
    }

    #[inline]
    pub fn descriptor(&self) -> Name<'_> {
        self.info.descriptor
    }

    /// As a file of its class has it, whose annotations and constant may differ from the first's.
    pub fn info_in<'a>(&'a self, file: &'a classfile::ClassFile<'a>) -> &'a FieldInfo<'a> {
        if self.injected { &self.info } else { &file.fields[usize::from(self.index)] }
    }

    #[inline]
    pub fn is_strict_static(&self) -> bool {
        self.access.contains(Access::STATIC | Access::STRICT_INIT)
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn is_final(&self) -> bool {
        self.access.contains(Access::FINAL)
    }

    pub fn field_type(&self) -> FieldType<'_> {
        FieldType::new(self.descriptor())
    }

    /// Whether not even reflection may change the field once it is initialized.
    pub fn is_trusted_final(&self) -> bool {
        self.is_final()
            && (self.is_static()
                || self.class.is_hidden
                || self.class.is_record()
                || self.access.contains(Access::STRICT_INIT))
    }
}

/// `p.C.name`
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class(), self.name())
    }
}

compared_by_address!(Field);
