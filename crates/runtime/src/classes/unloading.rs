//! Frees a custom loader with its classes, and a hidden class alone, once nothing reachable refers to them.

use std::sync::atomic::Ordering::Relaxed;

use heap::Goal;
use model::profile::Profile;
use model::unloading::Dead;
use model::{Exhausted, Loader, space};

use crate::classes::{CLASSES, Classes};
use crate::thread::Stopped;
use crate::tier::optimizing_tier;
use crate::{JResult, Thread, class_roots, code, gc, post, vm};

/// Classes take little of the heap, so their metadata must be able to cause a collection. It may always grow by this
/// much.
pub(super) const MIN_HEADROOM: usize = 8 << 20;

/// Comes before `loader` defines a class.
pub(super) fn make_room(t: &mut Thread, loader: &Loader) -> JResult<()> {
    let is_due = || space::mortal_bytes() > CLASSES.metadata_limit.load(Relaxed) && !vm().heap.is_in_cycle();
    if is_due() {
        gc::collect_for_metadata(t, Goal::Old, is_due);
    }
    let is_full = || space::is_full(vm().options.max_metaspace_size);
    if !loader.is_privileged() && is_full() {
        gc::collect_for_metadata(t, Goal::Full, is_full);
        if is_full() {
            return Err(t.throw_failure(Exhausted.into()));
        }
    }
    Ok(())
}

pub fn unloaded_count() -> u64 {
    CLASSES.unloaded_count.load(Relaxed)
}

impl gc::Participant for Classes {
    fn before_collection(&self, stopped: &Stopped) {
        super::versions::keep_those_in_use(stopped);
    }

    /// Frees the loaders and classes whose roots the collection has released, and the code that needs them.
    fn after_full_collection(&self, stopped: &Stopped, report: &heap::Report) {
        let dead = Dead::new(class_roots::take_unreachable());
        dead.classes().for_each(|class| post!(ClassUnloaded(class)));
        self.unloaded_count.fetch_add(dead.classes().filter(|class| !class.is_array()).count() as u64, Relaxed);
        if dead.classes().next().is_some() {
            drop_unloaded_from_profiles(stopped.caller);
        }
        optimizing_tier().free_unused_code(stopped);
        super::versions::free_dead();
        // SAFETY: no object, frame or root leads to them, and the profiles and the code that named them no longer do.
        unsafe { dead.free() };
        code::release_free_pages();
        self.metadata_limit.store(2 * space::mortal_bytes() + MIN_HEADROOM + report.after.used() / 8, Relaxed);
    }
}

fn drop_unloaded_from_profiles(t: &Thread) {
    let bodies = code::baseline_bodies(t).filter(|body| !body.class().is_unloaded());
    bodies.filter_map(Profile::of).for_each(|profile| profile.drop_unloaded());
}
