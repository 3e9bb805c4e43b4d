//! The conditions of guards, branches and selections.

/// Compares two values of one kind. A constant operand is the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    /// Any kind. False for NaN.
    Eq,
    /// Any kind. True for NaN.
    Ne,
    // Signed integers.
    Lt,
    Ge,
    Gt,
    Le,
    // Unsigned integers.
    Below,
    AboveEq,
    Above,
    BelowEq,
    // Floating point. The `Not` forms are true for NaN.
    FLt,
    FNotLt,
    FGt,
    FNotGt,
    FLe,
    FNotLe,
    FGe,
    FNotGe,
}

impl Cond {
    pub const fn negated(self) -> Self {
        use Cond::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Ge,
            Ge => Lt,
            Gt => Le,
            Le => Gt,
            Below => AboveEq,
            AboveEq => Below,
            Above => BelowEq,
            BelowEq => Above,
            FLt => FNotLt,
            FNotLt => FLt,
            FGt => FNotGt,
            FNotGt => FGt,
            FLe => FNotLe,
            FNotLe => FLe,
            FGe => FNotGe,
            FNotGe => FGe,
        }
    }

    /// The same test with the operands exchanged.
    pub const fn swapped(self) -> Self {
        use Cond::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Gt => Lt,
            Le => Ge,
            Ge => Le,
            Below => Above,
            Above => Below,
            BelowEq => AboveEq,
            AboveEq => BelowEq,
            FLt => FGt,
            FGt => FLt,
            FNotLt => FNotGt,
            FNotGt => FNotLt,
            FLe => FGe,
            FGe => FLe,
            FNotLe => FNotGe,
            FNotGe => FNotLe,
        }
    }
}
