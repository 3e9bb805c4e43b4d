//! `ThreadMXBean`.

use layout::Primitive;
use runtime::native::Natives;
use runtime::threads::snapshot::{self, Snapshot};
use runtime::threads::{self, accounts};
use runtime::{Handle, JResult, Thread, Value, backtrace, known_class, known_method, loaded_class};

use super::VM_BEAN;

pub(super) const THREAD_BEAN: &str = "sun/management/ThreadImpl";
const THREAD_INFO: &str = "java/lang/management/ThreadInfo";
const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
const IN_NATIVE_FLAG: i32 = 0x40_0000;

type Measure = fn(&Thread) -> Option<i64>;

pub(super) fn register(natives: &mut Natives) {
    natives.add(VM_BEAN, "getTotalThreadCount", |_: &mut Thread| Ok(accounts::totals().started));
    natives.add(VM_BEAN, "getLiveThreadCount", |_: &mut Thread| Ok(accounts::totals().live as i32));
    natives.add(VM_BEAN, "getPeakThreadCount", |_: &mut Thread| Ok(accounts::totals().peak as i32));
    natives.add(VM_BEAN, "getDaemonThreadCount", |t: &mut Thread| {
        Ok(threads::all_java_threads(t).into_iter().filter(|&thread| threads::is_daemon(t, thread)).count() as i32)
    });
    natives.add(THREAD_BEAN, "resetPeakThreadCount0", |_: &mut Thread| {
        accounts::reset_peak();
        Ok(())
    });
    natives.add(THREAD_BEAN, "getTotalThreadAllocatedMemory", |t: &mut Thread| {
        Ok(accounts::total_allocated_bytes(t) as i64)
    });
    natives.add(THREAD_BEAN, "findMonitorDeadlockedThreads0", |t: &mut Thread| find_deadlocked(t, false));
    natives.add(THREAD_BEAN, "findDeadlockedThreads0", |t: &mut Thread| find_deadlocked(t, true));
    natives.add(THREAD_BEAN, "getThreadInfo1", fill_thread_infos);
    natives.add(THREAD_BEAN, "dumpThreads0", dump_threads);

    let measures: [(_, _, Measure); 3] = [
        ("getThreadTotalCpuTime0", "getThreadTotalCpuTime1", |thread| {
            Some(accounts::cpu_time(thread, false)?.as_nanos() as i64)
        }),
        ("getThreadUserCpuTime0", "getThreadUserCpuTime1", |thread| {
            Some(accounts::cpu_time(thread, true)?.as_nanos() as i64)
        }),
        ("getThreadAllocatedMemory0", "getThreadAllocatedMemory1", |thread| Some(thread.allocated_bytes() as i64)),
    ];
    for (of_one, of_many, measure) in measures {
        natives.add(THREAD_BEAN, of_one, move |t: &mut Thread, id: i64| {
            Ok(accounts::measure(t, id, measure).unwrap_or(-1))
        });
        natives.add(THREAD_BEAN, of_many, move |t: &mut Thread, ids: Handle, results: Handle| {
            for (index, id) in t.elements::<i64>(ids).to_vec().into_iter().enumerate() {
                t.elements_mut(results)[index] = t.scope(|t| accounts::measure(t, id, measure)).unwrap_or(-1);
            }
            Ok(())
        });
    }
}

fn find_deadlocked(t: &mut Thread, with_locks: bool) -> JResult<Option<Handle>> {
    let snapshots = snapshot::take(t, |_| true);
    let stuck: Vec<Handle> = snapshot::deadlocked(&snapshots, with_locks).iter().map(|each| each.thread).collect();
    (!stuck.is_empty()).then(|| t.new_object_array(loaded_class!("java/lang/Thread"), &stuck)).transpose()
}

/// A `ThreadInfo` for each id, or null where there is no such thread; with no ids, one for every thread.
fn thread_infos(
    t: &mut Thread,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    max_depth: i32,
) -> JResult<Vec<Option<Handle>>> {
    let synchronizer = known_class!(t, SYNCHRONIZER)?;
    let synchronizers = if with_synchronizers { runtime::gc::instances_of(t, synchronizer) } else { Vec::new() };
    let ids = ids.map(|ids| t.elements::<i64>(ids).to_vec());
    let snapshots = snapshot::take(t, |thread| ids.as_ref().is_none_or(|ids| ids.contains(&accounts::id_of(thread))));
    let ids = ids.unwrap_or_else(|| snapshots.iter().map(|each| accounts::id_of(each.thread)).collect());
    let info = |id| {
        let found = snapshots.iter().find(|each| accounts::id_of(each.thread) == id);
        found.map(|each| thread_info(t, each, with_monitors, &synchronizers, max_depth)).transpose()
    };
    ids.into_iter().map(info).collect()
}

/// A negative `max_depth` asks for the whole stack.
fn thread_info(
    t: &mut Thread,
    snapshot: &Snapshot,
    with_monitors: bool,
    synchronizers: &[Handle],
    max_depth: i32,
) -> JResult<Handle> {
    let owner = runtime::field_offset!(SYNCHRONIZER, "exclusiveOwnerThread");
    let is_owned = |t: &mut Thread, lock| t.get_ref(lock, owner).is_some_and(|owner| owner.is_same(snapshot.thread));
    let owned: Vec<Handle> = synchronizers.iter().copied().filter(|&lock| t.scope(|t| is_owned(t, lock))).collect();
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
        [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    let constructor = known_method!(t, THREAD_INFO, "<init>", descriptor)?;
    let frames = &snapshot.frames[..snapshot.frames.len().min(max_depth as u32 as usize)];
    let shown = snapshot.monitors.iter().filter(|monitor| with_monitors && monitor.0 < frames.len());
    let (depths, monitors): (Vec<i32>, Vec<Handle>) = shown.map(|&(depth, lock)| (depth as i32, lock)).unzip();
    let not_timed = Value::Long(-1);
    let arguments = [
        snapshot.thread.into(),
        (snapshot.status | if snapshot.in_native_code { IN_NATIVE_FLAG } else { 0 }).into(),
        snapshot.blocker.into(),
        snapshot.blocker_owner.into(),
        (snapshot.times_blocked as i64).into(),
        not_timed,
        (snapshot.times_waited as i64).into(),
        not_timed,
        backtrace::element_array(t, frames)?.into(),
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

fn dump_threads(
    t: &mut Thread,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    max_depth: i32,
) -> JResult<Handle> {
    let (class, infos) =
        (known_class!(t, THREAD_INFO)?, thread_infos(t, ids, with_monitors, with_synchronizers, max_depth)?);
    t.new_object_array(class, &infos)
}
