//! `Arrays.hashCode` and `String.hashCode`: each element is added to 31 times the hash of those before it.

use crate::cpu::lanes::{self, Sums};
use crate::vector::{Element, as_bytes};
use crate::{Answer, Array, Bytes, answer};

const VECTOR_BYTES: usize = 32;
/// So many vectors are worked on side by side, since a multiplication takes long.
const CHAINS: usize = 4;

/// `31 ^ (N - 1)` down to 1.
const fn powers<const N: usize>() -> [i32; N] {
    let mut powers = [1i32; N];
    let mut index = N - 1;
    while index > 0 {
        powers[index - 1] = powers[index].wrapping_mul(31);
        index -= 1;
    }
    powers
}

const SHORT_TEXT: usize = 16;

/// Takes the sixteen bytes that end with the text, and clears those before it, so that no branch depends on its length.
#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
fn hash_short_text(text: Bytes, from: i32, count: i32, seed: i32) -> Answer {
    const POWERS: [i32; SHORT_TEXT + 1] = powers();
    const KEPT: [[u8; SHORT_TEXT]; 2] = [[0; SHORT_TEXT], [0xff; SHORT_TEXT]];
    let (start, count) = (text.pointer(from, count)?, count as usize);
    // SAFETY: `pointer` checked the range, and an array's header is 16 bytes, so these lie inside the object.
    let bytes = unsafe { start.add(count).cast::<[u8; SHORT_TEXT]>().sub(1).read() };
    let kept = KEPT.as_flattened()[count..].first_chunk::<SHORT_TEXT>()?;
    let mut sum = 0i32;
    for index in 0..SHORT_TEXT {
        sum = sum.wrapping_add(i32::from(bytes[index] & kept[index]).wrapping_mul(POWERS[index + 1]));
    }
    answer(sum.wrapping_add(seed.wrapping_mul(POWERS[SHORT_TEXT - count])))
}

/// The element type is given as the operand of `newarray`, where that of `boolean` stands for unsigned bytes.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn hash_any(array: Bytes, from: i32, count: i32, seed: i32, element: i32) -> Answer {
    match element {
        4 if count <= SHORT_TEXT as i32 => hash_short_text(array, from, count, seed),
        4 if count <= 2 * SHORT_TEXT as i32 => {
            let first = hash_short_text(array, from, SHORT_TEXT as i32, seed)?.get() as i32;
            hash_short_text(array, from + SHORT_TEXT as i32, count - SHORT_TEXT as i32, first)
        }
        4 => hash(array, from, count, seed),
        5 if array.hub()?.shape.element_shift == 0 => hash::<u16, true>(array.cast(), from, count, seed),
        5 => hash::<u16, false>(array.cast(), from, count, seed),
        8 => hash::<i8, false>(array.cast(), from, count, seed),
        9 => hash::<i16, false>(array.cast(), from, count, seed),
        10 => hash::<i32, false>(array.cast(), from, count, seed),
        _ => None,
    }
}

/// Out of line, so that a short text saves no registers.
#[inline(never)]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn hash<T: Element, const P: bool>(array: Array<T, P>, from: i32, count: i32, seed: i32) -> Answer {
    let elements = array.part(from, count)?;
    answer(match size_of_val(elements) < VECTOR_BYTES {
        true => elements.iter().fold(seed, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into())),
        false => hash_vectors::<T>(as_bytes(elements), seed),
    })
}

/// Each lane sums up the elements in four bytes of every vector. There must be at least one vector.
#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
fn hash_vectors<T: Element>(bytes: &[u8], seed: i32) -> i32 {
    const POWERS: [i32; CHAINS * VECTOR_BYTES + 1] = powers();
    const KEPT: [u8; 2 * VECTOR_BYTES] = {
        let mut kept = [0xff; 2 * VECTOR_BYTES];
        *kept.first_chunk_mut().unwrap() = [0; VECTOR_BYTES];
        kept
    };
    let factor_for = |bytes: usize| POWERS[POWERS.len() - 1 - bytes / size_of::<T>()];
    let hashes_at =
        |index: usize, first_kept: usize| lanes::hashes::<T>(bytes, index, &KEPT[VECTOR_BYTES - first_kept..]);

    let (mut sums, mut done) = (lanes::in_last_lane(seed), 0);
    if bytes.len() >= 2 * CHAINS * VECTOR_BYTES {
        let mut chains: [Sums; CHAINS] = [lanes::in_last_lane(0); CHAINS];
        chains[CHAINS - 1] = sums;
        while done + CHAINS * VECTOR_BYTES <= bytes.len() {
            for chain in &mut chains {
                *chain = lanes::times_plus(*chain, factor_for(CHAINS * VECTOR_BYTES), hashes_at(done, 0));
                done += VECTOR_BYTES;
            }
        }
        sums = chains[0];
        for &chain in &chains[1..] {
            sums = lanes::times_plus(sums, factor_for(VECTOR_BYTES), chain);
        }
    }
    while done + VECTOR_BYTES <= bytes.len() {
        sums = lanes::times_plus(sums, factor_for(VECTOR_BYTES), hashes_at(done, 0));
        done += VECTOR_BYTES;
    }
    // The last vector overlaps the one before, with zeros for what has been summed.
    let left = bytes.len() - done;
    sums = lanes::times_plus(sums, factor_for(left), hashes_at(bytes.len() - VECTOR_BYTES, VECTOR_BYTES - left));
    let mut hash = 0i32;
    for (lane, sum) in lanes::each_sum(sums).into_iter().enumerate() {
        hash = hash.wrapping_add(sum.wrapping_mul(factor_for(VECTOR_BYTES - 4 - 4 * lane)));
    }
    hash
}
