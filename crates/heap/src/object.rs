//! Sizes objects and finds their references, from the shape in their hub.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use layout::hub::{MIRROR_SIZE_OFFSET, MIRROR_STATIC_REFS_OFFSET, REFERENT_OFFSET, flags};
use layout::{Hub, ObjectAddress, Shape, ShapeKind, array, header};

use crate::encoding::Encoding;
use crate::raw;

/// The window that takes in all of any object.
pub const WHOLE: Range<usize> = 0..usize::MAX;

#[inline(always)]
pub fn header_of(object: usize) -> &'static AtomicU64 {
    raw::cell(object)
}

#[inline(always)]
pub fn forwarding_address(header: u64) -> Option<usize> {
    (header as u32 & header::LOCK_MASK == header::FORWARDED).then(|| (header - header::FORWARDED as u64) as usize)
}

#[inline(always)]
pub fn forwarding_header(address: usize) -> u64 {
    address as u64 | header::FORWARDED as u64
}

#[inline(always)]
pub fn hub_in(header: u64) -> &'static Hub {
    // SAFETY: the class id in a header that is not forwarded is the address of a hub, which outlives its instances.
    unsafe { &*((header >> 32) as usize as *const Hub) }
}

#[inline(always)]
pub fn hub_of(object: usize) -> &'static Hub {
    hub_in(raw::read(object))
}

#[inline(always)]
pub fn shape_of(object: usize) -> &'static Shape {
    &hub_of(object).shape
}

/// What an instance must keep alive besides its fields: its class's mirror, or zero if the class is never unloaded.
pub fn mortal_mirror(hub: &Hub) -> usize {
    if hub.flags & flags::UNLOADABLE == 0 { 0 } else { ObjectAddress::or_zero(hub.mirror.load(Relaxed)) }
}

#[inline(always)]
pub fn size(object: usize, shape: &Shape) -> usize {
    match shape.kind {
        ShapeKind::Instance | ShapeKind::Reference(_) => shape.size as usize,
        ShapeKind::Mirror => (raw::read::<u32>(object + MIRROR_SIZE_OFFSET as usize) as usize).next_multiple_of(8),
        _ => array::size_in_bytes(length(object), shape.element_shift),
    }
}

/// The bytes that an object takes.
///
/// # Safety
/// `object` must be the current address of an object.
pub unsafe fn size_of_object(object: usize) -> usize {
    size(object, shape_of(object))
}

#[inline(always)]
fn length(array: usize) -> u32 {
    raw::read(array + array::LENGTH_OFFSET as usize)
}

#[inline(always)]
pub fn elements(array: usize, shape: &Shape) -> Range<usize> {
    array + array::BASE_OFFSET as usize..array + array::element_offset(length(array), shape.element_shift)
}

pub fn static_references<E: Encoding>(mirror: usize, shape: &Shape) -> Range<usize> {
    let start = mirror + shape.size as usize;
    start..start + raw::read::<u32>(mirror + MIRROR_STATIC_REFS_OFFSET as usize) as usize * E::SIZE
}

/// Visits the slots of `range` from last to first, so that a stack yields them in order.
#[inline(always)]
pub fn each_slot<E: Encoding>(range: Range<usize>, mut visit: impl FnMut(usize)) {
    let mut slot = range.end;
    while slot > range.start {
        slot -= E::SIZE;
        visit(slot);
    }
}

/// Visits the reference fields of an instance, or of one element of a flat array.
#[inline(always)]
pub fn each_field<E: Encoding>(base: usize, shape: &Shape, mut visit: impl FnMut(usize)) {
    for run in shape.references.iter().rev() {
        let start = base + run.offset as usize;
        each_slot::<E>(start..start + run.count as usize * E::SIZE, &mut visit);
    }
}

/// Visits every slot, the referent of a `Reference` too.
#[inline(always)]
pub fn each_slot_even_weak<E: Encoding>(
    object: usize,
    shape: &Shape,
    window: &Range<usize>,
    mut visit: impl FnMut(usize),
) {
    if let ShapeKind::Reference(_) = shape.kind {
        visit(object + REFERENT_OFFSET as usize);
    }
    each_slot_near::<E>(object, shape, window, visit);
}

/// Visits every strong slot of `object` that lies in `window`, and perhaps some near it.
#[inline(always)]
pub fn each_slot_near<E: Encoding>(object: usize, shape: &Shape, window: &Range<usize>, mut visit: impl FnMut(usize)) {
    let clip = |range: Range<usize>| range.start.max(window.start)..range.end.min(window.end);
    match shape.kind {
        ShapeKind::PrimitiveArray => {}
        ShapeKind::Instance | ShapeKind::Reference(_) => each_field::<E>(object, shape, visit),
        ShapeKind::Mirror => {
            each_slot::<E>(clip(static_references::<E>(object, shape)), &mut visit);
            each_field::<E>(object, shape, visit);
        }
        ShapeKind::ReferenceArray => each_slot::<E>(clip(elements(object, shape)), visit),
        ShapeKind::FlatArray if shape.references.is_empty() => {}
        ShapeKind::FlatArray => {
            let all = elements(object, shape);
            let (wanted, stride) = (clip(all.clone()), 1 << shape.element_shift);
            let first = all.start + ((wanted.start - all.start) & !(stride - 1));
            for element in (first..wanted.end).step_by(stride) {
                each_field::<E>(element, shape, &mut visit);
            }
        }
    }
}
