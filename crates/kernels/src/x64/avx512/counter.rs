//! AES in counter mode and in ECB, four blocks to a register.

use std::arch::x86_64::*;

use super::{in_each_block, reversed};
use crate::cpu::rounds::Block;
use crate::stream::{BlockRuns, Stream};

/// Only for a CPU with AVX-512 and VAES.
pub enum Vaes {}

impl BlockRuns<Block> for Vaes {
    fn encrypt(keys: &[Block], number: &mut u128, stream: &mut Stream) {
        // SAFETY: this type is used only where the CPU has the instructions.
        unsafe {
            runs::<8>(keys, number, stream);
            runs::<2>(keys, number, stream);
        }
    }

    fn each<const DECRYPTS: bool>(first: Block, middle: &[Block], last: Block, stream: &mut Stream) {
        // SAFETY: as above.
        unsafe { each::<DECRYPTS>(first, middle, last, stream) }
    }
}

#[target_feature(enable = "avx512f,vaes")]
fn each<const DECRYPTS: bool>(first: Block, middle: &[Block], last: Block, stream: &mut Stream) {
    let (first, last) = (_mm512_broadcast_i32x4(first), _mm512_broadcast_i32x4(last));
    while stream.step(|mut text: [__m512i; 8]| {
        for blocks in &mut text {
            *blocks = _mm512_xor_si512(*blocks, first);
        }
        for &key in middle {
            let key = _mm512_broadcast_i32x4(key);
            for blocks in &mut text {
                *blocks =
                    if DECRYPTS { _mm512_aesdec_epi128(*blocks, key) } else { _mm512_aesenc_epi128(*blocks, key) };
            }
        }
        for blocks in &mut text {
            *blocks = if DECRYPTS {
                _mm512_aesdeclast_epi128(*blocks, last)
            } else {
                _mm512_aesenclast_epi128(*blocks, last)
            };
        }
        text
    }) {}
}

/// Takes `N` registers at a time.
#[target_feature(enable = "avx512f,avx512bw,vaes")]
fn runs<const N: usize>(keys: &[Block], number: &mut u128, stream: &mut Stream) {
    let [first, middle @ .., last] = keys else { return };
    let (first, last, blocks) = (_mm512_broadcast_i32x4(*first), _mm512_broadcast_i32x4(*last), 4 * N as u64);
    let mut counters = _mm512_add_epi64(in_each_block(*number), _mm512_setr_epi64(0, 0, 1, 0, 2, 0, 3, 0));
    let mut encrypt = |mut text: [__m512i; N]| {
        let mut pads = [first; N];
        for pad in &mut pads {
            *pad = _mm512_xor_si512(first, reversed(counters));
            counters = _mm512_add_epi64(counters, in_each_block(4));
        }
        for &key in middle {
            pads.iter_mut().for_each(|pad| *pad = _mm512_aesenc_epi128(*pad, _mm512_broadcast_i32x4(key)));
        }
        for (text, pad) in text.iter_mut().zip(pads) {
            *text = _mm512_xor_si512(*text, _mm512_aesenclast_epi128(pad, last));
        }
        text
    };
    // No carry passes from one lane to the next, so the caller takes the blocks that need one.
    while (*number as u64).checked_add(blocks).is_some() && stream.step(&mut encrypt) {
        *number += u128::from(blocks);
    }
}
