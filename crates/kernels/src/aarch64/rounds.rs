//! The rounds of AES.

use std::arch::aarch64::*;

use crate::vector::load;

pub type Block = uint8x16_t;

/// The library keeps a round key as four big-endian words.
#[inline]
#[target_feature(enable = "aes")]
pub fn round_key(words: &[u32; 4]) -> Block {
    vrev32q_u8(load(words, 0))
}

#[inline]
#[target_feature(enable = "aes")]
pub fn xor(a: Block, b: Block) -> Block {
    veorq_u8(a, b)
}

/// The keys come in the order of their use.
#[inline]
#[target_feature(enable = "aes")]
pub fn run<const DECRYPTS: bool, const N: usize>(
    mut blocks: [Block; N],
    mut first: Block,
    middle: impl Iterator<Item = Block>,
    last: Block,
) -> [Block; N] {
    // An instruction adds its key before the other steps of a round, so each key is used a round later.
    for next in middle {
        let key = std::mem::replace(&mut first, next);
        blocks.iter_mut().for_each(|block| {
            *block = if DECRYPTS { vaesimcq_u8(vaesdq_u8(*block, key)) } else { vaesmcq_u8(vaeseq_u8(*block, key)) }
        });
    }
    blocks.iter_mut().for_each(|block| {
        *block = xor(if DECRYPTS { vaesdq_u8(*block, first) } else { vaeseq_u8(*block, first) }, last)
    });
    blocks
}
