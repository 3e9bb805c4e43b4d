//! Reads and writes the elements of [tagged](layout::adaptive::tagged) storage.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

use layout::adaptive::tagged::{SHIFT, WORDS};
use layout::array::element_offset;
use layout::hub::flags;
use model::Class;

use super::storage::{Sharing, read_whole, take};
use crate::Ref;

/// A value's class and payload. Words beyond the class's size mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Tagged<'t> {
    pub class: &'t Class,
    pub words: [u64; 3],
}

fn offsets_in(class: &Class) -> impl Iterator<Item = u32> {
    WORDS.into_iter().take_while(|&offset| offset < class.hub().shape.size)
}

impl<'t> Tagged<'t> {
    /// `None` if the storage cannot hold the object.
    #[inline]
    pub fn of(value: Ref<'t>, storage: Ref) -> Option<Self> {
        let class = value.class();
        let fits = value.hub().flags & flags::TAGGABLE != 0 && class.is_subtype_of(storage.class().element()?);
        fits.then(|| {
            let mut words = [0; 3];
            words.iter_mut().zip(offsets_in(class)).for_each(|(word, offset)| *word = value.get(offset));
            Self { class, words }
        })
    }

    /// `boxed` must be a new instance of the class.
    #[inline]
    pub fn fill(self, boxed: Ref) {
        offsets_in(self.class).zip(self.words).for_each(|(offset, word)| boxed.set(offset, word));
        fence(Release);
    }
}

/// The word with the version and the class id, and then the payload.
#[repr(transparent)]
pub(super) struct Element([AtomicU64; 4]);

impl Element {
    #[inline]
    pub fn all_of(storage: Ref<'_>) -> &[Self] {
        assert!(storage.hub().flags & flags::TAGGED != 0);
        // SAFETY: those are the elements, which stay where they are while the storage is borrowed.
        unsafe {
            std::slice::from_raw_parts(
                storage.address().slot(element_offset(0, SHIFT)).pointer(),
                storage.length() as usize,
            )
        }
    }

    #[inline]
    pub fn read(&self) -> Option<Tagged<'_>> {
        let [head, words @ ..] = read_whole(&self.0);
        let id = Some((head >> 32) as u32).filter(|&id| id != 0)?;
        // SAFETY: the storage's class keeps the classes of its elements loaded.
        Some(Tagged { class: Class::of_hub(unsafe { Class::hub_at(id) }), words })
    }

    #[inline]
    pub fn write(&self, value: Option<Tagged>, sharing: Sharing) {
        self.finish(value, take(&self.0[0], sharing));
    }

    /// For storage that no other thread can see yet.
    #[inline(always)]
    pub fn initialize_from(&self, other: &Self) {
        let [head, first, second, third] = read_whole(&other.0);
        self.0[0].store(head, Relaxed);
        self.0[1].store(first, Relaxed);
        self.0[2].store(second, Relaxed);
        self.0[3].store(third, Relaxed);
    }

    #[inline]
    fn finish(&self, value: Option<Tagged>, head: u64) {
        let (id, words) = value.map_or((0, [0; 3]), |value| (value.class.id().get(), value.words));
        self.0[1..].iter().zip(words).for_each(|(place, word)| place.store(word, Relaxed));
        self.0[0].store(super::storage::next_tagged_head(head, id), Release);
    }
}
