//! Adler-32, CRC-32 and CRC-32C.

use crate::{Answer, Bytes, answer};

pub extern "C" fn adler32(checksum: u32, bytes: Bytes, from: i32, count: i32) -> Answer {
    let mut sum = simd_adler32::Adler32::from_checksum(checksum);
    sum.write(bytes.part(from, count)?);
    answer(sum.finish() as i32)
}

pub extern "C" fn crc32(crc: u32, bytes: Bytes, from: i32, count: i32) -> Answer {
    let mut sum = crc32fast::Hasher::new_with_initial(crc);
    sum.update(bytes.part(from, count)?);
    answer(sum.finalize() as i32)
}

/// Unlike `CRC32`, the class library keeps this checksum inverted between calls.
pub extern "C" fn crc32c(inverted: u32, bytes: Bytes, from: i32, end: i32) -> Answer {
    let bytes = bytes.part(from, end.checked_sub(from)?)?;
    answer(!crc32c::crc32c_append(!inverted, bytes) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result;
    use crate::test_array::array;

    #[test]
    fn the_standard_check_values_come_out_of_two_parts() {
        let digits = array(b"123456789");
        let sum = |answer| result(answer).unwrap() as u32;
        assert_eq!(sum(adler32(sum(adler32(1, digits, 0, 4)), digits, 4, 5)), 0x091e_01de);
        assert_eq!(sum(crc32(sum(crc32(0, digits, 0, 4)), digits, 4, 5)), 0xcbf4_3926);
        assert_eq!(!sum(crc32c(sum(crc32c(!0, digits, 0, 4)), digits, 4, 9)), 0xe306_9283);
        assert_eq!([adler32(1, digits, 4, 6), crc32(0, digits, -1, 1), crc32c(0, digits, 5, 4)], [None; 3]);
    }
}
