//! Where Linux keeps the general registers in the context of a signal.

pub const NAMES: [&str; 17] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip",
];
pub const FRAME_POINTER: usize = 10;
pub const PC: usize = 16;
