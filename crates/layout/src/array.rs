//! Array layout: header, 32-bit length, padding, elements.

pub const LENGTH_OFFSET: u32 = 8;
/// One base for all element types keeps 8- and 16-byte views of any array aligned with the object.
pub const BASE_OFFSET: u32 = 16;
/// Longer arrays are refused with an `OutOfMemoryError`, as on HotSpot.
pub const MAX_LENGTH: u32 = i32::MAX as u32 - 2;

#[inline]
pub const fn element_offset(index: u32, element_shift: u8) -> usize {
    BASE_OFFSET as usize + ((index as usize) << element_shift)
}

#[inline]
pub const fn size_in_bytes(length: u32, element_shift: u8) -> usize {
    element_offset(length, element_shift).next_multiple_of(crate::OBJECT_ALIGNMENT as usize)
}
