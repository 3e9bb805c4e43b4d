//! The operations. Inputs are listed in brackets; "state" means that the node has a frame state.

use cranelift_entity::entity_impl;
use layout::ClassId;

use super::{Alias, Cond, LanesId, Mem, MethodId, ObjectId, RuntimeCall, Selection, ShapeId, Speculation, VectorOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // These are in no block.
    /// The bits of a number (an `Int` sign-extended, a `Float` zero-extended), or zero for null.
    Const(i64),
    Object(ObjectId),
    /// A constant vector.
    Lanes(LanesId),
    /// \[slots...\] An object that was never allocated. Only states and other virtual objects use it.
    Virtual(ShapeId),

    /// The argument with this number, counting the receiver and not counting second slots. First in the entry block.
    Parameter(u16),
    /// \[one for each predecessor\]
    Phi,

    // Pure.
    /// The address of the current thread's `ThreadWords`.
    Thread,
    /// \[x\]
    Unary(UnaryOp),
    /// \[x, y\] A constant operand of a commutative operation is `y`.
    Binary(BinaryOp),
    /// \[x, y, z\] `x * y + z`, rounded once.
    Fma,
    /// \[x, y, then, else\] Without a branch, where the CPU can. All four may be of any scalar kind.
    Select(Cond),
    Vector(VectorOp),

    // Lowering removes these.
    /// \[x, anchor\] `x`, once a guard or an `Anchor` has been passed, and with the stamp that holds from there on.
    /// It keeps the accesses that rely on a check from moving above it.
    Cast,
    /// Never moves. Stands for the branches that lead to its place.
    Anchor,
    /// \[slots..., present, existing\] State. An immutable object given by its parts: null if `present` is zero, else
    /// `existing` unless that is null, else a new copy.
    Value(ShapeId),
    /// \[object\] Does nothing, but the object has been allocated by now.
    Escape,
    /// \[value\] A pointer to the value if one exists by now, else null.
    HeapCopy,
    /// \[object\] Its constructor has finished, so its final fields are frozen.
    Publish,
    /// \[x, y\] -1, 0 or 1; holds the result for unordered operands.
    Compare(i8),
    /// \[object\] The address of its hub.
    HubOf,
    /// \[array\]
    Length,
    /// \[hub, hub\] 1 if the first is a subtype of the second, else 0.
    IsSubtype,
    /// State. Does nothing; later passes may use the state until the next side effect.
    Checkpoint,

    // Pinned, in order.
    /// \[base, index\]
    Load(Mem),
    /// \[base, index, value\]
    Store(Mem),
    /// \[base, index, selection...\] Some lanes of a vector.
    LoadLanes(Selection, Mem),
    /// \[base, index, value, selection...\]
    StoreLanes(Selection, Mem),
    /// \[base, index, value\] or \[base, index, expected, value\]; see [`AtomicOp`]. Orders like a volatile access,
    /// unless it is `Opaque`.
    Atomic(AtomicOp, Mem),
    /// \[base, index\] Dirties the card of that address. Only lowering makes it.
    CardMark(Mem),
    /// \[base, index\] That address, as a `Long`. It counts as a side effect, so that no allocation is put after it.
    Address(Mem),
    Fence(Fence),
    /// \[base, index\] Asks the CPU to bring that address into the cache. It need not be valid, nor the base checked.
    Prefetch(Mem),
    /// \[object\] Does nothing, but no collection before it finds the object dead. Null is allowed.
    KeepAlive,
    /// \[x, y\] State. Deoptimizes unless the condition holds.
    Guard(Cond, Speculation),
    /// State. A safepoint, in a loop or at the method's entry.
    Poll,
    /// State. A zeroed instance. Bit `i` of `filled` says that initializing stores write all four bytes at offset
    /// `8 + 4 * i` before the next safepoint, so that they need no zeroing.
    New {
        class: ClassId,
        size: u32,
        is_value: bool,
        filled: u32,
    },
    /// \[hub, length\] State. The length is not negative, but may be huge. Unless `zeroed`, the elements are all
    /// written before the next safepoint or need no particular value.
    NewArray {
        shift: u8,
        zeroed: bool,
    },
    /// \[object\] The state is the one after locking. The object is not null and has identity. Never throws.
    Lock,
    /// \[object\] The thread holds the lock. Never throws and is no safepoint.
    Unlock,
    /// \[arguments...\] State, unless the target is a leaf.
    Call(CallId),
    /// The exception that the predecessor's call threw. First in its block, which has no phis.
    Exception,

    // These end a block.
    Jump,
    /// \[x, y\] To the first successor if the condition holds, else to the second.
    Branch(Cond),
    /// \[key\]
    Switch(SwitchId),
    /// Directly follows a call. To the first successor if it returns, and to the second if it throws.
    Catch,
    /// \[\] or \[value\]
    Return,
    /// \[exception\] Leaves the method, holding no lock, and throws in the caller.
    Unwind,
    /// State.
    Deoptimize(Speculation),
    /// Follows a call that always throws.
    Unreachable,
}

impl Op {
    /// Whether it is in no block.
    pub const fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Object(_) | Self::Lanes(_) | Self::Virtual(_))
    }

    /// Whether it ends a block.
    pub const fn is_end(self) -> bool {
        let goes_on = matches!(self, Self::Jump | Self::Branch(_) | Self::Switch(_) | Self::Catch);
        goes_on || matches!(self, Self::Return | Self::Unwind | Self::Deoptimize(_) | Self::Unreachable)
    }

    /// Whether it only marks a place, and makes no code.
    pub const fn is_mark(self) -> bool {
        matches!(self, Self::Anchor | Self::Checkpoint | Self::KeepAlive)
    }

    /// The same access to memory, described by `mem`.
    pub fn with_mem(mut self, mem: Mem) -> Self {
        match &mut self {
            Self::Load(own) | Self::Store(own) | Self::Atomic(_, own) | Self::CardMark(own) => *own = mem,
            Self::LoadLanes(_, own) | Self::StoreLanes(_, own) | Self::Prefetch(own) | Self::Address(own) => *own = mem,
            _ => unreachable!("{self:?} names no address"),
        }
        self
    }

    pub const fn mem(self) -> Option<Mem> {
        match self {
            Self::Load(mem) | Self::Store(mem) | Self::Atomic(_, mem) | Self::CardMark(mem) => Some(mem),
            Self::LoadLanes(_, mem) | Self::StoreLanes(_, mem) | Self::Prefetch(mem) | Self::Address(mem) => Some(mem),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    /// To the nearest integer, ties to even.
    Rint,
    /// The result of these three is an `Int` for either operand kind.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    /// Lowering removes it.
    ReverseBits,
    /// `i2b`
    SignExtend8,
    /// `i2s`
    SignExtend16,
    /// Java's conversion from the operand's kind to the node's: `i2l`, `l2i`, `d2i` and so on.
    Convert,
    /// From `Int` to `Long`.
    ZeroExtend,
    /// The same bits as another kind of the same width.
    Reinterpret,
    /// From the binary16 number in an `Int`'s low bits to a `Float`. A NaN becomes quiet. Only for CPUs with vectors.
    FromHalf,
    /// The other way, to the nearest, and sign-extended.
    ToHalf,
    /// From `Ref` to `Narrow`.
    Encode,
    /// From `Narrow` to `Ref`.
    Decode,
}

/// All have Java's meaning: a shift's count is an `Int` and is masked; `Min` and `Max` know NaN and -0.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// An integer divisor is never zero. The least value divided by -1 must not trap; the stamps may rule it out.
    Div,
    /// Integers only, after lowering.
    Rem,
    UnsignedDiv,
    UnsignedRem,
    /// The upper half of the double-width product. `Long` only.
    MulHigh,
    UnsignedMulHigh,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    UShr,
    RotateLeft,
    Min,
    Max,
}

impl BinaryOp {
    pub const fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | MulHigh | UnsignedMulHigh | And | Or | Xor | Min | Max)
    }

    pub const fn is_division(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::UnsignedDiv | Self::UnsignedRem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Takes an expected value. The result is 1 if it stored, else 0.
    CompareAndSet,
    /// Takes an expected value. This one and the rest give the old value.
    CompareAndExchange,
    Exchange,
    Add,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    Acquire,
    Release,
    StoreStore,
    Full,
    /// `Thread.onSpinWait`
    SpinWait,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub target: CallTarget,
    pub on_exception: OnException,
    /// What the callee may write; `IMMUTABLE` for nothing.
    pub writes: Alias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallTarget {
    /// Through this method's cell.
    Method(MethodId),
    /// Through the cell whose address is the last input, which is no argument.
    Cell,
    /// Like `Cell`, but to the lending variant if it has this key. Bit `i` says that argument `i` may then be an image.
    /// Lowering leaves none.
    Lending { key: u32, arguments: u64 },
    /// Into the runtime. It is a safepoint like any other call.
    Runtime(RuntimeCall),
    /// A function with the C convention that neither collects nor throws. A `Ref` argument is the object's address.
    Leaf(u64),
}

/// What an exception does at a call. At any node whose state resumes `Before` an instruction, an exception is
/// dropped and the frame deoptimized, so that baseline code throws it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnException {
    /// No frame of the state has a handler here. The unwinder releases the state's locks.
    Pass,
    Deoptimize,
    /// The block ends in `Catch`.
    Catch,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SwitchId(u32);
entity_impl!(SwitchId, "switch");

/// Keys in ascending order, each with the index of a successor. Other keys go to the last successor.
pub type SwitchCases = Vec<(i32, u32)>;
