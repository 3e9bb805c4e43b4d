//! Puts arguments where the calling convention wants them.

use codegen::abi::{ArgumentPlace, ArgumentPlacer, ArgumentRegisters};
use layout::Bits;
use smallvec::SmallVec;

/// Arguments in their places.
#[derive(Default)]
pub(crate) struct Placed {
    pub registers: ArgumentRegisters,
    pub stack: SmallVec<[u64; 8]>,
}

impl Placed {
    /// Takes whether each argument is floating-point, and its bits.
    #[inline]
    pub fn new(arguments: impl IntoIterator<Item = (bool, Bits)>) -> Self {
        let (mut placed, mut placer) = (Self::default(), ArgumentPlacer::default());
        for (is_float, Bits(bits)) in arguments {
            match placer.place(is_float) {
                ArgumentPlace::Int(index) => placed.registers.ints[usize::from(index)] = bits,
                ArgumentPlace::Float(index) => placed.registers.floats[usize::from(index)] = bits,
                ArgumentPlace::Stack(_) => placed.stack.push(bits),
            }
        }
        placed
    }
}
