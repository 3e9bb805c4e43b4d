//! Puts arguments where the calling convention wants them.

use codegen::abi::{ArgumentPlace, ArgumentPlacer, ArgumentRegisters};
use layout::Bits;
use smallvec::SmallVec;

/// Arguments in their places.
#[derive(Default)]
pub(crate) struct Placed {
    pub registers: ArgumentRegisters,
    pub stack: SmallVec<[u64; 8]>,
    placer: ArgumentPlacer,
}

impl Placed {
    /// Takes whether each argument is floating-point, and its bits.
    #[inline]
    pub fn new(arguments: impl IntoIterator<Item = (bool, Bits)>) -> Self {
        let mut placed = Self::default();
        arguments.into_iter().for_each(|(is_float, bits)| placed.push(is_float, bits));
        placed
    }

    #[inline]
    pub fn push(&mut self, is_float: bool, Bits(bits): Bits) {
        match self.placer.place(is_float) {
            ArgumentPlace::Int(index) => self.registers.ints[usize::from(index)] = bits,
            ArgumentPlace::Float(index) => self.registers.floats[usize::from(index)] = bits,
            ArgumentPlace::Stack(_) => self.stack.push(bits),
        }
    }
}
