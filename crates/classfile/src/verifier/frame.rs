//! The types in the locals and on the stack at one point of a method.

use super::types::Type;
use smallvec::SmallVec;

/// A set of the class's strict instance fields, by their numbers in `Members`.
#[derive(Clone, Default)]
pub(super) struct FieldSet(SmallVec<[u64; 1]>);

impl FieldSet {
    pub fn insert(&mut self, field: usize) {
        self.0.resize(self.0.len().max(field / 64 + 1), 0);
        self.0[field / 64] |= 1 << (field % 64);
    }

    pub fn remove(&mut self, field: usize) {
        if let Some(word) = self.0.get_mut(field / 64) {
            *word &= !(1 << (field % 64));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn is_subset(&self, other: &FieldSet) -> bool {
        self.0.iter().enumerate().all(|(index, word)| word & !other.0.get(index).unwrap_or(&0) == 0)
    }

    /// What it costs to copy or compare.
    pub fn words(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Locals past the end are `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// In a constructor, until it calls another.
    pub is_this_uninitialized: bool,
    pub unset_fields: FieldSet,
}

impl Frame {
    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    #[inline]
    pub fn set_local(&mut self, index: usize, value: Type) {
        let end = index + 1 + usize::from(value.is_wide());
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Type::Top;
        }
        self.locals[end - 1] = Type::Top;
        self.locals[index] = value;
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }

    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len()
    }
}
