//! Each against the kernel for any CPU. Without the instructions, the kernel that is chosen instead is checked.

use layout::kernel::Kernel;

use crate::test_array::{Random, array};
use crate::{Answer, Bytes, CpuFeatures, Ints, Longs, OneByOne, ciphers, prime_fields, result};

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
