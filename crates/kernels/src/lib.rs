//! Kernels: the leaf functions behind intrinsics. Those at the top are portable; a CPU's folder adds the rest.

mod aes;
mod array;
mod arrays;
mod base64;
mod big_integer;
mod checksums;
mod ciphers;
mod clone;
mod compare;
mod copy;
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x64/mod.rs")]
mod cpu;
mod elementary;
mod functions;
mod hashes;
mod hubs;
#[cfg(target_arch = "x86_64")]
#[path = "x64/long_texts/mod.rs"]
mod long_texts;
mod md5;
mod ml_kem;
mod moves;
mod prime_fields;
mod remainder;
mod sha;
mod sort;
mod stream;
mod strings;
#[cfg(test)]
mod test_array;
#[cfg(test)]
mod tests;
mod vector;

pub use clone::try_clone;
pub use copy::set_flat_copy;
pub use cpu::wide;
pub use hubs::is_subtype;
pub use moves::move_aligned;
pub use remainder::{double_remainder, float_remainder};
use std::num::NonZeroU64;

use array::{Array, Bytes, Chars, Ints, Longs, Shorts, Utf16};
use cpu::CpuFeatures;
use layout::RefEncoding;
use layout::kernel::{Function, Kernel, KernelHeap, Text};

/// For a kernel that can leave long runs of blocks to wider registers: it has none, and takes all blocks itself.
enum OneByOne {}

/// A kernel's result, as [`Kernel`] describes it.
type Answer = Option<NonZeroU64>;

#[inline(always)]
const fn answer(result: i32) -> Answer {
    NonZeroU64::new(1 << 32 | result as u32 as u64)
}

const DONE: Answer = answer(0);

/// The instance of a generic function for elements of `1 << shift` bytes.
macro_rules! by_shift {
    ($shift:expr, $module:ident::$function:ident) => {
        match $shift {
            0 => $module::$function::<u8> as *const (),
            1 => $module::$function::<u16> as _,
            2 => $module::$function::<u32> as _,
            _ => $module::$function::<u64> as _,
        }
    };
}

/// The C function for a kernel, if this CPU has one.
pub fn address<H: KernelHeap>(kernel: Kernel, cpu: &CpuFeatures, heap: H) -> Option<u64> {
    let function = match (kernel, heap.references()) {
        (Kernel::CopyAnyArray, RefEncoding::Narrow { shift: 0 }) => copy::any_array::<H, u32, 0> as _,
        (Kernel::CopyAnyArray, RefEncoding::Narrow { .. }) => copy::any_array::<H, u32, 3> as _,
        (Kernel::CopyAnyArray, RefEncoding::Wide) => copy::any_array::<H, u64, 0> as _,
        (Kernel::Clone { has_value_classes: false }, _) => clone::clone::<H, true> as _,
        (Kernel::InitializeReferences, RefEncoding::Narrow { .. }) => copy::initialize_references::<H, u32> as _,
        (Kernel::InitializeReferences, RefEncoding::Wide) => copy::initialize_references::<H, u64> as _,
        (Kernel::Clone { has_value_classes: true }, _) => clone::clone::<H, false> as _,
        _ => without_heap(kernel, cpu)?,
    };
    Some(function as u64)
}

fn without_heap(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    #[cfg(target_arch = "x86_64")]
    if let Some(function) = long_texts::function(kernel, cpu) {
        return Some(function);
    }
    Some(match kernel {
        Kernel::CopyPrimitives { shift } => by_shift!(shift, copy::primitives),
        Kernel::InitializePrimitives { shift } => by_shift!(shift, copy::initialize),
        Kernel::CopyMemory => copy::copy_memory as _,
        Kernel::SetMemory => copy::set_memory as _,
        Kernel::GetChars => copy::get_chars as _,
        Kernel::Sort(element) => cpu::function(kernel, cpu).or(sort::function::<sort::Scalar>(element))?,
        Kernel::ArraysEqual { shift } => with_vectors(kernel, cpu).unwrap_or(by_shift!(shift, compare::equal)),
        Kernel::Crc32OfByte => checksums::crc32_of_byte as _,
        Kernel::Md5 => md5::block as _,
        Kernel::MultiplyAdd => big_integer::multiply_add as _,
        Kernel::MultiplySubtract => big_integer::multiply_subtract as _,
        Kernel::Poly1305 => cpu::function(kernel, cpu).unwrap_or(prime_fields::poly1305::<OneByOne> as _),
        Kernel::MultiplyP256 => prime_fields::multiply_p256 as _,
        Kernel::Multiply25519 => prime_fields::multiply_25519 as _,
        Kernel::Square25519 => prime_fields::square_25519 as _,
        Kernel::Function(Function::NanoTime) => functions::nano_time as _,
        Kernel::Function(Function::CurrentTimeMillis) => functions::current_time_millis as _,
        Kernel::Function(Function::Sin) => with_vectors(kernel, cpu).unwrap_or(functions::sine as _),
        Kernel::Function(Function::Cos) => with_vectors(kernel, cpu).unwrap_or(functions::cosine as _),
        Kernel::Function(Function::Tanh) => elementary::hyperbolic_tangent as _,
        Kernel::Function(Function::Cbrt) => elementary::cube_root as _,
        Kernel::Function(Function::Tan) => functions::tangent as _,
        Kernel::Function(Function::Exp) => functions::exponential as _,
        Kernel::Function(Function::Log) => functions::logarithm as _,
        Kernel::Function(Function::Log10) => functions::decimal_logarithm as _,
        Kernel::Function(Function::Pow) => functions::power as _,
        _ => cpu::function(kernel, cpu)
            .or_else(|| with_vectors(kernel, cpu))
            .or_else(|| big_integer::function::<big_integer::Portable>(kernel))
            .or_else(|| from_crates(kernel, cpu))?,
    })
}

/// Which of the modules in its folder a CPU can run, and whether it has fused multiplication and addition.
struct Abilities {
    lanes: bool,
    rounds: bool,
    /// Whether it can run `cpu::WideCounter`.
    wide_counter: bool,
    fma: bool,
}

/// The kernels that are written once, over a few steps that each CPU's folder has.
fn with_vectors(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    use Text::{Chars, Latin1, Utf16};

    let has = Some(cpu::abilities(cpu)).filter(|has| has.lanes)?;
    Some(match kernel {
        Kernel::Fill { shift } => by_shift!(shift, arrays::fill),
        Kernel::FillRange { shift } => by_shift!(shift, arrays::fill_range),
        Kernel::ArraysEqual { shift } => by_shift!(shift, arrays::equal),
        Kernel::Mismatch => arrays::mismatch as _,
        Kernel::HashArray => hashes::hash_any as _,
        Kernel::ShiftLeft => arrays::shift_left as _,
        Kernel::ShiftRight => arrays::shift_right as _,
        Kernel::Compare(Latin1) => strings::compare::<u8, false> as _,
        Kernel::Compare(Utf16) => strings::compare::<u16, true> as _,
        Kernel::IndexOfChar(Latin1) => strings::index_of_char::<u8, false> as _,
        Kernel::IndexOfChar(Utf16) => strings::index_of_char::<u16, true> as _,
        Kernel::IndexOf(Latin1, Latin1) => strings::index_of::<u8, false, u8, false> as _,
        Kernel::IndexOfFrom(Latin1, Latin1) => strings::index_of_from::<u8, false, u8, false> as _,
        Kernel::IndexOf(Utf16, Utf16) => strings::index_of::<u16, true, u16, true> as _,
        Kernel::IndexOfFrom(Utf16, Utf16) => strings::index_of_from::<u16, true, u16, true> as _,
        Kernel::IndexOf(Utf16, Latin1) => strings::index_of::<u16, true, u8, false> as _,
        Kernel::IndexOfFrom(Utf16, Latin1) => strings::index_of_from::<u16, true, u8, false> as _,
        Kernel::Inflate(Chars) => strings::inflate::<false> as _,
        Kernel::Inflate(Utf16) => strings::inflate::<true> as _,
        Kernel::Compress(Chars) => strings::compress::<false, 0xff> as _,
        Kernel::Compress(Utf16) => strings::compress::<true, 0xff> as _,
        Kernel::EncodeAscii => strings::compress::<false, 0x7f> as _,
        Kernel::CountPositives => strings::count_positives as _,
        Kernel::Function(Function::Sin) if has.fma => elementary::sine as _,
        Kernel::Function(Function::Cos) if has.fma => elementary::cosine as _,
        Kernel::AesEncrypt if has.rounds => aes::one_block::<false> as _,
        Kernel::AesDecrypt if has.rounds => aes::one_block::<true> as _,
        Kernel::AesCounter if has.rounds && has.wide_counter => aes::counter_mode::<cpu::WideCounter> as _,
        Kernel::AesCounter if has.rounds => aes::counter_mode::<OneByOne> as _,
        Kernel::AesEncryptChained if has.rounds => aes::encrypt_chained as _,
        Kernel::AesDecryptChained if has.rounds => aes::decrypt_chained as _,
        Kernel::AesEncryptEach if has.rounds && has.wide_counter => aes::each_block::<cpu::WideCounter, false> as _,
        Kernel::AesDecryptEach if has.rounds && has.wide_counter => aes::each_block::<cpu::WideCounter, true> as _,
        Kernel::AesEncryptEach if has.rounds => aes::each_block::<OneByOne, false> as _,
        Kernel::AesDecryptEach if has.rounds => aes::each_block::<OneByOne, true> as _,
        Kernel::KemTransform => ml_kem::transform as _,
        Kernel::KemInverse => ml_kem::inverse as _,
        Kernel::KemProduct => ml_kem::product as _,
        Kernel::Base64Decode => base64::decode as _,
        _ => return None,
    })
}

/// The kernels that wrap a crate, which finds out for itself what the CPU has.
fn from_crates(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    let function = match kernel {
        Kernel::Checksum(checksum) => checksums::function::<Bytes>(checksum),
        Kernel::ChecksumInMemory(checksum) => checksums::function::<checksums::Address>(checksum),
        Kernel::Sha1 => sha::sha1 as _,
        Kernel::Sha256 => sha::sha256 as _,
        Kernel::Sha512 => sha::sha512 as _,
        Kernel::Sha256Blocks => sha::sha256_blocks as _,
        Kernel::Keccak => sha::keccak as _,
        Kernel::KeccakTwice => sha::keccak_twice as _,
        Kernel::KeccakFourTimes => sha::keccak_four_times as _,
        Kernel::Ghash => ciphers::ghash as _,
        Kernel::ChaCha20 => ciphers::chacha20 as _,
        Kernel::Base64Encode => base64::encode as _,
        _ => return None,
    };
    cpu::allows_crate(kernel, cpu).then_some(function)
}

#[cfg(any(test, target_arch = "x86_64"))]
fn result(answer: Answer) -> Option<i32> {
    answer.map(|bits| bits.get() as i32)
}

/// Declines work on so many elements that a safepoint would have to wait long.
#[inline(always)]
fn if_brief<T>(count: i32) -> Option<()> {
    (count as usize <= layout::kernel::MOST_BYTES_AT_ONCE / size_of::<T>()).then_some(())
}
