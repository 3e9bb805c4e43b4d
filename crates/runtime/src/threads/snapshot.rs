//! What all threads are doing at one moment: their stacks, their locks, and any deadlock among them.

use std::sync::atomic::Ordering::Relaxed;

use super::{CallStack, Status, at_safepoint, virtual_thread};
use crate::exec::{self, JavaFrame};
use crate::{Handle, Thread, field_offset, sync};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

/// Its handles belong to the thread that took the snapshot.
pub struct Snapshot {
    pub thread: Handle,
    /// Of a virtual thread that is mounted.
    pub carrier: Option<Handle>,
    /// The virtual thread that it carries.
    pub mounted: Option<Box<Snapshot>>,
    /// A [`Status`] as a number.
    pub status: i32,
    pub in_native_code: bool,
    /// Newest first, without hidden ones.
    pub frames: Vec<JavaFrame>,
    /// The objects that it has locked, each with the index of the frame that did so.
    pub monitors: Vec<(usize, Handle)>,
    /// The monitor that it is entering or waiting on, or the object for which it is parked.
    pub blocker: Option<Handle>,
    pub blocker_owner: Option<Handle>,
    pub times_blocked: u64,
    pub times_waited: u64,
}

impl Snapshot {
    pub fn is_parked(&self) -> bool {
        self.status == Status::Parked as i32 || self.status == Status::TimedParked as i32
    }

    pub fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }
}

/// Describes the platform threads for which `wanted` holds.
pub fn take(t: &mut Thread, wanted: impl Fn(Handle) -> bool) -> Vec<Snapshot> {
    at_safepoint(t, |threads| {
        let describe_if_wanted = |subject: &&Thread| {
            let thread =
                threads[0].handle(subject.words.carrier_thread.load(Relaxed)).filter(|&thread| wanted(thread))?;
            describe(threads, thread, &CallStack::of_platform_thread(threads[0], subject))
        };
        threads.iter().filter_map(describe_if_wanted).collect()
    })
}

/// Describes a thread of either kind, if it is alive.
pub fn take_one(t: &mut Thread, thread: Handle) -> Option<Snapshot> {
    at_safepoint(t, |threads| describe(threads, thread, &CallStack::of(threads, thread)?))
}

fn status_of(t: &Thread, thread: Handle, carrier: Option<Handle>) -> Option<i32> {
    if !virtual_thread::is_virtual(thread) {
        let holder = t.get_ref(thread, field_offset!("java/lang/Thread", "holder"))?;
        return Some(holder.get(field_offset!("java/lang/Thread$FieldHolder", "threadStatus")));
    }
    match (virtual_thread::status_of(thread)?, carrier) {
        (Status::Runnable, Some(carrier)) => status_of(t, carrier, None),
        (status, _) => Some(status as i32),
    }
}

fn describe(threads: &[&Thread], thread: Handle, stack: &CallStack) -> Option<Snapshot> {
    let t = threads[0];
    let object_of = |thread: &Thread| t.handle(thread.words.carrier_thread.load(Relaxed));
    let is_other = |other: &Handle| !other.is_same(thread);
    let carrier = stack.runner.and_then(object_of).filter(is_other);
    let mounted = stack.runner.and_then(|runner| t.handle(runner.words.current_thread.load(Relaxed))).filter(is_other);
    let account = stack.runner.map(|runner| &runner.control.account);
    let mut snapshot = Snapshot {
        thread,
        carrier,
        mounted: mounted
            .and_then(|mounted| describe(threads, mounted, &CallStack::of(threads, mounted)?))
            .map(Box::new),
        status: status_of(t, thread, carrier)?,
        in_native_code: false,
        frames: Vec::new(),
        monitors: Vec::new(),
        blocker: t.handle(stack.blocking_object(thread)),
        blocker_owner: None,
        times_blocked: account.map_or(0, |account| account.times_blocked.load(Relaxed)),
        times_waited: account.map_or(0, |account| account.times_waited.load(Relaxed)),
    };
    let frames = stack.frames.iter().filter(|frame| !frame.is_continuation_entry());
    for (frame, locks) in frames.flat_map(|frame| frame.activations_with_locks()) {
        let is_held = |lock: &Handle| !snapshot.blocker.is_some_and(|blocker| blocker.is_same(*lock));
        let contents = locks.into_iter().filter_map(|address| t.handle(address));
        let held = contents.flat_map(|content| exec::locked_objects(t, content)).filter(is_held);
        snapshot.monitors.extend(held.map(|lock| (snapshot.frames.len(), lock)));
        if !frame.method.is_hidden() {
            frame.method.class.hold(t);
            snapshot.frames.push(frame);
        }
    }
    let runs_jni_function = |frame: &JavaFrame| frame.method.native.jni_function.load(Relaxed) != 0;
    snapshot.in_native_code =
        snapshot.status == Status::Runnable as i32 && snapshot.frames.first().is_some_and(runs_jni_function);
    if let Some(monitor) = snapshot.blocker {
        snapshot.blocker_owner =
            threads.iter().find(|other| sync::holds_lock(other, monitor)).and_then(|owner| object_of(owner));
    } else if snapshot.is_parked() {
        snapshot.blocker = t.get_ref(thread, field_offset!("java/lang/Thread", "parkBlocker"));
        let lock = snapshot.blocker.filter(|blocker| blocker.class().extends_boot_class(SYNCHRONIZER));
        snapshot.blocker_owner =
            lock.and_then(|lock| t.get_ref(lock, field_offset!(SYNCHRONIZER, "exclusiveOwnerThread")));
    }
    Some(snapshot)
}

/// The threads that wait for one another in a circle, for monitors or, if `with_locks`, for `java.util.concurrent` locks too.
pub fn deadlocked(snapshots: &[Snapshot], with_locks: bool) -> Vec<&Snapshot> {
    let awaited = |waiter: &Snapshot| {
        let owner = waiter.blocker_owner.filter(|_| waiter.is_blocked() || (with_locks && waiter.is_parked()))?;
        snapshots.iter().position(|other| other.thread.is_same(owner))
    };
    let next: Vec<Option<usize>> = snapshots.iter().map(awaited).collect();
    let leads_back =
        |start: usize| std::iter::successors(next[start], |&at| next[at]).take(next.len()).any(|at| at == start);
    snapshots.iter().enumerate().filter(|&(index, _)| leads_back(index)).map(|(_, snapshot)| snapshot).collect()
}
