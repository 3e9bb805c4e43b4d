//! The words of an [adaptive array](layout::adaptive).

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};

use layout::adaptive::{CONTENTS_OFFSET, CREDIT_OFFSET, SITE_OFFSET, STORAGE_OFFSET};
use layout::hub::flags;
use layout::{Hub, ShapeKind, header};

use crate::Ref;
use crate::object::Slot;

/// In the site word: a thread is giving the array its layout, and reaches no safepoint meanwhile.
const CLAIMED: u32 = 1 << 31;

/// The array that holds the elements, which is the array itself unless it is a facade. It must not reach the program,
/// nor be kept across a safepoint.
#[inline]
pub fn storage_of(array: Ref<'_>) -> Ref<'_> {
    Facade::of(array).map_or(array, Facade::storage)
}

/// The bytes of an object, with those of its storage if it is a facade.
pub fn whole_size(object: Ref) -> usize {
    object.size() + Facade::of(object).map_or(0, |facade| facade.storage().size())
}

/// By how many bytes so many elements of a facade are larger than pointers. Zero for other arrays.
#[inline]
pub(super) fn extra_bytes(array: Ref, count: u32) -> usize {
    let size = Facade::of(array).map_or(0, |facade| 1usize << facade.storage().hub().shape.element_shift);
    size.saturating_sub(crate::vm().geometry.references.size() as usize) * count as usize
}

/// Whether the object is a facade's storage, which tools must not show as an object.
pub fn is_storage(object: Ref) -> bool {
    object.hub().flags & flags::STORAGE != 0
}

#[inline]
pub(super) fn is_undecided(array: Ref) -> bool {
    array.hub().flags & flags::UNDECIDED != 0
}

/// Of what [`storage_of`] gives.
#[inline]
pub fn holds_pointers(storage: Ref) -> bool {
    storage.hub().shape.kind == ShapeKind::ReferenceArray
}

fn word(array: Ref<'_>, offset: u32) -> &AtomicU32 {
    // SAFETY: the callers name the words that every adaptive array has.
    unsafe { AtomicU32::from_ptr(array.address().slot(offset as usize).pointer()) }
}

pub(super) fn site_of(array: Ref) -> u32 {
    word(array, SITE_OFFSET).load(Relaxed) & !CLAIMED
}

/// For an array that no other thread has yet.
pub(super) fn set_site(array: Ref, site: u32) {
    word(array, SITE_OFFSET).store(site & !CLAIMED, Relaxed);
    fence(Release);
}

/// Gives an undecided array its hub, and the storage if that is a facade's. Says whether this thread was the one to.
/// Either way, the array is decided afterwards.
pub(super) fn decide(array: Ref, hub: &Hub, storage: Option<Ref>) -> bool {
    if word(array, SITE_OFFSET).fetch_or(CLAIMED, AcqRel) & CLAIMED != 0 {
        while word(array, header::CLASS_OFFSET).load(Acquire) != 0 && is_undecided(array) {
            std::thread::yield_now();
        }
        return false;
    }
    let size = if storage.is_some() { layout::adaptive::FACADE_SIZE as usize } else { array.size() };
    let start = layout::array::BASE_OFFSET as usize;
    // SAFETY: nothing reads what an undecided array has after its length, and only the thread that claims it writes there.
    unsafe { array.address().slot(start).pointer::<u8>().write_bytes(0, size - start) };
    if let Some(storage) = storage {
        Facade(array).set_storage(Some(storage));
        Facade(array).grant(0);
    }
    word(array, header::CLASS_OFFSET).store(hub.id().get(), Release);
    true
}

#[derive(Clone, Copy)]
pub(super) struct Facade<'t>(Ref<'t>);

impl<'t> Facade<'t> {
    #[inline]
    pub fn of(array: Ref<'t>) -> Option<Self> {
        (array.hub().flags & flags::FACADE != 0).then(|| {
            fence(Acquire);
            Self(array)
        })
    }

    #[inline]
    fn slot(self) -> Slot<'t> {
        // SAFETY: a facade has its storage there.
        unsafe { Slot::new(self.0.address().slot(STORAGE_OFFSET as usize)) }
    }

    /// It lacks one only during the collections in which that is replaced, and then stands for itself.
    #[inline]
    pub fn storage(self) -> Ref<'t> {
        self.slot().load().unwrap_or(self.0)
    }

    /// All other threads must be stopped, and none of their frames may have loaded the present one.
    pub fn set_storage(self, storage: Option<Ref>) {
        self.slot().store(storage);
    }

    /// Allows each element to be boxed twice, and so many more boxes.
    pub fn grant(self, more: u32) {
        let credit = self.0.length().saturating_mul(2).saturating_add(more).min(i32::MAX as u32);
        word(self.0, CREDIT_OFFSET).store(credit, Relaxed);
    }

    /// Threads that race may lose counts.
    #[inline]
    pub fn charge(self, boxes: u32) {
        let credit = word(self.0, CREDIT_OFFSET);
        credit.store((credit.load(Relaxed) as i32).saturating_sub_unsigned(boxes) as u32, Relaxed);
    }

    #[inline]
    pub fn is_overdrawn(self) -> bool {
        (word(self.0, CREDIT_OFFSET).load(Relaxed) as i32) < 0
    }

    /// Gives the summary that it replaces.
    pub fn note_contents(self, summary: u32) -> u32 {
        word(self.0, CONTENTS_OFFSET).swap(summary, Relaxed)
    }
}
