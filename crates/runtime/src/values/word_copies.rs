//! Copies between an array of pointers and a flat one whose elements are one word of eight bytes, as those of most
//! small values are. Each loop says how many elements it has done, and leaves the first unusual one to its caller.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

use layout::flat::Encoding;
use layout::{Flat, Hub, header};

use super::class_in;
use super::storage::null_tag;
use crate::{Ref, Thread, gc};

/// Some elements of such a flat array. Zero stands for null, and any other word for itself XORed with `tag`.
pub(super) struct Words<'t> {
    elements: &'t [AtomicU64],
    box_hub: &'t Hub,
    tag: u64,
}

impl<'t> Words<'t> {
    /// `None` for storage of any other layout. The range must lie inside it.
    pub fn of(storage: Ref<'t>, start: u32, count: u32) -> Option<Self> {
        let is_word =
            |flat: &Flat| matches!(flat.encoding, Encoding::Atomic { .. } | Encoding::Masked) && flat.size() == 8;
        let flat = storage.hub().flat.filter(|flat| is_word(flat) && flat.kind.is_nullable())?;
        let first = storage.address().slot(layout::array::BASE_OFFSET as usize).pointer();
        // SAFETY: the array has so many elements of eight bytes, which are only accessed whole.
        let all: &[AtomicU64] = unsafe { std::slice::from_raw_parts(first, storage.length() as usize) };
        let (box_hub, tag) = (class_in(storage.hub(), flat).hub(), null_tag(flat) as u64);
        let has_one_word = box_hub.shape.size == header::SIZE + 8;
        has_one_word.then(|| Self { elements: &all[start as usize..][..count as usize], box_hub, tag })
    }

    /// Takes the values of the elements of `pointers` from `start` on.
    pub fn unbox(&self, pointers: Ref, start: u32) -> u32 {
        let read = pointers.element_reader();
        for (step, element) in (0..).zip(self.elements) {
            let word = match read(start + step) {
                None => 0,
                Some(value) if !std::ptr::eq(value.hub(), self.box_hub) => return step,
                // SAFETY: an instance of this class has a word there.
                Some(value) => match unsafe { payload_of(value).read() } ^ self.tag {
                    0 => return step,
                    word => word,
                },
            };
            element.store(word, Release);
        }
        self.elements.len() as u32
    }

    /// Stores boxes in `pointers`, whose elements must admit them. A run of equal values shares one box.
    pub fn box_into(&self, t: &Thread, pointers: Ref, start: u32) -> u32 {
        let (mut writer, mut last) = (pointers.element_writer(start), (0, None));
        for element in self.elements {
            let word = element.load(Relaxed);
            if word != last.0 && word != 0 {
                let Some(boxed) = gc::allocate_at_hand(t, self.box_hub) else { break };
                // SAFETY: the box is new, and has a word there.
                unsafe { payload_of(boxed).write(word ^ self.tag) };
                fence(Release);
                last = (word, Some(boxed));
            }
            writer.push(last.1.filter(|_| word != 0));
        }
        writer.finish()
    }
}

#[inline]
fn payload_of(boxed: Ref) -> *mut u64 {
    boxed.address().slot(header::SIZE as usize).pointer()
}
