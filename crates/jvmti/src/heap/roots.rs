//! The roots that JVMTI sees.

use model::Loader;
use runtime::call_stack::CallStack;
use runtime::java_thread::{self, virtual_thread};
use runtime::{Mirrored, Ref};

use super::edges::{Edge, Local};
use super::walk::Walk;
use crate::method_id::MethodId;

pub(super) fn all<'p>(walk: &Walk<'_, 'p, '_>) -> Vec<(Edge, Ref<'p>)> {
    let t = walk.t();
    let mut roots: Vec<_> = runtime::globally_rooted(t).into_iter().map(|object| (Edge::JniGlobal, object)).collect();
    let boot_classes = Loader::boot().defined_classes(t.no_unloading());
    roots.extend(boot_classes.into_iter().map(|class| (Edge::SystemClass, t.raw(class.mirror()))));
    for runner in &walk.stopped.threads {
        let (Some(carrier), Some(current)) =
            (t.peek(&runner.words.carrier_thread), t.peek(&runner.words.current_thread))
        else {
            continue;
        };
        let handles: Vec<_> = runner.handles.roots().filter_map(|root| t.peek(root)).collect();
        roots.extend(handles.into_iter().map(|object| (Edge::JniLocal(local_of(walk, current)), object)));
        for thread in std::iter::once(carrier).chain((current != carrier).then_some(current)) {
            roots.push((Edge::Thread, thread));
            roots.extend(locals(walk, thread, Some(runner)));
        }
    }
    roots
}

/// What the frames of a virtual thread without a carrier hold. That is alive only if the thread is.
pub(super) fn of_unmounted<'p>(walk: &Walk<'_, 'p, '_>, object: Ref) -> Vec<(Edge, Ref<'p>)> {
    let is_mounted =
        || walk.stopped.threads.iter().any(|runner| walk.t().peek(&runner.words.current_thread) == Some(object));
    if object.class().is_boot_class(virtual_thread::CLASS) && !is_mounted() {
        locals(walk, object, None)
    } else {
        Vec::new()
    }
}

fn local_of(walk: &Walk, thread: Ref) -> Local {
    Local {
        thread_tag: walk.tag(thread),
        thread_id: java_thread::id_of(thread),
        depth: 0,
        method: MethodId::default(),
        location: -1,
        slot: -1,
    }
}

fn locals<'p>(walk: &Walk<'_, 'p, '_>, thread: Ref, runner: Option<&'p runtime::Thread<'p>>) -> Vec<(Edge, Ref<'p>)> {
    let t = walk.t();
    let Some(stack) = CallStack::with_runner(t, t.handle(thread), runner) else { return Vec::new() };
    let (mut found, mut depth, of_thread) = (Vec::new(), 0, local_of(walk, thread));
    for frame in stack.frames().filter(|frame| !frame.is_continuation_entry()) {
        let activations: Vec<_> = frame.activations().collect();
        for (inner, slot, object) in frame.objects(t) {
            let at = activations[inner].location();
            let (method, location) = (MethodId::of_body(at.body), at.bci.map_or(-1, i64::from));
            let local =
                Local { depth: depth + inner as i32, method, location, slot: slot.map_or(-1, i32::from), ..of_thread };
            found.push((Edge::StackLocal(local), object));
        }
        depth += activations.len() as i32;
    }
    found
}
