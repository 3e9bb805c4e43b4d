//! Objects, their tags, and walks of the heap.

use std::ptr::NonNull;

use jni::c_memory;
use model::Class;
use runtime::{Handle, gc, values};

use crate::entry::{Count, Out, functions};
use crate::error::Error;
use crate::events::deferred;
use crate::heap::{self, Callbacks, Filter, old_style};

functions! {
    #[in_vm(STARTED)]
    fn GetObjectSize(t, _, object: Handle) -> i64 {
        Ok(runtime::values::whole_size(t.raw(object)) as i64)
    }

    #[in_vm(STARTED)]
    fn GetObjectHashCode(t, _, object: Handle) -> i32 {
        Ok(values::hash_code(t, t.raw(object)))
    }

    #[in_vm(STARTED, TagObjects)]
    fn GetTag(t, call, object: Handle) -> i64 {
        Ok(call.tags.lock().get(t, t.raw(object)))
    }

    #[in_vm(STARTED, TagObjects)]
    fn SetTag(t, call, object: Handle, tag: i64) {
        call.tags.lock().set(t, t.raw(object), tag);
        deferred::sweep_tags_if_due(call);
        Ok(())
    }

    #[in_vm(LIVE, TagObjects)]
    fn GetObjectsWithTags(
        t,
        call,
        count: Count,
        wanted: NonNull<i64>,
        found_count: Out<i32>,
        objects: Option<Out<Vec<Handle<'s>>>>,
        tags: Option<Out<Vec<i64>>>,
    ) {
        // SAFETY: the agent vouches for the array.
        let wanted: std::collections::HashSet<_> =
            unsafe { c_memory::borrowed(wanted.as_ptr(), count.0 as i32) }.iter().collect();
        Error::IllegalArgument.unless(!wanted.contains(&0))?;
        let found: (Vec<_>, Vec<_>) = call
            .tags
            .lock()
            .all(t)
            .filter(|(_, tag)| wanted.contains(tag))
            .map(|(object, tag)| (t.handle(object), tag))
            .unzip();
        found_count.set(found.0.len() as i32)?;
        Out::set_if_asked(objects, found.0)?;
        Out::set_if_asked(tags, found.1)
    }

    #[in_vm(LIVE)]
    fn ForceGarbageCollection(t, _) {
        gc::collect(t);
        Ok(())
    }

    #[anywhere(ON_LOAD_OR_LIVE, SampledObjectAllocEvents)]
    fn SetHeapSamplingInterval(_, _, bytes: Count) {
        gc::sampling::set_interval(bytes.0);
        Ok(())
    }

    #[in_vm(LIVE, TagObjects)]
    fn FollowReferences(
        t,
        call,
        flags: i32,
        class: Option<&Class>,
        start: Option<Handle>,
        callbacks: NonNull<Callbacks>,
        data: usize,
    ) {
        // SAFETY: the agent vouches for the structure.
        let visitor = heap::Visitor { filter: Filter { flags, class }, callbacks: unsafe { callbacks.read() }, data };
        heap::follow_references(t, call, start, &visitor)
    }

    #[in_vm(LIVE, TagObjects)]
    fn IterateThroughHeap(
        t,
        call,
        flags: i32,
        class: Option<&Class>,
        callbacks: NonNull<Callbacks>,
        data: usize,
    ) {
        // SAFETY: the agent vouches for the structure.
        let visitor = heap::Visitor { filter: Filter { flags, class }, callbacks: unsafe { callbacks.read() }, data };
        heap::visit_each(t, call, |walk, object| visitor.object(walk, object))
    }

    #[in_vm(LIVE, TagObjects)]
    fn IterateOverObjectsReachableFromObject(
        t,
        call,
        start: Handle,
        on_reference: old_style::OnReference,
        data: usize,
    ) {
        let on_reference = Some(on_reference);
        heap::follow_references(
            t,
            call,
            Some(start),
            &old_style::Visitor { on_root: None, on_stack: None, on_reference, data },
        )
    }

    #[in_vm(LIVE, TagObjects)]
    fn IterateOverReachableObjects(
        t,
        call,
        on_root: Option<old_style::OnRoot>,
        on_stack: Option<old_style::OnStack>,
        on_reference: Option<old_style::OnReference>,
        data: usize,
    ) {
        heap::follow_references(t, call, None, &old_style::Visitor { on_root, on_stack, on_reference, data })
    }

    #[in_vm(LIVE, TagObjects)]
    fn IterateOverHeap(t, call, selection: i32, on_object: old_style::OnObject, data: usize) {
        heap::visit_each(t, call, |walk, object| old_style::object(walk, object, selection, on_object, data))
    }

    #[in_vm(LIVE, TagObjects)]
    fn IterateOverInstancesOfClass(
        t,
        call,
        class: &Class,
        selection: i32,
        on_object: old_style::OnObject,
        data: usize,
    ) {
        heap::visit_each(t, call, |walk, object| match object.class().is_subtype_of(class) {
            true => old_style::object(walk, object, selection, on_object, data),
            false => Ok(()),
        })
    }
}
