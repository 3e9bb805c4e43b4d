//! The layouts of an array of values, and element accesses that work on all of them.

use std::sync::OnceLock;

use layout::array::element_offset;
use layout::hub::flags;
use layout::{Flat, FlatKind, Hub, OBJECT_ALIGNMENT, RefRun, Shape, ShapeKind, header};

use super::bits::{Place, Sharing};
use super::{FlatSlot, array_layout, quick};
use crate::metadata::Exhausted;
use crate::{Class, Handle, JResult, Thread, gc};

/// Which of an array class's hubs is wanted.
#[derive(Clone, Copy, Debug)]
pub enum ArrayKind {
    /// These guarantees, flat if the element and the options allow.
    Guaranteeing(FlatKind),
    /// Exactly this layout.
    Flat(Flat),
}

/// The hubs of an array of values, besides the first, which holds nullable references.
pub(super) struct Hubs {
    /// What `new V[n]` gives.
    default: &'static Hub,
    /// By `FlatKind`.
    flat: [OnceLock<&'static Hub>; FlatKind::ALL.len()],
    null_restricted_references: OnceLock<&'static Hub>,
}

impl Class {
    /// The hub that a new instance gets. For an array of values that is usually not the class's first.
    #[inline]
    pub fn instance_hub(&self) -> &'static Hub {
        self.values.arrays.get().map_or(self.hub, |hubs| hubs.default)
    }

    pub(crate) fn choose_array_layout(&self) -> Result<(), Exhausted> {
        if let Some(element) = self.element().filter(|element| element.is_concrete_value_class()) {
            kernels::set_flat_copy(quick::copy);
            let mut hubs =
                Hubs { default: self.hub, flat: Default::default(), null_restricted_references: OnceLock::new() };
            hubs.default = hubs.get(self, element, ArrayKind::Guaranteeing(FlatKind::NullableAtomic))?;
            self.values.arrays.get_or_init(|| Box::new(hubs));
        }
        Ok(())
    }

    /// A hub of this class, which must be an array of a concrete value class.
    pub fn array_hub(&self, kind: ArrayKind) -> Result<&'static Hub, Exhausted> {
        let (hubs, element) = self.values.arrays.get().zip(self.element()).expect("an array of values");
        hubs.get(self, element, kind)
    }
}

impl Hubs {
    fn get(&self, class: &Class, element: &'static Class, kind: ArrayKind) -> Result<&'static Hub, Exhausted> {
        let (flat, nullable) = match kind {
            ArrayKind::Guaranteeing(kind) => (array_layout(element, kind).ok(), kind.is_nullable()),
            ArrayKind::Flat(flat) => (Some(flat), flat.kind.is_nullable()),
        };
        let cell = match flat {
            Some(flat) => &self.flat[flat.kind as usize - FlatKind::ALL[0] as usize],
            None if nullable => return Ok(class.hub),
            None => &self.null_restricted_references,
        };
        if let Some(hub) = cell.get() {
            return Ok(hub);
        }
        let shape = flat.map_or(class.hub.shape, |flat| flat_shape(class, element, flat));
        let restricted = if nullable { 0 } else { flags::NULL_RESTRICTED_ARRAY };
        let hub = class.new_array_hub(
            shape,
            flat,
            flags::SPECIAL_ARRAY | restricted | flat.map_or(0, |_| flags::HOLDS_FLAT),
        )?;
        Ok(cell.get_or_init(|| hub))
    }
}

fn flat_shape(class: &Class, element: &Class, flat: Flat) -> Shape {
    let in_element = |run: &RefRun| RefRun { offset: run.offset - header::SIZE + flat.payload_offset(), ..*run };
    Shape {
        kind: ShapeKind::FlatArray,
        element_shift: flat.element_shift(),
        align_16: flat.alignment() > OBJECT_ALIGNMENT,
        size: 0,
        references: class.arena.keep(element.layout.references().iter().map(in_element).collect()),
    }
}

impl Handle {
    pub fn is_special_array(self) -> bool {
        self.hub().flags & flags::SPECIAL_ARRAY != 0
    }

    pub fn is_null_restricted_array(self) -> bool {
        self.hub().flags & flags::NULL_RESTRICTED_ARRAY != 0
    }

    #[inline]
    pub(super) fn flat_element(self, index: u32) -> Option<FlatSlot> {
        self.hub().flat.map(|flat| FlatSlot::new(self, element_offset(index, flat.element_shift()), flat))
    }
}

impl Thread {
    /// An element of any array of objects. The index must be in range.
    pub fn load_element(&mut self, array: Handle, index: u32) -> JResult<Option<Handle>> {
        match array.flat_element(index) {
            // SAFETY: the array is flat, and making the slot has checked the index.
            Some(slot) => self
                .handle(unsafe { quick::load_for(self, array.address(), index) })
                .map_or_else(|| slot.load(self), |it| Ok(Some(it))),
            None => Ok(self.get_element(array, index)),
        }
    }

    /// Does what `aastore` does, for an index that is in range.
    pub fn store_element(&mut self, array: Handle, index: u32, value: Option<Handle>) -> JResult<()> {
        // SAFETY: both are objects, and the index is in range.
        if unsafe { quick::store_for(self, array.address(), index, crate::handle::address_of(value)) } {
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
        match array.flat_element(index) {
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
                t.scope(|t| t.store_element(to, to_start + index, t.get_element(from, from_start + index)))
            });
        }
        return convert_elements(t, (from, from_start), (to, to_start), count, |_, _| Ok(()));
    };
    let sharing = if is_private { Sharing::OnlyWriter } else { super::writers::admit(t, flat) };
    let shift = flat.element_shift();
    let bytes = (count as usize) << shift;
    let (source, target) =
        (from.inside(element_offset(from_start, shift), bytes), to.inside(element_offset(to_start, shift), bytes));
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
    assert!(from_start + count <= from.length() && to_start + count <= to.length());
    let mut done = 0;
    loop {
        // SAFETY: the ranges have just been checked.
        done += unsafe {
            quick::convert(t, (from.address(), from_start + done), (to.address(), to_start + done), count - done)
        };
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
