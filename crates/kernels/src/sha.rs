//! One block of SHA-1, SHA-256 or SHA-512, and the permutation of SHA-3.

use crate::{Answer, Bytes, DONE, Ints, Longs};

pub extern "C" fn sha1(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    sha1::block_api::compress(state.first_mut()?, bytes.part(offset, 64)?.as_chunks().0);
    DONE
}

pub extern "C" fn sha256(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    sha2::block_api::compress256(state.first_mut()?, bytes.part(offset, 64)?.as_chunks().0);
    DONE
}

pub extern "C" fn sha512(state: Longs, bytes: Bytes, offset: i32) -> Answer {
    sha2::block_api::compress512(state.first_mut()?, bytes.part(offset, 128)?.as_chunks().0);
    DONE
}

pub extern "C" fn keccak(state: Longs) -> Answer {
    let state = state.first_mut()?;
    keccak::Keccak::new().with_f1600(|permute| permute(state));
    DONE
}
