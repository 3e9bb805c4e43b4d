//! Reads resolved `MemberName`s, the library's references to methods and fields.
//!
//! The injected `vmtarget` holds the id of a method, or the address of a [`Field`]. `vmindex` holds a dispatch index or
//! a field's offset.

use layout::LowId;
use model::{Field, Method, field_offset};

use crate::Handle;

pub const CLASS: &str = "java/lang/invoke/MemberName";

pub const IS_FIELD: i32 = 0x4_0000;

pub fn flags(member: Handle) -> i32 {
    member.get(field_offset!(CLASS, "flags"))
}

/// The method that a resolved member calls, before any dispatch.
pub fn target(member: Handle<'_>) -> Option<&Method> {
    let cell: u64 = member.get(field_offset!(CLASS, "vmtarget"));
    // SAFETY: resolution stores the id of a method that the member's class keeps loaded.
    (cell != 0 && flags(member) & IS_FIELD == 0).then(|| unsafe { Method::at(LowId(cell as u32)) })
}

/// The field of a resolved member.
pub fn field(member: Handle<'_>) -> Option<&Field> {
    let address: usize = member.get(field_offset!(CLASS, "vmtarget"));
    // SAFETY: resolution stores the address of a field of the member's class.
    (address != 0 && flags(member) & IS_FIELD != 0).then(|| unsafe { &*(address as *const Field) })
}

pub fn index(member: Handle) -> i64 {
    member.get(field_offset!(CLASS, "vmindex"))
}
