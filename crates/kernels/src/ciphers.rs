//! GHASH and the ChaCha20 key stream, for CPUs whose folder has no faster kernel.

use chacha20::cipher::{KeyIvInit, StreamCipherCore, array::Array};
use chacha20::variants::Ietf;
use chacha20::{ChaChaCore, R20};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use crate::{Answer, Bytes, DONE, Ints, Longs, answer};

/// The library keeps a block of GHASH as two `long`s, the high one first.
#[inline(always)]
pub fn join(halves: &[u64]) -> u128 {
    u128::from(halves[0]) << 64 | u128::from(halves[1])
}

pub extern "C" fn ghash(bytes: Bytes, from: i32, blocks: i32, state: Longs, key: Longs) -> Answer {
    let blocks = bytes.part(from, blocks.checked_mul(16)?)?.as_chunks::<16>().0;
    let Some((first, rest)) = blocks.split_first() else { return DONE };
    let mut hash = GHash::new(&join(key.part(0, 2)?).to_be_bytes().into());
    let state = state.first_mut::<2>()?;
    // The crate always starts from zero. Each step adds a block to the state, so the first block can carry it in.
    let first = u128::from_be_bytes(*first) ^ join(state);
    hash.update(&[first.to_be_bytes().into()]);
    hash.update(Array::cast_slice_from_core(rest));
    let hash = u128::from_be_bytes(hash.finalize().into());
    *state = [(hash >> 64) as u64, hash as u64];
    DONE
}

/// Answers how many bytes it made.
pub extern "C" fn chacha20(state: Ints, output: Bytes) -> Answer {
    /// As many as NEON makes at once.
    const BLOCKS: i32 = 4;
    let (state, output) = (state.part(0, 16)?, output.part_mut(0, 64 * BLOCKS)?);
    let (key, counter, nonce) = (&state[4..12], state[12], &state[13..]);
    let byte = |words: &[u32], index: usize| words[index / 4].to_le_bytes()[index % 4];
    let (key, nonce) = (Array::from_fn(|index| byte(key, index)), Array::from_fn(|index| byte(nonce, index)));
    let mut cipher = ChaChaCore::<R20, Ietf>::new(&key, &nonce);
    cipher.set_block_pos(counter);
    cipher.write_keystream_blocks(Array::cast_slice_from_core_mut(output.as_chunks_mut::<64>().0));
    answer(64 * BLOCKS)
}
