//! The numbers that one environment has attached to objects.

use std::collections::HashMap;

use runtime::{Ref, Root, Thread, WeakRoot, sync, values};
use smallvec::SmallVec;

/// Only a thread inside the VM may change them.
#[derive(Default)]
pub(crate) struct Tags {
    by_hash: HashMap<i32, SmallVec<[(Holder, i64); 1]>>,
    has_values: bool,
    /// With this many hashes, it is time for a sweep.
    sweep_at: usize,
}

#[derive(Clone, Copy)]
enum Holder {
    Identity(WeakRoot),
    /// An equal value can be made at any time, so a tagged one never dies.
    Value(Root),
}

impl Holder {
    fn new(t: &Thread, object: Ref) -> Self {
        if object.is_value() {
            let root = Root::new(t, None);
            root.store(Some(object));
            return Self::Value(root);
        }
        let root = WeakRoot::new(t, None);
        root.store(Some(object));
        Self::Identity(root)
    }

    fn cell(self) -> model::RootCell {
        match self {
            Self::Identity(root) => root.cell(),
            Self::Value(root) => root.cell(),
        }
    }

    fn holds(self, t: &Thread, object: Ref) -> bool {
        values::are_substitutable(t.peek(self.cell()), Some(object))
    }

    fn release(self) {
        match self {
            Self::Identity(root) => root.release(),
            Self::Value(root) => root.release(),
        }
    }
}

impl Tags {
    /// Zero if it has none.
    pub fn get(&self, t: &Thread, object: Ref) -> i64 {
        if !if object.is_value() { self.has_values } else { sync::has_identity_hash(object) } {
            return 0;
        }
        let mut candidates = self.by_hash.get(&values::hash_code(t, object)).into_iter().flatten();
        candidates.find(|(holder, _)| holder.holds(t, object)).map_or(0, |&(_, tag)| tag)
    }

    pub fn set(&mut self, t: &Thread, object: Ref, tag: i64) {
        let hash = values::hash_code(t, object);
        let entries = self.by_hash.entry(hash).or_default();
        match (entries.iter().position(|(holder, _)| holder.holds(t, object)), tag) {
            (Some(index), 0) => entries.swap_remove(index).0.release(),
            (Some(index), _) => entries[index].1 = tag,
            (None, 0) => {}
            (None, _) => {
                let holder = Holder::new(t, object);
                self.has_values |= object.is_value();
                entries.push((holder, tag));
            }
        }
        if entries.is_empty() {
            self.by_hash.remove(&hash);
        }
    }

    pub fn all<'t>(&self, t: &'t Thread) -> impl Iterator<Item = (Ref<'t>, i64)> {
        self.by_hash.values().flatten().filter_map(|&(holder, tag)| Some((t.peek(holder.cell())?, tag)))
    }

    pub fn is_due_for_sweep(&self) -> bool {
        self.by_hash.len() > self.sweep_at
    }

    /// Forgets the objects that have died, and returns their tags.
    pub fn sweep(&mut self) -> Vec<i64> {
        let mut freed = Vec::new();
        self.by_hash.retain(|_, entries| {
            entries.retain(|&mut (holder, tag)| {
                let is_dead = holder.cell().is_null();
                if is_dead {
                    holder.release();
                    freed.push(tag);
                }
                !is_dead
            });
            !entries.is_empty()
        });
        self.sweep_at = 2 * self.by_hash.len();
        freed
    }

    pub fn clear(&mut self) {
        std::mem::take(self).by_hash.into_values().flatten().for_each(|(holder, _)| holder.release());
    }
}
