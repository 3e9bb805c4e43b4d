//! What all walks share: the safepoint, and lending tags to callbacks.

use std::cell::RefCell;
use std::collections::HashMap;

use runtime::call_stack::CallStack;
use runtime::debugging::{self, Position};
use runtime::thread::{self, Stopped};
use runtime::values::{self, DetachedValue};
use runtime::{Mirrored, Ref, Thread, lifecycle};

use crate::environment::Environment;
use crate::error::{Error, Result};

/// A callback has asked for the end of the walk.
pub(crate) struct Aborted;

pub(crate) type Step<T = ()> = std::result::Result<T, Aborted>;

pub(crate) struct Walk<'a, 'p, 's> {
    pub(super) stopped: &'a Stopped<'p, 's>,
    env: &'a Environment,
    /// By hash. A value may be flat, and no box can be made for it until the walk has ended.
    new_value_tags: RefCell<HashMap<i32, Vec<(DetachedValue<'p>, i64)>>>,
}

pub(super) fn run(t: &mut Thread, env: &Environment, body: impl FnOnce(&Walk) -> Step) -> Result {
    allocate_virtual_objects(t);
    let tagged: Vec<_> = thread::at_safepoint(t, |stopped| {
        let walk = Walk { stopped, env, new_value_tags: RefCell::default() };
        let (Ok(()) | Err(Aborted)) = body(&walk);
        walk.new_value_tags
            .into_inner()
            .into_values()
            .flatten()
            .map(|(value, tag)| (value.keep(stopped.caller), tag))
            .collect()
    });
    tagged.into_iter().try_for_each(|(value, tag)| {
        let boxed = value.allocate(t).map_err(|_| Error::OutOfMemory)?;
        env.tags.lock().set(t, t.raw(boxed), tag);
        Ok(())
    })
}

/// Has the objects that optimized frames never allocated made, as far as their threads stay in those frames.
fn allocate_virtual_objects(t: &mut Thread) {
    let has_some =
        |frame: &runtime::frames::Frame| frame.optimized_site().is_some_and(|site| !site.state().objects.is_empty());
    for thread in lifecycle::all_java_threads(t).into_iter().chain(t.java_thread()) {
        let heights = CallStack::inspect(t, thread, |_, stack| {
            let frames: Vec<_> = stack.frames().filter(|frame| !frame.is_continuation_entry()).collect();
            let heights = frames.iter().rev().scan(0, |height, frame| {
                *height += frame.activations().count();
                Some(has_some(frame).then_some(*height))
            });
            heights.flatten().collect::<Vec<_>>()
        });
        heights
            .into_iter()
            .flatten()
            .for_each(|height| _ = debugging::contents_at(t, thread, Position::Height(height)));
    }
}

impl<'p, 's> Walk<'_, 'p, 's> {
    pub(super) fn t(&self) -> &'p Thread<'s> {
        self.stopped.caller
    }

    pub(super) fn tag(&self, object: Ref) -> i64 {
        let new_tags = self.new_value_tags.borrow();
        let candidates =
            (object.is_value() && !new_tags.is_empty()).then(|| new_tags.get(&values::hash_code(self.t(), object)));
        let is_equal =
            |(value, _): &&(DetachedValue, i64)| values::are_substitutable(Some(value.as_object()), Some(object));
        let new = candidates.flatten().and_then(|candidates| candidates.iter().rfind(is_equal));
        new.map_or_else(|| self.env.tags.lock().get(self.t(), object), |&(_, tag)| tag)
    }

    pub(super) fn class_tag(&self, object: Ref) -> i64 {
        self.tag(self.t().raw(object.class().mirror()))
    }

    /// `callback` may change the tag.
    pub(super) fn lend_tag<R>(&self, object: Ref, callback: impl FnOnce(*mut i64) -> R) -> R {
        let old = self.tag(object);
        let mut tag = old;
        let result = callback(&raw mut tag);
        if tag != old && object.is_value() {
            let mut new_tags = self.new_value_tags.borrow_mut();
            new_tags
                .entry(values::hash_code(self.t(), object))
                .or_default()
                .push((DetachedValue::copy_of(self.t(), object), tag));
        } else if tag != old {
            self.env.tags.lock().set(self.t(), object, tag);
        }
        result
    }
}
