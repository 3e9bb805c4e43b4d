//! Takes dead classes and loaders out of the tables that name them without keeping them.

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;

use crate::{Arena, Class, Link, Loader, constraints, modules, space};

/// The classes and loaders that a full collection has found unreachable. They are still readable.
pub struct Dead {
    classes: Vec<Link<Class>>,
    loaders: HashSet<Link<Loader>>,
}

impl Dead {
    /// Marks `classes` as unloaded, and finds the loaders whose objects are gone. All other threads must be stopped.
    pub fn new(classes: Vec<Link<Class>>) -> Self {
        classes.iter().for_each(|class| class.hub().mirror.store(None, Relaxed));
        let supertypes: HashSet<_> = classes.iter().flat_map(|class| class.direct_supertypes()).collect();
        supertypes.iter().for_each(|supertype| supertype.subtypes.lock().retain(|class| !class.is_unloaded()));
        let definers: HashSet<_> = classes.iter().map(|class| class.loader()).collect();
        definers.iter().for_each(|loader| loader.defined.lock().retain(|class| !class.is_unloaded()));
        drop((supertypes, definers));

        let loaders = Loader::take_unreachable();
        if !loaders.is_empty() {
            constraints::forget(&loaders);
            modules::forget(&loaders);
        }
        Self { classes, loaders }
    }

    pub fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.iter().map(Link::deref)
    }

    /// # Safety
    /// No object, frame, root, profile or code may lead to any of them.
    pub unsafe fn free(self) {
        let of_classes = self.classes.iter().map(|class| std::ptr::from_ref(class.arena()));
        let arenas: Vec<_> =
            of_classes.chain(self.loaders.iter().map(|loader| std::ptr::from_ref(loader.arena()))).collect();
        let mortal_bytes = space::mortal_bytes();
        // SAFETY: the caller's promise, and the model's own tables no longer name them.
        arenas.into_iter().for_each(|arena| unsafe { Arena::free(arena) });
        space::release_free_pages(mortal_bytes.saturating_sub(space::mortal_bytes()));
    }
}
