//! What a debugger does to running code: stopping it at instructions, looking into frames, changing them and ending
//! them.
//!
//! An agent that needs this says so at start-up, and the VM is then *debuggable*. All its baseline code can be entered
//! at any instruction, and has a hook before each, and all variables in scope stay alive in both tiers. Optimized code
//! has no hooks. It is kept from methods that have a breakpoint or use a watched field, and from threads that are being
//! traced, and runs as usual for all else.

mod contents;
mod exits;
mod hooks;
mod monitors;
pub mod points;
mod stack;

pub use contents::{Contents, Edits, contents_at, set_local, take_edits};
pub use exits::{clear_frame_pops, force_return, notify_frame_pop, pop_frame};
pub use hooks::must_stay_in_baseline;
pub(crate) use hooks::{after_native, at_entry, at_exit, at_instruction, at_throw, before_handler};
pub use hooks::{reports_exceptions, set_reports_exceptions};
pub use monitors::owned_monitors;
pub use stack::{Position, visible_activations};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NotAlive,
    NoSuchFrame,
    /// The frame is native, or was called from native code, or is in the heap.
    OpaqueFrame,
    /// The local holds no value.
    InvalidSlot,
    TypeMismatch,
    Duplicate,
    /// The thread has run on meanwhile.
    NotSuspended,
    OutOfMemory,
}
