//! Where a register-saving stub keeps each register: offsets from its caller's stack pointer, by hardware number.

/// The stub's frame pointer lies below the return address and the caller's frame pointer.
pub const STUB_FRAME_POINTER: i32 = -16;

pub const fn gpr(number: u8) -> i32 {
    STUB_FRAME_POINTER - 8 * (number as i32 + 1)
}

pub const fn mask(number: u8) -> i32 {
    gpr(15) - 8 * (number as i32 + 1)
}

/// The lowest byte of the register.
pub const fn vector(number: u8) -> i32 {
    mask(7) - 64 * (number as i32 + 1)
}

/// The lowest byte that any saving stub uses.
pub const LOWEST: i32 = vector(31);

/// The results of a call that returned into invalidated code.
pub const INT_RESULT: i32 = gpr(0);
pub const FLOAT_RESULT: i32 = vector(0);
