//! Each kernel against a plain loop, or against its standard's test vector.

use super::*;
use crate::test_array::tests_needing;
use crate::test_array::{Random, array};
use crate::{Bytes, Ints, result};

#[test]
fn vector_sorts_match_the_standard_one() {
    let cpu = CpuFeatures::detect();
    cpu.avx512.then(check_sorts::<quicksort::Avx512>);
    cpu.avx2.then(check_sorts::<quicksort::Avx2>);
}

fn check_sorts<S: crate::sort::Sorts<i32> + crate::sort::Sorts<i64>>() {
    let mut random = Random(5);
    for length in (0..300).chain([1000, 5001]) {
        let patterns: [fn(u32) -> i32; 4] =
            [|bits| bits as i32, |bits| (bits % 3) as i32, |bits| [i32::MIN, i32::MAX][bits as usize % 2], |_| 7];
        for pattern in patterns {
            let mut ints = random.list(length, pattern);
            let mut longs: Vec<i64> = ints.iter().map(|&int| i64::from(int) << 32 | i64::from(int as u32)).collect();
            let mut expected = (ints.clone(), longs.clone());
            expected.0.sort();
            expected.1.sort();
            S::sort(&mut ints);
            S::sort(&mut longs);
            assert_eq!((ints, longs), expected);
        }
    }
}

#[test]
fn a_crate_is_used_unless_it_would_exceed_the_limit() {
    let cpu = CpuFeatures::detect();
    assert!(allows_crate(Kernel::Keccak, &cpu) && allows_crate(Kernel::Sha512, &cpu.limit_avx(2)));
    assert_eq!(allows_crate(Kernel::Keccak, &cpu.limit_avx(2)), !cpu.avx512);
    assert_eq!(allows_crate(Kernel::Sha512, &cpu.limit_avx(1)), !cpu.avx2);
}

tests_needing! {
    Sha256: fn digest_of_abc() {
        let block = array(&[&b"abc\x80"[..], &[0; 59], &[24]].concat());
        let state: Ints = array(&[2u128, 3, 5, 7, 11, 13, 17, 19].map(|prime| (prime << 64).isqrt() as u32));
        sha::sha256(state, block, 0).unwrap();
        assert_eq!([state.all().unwrap()[0], state.all().unwrap()[7]], [0xba78_16bf, 0xf200_15ad]);
    }

    Sha256Blocks: fn digests_agree_with_the_portable_ones() {
        let bytes = array(&Random(6).list(700, |bits| bits as u8));
        let (narrow, wide) = ([(); 2].map(|()| array(&[1, 2, 3, 4, 5, 6, 7, 8])), [(); 2].map(|()| array(&[9; 8])));
        for offset in 0..500 {
            assert_eq!(sha::sha256_blocks(narrow[0], bytes, offset, 630), crate::sha::sha256_blocks(narrow[1], bytes, offset, 630));
            assert_eq!(sha::sha512(wide[0], bytes, offset), crate::sha::sha512(wide[1], bytes, offset));
            assert_eq!((narrow[0].all(), wide[0].all()), (narrow[1].all(), wide[1].all()));
        }
    }

    Ghash: fn ghash_of_one_block() {
        let (state, key) = (array(&[0, 0]), array(&[0x66e9_4bd4_ef8a_2c3b, 0x884c_fa59_ca34_2b2e]));
        ghash::ghash(array(&0x0388_dace_60b6_a392_f328_c2b9_71b2_fe78_u128.to_be_bytes()), 0, 1, state, key).unwrap();
        assert_eq!(state.all().unwrap(), [0x5e2e_c746_9170_6288, 0x2c85_b068_5353_deb7]);
    }

    Ghash: fn ghash_agrees_with_the_portable_one() {
        let (bytes, key) = (array(&Random(3).list(400, |bits| bits as u8)), array(&[0x66e9_4bd4_ef8a_2c3b, 7]));
        let (ours, portable) = (array(&[1, 2]), array(&[1, 2]));
        for blocks in 0..24 {
            ghash::ghash(bytes, 3, blocks, ours, key).unwrap();
            crate::ciphers::ghash(bytes, 3, blocks, portable, key).unwrap();
            assert_eq!(ours.all(), portable.all());
        }
    }

    ChaCha20: fn chacha20_agrees_with_the_portable_one_as_the_counter_wraps() {
        let constants = b"expand 32-byte k".as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        let mut words: Vec<u32> = constants.chain(Random(4).list(12, |bits| bits)).collect();
        for counter in [0, 77, u32::MAX - 1] {
            words[12] = counter;
            let (state, ours, portable): (Ints, Bytes, Bytes) = (array(&words), array(&[0; 512]), array(&[0; 512]));
            chacha::key_stream(state, ours).unwrap();
            let made = result(crate::ciphers::chacha20(state, portable)).unwrap();
            assert_eq!(ours.part(0, made), portable.part(0, made));
        }
    }
}
