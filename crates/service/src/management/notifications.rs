//! Notifications of collections, and of pools that cross a threshold.
//!
//! A collection only queues them. A Java thread, which starts when the first is asked for, runs the listeners.

use std::collections::VecDeque;
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use runtime::events::{self, CollectionCause, Event, EventKind, Listener};
use runtime::{Handle, JResult, Root, Thread, Value, known_method, lifecycle};

use super::pools::{self, Collected, Pool, Spaces};
use crate::identity;

pub(super) const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
const SENSOR: &str = "sun/management/Sensor";
/// Pools also grow between collections.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Beyond this, a listener that is stuck loses the oldest notifications of collections, and costs no more memory.
const MOST_PENDING: usize = 4096;

/// When a pool is compared with a threshold.
#[derive(Clone, Copy)]
pub(super) enum Watch {
    Always,
    AfterCollection,
}

#[derive(Clone, Copy)]
struct Threshold {
    sensor: Option<Root>,
    /// Zero for none.
    bytes: usize,
    is_exceeded: bool,
    /// What the sensor has yet to hear: how often the threshold was crossed, the last time with these figures.
    crossings: Option<(i32, Spaces)>,
    must_clear: bool,
}

struct State {
    /// The beans of young and of full collections, once they have had listeners, and whether they have any now.
    collectors: [(Option<Root>, bool); 2],
    /// By [`Watch`] and [`Pool`].
    thresholds: [[Threshold; Pool::ALL.len()]; 2],
    /// Each with whether it was full.
    collections: VecDeque<(bool, CollectionCause, Collected)>,
}

struct Notifier {
    state: Mutex<State>,
    has_work: os::Event,
    has_thread: AtomicBool,
}

static NOTIFIER: Notifier = Notifier {
    state: Mutex::new(State {
        collectors: [(None, false); _],
        thresholds: [[Threshold { sensor: None, bytes: 0, is_exceeded: false, crossings: None, must_clear: false }; _];
            _],
        collections: VecDeque::new(),
    }),
    has_work: os::Event::new(),
    has_thread: AtomicBool::new(false),
};

/// From now on, the pools' peaks miss no collection either.
pub(super) fn follow_collections() {
    static FOLLOWING: Once = Once::new();
    FOLLOWING.call_once(|| {
        events::listen(&[EventKind::CollectionDone], &NOTIFIER);
        [false, true].into_iter().filter_map(Collected::latest).for_each(|latest| pools::raise_peaks(&latest.before));
    });
}

pub(super) fn set_listened_to(t: &mut Thread, bean: Handle, full: bool, has_listeners: bool) -> JResult<()> {
    start_thread(t)?;
    let collector = &mut NOTIFIER.state.lock().collectors[usize::from(full)];
    *collector = (collector.0.or_else(|| Some(Root::new(t, Some(bean)))), has_listeners);
    Ok(())
}

/// The library does this once for each threshold.
pub(super) fn set_sensor(t: &mut Thread, pool: Handle, watch: Watch, sensor: Handle) {
    let (pool, sensor) = (Pool::of_bean(t, pool), Root::new(t, Some(sensor)));
    NOTIFIER.state.lock().thresholds[watch as usize][pool as usize].sensor = Some(sensor);
}

pub(super) fn set_threshold(t: &mut Thread, pool: Handle, watch: Watch, bytes: i64) -> JResult<()> {
    start_thread(t)?;
    let pool = Pool::of_bean(t, pool);
    NOTIFIER.state.lock().thresholds[watch as usize][pool as usize].bytes = bytes as usize;
    NOTIFIER.has_work.set();
    Ok(())
}

impl State {
    /// A pool that stays above its threshold counts again only for [`Watch::AfterCollection`].
    fn compare(&mut self, watch: Watch, spaces: &Spaces, is_concerned: impl Fn(Pool) -> bool) {
        for pool in Pool::ALL.into_iter().filter(|&pool| is_concerned(pool)) {
            let threshold = &mut self.thresholds[watch as usize][pool as usize];
            let is_exceeded = (1..=spaces[pool as usize].used).contains(&threshold.bytes);
            let was_exceeded = std::mem::replace(&mut threshold.is_exceeded, is_exceeded);
            if is_exceeded && (!was_exceeded || matches!(watch, Watch::AfterCollection)) {
                threshold.crossings = Some((threshold.crossings.map_or(1, |earlier| earlier.0 + 1), *spaces));
            }
            threshold.must_clear = !is_exceeded && (was_exceeded || threshold.must_clear);
        }
    }

    fn has_work(&self) -> bool {
        let mut thresholds = self.thresholds.iter().flatten();
        !self.collections.is_empty() || thresholds.any(|it| it.crossings.is_some() || it.must_clear)
    }
}

impl Listener for Notifier {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        let Event::CollectionDone(collection) = event else { return };
        let full = collection.report.was_full;
        let Some(collected) = Collected::latest(full) else { return };
        let mut state = self.state.lock();
        for spaces in [&collected.before, &collected.after] {
            pools::raise_peaks(spaces);
            state.compare(Watch::Always, spaces, Pool::has_usage_threshold);
        }
        state.compare(Watch::AfterCollection, &collected.after, |pool| {
            pool.is_collected_by(collection.report.has_cleaned_old_space())
        });
        if state.collectors[usize::from(full)].1 {
            if state.collections.len() == MOST_PENDING {
                state.collections.pop_front();
            }
            state.collections.push_back((full, collection.cause, collected));
        }
        if state.has_work() {
            self.has_work.set();
        }
    }
}

fn start_thread(t: &mut Thread) -> JResult<()> {
    follow_collections();
    if NOTIFIER.has_thread.swap(true, SeqCst) {
        return Ok(());
    }
    let mut start = || {
        // It inherits nothing from the thread that happens to start it.
        let descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;Ljava/lang/String;JZ)V";
        let constructor = known_method!(t, "java/lang/Thread", "<init>", descriptor)?;
        let (group, name) = (lifecycle::system_thread_group(t), t.new_string("Notification Thread")?);
        let thread =
            t.construct(constructor, &[group.into(), Value::Ref(None), name.into(), Value::Long(0), false.into()])?;
        lifecycle::start_task(t, thread, Box::new(deliver_for_ever))
    };
    start().inspect_err(|_| NOTIFIER.has_thread.store(false, SeqCst))
}

fn deliver_for_ever(t: &mut Thread) {
    loop {
        let must_poll = NOTIFIER.state.lock().thresholds[Watch::Always as usize].iter().any(|it| it.bytes > 0);
        t.blocking(|| NOTIFIER.has_work.wait(must_poll.then(|| Instant::now() + POLL_INTERVAL)));
        let now = pools::current_spaces();
        NOTIFIER.state.lock().compare(Watch::Always, &now, Pool::has_usage_threshold);
        while NOTIFIER.state.lock().has_work() {
            for watch in [Watch::Always, Watch::AfterCollection] {
                Pool::ALL.into_iter().for_each(|pool| attempt(t, |t| tell_sensor(t, pool, watch)));
            }
            attempt(t, tell_of_collection);
        }
    }
}

/// A listener that throws, or a heap that is full, costs one notification.
fn attempt(t: &mut Thread, delivery: impl FnOnce(&mut Thread) -> JResult<()>) {
    if t.scope(|t| delivery(t)).is_err() {
        t.clear_exception();
    }
}

fn tell_sensor(t: &mut Thread, pool: Pool, watch: Watch) -> JResult<()> {
    let Threshold { sensor, crossings, must_clear, .. } = {
        let threshold = &mut NOTIFIER.state.lock().thresholds[watch as usize][pool as usize];
        std::mem::replace(threshold, Threshold { crossings: None, must_clear: false, ..*threshold })
    };
    let Some(sensor) = sensor.and_then(|sensor| sensor.get(t)) else { return Ok(()) };
    if let Some((count, spaces)) = crossings {
        attempt(t, |t| {
            let trigger = known_method!(t, SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V")?;
            let usage = pool.new_usage(t, &spaces)?;
            t.call(trigger, &[sensor.into(), count.into(), usage.into()])
        });
    }
    let clear = known_method!(t, SENSOR, "clear", "()V")?;
    if must_clear { t.call(clear, &[sensor.into()]) } else { Ok(()) }
}

fn tell_of_collection(t: &mut Thread) -> JResult<()> {
    let Some((full, cause, collected)) = NOTIFIER.state.lock().collections.pop_front() else { return Ok(()) };
    let root = NOTIFIER.state.lock().collectors[usize::from(full)].0;
    let bean = Value::from(root.and_then(|root| root.get(t)));
    let get_builder = "()Lcom/sun/management/internal/GcInfoBuilder;";
    let get_builder = known_method!(t, EXTENDED_COLLECTOR, "getGcInfoBuilder", get_builder)?;
    let builder = t.call::<Option<Handle>>(get_builder, &[bean])?.ok_or_else(|| t.throw_null_pointer())?;
    let get_name = known_method!(t, "sun/management/MemoryManagerImpl", "getName", "()Ljava/lang/String;")?;
    let arguments = [
        bean,
        Value::Long(identity::start_millis() + collected.ended.as_millis() as i64),
        t.call::<Option<Handle>>(get_name, &[bean])?.into(),
        t.new_string(if full { "end of major GC" } else { "end of minor GC" })?.into(),
        t.new_string(cause.name())?.into(),
        collected.new_info(t, builder)?.into(),
    ];
    let descriptor = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    let notify = known_method!(t, EXTENDED_COLLECTOR, "createGCNotification", descriptor)?;
    t.call(notify, &arguments)
}
