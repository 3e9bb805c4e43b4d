//! Looks at a few elements of an array, to tell what the rest are like.

use layout::flat::hash;
use model::Class;
use smallvec::SmallVec;

use crate::Ref;
use crate::values::DetachedValue;
use crate::values::facade::{holds_pointers, storage_of};

const PROBES: u32 = 16;

/// Spread evenly, but in step with no pattern that the array may have.
fn probes(start: u32, count: u32) -> impl Iterator<Item = u32> {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    let place = move |number: u32| ((u64::from(number.wrapping_mul(GOLDEN_RATIO)) * u64::from(count)) >> 32) as u32;
    (0..PROBES).map(move |number| start + place(number))
}

/// The class of an element, and a hash of its bits if it is a value. `None` for null.
fn look_at(array: Ref<'_>, index: u32) -> Option<(&Class, u64)> {
    let bits_of = |value: Ref| {
        let offsets = (layout::header::SIZE..value.size() as u32).step_by(8).filter(|_| value.is_value());
        offsets.fold(value.hub().type_id.into(), |state, offset| hash::step(state, value.get(offset)))
    };
    let storage = storage_of(array);
    if holds_pointers(storage) {
        return storage.element(index).load().map(|object| (object.class(), bits_of(object)));
    }
    let value = DetachedValue::of_element(storage, index)?;
    // SAFETY: the storage keeps the classes of its elements loaded.
    Some((unsafe { Class::at(value.as_object().class().id()) }, bits_of(value.as_object())))
}

pub(super) struct Survey<'t> {
    pub classes: SmallVec<[&'t Class; 4]>,
    present: u32,
    distinct: u32,
}

impl<'t> Survey<'t> {
    /// `count` is not zero.
    pub fn of(array: Ref<'t>, start: u32, count: u32) -> Self {
        let (mut classes, mut hashes) = (SmallVec::new(), SmallVec::<[u64; PROBES as usize]>::new());
        for (class, bits) in probes(start, count).filter_map(|index| look_at(array, index)) {
            classes.extend(Some(class).filter(|class| !classes.contains(class)));
            hashes.push(bits);
        }
        let present = hashes.len() as u32;
        hashes.sort_unstable();
        hashes.dedup();
        Self { classes, present, distinct: hashes.len() as u32 }
    }

    pub fn of_all(array: Ref<'t>) -> Self {
        Self::of(array, 0, array.length())
    }

    /// Whether pointers would take less room, as many would be null or lead to a few boxes.
    pub fn is_wasteful(&self) -> bool {
        self.present < PROBES / 2 || self.distinct <= PROBES / 4
    }
}

/// Four bits for each of eight elements.
pub(super) fn contents(array: Ref) -> u32 {
    let nibble = |index| look_at(array, index).map_or(0, |(_, bits)| (bits >> 60) as u32);
    probes(0, array.length()).take(8).fold(0, |all, index| all << 4 | nibble(index))
}

/// For two results of [`contents`].
pub(super) fn differ_mostly(one: u32, other: u32) -> bool {
    (0..8).filter(|place| (one ^ other) >> (4 * place) & 0xf != 0).count() > 4
}
