//! Scalar floating point.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatBinary {
    Mul,
    Div,
    Add,
    Sub,
    /// These two are Java's, for NaN and -0.0 too.
    Max,
    Min,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatUnary {
    Abs = 1,
    Neg = 2,
    Sqrt = 3,
    ToSingle = 4,
    ToDouble = 5,
    Rint = 8,
    Ceil = 9,
    Floor = 10,
}

impl Assembler {
    fn scalar(&mut self, opcode: u32, precision: Size, dst: u32, src: u32) {
        self.word(opcode | u32::from(precision == S64) << 22 | src << 5 | dst);
    }

    pub fn float(&mut self, op: FloatBinary, precision: Size, dst: Vr, left: Vr, right: Vr) {
        self.scalar(0x1e20_0800 | (op as u32) << 12 | right.code() << 16, precision, dst.code(), left.code());
    }

    /// The precision is that of the source.
    pub fn float_unary(&mut self, op: FloatUnary, precision: Size, dst: Vr, src: Vr) {
        self.scalar(0x1e20_4000 | (op as u32) << 15, precision, dst.code(), src.code());
    }

    pub fn fmadd(&mut self, precision: Size, dst: Vr, [left, right]: [Vr; 2], sum: Vr) {
        self.scalar(0x1f00_0000 | right.code() << 16 | sum.code() << 10, precision, dst.code(), left.code());
    }

    pub fn fcmp(&mut self, precision: Size, left: Vr, right: Vr) {
        self.scalar(0x1e20_2000 | right.code() << 16, precision, 0, left.code());
    }

    pub fn fcsel(&mut self, cond: Cond, precision: Size, dst: Vr, then: Vr, otherwise: Vr) {
        self.scalar(0x1e20_0c00 | otherwise.code() << 16 | (cond as u32) << 12, precision, dst.code(), then.code());
    }

    pub fn int_to_float(&mut self, precision: Size, from: Size, dst: Vr, src: Gpr) {
        self.scalar(0x1e22_0000 | from.sf(), precision, dst.code(), src.code());
    }

    /// Saturates and takes NaN to zero, as Java does.
    pub fn float_to_int(&mut self, to: Size, precision: Size, dst: Gpr, src: Vr) {
        self.scalar(0x1e38_0000 | to.sf(), precision, dst.code(), src.code());
    }

    /// Copies the bits, and clears the rest of the register.
    pub fn move_to_vector(&mut self, size: Size, dst: Vr, src: Gpr) {
        self.scalar(0x1e27_0000 | size.sf(), size, dst.code(), src.code());
    }

    pub fn move_from_vector(&mut self, size: Size, dst: Gpr, src: Vr) {
        self.scalar(0x1e26_0000 | size.sf(), size, dst.code(), src.code());
    }
}
