//! A thread's room for the values that optimized code lends from one frame to another.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use layout::flat::MAX_PAYLOAD;
use layout::header;
use layout::thread::LENT_IMAGES;

use crate::{Class, Handle, JResult, Thread, gc, object};

const WORDS: usize = MAX_PAYLOAD as usize / 8;

/// The payload starts a cache line, so that a vector never lies across two.
#[derive(Default)]
#[repr(C, align(64))]
struct Image {
    _padding: [u64; 7],
    header: AtomicU64,
    payload: [AtomicU64; WORDS],
}

#[derive(Default)]
pub struct Images(Box<[Image; LENT_IMAGES]>);

impl Thread {
    pub(crate) fn publish_images(&self) {
        for (word, image) in self.words.lent.iter().zip(self.images.0.iter()) {
            word.store(image.header.as_ptr().expose_provenance(), Relaxed);
        }
    }

    /// The object that optimized code has just returned, or a new one if that was only an image.
    pub(crate) fn take_result(&mut self, address: usize) -> JResult<Option<Handle>> {
        let image = &self.images.0[0];
        if address != image.header.as_ptr().addr() {
            return Ok(self.handle(address));
        }
        // SAFETY: an image's header names the class of the value in it.
        let class = Class::of_hub(unsafe { object::hub_at((image.header.load(Relaxed) >> 32) as u32) });
        let bytes = image.payload.each_ref().map(|word| word.load(Relaxed).to_le_bytes());
        let step = crate::vm().geometry.references.size();
        let offsets =
            class.layout.references().iter().flat_map(|run| (0..run.count).map(move |index| run.offset + index * step));
        // SAFETY: these are the image's references, and there has been no safepoint since it was written.
        let references: Vec<_> =
            offsets.map(|at| (at, self.handle(unsafe { gc::load_ref(address + at as usize) }))).collect();
        let object = self.allocate_instance(class)?;
        // The gaps between an image's parts hold what earlier images left there.
        let primitives = class.leaves().iter().filter(|leaf| leaf.storage != layout::Storage::Reference);
        for offset in
            primitives.flat_map(|leaf| leaf.offset..leaf.offset + leaf.storage.size(crate::vm().geometry.references))
        {
            object.set(offset, bytes.as_flattened()[(offset - header::SIZE) as usize]);
        }
        references.into_iter().for_each(|(offset, value)| self.set_ref(object, offset, value));
        Ok(Some(object))
    }
}
