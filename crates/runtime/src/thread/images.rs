//! A thread's room for the values that optimized code lends from one frame to another.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use layout::ThreadWords;
use layout::flat::MAX_PAYLOAD;
use layout::thread::LENT_IMAGES;

const WORDS: usize = MAX_PAYLOAD as usize / 8;

/// The payload starts a cache line, so that a vector never lies across two.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Image {
    _padding: [u64; 7],
    pub header: AtomicU64,
    pub payload: [AtomicU64; WORDS],
}

#[derive(Default)]
pub(crate) struct Images(Box<[Image; LENT_IMAGES]>);

impl Images {
    pub(super) fn publish(&self, words: &ThreadWords) {
        for (word, image) in words.lent.iter().zip(self.0.iter()) {
            word.store(image.header.as_ptr().expose_provenance(), Relaxed);
        }
    }

    /// The one in which results are lent.
    pub fn of_result(&self) -> &Image {
        &self.0[0]
    }
}
