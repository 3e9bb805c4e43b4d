//! Gives the annotations of all a class's versions one numbering of constants.
//!
//! The library keeps an annotation's bytes in a `Method` or `Field`, and parses them at any later time against the
//! class's pool. So what it takes for that pool is the first version's, followed by the constants that the annotations
//! of later ones have needed.

use classfile::{AnnotationForm, Constant, Name, renumber_constants};
use parking_lot::Mutex;

use super::ClassVersion;
use crate::{Class, Exhausted};

/// The texts lie in the class's arena, not for ever.
#[derive(Default)]
pub(crate) struct AddedConstants(Mutex<Vec<Constant<'static>>>);

/// False for what no annotation can name.
fn are_same(a: Constant, b: Constant) -> bool {
    match (a, b) {
        (Constant::Utf8(a), Constant::Utf8(b)) => a == b,
        (Constant::Integer(a), Constant::Integer(b)) => a == b,
        (Constant::Long(a), Constant::Long(b)) => a == b,
        (Constant::Float(a), Constant::Float(b)) => a.to_bits() == b.to_bits(),
        (Constant::Double(a), Constant::Double(b)) => a.to_bits() == b.to_bits(),
        _ => false,
    }
}

impl Class {
    /// `None` for an index that is out of range.
    pub fn annotation_constant(&self, index: u16) -> Option<Constant<'_>> {
        let pool = self.first_version().pool();
        match usize::from(index).checked_sub(pool.len()) {
            Some(added) => self.added_constants.0.lock().get(added).copied(),
            None => (index != 0).then(|| pool.get(index)),
        }
    }

    /// Tries `likely` first. `None` if there are no numbers left.
    fn number_for(&self, constant: Constant, likely: u16) -> Option<u16> {
        if !are_same(constant, constant) {
            return Some(0);
        }
        let pool = self.first_version().pool();
        if let Some(index) =
            [likely].into_iter().chain(1..pool.len() as u16).find(|&index| are_same(pool.get(index), constant))
        {
            return Some(index);
        }
        let mut added = self.added_constants.0.lock();
        let place = added.iter().position(|&known| are_same(known, constant)).unwrap_or(added.len());
        let number = u16::try_from(pool.len() + place).ok()?;
        if place == added.len() {
            let kept = if let Constant::Utf8(text) = constant {
                Constant::Utf8(Name(self.arena().keep(text.0.into())))
            } else {
                constant
            };
            // SAFETY: it comes out of the list borrowed from the class.
            added.push(unsafe { std::mem::transmute::<Constant, Constant<'static>>(kept) });
        }
        Some(number)
    }
}

impl ClassVersion {
    /// An attribute of this version, with the numbers that [`Class::annotation_constant`] takes.
    pub fn annotations_for_library(&self, attribute: &[u8], form: AnnotationForm) -> Result<Vec<u8>, Exhausted> {
        let (mut bytes, mut has_room) = (attribute.to_vec(), true);
        if self.later.is_some() {
            renumber_constants(&mut bytes, form, &mut |index| {
                let number = self.class().number_for(self.pool().get(index), index);
                has_room &= number.is_some();
                number.unwrap_or(0)
            });
        }
        if has_room { Ok(bytes) } else { Err(Exhausted) }
    }
}
