//! Repeats a verification without the verifier.
//!
//! The outcome follows from the class's bytes and from the answers that the verifier gets about other classes. A verdict
//! lists its questions with their answers. If a later run gets the same ones, the verifier would accept the class again.

use classfile::Name;
use model::{Class, ClassVersion};
use runtime::{JResult, Thread};
use sha2::{Digest as _, Sha256};

use codec::{Reader, Writer};

/// The verifier reads the members of the superclasses. `None` if one of them has no digest.
fn ancestry_digest(class: &Class) -> Option<[u8; 32]> {
    let mut hasher = Sha256::new_with_prefix([u8::from(class.is_hidden)]);
    for superclass in class.ancestry().skip(1) {
        hasher.update(superclass.first_version().digest.get()?);
        hasher.update([u8::from(superclass.is_in_package_of(class))]);
    }
    Some(hasher.finalize().into())
}

/// The classes that the verifier has met, with their superclasses. It compares them by identity, so each is numbered.
struct Met<'a>(Vec<&'a Class>);

impl<'a> Met<'a> {
    fn new(current: &'a Class) -> Self {
        Self(current.ancestry().collect())
    }

    /// All that the verifier can learn of a class that it loads: whether it is an interface, how many of it and its
    /// superclasses are new, and which known class comes above those.
    fn add(&mut self, class: &'a Class) -> [u64; 3] {
        let known = self.0.len();
        let above = class.ancestry().find_map(|each| {
            let number = self.0[..known].iter().position(|&met| met == each);
            self.0.extend(number.is_none().then_some(each));
            number
        });
        [class.is_interface().into(), (self.0.len() - known) as u64, above.map_or(0, |number| number as u64 + 1)]
    }
}

pub(crate) fn make(class: &Class, loaded: &[(Name, &Class)]) -> Option<Vec<u8>> {
    let (mut w, mut met) = (Writer::default(), Met::new(class));
    w.array(&ancestry_digest(class)?);
    for &(name, answer) in loaded {
        w.bytes(name.0);
        met.add(answer).into_iter().for_each(|fact| w.number(fact));
    }
    Some(w.0)
}

/// It stops at the first answer that differs, since the verifier might not go on to the same questions.
pub(crate) fn holds(t: &mut Thread, version: &ClassVersion, verdict: &[u8]) -> JResult<bool> {
    let (class, mut r) = (version.class(), Reader(verdict));
    if r.array().is_none_or(|&digest| ancestry_digest(class) != Some(digest)) {
        return Ok(false);
    }
    let mut met = Met::new(class);
    while !r.0.is_empty() {
        let Some(name) = r.bytes() else { return Ok(false) };
        let answer = t.resolve_class(class.loader(), Name(name))?;
        if !met.add(answer).into_iter().all(|fact| r.number() == Some(fact)) {
            return Ok(false);
        }
    }
    Ok(true)
}
