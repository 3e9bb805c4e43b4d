//! Keeps the lanes of the Vector API's objects in place, where the library believes that they are in an array.
//!
//! The library touches that array's field in two methods only, so the VM drops the field and replaces both.

pub mod profile;

use classfile::{Access, ClassFile, FieldInfo, MethodInfo, Name};
use layout::Primitive;
use layout::vector::{LANES_OFFSET, MAX_BYTES, PACKAGE, Role, VectorLayout};

use crate::native::Natives;
use crate::{Class, Handle, JResult, Loader, Thread, exec, vm};

const PAYLOAD: &str = "jdk/internal/vm/vector/VectorSupport$VectorPayload";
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
    exec::cpu_features().max_vector_bytes().max(8)
}

/// Whether the Vector API is compiled to vector instructions. If not, its classes stay as the library wrote them.
fn is_enabled() -> bool {
    vm().options.enable_vector_support && exec::cpu_features().vector_register_bytes() > 0
}

fn is_payload(file: &ClassFile, loader: &Loader) -> bool {
    file.name == PAYLOAD && loader.is_boot() && is_enabled()
}

/// The fields that the class file declares and the class has.
pub(crate) fn kept_fields(file: &'static ClassFile<'static>, loader: &Loader) -> &'static [FieldInfo<'static>] {
    if is_payload(file, loader) { &[] } else { &file.fields }
}

pub(crate) fn replaces(class: &Class, method: &MethodInfo) -> bool {
    is_payload(class.file, class.loader) && (method.name == Name::INIT || method.name == "getPayload")
}

/// `None` unless the file is that of a concrete vector, mask or shuffle class.
pub(crate) fn layout_of(file: &ClassFile, loader: &Loader, superclass: Option<&'static Class>) -> Option<VectorLayout> {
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
    let is_packed = role == Role::Mask && exec::cpu_features().has_mask_registers();
    Some(VectorLayout { role, lane, count: (bytes / lane.size()) as u8, is_half, is_packed })
}

/// The multifield that the VM adds to a class with this layout.
pub(crate) fn lanes_field(layout: VectorLayout) -> &'static FieldInfo<'static> {
    let (lane, count) = if layout.is_packed { (Primitive::Long, 1) } else { (layout.lane, layout.count) };
    Box::leak(Box::new(FieldInfo {
        access: Access::PRIVATE | Access::FINAL,
        name: Name::new("lanes"),
        descriptor: Name(&Class::primitive_array(lane).name.0[1..]),
        multi_field_count: count.into(),
        ..FieldInfo::default()
    }))
}

pub fn register(natives: &mut Natives) {
    natives.add(PAYLOAD, "<init>", store_lanes);
    natives.add(PAYLOAD, "getPayload", copy_lanes);
}

/// The type of the array that the library sees.
fn element_of(layout: VectorLayout) -> Primitive {
    if layout.role == Role::Mask { Primitive::Boolean } else { layout.lane }
}

fn unknown_class(t: &mut Thread, vector: Handle) -> crate::Thrown {
    t.throw("java/lang/InternalError", format!("The VM does not know the lanes of {}", vector.class()))
}

fn store_lanes(t: &mut Thread, vector: Handle, array: Handle) -> JResult<()> {
    let fits = |layout: &VectorLayout| {
        array.class() == Class::primitive_array(element_of(*layout)) && array.length() == u32::from(layout.count)
    };
    let layout = vector.class().vector.filter(fits).ok_or_else(|| unknown_class(t, vector))?;
    let mut bytes = [0; MAX_BYTES as usize];
    let (bytes, elements) = (&mut bytes[..layout.bytes() as usize], t.elements::<u8>(array));
    if layout.is_packed {
        vector.set(LANES_OFFSET, elements.iter().rfold(0, |bits, &is_set| bits << 1 | i64::from(is_set != 0)));
        return Ok(());
    }
    if layout.role == Role::Mask {
        let lanes = bytes.chunks_mut(layout.lane.size() as usize).zip(elements);
        lanes.filter(|&(_, &is_set)| is_set != 0).for_each(|(lane, _)| lane.fill(u8::MAX));
    } else {
        bytes.copy_from_slice(elements);
    }
    for (offset, word) in (LANES_OFFSET..).step_by(8).zip(bytes.as_chunks().0) {
        vector.set(offset, i64::from_le_bytes(*word));
    }
    Ok(())
}

fn copy_lanes(t: &mut Thread, vector: Handle) -> JResult<Handle> {
    let layout = vector.class().vector.ok_or_else(|| unknown_class(t, vector))?;
    let array = t.new_array(Class::primitive_array(element_of(layout)), layout.count.into())?;
    let elements = t.elements_mut::<u8>(array);
    if layout.is_packed {
        let bits = vector.get::<i64>(LANES_OFFSET);
        elements.iter_mut().enumerate().for_each(|(lane, is_set)| *is_set = (bits >> lane & 1) as u8);
    } else if layout.role == Role::Mask {
        for (offset, is_set) in (LANES_OFFSET..).step_by(layout.lane.size() as usize).zip(elements) {
            *is_set = vector.get::<u8>(offset) & 1;
        }
    } else {
        for (offset, word) in (LANES_OFFSET..).step_by(8).zip(elements.as_chunks_mut().0) {
            *word = vector.get::<i64>(offset).to_le_bytes();
        }
    }
    Ok(array)
}
