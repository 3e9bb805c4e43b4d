//! The abstract operand stack, and the registers that its items hold.

use classfile::Kind;
use classfile::bytecode::StackOp;

use super::compiler::Compiler;
use super::item::{Item, Settled};
use super::masm::{MacroAssembler, Operand, Reg};
use crate::abi::{BaselineFrame, SLOT_SIZE};

impl<M: MacroAssembler> Compiler<'_, M> {
    pub(super) fn depth(&self) -> u16 {
        self.stack.len() as u16
    }

    /// Starts over with `depth` operands, all in their slots.
    pub(super) fn reset_stack(&mut self, depth: u16) {
        self.stack.clear();
        self.free = M::INT_POOL | M::FLOAT_POOL;
        self.non_null_locals = self.always_non_null;
        for index in 0..depth {
            let at = Operand::Slot(self.frame.operand(index));
            self.stack.push(Item { kind: Some(Kind::Reference), at, is_non_null: false, settled: Settled::InSlots });
        }
    }

    #[inline]
    pub(super) fn push(&mut self, kind: Kind, at: Operand) {
        self.stack.push(Item { kind: Some(kind), at, is_non_null: false, settled: Settled::No });
        if kind.is_wide() {
            self.stack.push(Item::SECOND_HALF);
        }
    }

    pub(super) fn mark_top_non_null(&mut self) {
        self.stack.last_mut().expect("an operand").is_non_null = true;
    }

    /// Pushes what a call left in a result register.
    pub(super) fn push_result(&mut self, kind: Kind) {
        let register = self.allocate(kind);
        self.masm.load(kind, register, Operand::Reg(Self::result_register(kind)));
        self.push(kind, Operand::Reg(register));
    }

    pub(super) fn result_register(kind: Kind) -> Reg {
        if kind.is_floating() { M::FLOAT_RESULT } else { M::RESULT }
    }

    /// The caller owns the item's register, if it has one.
    #[inline]
    pub(super) fn pop_item(&mut self, kind: Kind) -> Item {
        if kind.is_wide() {
            let second = self.stack.pop().expect("an operand");
            self.release(second.at);
        }
        let mut item = Item { settled: Settled::No, ..self.stack.pop().expect("an operand") };
        if item.kind != Some(kind) && matches!(item.at, Operand::Reg(_)) {
            self.retype(&mut item, kind);
        }
        item
    }

    /// Moves a value that was shuffled without a known kind into a register that suits it.
    #[cold]
    fn retype(&mut self, item: &mut Item, kind: Kind) {
        let register = self.allocate(kind);
        self.masm.load(kind, register, item.at);
        self.release(std::mem::replace(&mut item.at, Operand::Reg(register)));
    }

    #[inline]
    pub(super) fn pop(&mut self, kind: Kind) -> Operand {
        self.pop_item(kind).at
    }

    pub(super) fn pop_register(&mut self, kind: Kind) -> Reg {
        let value = self.pop(kind);
        self.in_register(kind, value)
    }

    #[inline]
    pub(super) fn in_register(&mut self, kind: Kind, value: Operand) -> Reg {
        if let Operand::Reg(register) = value {
            return register;
        }
        let register = self.allocate(kind);
        self.masm.load(kind, register, value);
        register
    }

    #[inline]
    pub(super) fn allocate(&mut self, kind: Kind) -> Reg {
        let pool = if kind.is_floating() { M::FLOAT_POOL } else { M::INT_POOL };
        if self.free & pool == 0 {
            self.spill(Settled::ForCalls, |item| matches!(item.at, Operand::Reg(_)));
        }
        let number = (self.free & pool).trailing_zeros();
        self.free &= !(1 << number);
        Reg(number as u8)
    }

    #[inline]
    pub(super) fn release(&mut self, value: Operand) {
        if let Operand::Reg(Reg(number)) = value {
            self.free |= 1 << number;
        }
    }

    /// Moves the chosen items to their own slots. Items that are settled as far as `enough` are never chosen.
    #[inline]
    fn spill(&mut self, enough: Settled, chosen: impl Fn(&Item) -> bool) {
        let first = self.stack.iter().rposition(|item| item.settled >= enough).map_or(0, |index| index + 1);
        let mut slot = self.frame.operand(first as u16);
        for index in first..self.stack.len() {
            let item = self.stack[index];
            if let Some(kind) = item.kind
                && item.at != Operand::Slot(slot)
                && chosen(&item)
            {
                self.masm.store(kind, slot, item.at);
                self.release(item.at);
                self.stack[index].at = Operand::Slot(slot);
            }
            slot -= SLOT_SIZE;
        }
    }

    /// For a jump, or for a runtime entry that reads the operands.
    pub(super) fn spill_all(&mut self) {
        self.spill(Settled::InSlots, |_| true);
        self.settle(Settled::InSlots);
    }

    /// Frees the registers and shows the collector all references. Other constants and locals outlast a call.
    pub(super) fn spill_for_call(&mut self) {
        self.spill(Settled::ForCalls, |item| item.kind == Some(Kind::Reference) || matches!(item.at, Operand::Reg(_)));
        self.settle(Settled::ForCalls);
    }

    #[inline]
    fn settle(&mut self, level: Settled) {
        self.stack.iter_mut().rev().take_while(|item| item.settled < level).for_each(|item| item.settled = level);
    }

    pub(super) fn load_local(&mut self, kind: Kind, local: u16) {
        self.push(kind, Operand::Slot(BaselineFrame::local(local)));
        if self.non_null_locals & local_bit(local) != 0 && kind == Kind::Reference {
            self.mark_top_non_null();
        }
    }

    pub(super) fn store_local(&mut self, kind: Kind, local: u16) {
        let value = self.pop_item(kind);
        let slot = self.overwrite_local(local);
        self.masm.store(kind, slot, value.at);
        self.release(value.at);
        self.non_null_locals &= !local_bit(local);
        if value.is_non_null {
            self.non_null_locals |= local_bit(local);
        }
    }

    /// Saves the operands that are still in a local that is about to change. Returns the local's slot.
    pub(super) fn overwrite_local(&mut self, local: u16) -> i32 {
        let slot = BaselineFrame::local(local);
        self.spill(Settled::InSlots, |item| item.at == Operand::Slot(slot));
        slot
    }

    /// Remembers that `value` passed a null check, if it is a local.
    pub(super) fn note_non_null(&mut self, value: Operand) {
        if let Operand::Slot(slot) = value
            && slot > BaselineFrame::local(self.frame.locals)
        {
            self.non_null_locals |= local_bit((-slot / SLOT_SIZE - 1) as u16);
        }
    }

    pub(super) fn shuffle(&mut self, op: StackOp) {
        let (count, pushed) = op.shuffle();
        let base = self.stack.len() - count;
        // A copy may need a register for each slot, and nothing may be spilled while items are off the stack.
        if (self.free & M::INT_POOL).count_ones() < 6 || (self.free & M::FLOAT_POOL).count_ones() < 3 {
            self.spill(Settled::ForCalls, |item| matches!(item.at, Operand::Reg(_)));
        }
        let mut popped = [Item::SECOND_HALF; 4];
        let popped = &mut popped[..count];
        for (copy, item) in popped.iter_mut().zip(self.stack.drain(base..)) {
            *copy = Item { settled: Settled::No, ..item };
        }
        if !matches!(op, StackOp::Pop | StackOp::Pop2 | StackOp::Dup | StackOp::Dup2) {
            // These move items down, where they would overwrite the slots of the others.
            let highest = self.frame.operand(base as u16);
            for item in &mut *popped {
                if let (Some(kind), Operand::Slot(slot)) = (item.kind, item.at)
                    && slot <= highest
                {
                    item.at = Operand::Reg(self.in_register(kind, item.at));
                }
            }
        }
        let mut used = [false; 4];
        for &index in pushed {
            let mut item = popped[index];
            if let (true, Some(kind), Operand::Reg(_)) = (used[index], item.kind, item.at) {
                let copy = self.allocate(kind);
                self.masm.load(kind, copy, item.at);
                item.at = Operand::Reg(copy);
            }
            used[index] = true;
            self.stack.push(item);
        }
        if pushed.is_empty() {
            popped.iter().for_each(|item| self.release(item.at));
        }
    }
}

/// Only the first 64 locals are tracked.
fn local_bit(local: u16) -> u64 {
    1u64.checked_shl(local.into()).unwrap_or(0)
}
