//! How the runtime continues Java code somewhere other than after its call.

/// The stub sets the stack pointer, copies `frame_words` words from `frames` to it, and jumps to `pc`.
/// If `sp` is not aligned for a call, it points to a return address, and `pc` is entered as if called from there.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Resume {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    /// Goes to both result registers.
    pub result: u64,
    /// Goes to the first integer argument register.
    pub argument: u64,
    /// Must not lie on the thread's stack, and neither may this record.
    pub frames: usize,
    pub frame_words: usize,
}

/// What the Rust side of an [`Entry`](super::Entry) returns to its stub.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Outcome {
    pub result: u64,
    /// Null to return to the caller.
    pub resume: *const Resume,
}
