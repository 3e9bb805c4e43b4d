//! Value classes (JEP 401): where values are flat, how they get there and back, and what `==` and hashing mean.

mod arrays;
mod bits;
mod equality;
mod images;
mod masking;
mod placement;
pub(crate) mod quick;
mod slot;
mod strict_statics;
mod writers;

use std::sync::OnceLock;

use layout::flat::{MAX_ATOMIC_SIZE, Payload};
use layout::{FieldSlot, Flat, FlatKind, Primitive, Storage, header};

pub use arrays::{ArrayKind, convert_elements, copy_elements};
pub use equality::{are_substitutable, are_substitutable_at, stored_hash};
pub use images::Images;
pub use masking::mask_again;
pub use placement::{Obstacle, array_layout, field_layout, layout_in_field, layout_in_field_of_kind};
pub(crate) use placement::{choose_field_layout, flat_candidate, is_null_restricted, references_in};
pub use slot::{FlatSlot, copy_protected_fields};

use crate::Class;

#[derive(Default)]
pub struct ClassState {
    leaves: OnceLock<Box<[FieldSlot]>>,
    arrays: OnceLock<Box<arrays::Hubs>>,
    writers: writers::Writers,
    key: masking::Key,
    strict_statics: strict_statics::Progress,
}

impl Class {
    pub fn is_concrete_value_class(&self) -> bool {
        self.is_value_class() && self.is_instantiable()
    }

    /// `None` unless this is a concrete value class.
    pub fn payload(&'static self) -> Option<Payload> {
        self.is_concrete_value_class().then(|| Payload {
            class: self.id(),
            size: self.layout.end() - header::SIZE,
            alignment: self.layout.alignment(),
            spare_byte: self.layout.first_unused_byte() - header::SIZE,
            has_references: !self.layout.references().is_empty(),
            is_indivisible: self.leaves().len() <= 1,
        })
    }

    /// How values of this class lie in storage of the given kind.
    pub fn flat(&'static self, kind: FlatKind) -> Option<Flat> {
        let has_wide_access = codegen::target::whole_16_bytes(&crate::exec::cpu_features()).is_some();
        Flat::new(self.payload()?, kind, if has_wide_access { MAX_ATOMIC_SIZE } else { MAX_ATOMIC_SIZE / 2 })
    }

    pub fn of_flat(flat: Flat) -> &'static Class {
        // SAFETY: only `payload` puts an id into a `Flat`, and it is a class's own.
        Class::of_hub(unsafe { crate::object::hub_at(flat.class.get()) })
    }

    /// The primitives and references of a value object by rising offset, with those of nested flat fields and their
    /// null markers. Two values of the class are `==` exactly if these are.
    pub fn leaves(&'static self) -> &'static [FieldSlot] {
        self.values.leaves.get_or_init(|| {
            let mut leaves = Vec::new();
            for slot in self.instance_fields().flat_map(|field| field.slot.each_lane()) {
                let Storage::Flat(flat) = slot.storage else {
                    leaves.push(slot);
                    continue;
                };
                let moved = |leaf: &FieldSlot| FieldSlot { offset: slot.offset + leaf.offset - header::SIZE, ..*leaf };
                leaves.extend(Class::of_flat(flat).leaves().iter().map(moved));
                let marker = |marker| FieldSlot::new(slot.offset + marker, Storage::Primitive(Primitive::Boolean));
                leaves.extend(flat.marker().map(marker));
            }
            leaves.sort_by_key(|leaf| leaf.offset);
            leaves.into()
        })
    }
}
