//! The macro assembler of the baseline compiler.
//!
//! `rax`, `rcx`, `rdx`, `r10`, `r11`, `xmm0` and `xmm1` are temporaries. An `int` in a pool register is zero-extended.

use asm::Label;
use asm::x64::*;
use classfile::Kind;
use classfile::bytecode::{BinaryOp, Condition, Element};
use layout::{array, header, thread};
use optimizer::ir::{Fence, Order};

use crate::abi::{Helper, Stubs, UNCHECKED_FRAME_SIZE};
use crate::baseline::FastPath;
use crate::baseline::masm::{Address, Callee, MacroAssembler, Operand, Reg, Test};
use crate::baseline::records::BranchRecord;
use crate::x64::emit::{self, at, thread_word};
use crate::x64::{Settings, X64};

/// `Reg` numbers from here on are vector registers.
pub(super) const FIRST_XMM: u8 = 16;

pub struct Masm<'a> {
    pub(super) a: Assembler,
    pub(super) settings: &'a Settings,
    pub(super) stubs: &'a Stubs,
    pub(super) frame_size: u32,
}

pub(super) fn gpr(register: Reg) -> Gpr {
    debug_assert!(register.0 < FIRST_XMM);
    Gpr(register.0)
}

fn xmm(register: Reg) -> Xmm {
    Xmm(register.0 - FIRST_XMM)
}

pub(super) fn size(kind: Kind) -> Size {
    if matches!(kind, Kind::Int | Kind::Float) { S32 } else { S64 }
}

fn precision(kind: Kind) -> Precision {
    if size(kind) == S32 { Precision::Single } else { Precision::Double }
}

pub(super) fn slot(offset: i32) -> Mem {
    Mem::base(RBP, offset)
}

fn low(address: u32) -> Mem {
    Mem::abs(address as usize)
}

impl<'a> Masm<'a> {
    pub fn new(settings: &'a Settings, stubs: &'a Stubs, bytecode_length: usize) -> Self {
        let a = Assembler::with_capacity(settings.features, 96 + 12 * bytecode_length);
        Self { a, settings, stubs, frame_size: 0 }
    }

    pub(super) fn load_gpr(&mut self, size: Size, dst: Gpr, src: Operand) {
        match src {
            Operand::Const(0) => self.a.zero(dst),
            Operand::Const(bits) if size == S32 => self.a.mov_imm32(dst, bits as i32),
            Operand::Const(bits) => self.a.mov_imm(dst, bits),
            Operand::Slot(offset) => self.a.load(size, dst, slot(offset)),
            Operand::SlotAddress(offset) => self.a.lea(S64, dst, slot(offset)),
            Operand::Reg(src) if src.0 >= FIRST_XMM => self.a.move_from_xmm(size, dst, xmm(src)),
            Operand::Reg(src) if src.0 == dst.0 => {}
            Operand::Reg(src) => self.a.mov(size, dst, gpr(src)),
        }
    }

    pub(super) fn load_xmm(&mut self, kind: Kind, dst: Xmm, src: Operand) {
        match src {
            Operand::Const(0) => self.a.zero_xmm(dst),
            Operand::Slot(offset) => self.a.load_float(precision(kind), dst, slot(offset)),
            Operand::Reg(src) if src.0 >= FIRST_XMM => self.a.move_xmm(dst, xmm(src)),
            _ => {
                let bits = self.in_gpr(size(kind), src, R11);
                self.a.move_to_xmm(size(kind), dst, bits);
            }
        }
    }

    fn in_gpr(&mut self, size: Size, value: Operand, temp: Gpr) -> Gpr {
        match value {
            Operand::Reg(register) if register.0 < FIRST_XMM => gpr(register),
            _ => {
                self.load_gpr(size, temp, value);
                temp
            }
        }
    }

    fn in_xmm(&mut self, kind: Kind, value: Operand, temp: Xmm) -> Xmm {
        match value {
            Operand::Reg(register) if register.0 >= FIRST_XMM => xmm(register),
            _ => {
                self.load_xmm(kind, temp, value);
                temp
            }
        }
    }

    fn int_source(&mut self, size: Size, value: Operand, temp: Gpr) -> Rm {
        if let Operand::Slot(offset) = value { slot(offset).into() } else { self.in_gpr(size, value, temp).into() }
    }

    fn float_source(&mut self, kind: Kind, value: Operand, temp: Xmm) -> Rm {
        if let Operand::Slot(offset) = value { slot(offset).into() } else { self.in_xmm(kind, value, temp).into() }
    }

    /// Stores the low `width` of a value. Uses only `r11`.
    pub(super) fn store_to(&mut self, width: Size, dst: Mem, value: Operand) {
        match value {
            Operand::Const(bits) if i32::try_from(bits).is_ok() => self.a.store_imm(width, dst, bits as i32),
            Operand::Reg(register) if register.0 >= FIRST_XMM => self.a.store_vector(width.bytes(), dst, xmm(register)),
            _ => {
                let bits = self.in_gpr(width.max(S32), value, R11);
                self.a.store(width, dst, bits);
            }
        }
    }

    fn alu(&mut self, op: Alu, size: Size, left: Gpr, right: Operand) {
        match right {
            Operand::Const(bits) if i32::try_from(bits).is_ok() => self.a.alu_imm(op, size, left, bits as i32),
            _ => {
                let right = self.int_source(size, right, R11);
                self.a.alu(op, size, left, right);
            }
        }
    }

    fn shift(&mut self, op: Shift, size: Size, left: Gpr, count: Operand) {
        if let Operand::Const(count) = count {
            return self.a.shift_imm(op, size, left, count as u8 & (8 * size.bytes() as u8 - 1));
        }
        self.load_gpr(S32, RCX, count);
        self.a.shift_cl(op, size, left);
    }

    fn divide(&mut self, size: Size, left: Gpr, right: Operand, result: Gpr) {
        let divisor = self.in_gpr(size, right, RCX);
        let done = self.a.new_label();
        if !matches!(right, Operand::Const(constant) if constant != -1) {
            // The CPU traps on the smallest integer divided by -1.
            let ordinary = self.a.new_label();
            self.a.cmp_imm(size, divisor, -1);
            self.a.jcc_short(Cond::NotEqual, ordinary);
            if result == RAX {
                self.a.unary(Unary::Neg, size, left);
            } else {
                self.a.zero(left);
            }
            self.a.jmp_short(done);
            self.a.bind(ordinary);
        }
        self.a.mov(size, RAX, left);
        self.a.sign_extend_rax(size);
        self.a.unary(Unary::Idiv, size, divisor);
        self.a.mov(size, left, result);
        self.a.bind(done);
    }

    fn compare_ints(&mut self, size: Size, left: Operand, right: Operand) {
        match (left, right) {
            (Operand::Reg(left), Operand::Const(0)) => self.a.test(size, gpr(left), gpr(left)),
            (Operand::Slot(offset), Operand::Const(bits)) if i32::try_from(bits).is_ok() => {
                self.a.cmp_imm(size, slot(offset), bits as i32);
            }
            (Operand::Slot(offset), Operand::Reg(right)) => self.a.alu_store(Alu::Cmp, size, slot(offset), gpr(right)),
            _ => {
                let left = self.in_gpr(size, left, RCX);
                self.alu(Alu::Cmp, size, left, right);
            }
        }
    }

    fn compare_floats(&mut self, kind: Kind, left: Operand, right: Operand) {
        let left = self.in_xmm(kind, left, XMM0);
        let right = self.float_source(kind, right, XMM1);
        self.a.compare_float(precision(kind), left, right);
    }

    /// Sets the flags, and returns the condition under which the test holds.
    fn test(&mut self, Test { kind, condition, left, right, unordered }: Test) -> Cond {
        use Condition::*;
        if !kind.is_floating() {
            self.compare_ints(size(kind), left, right);
            return match condition {
                Eq => Cond::Equal,
                Ne => Cond::NotEqual,
                Lt => Cond::Less,
                Ge => Cond::GreaterEqual,
                Gt => Cond::Greater,
                Le => Cond::LessEqual,
            };
        }
        // The flags say "below" for NaN, so the operands change places if NaN is to be greater.
        let swapped = unordered > 0;
        let (left, right) = if swapped { (right, left) } else { (left, right) };
        self.compare_floats(kind, left, right);
        let holds = match condition {
            Lt => Cond::Below,
            Ge => Cond::AboveEqual,
            Gt => Cond::Above,
            Le => Cond::BelowEqual,
            Eq | Ne => {
                self.a.setcc(Cond::NoParity, RDX);
                self.a.setcc(Cond::Equal, RCX);
                self.a.test(S8, RDX, RCX);
                return if condition == Eq { Cond::NOT_ZERO } else { Cond::ZERO };
            }
        };
        if swapped { holds.swap() } else { holds }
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

    /// May use `r10`.
    fn memory(&mut self, element: Element, address: Address) -> Mem {
        match address {
            Address::Absolute(address) if i32::try_from(address).is_ok() => low(address as u32),
            Address::Absolute(address) => {
                self.a.mov_imm(R10, address as i64);
                at(R10, 0)
            }
            Address::Offset(base, offset) => Mem::base(gpr(base), offset),
            Address::Sum(base, offset) => Mem::indexed(gpr(base), gpr(offset), 1, 0),
            Address::Element(base, index) => {
                let scale = self.width(element).bytes();
                match index {
                    Operand::Const(index) => at(gpr(base), array::BASE_OFFSET + index as u32 * scale),
                    _ => Mem::indexed(gpr(base), self.in_gpr(S32, index, R10), scale as u8, array::BASE_OFFSET as i32),
                }
            }
        }
    }
}

impl MacroAssembler for Masm<'_> {
    type Cpu = X64;

    const INT_POOL: u32 = 0b0111_0011_1100_1000;
    const FLOAT_POOL: u32 = 0xff00 << FIRST_XMM;
    const RESULT: Reg = Reg(RAX.0);
    const FLOAT_RESULT: Reg = Reg(FIRST_XMM);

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
        self.a.nop(1);
    }

    fn finish(self) -> Code {
        self.a.finish()
    }

    fn fast_path(&mut self, path: FastPath) {
        self.emit_fast_path(path);
    }

    fn enter(&mut self, frame_size: u32, parameters: impl Iterator<Item = Kind>) {
        self.frame_size = frame_size;
        self.a.push(RBP);
        self.a.mov(S64, RBP, RSP);
        if frame_size != 0 {
            self.a.sub_imm(S64, RSP, frame_size.min(UNCHECKED_FRAME_SIZE) as i32);
        }
        self.store_parameters(parameters);
    }

    fn poll(&mut self, budget: Option<u32>, slow: Label) {
        let mut end = RSP;
        if self.frame_size > UNCHECKED_FRAME_SIZE {
            end = RAX;
            self.a.lea(S64, end, slot(-(self.frame_size as i32)));
        }
        self.a.cmp(S64, end, thread_word(thread::STACK_LIMIT_OFFSET));
        self.a.jcc(Cond::BelowEqual, slow);
        if let Some(budget) = budget {
            self.a.unary(Unary::Dec, S32, low(budget));
            self.a.jcc(Cond::Sign, slow);
        }
    }

    fn jump_if_hooked(&mut self, mark: u32, hook: thread::Hook, target: Label) {
        self.a.movzx(Size::S8, RAX, low(mark));
        self.a.alu(Alu::Or, Size::S8, RAX, thread_word(hook.offset()));
        self.a.jcc(Cond::NotEqual, target);
    }

    fn complete_frame(&mut self) {
        if self.frame_size > UNCHECKED_FRAME_SIZE {
            self.reset_stack_pointer();
        }
    }

    fn leave(&mut self) {
        self.a.leave();
        self.a.ret();
    }

    fn load(&mut self, kind: Kind, dst: Reg, src: Operand) {
        if dst.0 >= FIRST_XMM { self.load_xmm(kind, xmm(dst), src) } else { self.load_gpr(size(kind), gpr(dst), src) }
    }

    fn store(&mut self, kind: Kind, offset: i32, src: Operand) {
        self.store_to(size(kind), slot(offset), src);
    }

    fn increment(&mut self, offset: i32, by: i32) {
        self.a.add_imm(S32, slot(offset), by);
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind, left: Reg, right: Operand) {
        if kind.is_floating() {
            let op = match op {
                BinaryOp::Add => FloatOp::Add,
                BinaryOp::Sub => FloatOp::Sub,
                BinaryOp::Mul => FloatOp::Mul,
                BinaryOp::Div => FloatOp::Div,
                _ => unreachable!("{op:?} on floating-point numbers"),
            };
            let right = self.float_source(kind, right, XMM0);
            return self.a.float(op, precision(kind), xmm(left), xmm(left), right);
        }
        let (size, left) = (size(kind), gpr(left));
        match op {
            BinaryOp::Add => self.alu(Alu::Add, size, left, right),
            BinaryOp::Sub => self.alu(Alu::Sub, size, left, right),
            BinaryOp::And => self.alu(Alu::And, size, left, right),
            BinaryOp::Or => self.alu(Alu::Or, size, left, right),
            BinaryOp::Xor => self.alu(Alu::Xor, size, left, right),
            BinaryOp::Shl => self.shift(Shift::Shl, size, left, right),
            BinaryOp::Shr => self.shift(Shift::Sar, size, left, right),
            BinaryOp::UShr => self.shift(Shift::Shr, size, left, right),
            BinaryOp::Div => self.divide(size, left, right, RAX),
            BinaryOp::Rem => self.divide(size, left, right, RDX),
            BinaryOp::Mul => match right {
                Operand::Const(bits) if i32::try_from(bits).is_ok() => self.a.imul_imm(size, left, left, bits as i32),
                _ => {
                    let right = self.int_source(size, right, RCX);
                    self.a.imul(size, left, right);
                }
            },
        }
    }

    fn negate(&mut self, kind: Kind, value: Reg) {
        if !kind.is_floating() {
            return self.a.unary(Unary::Neg, size(kind), gpr(value));
        }
        let sign = if kind == Kind::Float { i32::MIN.into() } else { i64::MIN };
        self.load_xmm(kind, XMM0, Operand::Const(sign));
        self.a.simd3(ops::XORPS, xmm(value), xmm(value), XMM0);
    }

    fn convert(&mut self, from: Kind, to: Kind, dst: Reg, src: Reg) {
        match (from.is_floating(), to.is_floating()) {
            (false, false) => self.a.movsx(size(to), S32, gpr(dst), gpr(src)),
            (false, true) => self.a.int_to_float(precision(to), size(from), xmm(dst), gpr(src)),
            (true, false) => emit::float_to_int(&mut self.a, size(to), precision(from), gpr(dst), xmm(src), XMM0),
            (true, true) => self.a.convert_precision(precision(from), xmm(dst), xmm(src)),
        }
    }

    fn narrow(&mut self, element: Element, value: Reg) {
        let value = gpr(value);
        match element {
            Element::Boolean => self.a.and_imm(S32, value, 1),
            Element::Char => self.a.movzx(S16, value, value),
            _ => self.a.movsx(S32, self.width(element), value, value),
        }
    }

    fn narrow_for_array(&mut self, array: Reg, boolean_array: layout::ClassId, value: Reg) {
        let is_bytes = self.a.new_label();
        self.a.cmp_imm(S32, at(gpr(array), header::CLASS_OFFSET), boolean_array.get() as i32);
        self.a.jcc_short(Cond::NotEqual, is_bytes);
        self.narrow(Element::Boolean, value);
        self.a.bind(is_bytes);
    }

    fn compare(&mut self, test: Test) {
        let greater = self.test(Test { condition: Condition::Gt, ..test });
        self.a.setcc(greater, RAX);
        let less = self.test(Test { condition: Condition::Lt, ..test });
        self.a.setcc(less, RCX);
        self.a.sub(S8, RAX, RCX);
        self.a.movsx(S32, S8, RAX, RAX);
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
        let holds = self.test(test);
        let Some(counter) = counter else { return self.a.jcc(holds, target) };
        let otherwise = self.a.new_label();
        self.a.jcc_short(holds.negate(), otherwise);
        self.count(counter);
        self.a.jmp(target);
        self.a.bind(otherwise);
    }

    fn count(&mut self, counter: u32) {
        self.a.unary(Unary::Inc, S32, low(counter));
    }

    fn jump_table(&mut self, key: Operand, first_key: i32, targets: &[Label], counters: Option<u32>) {
        let table = self.a.new_label();
        self.load_gpr(S32, RAX, key);
        self.a.sub_imm(S32, RAX, first_key);
        self.a.mov_imm32(RCX, targets.len() as i32 - 1);
        self.a.cmp(S32, RAX, RCX);
        self.a.cmov(Cond::Above, S32, RAX, RCX);
        if let Some(counters) = counters {
            self.a.unary(Unary::Inc, S32, Mem::scaled(RAX, 4, counters as i32));
        }
        self.a.load(S32, RAX, Mem::label_indexed(table, RAX, 4));
        self.a.jmp_indirect(RAX);
        self.a.bind(table);
        targets.iter().for_each(|&target| self.a.label_address32(target));
    }

    fn check_bounds(&mut self, array: Reg, index: Operand, outside: Label) {
        let length = at(gpr(array), array::LENGTH_OFFSET);
        match index {
            Operand::Const(index) => self.a.cmp_imm(S32, length, index as i32),
            _ => {
                let index = self.in_gpr(S32, index, R10);
                self.a.alu_store(Alu::Cmp, S32, length, index);
            }
        }
        self.a.jcc(Cond::BelowEqual, outside);
    }

    fn read_ordered(&mut self, element: Element, dst: Reg, address: Address, _: Order) {
        let src = self.memory(element, address);
        match element {
            Element::Int | Element::Long => self.a.load(self.width(element), gpr(dst), src),
            Element::Boolean | Element::Char => self.a.movzx(self.width(element), gpr(dst), src),
            Element::Byte | Element::Short => self.a.movsx(S32, self.width(element), gpr(dst), src),
            Element::Float | Element::Double => self.a.load_float(precision(element.kind()), xmm(dst), src),
            Element::Reference => emit::load_reference(&mut self.a, self.settings.geometry.references, gpr(dst), src),
        }
    }

    fn write_ordered(&mut self, element: Element, address: Address, value: Operand, order: Order) {
        let dst = self.memory(element, address);
        if element != Element::Reference || value == Operand::Const(0) {
            self.store_to(self.width(element), dst, value);
        } else {
            let value = self.in_gpr(S64, value, RCX);
            emit::store_reference(&mut self.a, self.settings.geometry, dst, value, RCX);
        }
        if order == Order::Volatile {
            self.a.store_load_fence();
        }
    }

    fn fence(&mut self, fence: Fence) {
        if fence == Fence::Full {
            self.a.store_load_fence();
        }
    }

    fn check_type(&mut self, helper: Helper, object: Operand, record: u32) {
        self.load_gpr(S64, RAX, object);
        self.a.mov_imm32(RDX, record as i32);
        self.a.call_abs(self.stubs.baseline.helpers[helper as usize] as usize);
    }

    fn call(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) -> u32 {
        self.emit_call(callee, arguments)
    }
}
