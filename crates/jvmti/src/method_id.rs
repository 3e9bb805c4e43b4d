//! `jmethodID`s. Agents keep them past the unloading of their classes, so each is checked before it is followed.

use std::collections::BTreeMap;

use jni::METHOD_ADDRESS_BITS;
use model::{Class, Link, Loader, Method, MethodBody};
use parking_lot::RwLock;
use runtime::Thread;

/// The address of a method, as in JNI. For code that redefinition has replaced, the bits above that are one more than
/// the number of its version.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct MethodId(pub usize);

/// Loaded classes whose methods agents may know, by the address of their first method.
static KNOWN: RwLock<BTreeMap<usize, Link<Class>>> = RwLock::new(BTreeMap::new());

fn key_of(class: &Class) -> usize {
    class.methods().as_ptr().addr()
}

fn remember(class: &Class) {
    if !class.methods().is_empty() && !KNOWN.read().contains_key(&key_of(class)) {
        // SAFETY: `forget` takes the link out before the class is freed.
        KNOWN.write().insert(key_of(class), unsafe { Link::new(class) });
    }
}

pub(crate) fn forget(unloaded: &Class) {
    KNOWN.write().remove(&key_of(unloaded));
}

fn known_method<'s>(t: &Thread<'s>, address: usize) -> Option<&'s Method> {
    let known = KNOWN.read();
    let (first, class) = known.range(..=address).next_back()?;
    let method = class.methods().get((address - first) / size_of::<Method>())?;
    (std::ptr::from_ref(method).addr() == address).then(|| t.hold(method))
}

impl MethodId {
    pub fn of(method: &Method) -> Self {
        remember(method.class());
        // A stand-in in a dispatch table is not among its class's methods.
        Self(std::ptr::from_ref(&method.class().methods()[usize::from(method.index)]).expose_provenance())
    }

    pub fn of_body(body: &MethodBody) -> Self {
        let Self(address) = Self::of(body.method());
        Self(if is_obsolete(body) {
            address | (usize::from(body.version().number()) + 1) << METHOD_ADDRESS_BITS
        } else {
            address
        })
    }

    pub fn body<'s>(self, t: &Thread<'s>) -> Option<&'s MethodBody> {
        let address = Some(self.0 & ((1 << METHOD_ADDRESS_BITS) - 1)).filter(|&address| address != 0)?;
        let method = known_method(t, address).or_else(|| {
            // It may have come from JNI.
            Loader::all(t.no_unloading())
                .iter()
                .flat_map(|loader| loader.defined_classes(t.no_unloading()))
                .for_each(remember);
            known_method(t, address)
        })?;
        match (self.0 >> METHOD_ADDRESS_BITS).checked_sub(1) {
            Some(version) => Some(method.class().version_numbered(version as u16)?.body_of(method)),
            None => Some(method.body()),
        }
    }
}

/// To agents, a body that was replaced by an equivalent one is still the method.
pub(crate) fn is_obsolete(body: &MethodBody) -> bool {
    body.is_obsolete() && body.code_number != body.method().body().code_number
}
