//! Element accesses that work on every layout of an array of objects.

use layout::array::element_offset;

use crate::values::storage::{Place, Sharing};
use crate::values::{FlatSlot, class_in, quick, writers};
use crate::{Handle, JResult, Thread, gc};

impl<'s> Thread<'s> {
    /// An element of any array of objects. The index must be in range.
    pub fn load_element(&mut self, array: Handle, index: u32) -> JResult<Option<Handle<'s>>> {
        let Some(slot) = FlatSlot::of_element(array, index) else { return Ok(self.get_element(array, index)) };
        match quick::load_for(self, self.raw(array), index) {
            Some(boxed) => Ok(Some(self.handle(boxed))),
            None => slot.load(self),
        }
    }

    /// Does what `aastore` does, for an index that is in range.
    pub fn store_element(&mut self, array: Handle, index: u32, value: Option<Handle>) -> JResult<()> {
        if quick::store_for(self, self.raw(array), index, self.raw_or_null(value)) {
            return Ok(());
        }
        match value {
            Some(value) if !array.class().element().is_some_and(|element| value.is_instance_of(element)) => {
                return Err(self.throw("java/lang/ArrayStoreException", value.class().to_string()));
            }
            None if array.is_null_restricted_array() => {
                return Err(
                    self.throw("java/lang/NullPointerException", "Cannot store null in a null-restricted array")
                );
            }
            _ => {}
        }
        match FlatSlot::of_element(array, index) {
            Some(slot) => slot.store(self, value)?,
            None => self.set_element(array, index, value),
        }
        Ok(())
    }
}

/// Copies between arrays of objects of any layouts, as `System.arraycopy` does once it has checked the ranges.
/// `is_private` says that no other thread can see `to` yet.
pub fn copy_elements(
    t: &mut Thread,
    (from, from_start): (Handle, u32),
    (to, to_start): (Handle, u32),
    count: u32,
    is_private: bool,
) -> JResult<()> {
    let Some(flat) = to.hub().flat.filter(|&flat| from.hub().flat == Some(flat)) else {
        if from.is_same(to) {
            // Only a null-restricted array of references comes here, and none of its elements is null.
            let backwards = from_start < to_start;
            let mut order = (0..count).map(|step| if backwards { count - 1 - step } else { step });
            return order.try_for_each(|index| {
                t.scope(|t| {
                    let element = t.get_element(from, from_start + index);
                    t.store_element(to, to_start + index, element)
                })
            });
        }
        return convert_elements(t, (from, from_start), (to, to_start), count, |_, _| Ok(()));
    };
    let sharing = if is_private { Sharing::OnlyWriter } else { writers::admit(t, class_in(to.hub(), flat), flat) };
    let shift = flat.element_shift();
    let bytes = (count as usize) << shift;
    let (source, target) = (
        t.raw(from).inside(element_offset(from_start, shift), bytes),
        t.raw(to).inside(element_offset(to_start, shift), bytes),
    );
    // SAFETY: both ranges lie inside arrays of this layout, and nothing here reaches a safepoint.
    let (source_place, target_place) = unsafe { (Place::new(source, flat), Place::new(target, flat)) };
    // SAFETY: as above.
    unsafe { source_place.copy_elements(target_place, count as usize, sharing) };
    if flat.has_references {
        gc::dirty_range(target, bytes);
    }
    Ok(())
}

/// Copies between two arrays of objects that differ in class or layout. `check` sees each value that may not fit.
pub fn convert_elements(
    t: &mut Thread,
    (from, from_start): (Handle, u32),
    (to, to_start): (Handle, u32),
    count: u32,
    check: impl Fn(&mut Thread, Handle) -> JResult<()>,
) -> JResult<()> {
    let mut done = 0;
    loop {
        done += quick::convert(t, (t.raw(from), from_start + done), (t.raw(to), to_start + done), count - done);
        if done == count {
            return Ok(());
        }
        t.scope(|t| {
            let value = t.load_element(from, from_start + done)?;
            value.map_or(Ok(()), |value| check(t, value))?;
            t.store_element(to, to_start + done, value)
        })?;
        done += 1;
    }
}
