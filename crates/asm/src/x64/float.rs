//! Scalar floating point and 128-bit operations, in VEX form if the CPU has AVX and in SSE form if not.

use super::VecLen::L128;
use super::{AnyReg, Assembler, Gpr, Mem, Rm, Size, VecLen, VecOp, Xmm, ops};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    /// The scalar instruction with this opcode.
    const fn scalar(self, opcode: u32) -> VecOp {
        match self {
            Precision::Single => VecOp::new(0xf3, opcode).mem(4),
            Precision::Double => VecOp::new(0xf2, opcode).mem(8).evex_w1(),
        }
    }

    pub const fn pick(self, single: VecOp, double: VecOp) -> VecOp {
        match self {
            Precision::Single => single,
            Precision::Double => double,
        }
    }
}

/// `Min` and `Max` are the CPU's, which differ from Java's for NaN and zeros.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatOp {
    Add = 0x58,
    Mul = 0x59,
    Sub = 0x5c,
    Min = 0x5d,
    Div = 0x5e,
    Max = 0x5f,
}

impl Assembler {
    /// `reg = op(rm)`, or a store to `rm`.
    pub fn simd2(&mut self, op: VecOp, reg: impl Into<AnyReg>, rm: impl Into<Rm>) {
        if self.features.avx { self.vop2(op, L128, reg, rm) } else { self.sse(op, reg, rm) }
    }

    /// `reg = op(rm, imm)`, or an extraction to `rm`.
    pub fn simd2_imm(&mut self, op: VecOp, reg: impl Into<AnyReg>, rm: impl Into<Rm>, imm: u8) {
        if self.features.avx { self.vop2_imm(op, L128, reg, rm, imm) } else { self.sse_imm(op, reg, rm, imm) }
    }

    /// `dst = left op right`. Without AVX, `dst` may be `right` only if it is `left` too.
    pub fn simd3(&mut self, op: VecOp, dst: Xmm, left: Xmm, right: impl Into<Rm>) {
        if self.features.avx {
            return self.vop3(op, L128, dst, left, right);
        }
        self.move_xmm(dst, left);
        self.sse(op, dst, right);
    }

    /// `dst = op(left, right, imm)`. Without AVX, `dst` may be `right` only if it is `left` too.
    pub fn simd3_imm(&mut self, op: VecOp, dst: Xmm, left: Xmm, right: impl Into<Rm>, imm: u8) {
        if self.features.avx {
            return self.vop3_imm(op, L128, dst, left, right, imm);
        }
        self.move_xmm(dst, left);
        self.sse_imm(op, dst, right, imm);
    }

    /// Copies 128 bits, unless the registers are the same.
    pub fn move_xmm(&mut self, dst: Xmm, src: Xmm) {
        if dst != src {
            self.simd2(ops::MOVAPS, dst, src);
        }
    }

    pub fn zero_xmm(&mut self, dst: Xmm) {
        self.simd3(ops::XORPS, dst, dst, dst);
    }

    pub fn load_float(&mut self, precision: Precision, dst: Xmm, src: Mem) {
        self.simd2(precision.scalar(0x0f10), dst, src);
    }

    pub fn store_float(&mut self, precision: Precision, dst: Mem, src: Xmm) {
        self.simd2(precision.scalar(0x0f11), src, dst);
    }

    /// Loads 4, 8, 16, 32 or 64 bytes, at any alignment.
    pub fn load_vector(&mut self, bytes: u32, dst: Xmm, src: Mem) {
        match bytes {
            4 => self.load_float(Precision::Single, dst, src),
            8 => self.load_float(Precision::Double, dst, src),
            16 => self.simd2(ops::MOVUPS, dst, src),
            _ => self.vop2(ops::MOVUPS, VecLen::holding(bytes), dst, src),
        }
    }

    /// Stores 4, 8, 16, 32 or 64 bytes, at any alignment.
    pub fn store_vector(&mut self, bytes: u32, dst: Mem, src: Xmm) {
        match bytes {
            4 => self.store_float(Precision::Single, dst, src),
            8 => self.store_float(Precision::Double, dst, src),
            16 => self.simd2(ops::MOVUPS_STORE, src, dst),
            _ => self.vop2(ops::MOVUPS_STORE, VecLen::holding(bytes), src, dst),
        }
    }

    /// `movd` or `movq` into a vector register.
    pub fn move_to_xmm(&mut self, size: Size, dst: Xmm, src: Gpr) {
        self.simd2(ops::MOVD.wide_if(size == Size::S64), dst, src);
    }

    /// `movd` or `movq` out of a vector register.
    pub fn move_from_xmm(&mut self, size: Size, dst: Gpr, src: Xmm) {
        self.simd2(ops::MOVD_STORE.wide_if(size == Size::S64), src, dst);
    }

    /// `dst = left op right`. Without AVX, `dst` may be `right` only if it is `left` too.
    pub fn float(&mut self, op: FloatOp, precision: Precision, dst: Xmm, left: Xmm, right: impl Into<Rm>) {
        self.simd3(precision.scalar(0x0f00 | op as u32), dst, left, right);
    }

    /// An operation that keeps the upper lanes of its first source. Taking those from `src` avoids waiting for `dst`.
    fn merging(&mut self, op: VecOp, dst: Xmm, src: Xmm) {
        self.simd3(op, dst, src, src);
    }

    pub fn sqrt(&mut self, precision: Precision, dst: Xmm, src: Xmm) {
        self.merging(precision.scalar(0x0f51), dst, src);
    }

    /// Converts from precision `from` to the other one.
    pub fn convert_precision(&mut self, from: Precision, dst: Xmm, src: Xmm) {
        self.merging(from.scalar(0x0f5a), dst, src);
    }

    /// `ucomiss` or `ucomisd`: sets the flags as an unsigned comparison does; NaN sets zero, parity and carry.
    pub fn compare_float(&mut self, precision: Precision, left: Xmm, right: impl Into<Rm>) {
        self.simd2(precision.pick(ops::UCOMISS, ops::UCOMISD), left, right);
    }

    /// `cvtsi2ss` or `cvtsi2sd`, after clearing `dst` so that nothing waits for its old value.
    pub fn int_to_float(&mut self, to: Precision, from: Size, dst: Xmm, src: impl Into<Rm>) {
        self.zero_xmm(dst);
        self.simd3(to.scalar(0x0f2a).wide_if(from == Size::S64).mem(from.bytes() as u8), dst, dst, src);
    }

    /// `cvttss2si` or `cvttsd2si`: NaN and values out of range give the smallest integer.
    pub fn truncate_to_int(&mut self, to: Size, from: Precision, dst: Gpr, src: impl Into<Rm>) {
        self.simd2(from.scalar(0x0f2c).wide_if(to == Size::S64), dst, src);
    }
}
