//! The rounds of AES.

use std::arch::x86_64::*;

use crate::vector::load;

pub type Block = __m128i;

/// The library keeps a round key as four big-endian words.
#[inline]
#[target_feature(enable = "avx2")]
pub fn round_key(words: &[u32; 4]) -> Block {
    _mm_shuffle_epi8(load(words, 0), _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203))
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn xor(a: Block, b: Block) -> Block {
    _mm_xor_si128(a, b)
}

/// The keys come in the order of their use.
#[inline]
#[target_feature(enable = "avx2,aes")]
pub fn run<const DECRYPTS: bool, const N: usize>(
    mut blocks: [Block; N],
    first: Block,
    middle: impl Iterator<Item = Block>,
    last: Block,
) -> [Block; N] {
    blocks.iter_mut().for_each(|block| *block = xor(*block, first));
    for key in middle {
        blocks.iter_mut().for_each(|block| {
            *block = if DECRYPTS { _mm_aesdec_si128(*block, key) } else { _mm_aesenc_si128(*block, key) }
        });
    }
    blocks.iter_mut().for_each(|block| {
        *block = if DECRYPTS { _mm_aesdeclast_si128(*block, last) } else { _mm_aesenclast_si128(*block, last) }
    });
    blocks
}
