//! What needs knowledge of classes, fields and layouts.

use crate::support::{announce, must_announce};

use classfile::Name;
use layout::ShapeKind;
use layout::array::BASE_OFFSET;
use model::{Class, Field};
use runtime::classes::Definition;
use runtime::{Handle, JResult, Ref, Thread, gc};

use crate::java::lang::class_loader::internal_name;
use crate::java::lang::reflect::field;

fn offset(field: &Field) -> i64 {
    field.slot.offset.into()
}

fn reflected_field<'s>(t: &mut Thread<'s>, object: Handle, is_static: bool) -> JResult<&'s Field> {
    let field = Some(field::of(t, object)).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| t.throw_plain("java/lang/IllegalArgumentException"))
}

fn named_field<'a>(t: &Thread, class: &'a Class, name: Handle) -> Option<&'a Field> {
    let name = t.read_name(name);
    class.fields().iter().find(|field| field.name().0 == name && !field.injected)
}

fn array_class<'a>(t: &mut Thread, class: &'a Class) -> JResult<&'a Class> {
    Some(class).filter(|class| class.is_array()).ok_or_else(|| t.throw_illegal_argument("not an array class"))
}

#[allow(clippy::too_many_arguments)]
pub(super) fn define_class<'s>(
    t: &mut Thread<'s>,
    _: Handle,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    loader: Option<Handle>,
    protection_domain: Option<Handle>,
) -> JResult<&'s Class> {
    let bytes =
        t.elements::<u8>(array).get(start as usize..).and_then(|rest| rest.get(..length as usize)).map(<[u8]>::to_vec);
    let bytes = bytes.ok_or_else(|| t.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))?;
    let name = name.map(|name| internal_name(t, name));
    let definition = Definition { name: name.as_deref().map(Name), protection_domain, ..Definition::default() };
    t.define_class(t.loader_of(loader), &bytes, definition)
}

pub(super) fn allocate_instance<'s>(t: &mut Thread<'s>, _: Handle, class: &Class) -> JResult<Handle<'s>> {
    t.allocate_reflectively(class).map(|object| announce(t, object))
}

pub(super) extern "C" fn quick_allocate_instance<'t>(this: Ref<'t>, mirror: Option<Ref>) -> Option<Ref<'t>> {
    let class = mirror?.mirrored_class();
    let is_ordinary = class.is_instantiable()
        && class.hub().shape.kind == ShapeKind::Instance
        && class.is_initialized()
        && !must_announce();
    is_ordinary.then(|| gc::allocate_in_buffer(this.thread(), class.hub(), class.hub().shape.size as usize, 0))?
}

pub(super) fn field_offset<const IS_STATIC: bool>(t: &mut Thread, _: Handle, field: Handle) -> JResult<i64> {
    reflected_field(t, field, IS_STATIC).map(offset)
}

pub(super) fn static_field_base<'s>(t: &mut Thread<'s>, _: Handle, field: Handle) -> JResult<&'s Class> {
    reflected_field(t, field, true).map(Field::class)
}

pub(super) fn offset_by_name(t: &mut Thread, _: Handle, class: &Class, name: Handle) -> JResult<i64> {
    named_field(t, class, name).map(offset).ok_or_else(|| t.throw_plain("java/lang/InternalError"))
}

pub(super) fn known_offset_by_name(t: &mut Thread, _: Handle, class: &Class, name: Handle) -> i64 {
    const NOT_FOUND: i64 = -1;
    const STATIC: i64 = -2;
    named_field(t, class, name).map_or(NOT_FOUND, |field| if field.is_static() { STATIC } else { offset(field) })
}

pub(super) fn array_base_offset(t: &mut Thread, _: Handle, class: &Class) -> JResult<i32> {
    array_class(t, class).map(|_| BASE_OFFSET as i32)
}

pub(super) fn array_index_scale(t: &mut Thread, _: Handle, class: &Class) -> JResult<i32> {
    if array_class(t, class)?.element().is_some_and(Class::is_concrete_value_class) {
        return Err(t.throw_illegal_argument("each array of a value class has its own scale"));
    }
    Ok(1 << class.hub().shape.element_shift)
}

pub(super) fn load_average(t: &mut Thread, _: Handle, samples: Handle, count: i32) -> i32 {
    let samples = t.elements_mut::<f64>(samples);
    let count = samples.len().min(count as usize);
    os::process::load_averages(&mut samples[..count])
}
