//! Registers, sizes, conditions and addresses.

/// A general register. `ZR` and `SP` share an encoding, and each instruction takes only one of them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Gpr(pub u8);

/// A floating-point and vector register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Vr(pub u8);

macro_rules! registers {
    ($($name:ident = $number:literal),*) => { $(pub const $name: Gpr = Gpr($number);)* };
}

registers!(X0 = 0, X1 = 1, X2 = 2, X3 = 3, X4 = 4, X5 = 5, X8 = 8, X16 = 16, X17 = 17, X19 = 19, X20 = 20, X21 = 21);
registers!(X22 = 22, X23 = 23, X24 = 24, X28 = 28, FP = 29, LR = 30, ZR = 31, SP = 63);

/// The assembler destroys it when it splits an instruction.
pub const SCRATCH: Gpr = X16;

pub const V0: Vr = Vr(0);

impl Gpr {
    pub(super) const fn code(self) -> u32 {
        self.0 as u32 & 31
    }
}

impl Vr {
    pub(super) const fn code(self) -> u32 {
        self.0 as u32
    }
}

/// The width of an operation, an access or a lane. For floating point, `S32` is single and `S64` double precision.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Size {
    S8,
    S16,
    S32,
    S64,
}

impl Size {
    pub const fn of_bytes(bytes: u32) -> Size {
        [Size::S8, Size::S16, Size::S32, Size::S64][bytes.ilog2() as usize]
    }

    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }

    /// The top bit of an integer instruction.
    pub(super) const fn sf(self) -> u32 {
        (matches!(self, Size::S64) as u32) << 31
    }
}

/// After a floating-point comparison with NaN, `Ne`, `Hs`, `Pl`, `Vs`, `Hi`, `Lt` and `Le` hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cond {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Cond {
    pub const fn negate(self) -> Cond {
        use Cond::*;
        [Ne, Eq, Lo, Hs, Pl, Mi, Vc, Vs, Ls, Hi, Lt, Ge, Le, Gt][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

/// How an operand is widened before it is shifted left. `Uxtx` takes all 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Extend {
    Uxtb,
    Uxth,
    Uxtw,
    Uxtx,
    Sxtb,
    Sxth,
    Sxtw,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mem {
    Offset(Gpr, i32),
    /// `base + (extend(index) << shift) + offset`, where the index has 32 or 64 bits.
    Indexed {
        base: Gpr,
        index: Gpr,
        extend: Extend,
        shift: u8,
        offset: i32,
    },
    /// Adds to the base before the access, or after it.
    PreIndex(Gpr, i16),
    PostIndex(Gpr, i16),
}

impl Mem {
    pub const fn indexed(base: Gpr, index: Gpr, extend: Extend, shift: u8, offset: i32) -> Mem {
        Mem::Indexed { base, index, extend, shift, offset }
    }

    pub const fn sum(base: Gpr, index: Gpr) -> Mem {
        Mem::indexed(base, index, Extend::Uxtx, 0, 0)
    }

    #[must_use]
    pub const fn offset(mut self, by: i32) -> Mem {
        match &mut self {
            Mem::Offset(_, offset) | Mem::Indexed { offset, .. } => *offset += by,
            Mem::PreIndex(..) | Mem::PostIndex(..) => panic!("an address that changes its base has no other offset"),
        }
        self
    }
}
