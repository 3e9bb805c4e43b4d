//! CRC-32C by carry-less products, 256 bytes at a time.

use std::arch::x86_64::*;

use super::in_each_block;
use crate::checksums::{self, Source};
use crate::vector::{as_bytes, load};
use crate::{Answer, answer};

const STRIDE: usize = 256;

/// `x ^ exponent` modulo the polynomial, with its bits in the order and the place that a product of reflected numbers needs.
const fn power(exponent: usize) -> u128 {
    const POLYNOMIAL: u32 = 0x82f6_3b78;
    let (mut remainder, mut step) = (1u32 << 31, 0);
    while step < exponent {
        remainder = (remainder >> 1) ^ ((remainder & 1) * POLYNOMIAL);
        step += 1;
    }
    (remainder as u128) << 1
}

/// Each stride is moved on top of the next by a multiplication that keeps the remainder. The crate takes the last, and the rest.
#[target_feature(enable = "avx512f,vpclmulqdq")]
pub extern "C" fn crc32c<S: Source>(inverted: u32, source: S, from: i32, end: i32) -> Answer {
    let (strides, rest) = source.bytes(from, end.checked_sub(from)?)?.as_chunks::<STRIDE>();
    let [first, later @ ..] = strides else { return checksums::crc32c(inverted, source, from, end) };
    let factors = in_each_block(const { power(8 * STRIDE + 32) | power(8 * STRIDE - 32) << 64 });
    let mut sums: [__m512i; 4] = [load(first, 0), load(first, 64), load(first, 128), load(first, 192)];
    sums[0] = _mm512_xor_si512(sums[0], _mm512_zextsi128_si512(_mm_cvtsi32_si128(inverted as i32)));
    for stride in later {
        for (index, sum) in sums.iter_mut().enumerate() {
            let (low, high) =
                (_mm512_clmulepi64_epi128::<0>(*sum, factors), _mm512_clmulepi64_epi128::<0x11>(*sum, factors));
            *sum = _mm512_ternarylogic_epi64::<0x96>(low, high, load(stride, 64 * index));
        }
    }
    answer(!crc32c::crc32c_append(crc32c::crc32c_append(!0, as_bytes(&sums)), rest) as i32)
}
