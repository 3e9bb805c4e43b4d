//! The macro assembler of the baseline compiler.
//!
//! `x19`, `x20`, `v16` and `v17` are temporaries.

use crate::aarch64::emit::thread_word;
use asm::aarch64::*;
use classfile::Kind;
use classfile::bytecode::{BinaryOp, Condition, Element};
use layout::array;
use optimizer::ir::{Fence, Order};

use crate::aarch64::emit::{self, Datum, at};
use crate::aarch64::{Aarch64, RESULT, Settings, TEMP};
use crate::abi::{Helper, Stubs, UNCHECKED_FRAME_SIZE};
use crate::baseline::FastPath;
use crate::baseline::masm::{Address, Callee, MacroAssembler, Operand, Reg, Test};
use crate::baseline::records::BranchRecord;

/// `Reg` numbers from here on are vector registers.
pub(super) const FIRST_VECTOR: u8 = 16;
/// A generous bound on the code for one byte of bytecode.
const MOST_BYTES_PER_BYTECODE: usize = 256;
const LEFT: Gpr = X19;
const RIGHT: Gpr = X20;

pub struct Masm<'a> {
    pub(super) a: Assembler,
    pub(super) settings: &'a Settings,
    pub(super) stubs: &'a Stubs,
    pub(super) frame_size: u32,
}

fn gpr(register: Reg) -> Gpr {
    debug_assert!(register.0 < FIRST_VECTOR);
    Gpr(register.0)
}

fn vector(register: Reg) -> Vr {
    Vr(register.0 - FIRST_VECTOR)
}

pub(super) fn size(kind: Kind) -> Size {
    if matches!(kind, Kind::Int | Kind::Float) { S32 } else { S64 }
}

pub(super) fn slot(offset: i32) -> Mem {
    Mem::Offset(FP, offset)
}

impl<'a> Masm<'a> {
    pub fn new(settings: &'a Settings, stubs: &'a Stubs, bytecode_length: usize) -> Self {
        let mut a = Assembler::with_capacity(settings.features, 128 + 20 * bytecode_length);
        a.far_branches = bytecode_length * MOST_BYTES_PER_BYTECODE >= CONDITIONAL_REACH as usize;
        Self { a, settings, stubs, frame_size: 0 }
    }

    pub(super) fn load_gpr(&mut self, size: Size, dst: Gpr, src: Operand) {
        match src {
            Operand::Const(bits) => self.a.mov_imm(size, dst, bits),
            Operand::Slot(offset) => self.a.load(size, dst, slot(offset)),
            Operand::SlotAddress(offset) => self.a.lea(dst, slot(offset)),
            Operand::Reg(src) if src.0 >= FIRST_VECTOR => self.a.move_from_vector(size, dst, vector(src)),
            Operand::Reg(src) if src.0 == dst.0 => {}
            Operand::Reg(src) => self.a.mov(size, dst, gpr(src)),
        }
    }

    pub(super) fn load_float(&mut self, size: Size, dst: Vr, src: Operand) {
        match src {
            Operand::Slot(offset) => self.a.load_vector(size.bytes(), dst, slot(offset)),
            Operand::Reg(src) if src.0 >= FIRST_VECTOR => self.a.move_vector(dst, vector(src)),
            _ => {
                let bits = self.in_gpr(size, src, TEMP);
                self.a.move_to_vector(size, dst, bits);
            }
        }
    }

    fn in_gpr(&mut self, size: Size, value: Operand, temp: Gpr) -> Gpr {
        match value {
            Operand::Reg(register) if register.0 < FIRST_VECTOR => gpr(register),
            _ => {
                self.load_gpr(size, temp, value);
                temp
            }
        }
    }

    fn in_vector(&mut self, size: Size, value: Operand, temp: Vr) -> Vr {
        match value {
            Operand::Reg(register) if register.0 >= FIRST_VECTOR => vector(register),
            _ => {
                self.load_float(size, temp, value);
                temp
            }
        }
    }

    /// The low `width` of a value, ready to be stored.
    fn stored(&mut self, width: Size, value: Operand) -> Datum {
        match value {
            Operand::Const(0) => Datum::Unsigned(width, ZR),
            Operand::Reg(register) if register.0 >= FIRST_VECTOR => Datum::Vector(width.bytes(), vector(register)),
            _ => Datum::Unsigned(width, self.in_gpr(width.max(S32), value, RIGHT)),
        }
    }

    pub(super) fn store_to(&mut self, width: Size, dst: Mem, value: Operand) {
        let value = self.stored(width, value);
        emit::store(&mut self.a, value, dst, Order::Plain);
    }

    fn alu(&mut self, op: Alu, size: Size, dst: Gpr, left: Gpr, right: Operand) {
        if let Operand::Const(bits) = right {
            return self.a.alu_imm(op, size, dst, left, bits);
        }
        let right = self.in_gpr(size, right, RIGHT);
        self.a.alu(op, size, dst, left, right);
    }

    fn shift(&mut self, op: Shift, size: Size, left: Gpr, count: Operand) {
        if let Operand::Const(count) = count {
            return self.a.shift_imm(op, size, left, left, count as u32);
        }
        let count = self.in_gpr(S32, count, RIGHT);
        self.a.shift(op, size, left, left, count);
    }

    fn set_flags(&mut self, Test { kind, left, right, .. }: Test) {
        if kind.is_floating() {
            let (left, right) = (self.in_vector(size(kind), left, Vr(16)), self.in_vector(size(kind), right, Vr(17)));
            self.a.fcmp(size(kind), left, right);
        } else {
            let left = self.in_gpr(size(kind), left, LEFT);
            self.alu(Alu::Subs, size(kind), ZR, left, right);
        }
    }

    /// Jumps if whether the test holds is as `wanted`.
    fn jump_if(&mut self, test: Test, wanted: bool, target: Label) {
        let cond = if wanted { holds(test) } else { holds(test).negate() };
        if matches!(cond, Cond::Eq | Cond::Ne) && test.right == Operand::Const(0) && !test.kind.is_floating() {
            let (size, value) = (size(test.kind), self.in_gpr(size(test.kind), test.left, LEFT));
            return if cond == Cond::Eq { self.a.cbz(size, value, target) } else { self.a.cbnz(size, value, target) };
        }
        self.set_flags(test);
        self.a.jcc(cond, target);
    }

    pub(super) fn width(&self, element: Element) -> Size {
        match element {
            Element::Boolean | Element::Byte => S8,
            Element::Char | Element::Short => S16,
            Element::Int | Element::Float => S32,
            Element::Long | Element::Double => S64,
            Element::Reference => emit::reference_size(self.settings.geometry.references),
        }
    }

    /// May use `LEFT`.
    fn memory(&mut self, element: Element, address: Address) -> Mem {
        let width = self.width(element);
        match address {
            Address::Absolute(address) => at(self.in_gpr(S64, Operand::Const(address as i64), LEFT), 0),
            Address::Offset(base, offset) => Mem::Offset(gpr(base), offset),
            Address::Sum(base, offset) => Mem::sum(gpr(base), gpr(offset)),
            Address::Element(base, Operand::Const(index)) => {
                at(gpr(base), array::BASE_OFFSET + index as u32 * width.bytes())
            }
            Address::Element(base, index) => {
                let index = self.in_gpr(S32, index, LEFT);
                Mem::indexed(gpr(base), index, Extend::Uxtw, width as u8, array::BASE_OFFSET as i32)
            }
        }
    }
}

/// The condition under which the test holds. To the signed ones NaN is less, and to the unsigned ones greater.
fn holds(test: Test) -> Cond {
    let (signed, unsigned) = match test.condition {
        Condition::Eq => (Cond::Eq, Cond::Eq),
        Condition::Ne => (Cond::Ne, Cond::Ne),
        Condition::Lt => (Cond::Lt, Cond::Lo),
        Condition::Ge => (Cond::Ge, Cond::Hs),
        Condition::Gt => (Cond::Gt, Cond::Hi),
        Condition::Le => (Cond::Le, Cond::Ls),
    };
    if test.kind.is_floating() && test.unordered > 0 { unsigned } else { signed }
}

impl MacroAssembler for Masm<'_> {
    type Cpu = Aarch64;

    const INT_POOL: u32 = 0xffc0 & !(1 << RESULT.0);
    const FLOAT_POOL: u32 = 0xff00 << FIRST_VECTOR;
    const RESULT: Reg = Reg(RESULT.0);
    const FLOAT_RESULT: Reg = Reg(FIRST_VECTOR);

    fn offset(&self) -> u32 {
        self.a.offset()
    }

    fn new_label(&mut self) -> Label {
        self.a.new_label()
    }

    fn bind(&mut self, label: Label) {
        self.a.bind(label);
    }

    fn label_offset(&self, label: Label) -> Option<u32> {
        self.a.label_offset(label)
    }

    fn nop(&mut self) {
        self.a.nop();
    }

    fn finish(self) -> Code {
        self.a.finish()
    }

    fn fast_path(&mut self, path: FastPath) {
        self.emit_fast_path(path);
    }

    fn enter(&mut self, frame_size: u32, parameters: impl Iterator<Item = Kind>) {
        self.frame_size = frame_size;
        emit::push_frame(&mut self.a);
        if frame_size != 0 {
            self.a.add_imm(S64, SP, SP, -i64::from(frame_size.min(UNCHECKED_FRAME_SIZE)));
        }
        self.store_parameters(parameters);
    }

    fn poll(&mut self, budget: Option<u32>, slow: Label) {
        let mut end = SP;
        if self.frame_size > UNCHECKED_FRAME_SIZE {
            end = self.a.address_in(TEMP, slot(-(self.frame_size as i32)));
        }
        emit::poll(&mut self.a, end, slow);
        if let Some(budget) = budget {
            let budget = emit::absolute(&mut self.a, budget.into());
            emit::add_to_counter(&mut self.a, budget, -1);
            self.a.jcc(Cond::Mi, slow);
        }
    }

    fn jump_if_hooked(&mut self, mark: u32, hook: layout::thread::Hook, target: Label) {
        let mark = emit::absolute(&mut self.a, mark.into());
        for byte in [mark, thread_word(hook.offset())] {
            self.a.load(Size::S8, TEMP, byte);
            self.a.cbnz(S32, TEMP, target);
        }
    }

    fn complete_frame(&mut self) {
        if self.frame_size > UNCHECKED_FRAME_SIZE {
            self.reset_stack_pointer();
        }
    }

    fn leave(&mut self) {
        emit::pop_frame(&mut self.a);
        self.a.ret();
    }

    fn load(&mut self, kind: Kind, dst: Reg, src: Operand) {
        if dst.0 >= FIRST_VECTOR {
            self.load_float(size(kind), vector(dst), src)
        } else {
            self.load_gpr(size(kind), gpr(dst), src)
        }
    }

    fn store(&mut self, kind: Kind, offset: i32, src: Operand) {
        self.store_to(size(kind), slot(offset), src);
    }

    fn increment(&mut self, offset: i32, by: i32) {
        self.a.load(S32, LEFT, slot(offset));
        self.a.add_imm(S32, LEFT, LEFT, by.into());
        self.a.store(S32, LEFT, slot(offset));
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind, left: Reg, right: Operand) {
        let size = size(kind);
        if kind.is_floating() {
            let op = match op {
                BinaryOp::Add => FloatBinary::Add,
                BinaryOp::Sub => FloatBinary::Sub,
                BinaryOp::Mul => FloatBinary::Mul,
                BinaryOp::Div => FloatBinary::Div,
                _ => unreachable!("{op:?} on floating-point numbers"),
            };
            let right = self.in_vector(size, right, Vr(17));
            return self.a.float(op, size, vector(left), vector(left), right);
        }
        let left = gpr(left);
        match op {
            BinaryOp::Add => self.alu(Alu::Add, size, left, left, right),
            BinaryOp::Sub => self.alu(Alu::Sub, size, left, left, right),
            BinaryOp::And => self.alu(Alu::And, size, left, left, right),
            BinaryOp::Or => self.alu(Alu::Orr, size, left, left, right),
            BinaryOp::Xor => self.alu(Alu::Eor, size, left, left, right),
            BinaryOp::Shl => self.shift(Shift::Lsl, size, left, right),
            BinaryOp::Shr => self.shift(Shift::Asr, size, left, right),
            BinaryOp::UShr => self.shift(Shift::Lsr, size, left, right),
            BinaryOp::Mul | BinaryOp::Div => {
                let right = self.in_gpr(size, right, RIGHT);
                self.a.binary(if op == BinaryOp::Mul { Binary::Mul } else { Binary::Sdiv }, size, left, left, right);
            }
            BinaryOp::Rem => {
                let right = self.in_gpr(size, right, RIGHT);
                self.a.binary(Binary::Sdiv, size, TEMP, left, right);
                self.a.multiply_add(true, size, left, [TEMP, right], left);
            }
        }
    }

    fn negate(&mut self, kind: Kind, value: Reg) {
        if kind.is_floating() {
            self.a.float_unary(FloatUnary::Neg, size(kind), vector(value), vector(value));
        } else {
            self.a.alu(Alu::Sub, size(kind), gpr(value), ZR, gpr(value));
        }
    }

    fn convert(&mut self, from: Kind, to: Kind, dst: Reg, src: Reg) {
        match (from.is_floating(), to.is_floating()) {
            (false, false) => self.a.extract(true, size(to), gpr(dst), gpr(src), 0, 32),
            (false, true) => self.a.int_to_float(size(to), size(from), vector(dst), gpr(src)),
            (true, false) => self.a.float_to_int(size(to), size(from), gpr(dst), vector(src)),
            (true, true) => {
                let op = if to == Kind::Float { FloatUnary::ToSingle } else { FloatUnary::ToDouble };
                self.a.float_unary(op, size(from), vector(dst), vector(src));
            }
        }
    }

    fn narrow(&mut self, element: Element, value: Reg) {
        let bits = if element == Element::Boolean { 1 } else { self.width(element).bits() };
        self.a.extract(matches!(element, Element::Byte | Element::Short), S32, gpr(value), gpr(value), 0, bits);
    }

    fn narrow_for_array(&mut self, array: Reg, boolean_array: layout::ClassId, value: Reg) {
        let is_bytes = self.a.new_label();
        emit::load_hub(&mut self.a, TEMP, gpr(array));
        self.a.cmp_imm(S32, TEMP, boolean_array.get().into());
        self.a.jcc(Cond::Ne, is_bytes);
        self.narrow(Element::Boolean, value);
        self.a.bind(is_bytes);
    }

    fn compare(&mut self, test: Test) {
        self.set_flags(test);
        self.a.cset(holds(Test { condition: Condition::Gt, ..test }), RESULT);
        self.a.choose(Choice::Inverted, holds(Test { condition: Condition::Ge, ..test }), S32, RESULT, RESULT, ZR);
    }

    fn jump(&mut self, target: Label) {
        self.a.jmp(target);
    }

    fn branch(&mut self, test: Test, target: Label, record: Option<u32>) {
        self.counted_case(test, target, record.map(|record| record + std::mem::offset_of!(BranchRecord, taken) as u32));
        if let Some(record) = record {
            self.count(record + std::mem::offset_of!(BranchRecord, not_taken) as u32);
        }
    }

    fn counted_case(&mut self, test: Test, target: Label, counter: Option<u32>) {
        let Some(counter) = counter else { return self.jump_if(test, true, target) };
        let otherwise = self.a.new_label();
        self.jump_if(test, false, otherwise);
        self.count(counter);
        self.a.jmp(target);
        self.a.bind(otherwise);
    }

    fn count(&mut self, counter: u32) {
        let counter = emit::absolute(&mut self.a, counter.into());
        emit::add_to_counter(&mut self.a, counter, 1);
    }

    fn jump_table(&mut self, key: Operand, first_key: i32, targets: &[Label], counters: Option<u32>) {
        let (table, key) = (self.a.new_label(), self.in_gpr(S32, key, LEFT));
        let a = &mut self.a;
        a.alu_imm(Alu::Sub, S32, LEFT, key, first_key.into());
        a.mov_imm(S32, TEMP, targets.len() as i64 - 1);
        a.cmp(S32, LEFT, TEMP);
        a.choose(Choice::Plain, Cond::Hi, S32, LEFT, TEMP, LEFT);
        let entry = Mem::indexed(TEMP, LEFT, Extend::Uxtw, 2, 0);
        if let Some(counters) = counters {
            a.mov_imm(S32, TEMP, counters.into());
            emit::add_to_counter(a, entry, 1);
        }
        a.adr(TEMP, table);
        a.lea(TEMP, entry);
        a.br(TEMP);
        a.bind(table);
        targets.iter().for_each(|&target| a.jmp(target));
    }

    fn check_bounds(&mut self, array: Reg, index: Operand, outside: Label) {
        self.a.load(S32, LEFT, at(gpr(array), array::LENGTH_OFFSET));
        self.alu(Alu::Subs, S32, ZR, LEFT, index);
        self.a.jcc(Cond::Ls, outside);
    }

    fn read_ordered(&mut self, element: Element, dst: Reg, address: Address, order: Order) {
        let (src, width) = (self.memory(element, address), self.width(element));
        let datum = match element {
            Element::Byte | Element::Short => Datum::Signed(width, gpr(dst)),
            Element::Float | Element::Double => Datum::Vector(width.bytes(), vector(dst)),
            _ => Datum::Unsigned(width, gpr(dst)),
        };
        emit::load(&mut self.a, datum, src, order);
        if element == Element::Reference {
            emit::decode(&mut self.a, self.settings.geometry.references, gpr(dst));
        }
    }

    fn write_ordered(&mut self, element: Element, address: Address, value: Operand, order: Order) {
        let dst = self.memory(element, address);
        if element != Element::Reference || value == Operand::Const(0) {
            let value = self.stored(self.width(element), value);
            return emit::store(&mut self.a, value, dst, order);
        }
        let value = self.in_gpr(S64, value, RIGHT);
        emit::store_reference(&mut self.a, self.settings.geometry, dst, value, RIGHT, order);
    }

    fn fence(&mut self, fence: Fence) {
        emit::fence(&mut self.a, fence);
    }

    fn check_type(&mut self, helper: Helper, object: Operand, record: u32) {
        self.load_gpr(S64, X0, object);
        self.a.mov_imm(S32, X2, record.into());
        self.a.call_abs(self.stubs.baseline.helpers[helper as usize] as usize);
    }

    fn call(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) -> u32 {
        self.emit_call(callee, arguments)
    }
}
