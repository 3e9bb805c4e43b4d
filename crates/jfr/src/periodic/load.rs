//! Rates, each over the time since its previous event. The first request only takes a reading.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use os::statistics::{self, Activity};
use parking_lot::Mutex;
use runtime::thread::World;
use runtime::{Thread, vm};

use crate::clock::{self, Span, Ticks};
use crate::store::record;
use crate::value::Value;

struct Readings<T>(Mutex<Option<(Ticks, T)>>);

impl<T: Clone> Readings<T> {
    const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Gives the previous reading, with the seconds since.
    fn advance(&self, reading: &T) -> Option<(f64, T)> {
        let now = clock::now();
        let (then, previous) = self.0.lock().replace((now, reading.clone()))?;
        (now > then).then(|| ((now - then) as f64 / clock::TICKS_PER_SECOND as f64, previous))
    }
}

/// Of what `processors` could have done in `seconds`.
fn share(before: Duration, after: Duration, seconds: f64, processors: usize) -> f64 {
    (after.saturating_sub(before).as_secs_f64() / seconds / processors as f64).min(1.0)
}

pub fn of_processors(t: &mut Thread, span: Span) {
    static READINGS: Readings<(Activity, (Duration, Duration))> = Readings::new();
    let (Some(machine), own) = (Activity::now(), statistics::process_times()) else { return };
    let Some((seconds, (machine_before, own_before))) = READINGS.advance(&(machine, own)) else { return };
    let user = share(own_before.0, own.0, seconds, machine.processors);
    let system = share(own_before.1, own.1, seconds, machine.processors).min(1.0 - user);
    let busy = machine.busy.saturating_sub(machine_before.busy) as f64;
    let total = busy / (busy + machine.idle.saturating_sub(machine_before.idle) as f64);
    record!(t, "jdk.CPULoad", span, { jvmUser: user, jvmSystem: system, machineTotal: total.max(user + system) });
}

pub fn of_threads(t: &mut Thread, span: Span) {
    /// By the kernel's id: the thread's own time, and that with the kernel's.
    static READINGS: Readings<BTreeMap<i32, (Duration, Duration)>> = Readings::new();
    let world = World::lock(t);
    let java_threads = || world.threads().filter(|thread| !thread.words.carrier_thread.is_null());
    let id_of = |thread: &Thread| thread.account.kernel_id.load(Relaxed);
    let read = |id| Some((id, os::clock::thread_time(id, true).zip(os::clock::thread_time(id, false))?));
    let times: BTreeMap<_, _> = java_threads().map(id_of).filter_map(read).collect();
    // A thread that is new to the readings has had all its time since the last, or since the start of the VM.
    let (seconds, earlier) = READINGS.advance(&times).unwrap_or((vm().uptime().as_secs_f64(), BTreeMap::new()));
    for thread in java_threads() {
        let Some(&(user, all)) = times.get(&id_of(thread)) else { continue };
        let (user_before, all_before) = earlier.get(&id_of(thread)).copied().unwrap_or_default();
        if all.saturating_sub(all_before) >= Duration::from_millis(1) {
            let all = share(all_before, all, seconds, vm().processors);
            let user = share(user_before, user, seconds, vm().processors).min(all);
            record!(t, "jdk.ThreadCPULoad", span, {
                eventThread: Value::runner(t, thread),
                user: user,
                system: all - user,
            });
        }
    }
}

pub fn context_switches(t: &mut Thread, span: Span) {
    static READINGS: Readings<u64> = Readings::new();
    let Some(count) = Activity::now().map(|activity| activity.context_switches) else { return };
    if let Some((seconds, before)) = READINGS.advance(&count) {
        record!(t, "jdk.ThreadContextSwitchRate", span, { switchRate: count.saturating_sub(before) as f64 / seconds });
    }
}

pub fn of_network(t: &mut Thread, span: Span) {
    static READINGS: Readings<BTreeMap<String, [u64; 2]>> = Readings::new();
    let traffic = statistics::network_traffic();
    let Some((seconds, earlier)) = READINGS.advance(&traffic) else { return };
    for (name, bytes) in &traffic {
        let Some(before) = earlier.get(name).filter(|&before| before != bytes) else { continue };
        let [read, written] = [0, 1].map(|way| (8.0 * bytes[way].saturating_sub(before[way]) as f64 / seconds) as u64);
        record!(t, "jdk.NetworkUtilization", span, { networkInterface: name, readRate: read, writeRate: written });
    }
}
