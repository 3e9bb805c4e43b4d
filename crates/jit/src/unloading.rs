//! Lets classes be unloaded although optimized code names them.
//!
//! Code with no frame keeps no class alive, and is thrown away with the first class that it needs. Its object constants
//! may lead to those classes, so they count as roots only once all of them have been found alive.

use std::sync::atomic::Ordering::Relaxed;

use layout::ObjectAddress;

use crate::code::Optimized;
use crate::{JIT, installation};

pub(crate) fn watch(code: &Optimized) {
    if code.blob().needs().next().is_some() {
        // SAFETY: the roots are released with the code, in which the word lies.
        code.roots.lock().iter().for_each(|root| _ = unsafe { root.owned_by(Some(&code.root_owner)) });
        JIT.watched.lock().push(code.link());
    }
}

/// During a full collection: makes each owner the mirror of a class that is still in doubt, or null.
pub(crate) fn update_root_owners(is_alive: &dyn Fn(ObjectAddress) -> bool) {
    for code in JIT.watched.lock().iter() {
        let mut mirrors = code.blob().needs().filter_map(|class| class.hub().mirror.load(Relaxed));
        code.root_owner.store(mirrors.find(|&mirror| !is_alive(mirror)), Relaxed);
    }
}

/// After a full collection.
pub(crate) fn retire_code_of_unloaded_classes() {
    for code in JIT.watched.lock().iter() {
        if let Some(class) = code.blob().needs().find(|class| class.is_unloaded()) {
            // The collection has released them.
            code.roots.lock().clear();
            installation::retire(code, format_args!("{class} was unloaded"));
        }
    }
}

pub(crate) fn forget(is_freed: impl Fn(&Optimized) -> bool) {
    JIT.watched.lock().retain(|code| !is_freed(code));
}
