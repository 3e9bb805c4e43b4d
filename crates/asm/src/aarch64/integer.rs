//! Integer arithmetic, at `S32` or `S64`.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum Alu {
    Add = 0x0b00_0000,
    Adds = 0x2b00_0000,
    Sub = 0x4b00_0000,
    Subs = 0x6b00_0000,
    And = 0x0a00_0000,
    Ands = 0x6a00_0000,
    Orr = 0x2a00_0000,
    Eor = 0x4a00_0000,
    /// These three invert their second operand.
    Bic = 0x0a20_0000,
    Orn = 0x2a20_0000,
    Eon = 0x4a20_0000,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum Binary {
    Udiv = 0x1ac0_0800,
    Sdiv = 0x1ac0_0c00,
    Mul = 0x1b00_7c00,
    /// These two only at `S64`.
    Smulh = 0x1b40_7c00,
    Umulh = 0x1bc0_7c00,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unary {
    Rbit,
    Rev,
    Clz,
}

/// What a conditional selection does to its second operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum Choice {
    Plain = 0x1a80_0000,
    Incremented = 0x1a80_0400,
    Inverted = 0x5a80_0000,
    Negated = 0x5a80_0400,
}

/// The fields N, immr and imms for a run of ones, rotated and repeated.
fn bit_pattern(size: Size, value: i64) -> Option<u32> {
    let value = if size == S64 { value as u64 } else { u64::from(value as u32) * 0x1_0000_0001 };
    if value == 0 || value == u64::MAX {
        return None;
    }
    let start = (value & !value.rotate_left(1)).trailing_zeros();
    let run = value.rotate_right(start);
    let ones = run.trailing_ones();
    let period = ones + (run >> ones).trailing_zeros().min(64 - ones);
    let repeats = period.is_power_of_two() && value.rotate_right(period) == value;
    let (rotation, length) = (start.wrapping_neg() & (period - 1), ((period << 1).wrapping_neg() | (ones - 1)) & 63);
    repeats.then_some(u32::from(period == 64) << 12 | rotation << 6 | length)
}

impl Alu {
    fn is_arithmetic(self) -> bool {
        self as u32 & 1 << 24 != 0
    }

    /// The instruction with this immediate, but for its size and registers.
    fn with_immediate(self, size: Size, value: i64) -> Option<u32> {
        let (opcode, value) = (self as u32 & 0x6000_0000, if size == S64 { value } else { (value as i32).into() });
        if !self.is_arithmetic() {
            let value = if self as u32 & 1 << 21 != 0 { !value } else { value };
            return Some(opcode | 0x1200_0000 | bit_pattern(size, value)? << 10);
        }
        let opcode = opcode ^ u32::from(value < 0) << 30 | 0x1100_0000;
        match value.unsigned_abs() {
            small @ ..0x1000 => Some(opcode | (small as u32) << 10),
            high @ ..0x100_0000 if high & 0xfff == 0 => Some(opcode | 1 << 22 | (high as u32) >> 2),
            _ => None,
        }
    }

    /// Whether one instruction can hold `value`.
    pub fn takes(self, size: Size, value: i64) -> bool {
        self.with_immediate(size, value).is_some()
    }
}

impl Assembler {
    #[inline]
    fn three(&mut self, opcode: u32, size: Size, dst: Gpr, left: Gpr, right: Gpr) {
        self.word(opcode | size.sf() | right.code() << 16 | left.code() << 5 | dst.code());
    }

    pub fn mov(&mut self, size: Size, dst: Gpr, src: Gpr) {
        if dst == SP || src == SP { self.add_imm(size, dst, src, 0) } else { self.alu(Alu::Orr, size, dst, ZR, src) }
    }

    /// In up to four instructions, which keep the flags and use no other register.
    pub fn mov_imm(&mut self, size: Size, dst: Gpr, value: i64) {
        let halves = (0..size.bytes() / 2).map(|index| (index, (value >> (16 * index)) as u16));
        let count = |filler: u16| halves.clone().filter(|half| half.1 != filler).count();
        let filler = if count(u16::MAX) < count(0) { u16::MAX } else { 0 };
        if count(filler) > 1 && Alu::Orr.takes(size, value) {
            return self.alu_imm(Alu::Orr, size, dst, ZR, value);
        }
        let mut needed = halves.clone().filter(|half| half.1 != filler);
        let mut emit = |opcode: u32, (index, half): (u32, u16)| {
            self.word(opcode | size.sf() | index << 21 | u32::from(half) << 5 | dst.code());
        };
        let (index, first) = needed.next().unwrap_or((0, filler));
        emit(if filler == 0 { 0x5280_0000 } else { 0x1280_0000 }, (index, first ^ filler));
        needed.for_each(|half| emit(0x7280_0000, half));
    }

    pub fn alu(&mut self, op: Alu, size: Size, dst: Gpr, left: Gpr, right: Gpr) {
        if dst == SP || left == SP {
            return self.alu_extended(op, size, dst, left, (right, Extend::Uxtx, 0));
        }
        self.three(op as u32, size, dst, left, right);
    }

    pub fn alu_shifted(&mut self, op: Alu, size: Size, dst: Gpr, left: Gpr, (right, shift, count): (Gpr, Shift, u32)) {
        debug_assert!(count < size.bits() && !(op.is_arithmetic() && shift == Shift::Ror) && dst != SP && left != SP);
        self.three(op as u32 | (shift as u32) << 22 | count << 10, size, dst, left, right);
    }

    /// Adds or subtracts an operand that is widened, and shifted left by up to four.
    pub fn alu_extended(
        &mut self,
        op: Alu,
        size: Size,
        dst: Gpr,
        left: Gpr,
        (right, extend, count): (Gpr, Extend, u8),
    ) {
        debug_assert!(op.is_arithmetic() && count <= 4 && left != ZR);
        self.three(op as u32 | 1 << 21 | (extend as u32) << 13 | u32::from(count) << 10, size, dst, left, right);
    }

    pub fn alu_imm(&mut self, op: Alu, size: Size, dst: Gpr, left: Gpr, value: i64) {
        if let Some(opcode) = op.with_immediate(size, value) {
            debug_assert!(left != if op.is_arithmetic() { ZR } else { SP });
            return self.word(opcode | size.sf() | left.code() << 5 | dst.code());
        }
        if matches!(op, Alu::Add | Alu::Sub) && value.unsigned_abs() < 0x100_0000 {
            self.alu_imm(op, size, dst, left, value - value % 0x1000);
            return self.alu_imm(op, size, dst, dst, value % 0x1000);
        }
        assert_ne!(left, SCRATCH, "the immediate needs that register");
        self.mov_imm(size, SCRATCH, value);
        self.alu(op, size, dst, left, SCRATCH);
    }

    pub fn add_imm(&mut self, size: Size, dst: Gpr, left: Gpr, value: i64) {
        self.alu_imm(Alu::Add, size, dst, left, value);
    }

    pub fn cmp(&mut self, size: Size, left: Gpr, right: Gpr) {
        self.alu(Alu::Subs, size, ZR, left, right);
    }

    pub fn cmp_imm(&mut self, size: Size, left: Gpr, value: i64) {
        self.alu_imm(Alu::Subs, size, ZR, left, value);
    }

    pub fn tst_imm(&mut self, size: Size, left: Gpr, mask: i64) {
        self.alu_imm(Alu::Ands, size, ZR, left, mask);
    }

    pub fn binary(&mut self, op: Binary, size: Size, dst: Gpr, left: Gpr, right: Gpr) {
        self.three(op as u32, size, dst, left, right);
    }

    /// `sum + left * right`, or the difference.
    pub fn multiply_add(&mut self, subtracts: bool, size: Size, dst: Gpr, [left, right]: [Gpr; 2], sum: Gpr) {
        self.three(0x1b00_0000 | u32::from(subtracts) << 15 | sum.code() << 10, size, dst, left, right);
    }

    pub fn unary(&mut self, op: Unary, size: Size, dst: Gpr, src: Gpr) {
        let opcode = match op {
            Unary::Rbit => 0,
            Unary::Rev => size as u32,
            Unary::Clz => 4,
        };
        self.three(0x5ac0_0000 | opcode << 10, size, dst, src, X0);
    }

    /// The CPU masks the count.
    pub fn shift(&mut self, op: Shift, size: Size, dst: Gpr, src: Gpr, count: Gpr) {
        self.three(0x1ac0_2000 | (op as u32) << 10, size, dst, src, count);
    }

    /// The count is masked.
    pub fn shift_imm(&mut self, op: Shift, size: Size, dst: Gpr, src: Gpr, count: u32) {
        let count = count & (size.bits() - 1);
        match op {
            Shift::Lsl => self.insert_in_zeros(size, dst, src, count, size.bits() - count),
            Shift::Lsr | Shift::Asr => self.extract(op == Shift::Asr, size, dst, src, count, size.bits() - count),
            Shift::Ror => self.three(0x1380_0000 | size.sf() >> 9 | count << 10, size, dst, src, src),
        }
    }

    fn bit_field(&mut self, is_signed: bool, size: Size, dst: Gpr, src: Gpr, rotation: u32, top: u32) {
        let opcode = 0x1300_0000 | u32::from(!is_signed) << 30 | size.sf() | size.sf() >> 9;
        self.word(opcode | rotation << 16 | top << 10 | src.code() << 5 | dst.code());
    }

    /// The `width` bits from bit `lowest` up, extended.
    pub fn extract(&mut self, is_signed: bool, size: Size, dst: Gpr, src: Gpr, lowest: u32, width: u32) {
        self.bit_field(is_signed, size, dst, src, lowest, lowest + width - 1);
    }

    /// The low `width` bits, moved up to bit `lowest`.
    pub fn insert_in_zeros(&mut self, size: Size, dst: Gpr, src: Gpr, lowest: u32, width: u32) {
        self.bit_field(false, size, dst, src, lowest.wrapping_neg() & (size.bits() - 1), width - 1);
    }

    pub fn choose(&mut self, op: Choice, cond: Cond, size: Size, dst: Gpr, then: Gpr, otherwise: Gpr) {
        self.three(op as u32 | (cond as u32) << 12, size, dst, then, otherwise);
    }

    pub fn cset(&mut self, cond: Cond, dst: Gpr) {
        self.choose(Choice::Incremented, cond.negate(), S32, dst, ZR, ZR);
    }
}
