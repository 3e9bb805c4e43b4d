//! `==` and the identity hash of value objects. Neither recurses, so chains of any length work.

use std::sync::atomic::Ordering::Relaxed;

use layout::flat::hash;
use layout::{Storage, header};
use smallvec::{SmallVec, smallvec};

use crate::{Ref, Slot, Thread, sync};

/// A hash looks at no more nested value objects than this, which bounds its cost on large structures.
const HASHED_OBJECTS: usize = 64;

/// One of the primitives and references that make up a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaf<'t> {
    /// Its bits, zero-extended.
    Primitive(u64),
    Reference(Option<Ref<'t>>),
}

#[inline]
fn leaves(value: Ref<'_>) -> impl Iterator<Item = Leaf<'_>> {
    value.class().leaves().iter().map(move |leaf| {
        let place = value.address().slot(leaf.offset as usize);
        // SAFETY: the value's own class says that it has such a part there.
        unsafe {
            let Storage::Primitive(primitive) = leaf.storage else { return Leaf::Reference(Slot::new(place).load()) };
            Leaf::Primitive(match primitive.size() {
                1 => place.pointer::<u8>().read().into(),
                2 => place.pointer::<u16>().read().into(),
                4 => place.pointer::<u32>().read().into(),
                _ => place.pointer::<u64>().read(),
            })
        }
    })
}

/// [`are_substitutable`] for optimized code, as 1 or 0.
pub extern "C" fn substitutable_leaf(first: Option<Ref>, second: Option<Ref>) -> i32 {
    are_substitutable(first, second).into()
}

/// Java's `==` on references.
pub fn are_substitutable(first: Option<Ref>, second: Option<Ref>) -> bool {
    let mut pending: SmallVec<[_; 8]> = smallvec![(first, second)];
    while let Some((first, second)) = pending.pop() {
        if first == second {
            continue;
        }
        let are_alike = |(first, second): &(Ref, Ref)| first.is_value() && first.class() == second.class();
        let Some((first, second)) = first.zip(second).filter(are_alike) else { return false };
        for pair in leaves(first).zip(leaves(second)).filter(|(one, other)| one != other) {
            let (Leaf::Reference(one), Leaf::Reference(other)) = pair else { return false };
            pending.push((one, other));
        }
    }
    true
}

/// `System.identityHashCode`, which for a value object depends only on its class and fields.
#[inline]
pub fn hash_code(t: &Thread, object: Ref) -> i32 {
    if !object.is_value() {
        return sync::identity_hash(t, object);
    }
    let mut stored = object.status().load(Relaxed) >> header::HASH_SHIFT;
    if stored == 0 {
        // Racing threads work out the same bits, and a value is never locked.
        stored = stored_hash(t, object);
        object.status().fetch_or(stored << header::HASH_SHIFT, Relaxed);
    }
    header::identity_hash(stored)
}

/// The identity hash of a value object, in the form that a header stores.
fn stored_hash(t: &Thread, value: Ref) -> u32 {
    let mut state = 0;
    let mut pending: SmallVec<[Ref; 8]> = smallvec![value];
    for _ in 0..HASHED_OBJECTS {
        let Some(value) = pending.pop() else { break };
        state = hash::step(state, value.class().id().get().into());
        for leaf in leaves(value) {
            match leaf {
                Leaf::Reference(Some(nested)) if nested.is_value() => pending.push(nested),
                Leaf::Reference(Some(object)) => state = hash::step(state, sync::identity_hash(t, object) as u64),
                Leaf::Reference(None) => state = hash::step(state, 0),
                Leaf::Primitive(bits) => state = hash::step(state, bits),
            }
        }
    }
    hash::stored(state)
}
