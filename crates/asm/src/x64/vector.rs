//! Encodes the descriptors of `ops` as SSE, VEX or EVEX instructions.

use super::encode::{Head, Imm, Legacy};
use super::operands::ABSENT;
use super::{AnyReg, Assembler, KReg, Rm, Size, Xmm};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum VecLen {
    L128,
    L256,
    L512,
}

impl VecLen {
    /// The shortest register that holds `bytes`.
    pub const fn holding(bytes: u32) -> VecLen {
        match bytes {
            0..=16 => VecLen::L128,
            17..=32 => VecLen::L256,
            _ => VecLen::L512,
        }
    }

    pub const fn bytes(self) -> u32 {
        16 << self as u32
    }
}

/// How much memory an instruction touches, which is EVEX's unit for one-byte displacements.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Span {
    /// The vector's length, shifted right by this much.
    Part(u8),
    /// Two to this power.
    Fixed(u8),
}

/// One vector instruction, in all its encodings. See `ops`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct VecOp {
    opcode: u8,
    /// 1 for 0F, 2 for 0F38, 3 for 0F3A.
    map: u8,
    /// 0 for none, 1 for 66, 2 for F3, 3 for F2.
    prefix: u8,
    vex_w: bool,
    evex_w: bool,
    has_vex: bool,
    has_evex: bool,
    span: Span,
    /// What ModRM's register field holds, if it extends the opcode.
    extension: Option<u8>,
}

impl VecOp {
    /// An instruction as the manuals write it: `new(0x66, 0x0f38_40)`. It has W0 and a full-width memory operand.
    pub const fn new(prefix: u8, opcode: u32) -> VecOp {
        VecOp {
            opcode: opcode as u8,
            map: match opcode >> 8 {
                0x0f => 1,
                0x0f38 => 2,
                0x0f3a => 3,
                _ => panic!("unknown opcode map"),
            },
            prefix: match prefix {
                0 => 0,
                0x66 => 1,
                0xf3 => 2,
                0xf2 => 3,
                _ => panic!("unknown prefix"),
            },
            vex_w: false,
            evex_w: false,
            has_vex: true,
            has_evex: true,
            span: Span::Part(0),
            extension: None,
        }
    }

    /// W1 in every encoding.
    pub const fn w1(self) -> VecOp {
        self.wide_if(true)
    }

    pub const fn wide_if(self, wide: bool) -> VecOp {
        VecOp { vex_w: wide, evex_w: wide, ..self }
    }

    /// W1 in EVEX only, as is usual for 64-bit lanes.
    pub const fn evex_w1(self) -> VecOp {
        VecOp { evex_w: true, ..self }
    }

    pub const fn evex_only(self) -> VecOp {
        VecOp { has_vex: false, ..self }
    }

    pub const fn no_evex(self) -> VecOp {
        VecOp { has_evex: false, ..self }
    }

    /// The memory operand is `bytes` long, whatever the vector's length.
    pub const fn mem(self, bytes: u8) -> VecOp {
        VecOp { span: Span::Fixed(bytes.trailing_zeros() as u8), ..self }
    }

    /// The memory operand is the vector's length divided by `divisor`.
    pub const fn part(self, divisor: u8) -> VecOp {
        VecOp { span: Span::Part(divisor.trailing_zeros() as u8), ..self }
    }

    /// The manuals' `/digit`. The destination of such an instruction goes in `vvvv`.
    pub const fn digit(self, digit: u8) -> VecOp {
        VecOp { extension: Some(digit), ..self }
    }

    /// How long the memory operand is.
    pub const fn memory_bytes(self, len: VecLen) -> u32 {
        match self.span {
            Span::Part(shift) => len.bytes() >> shift,
            Span::Fixed(shift) => 1 << shift,
        }
    }

    pub const fn has_digit(self) -> bool {
        self.extension.is_some()
    }

    pub const fn needs_evex(self) -> bool {
        !self.has_vex
    }

    pub const fn allows_evex(self) -> bool {
        self.has_evex
    }
}

/// What only EVEX can say. The default says nothing, and so lets the encoder choose VEX.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Evex {
    /// The lanes to write; k0 stands for all.
    pub mask: KReg,
    /// Lanes outside the mask become zero instead of keeping their value.
    pub zeroing: bool,
    /// The memory operand is one 32-bit or 64-bit element, used in every lane.
    pub broadcast: bool,
}

impl Evex {
    pub const NONE: Evex = Evex { mask: KReg(0), zeroing: false, broadcast: false };
    pub const BROADCAST: Evex = Evex { broadcast: true, ..Evex::NONE };

    pub const fn merging(mask: KReg) -> Evex {
        Evex { mask, ..Evex::NONE }
    }

    pub const fn zeroing(mask: KReg) -> Evex {
        Evex { mask, zeroing: true, broadcast: false }
    }
}

impl Assembler {
    /// The SSE form: `reg = reg op rm`. For a store, `rm` is the destination.
    pub fn sse(&mut self, op: VecOp, reg: impl Into<AnyReg>, rm: impl Into<Rm>) {
        self.sse_form(op, reg.into().0, rm.into(), Imm::NONE);
    }

    /// The SSE form with an immediate. If the opcode has a digit, `rm` is the only operand that counts.
    pub fn sse_imm(&mut self, op: VecOp, reg: impl Into<AnyReg>, rm: impl Into<Rm>, imm: u8) {
        self.sse_form(op, reg.into().0, rm.into(), Imm::byte(imm));
    }

    fn sse_form(&mut self, op: VecOp, reg: u8, rm: Rm, imm: Imm) {
        debug_assert!(op.has_vex && reg < 16);
        let opcode = [0, 0x0f00, 0x0f_3800, 0x0f_3a00][usize::from(op.map)] | u32::from(op.opcode);
        let form = Legacy::new(if op.vex_w { Size::S64 } else { Size::S32 }, opcode);
        self.integer(
            form.prefixed([0, 0x66, 0xf3, 0xf2][usize::from(op.prefix)]),
            op.extension.unwrap_or(reg),
            rm,
            imm,
        );
    }

    /// `reg = op(rm)`. For a store or an extraction, `rm` is the destination.
    pub fn vop2(&mut self, op: VecOp, len: VecLen, reg: impl Into<AnyReg>, rm: impl Into<Rm>) {
        self.vop(op, len, [reg.into(), AnyReg(0)], rm.into(), None, Evex::NONE);
    }

    /// `reg = op(rm, imm)`. For an extraction, `rm` is the destination.
    pub fn vop2_imm(&mut self, op: VecOp, len: VecLen, reg: impl Into<AnyReg>, rm: impl Into<Rm>, imm: u8) {
        self.vop(op, len, [reg.into(), AnyReg(0)], rm.into(), Some(imm), Evex::NONE);
    }

    /// `dst = left op right`
    pub fn vop3(
        &mut self,
        op: VecOp,
        len: VecLen,
        dst: impl Into<AnyReg>,
        left: impl Into<AnyReg>,
        right: impl Into<Rm>,
    ) {
        self.vop(op, len, [dst.into(), left.into()], right.into(), None, Evex::NONE);
    }

    /// `dst = op(left, right, imm)`
    pub fn vop3_imm(
        &mut self,
        op: VecOp,
        len: VecLen,
        dst: impl Into<AnyReg>,
        left: Xmm,
        right: impl Into<Rm>,
        imm: u8,
    ) {
        self.vop(op, len, [dst.into(), left.into()], right.into(), Some(imm), Evex::NONE);
    }

    /// The variable blends, whose fourth register is in the immediate.
    pub fn vop4(&mut self, op: VecOp, len: VecLen, dst: Xmm, left: Xmm, right: impl Into<Rm>, selector: Xmm) {
        self.vop3_imm(op, len, dst, left, right, selector.0 << 4);
    }

    /// The general form: ModRM's register, `vvvv` (register 0 if unused), and ModRM's other operand.
    /// It is encoded with VEX unless something needs EVEX.
    pub fn vop(&mut self, op: VecOp, len: VecLen, [reg, vvvv]: [AnyReg; 2], rm: Rm, imm: Option<u8>, evex: Evex) {
        let (reg, vvvv) = op.extension.map_or((reg.0, vvvv.0), |digit| (digit, reg.0));
        let imm = imm.map_or(Imm::NONE, Imm::byte);
        let (rm_high, index_high) = match rm {
            Rm::Reg(register) => (register >> 4, 0),
            Rm::Mem(mem) => (0, u8::from(mem.index != ABSENT && mem.index >= 16)),
        };
        let high_register = (reg | vvvv) >> 4 | rm_high | index_high != 0;
        if op.has_vex && len != VecLen::L512 && !high_register && evex == Evex::NONE {
            return self.vex(op, len, reg, vvvv, rm, imm);
        }
        assert!(op.has_evex, "{op:?} has no EVEX form");
        let extensions = (reg >> 1 & 4) | rm.extension_bits() | rm_high << 1;
        let options = u8::from(evex.zeroing) << 7 | (len as u8) << 5 | u8::from(evex.broadcast) << 4 | evex.mask.0;
        // The three bytes after the escape, by the manual's names. Bits of register numbers are stored inverted.
        let p0 = !(extensions << 5 | reg & 0x10) & 0xf0 | op.map;
        let p1 = u8::from(op.evex_w) << 7 | (!vvvv & 15) << 3 | 4 | op.prefix;
        let p2 = options | ((vvvv >> 4 | index_high) ^ 1) << 3;
        let head = Head::EMPTY.then(0x62).then(p0).then(p1).then(p2).then(op.opcode);
        let disp_shift = match op.span {
            _ if evex.broadcast => 2 + u8::from(op.evex_w),
            Span::Part(shift) => 4 + len as u8 - shift,
            Span::Fixed(shift) => shift,
        };
        self.with_modrm(head, reg, rm, disp_shift.into(), imm);
    }

    pub(super) fn vex(&mut self, op: VecOp, len: VecLen, reg: u8, vvvv: u8, rm: Rm, imm: Imm) {
        let extensions = (reg >> 1 & 4) | rm.extension_bits();
        let last = (!vvvv & 15) << 3 | (len as u8) << 2 | op.prefix;
        let head = if extensions & 3 == 0 && op.map == 1 && !op.vex_w {
            Head::EMPTY.then(0xc5).then(!extensions << 5 & 0x80 | last)
        } else {
            Head::EMPTY.then(0xc4).then(!extensions << 5 | op.map).then(u8::from(op.vex_w) << 7 | last)
        };
        self.with_modrm(head.then(op.opcode), reg, rm, 0, imm);
    }
}
