//! Base64 (RFC 4648) of whole three-byte groups.

use base64_simd::Out;

use crate::{Answer, Bytes, DONE};

pub extern "C" fn encode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let count = end.checked_sub(from).filter(|count| count % 3 == 0)?;
    let target = target.apart_from(source)?.part_mut(to, (count / 3).checked_mul(4)?)?;
    let alphabet = if for_urls != 0 { &base64_simd::URL_SAFE } else { &base64_simd::STANDARD };
    _ = alphabet.encode(source.part(from, count)?, Out::from_slice(target));
    DONE
}
