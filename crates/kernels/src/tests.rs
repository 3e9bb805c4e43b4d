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

    Mismatch: fn searches_match_plain_loops() {
        let mut random = Random(2);
        for length in (0..2000).map(|round| round % 110) {
            let (text, pattern) = (random.list(length, |bits| bits as u8 % 3), random.list(1 + length % 5, |bits| bits as u8 % 3));
            let expected = position(text.windows(pattern.len()).position(|window| window == pattern));
            let (bytes, wanted): (Bytes, Bytes) = (array(&text), array(&pattern));
            let units: Utf16 = array(&text.iter().map(|&byte| byte.into()).collect::<Vec<_>>());
            assert_eq!(result(strings::index_of_from(bytes, length as i32, wanted, pattern.len() as i32, 0)), expected);
            assert_eq!(result(strings::index_of_from(units, length as i32, wanted, pattern.len() as i32, 0)), expected);
        }
    }

    Mismatch: fn hashes_of_each_type_and_length_match_a_plain_loop() {
        fn plain_hash<T: vector::Element>(elements: &[T]) -> Option<i32> {
            Some(elements.iter().fold(7, |hash: i32, &it| hash.wrapping_mul(31).wrapping_add(it.into())))
        }
        macro_rules! check {
            ($elements:expr, $code:literal) => {
                let elements = $elements;
                let ours = hashes::hash_any(array::<_, false>(&elements).cast(), 1, elements.len() as i32 - 1, 7, $code);
                assert_eq!(result(ours), plain_hash(&elements[1..]), "{} of type {}", elements.len(), $code);
            };
        }
        let mut random = Random(3);
        for length in 1..600 {
            check!(random.list(length, |bits| bits as u8), 4);
            check!(random.list(length, |bits| bits as i8), 8);
            check!(random.list(length, |bits| bits as i16), 9);
            check!(random.list(length, |bits| bits as i32), 10);
            let chars = random.list(length, |bits| bits as u16);
            assert_eq!(result(hashes::hash::<_, false>(array(&chars), 0, length as i32, 7)), plain_hash(&chars));
        }
    }

    KemProduct: fn transformed_polynomials_multiply_as_on_paper() {
        let mut random = Random(8);
        let patterns: [fn(u32) -> i16; 4] = [|bits| bits as i16, |_| i16::MIN, |_| i16::MAX, |bits| (bits % 3 * 3329) as i16];
        for (a, b) in patterns.iter().flat_map(|a| patterns.iter().map(move |b| (a, b))) {
            let (a, b, mut expected) = (random.list(256, a), random.list(256, b), [0i64; 256]);
            for (i, j) in (0..256).flat_map(|i| (0..256).map(move |j| (i, j))) {
                expected[(i + j) % 256] += i64::from(a[i]) * i64::from(b[j]) * if i + j < 256 { 1 } else { -1 };
            }
            let (a, b, product, unused) = (array(&a), array(&b), array(&[0; 256]), array(&[]));
            ml_kem::transform(a, unused).unwrap();
            ml_kem::transform(b, unused).unwrap();
            ml_kem::product(product, a, b, unused).unwrap();
            ml_kem::inverse(product, unused).unwrap();
            assert_eq!(product.all().unwrap(), expected.map(|sum| sum.rem_euclid(3329) as i16));
        }
    }

    Mismatch: fn states_side_by_side_change_as_they_do_alone() {
        let lanes = Random(9).list(6 * 25, u64::from);
        let [together, alone] = [(); 2].map(|()| lanes.chunks(25).map(array).collect::<Vec<Longs>>());
        assert_eq!(sha::keccak_twice(together[0], together[0]), None);
        sha::keccak_twice(together[0], together[1]).unwrap();
        sha::keccak_four_times(together[2], together[3], together[4], together[5]).unwrap();
        for (together, alone) in together.into_iter().zip(alone) {
            sha::keccak(alone).unwrap();
            assert_eq!(together.all(), alone.all());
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

#[test]
fn wide_counter_mode_equals_the_plain_one_as_the_counter_carries() {
    type Mode = unsafe extern "C" fn(Ints, Bytes, i32, i32, Bytes, i32, Bytes, Bytes, i32) -> Answer;
    let has = cpu::abilities(&CpuFeatures::detect());
    if !(has.rounds && has.wide_counter) {
        return;
    }
    let mode: Mode = aes::counter_mode::<cpu::WideCounter>;
    let mut random = Random(5);
    for round in 0..600 {
        let (keys, text) = (array(&random.list(44 + round % 3 * 8, |bits| bits)), random.list(1500, |bits| bits as u8));
        let number = [5, u128::from(u64::MAX), u128::MAX][round / 3 % 3].wrapping_sub((random.next() % 70).into());
        let (count, used) = (random.next() as i32 & 0x4ff, (random.next() % 17) as i32);
        let [ours, plain] = [mode, aes::counter_mode::<OneByOne>].map(|mode| {
            let (text, counter, pad) = (array(&text), array(&number.to_be_bytes()), array(&[7; 16]));
            // SAFETY: the CPU has the instructions of both.
            (unsafe { mode(keys, text, 3, count, text, 3, counter, pad, used) }, text.all(), counter.all(), pad.all())
        });
        assert!(ours.0.is_some() && ours == plain, "{round}");
    }
}
