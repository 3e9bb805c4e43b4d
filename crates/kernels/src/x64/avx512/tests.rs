//! Each against the kernel for any CPU. Without the instructions, the kernel that is chosen instead is checked.

use layout::kernel::{Kernel, Text};

use crate::test_array::{Random, array};
use crate::{
    Answer, Array, Bytes, Chars, CpuFeatures, Ints, Longs, OneByOne, Utf16, base64, ciphers, prime_fields, result,
};

/// `F` must be the type of the kernel's function.
unsafe fn best<F>(kernel: Kernel) -> Option<F> {
    // SAFETY: the caller's promise.
    crate::cpu::function(kernel, &CpuFeatures::detect()).map(|function| unsafe { std::mem::transmute_copy(&function) })
}

type Hash = extern "C" fn(Bytes, i32, i32, Longs, Longs) -> Answer;

#[test]
fn ghash_of_any_length() {
    // SAFETY: that is its type.
    let Some(ghash) = (unsafe { best::<Hash>(Kernel::Ghash) }) else { return };
    let (bytes, ours, portable) = (array(&Random(3).list(2000, |bits| bits as u8)), array(&[1, 2]), array(&[1, 2]));
    for blocks in 0..120 {
        let key = array(ours.all().unwrap());
        ghash(bytes, 3, blocks, ours, key).unwrap();
        ciphers::ghash(bytes, 3, blocks, portable, key).unwrap();
        assert_eq!(ours.all(), portable.all(), "{blocks}");
    }
}

#[test]
fn poly1305_of_any_length_and_of_the_greatest_numbers() {
    // SAFETY: that is its type.
    let Some(poly1305) = (unsafe { best::<Hash>(Kernel::Poly1305) }) else { return };
    let mut random = Random(4);
    let patterns: [fn(u32) -> u8; 3] = [|bits| bits as u8, |_| 0xff, |_| 0];
    for (blocks, text, key) in (0..900).map(|round| (round / 9, patterns[round as usize % 3], round / 3 % 3)) {
        let key = u128::from_le_bytes(random.list(16, patterns[key as usize]).try_into().unwrap());
        let key = key & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff;
        let key = array(&[0, 1, 2, 3, 4].map(|limb| (key >> (26 * limb)) as u64 & 0x3ff_ffff));
        let (bytes, start) = (array(&random.list(1700, text)), random.list(5, |bits| u64::from(bits >> 6)));
        let (ours, portable) = (array(&start), array(&start));
        poly1305(bytes, 1, 16 * blocks, ours, key).unwrap();
        prime_fields::poly1305::<OneByOne>(bytes, 1, 16 * blocks, portable, key).unwrap();
        assert_eq!(ours.all(), portable.all(), "{blocks}");
    }
}

#[test]
fn chacha20_as_the_counter_wraps() {
    // SAFETY: that is its type.
    let Some(chacha20) = (unsafe { best::<extern "C" fn(Ints, Bytes) -> Answer>(Kernel::ChaCha20) }) else { return };
    let constants = b"expand 32-byte k".as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    let mut words: Vec<u32> = constants.chain(Random(4).list(12, |bits| bits)).collect();
    for counter in [0, 77, u32::MAX - 1] {
        let (ours, portable): (Bytes, Bytes) = (array(&[0; 1024]), array(&[0; 1024]));
        words[12] = counter;
        for block in 0..result(chacha20(array(&words), ours)).unwrap() / 64 {
            words[12] = counter.wrapping_add_signed(block);
            ciphers::chacha20(array(&words), portable).unwrap();
            assert_eq!(ours.part(64 * block, 64), portable.part(0, 64));
        }
    }
}

#[test]
fn big_products_of_every_size() {
    use crate::big_integer::{Portable, montgomery_multiply, multiply};
    type Multiply = extern "C" fn(Ints, i32, Ints, i32, Ints) -> Answer;
    type Montgomery = extern "C" fn(Ints, Ints, Ints, i32, u64, Ints) -> Answer;
    // SAFETY: those are their types.
    let best = unsafe { best::<Multiply>(Kernel::Multiply).zip(best::<Montgomery>(Kernel::MontgomeryMultiply)) };
    let Some((best_multiply, best_montgomery)) = best else { return };
    let mut random = Random(6);
    let patterns: [fn(u32) -> u32; 3] = [|bits| bits, |_| u32::MAX, |bits| [bits, u32::MAX, 0][bits as usize % 3]];
    for (length, int) in (1..140).flat_map(|length| patterns.map(|pattern| (length, pattern))) {
        let other = length + random.next() as usize % 50;
        let (x, y) = (array(&random.list(length, int)), array(&random.list(other, int)));
        let [ours, portable] = [best_multiply, multiply::<Portable>].map(|multiply| {
            let z = array(&vec![7; length + other]);
            multiply(x, length as i32, y, other as i32, z).and(z.all())
        });
        assert!(ours.is_some() && ours == portable, "{length} by {other}");

        let mut modulus = random.list(length.next_multiple_of(2), int);
        (modulus[0], *modulus.last_mut().unwrap()) = (modulus[0] | 1 << 31, modulus[modulus.len() - 1] | 1);
        let low = modulus.iter().fold(0, |low: u64, &int| low << 32 | u64::from(int));
        let inverse = (0..6).fold(low, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(low.wrapping_mul(inverse))));
        let [a, b] = [(); 2].map(|()| array(&random.list(modulus.len(), int)));
        let [ours, portable] = [best_montgomery, montgomery_multiply::<Portable>].map(|multiply| {
            let z = array(&modulus);
            multiply(a, b, array(&modulus), modulus.len() as i32, inverse.wrapping_neg(), z).and(z.all())
        });
        assert!(ours.is_some() && ours == portable, "modulo {length}");
    }
}

#[test]
fn crc32c_of_any_length() {
    type Sum = extern "C" fn(u32, Bytes, i32, i32) -> Answer;
    // SAFETY: that is its type.
    let Some(crc32c) = (unsafe { best::<Sum>(Kernel::Checksum(layout::kernel::Checksum::Crc32C)) }) else { return };
    let bytes = array(&Random(5).list(1400, |bits| bits as u8));
    for end in 3..1400 {
        let seed = (end as u32).wrapping_mul(0x9e37_79b9);
        assert_eq!(crc32c(seed, bytes, 3, end), crate::checksums::crc32c(seed, bytes, 3, end), "{end}");
    }
}

#[test]
fn one_odd_unit_is_found_at_every_place_and_alignment() {
    type Search<T, const P: bool> = extern "C" fn(Array<T, P>, i32, i32, i32) -> Answer;
    // SAFETY: those are their types.
    let (Some(in_bytes), Some(in_units)) = (unsafe {
        (
            best::<Search<u8, false>>(Kernel::IndexOfChar(Text::Latin1)),
            best::<Search<u16, true>>(Kernel::IndexOfChar(Text::Utf16)),
        )
    }) else {
        return;
    };
    for odd in 0..400 {
        let (mut bytes, mut units) = ([1; 400], [0xe9; 400]);
        (bytes[odd as usize], units[odd as usize]) = (0xe9, 0x20e9);
        let (latin, wide): (Bytes, Utf16) = (array(&bytes), array(&units));
        for (from, end) in (0..70).flat_map(|from| [from + 63, from + 64, from + 128, 399].map(|end| (from, end))) {
            let place = Some(if (from..end).contains(&odd) { odd } else { -1 });
            assert_eq!(result(in_bytes(latin, 0xe9, from, end)), place);
            assert_eq!(result(in_units(wide, 0x20e9, from, end)), place);
            assert_eq!(result(in_units(wide, 0x1_20e9, from, end)), Some(-1));
        }
    }
}

#[test]
fn widening_writes_its_range_and_no_more() {
    type Inflate = extern "C" fn(Bytes, i32, Chars, i32, i32) -> Answer;
    // SAFETY: that is its type.
    let Some(inflate) = (unsafe { best::<Inflate>(Kernel::Inflate(Text::Chars)) }) else { return };
    let bytes = Random(6).list(300, |bits| bits as u8);
    for (to, count) in (0..33).flat_map(|to| (60..200).map(move |count| (to, count))) {
        let (target, mut expected) = (array(&[7; 300]), [7; 300]);
        (0..count).for_each(|index| expected[to + index] = bytes[5 + index].into());
        inflate(array(&bytes), 5, target, to as i32, count as i32).unwrap();
        assert_eq!(target.all().unwrap(), expected);
    }
}

#[test]
fn base64_of_any_length_and_with_any_stranger() {
    type Coder = unsafe extern "C" fn(Bytes, i32, i32, Bytes, i32, i32) -> Answer;
    let agree = |kernel: Kernel, shared: Coder, source: Bytes, end: usize, for_urls: i32| {
        // SAFETY: that is its type, and a CPU that has it can run the shared one.
        let [ours, shared] = [unsafe { best::<Coder>(kernel) }?, shared].map(|coder| unsafe {
            let target = array(&[b'!'; 500]);
            (coder(source, 1, end as i32, target, 1, for_urls), target.all().unwrap())
        });
        assert!(ours.0.is_some() && ours == shared, "{kernel:?} of {end}");
        Some(ours.1.to_vec())
    };
    let mut random = Random(7);
    for round in 0..2048 {
        let (groups, for_urls) = (round % 101, round as i32 / 256 % 2);
        let bytes = array(&random.list(400, |bits| bits as u8));
        let Some(mut text) = agree(Kernel::Base64Encode, base64::encode, bytes, 1 + 3 * groups, for_urls) else {
            return;
        };
        text[random.next() as usize % 400] = round as u8;
        agree(Kernel::Base64Decode, base64::decode, array(&text), 1 + 4 * groups, for_urls);
    }
}
