//! Kernels: the leaf functions behind intrinsics. Those here are portable; a CPU's folder adds the rest.

mod array;
mod big_integer;
mod copy;
#[cfg(test)]
pub(crate) mod test_array;

use std::num::NonZeroU64;

pub(crate) use array::{Array, Bytes, Chars, Ints, Utf16};
use layout::RefEncoding;
use optimizer::intrinsics::Kernel;

use asm::x64::CpuFeatures;

/// A kernel's result, as [`Kernel`] describes it.
pub(crate) type Answer = Option<NonZeroU64>;

pub(crate) const fn answer(result: i32) -> Answer {
    NonZeroU64::new(1 << 32 | result as u32 as u64)
}

pub(crate) const DONE: Answer = answer(0);

/// The C function for a kernel, if this CPU has one.
pub fn address(kernel: Kernel, cpu: &CpuFeatures, references: RefEncoding) -> Option<u64> {
    let function = match kernel {
        Kernel::CopyPrimitives { shift: 0 } => copy::primitives::<u8> as *const (),
        Kernel::CopyPrimitives { shift: 1 } => copy::primitives::<u16> as _,
        Kernel::CopyPrimitives { shift: 2 } => copy::primitives::<u32> as _,
        Kernel::CopyPrimitives { .. } => copy::primitives::<u64> as _,
        Kernel::CopyAnyArray => match references {
            RefEncoding::Narrow { shift: 0 } => copy::any_array::<u32, 0> as _,
            RefEncoding::Narrow { .. } => copy::any_array::<u32, 3> as _,
            RefEncoding::Wide => copy::any_array::<u64, 0> as _,
        },
        Kernel::GetChars => copy::get_chars as _,
        Kernel::Multiply => big_integer::multiply as _,
        Kernel::Square => big_integer::square as _,
        Kernel::MultiplyAdd => big_integer::multiply_add as _,
        Kernel::MontgomeryMultiply => big_integer::montgomery_multiply as _,
        Kernel::MontgomerySquare => big_integer::montgomery_square as _,
        _ => crate::target::kernels::function(kernel, cpu)?,
    };
    Some(function as u64)
}

#[cfg(test)]
pub(crate) fn result(answer: Answer) -> Option<i32> {
    answer.map(|bits| bits.get() as i32)
}
