//! Samples of what threads are running, taken at any instruction by `runtime::sampler`.

use std::sync::Once;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use runtime::java_thread::{self, Status};
use runtime::sampler::{self, Activity, Sample, WalkEnd};
use runtime::{Thread, thread};

use crate::clock::Span;
use crate::stack_trace::{self, StackTrace};
use crate::types::{Type, named_type};
use crate::value::{Value, fields};
use crate::{log, store};

/// In milliseconds, by [`Kind`]. Zero is off.
static PERIODS: [AtomicI64; 2] = [const { AtomicI64::new(0) }; _];
static PERIODS_CHANGED: os::Event = os::Event::new();

/// The natives in which the library's own threads wait for the VM.
const IDLE_NATIVES: [&str; 2] = ["waitForReferencePendingList", "takeVirtualThreadListToUnblock"];

/// So often, the threads that were found idle are looked at again.
const ROUNDS_OF_REST: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Java,
    Native,
}

impl Kind {
    fn event(self) -> &'static Type {
        if self == Self::Java { named_type!("jdk.ExecutionSample") } else { named_type!("jdk.NativeMethodSample") }
    }

    /// As on HotSpot, threads take turns beyond this many, which bounds the cost.
    fn samples_in_round(self) -> usize {
        if self == Self::Java { 5 } else { 1 }
    }

    fn period(self) -> Option<Duration> {
        let milliseconds = u64::try_from(PERIODS[self as usize].load(Relaxed)).ok();
        milliseconds.filter(|&period| period > 0).map(Duration::from_millis)
    }

    fn fits(self, thread: &Thread) -> bool {
        let status = thread.peek(&thread.words.carrier_thread).and_then(java_thread::status_word);
        status.is_some_and(|status| status.load(Relaxed) == Status::Runnable as i32)
            && thread.is_in_vm() == (self == Self::Java)
    }
}

pub fn set_sampling_period(of: &Type, milliseconds: i64) {
    let kind = if of.id == Kind::Java.event().id { Kind::Java } else { Kind::Native };
    if PERIODS[kind as usize].swap(milliseconds, Relaxed) == milliseconds {
        return;
    }
    PERIODS_CHANGED.set();
    static START: Once = Once::new();
    START.call_once(|| {
        let sampler = std::thread::Builder::new().name("JFR sampler".to_owned());
        if let Err(error) = sampler.spawn(|| os::abort_on_panic(|| keep_sampling(thread::attach()))) {
            log::error(&format!("Cannot start the thread that takes samples: {error}"));
        }
    });
}

fn keep_sampling(t: &mut Thread) {
    let mut samplers = [Kind::Java, Kind::Native].map(Sampler::new);
    loop {
        let next = samplers.iter().filter_map(Sampler::due).min();
        t.blocking(|| PERIODS_CHANGED.wait(next));
        let now = Instant::now();
        samplers.iter_mut().filter(|each| each.due().is_some_and(|due| due <= now)).for_each(|each| each.round(t, now));
    }
}

struct Sampler {
    kind: Kind,
    last_round: Instant,
    rounds: usize,
    /// How many threads could have been sampled in the last round.
    candidates: usize,
    /// The kernel's ids of those that only wait for the VM, and must not use up turns.
    idle: HashSet<i32>,
}

impl Sampler {
    fn new(kind: Kind) -> Self {
        Self { kind, last_round: Instant::now(), rounds: 0, candidates: 0, idle: HashSet::new() }
    }

    fn due(&self) -> Option<Instant> {
        self.last_round.checked_add(self.kind.period()?)
    }

    fn round(&mut self, t: &mut Thread, now: Instant) {
        (self.last_round, self.rounds) = (now, self.rounds + 1);
        if self.rounds.is_multiple_of(ROUNDS_OF_REST) {
            self.idle.clear();
        }
        let (kind, wanted, expected) = (self.kind, self.kind.samples_in_round(), self.candidates.max(1));
        let (mut seen, mut taken, mut found_idle) = (0, 0, Vec::new());
        let has_turn = |thread: &Thread| {
            if !kind.fits(thread) || self.idle.contains(&thread.account.kernel_id.load(Relaxed)) {
                return false;
            }
            seen += 1;
            let has_turn = (seen + self.rounds * wanted) % expected < wanted && taken < wanted;
            taken += usize::from(has_turn);
            has_turn
        };
        sampler::sample_threads(t, stack_trace::max_depth(), has_turn, |t, sample| {
            if kind == Kind::Native && is_idle(&sample) {
                found_idle.push(sample.thread.account.kernel_id.load(Relaxed));
            } else if kind == Kind::Java || is_in_native_code(&sample) {
                record(t, kind, &sample);
            }
        });
        self.candidates = seen;
        self.idle.extend(found_idle);
    }
}

fn is_idle(sample: &Sample) -> bool {
    sample.frames.first().is_none_or(|newest| IDLE_NATIVES.iter().any(|&name| newest.frame.method().name() == name))
}

/// Foreign functions are called from hidden classes. Other Java code that is at rest is waiting for the VM.
fn is_in_native_code(sample: &Sample) -> bool {
    let newest = sample.frames.first().map(|newest| newest.frame.method());
    newest.is_some_and(|method| method.is_native() || method.class().is_hidden)
}

fn record(t: &Thread, kind: Kind, sample: &Sample) {
    // The thread may have gone on to something else since it was picked.
    let is_of_kind = match sample.activity {
        Activity::Java | Activity::Runtime => kind == Kind::Java,
        Activity::Native => kind == Kind::Native,
        Activity::Blocked => false,
    };
    let Some(thread) = sample.java_thread.filter(|_| is_of_kind && !sample.frames.is_empty()) else { return };
    let trace = StackTrace { frames: sample.frames.to_vec(), is_truncated: sample.end == WalkEnd::Truncated };
    let mut store = store::lock();
    if store.is_recording && !store.is_excluded(java_thread::id_of(thread)) {
        let fields = fields! { sampledThread: Value::Thread(thread), stackTrace: &trace, state: "STATE_RUNNABLE" };
        store.add(t, kind.event(), Span::instant(), fields, Value::Unknown);
    }
}
