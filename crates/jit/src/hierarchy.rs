//! Questions about all the classes linked so far. Only those can have instances.

use layout::hub::flags;
use model::{Class, Link, Method, NoUnloading};

/// A walk gives up after this many classes, which bounds the time for which installing code holds up class linking.
const WALK_LIMIT: usize = 2000;

/// A claim about every instantiable subtype of some class or interface.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claim {
    /// A call of `declared` runs `target`.
    Selects {
        declared: Link<Method>,
        target: Link<Method>,
    },
    Is(Link<Class>),
    HasNoFinalizer,
    /// Only the thread with this mark stores its values behind version words. For an array class: into its tagged storage.
    HasOneWriter(usize),
    /// Masked storage XORs its values with this.
    HasMaskKey(u128),
}

impl Claim {
    pub fn admits(self, class: &Class) -> bool {
        let stands_for_storage = class.is_array() && matches!(self, Self::HasOneWriter(_));
        !class.is_instantiable() && !stands_for_storage
            || match self {
                Self::Selects { declared, target } => class.select(&declared) == Some(&target),
                Self::Is(only) => *class == *only,
                Self::HasOneWriter(mark) => class.sole_writer() == Some(mark),
                Self::HasMaskKey(key) => class.keeps_mask_key(key),
                Self::HasNoFinalizer => class.hub().flags & flags::HAS_FINALIZER == 0,
            }
    }

    pub fn holds_under(self, root: &Class, proof: NoUnloading) -> bool {
        let mut subtypes = subtypes(root, proof);
        subtypes.by_ref().take(WALK_LIMIT).all(|class| self.admits(class)) && subtypes.next().is_none()
    }
}

pub(crate) fn first_instantiable<'t>(root: &'t Class, proof: NoUnloading<'t>) -> Option<&'t Class> {
    subtypes(root, proof).take(WALK_LIMIT).find(|class| class.is_instantiable())
}

/// `None` if there are more than `most`, or if one can be unloaded.
pub(crate) fn few_instantiable<'t>(root: &'t Class, most: usize, proof: NoUnloading<'t>) -> Option<Vec<&'t Class>> {
    let mut found = Vec::new();
    for class in subtypes(root, proof).take(WALK_LIMIT).filter(|class| class.is_instantiable()) {
        if !found.contains(&class) {
            (found.len() < most && !class.is_unloadable()).then(|| found.push(class))?;
        }
    }
    Some(found)
}

/// `root` and all below it. A class that is reached through several interfaces comes several times.
fn subtypes<'t>(root: &'t Class, proof: NoUnloading<'t>) -> impl Iterator<Item = &'t Class> {
    // Each entry is a class and the index of its next direct subtype, so that no long list is ever copied.
    let mut path = vec![(root, 0)];
    std::iter::once(root).chain(std::iter::from_fn(move || {
        loop {
            let (parent, index) = path.last_mut()?;
            let child = parent.direct_subtype(*index, proof);
            *index += 1;
            match child {
                Some(child) => {
                    path.push((child, 0));
                    return Some(child);
                }
                None => path.pop(),
            };
        }
    }))
}
