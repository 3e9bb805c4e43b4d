//! The names of kernels: leaf functions that do the work of a library method faster than its compiled bytecode would.

use crate::{RefEncoding, ThreadWords};

/// No safepoint can come while a kernel runs. So those that copy, fill and compare decline more bytes than this, which
/// take a millisecond or two, and the runtime works in pieces of this size.
pub const MOST_BYTES_AT_ONCE: usize = 8 << 20;

/// What the kernels that make objects or store references ask of the heap. They inline these functions.
pub trait KernelHeap {
    fn references(&self) -> RefEncoding;

    /// Room for a young object, not zeroed, if the thread can have it without the runtime.
    fn try_allocate(thread: &ThreadWords, bytes: usize) -> Option<usize>;

    /// The write barrier for references that have just been stored in this range.
    fn record_stores(start: usize, bytes: usize);
}

/// How a string's characters lie in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Text {
    /// A `byte[]` with one byte for each character.
    Latin1,
    /// A `byte[]` with two.
    Utf16,
    /// A `char[]`.
    Chars,
}

/// A kernel takes the arguments of the Java method, unless its variant lists others. It checks them itself.
///
/// Its result is a `long`. Zero means that it declined, and has changed nothing: the Java method must then run, most
/// likely to throw. Otherwise the low half is the method's `int` or `boolean` result, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// `System.arraycopy`.
    CopyAnyArray,
    /// Likewise, between two arrays known to have elements of `1 << shift` bytes and the same primitive type.
    CopyPrimitives {
        shift: u8,
    },
    /// Likewise, and zeroes the target's other elements.
    InitializePrimitives {
        shift: u8,
    },
    /// The same between two plain arrays of references that have the same hub.
    InitializeReferences,
    /// `(object, thread)`. Its result is the copy, or null if it declines.
    Clone {
        has_value_classes: bool,
    },
    CopyMemory,
    SetMemory,
    /// `Arrays.fill` with a range, for integers.
    FillRange {
        shift: u8,
    },
    Fill {
        shift: u8,
    },
    ArraysEqual {
        shift: u8,
    },
    Mismatch,
    HashArray,
    Sort(crate::Primitive),

    Compare(Text),
    IndexOfChar(Text),
    /// `(text, pattern)`
    IndexOf(Text, Text),
    /// `(text, its length, pattern, its length, from)`
    IndexOfFrom(Text, Text),
    /// From Latin-1.
    Inflate(Text),
    /// To Latin-1, as far as that goes.
    Compress(Text),
    EncodeAscii,
    /// `StringUTF16.getChars`
    GetChars,
    CountPositives,

    Multiply,
    Square,
    MultiplyAdd,
    /// `MutableBigInteger.mulsub`, without the receiver.
    MultiplySubtract,
    MontgomeryMultiply,
    MontgomerySquare,
    ShiftLeft,
    ShiftRight,

    Checksum(Checksum),
    /// Likewise, with an address in the place of the array.
    ChecksumInMemory(Checksum),
    Crc32OfByte,
    /// `(state, bytes, offset)`
    Md5,
    /// `(state, bytes, offset)`
    Sha1,
    /// `(state, bytes, offset)`
    Sha256,
    /// `(state, bytes, offset, the greatest offset of a block)`. The result is the offset after the last block.
    Sha256Blocks,
    /// `(state, bytes, offset)`
    Sha512,
    /// The permutation of SHA-3.
    Keccak,
    /// Likewise, of two states or of four.
    KeccakTwice,
    KeccakFourTimes,
    /// ML-KEM's number-theoretic transform, its inverse, and the product of two transforms.
    KemTransform,
    KemInverse,
    KemProduct,
    /// `(round keys, input, offset, output, offset)`
    AesEncrypt,
    /// `(round keys, input, offset, output, offset)`
    AesDecrypt,
    /// `(round keys, input, offset, length, output, offset, counter, its last encryption, bytes used of that)`. The
    /// result is the new number of bytes used.
    AesCounter,
    /// `(round keys, input, offset, length, output, offset, the previous cipher block)`
    AesEncryptChained,
    AesDecryptChained,
    /// `(round keys, input, offset, length, output, offset)`
    AesEncryptEach,
    AesDecryptEach,
    ChaCha20,
    Ghash,
    /// The arguments after the receiver, as for the next five.
    Poly1305,
    MultiplyP256,
    Multiply25519,
    Square25519,
    Base64Encode,
    Base64Decode,

    /// These never decline, and return their result as it is.
    Function(Function),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    NanoTime,
    CurrentTimeMillis,
    Sin,
    Cos,
    Tan,
    Tanh,
    Cbrt,
    Exp,
    Log,
    Log10,
    Pow,
    CompressInt,
    CompressLong,
    ExpandInt,
    ExpandLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Checksum {
    Adler32,
    Crc32,
    Crc32C,
}
