//! Calls the callbacks of the environments that have enabled an event.

use jni::callback::{self, Passed};
use runtime::{Thread, java_thread};
use smallvec::SmallVec;

use crate::environment::{self, Environment};
use crate::event_type::EventType;

/// Returns whether the environment wanted it. `arguments` are those after the `jvmtiEnv*`.
pub(super) fn to(t: &mut Thread, env: &Environment, event: EventType, arguments: &[Passed]) -> bool {
    let thread = t.peek(&t.words.current_thread).filter(|_| event.rules().is_per_thread).map(java_thread::id_of);
    // Between a carrier and its virtual thread, the library could not run an agent's Java code.
    let Some(function) = env.callback(event, thread).filter(|_| !t.is_in_transition()) else { return false };
    let all: SmallVec<[Passed; 10]> =
        [Passed::Word(env.address())].into_iter().chain(arguments.iter().copied()).collect();
    crate::trace::note(format_args!("{event:?}"), format_args!("is sent"));
    // SAFETY: the agent has given the function for this event, whose parameters the callers here pass.
    unsafe { callback::call_back(t, function, &all) };
    true
}

/// `arguments` are those after the `JNIEnv*`.
pub(super) fn about_vm(t: &mut Thread, event: EventType, is_for: impl Fn(&Environment) -> bool, arguments: &[Passed]) {
    let all: SmallVec<[Passed; 10]> = [Passed::Environment].into_iter().chain(arguments.iter().copied()).collect();
    environment::all().into_iter().filter(|env| is_for(env)).for_each(|env| _ = to(t, env, event, &all));
}

/// `arguments` are those after the thread.
pub(super) fn about_thread_if(
    t: &mut Thread,
    event: EventType,
    is_for: impl Fn(&Environment) -> bool,
    arguments: &[Passed],
) {
    let all: SmallVec<[Passed; 10]> =
        [Passed::Object(t.java_thread())].into_iter().chain(arguments.iter().copied()).collect();
    about_vm(t, event, is_for, &all);
}

pub(super) fn about_thread(t: &mut Thread, event: EventType, arguments: &[Passed]) {
    about_thread_if(t, event, |_| true, arguments);
}

/// For an event with no argument, whose callbacks may not use the VM.
pub(super) fn bare(event: EventType) {
    for env in environment::all() {
        if let Some(function) = env.callback(event, None) {
            // SAFETY: the agent has given the function for this event.
            unsafe { std::mem::transmute::<usize, extern "C" fn(usize)>(function)(env.address()) };
        }
    }
}
