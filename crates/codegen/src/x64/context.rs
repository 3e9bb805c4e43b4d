//! Where Linux keeps the general registers in the context of a signal.

/// Of the first register in a `ucontext_t`. Each takes eight bytes.
pub const OFFSET: usize = 40;
pub const NAMES: [&str; 17] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip",
];
pub const FRAME_POINTER: usize = 10;
pub const PC: usize = 16;
