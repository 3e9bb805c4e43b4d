//! The VM's side of `jdk.internal.value.ValueClass`.

use std::sync::atomic::Ordering::Release;

use layout::FlatKind;
use model::build::ArrayKind;
use model::{Class, build};
use runtime::values::copy_of;
use runtime::{Handle, JResult, OrThrow, Thread};

pub fn new_array<'s>(t: &mut Thread<'s>, element: &Class, length: i32, kind: ArrayKind) -> JResult<Handle<'s>> {
    let hub = build::array_hub(t.array_class(element)?, kind).or_throw(t)?;
    t.allocate_array(hub, length)
}

fn new_filled_array<'s>(
    t: &mut Thread<'s>,
    element: &Class,
    length: i32,
    kind: FlatKind,
    value: Handle,
) -> JResult<Handle<'s>> {
    let array = new_array(t, element, length, ArrayKind::Guaranteeing(kind))?;
    (0..array.length()).try_for_each(|index| t.store_element(array, index, Some(value)))?;
    std::sync::atomic::fence(Release);
    Ok(array)
}

pub fn new_null_restricted_atomic_array<'s>(
    t: &mut Thread<'s>,
    element: &Class,
    length: i32,
    value: Handle,
) -> JResult<Handle<'s>> {
    new_filled_array(t, element, length, FlatKind::NullFreeAtomic, value)
}

pub fn new_null_restricted_non_atomic_array<'s>(
    t: &mut Thread<'s>,
    element: &Class,
    length: i32,
    value: Handle,
) -> JResult<Handle<'s>> {
    new_filled_array(t, element, length, FlatKind::NullFreeNonAtomic, value)
}

pub fn new_nullable_atomic_array<'s>(t: &mut Thread<'s>, element: &Class, length: i32) -> JResult<Handle<'s>> {
    new_array(t, element, length, ArrayKind::Guaranteeing(FlatKind::NullableAtomic))
}

pub fn new_reference_array<'s>(t: &mut Thread<'s>, element: &Class, length: i32) -> JResult<Handle<'s>> {
    let class = t.array_class(element)?;
    t.allocate_array(class.hub(), length)
}

pub fn copy_of_special_array<'s>(t: &mut Thread<'s>, original: Handle, from: i32, to: i32) -> JResult<Handle<'s>> {
    let available = original.length() as i32 - from;
    if original.is_null_restricted_array() && to - from > available {
        return Err(t.throw_illegal_argument("Copying of null-free array with uninitialized elements"));
    }
    copy_of(t, original, from as u32, to - from)
}

pub fn is_atomic_array(_: &mut Thread, array: Handle) -> JResult<bool> {
    Ok(array.hub().flat.is_none_or(|flat| flat.kind.is_atomic()))
}
