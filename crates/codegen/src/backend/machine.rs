//! What the back end needs from a CPU.

use asm::Label;
use optimizer::ir::{CallTarget, Cond, Node};

use super::emitter::Emitter;
use super::mir::{Reg, RegSet, RegisterFile};
use super::regalloc::Edit;
use super::select::{Opd, Selector};
use crate::Cpu;

/// Emitting may change the flags, and any register that the allocator does not own.
pub trait Machine: Cpu {
    /// C's argument registers. Java uses the first `abi::INT_ARGUMENT_COUNT`.
    const INT_ARGUMENTS: &[Reg];
    /// Also the floating-point result. The other arguments follow it.
    const FIRST_FLOAT_ARGUMENT: Reg;
    /// Also the exception at a handler.
    const RESULT: Reg;
    /// The callee's method cell.
    const CELL: Reg;
    /// What a Java method and a C function destroy.
    const JAVA_CLOBBERS: RegSet;
    const C_CLOBBERS: RegSet;
    const LOOP_ALIGNMENT: u32;
    /// The size of the largest method whose branches all reach.
    const MAX_CODE_BYTES: u32;

    fn assembler(features: Self::Features, capacity: usize) -> Self::Assembler;
    /// The number of bytes so far, or a little less.
    fn code_bytes(assembler: &Self::Assembler) -> u32;
    fn register_file(features: &Self::Features) -> RegisterFile;
    /// Where a saving stub keeps `reg`, from its caller's stack pointer.
    fn saved_offset(reg: Reg) -> i32;

    /// Selects a node that computes, accesses memory, allocates, locks or compares.
    fn select(selector: &mut Selector<Self>, node: Node);

    fn copy(e: &mut Emitter<Self>, edit: &Edit);
    /// Clears the upper half of a general register.
    fn zero_extend(e: &mut Emitter<Self>, reg: Reg);
    fn push_frame(e: &mut Emitter<Self>);
    /// Leaves the stack as it was at the entry, whether or not the method has a frame.
    fn pop_frame(e: &mut Emitter<Self>);
    fn ret(e: &mut Emitter<Self>);
    /// An instruction that is never reached.
    fn trap(e: &mut Emitter<Self>);
    /// Jumps to `slow` if the stack pointer is at or below the thread's limit.
    fn poll(e: &mut Emitter<Self>, slow: Label);
    /// The arguments are in place. The widest vector among them has this size.
    fn call(e: &mut Emitter<Self>, target: CallTarget, vector_bytes: u32);
    /// Compares an `Int` as a signed number.
    fn branch_on_key(e: &mut Emitter<Self>, key: Opd, cond: Cond, constant: i32, target: Label);
    /// Jumps to entry `key - first` of `table`. With a bound, it jumps to its label for an index above its number.
    fn jump_by_table(
        e: &mut Emitter<Self>,
        key: Opd,
        scratch: Opd,
        first: i32,
        bound: Option<(u32, Label)>,
        table: Label,
    );
}
