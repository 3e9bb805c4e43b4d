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
        [Ne, Eq, Ge, Lt, Le, Gt, AboveEq, Below, BelowEq, Above, FNotLt, FLt, FNotGt, FGt, FNotLe, FLe, FNotGe, FGe]
            [self as usize]
    }

    /// The same test with the operands exchanged.
    pub const fn swapped(self) -> Self {
        use Cond::*;
        [Eq, Ne, Gt, Le, Lt, Ge, Above, BelowEq, Below, AboveEq, FGt, FNotGt, FLt, FNotLt, FGe, FNotGe, FLe, FNotLe]
            [self as usize]
    }
}
