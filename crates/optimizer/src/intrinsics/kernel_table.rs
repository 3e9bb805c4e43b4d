//! The library methods that a kernel stands in for.

use layout::Primitive;
use layout::kernel::{Checksum, Function, Kernel, Text};

use super::Signature;
use crate::ir::{Access, Alias};

const BYTES: Alias = Alias::element(Access::I8);
const CHARS: Alias = Alias::element(Access::U16);
const SHORTS: Alias = Alias::element(Access::I16);
const INTS: Alias = Alias::element(Access::I32);
const LONGS: Alias = Alias::element(Access::I64);
const NOTHING: Alias = Alias::IMMUTABLE;

const P256: &[u8] = b"sun/security/util/math/intpoly/MontgomeryIntegerPolynomialP256";
const ML_KEM: &[u8] = b"com/sun/crypto/provider/ML_KEM";
const SHA3_PARALLEL: &[u8] = b"sun/security/provider/SHA3Parallel";
const CURVE_25519: &[u8] = b"sun/security/util/math/intpoly/IntegerPolynomial25519";

/// JDK 28's name comes first.
pub const AES_CLASSES: [&str; 2] = ["com/sun/crypto/provider/AES_Crypt", "com/sun/crypto/provider/AESCrypt"];
pub const ENCRYPTION_KEYS: &[&str] = &["sessionKe", "K"];
pub const DECRYPTION_KEYS: &[&str] = &["sessionKd", "K"];

/// How a method's arguments and result relate to its kernel's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Same,
    /// The method returns the argument with this number.
    Returning(usize),
    WithoutReceiver,
    /// In the receiver's place, the kernel takes its field with the first of these names that it has.
    WithField(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub kernel: Kernel,
    pub writes: Alias,
    pub fit: Fit,
}

/// The kernel that takes the very arguments of a method and gives its result, so that baseline code can use it too.
pub fn kernel_for(signature: Signature) -> Option<Kernel> {
    entry(signature).filter(|entry| entry.fit == Fit::Same).map(|entry| entry.kernel)
}

pub fn entry(signature: Signature) -> Option<Entry> {
    // JDK 28 splits each string method into a part that checks and a part that ends in `0`. A kernel does both.
    let bare = Signature { name: signature.name.strip_suffix(b"0").unwrap_or(signature.name), ..signature };
    let (kernel, writes) = match signature.class {
        b"java/lang/Math" | b"java/lang/System" | b"java/lang/Integer" | b"java/lang/Long" => function(signature)?,
        b"java/lang/StringLatin1" => latin1(bare)?,
        b"java/lang/StringUTF16" => utf16(bare)?,
        b"java/lang/StringCoding" | b"sun/nio/cs/ISO_8859_1$Encoder" => coding(bare)?,
        b"java/util/Arrays" | b"jdk/internal/util/ArraysSupport" | b"java/util/DualPivotQuicksort" => {
            arrays(signature)?
        }
        b"java/util/zip/Adler32" => checksum(Checksum::Adler32, signature)?,
        b"java/util/zip/CRC32" => checksum(Checksum::Crc32, signature)?,
        b"java/util/zip/CRC32C" => checksum(Checksum::Crc32C, signature)?,
        b"java/math/BigInteger" => return big_integer(signature),
        _ => return other(signature),
    };
    Some(Entry { kernel, writes, fit: Fit::Same })
}

fn function(Signature { class, name, .. }: Signature) -> Option<(Kernel, Alias)> {
    let function = match (class, name) {
        (_, b"arraycopy") => return Some((Kernel::CopyAnyArray, Alias::ANY)),
        // Reading a clock counts as an effect, so that no two readings become one.
        (_, b"nanoTime") => return Some((Kernel::Function(Function::NanoTime), Alias::NATIVE)),
        (_, b"currentTimeMillis") => return Some((Kernel::Function(Function::CurrentTimeMillis), Alias::NATIVE)),
        (_, b"sin") => Function::Sin,
        (_, b"cos") => Function::Cos,
        (_, b"tan") => Function::Tan,
        (_, b"tanh") => Function::Tanh,
        (_, b"cbrt") => Function::Cbrt,
        (_, b"exp") => Function::Exp,
        (_, b"log") => Function::Log,
        (_, b"log10") => Function::Log10,
        (_, b"pow") => Function::Pow,
        (b"java/lang/Integer", b"compress") => Function::CompressInt,
        (b"java/lang/Integer", b"expand") => Function::ExpandInt,
        (b"java/lang/Long", b"compress") => Function::CompressLong,
        (b"java/lang/Long", b"expand") => Function::ExpandLong,
        _ => return None,
    };
    Some((Kernel::Function(function), NOTHING))
}

fn latin1(Signature { name, descriptor, .. }: Signature) -> Option<(Kernel, Alias)> {
    use Text::*;
    Some(match (name, descriptor) {
        (b"equals", b"([B[B)Z") => (Kernel::ArraysEqual { shift: 0 }, NOTHING),
        (b"compareTo", b"([B[B)I") => (Kernel::Compare(Latin1), NOTHING),
        (b"indexOfChar", b"([BIII)I") => (Kernel::IndexOfChar(Latin1), NOTHING),
        (b"indexOf", b"([B[B)I") => (Kernel::IndexOf(Latin1, Latin1), NOTHING),
        (b"indexOf", b"([BI[BII)I") => (Kernel::IndexOfFrom(Latin1, Latin1), NOTHING),
        (b"inflate", b"([BI[CII)V") => (Kernel::Inflate(Chars), CHARS),
        (b"inflate", b"([BI[BII)V") => (Kernel::Inflate(Utf16), BYTES),
        _ => return None,
    })
}

fn utf16(Signature { name, descriptor, .. }: Signature) -> Option<(Kernel, Alias)> {
    use Text::*;
    Some(match (name, descriptor) {
        (b"compareTo", b"([B[B)I") => (Kernel::Compare(Utf16), NOTHING),
        (b"indexOfChar", b"([BIII)I") => (Kernel::IndexOfChar(Utf16), NOTHING),
        (b"indexOf", b"([B[B)I") => (Kernel::IndexOf(Utf16, Utf16), NOTHING),
        (b"indexOf", b"([BI[BII)I") => (Kernel::IndexOfFrom(Utf16, Utf16), NOTHING),
        (b"indexOfLatin1", b"([B[B)I") => (Kernel::IndexOf(Utf16, Latin1), NOTHING),
        (b"indexOfLatin1", b"([BI[BII)I") => (Kernel::IndexOfFrom(Utf16, Latin1), NOTHING),
        (b"compress", b"([CI[BII)I") => (Kernel::Compress(Chars), BYTES),
        (b"compress", b"([BI[BII)I") => (Kernel::Compress(Utf16), BYTES),
        (b"getChars", b"([BII[CI)V") => (Kernel::GetChars, CHARS),
        _ => return None,
    })
}

fn coding(Signature { name, descriptor, .. }: Signature) -> Option<(Kernel, Alias)> {
    Some(match (name, descriptor) {
        (b"countPositives", b"([BII)I") => (Kernel::CountPositives, NOTHING),
        (b"encodeISOArray" | b"implEncodeISOArray", b"([BI[BII)I") => (Kernel::Compress(Text::Utf16), BYTES),
        (b"encodeISOArray" | b"implEncodeISOArray", b"([CI[BII)I") => (Kernel::Compress(Text::Chars), BYTES),
        (b"encodeAsciiArray" | b"implEncodeAsciiArray", b"([CI[BII)I") => (Kernel::EncodeAscii, BYTES),
        _ => return None,
    })
}

fn arrays(Signature { name, descriptor, .. }: Signature) -> Option<(Kernel, Alias)> {
    let elements = |primitive: Primitive| Alias::element(primitive.into());
    let integer = |letter| Primitive::from_letter(letter).filter(|&primitive| primitive < Primitive::Float);
    Some(match (name, descriptor) {
        (b"equals", &[b'(', b'[', letter, b'[', _, b')', b'Z']) => {
            (Kernel::ArraysEqual { shift: integer(letter)?.size_shift() }, NOTHING)
        }
        (b"fill", &[b'(', b'[', letter, _, b')', b'V']) => {
            (Kernel::Fill { shift: integer(letter)?.size_shift() }, elements(integer(letter)?))
        }
        (b"fill", &[b'(', b'[', letter, b'I', b'I', _, b')', b'V']) => {
            (Kernel::FillRange { shift: integer(letter)?.size_shift() }, elements(integer(letter)?))
        }
        (b"vectorizedMismatch", _) => (Kernel::Mismatch, NOTHING),
        (b"vectorizedHashCode", _) => (Kernel::HashArray, NOTHING),
        (b"sort", _) => {
            let rest = descriptor.strip_prefix(b"(Ljava/util/DualPivotQuicksort$Sorter;[")?;
            let primitive = Primitive::from_letter(*rest.strip_suffix(b"III)V")?.first()?)?;
            (Kernel::Sort(primitive), elements(primitive))
        }
        _ => return None,
    })
}

fn checksum(checksum: Checksum, Signature { name, descriptor, .. }: Signature) -> Option<(Kernel, Alias)> {
    use Checksum::*;
    Some(match (checksum, name) {
        (Adler32 | Crc32C, b"updateBytes") | (Crc32, b"updateBytes0") => (Kernel::Checksum(checksum), NOTHING),
        (Adler32, b"updateByteBuffer") | (Crc32, b"updateByteBuffer0") | (Crc32C, b"updateDirectByteBuffer") => {
            (Kernel::ChecksumInMemory(checksum), NOTHING)
        }
        (Crc32, b"update") if descriptor == b"(II)I" => (Kernel::Crc32OfByte, NOTHING),
        _ => return None,
    })
}

fn big_integer(Signature { name, .. }: Signature) -> Option<Entry> {
    let (kernel, fit) = match name {
        b"implMultiplyToLen" => (Kernel::Multiply, Fit::Returning(4)),
        b"implSquareToLen" => (Kernel::Square, Fit::Returning(2)),
        b"implMontgomeryMultiply" => (Kernel::MontgomeryMultiply, Fit::Returning(5)),
        b"implMontgomerySquare" => (Kernel::MontgomerySquare, Fit::Returning(4)),
        b"implMulAdd" => (Kernel::MultiplyAdd, Fit::Same),
        b"shiftLeftImplWorker" => (Kernel::ShiftLeft, Fit::Same),
        b"shiftRightImplWorker" => (Kernel::ShiftRight, Fit::Same),
        _ => return None,
    };
    Some(Entry { kernel, writes: INTS, fit })
}

fn other(Signature { class, name, descriptor }: Signature) -> Option<Entry> {
    let is_aes = AES_CLASSES.iter().any(|name| name.as_bytes() == class);
    let (kernel, writes, fit) = match (class, name, descriptor) {
        (b"jdk/internal/misc/Unsafe", b"copyMemory0", _) => (Kernel::CopyMemory, Alias::ANY, Fit::Same),
        (b"jdk/internal/misc/Unsafe", b"setMemory0", _) => (Kernel::SetMemory, Alias::ANY, Fit::Same),
        (b"java/util/Base64$Encoder", b"encodeBlock", _) => (Kernel::Base64Encode, BYTES, Fit::WithoutReceiver),
        (b"java/util/Base64$Decoder", b"decodeBlock", _) => (Kernel::Base64Decode, BYTES, Fit::WithoutReceiver),
        (b"com/sun/crypto/provider/ChaCha20Cipher", b"implChaCha20Block", _) => (Kernel::ChaCha20, BYTES, Fit::Same),
        (b"sun/security/provider/MD5", b"implCompress0", _) => (Kernel::Md5, INTS, Fit::WithField(&["state"])),
        (b"sun/security/provider/SHA", b"implCompress0", _) => (Kernel::Sha1, INTS, Fit::WithField(&["state"])),
        (b"sun/security/provider/SHA2", b"implCompress0", _) => (Kernel::Sha256, INTS, Fit::WithField(&["state"])),
        (b"sun/security/provider/SHA5", b"implCompress0", _) => (Kernel::Sha512, LONGS, Fit::WithField(&["state"])),
        (b"sun/security/provider/SHA3", b"keccak", b"([J)V") => (Kernel::Keccak, LONGS, Fit::Same),
        (SHA3_PARALLEL, b"doubleKeccak", b"([J[J)I") => (Kernel::KeccakTwice, LONGS, Fit::Same),
        (SHA3_PARALLEL, b"quadKeccak", b"([J[J[J[J)I") => (Kernel::KeccakFourTimes, LONGS, Fit::Same),
        (ML_KEM, b"implKyberNtt", b"([S[S)I") => (Kernel::KemTransform, SHORTS, Fit::Same),
        (ML_KEM, b"implKyberInverseNtt", b"([S[S)I") => (Kernel::KemInverse, SHORTS, Fit::Same),
        (ML_KEM, b"implKyberNttMult", b"([S[S[S[S)I") => (Kernel::KemProduct, SHORTS, Fit::Same),
        (b"java/math/MutableBigInteger", b"mulsub", b"([I[IIII)I") => {
            (Kernel::MultiplySubtract, INTS, Fit::WithoutReceiver)
        }
        (b"com/sun/crypto/provider/Poly1305", b"processMultipleBlocks", b"([BII[J[J)V") => {
            (Kernel::Poly1305, LONGS, Fit::WithoutReceiver)
        }
        (P256, b"mult", _) => (Kernel::MultiplyP256, LONGS, Fit::WithoutReceiver),
        (CURVE_25519, b"mult", _) => (Kernel::Multiply25519, LONGS, Fit::WithoutReceiver),
        (CURVE_25519, b"square", _) => (Kernel::Square25519, LONGS, Fit::WithoutReceiver),
        (_, b"implEncryptBlock", _) if is_aes => (Kernel::AesEncrypt, BYTES, Fit::WithField(ENCRYPTION_KEYS)),
        (_, b"implDecryptBlock", _) if is_aes => (Kernel::AesDecrypt, BYTES, Fit::WithField(DECRYPTION_KEYS)),
        (b"com/sun/crypto/provider/GHASH", b"processBlocks", b"([BII[J[J)V") => (Kernel::Ghash, LONGS, Fit::Same),
        _ => return None,
    };
    Some(Entry { kernel, writes, fit })
}
