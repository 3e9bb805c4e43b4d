//! Why a guard may fail, and where the optimizer learns of it.

use super::MethodId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Reason {
    NullCheck,
    BoundsCheck,
    ClassCast,
    ArrayStore,
    DivisionByZero,
    NegativeLength,
    /// A branch, a case or a handler that had never run.
    Unreached,
    /// The profile named other classes.
    TypeProfile,
    /// The profile had seen no null.
    NullProfile,
    /// A constant was not resolved or a class not initialized. Compile again once baseline code has done that.
    Unresolved,
    /// A check that was moved out of the loop whose header is at this place.
    LoopPredicate,
    /// The same for a check that only some trips make.
    LoopProfile,
    /// A range check of every trip was made for the first and the last one before the loop.
    LoopRange,
    /// A loop's counter might overflow.
    LoopLimit,
    /// A loop makes too many trips to do without a poll.
    LoopLength,
    /// What a loop keeps in a register lies in another array than those that it reads or writes besides.
    LoopAliases,
    /// The next trips of the outer loop will pass their checks, and store nothing that this inner loop reads.
    LaterTrips,
    /// The bounds checks of neighbouring elements, which follow this one, will pass.
    NextChecks,
    /// An intrinsic met a case that it leaves to the method's bytecode.
    Intrinsic,
    /// `Unsafe` gets no object with flat parts. Callers that know their object speculate on other things at the same place.
    NothingFlat,
    /// A value object or a flat array, where none had been seen.
    ValueObject,
    /// Another thread was writing a flat value.
    Race,
    /// A call that the profile had found too rare to inline is made millions of times a second.
    BusyCall,
    /// The arrays that this caller gives to shared code are all facades of one class of values.
    PackedArray,
    /// They are such facades, or ordinary arrays.
    ArrayLayout,
    /// Special arrays that the profile had no room for are seldom accessed in this method.
    OtherLayouts,
    /// A new array is too short to be adaptive.
    LongArray,
    /// An adaptive array's elements have been boxed so often that the runtime is to review it. The code stays valid.
    Boxing,
    /// A loop of shared code ends before tailored code would pay. The code stays valid.
    ShortLoop,
    /// Under the callers that are inlined here, a call's receivers have the one class that was sampled.
    CallerClass,
    /// The samples of such receivers are not yet worth a new compilation.
    CallersSampled,
    /// A rare case that the optimizer always leaves to baseline code. The optimized code stays valid.
    Unhandled,
}

impl Reason {
    /// In the order of their numbers.
    pub const ALL: &[Self] = &[
        Self::NullCheck,
        Self::BoundsCheck,
        Self::ClassCast,
        Self::ArrayStore,
        Self::DivisionByZero,
        Self::NegativeLength,
        Self::Unreached,
        Self::TypeProfile,
        Self::NullProfile,
        Self::Unresolved,
        Self::LoopPredicate,
        Self::LoopProfile,
        Self::LoopRange,
        Self::LoopLimit,
        Self::LoopLength,
        Self::LoopAliases,
        Self::LaterTrips,
        Self::NextChecks,
        Self::Intrinsic,
        Self::NothingFlat,
        Self::ValueObject,
        Self::Race,
        Self::BusyCall,
        Self::PackedArray,
        Self::ArrayLayout,
        Self::OtherLayouts,
        Self::LongArray,
        Self::Boxing,
        Self::ShortLoop,
        Self::CallerClass,
        Self::CallersSampled,
        Self::Unhandled,
    ];
}

/// What a guard speculates on. The place is not always that of the guard's state, which may be an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speculation {
    pub method: MethodId,
    pub bci: u16,
    pub reason: Reason,
}
