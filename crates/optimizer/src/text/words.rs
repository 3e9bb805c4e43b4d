//! The words of the text. Each is the name of a variant in `ir`.

use layout::Primitive;

use crate::ir::*;

/// An enum whose variants are written as their names.
pub trait Word: Copy + 'static {
    const WORDS: &'static [&'static str];

    fn from_word(word: &str) -> Option<Self>;
}

/// Implements [`Word`]. It does not compile if a variant is missing from the list.
macro_rules! words {
    ($type:ty: $($variant:ident)* $(; except $other:pat)?) => {
        impl Word for $type {
            const WORDS: &'static [&'static str] = &[$(stringify!($variant)),*];

            fn from_word(word: &str) -> Option<Self> {
                match word {
                    $(stringify!($variant) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        const _: fn($type) = |value| match value {
            $(<$type>::$variant => {})*
            $($other => {})?
        };
    };
}

/// Declares an enum with the names of another's variants, but without their fields.
macro_rules! opcodes {
    ($name:ident for $type:ident: $($variant:ident)* $(; except $other:pat)?) => {
        #[derive(Clone, Copy)]
        pub enum $name {
            $($variant),*
        }

        words!($name: $($variant)*);

        const _: fn($type) = |value| match value {
            $($type::$variant { .. } => {})*
            $($other => {})?
        };
    };
}

// Constants and virtual objects are operands. A unary or binary operation goes by its own name.
opcodes!(Opcode for Op:
    Parameter Phi Thread Fma Select Vector Cast Anchor Value Escape HeapCopy Publish Compare HubOf Length IsSubtype
    Checkpoint Load Store LoadLanes StoreLanes Atomic CardMark Address Fence Prefetch KeepAlive Guard Poll New NewArray Lock Unlock
    Call
    Exception Jump Branch Switch Catch Return Unwind Deoptimize Unreachable;
    except Op::Const(_) | Op::Object(_) | Op::Lanes(_) | Op::Virtual(_) | Op::Unary(_) | Op::Binary(_));
opcodes!(VectorOpcode for VectorOp:
    Broadcast FromScalar Extract Insert Bitwise Lanewise ShiftAll Reduce PairProducts Compare Blend MaskBits MaskFromBits
    Permute Compress Expand Slide Lower Upper Concat Convert ZeroExtend FromHalf ToHalf);

words!(UnaryOp:
    Neg Not Abs Sqrt Floor Ceil Rint LeadingZeros TrailingZeros BitCount ReverseBytes ReverseBits SignExtend8 SignExtend16 Convert
    ZeroExtend Reinterpret FromHalf ToHalf Encode Decode);
words!(BinaryOp:
    Add Sub Mul Div Rem UnsignedDiv UnsignedRem MulHigh UnsignedMulHigh And Or Xor Shl Shr UShr RotateLeft Min Max);
words!(LaneOp:
    Neg Abs Sqrt Floor Ceil Rint BitCount LeadingZeros TrailingZeros ReverseBits ReverseBytes Add Sub Mul Div Min Max
    UnsignedMin UnsignedMax SaturatingAdd SaturatingSub SaturatingUnsignedAdd SaturatingUnsignedSub Shl Shr UShr
    RotateLeft RotateRight Fma);
words!(BitwiseOp: And Or Xor AndNot);
words!(AtomicOp: CompareAndSet CompareAndExchange Exchange Add);
words!(Cond: Eq Ne Lt Ge Gt Le Below AboveEq Above BelowEq FLt FNotLt FGt FNotGt FLe FNotLe FGe FNotGe);
words!(Fence: Acquire Release StoreStore Full SpinWait);
words!(Order: Plain Initializing Opaque Acquire Release Volatile);
words!(OnException: Pass Deoptimize Catch);
words!(Stage: Parsed Boxed Lowered Scheduled);
words!(Primitive: Boolean Byte Char Short Int Long Float Double);
words!(Kind: Void Int Long Float Double Ref Narrow Mask; except Kind::Vector(_));
words!(Access: I8 U8 I16 U16 I32 U32 I64 F32 F64 Reference Narrow Address Mask; except Access::Vector(_));
words!(Reason:
    NullCheck BoundsCheck ClassCast ArrayStore DivisionByZero NegativeLength Unreached TypeProfile NullProfile Unresolved
    LoopPredicate LoopProfile LoopRange LoopLimit LoopLength LoopAliases LaterTrips NextChecks Intrinsic NothingFlat
    ValueObject Race BusyCall PackedArray ArrayLayout OtherLayouts LongArray Boxing ShortLoop CallerClass
    CallersSampled Unhandled);
words!(RuntimeCall:
    NewNullPointerException NewIndexException NewClassCastException NewArrayStoreException NewArithmeticException
    NewNegativeSizeException NewMultiArray Initialize RegisterFinalizer LoadElement StoreElement LoadField StoreField
    NewAdaptiveArray Throw);

/// How an operation's text can start, as `Guard` and `Guard(Below` do: each prefix, with the words that may follow it.
pub fn operation_names() -> Vec<(&'static str, Vec<&'static str>)> {
    let accesses = [Access::WORDS, &["Vector"]].concat();
    vec![
        ("", [Opcode::WORDS, UnaryOp::WORDS, BinaryOp::WORDS].concat()),
        ("Guard(", Cond::WORDS.into()),
        ("Branch(", Cond::WORDS.into()),
        ("Select(", Cond::WORDS.into()),
        ("Deoptimize(", Reason::WORDS.into()),
        ("Load(", accesses.clone()),
        ("Store(", accesses),
        ("Atomic(", AtomicOp::WORDS.into()),
        ("Fence(", Fence::WORDS.into()),
        ("Vector(", VectorOpcode::WORDS.into()),
        ("Vector(Lanewise(", LaneOp::WORDS.into()),
        ("Vector(Bitwise(", BitwiseOp::WORDS.into()),
    ]
}
