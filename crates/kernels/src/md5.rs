//! One block of MD5 (RFC 1321).

use std::hint::black_box;

use crate::{Answer, Bytes, DONE, Ints};

/// The first 32 bits of `|sin(step + 1)|`.
#[rustfmt::skip]
static SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

/// Sixteen steps. `mix` gives two terms, of which the first does not depend on the newest word, `b`.
#[inline(always)]
fn round(
    [mut a, mut b, mut c, mut d]: [u32; 4],
    input: impl Fn(usize) -> u32,
    rotations: [u32; 4],
    mix: impl Fn(u32, u32, u32) -> [u32; 2],
) -> [u32; 4] {
    for step in 0..16 {
        let [early, late] = mix(b, c, d);
        let sum = a.wrapping_add(input(step)).wrapping_add(early).wrapping_add(late);
        (a, b, c, d) = (d, sum.rotate_left(rotations[step % 4]).wrapping_add(b), b, c);
    }
    [a, b, c, d]
}

pub extern "C" fn block(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    let (state, block) = (state.first_mut::<4>()?, bytes.part(offset, 64)?.as_chunks::<4>().0);
    // The compiler would add a known constant last, which lengthens the chain that each step waits for.
    let sines = black_box(&SINES);
    let input = |step: usize, word: usize| u32::from_le_bytes(block[word % 16]).wrapping_add(sines[step]);
    let words = round(*state, |i| input(i, i), [7, 12, 17, 22], |b, c, d| [0, d ^ b & (c ^ d)]);
    let words = round(words, |i| input(16 + i, 5 * i + 1), [5, 9, 14, 20], |b, c, d| [c & !d, b & d]);
    let words = round(words, |i| input(32 + i, 3 * i + 5), [4, 11, 16, 23], |b, c, d| [0, b ^ (c ^ d)]);
    let words = round(words, |i| input(48 + i, 7 * i), [6, 10, 15, 21], |b, c, d| [0, c ^ (b | !d)]);
    state.iter_mut().zip(words).for_each(|(sum, word)| *sum = sum.wrapping_add(word));
    DONE
}

#[cfg(test)]
mod tests {
    use crate::test_array::array;

    #[test]
    fn the_digest_of_abc_is_the_standard_one() {
        let mut message = [0; 64];
        message[..4].copy_from_slice(b"abc\x80");
        message[56] = 24;
        let state = array(&[0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476]);
        super::block(state, array(&message), 0).unwrap();
        let digest: Vec<u32> = state.all().unwrap().iter().map(|word| word.swap_bytes()).collect();
        assert_eq!(digest, [0x9001_5098, 0x3cd2_4fb0, 0xd696_3f7d, 0x28e1_7f72]);
    }
}
