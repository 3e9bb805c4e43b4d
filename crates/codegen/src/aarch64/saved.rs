//! Where a register-saving stub keeps each register: offsets from its caller's stack pointer, by hardware number.

/// The stub's frame pointer lies below the return address and the caller's frame pointer.
pub const STUB_FRAME_POINTER: i32 = -16;
/// Those below the thread's.
pub const GPRS: u8 = super::THREAD.0;

pub const fn gpr(number: u8) -> i32 {
    STUB_FRAME_POINTER - 8 * (GPRS as i32 - number as i32)
}

pub const fn vector(number: u8) -> i32 {
    gpr(0) - 16 * (32 - number as i32)
}

/// The lowest byte that a saving stub uses.
pub const LOWEST: i32 = vector(0);

/// The results of a call that returned into invalidated code.
pub const INT_RESULT: i32 = gpr(super::RESULT.0);
pub const FLOAT_RESULT: i32 = vector(0);
