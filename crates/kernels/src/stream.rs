//! The text that a mode of a cipher goes through.

use crate::{Bytes, OneByOne};

/// The input and the output, which may share an array as long as writing does not overtake reading.
pub struct Stream {
    input: *const u8,
    output: *mut u8,
    left: usize,
}

impl Stream {
    #[inline(always)]
    pub fn new(input: Bytes, from: i32, count: i32, output: Bytes, to: i32) -> Option<Self> {
        let (input, output, left) =
            (input.pointer(from, count)?.cast_const(), output.pointer(to, count)?, count as usize);
        let lead = output.addr().wrapping_sub(input.addr());
        let overtakes = (1..left).contains(&lead);
        (!overtakes).then_some(Self { input, output, left })
    }

    pub fn is_empty(&self) -> bool {
        self.left == 0
    }

    /// Transforms the next `T`, if that much is left.
    #[inline(always)]
    pub fn step<T>(&mut self, transform: impl FnOnce(T) -> T) -> bool {
        let Some(left) = self.left.checked_sub(size_of::<T>()) else { return false };
        // SAFETY: both ranges have `self.left` bytes, and each `T` that is asked for is plain bytes.
        unsafe {
            self.output.cast::<T>().write_unaligned(transform(self.input.cast::<T>().read_unaligned()));
            *self = Self { input: self.input.add(size_of::<T>()), output: self.output.add(size_of::<T>()), left };
        }
        true
    }
}

/// A faster way through long runs of blocks.
pub trait BlockRuns<Key> {
    /// In counter mode, takes as many whole blocks as it likes, and counts them in `number`.
    fn encrypt(_keys: &[Key], _number: &mut u128, _stream: &mut Stream) {}

    /// Likewise in the mode that has no counter. The keys are in the order of the rounds.
    fn each<const DECRYPTS: bool>(_first: Key, _middle: &[Key], _last: Key, _stream: &mut Stream) {}
}

impl<Key> BlockRuns<Key> for OneByOne {}
