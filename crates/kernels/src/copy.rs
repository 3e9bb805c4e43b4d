//! Copying between arrays.

use layout::ObjectAddress;
use std::ptr;
use std::sync::OnceLock;

use layout::adaptive::STORAGE_OFFSET;
use layout::hub::flags;
use layout::kernel::KernelHeap;
use layout::{Hub, ShapeKind};

use super::hubs::{hub_at, hub_of, is_subtype};
use super::moves::{move_aligned, move_elements};
use super::{Answer, Array, Bytes, Chars, DONE, Utf16, if_brief};

/// Copies between two arrays of objects of which one is special, given by address, and says whether it could.
pub type FlatCopy = unsafe fn(ObjectAddress, i32, ObjectAddress, i32, i32) -> bool;

static FLAT_COPY: OnceLock<FlatCopy> = OnceLock::new();

pub fn set_flat_copy(copy: FlatCopy) {
    FLAT_COPY.get_or_init(|| copy);
}

#[inline(always)]
pub extern "C" fn primitives<T: Copy>(source: Array<T>, from: i32, target: Array<T>, to: i32, count: i32) -> Answer {
    if_brief::<T>(count)?;
    let (from, to) = (source.pointer(from, count)?, target.pointer(to, count)?);
    // SAFETY: `pointer` checked both ranges.
    unsafe { move_elements(from, to, count as usize) };
    DONE
}

#[inline(always)]
fn references<H: KernelHeap, R: Copy>(source: Array<R>, from: i32, target: Array<R>, to: i32, count: i32) -> Answer {
    primitives(source, from, target, to, count)?;
    H::record_stores(target.pointer(to, count)? as usize, count as usize * size_of::<R>());
    DONE
}

pub extern "C" fn initialize_references<H: KernelHeap, R: Copy>(
    source: Array<R>,
    from: i32,
    target: Array<R>,
    to: i32,
    count: i32,
) -> Answer {
    initialize(source, from, target, to, count)?;
    H::record_stores(target.pointer(to, count)? as usize, count as usize * size_of::<R>());
    DONE
}

/// The target is new, and its elements hold whatever was in memory.
#[inline(always)]
pub extern "C" fn initialize<T: Copy>(source: Array<T>, from: i32, target: Array<T>, to: i32, count: i32) -> Answer {
    if_brief::<T>(target.length()?)?;
    let (from, start) = (source.pointer(from, count)?, target.pointer(to, count)?);
    let (before, after) = (to as usize, (target.length()? - to - count) as usize);
    // SAFETY: `pointer` checked both ranges, and the rest is the remainder of the target, which is whole words.
    unsafe {
        match (before + count as usize + after).div_ceil(8 / size_of::<T>()) {
            _ if before | after == 0 => {}
            // Calling the C library would take longer.
            words @ ..=8 => {
                (0..words).for_each(|index| start.sub(before).cast::<u64>().add(index).write_volatile(0));
            }
            _ => {
                start.sub(before).write_bytes(0, before);
                start.add(count as usize).write_bytes(0, after);
            }
        }
        move_elements(from, start, count as usize);
    }
    DONE
}

/// `Unsafe.copyMemory0`. With no base, an offset is an address.
pub extern "C" fn copy_memory(
    _this: usize,
    source: usize,
    from: usize,
    target: usize,
    to: usize,
    bytes: usize,
) -> Answer {
    // SAFETY: Java code vouches for both ranges.
    unsafe { move_aligned(source.wrapping_add(from), target.wrapping_add(to), bytes) };
    DONE
}

pub extern "C" fn set_memory(_this: usize, base: usize, offset: usize, bytes: usize, value: u32) -> Answer {
    // SAFETY: Java code vouches for the range.
    unsafe { (base.wrapping_add(offset) as *mut u8).write_bytes(value as u8, bytes) };
    DONE
}

pub extern "C" fn get_chars(source: Utf16, from: i32, end: i32, target: Chars, to: i32) -> Answer {
    let count = end.checked_sub(from)?;
    let (from, to) = (source.pointer(from, count)?, target.pointer(to, count)?);
    // SAFETY: `pointer` checked both ranges.
    unsafe { move_elements(from, to, count as usize) };
    DONE
}

/// The array itself, or the storage of a facade that has gone back to pointers. `None` for any other layout.
#[inline(always)]
fn pointers_of<R: Copy + Into<u64>, const SHIFT: u32>(array: Bytes) -> Option<Bytes> {
    let hub = array.hub()?;
    if hub.flags & flags::FACADE == 0 {
        return (hub.flags & flags::SPECIAL_ARRAY == 0).then_some(array);
    }
    // SAFETY: every facade refers to its storage there, and only a safepoint changes that.
    let stored = unsafe { array.0.byte_add(STORAGE_OFFSET as usize).cast::<R>().read() };
    let storage = Array(ptr::with_exposed_provenance_mut((stored.into() << SHIFT) as usize), array.1);
    (storage.hub()?.shape.kind == ShapeKind::ReferenceArray).then_some(storage)
}

/// `R` and `SHIFT` are the heap's form of a reference. Arrays of two layouts, and elements that the target refuses, are
/// declined.
pub extern "C" fn any_array<H: KernelHeap, R: Copy + Into<u64>, const SHIFT: u32>(
    source: Bytes,
    from: i32,
    target: Bytes,
    to: i32,
    count: i32,
) -> Answer {
    let hub = target.hub()?;
    if ptr::eq(source.hub()?, hub)
        && hub.flags & (flags::REFERENCE_ARRAY | flags::SPECIAL_ARRAY) == flags::REFERENCE_ARRAY
    {
        return references::<H, R>(source.cast(), from, target.cast(), to, count);
    }
    other_arrays::<H, R, SHIFT>(source, from, target, to, count)
}

#[inline(never)]
extern "C" fn other_arrays<H: KernelHeap, R: Copy + Into<u64>, const SHIFT: u32>(
    source: Bytes,
    from: i32,
    target: Bytes,
    to: i32,
    count: i32,
) -> Answer {
    let (source_hub, target_hub) = (source.hub()?, target.hub()?);
    if target_hub.shape.kind == ShapeKind::PrimitiveArray && ptr::eq(source_hub, target_hub) {
        return match target_hub.shape.element_shift {
            0 => primitives::<u8>(source, from, target, to, count),
            1 => primitives::<u16>(source.cast(), from, target.cast(), to, count),
            2 => primitives::<u32>(source.cast(), from, target.cast(), to, count),
            _ => primitives::<u64>(source.cast(), from, target.cast(), to, count),
        };
    }
    let is_of_objects = source_hub.flags & target_hub.flags & flags::REFERENCE_ARRAY != 0;
    if !is_of_objects {
        return None;
    }
    let (Some(source), Some(target)) = (pointers_of::<R, SHIFT>(source), pointers_of::<R, SHIFT>(target)) else {
        let copy = FLAT_COPY.get()?;
        let address = |array: Bytes| ObjectAddress::new(array.0.expose_provenance());
        // SAFETY: both are arrays, as their hub shows.
        let is_copied = unsafe { copy(address(source)?, from, address(target)?, to, count) };
        return if is_copied { DONE } else { None };
    };

    if_brief::<R>(count)?;
    let (from, to) = (source.cast::<R, false>().pointer(from, count)?, target.cast::<R, false>().pointer(to, count)?);
    if count == 0 {
        return DONE;
    }
    let (count, element) = (count as usize, hub_at(target_hub.element));
    if source_hub.element == target_hub.element || is_subtype(hub_at(source_hub.element), element) {
        // SAFETY: `pointer` checked both ranges.
        unsafe { move_elements(from, to, count) };
    } else {
        // SAFETY: `pointer` checked the range.
        let read = |index| unsafe { from.add(index).read_volatile() };
        for index in 0..count {
            fits::<SHIFT>(read(index).into(), element).then_some(())?;
        }
        // Checking again keeps the target's type sound if another thread has just changed the source.
        for index in 0..count {
            let stored = read(index);
            if fits::<SHIFT>(stored.into(), element) {
                // SAFETY: `pointer` checked the range.
                unsafe { to.add(index).write_volatile(stored) };
            }
        }
    }
    H::record_stores(to as usize, count * size_of::<R>());
    DONE
}

#[inline(always)]
fn fits<const SHIFT: u32>(reference: u64, element: &Hub) -> bool {
    match hub_of(reference << SHIFT) {
        Some(hub) => ptr::eq(hub, element) || is_subtype(hub, element),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_array::array;

    #[test]
    fn overlapping_copies_of_every_short_length_are_right() {
        let bytes: Vec<u8> = (0..120).collect();
        for (from, to) in [(0, 3), (3, 0), (5, 5), (0, 40)] {
            for count in 0..=70 {
                let (ours, mut expected) = (array(&bytes), bytes.clone());
                expected.copy_within(from..from + count, to);
                assert_eq!(primitives(ours, from as i32, ours, to as i32, count as i32), DONE);
                assert_eq!(ours.all().unwrap(), expected);
            }
        }
    }

    #[test]
    fn ranges_outside_an_array_are_declined() {
        let ints = array(&[1u32, 2, 3]);
        for (from, to, count) in [(-1, 0, 1), (0, -1, 1), (0, 0, -1), (1, 0, 3), (0, 4, 0), (i32::MAX, 0, i32::MAX)] {
            assert_eq!(primitives(ints, from, ints, to, count), None);
        }
    }
}
