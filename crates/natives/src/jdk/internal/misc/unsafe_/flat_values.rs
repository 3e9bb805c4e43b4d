//! What needs knowledge of flat storage.

use layout::{Flat, FlatKind, Primitive, Storage};
use model::Class;
use model::build::ArrayKind;
use runtime::values::FlatSlot;
use runtime::{Handle, JResult, Thread, vm};

use crate::java::lang::reflect::field;
use crate::jdk::internal::value::value_class;

/// The layout kind of storage that holds a reference.
const NOT_FLAT: i32 = 0;

pub(super) fn kind_number(flat: Option<Flat>) -> i32 {
    flat.map_or(NOT_FLAT, |flat| flat.kind as i32)
}

pub(super) fn flat_field(t: &Thread, field: Handle) -> Option<Flat> {
    if let Storage::Flat(flat) = field::of(t, field).slot.storage {
        flat.is_of_one_class().then_some(flat)
    } else {
        None
    }
}

pub(super) fn null_marker_offset(t: &mut Thread, _: Handle, field: Handle) -> JResult<i32> {
    match flat_field(t, field).and_then(Flat::marker) {
        Some(marker) => Ok((field::of(t, field).slot.offset + marker) as i32),
        None => Err(t.throw_illegal_argument("the field has no null marker")),
    }
}

/// `[n, n pairs of offset and size, offsets of references...]`
pub(super) fn field_map<'s>(t: &mut Thread<'s>, _: Handle, class: &Class) -> JResult<Handle<'s>> {
    if !class.is_concrete_value_class() {
        return Err(t.throw_illegal_argument(format!("{class} is not a concrete value class")));
    }
    let (references, primitives): (Vec<&layout::FieldSlot>, Vec<_>) =
        class.leaves().iter().partition(|leaf| leaf.storage == Storage::Reference);
    let mut map = vec![primitives.len() as u32];
    map.extend(primitives.iter().flat_map(|leaf| [leaf.offset, leaf.storage.size(vm().geometry.references)]));
    map.extend(references.iter().map(|leaf| leaf.offset));
    t.new_primitive_array(Primitive::Int, &map)
}

fn flat_layout(t: &mut Thread, class: &Class, kind: i32) -> JResult<Flat> {
    let flat = FlatKind::from_number(kind).and_then(|kind| class.flat(kind));
    flat.ok_or_else(|| t.throw_illegal_argument(format!("{class} has no flat layout of kind {kind}")))
}

fn flat_slot<'a>(t: &mut Thread, holder: Handle<'a>, offset: i64, kind: i32, class: &Class) -> JResult<FlatSlot<'a>> {
    let flat = flat_layout(t, class, kind)?;
    let fits = |offset: &usize| {
        offset.is_multiple_of(flat.alignment() as usize) && offset + flat.size() as usize <= holder.size()
    };
    match usize::try_from(offset).ok().filter(fits) {
        Some(offset) => Ok(FlatSlot::new(holder, offset, flat)),
        None => Err(t.throw_illegal_argument(format!("a {} holds no {class} at offset {offset}", holder.class()))),
    }
}

pub(super) fn get_flat_value<'s>(
    t: &mut Thread<'s>,
    _: Handle,
    holder: Handle,
    offset: i64,
    kind: i32,
    class: &Class,
) -> JResult<Option<Handle<'s>>> {
    flat_slot(t, holder, offset, kind, class)?.load(t)
}

pub(super) fn put_flat_value(
    t: &mut Thread,
    _: Handle,
    holder: Handle,
    offset: i64,
    kind: i32,
    class: &Class,
    value: Option<Handle>,
) -> JResult<()> {
    flat_slot(t, holder, offset, kind, class)?.store(t, value)
}

/// The library's version handles at most 8 bytes. Its caller reads the value that was found from `scratch[0]`.
#[allow(clippy::too_many_arguments)]
pub(super) fn compare_and_set_flat_value(
    t: &mut Thread,
    _: Handle,
    scratch: Handle,
    holder: Handle,
    offset: i64,
    kind: i32,
    class: &Class,
    expected: Option<Handle>,
    value: Option<Handle>,
) -> JResult<bool> {
    let (witness, stored) = flat_slot(t, holder, offset, kind, class)?.compare_and_exchange(t, expected, value)?;
    t.store_element(scratch, 0, witness)?;
    Ok(stored)
}

pub(super) fn notify_strict_static_access(
    t: &mut Thread,
    _: Handle,
    class: &Class,
    offset: i64,
    is_write: bool,
) -> JResult<()> {
    let field = class.fields().iter().find(|field| field.is_static() && i64::from(field.slot.offset) == offset);
    field.map_or(Ok(()), |field| t.note_static_access(field, is_write))
}

pub(super) fn new_special_array<'s>(
    t: &mut Thread<'s>,
    _: Handle,
    element: &Class,
    length: i32,
    kind: i32,
) -> JResult<Handle<'s>> {
    let flat = flat_layout(t, element, kind)?;
    value_class::new_array(t, element, length, ArrayKind::Flat(flat))
}
