//! The kernels that use vectors on every CPU, against a plain loop or a standard's test vector.

use crate::test_array::{Random, array, tests_needing};
use crate::*;

fn position(index: Option<usize>) -> Option<i32> {
    Some(index.map_or(-1, |index| index as i32))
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

    Base64Decode: fn base64_uses_the_whole_alphabet() {
        let digits: Vec<u32> = (0..64).collect();
        let group = |four: &[u32]| four.iter().fold(0, |bits, digit| bits << 6 | digit).to_be_bytes()[1..].to_vec();
        let (bytes, text) = (array(&digits.chunks(4).flat_map(group).collect::<Vec<u8>>()), array(&[0; 64]));
        base64::encode(bytes, 0, 48, text, 0, 1).unwrap();
        assert_eq!(text.all().unwrap(), b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
        let decoded = array(&[0; 48]);
        assert_eq!(result(base64::decode(text, 0, 64, decoded, 0, 1)), Some(48));
        assert_eq!(decoded.all(), bytes.all());
    }

    Base64Decode: fn base64_stops_at_the_group_of_a_stranger() {
        for stranger in 0..100 {
            let text: Vec<u8> = (0..100).map(|index| if index == stranger { b'=' } else { b'Q' }).collect();
            assert_eq!(result(base64::decode(array(&text), 0, 100, array(&[0; 75]), 0, 0)), Some(stranger / 4 * 3));
        }
    }
}
