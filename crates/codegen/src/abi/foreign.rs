//! Calls between Java and C. The JDK decides where each value goes, and `target::foreign` generates the stubs.

use super::SLOT_SIZE;

/// Where C has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A register, by its hardware number.
    Int(u8),
    Float(u8),
    /// Bytes above the caller's stack pointer, and how many the value takes.
    Stack {
        offset: u32,
        size: u8,
    },
    /// The rest are for the stub, not for the C function: its address.
    Function,
    /// The address of memory for a result that comes in several registers.
    ReturnBuffer,
    /// The address of memory for `errno`.
    CapturedState,
}

impl Place {
    /// Decodes the placeholders of the JDK's `StubLocations`.
    pub fn for_stub(index: i32) -> Option<Self> {
        [Self::Function, Self::ReturnBuffer, Self::CapturedState].get(usize::try_from(index).ok()?).copied()
    }

    /// What a result register takes of a return buffer.
    pub const fn buffer_bytes(self) -> u32 {
        if matches!(self, Self::Float(_)) { 16 } else { 8 }
    }
}

/// A parameter of a downcall stub, which is called like a static Java method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub is_float: bool,
    /// `None` adds this to the parameter before it, which makes an address of an object and an offset.
    pub place: Option<Place>,
}

/// `extern "C" fn(thread, captured state or null)`
pub type DowncallHook = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Downcall {
    pub parameters: Vec<Parameter>,
    /// With more than one, they go to the return buffer in this order.
    pub results: Vec<Place>,
    /// These run just before and after the C function. While they may, the stub's frame is the thread's anchor.
    pub hooks: Option<[DowncallHook; 2]>,
    /// If the hooks only leave and enter the VM, the stub may do their usual case itself. They can be run after that.
    pub transition: Option<Transition>,
}

/// Offsets in a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    /// A byte that is cleared to leave the VM, and set to enter it.
    pub is_running: u32,
    /// A byte that is read after that. The hook must run unless it is zero.
    pub must_stop: u32,
    /// A byte that says that no fence is needed between those two.
    pub is_unfenced: u32,
    /// Two bytes that count down the fences. The second hook must run when they reach one.
    pub fences_left: u32,
    /// Four bytes. The first hook must run unless they are zero, and the second unless C has left Java's mode.
    pub has_foreign_mode: u32,
}

impl Downcall {
    /// A slot for the cell, for each parameter and for the result, and then C's stack arguments.
    pub(crate) fn frame_bytes(&self) -> u32 {
        let stack_end = |parameter: &Parameter| match parameter.place {
            Some(Place::Stack { offset, .. }) => offset + SLOT_SIZE as u32,
            _ => 0,
        };
        let stack_bytes = self.parameters.iter().map(stack_end).max().unwrap_or(0);
        SLOT_SIZE as u32 * (self.parameters.len() as u32 + 2) + stack_bytes
    }
}

/// The registers of a C call, by hardware number, which the upcall stub saves and then loads its results from.
#[derive(Debug)]
#[repr(C)]
pub struct UpcallFrame {
    pub ints: [u64; 16],
    /// The low halves.
    pub floats: [u64; 8],
    /// The caller's stack pointer.
    pub stack: *const u8,
}

/// `extern "C" fn(&mut UpcallFrame, what the entry was made with)`
pub type UpcallHandler = usize;

/// Where, from its frame pointer, a downcall stub keeps the address of its method cell.
pub const CELL_OFFSET: i32 = -SLOT_SIZE;
