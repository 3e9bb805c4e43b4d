//! Names class files by their bytes.

use model::Digest;
use sha2::{Digest as _, Sha256};

const QUICK_BYTES: usize = size_of::<u128>();

/// Checks are skipped on the strength of an untrusted file's digest, so nobody must be able to make two files share one.
pub(crate) fn of(file: &[u8], is_trusted: bool) -> Digest {
    if !is_trusted {
        return Sha256::digest(file).into();
    }
    let mut digest = Digest::default();
    digest[..QUICK_BYTES].copy_from_slice(&xxhash_rust::xxh3::xxh3_128(file).to_le_bytes());
    digest
}

pub(crate) fn is_of_trusted_file(digest: &Digest) -> bool {
    digest[QUICK_BYTES..] == [0; size_of::<Digest>() - QUICK_BYTES]
}
