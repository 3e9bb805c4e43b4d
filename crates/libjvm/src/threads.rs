//! The exports for threads.

use jni::{Reference, entry};
use natives::java::lang::thread;
use natives::jdk::internal::vm::thread_snapshot;
use runtime::sync::unmounted;
use runtime::{Handle, JResult, lifecycle, sync, vm};

entry! {
    fn JVM_SetThreadPriority(t, thread: Handle, priority: i32) -> JResult<()> {
        thread::set_priority(t, thread, priority)
    }

    fn JVM_SetNativeThreadName(t, thread: Handle, name: Handle) -> JResult<()> {
        thread::set_native_name(t, thread, name)
    }

    fn JVM_GetAllThreads(t, _class: Reference) -> JResult<Handle<'s>> {
        thread::all(t)
    }

    fn JVM_ScopedValueCache(t, _class: Reference) -> JResult<Option<Handle<'s>>> {
        thread::scoped_value_cache(t)
    }

    fn JVM_SetScopedValueCache(t, _class: Reference, cache: Option<Handle>) -> JResult<()> {
        thread::set_scoped_value_cache(t, cache)
    }

    fn JVM_FindScopedValueBindings(t, _class: Reference) -> JResult<Option<Handle<'s>>> {
        thread::find_bindings(t)
    }

    fn JVM_StartThread(t, thread: Handle) -> JResult<()> {
        lifecycle::start(t, thread)
    }

    fn JVM_CurrentThread(t, _class: Reference) -> JResult<Option<Handle<'s>>> {
        Ok(t.java_thread())
    }

    fn JVM_CurrentCarrierThread(t, _class: Reference) -> JResult<Option<Handle<'s>>> {
        Ok(t.carrier_thread())
    }

    fn JVM_Yield(t, _class: Reference) -> JResult<()> {
        sync::yield_now(t);
        Ok(())
    }

    fn JVM_SleepNanos(t, _class: Reference, nanoseconds: i64) -> JResult<()> {
        sync::sleep(t, nanoseconds)
    }

    fn JVM_Interrupt(_, thread: Handle) -> JResult<()> {
        sync::interrupt(thread);
        Ok(())
    }

    fn JVM_GetNextThreadIdOffset(_, _class: Reference) -> JResult<usize> {
        Ok(lifecycle::next_id_address())
    }

    fn JVM_EnsureMaterializedForStackWalk_func(_, _class: Reference, _object: Reference) -> JResult<()> {
        Ok(())
    }

    fn JVM_SetCurrentThread(t, _carrier: Reference, thread: Handle) -> JResult<()> {
        sync::set_current_thread(t, t.raw(thread));
        Ok(())
    }

    fn JVM_HoldsLock(t, _class: Reference, object: Handle) -> JResult<bool> {
        Ok(sync::holds_lock(t, t.raw(object)))
    }

    fn JVM_TakeVirtualThreadListToUnblock(t, _class: Reference) -> JResult<Option<Handle<'s>>> {
        Ok(unmounted::take_chosen(t))
    }

    fn JVM_CreateThreadSnapshot(t, thread: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        thread_snapshot::create(t, thread)
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    vm().resources.processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContinuationsSupported() -> bool {
    true
}

macro_rules! nothing_to_do {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        extern "C" fn $name() {}
    )*};
}

nothing_to_do! {
    /// The VM's own natives need no registering.
    JVM_RegisterContinuationMethods
    /// A walk has the frames of a continuation's parents from the start.
    JVM_SetStackWalkContinuation
    /// Flight Recorder has heard of the wait already.
    JVM_VirtualThreadPinnedEvent
    /// The VM runs the natives of this and the rest itself, so libjava only registers them.
    JVM_VirtualThreadDisableSuspend
    JVM_VirtualThreadEnd
    JVM_VirtualThreadEndFirstTransition
    JVM_VirtualThreadEndTransition
    JVM_VirtualThreadMount
    JVM_VirtualThreadStart
    JVM_VirtualThreadStartFinalTransition
    JVM_VirtualThreadStartTransition
    JVM_VirtualThreadUnmount
}
