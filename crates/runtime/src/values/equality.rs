//! `==` and the identity hash of value objects. Neither recurses, so chains of any length work.

use layout::flat::hash;
use layout::{FieldSlot, Storage, header};
use smallvec::{SmallVec, smallvec};

use crate::handle::address_of;
use crate::object::hub_at;
use crate::{Class, Handle, Thread, gc, sync};

/// A hash looks at no more nested value objects than this, which bounds its cost on large structures.
const HASHED_OBJECTS: usize = 64;

/// An object's address, during an operation that reaches no safepoint.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Object(usize);

impl Object {
    fn read<T>(self, offset: u32) -> T {
        // SAFETY: the object is live and does not move, and offsets come from its header or its class's leaves.
        unsafe { ((self.0 + offset as usize) as *const T).read() }
    }

    fn value_class(self) -> Option<&'static Class> {
        // SAFETY: the id comes from a header.
        let class = || Class::of_hub(unsafe { hub_at(self.read(header::CLASS_OFFSET)) });
        (self.0 != 0 && self.read::<u32>(header::STATUS_OFFSET) & header::VALUE_BIT != 0).then(class)
    }

    /// A primitive's bits, zero-extended, or a reference's address.
    fn leaf(self, leaf: &FieldSlot) -> u64 {
        match leaf.storage {
            Storage::Primitive(primitive) => match primitive.size() {
                1 => self.read::<u8>(leaf.offset).into(),
                2 => self.read::<u16>(leaf.offset).into(),
                4 => self.read::<u32>(leaf.offset).into(),
                _ => self.read(leaf.offset),
            },
            // SAFETY: the leaf is a reference field of this object.
            _ => unsafe { gc::load_ref(self.0 + leaf.offset as usize) as u64 },
        }
    }
}

/// Java's `==` on references.
pub fn are_substitutable(first: Option<Handle>, second: Option<Handle>) -> bool {
    // SAFETY: handles hold current addresses.
    unsafe { are_substitutable_at(address_of(first), address_of(second)) != 0 }
}

/// The same for optimized code, as 1 or 0.
///
/// # Safety
/// Each address must be zero or that of an object.
pub unsafe extern "C" fn are_substitutable_at(first: usize, second: usize) -> i32 {
    compare(Object(first), Object(second)).into()
}

fn compare(first: Object, second: Object) -> bool {
    let mut pending: SmallVec<[(Object, Object); 8]> = smallvec![(first, second)];
    while let Some((first, second)) = pending.pop() {
        if first == second {
            continue;
        }
        let Some(class) = first.value_class().filter(|&class| second.value_class() == Some(class)) else {
            return false;
        };
        for leaf in class.leaves() {
            match (first.leaf(leaf), second.leaf(leaf)) {
                (one, other) if one == other => {}
                (one, other) if leaf.storage == Storage::Reference => {
                    pending.push((Object(one as usize), Object(other as usize)))
                }
                _ => return false,
            }
        }
    }
    true
}

/// The identity hash of a value object, in the form that a header stores.
pub fn stored_hash(t: &mut Thread, value: Handle) -> u32 {
    t.scope(|t| {
        let mut state = 0;
        let mut pending: SmallVec<[Handle; 8]> = smallvec![value];
        for _ in 0..HASHED_OBJECTS {
            let Some(value) = pending.pop() else { break };
            state = hash::step(state, value.class().id().get().into());
            for leaf in value.class().leaves() {
                let bits = Object(value.address()).leaf(leaf);
                match (leaf.storage == Storage::Reference).then(|| t.handle(bits as usize)).flatten() {
                    Some(nested) if nested.is_value() => pending.push(nested),
                    Some(object) => state = hash::step(state, sync::identity_hash(t, object) as u64),
                    None => state = hash::step(state, bits),
                }
            }
        }
        hash::stored(state)
    })
}
