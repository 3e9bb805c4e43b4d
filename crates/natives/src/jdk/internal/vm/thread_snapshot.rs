//! The VM's side of `jdk.internal.vm.ThreadSnapshot`.

use model::field_offset;
use runtime::snapshot::Snapshot;
use runtime::{Handle, JResult, Thread, known_class, snapshot, vm};

use crate::java::lang::stack_trace_element;

const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";

const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";

fn new_thread_snapshot<'s>(t: &mut Thread<'s>, snapshot: &Snapshot) -> JResult<Handle<'s>> {
    let (class, lock_class) = (known_class!(t, SNAPSHOT)?, known_class!(t, LOCK)?);
    let object = t.new_instance(class)?;
    let trace = stack_trace_element::array_of(t, &snapshot.frames)?;
    let locks = t.map_to_array(lock_class, &snapshot.monitors, |t, &(depth, locked)| {
        let lock = t.new_instance(lock_class)?;
        lock.set(field_offset!(LOCK, "depth"), depth as i32);
        t.set_ref(lock, field_offset!(LOCK, "obj"), locked);
        Ok(Some(lock))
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
    if vm().jdk.version >= 28 && snapshot.is_parked() {
        t.set_ref(object, field_offset!(SNAPSHOT, "parkBlockerOwner"), snapshot.blocker_owner);
    }
    Ok(object)
}

/// Null for a thread that is not alive.
pub fn create<'s>(t: &mut Thread<'s>, thread: Handle) -> JResult<Option<Handle<'s>>> {
    snapshot::take_one(t, thread).map(|snapshot| new_thread_snapshot(t, &snapshot)).transpose()
}
