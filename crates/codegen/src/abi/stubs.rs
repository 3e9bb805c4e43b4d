//! The addresses of the stubs. They lie in the code space, so a direct call reaches them from any method.

use super::{Entry, Helpers, Leaf};

/// How much of each vector register a register-saving stub keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    /// A `float` or `double`.
    Scalars,
    /// All of it, and the mask registers.
    Vectors,
}

/// The addresses of the Rust functions behind the stubs.
pub struct RuntimeFunctions {
    /// `extern "C" fn(a, b, c, d, thread) -> Outcome`
    pub entry: fn(Entry) -> usize,
    pub leaf: fn(Leaf) -> usize,
    /// `extern "C" fn(cell, thread)`, which stores the method's code in the cell.
    pub compile: usize,
}

#[derive(Clone, Debug)]
pub struct Stubs {
    pub(crate) entries: [u32; Entry::COUNT],
    pub(crate) saving_entries: [[u32; Entry::COUNT]; 2],
    pub(crate) leaves: [u32; Leaf::COUNT],
    /// Takes the place of a return address into invalidated code. It puts the original back, and calls
    /// `Entry::DeoptimizeOnReturn` with all registers saved.
    pub deoptimize_on_return: u32,
    /// Resumed at in the frame of a saving stub, with the stack pointer at `target::saved::LOWEST`: restores the
    /// registers and returns.
    pub return_from_saving_entry: u32,
    /// The return address of a frame whose caller is still suspended in the heap. It calls `Entry::ReturnToChunk`,
    /// with its own address as the return address.
    pub return_to_chunk: u32,
    /// The first entry of every method cell.
    pub compile: u32,
    /// Resumed at with an `ArgumentRegisters` on the stack and a cell as the result: drops the frame and jumps to the
    /// cell's entry.
    pub call_again: u32,
    /// `extern "C" fn(thread, cell, &ArgumentRegisters, stack: *const u64, stack_slots) -> (u64, f64)`
    pub call_java: u32,
    /// The return address of the call in `call_java`. It marks the end of a run of Java frames.
    pub call_java_return: u32,
    pub(crate) baseline: Helpers,
}

impl Stubs {
    /// Called like a Java method: arguments in the integer argument registers, the result in both result registers,
    /// and no other register preserved.
    pub fn entry(&self, entry: Entry) -> u32 {
        self.entries[entry as usize]
    }

    /// Preserves every register but the flags, at the places that `target::saved` gives, where the collector can update
    /// them. Argument `n` is in stack slot `n`. The result replaces slot 0, if the entry has one.
    pub fn saving_entry(&self, entry: Entry, saved: Saved) -> u32 {
        self.saving_entries[saved as usize][entry as usize]
    }

    /// Called by the C convention.
    pub fn leaf(&self, leaf: Leaf) -> u32 {
        self.leaves[leaf as usize]
    }

    /// Addresses from `base` on with no code behind them, for tests that only read what a compiler emits.
    pub fn placeholders(base: u32) -> Self {
        let address = |group: usize, index: usize| base + (group * Entry::COUNT + index) as u32;
        Self {
            entries: std::array::from_fn(|index| address(0, index)),
            saving_entries: [1, 2].map(|group| std::array::from_fn(|index| address(group, index))),
            leaves: std::array::from_fn(|index| address(4, index)),
            deoptimize_on_return: address(3, 0),
            compile: address(3, 1),
            call_java: address(3, 2),
            call_java_return: address(3, 3),
            call_again: address(3, 5),
            return_from_saving_entry: address(3, 8),
            return_to_chunk: address(3, 7),
            baseline: Default::default(),
        }
    }
}
