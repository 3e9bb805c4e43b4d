//! Accesses to arrays of objects of any layout that reach no safepoint, so that optimized code can call them as leaves.
//! Each declines what it cannot do that way.

use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::fence;

use layout::array::{element_offset, size_in_bytes};
use layout::flat::Encoding;
use layout::hub::flags;
use layout::{Flat, ObjectAddress, SlotAddress};
use portable_atomic::AtomicU128;

use super::class_in;
use super::facade::{Facade, extra_bytes, holds_pointers, storage_of};
use super::storage::{Place, Sharing, Transit};
use super::tagged::{Element, Tagged};
use super::word_copies::Words;
use super::writers::{self, Obstacle, versioned_class};
use crate::thread::Thread;
use crate::{Ref, gc};

/// Some elements of what [`storage_of`] gives.
#[derive(Clone, Copy)]
pub(super) struct Range<'t> {
    storage: Ref<'t>,
    start: u32,
}

impl<'t> Range<'t> {
    /// `None` unless the array has so many elements from there on.
    #[inline]
    pub fn of(array: Ref<'t>, start: u32, count: u32) -> Option<Self> {
        let is_inside = u64::from(start) + u64::from(count) <= array.length().into();
        is_inside.then(|| Self { storage: storage_of(array), start })
    }

    #[inline]
    fn address(self, step: u32) -> SlotAddress {
        self.storage.address().slot(element_offset(self.start + step, self.storage.hub().shape.element_shift))
    }

    /// `step` must be within the range.
    #[inline]
    fn place(self, step: u32, flat: Flat) -> Place {
        // SAFETY: the range has been checked, and `flat` is the storage's.
        unsafe { Place::new(self.address(step), flat) }
    }

    #[inline]
    fn is_tagged(self) -> bool {
        self.storage.hub().flags & flags::TAGGED != 0
    }

    #[inline]
    fn tagged(self, step: u32) -> &'t Element {
        &Element::all_of(self.storage)[(self.start + step) as usize]
    }

    /// Lets the thread store to `count` elements from `step` on, until its next safepoint.
    #[inline(always)]
    pub fn admission(self, t: &Thread, step: u32, count: u32) -> Result<Sharing, Obstacle> {
        match versioned_class(self.storage).filter(|_| count > 0) {
            Some(class) => writers::admission(t, class, self.address(step), self.address(step + count - 1)),
            None => Ok(Sharing::OtherWriters),
        }
    }

    #[inline]
    fn record_stores(self, count: u32) {
        let shape = &self.storage.hub().shape;
        if count > 0 && (!shape.references.is_empty() || holds_pointers(self.storage)) {
            gc::dirty_range(self.address(0), (count as usize) << shape.element_shift);
        }
    }

    /// The element, boxed if need be. The outer `None` says that there is no room at hand, or that the array is undecided.
    #[inline(always)]
    fn load<'b>(self, t: &'b Thread, step: u32) -> Option<Option<Ref<'b>>>
    where
        't: 'b,
    {
        let hub = self.storage.hub();
        if let Some(flat) = hub.flat {
            let boxed = gc::allocate_at_hand(t, class_in(hub, flat).hub())?;
            // SAFETY: the box is a new instance of the value's class.
            if unsafe { self.place(step, flat).read_into_box(boxed) } {
                return Some(Some(boxed));
            }
            gc::take_back(t, boxed);
            return flat.kind.is_nullable().then_some(None).filter(|_| flat.kind.is_atomic());
        }
        if self.is_tagged() {
            let Some(value) = self.tagged(step).read() else { return Some(None) };
            return gc::allocate_at_hand(t, value.class.hub()).inspect(|&boxed| value.fill(boxed)).map(Some);
        }
        holds_pointers(self.storage).then(|| self.storage.element(self.start + step).load())
    }

    /// Says whether it could. The caller dirties the cards of flat storage.
    #[inline(always)]
    fn store(self, t: &Thread, step: u32, value: Option<Ref>) -> bool {
        let hub = self.storage.hub();
        if value.is_none() && hub.flags & flags::NULL_RESTRICTED_ARRAY != 0 {
            return false;
        }
        if let Some(flat) = hub.flat {
            let Ok(sharing) = self.admission(t, step, 1) else { return false };
            let place = self.place(step, flat);
            let Some(value) = value else { return place.write(&mut Transit::null(), None) };
            // SAFETY: the class of the box has been checked.
            return value.hub().type_id == flat.class.get() && unsafe { place.write_from_box(value, sharing) };
        }
        if self.is_tagged() {
            let Ok(sharing) = self.admission(t, step, 1) else { return false };
            let tagged = value.map_or(Some(None), |value| Tagged::of(value, self.storage).map(Some));
            return tagged.inspect(|&tagged| self.tagged(step).write(tagged, sharing)).is_some();
        }
        let fits = |value: Ref| self.storage.class().element().is_some_and(|it| value.class().is_subtype_of(it));
        let can_store = holds_pointers(self.storage) && value.is_none_or(fits);
        can_store.then(|| self.storage.element(self.start + step).store(value)).is_some()
    }

    /// The usual case of [`copy_alike`](Self::copy_alike): one layout, in which an element is one word with no reference.
    #[inline(always)]
    fn copy_words(self, target: Range, count: u32) -> bool {
        let hub = self.storage.hub();
        let is_one_word =
            hub.flat.is_some_and(|flat| matches!(flat.encoding, Encoding::Atomic { .. } | Encoding::Masked));
        if !std::ptr::eq(hub, target.storage.hub()) || !is_one_word || !hub.shape.references.is_empty() {
            return false;
        }
        let (from, to, shift) = (self.address(0).get(), target.address(0).get(), hub.shape.element_shift);
        let copy = if shift == 4 { kernels::wide::copy } else { kernels::move_aligned };
        // SAFETY: the ranges have been checked, and have this layout only if the CPU has the accesses.
        unsafe { copy(from, to, (count as usize) << shift) };
        true
    }

    /// Copies between two ranges whose elements are stored alike, as if through a temporary array. Says whether they are.
    #[inline(always)]
    fn copy_alike(self, t: &Thread, target: Range, count: u32, is_private: bool) -> bool {
        let (own, other) = (self.storage.hub(), target.storage.hub());
        let fits = || own.type_id == other.type_id || self.storage.class().is_subtype_of(target.storage.class());
        let is_only_writer = |class| writers::is_sole_writer(t, class);
        match own.flat {
            // Nobody else writes to the source, or reads the target.
            _ if is_private
                && std::ptr::eq(own, other)
                && versioned_class(self.storage).is_some_and(is_only_writer) =>
            {
                let bytes = (count as usize) << own.shape.element_shift;
                // SAFETY: the ranges have been checked.
                unsafe { kernels::move_aligned(self.address(0).get(), target.address(0).get(), bytes) };
            }
            Some(flat) if std::ptr::eq(own, other) || own.flat == other.flat => {
                let sharing = if is_private { Ok(Sharing::OnlyWriter) } else { target.admission(t, 0, count) };
                let Ok(sharing) = sharing else { return false };
                // SAFETY: the ranges have been checked, and an empty one is not touched.
                unsafe { self.place(0, flat).copy_elements(target.place(0, flat), count as usize, sharing) };
            }
            None if self.is_tagged() && std::ptr::eq(own, other) => {
                let from = &Element::all_of(self.storage)[self.start as usize..][..count as usize];
                let pairs = Element::all_of(target.storage)[target.start as usize..][..count as usize].iter().zip(from);
                if is_private {
                    pairs.for_each(|(to, from)| to.initialize_from(from));
                } else {
                    let Ok(sharing) = target.admission(t, 0, count) else { return false };
                    let write = |(to, from): (&Element, &Element)| to.write(from.read(), sharing);
                    if self.start < target.start { pairs.rev().for_each(write) } else { pairs.for_each(write) }
                }
            }
            None if holds_pointers(self.storage) && holds_pointers(target.storage) && fits() => {
                if other.flags & !own.flags & flags::NULL_RESTRICTED_ARRAY != 0 {
                    return false;
                }
                let bytes = (count as usize) << own.shape.element_shift;
                // SAFETY: the ranges have been checked.
                unsafe { kernels::move_aligned(self.address(0).get(), target.address(0).get(), bytes) };
            }
            _ => return false,
        }
        target.record_stores(count);
        true
    }

    /// The start of [`copy_to`](Self::copy_to), if one array holds pointers and the other [`Words`].
    fn convert_words(self, t: &Thread, target: Range, count: u32) -> u32 {
        if holds_pointers(self.storage) {
            return Words::of(target.storage, target.start, count)
                .map_or(0, |words| words.unbox(self.storage, self.start));
        }
        let admits_all =
            holds_pointers(target.storage) && target.storage.hub().flags & flags::NULL_RESTRICTED_ARRAY == 0;
        let fits = |flat| {
            target.storage.class().element().is_some_and(|it| class_in(self.storage.hub(), flat).is_subtype_of(it))
        };
        let words = Words::of(self.storage, self.start, count)
            .filter(|_| admits_all && self.storage.hub().flat.is_some_and(fits));
        words.map_or(0, |words| words.box_into(t, target.storage, target.start))
    }

    /// Copies to another array of any layout, and says how many elements it could. `is_private` says that no other
    /// thread can see the target yet.
    pub fn copy_to(self, t: &Thread, target: Range, count: u32, is_private: bool) -> u32 {
        if self.copy_alike(t, target, count, is_private) {
            return count;
        }
        if self.storage == target.storage {
            return 0;
        }
        let (mut last, shares_boxes) = (None, holds_pointers(target.storage) && !holds_pointers(self.storage));
        let copy = |&step: &u32| {
            let Some(mut value) = self.load(t, step) else { return false };
            // An array that repeats one value must not become so many boxes.
            if let Some(boxed) = value.filter(|_| shares_boxes) {
                match last.filter(|&last| have_same_bits(last, boxed)) {
                    Some(same) => (value, ()) = (Some(same), gc::take_back(t, boxed)),
                    None => last = value,
                }
            }
            target.store(t, step, value)
        };
        let quickly = self.convert_words(t, target, count);
        let done = quickly + (quickly..count).take_while(copy).count() as u32;
        target.record_stores(done);
        done
    }
}

/// For boxes, whose unused bytes are zero.
#[inline]
pub(super) fn have_same_bits(one: Ref, other: Ref) -> bool {
    let word = |boxed: Ref, offset: u32| {
        // SAFETY: the offset is below the size of both boxes.
        unsafe { boxed.address().slot(offset as usize).pointer::<u64>().read() }
    };
    let mut offsets = (layout::header::SIZE..one.hub().shape.size).step_by(8);
    std::ptr::eq(one.hub(), other.hub()) && offsets.all(|offset| word(one, offset) == word(other, offset))
}

#[inline]
pub(super) fn load_for<'t>(t: &'t Thread, array: Ref<'t>, index: u32) -> Option<Option<Ref<'t>>> {
    Range::of(array, index, 1)?.load(t, 0)
}

#[inline]
pub(super) fn store_for(t: &Thread, array: Ref, index: u32, value: Option<Ref>) -> bool {
    let Some(range) = Range::of(array, index, 1) else { return false };
    let is_done = range.store(t, 0, value);
    range.record_stores(is_done.into());
    is_done
}

/// Whether a store to what [`storage_of`] gives could succeed with no change of layout.
pub(super) fn would_store(storage: Ref, value: Option<Ref>) -> bool {
    let (hub, Some(value)) = (storage.hub(), value) else { return true };
    let Some(flat) = hub.flat else { return holds_pointers(storage) || Tagged::of(value, storage).is_some() };
    let is_key = || {
        let high = || if flat.size() > 8 { value.get::<u64>(16) } else { 0 };
        let payload = || u128::from(high()) << 64 | u128::from(value.get::<u64>(8));
        flat.encoding == Encoding::Masked && payload() == value.class().mask_key()
    };
    value.hub().type_id == flat.class.get() && !is_key()
}

/// Says whether the array, if it is a packed facade, has the credit.
#[inline]
fn pay_for_boxes(array: Ref, count: u32) -> bool {
    let packed = Facade::of(array).filter(|facade| !holds_pointers(facade.storage()));
    !packed.inspect(|facade| facade.charge(count)).is_some_and(Facade::is_overdrawn)
}

/// Null to decline, as it does for an element that is null.
pub extern "C" fn load(array: Ref<'_>, index: u32) -> Option<Ref<'_>> {
    pay_for_boxes(array, 1).then(|| load_for(array.thread(), array, index))??
}

/// 1 if it stored.
pub extern "C" fn store(array: Ref, index: u32, value: Option<Ref>) -> i32 {
    store_for(array.thread(), array, index, value).into()
}

/// 1 if it stored.
///
/// # Safety
/// The object must have flat storage of 16 bytes at the offset.
pub unsafe extern "C" fn compare_and_set_wide(
    object: Ref,
    offset: usize,
    old_low: u64,
    old_high: u64,
    low: u64,
    high: u64,
) -> i32 {
    let join = |low: u64, high: u64| u128::from(high) << 64 | u128::from(low);
    // SAFETY: the caller's promise. Such storage is aligned.
    let storage = unsafe { AtomicU128::from_ptr(object.address().slot(offset).pointer()) };
    storage.compare_exchange(join(old_low, old_high), join(low, high), SeqCst, SeqCst).is_ok().into()
}

/// `Arrays.copyOfRange` of a flat array. Null for other arrays and bad ranges, and if there is no room at hand.
pub extern "C" fn copy_range(array: Ref<'_>, from: i32, to: i32) -> Option<Ref<'_>> {
    let (hub, length) = (array.hub(), array.length() as i32);
    let fits = |flat: &Flat| (0..=length.min(to)).contains(&from) && (to <= length || flat.kind.is_nullable());
    let flat = hub.flat.filter(fits)?;
    let (count, shift) = ((to - from) as u32, flat.element_shift());
    let copy = gc::allocate_in_buffer(array.thread(), hub, size_in_bytes(count, shift), count)?;
    // SAFETY: the range has been checked. The copy is young, and no other thread can see it.
    unsafe {
        let source = Place::new(array.address().slot(element_offset(from as u32, shift)), flat);
        let target = Place::new(copy.address().slot(element_offset(0, shift)), flat);
        source.copy_elements(target, (to.min(length) - from) as usize, Sharing::OnlyWriter);
    }
    fence(Release);
    Some(copy)
}

/// `System.arraycopy` between two arrays of objects, for the kernel, if it is short or their elements are stored alike. Says whether it
/// was done.
///
/// # Safety
/// Both must be the current addresses of such arrays, from a thread that is inside the VM.
pub(crate) unsafe fn copy(source: ObjectAddress, from: i32, target: ObjectAddress, to: i32, count: i32) -> bool {
    // SAFETY: the caller's promise.
    let (source, target) = unsafe { (Ref::new(source), Ref::new(target)) };
    if (from | to | count) < 0 {
        return false;
    }
    let ranges = Range::of(source, from as u32, count as u32).zip(Range::of(target, to as u32, count as u32));
    let Some((from, to)) = ranges else { return false };
    if source == target && source.thread().traffic.add(extra_bytes(source, count as u32)) {
        return false;
    }
    from.copy_words(to, count as u32) || copy_elements((source, from), (target, to), count as u32)
}

#[inline(never)]
fn copy_elements((source, from): (Ref, Range), (target, to): (Ref, Range), count: u32) -> bool {
    let t = target.thread();
    if source.hub().type_id != target.hub().type_id && !source.class().is_subtype_of(target.class()) {
        return false;
    }
    // A copy to another array that is given up half way can be made again.
    let may_convert = || count < layout::adaptive::MIN_LENGTH && pay_for_boxes(source, count);
    from.copy_alike(t, to, count, false) || may_convert() && from.copy_to(t, to, count, false) == count
}
