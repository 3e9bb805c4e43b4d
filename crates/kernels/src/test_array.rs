//! Java arrays and random data for tests of kernels.

use std::marker::PhantomData;

use layout::array::{BASE_OFFSET, LENGTH_OFFSET};

use super::Array;

/// An array that lives for the rest of the test run.
pub fn array<T: Copy, const PAIRS: bool>(elements: &[T]) -> Array<T, PAIRS> {
    let words = vec![0u64; (BASE_OFFSET as usize + size_of_val(elements)).div_ceil(8)].leak();
    words[LENGTH_OFFSET as usize / 8] = (elements.len() as u64) << PAIRS as u32;
    let array = Array(words.as_mut_ptr().cast(), PhantomData);
    array.part_mut(0, elements.len() as i32).unwrap().copy_from_slice(elements);
    array
}

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    pub fn list<T>(&mut self, length: usize, from_bits: impl Fn(u32) -> T) -> Vec<T> {
        (0..length).map(|_| from_bits(self.next())).collect()
    }
}

/// Defines tests that run only on a CPU that has the kernel's instructions.
macro_rules! tests_needing {
    ($($kernel:ident: fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() {
            let (kernel, cpu) = (layout::kernel::Kernel::$kernel, &crate::CpuFeatures::detect());
            if crate::cpu::function(kernel, cpu).or(crate::with_vectors(kernel, cpu)).is_some() {
                #[allow(unused_unsafe, reason = "not on every CPU")]
                // SAFETY: the CPU has the features.
                unsafe { $body }
            }
        }
    )*};
}

pub(crate) use tests_needing;
