//! Accesses to flat arrays of any layout that reach no safepoint, so that optimized code can call them as leaves.
//! Each declines what it cannot do that way.

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use layout::array::{LENGTH_OFFSET, element_offset, size_in_bytes};
use layout::{Flat, Hub, header};

use super::bits::{Place, Sharing};
use super::writers::admission;
use crate::object::hub_at;
use crate::{Class, Thread, gc, threads, vm};

/// # Safety
/// `object` must be the address of an object.
#[inline]
unsafe fn hub_of(object: usize) -> &'static Hub {
    // SAFETY: every object has a header, which names its hub.
    unsafe { hub_at(((object + header::CLASS_OFFSET as usize) as *const u32).read()) }
}

/// # Safety
/// `array` must be the address of an array.
#[inline]
unsafe fn length_of(array: usize) -> u32 {
    // SAFETY: every array has a length.
    unsafe { ((array + LENGTH_OFFSET as usize) as *const u32).read() }
}

/// # Safety
/// `array` must be the address of an array, and `index` in its range.
#[inline]
unsafe fn element(array: usize, index: u32) -> Option<(Place, Flat)> {
    // SAFETY: the caller's promise.
    let hub = unsafe { hub_of(array) };
    // SAFETY: likewise.
    hub.flat.map(|flat| (unsafe { Place::new(array + element_offset(index, hub.shape.element_shift), flat) }, flat))
}

fn current() -> &'static Thread {
    // SAFETY: only Java threads run generated code, and such a thread outlives its calls.
    unsafe { threads::current().unwrap_unchecked().as_ref() }
}

/// The address of a new box of the element. Zero if it is null, or there is no room at hand.
///
/// # Safety
/// `array` must be the address of an array, and `index` in its range.
#[inline]
pub(super) unsafe fn load_for(t: &Thread, array: usize, index: u32) -> usize {
    // SAFETY: the caller's promise.
    let Some((place, flat)) = (unsafe { element(array, index) }) else { return 0 };
    // SAFETY: a `Flat` names its class's hub.
    let Some(boxed) = gc::allocate_at_hand(t, unsafe { hub_at(flat.class.get()) }) else { return 0 };
    // SAFETY: the box is a new instance of the value's class.
    if unsafe { place.read_into_box(boxed) } { boxed } else { 0 }
}

/// # Safety
/// As for [`load_for`], and `value` must be zero or the address of an object.
#[inline]
pub(super) unsafe fn store_for(t: &Thread, array: usize, index: u32, value: usize) -> bool {
    // SAFETY: the caller's promise.
    let Some((place, flat)) = (unsafe { element(array, index) }) else { return false };
    // SAFETY: likewise, and the box is written only if it is of the value's class.
    let is_done = unsafe {
        value != 0
            && hub_of(value).type_id == flat.class.get()
            && admission(t, flat).is_some_and(|sharing| place.write_from_box(value, sharing))
    };
    if is_done && flat.has_references {
        gc::dirty_range(array + element_offset(index, flat.element_shift()), flat.size() as usize);
    }
    is_done
}

/// # Safety
/// As for [`load_for`].
pub unsafe extern "C" fn load(array: usize, index: u32) -> usize {
    // SAFETY: the caller's promise.
    unsafe { load_for(current(), array, index) }
}

/// 1 if it stored.
///
/// # Safety
/// As for [`store_for`].
pub unsafe extern "C" fn store(array: usize, index: u32, value: usize) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { store_for(current(), array, index, value) }.into()
}

/// Copies from a flat array to one of references that may hold its values, or the other way. It stops at the first
/// element that it cannot copy, such as a null, and says how many it has copied.
///
/// # Safety
/// Both must be addresses of arrays of objects, and both ranges inside them.
pub(super) unsafe fn convert(t: &Thread, (source, from): (usize, u32), (target, to): (usize, u32), count: u32) -> u32 {
    let shift = vm().geometry.references.size_shift();
    // SAFETY: the caller's promise.
    let hubs = unsafe { (hub_of(source), hub_of(target)) };
    let done = match (hubs.0.flat, hubs.1.flat) {
        (Some(flat), None)
            if Class::of_flat(flat).is_subtype_of(Class::of_hub(hubs.1).element().expect("an array")) =>
        {
            let hub = Class::of_flat(flat).hub;
            // SAFETY: the index is in both ranges, and the box is a new instance of the value's class.
            let copy = |&index: &u32| unsafe {
                let place = Place::new(source + element_offset(from + index, flat.element_shift()), flat);
                let boxed = gc::allocate_at_hand(t, hub).filter(|&boxed| place.read_into_box(boxed));
                boxed.inspect(|&boxed| gc::store_ref(target + element_offset(to + index, shift), boxed)).is_some()
            };
            (0..count).take_while(copy).count()
        }
        (None, Some(flat)) => {
            let Some(sharing) = admission(t, flat) else { return 0 };
            // SAFETY: the index is in both ranges, and the box is written only if it is of the value's class.
            let copy = |&index: &u32| unsafe {
                let value = gc::load_ref(source + element_offset(from + index, shift));
                let place = Place::new(target + element_offset(to + index, flat.element_shift()), flat);
                value != 0 && hub_of(value).type_id == flat.class.get() && place.write_from_box(value, sharing)
            };
            let done = (0..count).take_while(copy).count();
            if flat.has_references {
                gc::dirty_range(target + element_offset(to, flat.element_shift()), done << flat.element_shift());
            }
            done
        }
        _ => 0,
    };
    done as u32
}

/// `Arrays.copyOfRange` of a flat array. Zero for other arrays and bad ranges, and if there is no room at hand.
///
/// # Safety
/// `array` must be the address of an array.
pub unsafe extern "C" fn copy_range(array: usize, from: i32, to: i32) -> usize {
    // SAFETY: the caller's promise.
    let (hub, length) = unsafe { (hub_of(array), length_of(array) as i32) };
    let fits = |flat: &Flat| (0..=length.min(to)).contains(&from) && (to <= length || flat.kind.is_nullable());
    let Some(flat) = hub.flat.filter(fits) else { return 0 };
    let (count, shift) = ((to - from) as u32, flat.element_shift());
    let Some(copy) = gc::allocate_in_buffer(current(), hub, size_in_bytes(count, shift), count) else { return 0 };
    // SAFETY: the range has been checked. The copy is young, and no other thread can see it.
    unsafe {
        let source = Place::new(array + element_offset(from as u32, shift), flat);
        let target = Place::new(copy + element_offset(0, shift), flat);
        source.copy_elements(target, (to.min(length) - from) as usize, Sharing::OnlyWriter);
    }
    fence(Release);
    copy
}

/// `System.arraycopy` between two arrays with one flat layout. Says whether it was done.
///
/// # Safety
/// Both must be addresses of arrays.
pub unsafe fn copy(source: usize, from: i32, target: usize, to: i32, count: i32) -> bool {
    // SAFETY: the caller's promise.
    let fits = |array: usize, start: i32| start as u32 + count as u32 <= unsafe { length_of(array) };
    // SAFETY: the caller's promise.
    let are_alike = unsafe { std::ptr::eq(hub_of(source), hub_of(target)) };
    if (from | to | count) < 0 || !fits(source, from) || !fits(target, to) || !are_alike {
        return false;
    }
    // SAFETY: the ranges have been checked, and an empty one is not touched.
    let places = unsafe { element(source, from as u32).zip(element(target, to as u32)) };
    let Some(((source, flat), (place, _))) = places else { return false };
    let Some(sharing) = admission(current(), flat) else { return false };
    // SAFETY: as above.
    unsafe { source.copy_elements(place, count as usize, sharing) };
    if flat.has_references && count > 0 {
        gc::dirty_range(
            target + element_offset(to as u32, flat.element_shift()),
            (count as usize) << flat.element_shift(),
        );
    }
    true
}
