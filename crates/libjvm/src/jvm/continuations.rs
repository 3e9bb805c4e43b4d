//! The natives of continuations, virtual threads and scoped values.

use runtime::backtrace::scoped_values;
use runtime::exec::continuation::{self, Suspension};
use runtime::native::Natives;
use runtime::sync::unmounted;
use runtime::threads::snapshot::{self, Snapshot};
use runtime::threads::virtual_thread;
use runtime::{Handle, JResult, Thread, backtrace, field_offset, known_class, reflect, vm};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";
const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

pub fn register(natives: &mut Natives) {
    natives.add(CONTINUATION, "enterSpecial", |t: &mut Thread, body: Handle, is_resuming: bool| {
        continuation::enter(t, body, is_resuming).map(|jump| t.leave_native_by(jump))
    });
    natives.add(CONTINUATION, "doYield", do_yield);
    natives.add(CONTINUATION, "isPinned0", |t: &mut Thread| {
        Ok(continuation::pinned_reason(t).map_or(0, |reason| reason as i32))
    });
    natives.add(CONTINUATION, "pin", |t: &mut Thread| {
        continuation::pin(t);
        Ok(())
    });
    natives.add(CONTINUATION, "unpin", continuation::unpin);
    natives.add("java/lang/Thread", "setCurrentThread", set_current_thread);
}

/// The thread resumes with a result of zero.
fn do_yield(t: &mut Thread) -> JResult<i32> {
    Ok(match Suspension::prepare(t)? {
        Ok(suspension) => {
            let jump = suspension.finish(t);
            t.leave_native_by(Some(jump));
            0
        }
        Err(reason) => reason as i32,
    })
}

fn set_current_thread(t: &mut Thread, _carrier: Handle, thread: Handle) -> JResult<()> {
    virtual_thread::set_current(t, thread);
    Ok(())
}

fn new_thread_snapshot(t: &mut Thread, snapshot: &Snapshot) -> JResult<Handle> {
    let (class, lock_class) = (known_class!(t, SNAPSHOT)?, known_class!(t, LOCK)?);
    let object = t.new_instance(class)?;
    let trace = backtrace::element_array(t, &snapshot.frames)?;
    let locks = reflect::map_to_array(t, lock_class, &snapshot.monitors, |t, &(depth, locked)| {
        let lock = t.new_instance(lock_class)?;
        lock.set(field_offset!(LOCK, "depth"), depth as i32);
        t.set_ref(lock, field_offset!(LOCK, "obj"), locked);
        Ok(lock)
    })?;
    let name = t.get_ref(snapshot.thread, field_offset!("java/lang/Thread", "name"));
    t.set_ref(object, field_offset!(SNAPSHOT, "name"), name);
    t.set_ref(object, field_offset!(SNAPSHOT, "carrierThread"), snapshot.carrier);
    t.set_ref(object, field_offset!(SNAPSHOT, "stackTrace"), trace);
    t.set_ref(object, field_offset!(SNAPSHOT, "locks"), locks);
    t.set_ref(object, field_offset!(SNAPSHOT, "blockerObject"), snapshot.blocker);
    object.set(field_offset!(SNAPSHOT, "threadStatus"), snapshot.status);
    // The ordinals of `BlockerLockType`.
    let blocker_type = if snapshot.is_parked() { 0 } else { 2 - i32::from(snapshot.is_blocked()) };
    object.set(field_offset!(SNAPSHOT, "blockerTypeOrdinal"), blocker_type);
    if vm().jdk >= 28 && snapshot.is_parked() {
        t.set_ref(object, field_offset!(SNAPSHOT, "parkBlockerOwner"), snapshot.blocker_owner);
    }
    Ok(object)
}

crate::entry! {
    fn JVM_SetCurrentThread(t, carrier: Handle, thread: Handle) -> JResult<()> {
        set_current_thread(t, carrier, thread)
    }

    fn JVM_TakeVirtualThreadListToUnblock(t, _class: usize) -> JResult<Option<Handle>> {
        Ok(unmounted::take_chosen(t))
    }

    fn JVM_FindScopedValueBindings(t, _class: usize) -> JResult<Option<Handle>> {
        Ok(scoped_values::find_bindings(t))
    }

    /// Null for a thread that is not alive.
    fn JVM_CreateThreadSnapshot(t, thread: Handle) -> JResult<Option<Handle>> {
        snapshot::take_one(t, thread).map(|snapshot| new_thread_snapshot(t, &snapshot)).transpose()
    }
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
    /// This and the rest tell JVMTI agents and Flight Recorder, which Sleipnir does not run.
    JVM_VirtualThreadDisableSuspend
    JVM_VirtualThreadEnd
    JVM_VirtualThreadEndFirstTransition
    JVM_VirtualThreadEndTransition
    JVM_VirtualThreadMount
    JVM_VirtualThreadPinnedEvent
    JVM_VirtualThreadStart
    JVM_VirtualThreadStartFinalTransition
    JVM_VirtualThreadStartTransition
    JVM_VirtualThreadUnmount
}
