//! Constants, arithmetic and conversions.

use classfile::bytecode::{BinaryOp, Element, Insn};
use classfile::{Constant, Kind};

use super::compiler::{Arguments, Compiler};
use super::masm::{Address, Callee, MacroAssembler, Operand};
use crate::abi::{Entry, Leaf};

impl<M: MacroAssembler> Compiler<'_, M> {
    pub(super) fn push_float(&mut self, value: f32) {
        self.push(Kind::Float, Operand::Const((value.to_bits() as i32).into()));
    }

    pub(super) fn push_double(&mut self, value: f64) {
        self.push(Kind::Double, Operand::Const(value.to_bits() as i64));
    }

    pub(super) fn constant(&mut self, insn: &Insn, index: u16) {
        match self.request.pool.get(index) {
            Constant::Integer(value) => self.push(Kind::Int, Operand::Const(value.into())),
            Constant::Long(value) => self.push(Kind::Long, Operand::Const(value)),
            Constant::Float(value) => self.push_float(value),
            Constant::Double(value) => self.push_double(value),
            constant => {
                let word = match self.resolve(insn) {
                    Operand::Const(address) => Address::Absolute(address as u64),
                    _ => Address::Offset(M::RESULT, 0),
                };
                let kind = self.request.pool.loaded_kind(index);
                let register = self.allocate(kind);
                let element = match kind {
                    Kind::Int => Element::Int,
                    Kind::Long | Kind::Reference => Element::Long,
                    Kind::Float => Element::Float,
                    Kind::Double => Element::Double,
                };
                self.masm.read(element, register, word);
                self.push(kind, Operand::Reg(register));
                if !matches!(constant, Constant::Dynamic { .. }) {
                    self.mark_top_non_null();
                }
            }
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, kind: Kind) {
        let right = self.pop(if op.is_shift() { Kind::Int } else { kind });
        if op == BinaryOp::Rem && kind.is_floating() {
            let left = self.pop(kind);
            let leaf = if kind == Kind::Float { Leaf::FloatRemainder } else { Leaf::DoubleRemainder };
            self.call(Callee::Leaf(leaf), &[(kind, left), (kind, right)]);
            return self.push_result(kind);
        }
        let left = self.pop_register(kind);
        let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem) && !kind.is_floating();
        if divides && !matches!(right, Operand::Const(divisor) if divisor != 0) {
            let throw = self.throwing(Entry::ThrowDivisionByZero, Arguments::new());
            self.jump_if_zero(kind, right, throw);
        }
        self.masm.binary(op, kind, left, right);
        self.release(right);
        self.push(kind, Operand::Reg(left));
    }

    pub(super) fn negate(&mut self, kind: Kind) {
        let value = self.pop_register(kind);
        self.masm.negate(kind, value);
        self.push(kind, Operand::Reg(value));
    }

    pub(super) fn convert(&mut self, from: Kind, to: Kind) {
        let src = self.pop_register(from);
        let dst = if from.is_floating() == to.is_floating() { src } else { self.allocate(to) };
        self.masm.convert(from, to, dst, src);
        if dst != src {
            self.release(Operand::Reg(src));
        }
        self.push(to, Operand::Reg(dst));
    }

    pub(super) fn narrow(&mut self, element: Element) {
        let value = self.pop(Kind::Int);
        let narrowed = self.narrowed(element, value);
        self.push(Kind::Int, narrowed);
    }

    /// `value` as a field of type `element` would keep it.
    pub(super) fn narrowed(&mut self, element: Element, value: Operand) -> Operand {
        match (element, value) {
            (Element::Boolean, Operand::Const(bits)) => Operand::Const(bits & 1),
            (Element::Byte, Operand::Const(bits)) => Operand::Const((bits as i8).into()),
            (Element::Char, Operand::Const(bits)) => Operand::Const((bits as u16).into()),
            (Element::Short, Operand::Const(bits)) => Operand::Const((bits as i16).into()),
            (Element::Boolean | Element::Byte | Element::Char | Element::Short, _) => {
                let register = self.in_register(Kind::Int, value);
                self.masm.narrow(element, register);
                Operand::Reg(register)
            }
            _ => value,
        }
    }
}
