//! Walks of the heap, during which all other threads are stopped. A flat value is shown as an object of its own.

mod callbacks;
mod edges;
pub(crate) mod old_style;
mod roots;
mod walk;

use std::collections::HashSet;

use runtime::{Handle, Ref, Thread, gc};

pub(crate) use callbacks::{Callbacks, Filter, Visitor};
use edges::{Edge, Target};
use walk::{Step, Walk};

use crate::environment::Environment;
use crate::error::Result;

/// One of JVMTI's two ways to hear of references.
pub(crate) trait Follower {
    /// Returns whether the references of `to` are to be followed. A root comes from no object.
    fn reference(&self, walk: &Walk, edge: Edge, from: Option<Ref>, to: Ref) -> Step<bool>;

    /// The references of the object are about to be followed.
    fn contents(&self, walk: &Walk, object: Ref) -> Step;
}

/// Visits each reachable object once.
pub(crate) fn visit_each(t: &mut Thread, env: &Environment, visit: impl Fn(&Walk, Ref) -> Step) -> Result {
    fn with_flat_values(object: Ref, visit: &dyn Fn(Ref) -> Step) -> Step {
        visit(object)?;
        edges::flat_values(object).try_for_each(|value| with_flat_values(value.as_object(), visit))
    }
    walk::run(t, env, |walk| {
        // Tagging makes roots, and the heap is reading those.
        let mut objects = Vec::new();
        gc::for_each_object(walk.stopped, |object| {
            objects.extend((!runtime::values::is_storage(object)).then_some(object))
        });
        objects.into_iter().try_for_each(|object| with_flat_values(object, &|object| visit(walk, object)))
    })
}

/// With no `start`, from the roots.
pub(crate) fn follow_references(
    t: &mut Thread,
    env: &Environment,
    start: Option<Handle>,
    follower: &dyn Follower,
) -> Result {
    walk::run(t, env, |walk| {
        let mut search = Search { walk, follower, seen: HashSet::new(), pending: Vec::new() };
        match start {
            Some(start) => search.add(walk.t().raw(start)),
            None => roots::all(walk)
                .into_iter()
                .try_for_each(|(edge, root)| search.report(edge, None, Target::Object(root)))?,
        }
        while let Some(object) = search.pending.pop() {
            search.follow(object)?;
        }
        Ok(())
    })
}

struct Search<'a, 'p, 's> {
    walk: &'a Walk<'a, 'p, 's>,
    follower: &'a dyn Follower,
    seen: HashSet<usize>,
    pending: Vec<Ref<'p>>,
}

impl<'p> Search<'_, 'p, '_> {
    fn add(&mut self, object: Ref) {
        if self.seen.insert(object.address().get()) {
            // SAFETY: it is in the heap, and nothing moves until the safepoint ends.
            self.pending.push(unsafe { Ref::new(object.address()) });
        }
    }

    fn report(&mut self, edge: Edge, from: Option<Ref>, target: Target) -> Step {
        if self.follower.reference(self.walk, edge, from, target.as_object())? {
            match target {
                Target::Object(object) => self.add(object),
                Target::Flat(value) => self.follow(value.as_object())?,
            }
        }
        Ok(())
    }

    fn follow(&mut self, object: Ref) -> Step {
        let walk = self.walk;
        self.follower.contents(walk, object)?;
        edges::each(walk.t(), object, &mut |edge, target| self.report(edge, Some(object), target))?;
        roots::of_unmounted(walk, object)
            .into_iter()
            .try_for_each(|(edge, local)| self.report(edge, None, Target::Object(local)))
    }
}
