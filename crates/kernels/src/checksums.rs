//! Adler-32, CRC-32 and CRC-32C.

use layout::kernel::Checksum;

use crate::{Answer, Bytes, answer, if_brief};

/// Where the bytes lie.
pub trait Source: Copy {
    fn bytes<'a>(self, from: i32, count: i32) -> Option<&'a [u8]>;
}

impl Source for Bytes {
    fn bytes<'a>(self, from: i32, count: i32) -> Option<&'a [u8]> {
        self.part(from, count)
    }
}

/// The start of a direct buffer. Only compiled code makes one, by calling a kernel.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(*const u8);

impl Source for Address {
    fn bytes<'a>(self, from: i32, count: i32) -> Option<&'a [u8]> {
        if_brief::<u8>(count).filter(|()| !self.0.is_null())?;
        // SAFETY: the class library has checked the range against the buffer, and keeps that alive.
        Some(unsafe { std::slice::from_raw_parts(self.0.add(usize::try_from(from).ok()?), count as usize) })
    }
}

pub fn function<S: Source>(checksum: Checksum) -> *const () {
    match checksum {
        Checksum::Adler32 => adler32::<S> as _,
        Checksum::Crc32 => crc32::<S> as _,
        Checksum::Crc32C => crc32c::<S> as _,
    }
}

extern "C" fn adler32<S: Source>(checksum: u32, source: S, from: i32, count: i32) -> Answer {
    let mut sum = simd_adler32::Adler32::from_checksum(checksum);
    sum.write(source.bytes(from, count)?);
    answer(sum.finish() as i32)
}

extern "C" fn crc32<S: Source>(crc: u32, source: S, from: i32, count: i32) -> Answer {
    let mut sum = crc32fast::Hasher::new_with_initial(crc);
    sum.update(source.bytes(from, count)?);
    answer(sum.finalize() as i32)
}

pub extern "C" fn crc32_of_byte(crc: u32, byte: u32) -> Answer {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    static REMAINDERS: [u32; 256] = {
        let (mut table, mut step) = ([0; 256], 0);
        while step < 256 * 8 {
            let before = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
            table[step / 8] = (before >> 1) ^ ((before & 1) * POLYNOMIAL);
            step += 1;
        }
        table
    };
    answer(!(REMAINDERS[usize::from((!crc ^ byte) as u8)] ^ (!crc >> 8)) as i32)
}

/// Unlike `CRC32`, the class library keeps this checksum inverted between calls.
pub extern "C" fn crc32c<S: Source>(inverted: u32, source: S, from: i32, end: i32) -> Answer {
    let bytes = source.bytes(from, end.checked_sub(from)?)?;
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
        assert_eq!(b"123456789".iter().fold(0, |crc, &byte| sum(crc32_of_byte(crc, byte.into()))), 0xcbf4_3926);
        assert_eq!([adler32(1, digits, 4, 6), crc32(0, digits, -1, 1), crc32c(0, digits, 5, 4)], [None; 3]);
    }
}
