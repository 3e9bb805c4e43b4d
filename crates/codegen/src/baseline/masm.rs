//! The operations that the baseline compiler needs from a CPU.

use asm::{Code as MachineCode, Label};
use classfile::Kind;
use classfile::bytecode::{BinaryOp, Condition, Element};
use optimizer::ir::{Fence, Order};

use super::FastPath;
use crate::abi::{Dispatch, Entry, Helper, Leaf};

/// A register of either class, by a number below 32 that only the CPU's side interprets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The bits of a value. Those of an `int` or `float` are sign-extended.
    Const(i64),
    /// The frame slot at this offset.
    Slot(i32),
    /// The address of that slot.
    SlotAddress(i32),
    Reg(Reg),
}

#[derive(Clone, Copy, Debug)]
pub enum Address {
    Absolute(u64),
    Offset(Reg, i32),
    Sum(Reg, Reg),
    /// An array and an index that is in bounds.
    Element(Reg, Operand),
}

/// `left condition right`
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub kind: Kind,
    pub condition: Condition,
    pub left: Operand,
    pub right: Operand,
    /// How NaN compares: -1 for less, 1 for greater.
    pub unordered: i8,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Entry(Entry),
    Leaf(Leaf),
    Helper(Helper),
    /// A Java method, by its cell.
    Cell(Operand),
    /// A Java method, selected with a type record. A `MemberName` is in `RESULT`.
    Dispatch(Dispatch, u32),
}

/// Methods may use any register outside the pools as a temporary, and `RESULT` unless they are given it.
pub trait MacroAssembler {
    type Cpu: crate::Cpu;

    /// The registers that may hold operands, as bit sets.
    const INT_POOL: u32;
    const FLOAT_POOL: u32;
    const RESULT: Reg;
    const FLOAT_RESULT: Reg;

    fn offset(&self) -> u32;
    fn new_label(&mut self) -> Label;
    fn bind(&mut self, label: Label);
    fn label_offset(&self, label: Label) -> Option<u32>;
    fn nop(&mut self);
    fn finish(self) -> MachineCode;

    /// Returns from the method, or falls through to its prologue.
    fn fast_path(&mut self, path: FastPath);
    /// Pushes a frame and stores the parameters as locals. Of a large frame it pushes only the first part.
    fn enter(&mut self, frame_size: u32, parameters: impl Iterator<Item = Kind>);
    /// Jumps to `slow` if the frame's end is past the stack limit, or the counter at `budget` goes negative.
    fn poll(&mut self, budget: Option<u32>, slow: Label);
    /// Jumps if the byte at `mark`, or the thread's for `hook`, is not zero. Keeps all argument registers.
    fn jump_if_hooked(&mut self, mark: u32, hook: layout::thread::Hook, target: Label);
    /// Pushes the rest of a large frame.
    fn complete_frame(&mut self);
    fn leave(&mut self);

    /// Keeps `RESULT`, as does `store`.
    fn load(&mut self, kind: Kind, dst: Reg, src: Operand);
    fn store(&mut self, kind: Kind, slot: i32, src: Operand);
    fn increment(&mut self, slot: i32, by: i32);

    /// `left = left op right`. An integer divisor is not zero. Floating-point remainders are not asked for.
    fn binary(&mut self, op: BinaryOp, kind: Kind, left: Reg, right: Operand);
    fn negate(&mut self, kind: Kind, value: Reg);
    fn convert(&mut self, from: Kind, to: Kind, dst: Reg, src: Reg);
    /// Truncates an `int` to the element type and extends it again.
    fn narrow(&mut self, element: Element, value: Reg);
    /// Truncates `value` if `array` is a `boolean[]`.
    fn narrow_for_array(&mut self, array: Reg, boolean_array: layout::ClassId, value: Reg);
    /// Sets `RESULT` to -1, 0 or 1. Ignores the test's condition.
    fn compare(&mut self, test: Test);

    fn jump(&mut self, target: Label);
    /// `record` is the address of a [`BranchRecord`](super::records::BranchRecord).
    fn branch(&mut self, test: Test, target: Label, record: Option<u32>);
    /// Jumps to `target`, adding one to `counter`, if the test holds.
    fn counted_case(&mut self, test: Test, target: Label, counter: Option<u32>);
    fn count(&mut self, counter: u32);
    /// Jumps by `key - low`. The last target is the default. `counters` has one for each target.
    fn jump_table(&mut self, key: Operand, low: i32, targets: &[Label], counters: Option<u32>);
    fn check_bounds(&mut self, array: Reg, index: Operand, outside: Label);

    fn read_ordered(&mut self, element: Element, dst: Reg, address: Address, order: Order);
    /// Dirties the card of a reference.
    fn write_ordered(&mut self, element: Element, address: Address, value: Operand, order: Order);
    fn read(&mut self, element: Element, dst: Reg, address: Address) {
        self.read_ordered(element, dst, address, Order::Plain);
    }
    fn write(&mut self, element: Element, address: Address, value: Operand) {
        self.write_ordered(element, address, value, Order::Plain);
    }
    fn fence(&mut self, fence: Fence);
    /// Calls `Cast` or `InstanceOf`, whose answer is in `RESULT`. Keeps the pools if the record is linked.
    fn check_type(&mut self, helper: Helper, object: Operand, record: u32);

    /// Places the arguments and calls. Returns the offset of the return address.
    fn call(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) -> u32;
}
