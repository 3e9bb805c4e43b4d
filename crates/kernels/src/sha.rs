//! One block of SHA-1, SHA-256 or SHA-512, and the permutation of SHA-3.

use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

use crate::{Answer, Bytes, DONE, Ints, Longs, answer};

pub extern "C" fn sha1(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    sha1::block_api::compress(state.first_mut()?, bytes.part(offset, 64)?.as_chunks().0);
    DONE
}

pub extern "C" fn sha256(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    sha2::block_api::compress256(state.first_mut()?, bytes.part(offset, 64)?.as_chunks().0);
    DONE
}

/// The blocks that start from `offset` to `last`, unless they would hold up a safepoint, and the offset after them.
#[inline(always)]
pub fn blocks_up_to<'a>(bytes: Bytes, offset: i32, last: i32) -> Option<(&'a [[u8; 64]], Answer)> {
    let length = (last.checked_sub(offset).filter(|&distance| distance >= 0)? / 64 + 1).checked_mul(64)?;
    crate::if_brief::<u32>(length)?;
    Some((bytes.part(offset, length)?.as_chunks().0, answer(offset + length)))
}

pub extern "C" fn sha256_blocks(state: Ints, bytes: Bytes, offset: i32, last: i32) -> Answer {
    let (blocks, end) = blocks_up_to(bytes, offset, last)?;
    sha2::block_api::compress256(state.first_mut()?, blocks);
    end
}

pub extern "C" fn sha512(state: Longs, bytes: Bytes, offset: i32) -> Answer {
    sha2::block_api::compress512(state.first_mut()?, bytes.part(offset, 128)?.as_chunks().0);
    DONE
}

pub extern "C" fn keccak(state: Longs) -> Answer {
    let state = state.first_mut()?;
    Keccak::new().with_f1600(|permute| permute(state));
    DONE
}

/// States that go through the permutation together, as many at a time as the CPU's registers hold.
struct SideBySide<'a>(&'a mut [&'a mut State1600]);

impl BackendClosure for SideBySide<'_> {
    fn call_once<B: Backend>(self) {
        let mut lanes = ParState1600::<B>::default();
        for states in self.0.chunks_mut(lanes.len()) {
            lanes.iter_mut().zip(&*states).for_each(|(lane, state)| *lane = **state);
            B::get_par_f1600()(&mut lanes);
            lanes.iter().zip(states).for_each(|(lane, state)| **state = *lane);
        }
    }
}

pub extern "C" fn keccak_twice(a: Longs, b: Longs) -> Answer {
    Keccak::new().with_backend(SideBySide(&mut [a.apart_from(b)?.first_mut()?, b.first_mut()?]));
    answer(1)
}

pub extern "C" fn keccak_four_times(a: Longs, b: Longs, c: Longs, d: Longs) -> Answer {
    let a = a.apart_from(b)?.apart_from(c)?.apart_from(d)?.first_mut()?;
    let b = b.apart_from(c)?.apart_from(d)?.first_mut()?;
    Keccak::new().with_backend(SideBySide(&mut [a, b, c.apart_from(d)?.first_mut()?, d.first_mut()?]));
    answer(1)
}
