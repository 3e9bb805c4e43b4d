//! Where Linux keeps the general registers in the context of a signal.

/// Of the first register in a `ucontext_t`. Each takes eight bytes.
pub const OFFSET: usize = 184;
pub const NAMES: [&str; 33] = [
    "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17",
    "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "fp", "lr", "sp", "pc",
];
pub const FRAME_POINTER: usize = 29;
pub const PC: usize = 32;
