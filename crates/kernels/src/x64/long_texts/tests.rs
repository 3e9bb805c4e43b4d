use layout::kernel::{Kernel, Text};

use crate::test_array::{Random, array};
use crate::{Answer, Array, Bytes, Chars, CpuFeatures, Utf16, base64, result};

/// `F` must be the type of the kernel's function. There is none without the instructions.
unsafe fn best<F>(kernel: Kernel) -> Option<F> {
    // SAFETY: the caller's promise.
    super::function(kernel, &CpuFeatures::detect()).map(|function| unsafe { std::mem::transmute_copy(&function) })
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
