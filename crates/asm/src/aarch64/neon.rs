//! Vector instructions.

use super::*;

/// The size of a lane, and whether an instruction works on 16 bytes or on 8.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Lanes {
    pub size: Size,
    pub is_wide: bool,
}

impl Lanes {
    /// For a vector of this many bytes. Most instructions cannot have a single lane, and then work on two.
    pub const fn of(size: Size, bytes: u32) -> Lanes {
        Lanes { size, is_wide: bytes > 8 || matches!(size, S64) }
    }

    const fn q(self) -> u32 {
        (self.is_wide as u32) << 30
    }
}

/// An instruction on registers alone.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    opcode: u32,
    /// The bits of the lane size that it encodes.
    size_mask: u32,
}

macro_rules! ops {
    ($($size_mask:literal: { $($name:ident = $opcode:literal),* })*) => {
        $($(pub const $name: Op = Op { opcode: $opcode, size_mask: $size_mask };)*)*
        pub const ALL: &[(&str, Op)] = &[$($((stringify!($name), $name),)*)*];
    };
}

// An instruction that widens or narrows takes the integer lanes of the narrow side, or the floating-point ones of the
// wide.
ops! {
    0: {
        AND = 0x0e20_1c00, BIC = 0x0e60_1c00, ORR = 0x0ea0_1c00, EOR = 0x2e20_1c00, BSL = 0x2e60_1c00, BIT = 0x2ea0_1c00,
        BIF = 0x2ee0_1c00, TBL = 0x0e00_0000, MVN = 0x2e20_5800, CNT = 0x0e20_5800, RBIT = 0x2e60_5800,
        REV16 = 0x0e20_1800, REV32 = 0x2e20_0800, REV64 = 0x0e20_0800
    }
    3: {
        ADD = 0x0e20_8400, SUB = 0x2e20_8400, MUL = 0x0e20_9c00, SMIN = 0x0e20_6c00, SMAX = 0x0e20_6400,
        UMIN = 0x2e20_6c00, UMAX = 0x2e20_6400, SQADD = 0x0e20_0c00, SQSUB = 0x0e20_2c00, UQADD = 0x2e20_0c00,
        UQSUB = 0x2e20_2c00, SSHL = 0x0e20_4400, USHL = 0x2e20_4400, CMEQ = 0x2e20_8c00, CMGT = 0x0e20_3400,
        CMGE = 0x0e20_3c00, CMHI = 0x2e20_3400, CMHS = 0x2e20_3c00, ADDP = 0x0e20_bc00, ZIP1 = 0x0e00_3800,
        NEG = 0x2e20_b800, ABS = 0x0e20_b800, CLZ = 0x2e20_4800, UADDLP = 0x2e20_2800, XTN = 0x0e21_2800,
        SQXTN = 0x0e21_4800, ADDV = 0x0e31_b800
    }
    1: {
        FADD = 0x0e20_d400, FSUB = 0x0ea0_d400, FMUL = 0x2e20_dc00, FDIV = 0x2e20_fc00, FMIN = 0x0ea0_f400,
        FMAX = 0x0e20_f400, FMLA = 0x0e20_cc00, FCMEQ = 0x0e20_e400, FCMGE = 0x2e20_e400, FCMGT = 0x2ea0_e400,
        FNEG = 0x2ea0_f800, FABS = 0x0ea0_f800, FSQRT = 0x2ea1_f800, FRINTM = 0x0e21_9800, FRINTP = 0x0ea1_8800,
        FRINTN = 0x0e21_8800, SCVTF = 0x0e21_d800, FCVTZS = 0x0ea1_b800, FCVTL = 0x0e21_7800, FCVTN = 0x0e21_6800
    }
}

/// The field that names one lane.
fn lane_field(size: Size, lane: u8) -> u32 {
    (u32::from(lane) << 1 | 1) << (size as u32) << 16
}

impl Assembler {
    fn vector(&mut self, opcode: u32, dst: u32, src: u32) {
        self.word(opcode | src << 5 | dst);
    }

    pub fn neon3(&mut self, op: Op, lanes: Lanes, dst: Vr, left: Vr, right: Vr) {
        let size = (lanes.size as u32 & op.size_mask) << 22;
        self.vector(op.opcode | lanes.q() | size | right.code() << 16, dst.code(), left.code());
    }

    pub fn neon2(&mut self, op: Op, lanes: Lanes, dst: Vr, src: Vr) {
        self.neon3(op, lanes, dst, src, V0);
    }

    /// Copies a whole register, unless it is in place.
    pub fn move_vector(&mut self, dst: Vr, src: Vr) {
        if dst != src {
            self.neon3(ORR, Lanes::of(S8, 16), dst, src, src);
        }
    }

    pub fn zero_vector(&mut self, dst: Vr) {
        self.word(0x6f00_e400 | dst.code());
    }

    /// The count is less than a lane's width.
    pub fn shift_lanes(&mut self, op: Shift, lanes: Lanes, dst: Vr, src: Vr, count: u32) {
        let (opcode, amount) = match op {
            _ if op == Shift::Lsl || count == 0 => (0x0f00_5400, lanes.size.bits() + count),
            Shift::Asr => (0x0f00_0400, 2 * lanes.size.bits() - count),
            Shift::Lsr => (0x2f00_0400, 2 * lanes.size.bits() - count),
            _ => unreachable!("no instruction rotates lanes"),
        };
        self.vector(opcode | lanes.q() | amount << 16, dst.code(), src.code());
    }

    /// Doubles the width of the lanes in the first eight bytes.
    pub fn widen_lanes(&mut self, is_signed: bool, from: Size, dst: Vr, src: Vr) {
        self.vector(0x0f00_a400 | u32::from(!is_signed) << 29 | from.bits() << 16, dst.code(), src.code());
    }

    pub fn broadcast(&mut self, lanes: Lanes, dst: Vr, src: Gpr) {
        self.vector(0x0e00_0c00 | lanes.q() | lane_field(lanes.size, 0), dst.code(), src.code());
    }

    pub fn broadcast_lane(&mut self, lanes: Lanes, dst: Vr, src: Vr, lane: u8) {
        self.vector(0x0e00_0400 | lanes.q() | lane_field(lanes.size, lane), dst.code(), src.code());
    }

    pub fn insert(&mut self, size: Size, dst: Vr, lane: u8, src: Gpr) {
        self.vector(0x4e00_1c00 | lane_field(size, lane), dst.code(), src.code());
    }

    pub fn insert_lane(&mut self, size: Size, dst: Vr, lane: u8, src: Vr, src_lane: u8) {
        let from = u32::from(src_lane) << (size as u32) << 11;
        self.vector(0x6e00_0400 | lane_field(size, lane) | from, dst.code(), src.code());
    }

    /// A lane of one or two bytes is extended to 32 bits.
    pub fn extract_lane(&mut self, is_signed: bool, size: Size, dst: Gpr, src: Vr, lane: u8) {
        let opcode = if is_signed && size < S32 { 0x0e00_2c00 } else { 0x0e00_3c00 | size.sf() >> 1 };
        self.vector(opcode | lane_field(size, lane), dst.code(), src.code());
    }

    /// The bytes of `low` and then `high`, which have 8 or 16 each, from `offset` on.
    pub fn slide(&mut self, bytes: u32, dst: Vr, low: Vr, high: Vr, offset: u8) {
        let opcode = 0x2e00_0000 | Lanes::of(S8, bytes).q() | high.code() << 16 | u32::from(offset) << 11;
        self.vector(opcode, dst.code(), low.code());
    }
}
