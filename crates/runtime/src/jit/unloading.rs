//! Lets classes be unloaded although optimized code names them.
//!
//! Code with no frame keeps no class alive, and is thrown away with the first class that it needs. Its object constants
//! may lead to those classes, so they count as roots only once all of them have been found alive.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::code::Optimized;
use super::invalidation;
use crate::{Class, Thread};

/// The code that needs unloadable classes, each with the word that keeps its roots.
static WATCHED: Mutex<Vec<(&'static Optimized, &'static AtomicUsize)>> = Mutex::new(Vec::new());

pub(super) fn watch(code: &'static Optimized, keeper: &'static AtomicUsize) {
    if !code.blob().needs.is_empty() {
        code.roots.lock().iter().for_each(|root| _ = root.kept_by(Some(keeper)));
        WATCHED.lock().push((code, keeper));
    }
}

/// During a full collection: makes each keeper the mirror of a class that is still in doubt, or zero.
pub(crate) fn update_keepers(is_alive: &dyn Fn(usize) -> bool) {
    for (code, keeper) in WATCHED.lock().iter() {
        let mut mirrors = code.blob().needs.iter().map(|class| class.mirror().address());
        keeper.store(mirrors.find(|&mirror| !is_alive(mirror)).unwrap_or(0), Relaxed);
    }
}

/// After a full collection: frees the code that needs an unloaded class, and other retired code that has no frame.
pub(crate) fn free_unused_code(threads: &[&Thread]) {
    for (code, _) in WATCHED.lock().iter() {
        if let Some(class) = code.blob().needs.iter().copied().find(|class| Class::is_unloaded(class)) {
            // The collection has released them.
            code.roots.lock().clear();
            code.retire(format_args!("{class} was unloaded"));
        }
    }
    invalidation::sweep(threads);
}

pub(super) fn forget(is_freed: impl Fn(&Optimized) -> bool) {
    WATCHED.lock().retain(|(code, _)| !is_freed(code));
}
