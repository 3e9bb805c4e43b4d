//! Each kernel against a plain loop, or against its standard's test vector.

use super::*;
use crate::test_array::{Random, array};
use crate::{Bytes, Chars, Ints, Utf16, result};

/// Defines tests that run only on a CPU that has the kernel's instructions.
macro_rules! tests_needing {
    ($($kernel:ident: fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() {
            if function(Kernel::$kernel, &CpuFeatures::detect()).is_some() {
                // SAFETY: the CPU has the features.
                unsafe { $body }
            }
        }
    )*};
}

fn position(index: Option<usize>) -> Option<i32> {
    Some(index.map_or(-1, |index| index as i32))
}

#[test]
fn vector_sorts_match_the_standard_one() {
    use crate::sort::Sorts;
    let mut random = Random(5);
    for length in (0..300).chain([1000, 5001]).filter(|_| CpuFeatures::detect().avx512) {
        let patterns: [fn(u32) -> i32; 4] =
            [|bits| bits as i32, |bits| (bits % 3) as i32, |bits| [i32::MIN, i32::MAX][bits as usize % 2], |_| 7];
        for pattern in patterns {
            let mut ints = random.list(length, pattern);
            let mut longs: Vec<i64> = ints.iter().map(|&int| i64::from(int) << 32 | i64::from(int as u32)).collect();
            let mut expected = (ints.clone(), longs.clone());
            expected.0.sort();
            expected.1.sort();
            quicksort::Avx512::sort(&mut ints);
            quicksort::Avx512::sort(&mut longs);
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
    Mismatch: fn one_odd_unit_is_found_at_every_place() {
        for (length, odd) in (1..75).flat_map(|length| (0..length).map(move |odd| (length, odd))) {
            let plain: Vec<u8> = (0..length).map(|index| b'a' + index as u8 % 26).collect();
            let mut marked = plain.clone();
            marked[odd] = 0xe9;
            let mut wide: Vec<u16> = plain.iter().map(|&byte| byte.into()).collect();
            wide[odd] = 0x20ac;
            let (a, b, units, count): (Bytes, Bytes, Utf16, _) = (array(&plain), array(&marked), array(&wide), length as i32);

            assert_eq!([arrays::equal(a, b), arrays::equal(a, array(&plain))].map(result), [Some(0), Some(1)]);
            assert_eq!(result(strings::compare(a, b)), Some(i32::from(plain[odd]) - 0xe9));
            assert_eq!(result(strings::count_positives(b, 0, count)), Some(odd as i32));
            assert_eq!(result(strings::index_of_char(b, 0xe9, 0, count)), Some(odd as i32));
            assert_eq!(result(strings::index_of_char(units, 0x20ac, 0, count)), Some(odd as i32));

            let (narrowed, widened): (Bytes, Chars) = (array(&vec![0; length]), array(&vec![0; length]));
            assert_eq!(result(strings::compress::<true, 0xff>(units, 0, narrowed, 0, count)), Some(odd as i32));
            assert_eq!(narrowed.all().unwrap()[..=odd], [&plain[..odd], &[0]].concat());
            strings::inflate(b, 0, widened, 0, count).unwrap();
            assert!(widened.all().unwrap().iter().zip(&marked).all(|(&unit, &byte)| unit == u16::from(byte)));
        }
    }

    Mismatch: fn searches_and_hashes_match_plain_loops() {
        let mut random = Random(2);
        for length in (0..2000).map(|round| round % 110) {
            let (text, pattern) = (random.list(length, |bits| bits as u8 % 3), random.list(1 + length % 5, |bits| bits as u8 % 3));
            let expected = position(text.windows(pattern.len()).position(|window| window == pattern));
            let (bytes, wanted): (Bytes, Bytes) = (array(&text), array(&pattern));
            let units: Utf16 = array(&text.iter().map(|&byte| byte.into()).collect::<Vec<_>>());
            assert_eq!(result(strings::index_of_from(bytes, length as i32, wanted, pattern.len() as i32, 0)), expected);
            assert_eq!(result(strings::index_of_from(units, length as i32, wanted, pattern.len() as i32, 0)), expected);

            let shorts = random.list(length, |bits| bits as i16);
            let hash = shorts.iter().fold(7i32, |hash, &short| hash.wrapping_mul(31).wrapping_add(short.into()));
            assert_eq!(result(arrays::hash::<_, false>(array(&shorts), 0, length as i32, 7)), Some(hash));
        }
    }

    Sha256: fn digest_of_abc() {
        let block = array(&[&b"abc\x80"[..], &[0; 59], &[24]].concat());
        let state: Ints = array(&[2u128, 3, 5, 7, 11, 13, 17, 19].map(|prime| (prime << 64).isqrt() as u32));
        sha::sha256(state, block, 0).unwrap();
        assert_eq!([state.all().unwrap()[0], state.all().unwrap()[7]], [0xba78_16bf, 0xf200_15ad]);
    }

    Ghash: fn ghash_of_one_block() {
        let (state, key) = (array(&[0, 0]), array(&[0x66e9_4bd4_ef8a_2c3b, 0x884c_fa59_ca34_2b2e]));
        aes::ghash(array(&0x0388_dace_60b6_a392_f328_c2b9_71b2_fe78_u128.to_be_bytes()), 0, 1, state, key).unwrap();
        assert_eq!(state.all().unwrap(), [0x5e2e_c746_9170_6288, 0x2c85_b068_5353_deb7]);
    }

    Ghash: fn ghash_agrees_with_the_portable_one() {
        let (bytes, key) = (array(&Random(3).list(400, |bits| bits as u8)), array(&[0x66e9_4bd4_ef8a_2c3b, 7]));
        let (ours, portable) = (array(&[1, 2]), array(&[1, 2]));
        for blocks in 0..24 {
            aes::ghash(bytes, 3, blocks, ours, key).unwrap();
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

    Base64Decode: fn base64_uses_the_whole_alphabet() {
        let digits: Vec<u32> = (0..64).collect();
        let group = |four: &[u32]| four.iter().fold(0, |bits, digit| bits << 6 | digit).to_be_bytes()[1..].to_vec();
        let (bytes, text) = (array(&digits.chunks(4).flat_map(group).collect::<Vec<u8>>()), array(&[0; 64]));
        crate::base64::encode(bytes, 0, 48, text, 0, 1).unwrap();
        assert_eq!(text.all().unwrap(), b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
        let decoded = array(&[0; 48]);
        assert_eq!(result(base64::decode(text, 0, 64, decoded, 0, 1)), Some(48));
        assert_eq!(decoded.all(), bytes.all());
    }
}
