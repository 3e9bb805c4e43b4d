//! Registers, addresses, operand sizes and conditions.

use crate::Label;

/// A general register, by its hardware number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Gpr(pub u8);

/// A vector register, 0 to 31. The instruction says whether it is used as xmm, ymm or zmm.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Xmm(pub u8);

/// An AVX-512 mask register.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct KReg(pub u8);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);
pub const R9: Gpr = Gpr(9);
pub const R10: Gpr = Gpr(10);
pub const R11: Gpr = Gpr(11);
pub const R12: Gpr = Gpr(12);
pub const R13: Gpr = Gpr(13);
pub const R14: Gpr = Gpr(14);
pub const R15: Gpr = Gpr(15);

pub const XMM0: Xmm = Xmm(0);
pub const XMM1: Xmm = Xmm(1);
pub const XMM2: Xmm = Xmm(2);
pub const XMM3: Xmm = Xmm(3);
pub const XMM4: Xmm = Xmm(4);
pub const XMM5: Xmm = Xmm(5);
pub const XMM6: Xmm = Xmm(6);
pub const XMM7: Xmm = Xmm(7);
pub const XMM8: Xmm = Xmm(8);
pub const XMM9: Xmm = Xmm(9);
pub const XMM10: Xmm = Xmm(10);
pub const XMM11: Xmm = Xmm(11);
pub const XMM12: Xmm = Xmm(12);
pub const XMM13: Xmm = Xmm(13);
pub const XMM14: Xmm = Xmm(14);
pub const XMM15: Xmm = Xmm(15);

/// The width of an integer operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Size {
    S8,
    S16,
    S32,
    S64,
}

impl Size {
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub const fn of_bytes(bytes: u32) -> Size {
        match bytes {
            1 => Size::S8,
            2 => Size::S16,
            4 => Size::S32,
            8 => Size::S64,
            _ => panic!("no integer operand has this size"),
        }
    }
}

/// In `Mem::base` or `Mem::index`: no register.
pub(super) const ABSENT: u8 = 0x40;
/// In `Mem::base`: the displacement is the number of a label.
pub(super) const LABEL: u8 = 0x80;

/// A memory operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Mem {
    pub(super) base: u8,
    pub(super) index: u8,
    pub(super) shift: u8,
    pub(super) disp: i32,
}

impl Mem {
    /// `[base + disp]`
    #[inline]
    pub const fn base(base: Gpr, disp: i32) -> Mem {
        Mem { base: base.0, index: ABSENT, shift: 0, disp }
    }

    /// `[base + index * scale + disp]`, where `scale` is 1, 2, 4 or 8.
    #[inline]
    pub const fn indexed(base: Gpr, index: Gpr, scale: u8, disp: i32) -> Mem {
        debug_assert!(index.0 != RSP.0);
        Mem { base: base.0, index: index.0, shift: shift_of(scale), disp }
    }

    /// `[index * scale + disp]`
    #[inline]
    pub const fn scaled(index: Gpr, scale: u8, disp: i32) -> Mem {
        debug_assert!(index.0 != RSP.0);
        Mem { base: ABSENT, index: index.0, shift: shift_of(scale), disp }
    }

    /// `[address]`, which must lie below 2 GB.
    #[inline]
    pub const fn abs(address: usize) -> Mem {
        Mem { base: ABSENT, index: ABSENT, shift: 0, disp: low_address(address) }
    }

    /// `[disp]`, where the CPU extends the sign.
    #[inline]
    pub const fn displacement(disp: i32) -> Mem {
        Mem { base: ABSENT, index: ABSENT, shift: 0, disp }
    }

    /// `[rip + label]`
    #[inline]
    pub const fn label(label: Label) -> Mem {
        Mem { base: LABEL, index: ABSENT, shift: 0, disp: label.0 as i32 }
    }

    /// `[label + index * scale]`, by the label's absolute address.
    #[inline]
    pub const fn label_indexed(label: Label, index: Gpr, scale: u8) -> Mem {
        Mem { base: LABEL, index: index.0, shift: shift_of(scale), disp: label.0 as i32 }
    }

    /// `[base + lanes * scale + disp]`, for gathers and scatters.
    pub const fn vsib(base: Gpr, lanes: Xmm, scale: u8, disp: i32) -> Mem {
        Mem { base: base.0, index: lanes.0, shift: shift_of(scale), disp }
    }

    /// The address `bytes` further on.
    #[inline]
    pub const fn offset(self, bytes: i32) -> Mem {
        assert!(self.base != LABEL);
        Mem { disp: self.disp + bytes, ..self }
    }

    /// Whether the address is computed from `register`.
    pub const fn uses(self, register: Gpr) -> bool {
        self.base == register.0 || self.index == register.0
    }
}

#[inline]
const fn shift_of(scale: u8) -> u8 {
    debug_assert!(matches!(scale, 1 | 2 | 4 | 8));
    scale.trailing_zeros() as u8
}

#[inline]
pub(super) const fn low_address(address: usize) -> i32 {
    assert!(address <= i32::MAX as usize, "the address lies above 2 GB");
    address as i32
}

/// A register of any kind, or memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rm {
    Reg(u8),
    Mem(Mem),
}

impl From<Mem> for Rm {
    #[inline]
    fn from(mem: Mem) -> Rm {
        Rm::Mem(mem)
    }
}

/// A register of any kind, for instructions whose descriptor decides the kind.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AnyReg(pub u8);

macro_rules! register_conversions {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Rm {
            #[inline]
            fn from(register: $kind) -> Rm {
                Rm::Reg(register.0)
            }
        }

        impl From<$kind> for AnyReg {
            #[inline]
            fn from(register: $kind) -> AnyReg {
                AnyReg(register.0)
            }
        }
    )*};
}
register_conversions!(Gpr, Xmm, KReg);

/// A condition on the flags. Below and above are unsigned; less and greater are signed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cond {
    Overflow,
    NoOverflow,
    Below,
    AboveEqual,
    Equal,
    NotEqual,
    BelowEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterEqual,
    LessEqual,
    Greater,
}

impl Cond {
    pub const ZERO: Cond = Cond::Equal;
    pub const NOT_ZERO: Cond = Cond::NotEqual;
    pub const CARRY: Cond = Cond::Below;
    pub const NO_CARRY: Cond = Cond::AboveEqual;

    /// The condition that holds exactly when this one does not.
    pub const fn negate(self) -> Cond {
        use Cond::*;
        const ALL: [Cond; 16] = [
            Overflow,
            NoOverflow,
            Below,
            AboveEqual,
            Equal,
            NotEqual,
            BelowEqual,
            Above,
            Sign,
            NoSign,
            Parity,
            NoParity,
            Less,
            GreaterEqual,
            LessEqual,
            Greater,
        ];
        ALL[self as usize ^ 1]
    }

    /// The same test for a comparison whose operands have changed places.
    pub const fn swap(self) -> Cond {
        use Cond::*;
        match self {
            Below => Above,
            Above => Below,
            AboveEqual => BelowEqual,
            BelowEqual => AboveEqual,
            Less => Greater,
            Greater => Less,
            GreaterEqual => LessEqual,
            LessEqual => GreaterEqual,
            other => other,
        }
    }
}
