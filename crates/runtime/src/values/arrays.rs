//! Element accesses that work on every layout of an array of objects.

use layout::hub::flags;

use super::facade::{Facade, holds_pointers, storage_of};
use super::quick::{self, Range};
use super::{DetachedValue, FlatSlot, adaptive, writers};
use crate::thread::Thread;
use crate::{Handle, JResult};

/// A safepoint may come after so many elements of a copy.
const ELEMENTS_AT_ONCE: u32 = 1 << 16;

fn is_adaptive(array: Handle) -> bool {
    array.hub().flags & (flags::UNDECIDED | flags::FACADE) != 0
}

impl<'s> Thread<'s> {
    /// An element of any array of objects. The index must be in range.
    pub fn load_element(&mut self, array: Handle, index: u32) -> JResult<Option<Handle<'s>>> {
        if is_adaptive(array) {
            adaptive::before_load(self, array);
        }
        if let Some(element) = quick::load_for(self, self.raw(array), index) {
            return Ok(self.handle_or_null(element));
        }
        if let Some(slot) = FlatSlot::of_element(array, index) {
            return slot.load(self);
        }
        let value = DetachedValue::of_element(self.raw(array), index).map(|value| value.keep(self));
        value.map(|value| value.allocate(self)).transpose()
    }

    /// Does what `aastore` does, for an index that is in range.
    pub fn store_element(&mut self, array: Handle, index: u32, value: Option<Handle>) -> JResult<()> {
        while !quick::store_for(self, self.raw(array), index, self.raw_or_null(value)) {
            match value {
                Some(value) if !array.class().element().is_some_and(|element| value.is_instance_of(element)) => {
                    return Err(self.throw("java/lang/ArrayStoreException", value.class().to_string()));
                }
                None if array.is_null_restricted_array() => {
                    let message = "Cannot store null in a null-restricted array";
                    return Err(self.throw("java/lang/NullPointerException", message));
                }
                _ => {}
            }
            if let Some(slot) = FlatSlot::of_element(array, index) {
                return slot.store(self, value);
            }
            if !admit_writer(self, array, index, 1) {
                adaptive::make_way_for(self, array, index, value)?;
            }
        }
        Ok(())
    }
}

/// Removes what keeps this thread from storing to these elements. Says whether anything did.
fn admit_writer(t: &mut Thread, array: Handle, start: u32, count: u32) -> bool {
    let range = Range::of(t.raw(array), start, count).expect("a checked range");
    let Err(obstacle) = range.admission(t, 0, count) else { return false };
    let class = t.hold(writers::versioned_class(storage_of(t.raw(array))).expect("storage with version words"));
    writers::remove(t, class, obstacle);
    true
}

/// Copies between arrays of objects of any layouts, as `System.arraycopy` does once it has checked the ranges.
/// `is_private` says that no other thread can see `to` yet. `check` sees each value that may not fit.
pub fn copy_elements(
    t: &mut Thread,
    (from, from_start): (Handle, u32),
    (to, to_start): (Handle, u32),
    count: u32,
    is_private: bool,
    check: impl Fn(&mut Thread, Handle) -> JResult<()>,
) -> JResult<()> {
    let is_any_adaptive = is_adaptive(from) || is_adaptive(to);
    if count > 0 && is_any_adaptive && adaptive::before_copy(t, (from, from_start), (to, to_start), count) {
        return Ok(());
    }
    let (backwards, mut left) = (from.is_same(to) && from_start < to_start, count);
    while left > 0 {
        let piece = left.min(ELEMENTS_AT_ONCE);
        let offset = if backwards { left - piece } else { count - left };
        let range = |array, start: u32| Range::of(t.raw(array), start + offset, piece).expect("a checked range");
        let done = range(from, from_start).copy_to(t, range(to, to_start), piece, is_private);
        if holds_pointers(storage_of(t.raw(to))) {
            Facade::of(t.raw(from)).inspect(|facade| facade.charge(done));
        }
        left -= done;
        if done == piece {
            crate::thread::poll(t);
        } else if !admit_writer(t, to, to_start + offset + done, piece - done) {
            let step = if backwards { left - 1 } else { count - left };
            t.scope(|t| {
                let value = t.load_element(from, from_start + step)?;
                value.map_or(Ok(()), |value| check(t, value))?;
                t.store_element(to, to_start + step, value)
            })?;
            left -= 1;
        }
    }
    Ok(())
}

/// A new array of the same class and guarantees, which begins with the elements from `start` on.
pub fn copy_of<'s>(t: &mut Thread<'s>, original: Handle, start: u32, length: i32) -> JResult<Handle<'s>> {
    let hub = original.hub();
    let may_adapt = hub.flags & (flags::UNDECIDED | flags::FACADE) != 0
        || std::ptr::eq(hub, original.class().instance_hub()) && adaptive::is_long_enough(original.class(), length);
    let copy =
        if may_adapt { adaptive::new_array(t, original.class(), length) } else { t.allocate_array(hub, length) }?;
    let count = (original.length() - start).min(copy.length());
    copy_elements(t, (original, start), (copy, 0), count, true, |_, _| Ok(())).map(|()| copy)
}
