//! Keeps the lanes of the Vector API's objects in place, where the library believes that they are in an array.
//!
//! The library touches that array's field in two methods only, so the VM drops the field and replaces both.

use classfile::bytecode::{Insn, InvokeKind};
use classfile::{Access, ClassFile, FieldInfo, FieldType, MethodDescriptor, MethodInfo, Name};
use codegen::baseline::records::ObservedArguments;
use layout::Primitive;
use layout::vector::{PACKAGE, Role, VectorLayout, is_library};

use crate::settings::settings;
use crate::{Class, ClassVersion, Loader};

pub const PAYLOAD: &str = "jdk/internal/vm/vector/VectorSupport$VectorPayload";
const ROLES: [(&str, Role); 3] = [
    ("jdk/internal/vm/vector/VectorSupport$Vector", Role::Vector),
    ("jdk/internal/vm/vector/VectorSupport$VectorMask", Role::Mask),
    ("jdk/internal/vm/vector/VectorSupport$VectorShuffle", Role::Shuffle),
];
/// How the names of the classes begin.
const LANES: [(&str, Primitive); 7] = [
    ("Float16Vector", Primitive::Short),
    ("Byte", Primitive::Byte),
    ("Short", Primitive::Short),
    ("Int", Primitive::Int),
    ("Long", Primitive::Long),
    ("Float", Primitive::Float),
    ("Double", Primitive::Double),
];

/// The size of the preferred and the `MAX` shapes.
pub fn preferred_bytes() -> u32 {
    settings().features.max_vector_bytes().max(8)
}

/// Whether the Vector API is compiled to vector instructions. If not, its classes stay as the library wrote them.
fn is_enabled() -> bool {
    settings().options.enable_vector_support && settings().features.vector_register_bytes() > 0
}

fn is_payload(file: &ClassFile, loader: &Loader) -> bool {
    file.name == PAYLOAD && loader.is_boot() && is_enabled()
}

/// The fields that the class file declares and the class has.
pub(crate) fn kept_fields<'a>(file: &'a ClassFile<'a>, loader: &Loader) -> &'a [FieldInfo<'a>] {
    if is_payload(file, loader) { &[] } else { &file.fields }
}

pub(crate) fn replaces(class: &Class, method: &MethodInfo) -> bool {
    is_payload(class.file(), class.loader()) && (method.name == Name::INIT || method.name == "getPayload")
}

/// `None` unless the file is that of a concrete vector, mask or shuffle class.
pub(crate) fn layout_of(file: &ClassFile, loader: &Loader, superclass: Option<&Class>) -> Option<VectorLayout> {
    let name = file.name.0.strip_prefix(PACKAGE)?;
    if !loader.is_boot() || file.access.contains(Access::ABSTRACT) || !is_enabled() {
        return None;
    }
    let superclass = superclass?;
    let (_, role) = ROLES.into_iter().find(|(root, _)| superclass.extends_boot_class(root))?;
    // JDK 25 says `Int256Vector`, and JDK 28 `IntVector256`.
    let name = std::str::from_utf8(name).ok()?;
    let (prefix, lane) = LANES.into_iter().find(|(prefix, _)| name.starts_with(prefix))?;
    let shapes = [("64", 8), ("128", 16), ("256", 32), ("512", 64), ("Max", preferred_bytes())];
    let (_, bytes) = shapes.into_iter().find(|(shape, _)| name.contains(shape))?;
    let lane = if role == Role::Vector { lane } else { lane.as_integer() };
    let is_half = role == Role::Vector && prefix == LANES[0].0;
    let is_packed = role == Role::Mask && settings().features.has_mask_registers();
    Some(VectorLayout { role, lane, count: (bytes / lane.size()) as u8, is_half, is_packed })
}

/// The multifield that the VM adds to a class with this layout.
pub(crate) fn lanes_field(layout: VectorLayout) -> FieldInfo<'static> {
    let (lane, count) = if layout.is_packed { (Primitive::Long, 1) } else { (layout.lane, layout.count) };
    FieldInfo {
        access: Access::PRIVATE | Access::FINAL,
        name: Name::new("lanes"),
        descriptor: Name(&Class::primitive_array(lane).name().0[1..]),
        multi_field_count: count.into(),
        ..FieldInfo::default()
    }
}

const OPERATORS: &[u8] = b"jdk/incubator/vector/VectorOperators";

/// `None` unless the instruction calls the library from outside.
pub fn observed_arguments(from: &ClassVersion, insn: &Insn) -> Option<ObservedArguments> {
    let Insn::Invoke(kind, index) = *insn else { return None };
    let target = from.pool().member_ref(index);
    let holder = from.pool().class_name(target.class_index);
    if !is_library(holder.0) || is_library(from.class().name().0) || !is_enabled() {
        return None;
    }
    // The operators are classes of the library too.
    let has_species = |class: Name| is_library(class.0) && !class.0.starts_with(OPERATORS);
    let receiver = (kind != InvokeKind::Static).then(|| kind != InvokeKind::Special && has_species(holder));
    let parameters = MethodDescriptor(target.descriptor).parameters();
    let parameters = parameters.map(|parameter| matches!(parameter, FieldType::Object(class) if has_species(class)));
    let numbered = receiver.into_iter().chain(parameters).enumerate();
    Some(numbered.filter_map(|(number, is_observed)| is_observed.then_some(number)).collect())
}
