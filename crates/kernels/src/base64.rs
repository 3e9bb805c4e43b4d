//! Base64 (RFC 4648) of whole three-byte groups.

use crate::answer;
use crate::cpu::lanes;
use base64_simd::Out;

use crate::{Answer, Bytes, DONE};

type Places<'a> = (&'a [u8], &'a mut [u8]);

/// The bytes of whole groups, and the room for their characters.
#[inline(always)]
pub fn encoding_places<'a>(source: Bytes, from: i32, end: i32, target: Bytes, to: i32) -> Option<Places<'a>> {
    let count = end.checked_sub(from).filter(|count| count % 3 == 0)?;
    Some((source.part(from, count)?, target.apart_from(source)?.part_mut(to, (count / 3).checked_mul(4)?)?))
}

/// The characters, and all the room from `to` on.
#[inline(always)]
pub fn decoding_places<'a>(source: Bytes, from: i32, end: i32, target: Bytes, to: i32) -> Option<Places<'a>> {
    let room = target.apart_from(source)?.part_mut(to, target.length()?.checked_sub(to)?)?;
    Some((source.part(from, end.checked_sub(from)?)?, room))
}

pub extern "C" fn encode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let (bytes, text) = encoding_places(source, from, end, target, to)?;
    let alphabet = if for_urls != 0 { &base64_simd::URL_SAFE } else { &base64_simd::STANDARD };
    _ = alphabet.encode(bytes, Out::from_slice(text));
    DONE
}

/// Decodes whole groups up to the first character outside the alphabet, and answers how many bytes they gave.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn decode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let (text, target) = decoding_places(source, from, end, target, to)?;
    let (whole, rest) = text.as_chunks::<32>();
    let (mut written, mut last) = (0, [0u8; 32]);
    last[..rest.len()].copy_from_slice(rest);
    for characters in whole.iter().chain([&last]) {
        let ((bytes, groups), room) = (lanes::decode_base64(characters, for_urls != 0), &mut target[written..]);
        if groups < 8 || room.len() < 24 {
            let count = 3 * groups.min(room.len() / 3);
            room[..count].copy_from_slice(&bytes[..count]);
            return answer((written + count) as i32);
        }
        room[..24].copy_from_slice(&bytes[..24]);
        written += 24;
    }
    unreachable!("the last characters end in a zero")
}
