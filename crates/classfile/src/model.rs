//! A parsed class: its members, and the attributes that linking and reflection need.

use crate::{Access, ConstantPool, FieldType, MethodDescriptor, Name, VmAnnotations};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    pub const fn is_preview(self) -> bool {
        self.major >= 56 && self.minor == u16::MAX
    }

    /// Whether the file may hold value classes and strict fields (JEP 401).
    pub const fn has_value_classes(self) -> bool {
        self.major >= 72 && self.is_preview()
    }
}

/// A bare `u16` in the model is a constant pool index. Classes that the VM resolves through the pool are kept so.
#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    pub version: Version,
    pub access: Access,
    pub name: Name<'a>,
    /// The `Class` constant that names this class.
    pub this_class: u16,
    /// `None` only for `java/lang/Object`.
    pub super_name: Option<Name<'a>>,
    pub interfaces: Vec<Name<'a>>,
    pub pool: ConstantPool<'a>,
    pub fields: Vec<FieldInfo<'a>>,
    pub methods: Vec<MethodInfo<'a>>,
    pub signature: Option<Name<'a>>,
    pub source_file: Option<Name<'a>>,
    pub source_debug_extension: Option<&'a [u8]>,
    pub inner_classes: Vec<InnerClass<'a>>,
    pub enclosing_method: Option<EnclosingMethod<'a>>,
    pub nest_host: Option<u16>,
    pub nest_members: Vec<u16>,
    /// `Some` if the class is sealed.
    pub permitted_subclasses: Option<Vec<u16>>,
    /// `Some` if the class has a `Record` attribute.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    pub bootstrap_methods: Vec<BootstrapMethod>,
    /// Field descriptors, such as `LPoint;`.
    pub loadable_descriptors: Vec<Name<'a>>,
    pub annotations: Annotations<'a>,
    pub vm_annotations: VmAnnotations,
}

impl<'a> ClassFile<'a> {
    pub fn is_interface(&self) -> bool {
        self.access.contains(Access::INTERFACE)
    }

    /// Whether this is a value class, abstract or concrete.
    pub fn is_value_class(&self) -> bool {
        self.version.has_value_classes() && !self.access.intersects(Access::IDENTITY | Access::INTERFACE)
    }

    pub fn method(&self, name: Name, descriptor: Name) -> Option<&MethodInfo<'a>> {
        self.methods.iter().find(|method| method.name == name && method.descriptor == descriptor)
    }

    pub fn field(&self, name: Name, descriptor: Name) -> Option<&FieldInfo<'a>> {
        self.fields.iter().find(|field| field.name == name && field.descriptor == descriptor)
    }
}

/// The bodies of the runtime-visible annotation attributes, which the class library parses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations<'a> {
    pub visible: Option<&'a [u8]>,
    pub types: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct FieldInfo<'a> {
    pub access: Access,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    /// Only on static fields.
    pub constant_value: Option<u16>,
    pub signature: Option<Name<'a>>,
    pub annotations: Annotations<'a>,
    pub vm_annotations: VmAnnotations,
    /// The `n` of `@MultiField(n)`; 1 for other fields.
    pub multi_field_count: u16,
}

impl<'a> FieldInfo<'a> {
    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn field_type(&self) -> FieldType<'a> {
        FieldType::new(self.descriptor)
    }
}

/// Most methods never run, so their attributes stay in the file until [`ClassFile::code`] or
/// [`ClassFile::details`] reads them.
#[derive(Clone, Debug, Default)]
pub struct MethodInfo<'a> {
    pub access: Access,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    pub vm_annotations: VmAnnotations,
    /// Their count, then the attributes.
    pub attributes: &'a [u8],
}

/// The attributes of a method that only reflection needs.
#[derive(Clone, Debug, Default)]
pub struct MethodDetails<'a> {
    /// The `Class` constants of the `throws` clause.
    pub exceptions: Vec<u16>,
    /// The `MethodParameters` attribute.
    pub parameters: Option<Box<[MethodParameter]>>,
    pub signature: Option<Name<'a>>,
    pub annotations: Annotations<'a>,
    pub parameter_annotations: Option<&'a [u8]>,
    pub annotation_default: Option<&'a [u8]>,
}

impl<'a> MethodInfo<'a> {
    pub fn has_code(&self) -> bool {
        !self.access.intersects(Access::NATIVE | Access::ABSTRACT)
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn method_descriptor(&self) -> MethodDescriptor<'a> {
        MethodDescriptor::new(self.descriptor)
    }

    /// How many locals the arguments fill, the receiver included.
    pub fn argument_slots(&self) -> usize {
        self.method_descriptor().parameter_slots() + usize::from(!self.is_static())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    /// 0 for no name. Unchecked: reflection reports a bad index as `MalformedParametersException`.
    pub name_index: u16,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InnerClass<'a> {
    pub inner_class: u16,
    /// `None` for local and anonymous classes.
    pub outer_class: Option<u16>,
    /// `None` for anonymous classes.
    pub simple_name: Option<Name<'a>>,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    pub class_index: u16,
    /// The name and descriptor; `None` if an initializer encloses the class.
    pub method: Option<(Name<'a>, Name<'a>)>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordComponent<'a> {
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    pub signature: Option<Name<'a>>,
    pub annotations: Annotations<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub method_handle: u16,
    pub arguments: Vec<u16>,
}
