//! `ThreadMXBean`.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use layout::Primitive;
use model::{field_offset, loaded_class};
use natives::java::lang::stack_trace_element;
use os::clock;
use runtime::native::ClassNatives;
use runtime::snapshot::Snapshot;
use runtime::thread::{WaitingTimes, World};
use runtime::{
    Handle, JResult, Thread, Value, class_natives, gc, java_thread, known_class, known_method, lifecycle, snapshot,
};

use crate::management::BEANS;

const THREAD_BEAN: &str = "sun/management/ThreadImpl";
const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
const IN_NATIVE_FLAG: i32 = 0x40_0000;

/// It may read only the thread's atomics.
type Measure = fn(&Thread) -> Option<i64>;

pub(super) static NATIVES: ClassNatives = class_natives!(THREAD_BEAN, {
    "resetPeakThreadCount0" => |_: &mut Thread| lifecycle::reset_peak(),
    "setThreadCpuTimeEnabled0" => |_: &mut Thread, on: bool| BEANS.measures_cpu_time.store(on, Relaxed),
    "setThreadAllocatedMemoryEnabled0" => |_: &mut Thread, on: bool| BEANS.measures_allocation.store(on, Relaxed),
    "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, on: bool| WaitingTimes::set_measured(on),
    "resetContentionTimes0" => reset_waiting_times,
    "getTotalThreadAllocatedMemory" => total_allocated_bytes,
    "findMonitorDeadlockedThreads0" => find_deadlocked::<false>,
    "findDeadlockedThreads0" => find_deadlocked::<true>,
    "getThreadInfo1" => fill_thread_infos,
    "dumpThreads0" => dump_threads,
    "getThreadTotalCpuTime0" => |t: &mut Thread, id: i64| measure(t, id, total_time),
    "getThreadTotalCpuTime1" => |t: &mut Thread, ids: Handle, out: Handle| measure_each(t, ids, out, total_time),
    "getThreadUserCpuTime0" => |t: &mut Thread, id: i64| measure(t, id, user_time),
    "getThreadUserCpuTime1" => |t: &mut Thread, ids: Handle, out: Handle| measure_each(t, ids, out, user_time),
    "getThreadAllocatedMemory0" => |t: &mut Thread, id: i64| measure(t, id, allocated),
    "getThreadAllocatedMemory1" => |t: &mut Thread, ids: Handle, out: Handle| measure_each(t, ids, out, allocated),
});

/// Zero stands for all threads.
fn reset_waiting_times(t: &mut Thread, id: i64) {
    let world = World::lock(t);
    let is_meant = |other: &&Thread| id == 0 || t.peek(&other.words.carrier_thread).map(java_thread::id_of) == Some(id);
    world.threads().filter(is_meant).for_each(|thread| thread.account.waiting_times.reset());
}

fn total_time(thread: &Thread) -> Option<i64> {
    Some(clock::thread_time(thread.account.kernel_id.load(Relaxed), false)?.as_nanos() as i64)
}

fn user_time(thread: &Thread) -> Option<i64> {
    Some(clock::thread_time(thread.account.kernel_id.load(Relaxed), true)?.as_nanos() as i64)
}

fn allocated(thread: &Thread) -> Option<i64> {
    Some(thread.allocated_bytes() as i64)
}

/// Of the live platform thread with this id, or -1 if there is none. Zero is the caller.
fn measure(t: &mut Thread, id: i64, question: Measure) -> i64 {
    if id == 0 {
        return question(t).unwrap_or(-1);
    }
    let world = World::lock(t);
    let has_id = |other: &&Thread| t.peek(&other.words.carrier_thread).map(java_thread::id_of) == Some(id);
    world.threads().find(has_id).and_then(question).unwrap_or(-1)
}

fn measure_each(t: &mut Thread, ids: Handle, results: Handle, question: Measure) {
    for (index, id) in t.elements::<i64>(ids).to_vec().into_iter().enumerate() {
        t.elements_mut(results)[index] = measure(t, id, question);
    }
}

fn total_allocated_bytes(t: &mut Thread) -> i64 {
    let world = World::lock(t);
    let live = world.threads().filter(|thread| !thread.words.carrier_thread.is_null());
    (live.map(Thread::allocated_bytes).sum::<usize>() + lifecycle::totals().allocated_bytes) as i64
}

fn find_deadlocked<'s, const WITH_LOCKS: bool>(t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
    let snapshots = snapshot::take(t, |_| true);
    let stuck: Vec<Handle> = snapshot::deadlocked(&snapshots, WITH_LOCKS).iter().map(|each| each.thread).collect();
    (!stuck.is_empty()).then(|| t.new_object_array(loaded_class!("java/lang/Thread"), &stuck)).transpose()
}

/// A `ThreadInfo` for each id, or null where there is no such thread; with no ids, one for every thread.
fn thread_infos<'s>(
    t: &mut Thread<'s>,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    max_depth: i32,
) -> JResult<Vec<Option<Handle<'s>>>> {
    let synchronizer = known_class!(t, SYNCHRONIZER)?;
    let synchronizers = if with_synchronizers { gc::instances_of(t, synchronizer) } else { Vec::new() };
    let ids = ids.map(|ids| t.elements::<i64>(ids).to_vec());
    let snapshots =
        snapshot::take(t, |thread| ids.as_ref().is_none_or(|ids| ids.contains(&java_thread::id_of(thread))));
    let ids = ids.unwrap_or_else(|| snapshots.iter().map(|each| java_thread::id_of(t.raw(each.thread))).collect());
    let info = |id| {
        let found = snapshots.iter().find(|each| java_thread::id_of(t.raw(each.thread)) == id);
        found.map(|each| thread_info(t, each, with_monitors, &synchronizers, max_depth)).transpose()
    };
    ids.into_iter().map(info).collect()
}

/// A negative `max_depth` asks for the whole stack.
fn thread_info<'s>(
    t: &mut Thread<'s>,
    snapshot: &Snapshot,
    with_monitors: bool,
    synchronizers: &[Handle],
    max_depth: i32,
) -> JResult<Handle<'s>> {
    let owner = field_offset!(SYNCHRONIZER, "exclusiveOwnerThread");
    let is_owned = |&lock: &Handle| t.raw(lock).field(owner).load() == Some(t.raw(snapshot.thread));
    let owned: Vec<Handle> = synchronizers.iter().copied().filter(is_owned).collect();
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
        [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    let constructor = known_method!(t, THREAD_INFO, "<init>", descriptor)?;
    let frames = &snapshot.frames[..snapshot.frames.len().min(max_depth as u32 as usize)];
    let shown = snapshot.monitors.iter().filter(|monitor| with_monitors && monitor.0 < frames.len());
    let (depths, monitors): (Vec<i32>, Vec<Handle>) = shown.map(|&(depth, lock)| (depth as i32, lock)).unzip();
    let timed = |time: Duration| Value::Long(if WaitingTimes::are_measured() { time.as_millis() as i64 } else { -1 });
    let arguments = [
        snapshot.thread.into(),
        (snapshot.status | if snapshot.in_native_code { IN_NATIVE_FLAG } else { 0 }).into(),
        snapshot.blocker.into(),
        snapshot.blocker_owner.into(),
        (snapshot.runner.times_blocked as i64).into(),
        timed(snapshot.runner.time_blocked),
        (snapshot.runner.times_waited as i64).into(),
        timed(snapshot.runner.time_waited),
        stack_trace_element::array_of(t, frames)?.into(),
        t.new_object_array(loaded_class!("java/lang/Object"), &monitors)?.into(),
        t.new_primitive_array(Primitive::Int, &depths)?.into(),
        t.new_object_array(loaded_class!("java/lang/Object"), &owned)?.into(),
    ];
    t.construct(constructor, &arguments)
}

fn fill_thread_infos(t: &mut Thread, ids: Handle, max_depth: i32, results: Handle) -> JResult<()> {
    let infos = thread_infos(t, Some(ids), false, false, max_depth)?;
    (0..).zip(infos).for_each(|(index, info)| t.set_element(results, index, info));
    Ok(())
}

fn dump_threads<'s>(
    t: &mut Thread<'s>,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    max_depth: i32,
) -> JResult<Handle<'s>> {
    let (class, infos) =
        (known_class!(t, THREAD_INFO)?, thread_infos(t, ids, with_monitors, with_synchronizers, max_depth)?);
    t.new_object_array(class, &infos)
}
