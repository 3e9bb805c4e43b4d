//! What all threads are doing at one moment: their stacks, their locks, and any deadlock among them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::field_offset;

use crate::call_stack::CallStack;
use crate::frames::JavaFrame;
use crate::java_thread::Status;
use crate::sync::monitor_list;
use crate::thread::{Delay, Stopped};
use crate::{Handle, Ref, Thread, java_thread, sync, thread};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

/// Its handles belong to the thread that took the snapshot.
pub struct Snapshot<'s> {
    pub thread: Handle<'s>,
    /// Of a virtual thread that is mounted.
    pub carrier: Option<Handle<'s>>,
    /// The virtual thread that it carries.
    pub mounted: Option<Box<Snapshot<'s>>>,
    /// A [`Status`] as a number.
    pub status: i32,
    pub in_native_code: bool,
    /// Newest first, without hidden ones.
    pub frames: Vec<JavaFrame<'s>>,
    /// The objects that it has locked, each with the index of the frame that did so.
    pub monitors: Vec<(usize, Handle<'s>)>,
    /// The same for the `blocker`, which those frames do not hold for now.
    pub awaited_monitors: Vec<(usize, Handle<'s>)>,
    /// The monitor that it is entering or waiting on, or the object for which it is parked.
    pub blocker: Option<Handle<'s>>,
    pub blocker_owner: Option<Handle<'s>>,
    pub runner: Runner,
}

/// The native thread that runs a Java thread. All is zero for a virtual thread that is not mounted.
#[derive(Clone, Copy, Default)]
pub struct Runner {
    pub kernel_id: i32,
    /// Of its `Thread`.
    pub address: usize,
    pub newest_frame: usize,
    pub age: Duration,
    pub allocated_bytes: usize,
    pub times_blocked: u64,
    pub times_waited: u64,
    pub time_blocked: Duration,
    pub time_waited: Duration,
}

impl Runner {
    fn of(thread: &Thread) -> Self {
        let account = &thread.account;
        Self {
            kernel_id: account.kernel_id.load(Relaxed),
            address: std::ptr::from_ref(thread).addr(),
            newest_frame: thread.words.anchor.load(Relaxed),
            age: Duration::from_nanos((os::clock::monotonic_nanos() - account.start_nanos.load(Relaxed)) as u64),
            allocated_bytes: thread.allocated_bytes(),
            times_blocked: account.times_blocked.load(Relaxed),
            times_waited: account.times_waited.load(Relaxed),
            time_blocked: account.waiting_times.total(Delay::Blocked),
            time_waited: account.waiting_times.total(Delay::Waiting),
        }
    }
}

impl Snapshot<'_> {
    pub fn is_parked(&self) -> bool {
        self.status == Status::Parked as i32 || self.status == Status::TimedParked as i32
    }

    pub fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }
}

/// Describes the platform threads for which `wanted` holds.
pub fn take<'s>(t: &mut Thread<'s>, wanted: impl Fn(Ref) -> bool) -> Vec<Snapshot<'s>> {
    thread::await_starting(t);
    thread::at_safepoint(t, |stopped| {
        let t = stopped.caller;
        let describe_if_wanted = |subject: &&Thread| {
            let thread = t.handle(
                t.peek(&subject.words.carrier_thread).filter(|&it| wanted(it) && !crate::lifecycle::is_hidden(it))?,
            );
            describe(stopped, thread, &CallStack::of_platform_thread(t, subject))
        };
        stopped.threads.iter().filter_map(describe_if_wanted).collect()
    })
}

/// Describes a thread of either kind, if it is alive.
pub fn take_one<'s>(t: &mut Thread<'s>, thread: Handle) -> Option<Snapshot<'s>> {
    thread::at_safepoint(t, |stopped| describe(stopped, stopped.caller.local(thread), &CallStack::of(stopped, thread)?))
}

fn describe<'s>(stopped: &Stopped<'_, 's>, thread: Handle<'s>, stack: &CallStack) -> Option<Snapshot<'s>> {
    let t = stopped.caller;
    let object_of = |thread: &Thread| t.load_root(&thread.words.carrier_thread);
    let is_other = |other: &Handle| !other.is_same(thread);
    let carrier = stack.runner.and_then(object_of).filter(is_other);
    let mounted = stack.runner.and_then(|runner| t.load_root(&runner.words.current_thread)).filter(is_other);
    let mut snapshot = Snapshot {
        thread,
        carrier,
        mounted: mounted
            .and_then(|mounted| describe(stopped, mounted, &CallStack::of(stopped, mounted)?))
            .map(Box::new),
        status: Some(java_thread::status_of(t, thread)).filter(|&status| status != 0)?,
        in_native_code: false,
        frames: Vec::new(),
        monitors: Vec::new(),
        awaited_monitors: Vec::new(),
        blocker: t.handle_or_null(stack.blocking_object(t, thread)),
        blocker_owner: None,
        runner: stack.runner.map(Runner::of).unwrap_or_default(),
    };
    let frames = stack.frames().filter(|frame| !frame.is_continuation_entry());
    for (frame, locks) in frames.flat_map(|frame| frame.activations_with_locks(t)) {
        let contents = locks.into_iter().map(|lock| t.handle(lock));
        for lock in contents.flat_map(|content| monitor_list::locked_objects(t, content)) {
            let is_awaited = snapshot.blocker.is_some_and(|blocker| blocker.is_same(lock));
            let list = if is_awaited { &mut snapshot.awaited_monitors } else { &mut snapshot.monitors };
            list.push((snapshot.frames.len(), lock));
        }
        if !frame.method().is_hidden() {
            snapshot.frames.push(frame.held_by(t));
        }
    }
    let runs_jni_function = |frame: &JavaFrame| frame.method().jni_function.load(Relaxed) != 0;
    snapshot.in_native_code =
        snapshot.status == Status::Runnable as i32 && snapshot.frames.first().is_some_and(runs_jni_function);
    if let Some(monitor) = snapshot.blocker {
        snapshot.blocker_owner = stopped
            .threads
            .iter()
            .find(|other| sync::holds_lock(other, t.raw(monitor)))
            .and_then(|owner| object_of(owner));
    } else if snapshot.is_parked() {
        snapshot.blocker = t.get_ref(thread, field_offset!("java/lang/Thread", "parkBlocker"));
        let lock = snapshot.blocker.filter(|blocker| blocker.class().extends_boot_class(SYNCHRONIZER));
        snapshot.blocker_owner =
            lock.and_then(|lock| t.get_ref(lock, field_offset!(SYNCHRONIZER, "exclusiveOwnerThread")));
    }
    Some(snapshot)
}

/// The threads that wait for one another in a circle, for monitors or, if `with_locks`, for `java.util.concurrent`
/// locks too.
pub fn deadlocked<'a, 's>(snapshots: &'a [Snapshot<'s>], with_locks: bool) -> Vec<&'a Snapshot<'s>> {
    let awaited = |waiter: &Snapshot| {
        let owner = waiter.blocker_owner.filter(|_| waiter.is_blocked() || (with_locks && waiter.is_parked()))?;
        snapshots.iter().position(|other| other.thread.is_same(owner))
    };
    let next: Vec<Option<usize>> = snapshots.iter().map(awaited).collect();
    let leads_back =
        |start: usize| std::iter::successors(next[start], |&at| next[at]).take(next.len()).any(|at| at == start);
    snapshots.iter().enumerate().filter(|&(index, _)| leads_back(index)).map(|(_, snapshot)| snapshot).collect()
}
