//! Decides how big the spaces are and when the old one is collected.
//!
//! Both generations start small and grow only while collecting them takes a noticeable share of the time.

use std::time::{Duration, Instant};

use crate::config::{MB, Plan};
use crate::evacuation::{Blocks, Evacuation, MAX_COMPACTED};
use crate::footprint::Footprint;
use crate::marks::BLOCK;
use crate::nursery::{Nursery, NurserySizes};
use crate::old_space::OldSize;
use crate::trace::AGES;
use crate::{Config, Goal, SpaceUsage, Usage};

/// Stays in the last-level cache.
const MIN_EDEN: usize = 4 * MB;
/// Eden outgrows this, or a quarter of the old space, only if that would give more objects the time to die.
const MODEST_EDEN: usize = 32 * MB;
const MIN_OLD_HEADROOM: usize = 16 * MB;
pub const MAX_TENURING_AGE: usize = 4;
/// While survivors endure, this many collections promote them at once before one looks whether they still do.
const DIRECT_PROMOTIONS: usize = 6;

/// Shares of the time spent collecting one generation.
const NEGLIGIBLE: f64 = 0.005;
const NOTICEABLE: f64 = 0.025;
const COSTLY: f64 = 0.12;

/// Measures a collection in processor time, which a busy machine does not inflate.
pub struct Stopwatch {
    started: Duration,
    time_to_stop: Duration,
}

impl Stopwatch {
    pub fn start(time_to_stop: Duration) -> Self {
        // A thread that the system had descheduled says little about the next collection.
        Self { started: thread_time(), time_to_stop: time_to_stop.min(Duration::from_millis(1)) }
    }

    fn elapsed(&self) -> Duration {
        thread_time() - self.started + self.time_to_stop
    }
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub struct Observation {
    pub stopwatch: Stopwatch,
    pub before: Usage,
    pub old: OldSize,
    pub young_used: usize,
    pub survived: [usize; AGES],
    pub was_full: bool,
    pub was_requested: bool,
    pub promotion_failed: bool,
}

/// The share of recent time that one kind of collection took.
struct Load {
    last: Instant,
    collecting: f64,
    elapsed: f64,
}

impl Load {
    fn new() -> Self {
        Self { last: Instant::now(), collecting: 0.0, elapsed: 0.0 }
    }

    fn record(&mut self, pause: Duration, memory: f64) -> f64 {
        let now = Instant::now();
        self.collecting = self.collecting * memory + pause.as_secs_f64();
        self.elapsed = self.elapsed * memory + (now - self.last).as_secs_f64();
        self.last = now;
        self.collecting / self.elapsed
    }
}

pub struct Policy {
    max: usize,
    initial: usize,
    min_eden: usize,
    max_eden: usize,
    eden: usize,
    young_used: usize,
    /// A slowly falling maximum of `young_used`.
    recent_survivors: usize,
    tenuring_age: usize,
    /// The bytes that the last collection kept young, by their age before it.
    survived: [usize; AGES],
    /// Most objects that survive one collection survive the next.
    survivors_endure: bool,
    direct_promotions_left: usize,
    promoted: usize,
    /// The old space is collected when it would pass this.
    old_limit: usize,
    /// What the old space may gain between full collections, as a multiple of what survived the last.
    old_growth: f64,
    footprint: Footprint,
    young_load: Load,
    full_load: Load,
    collections: usize,
    stress: Option<Stress>,
}

#[derive(Default)]
struct Stress {
    unchecked_bytes: usize,
    checks: usize,
}

impl Policy {
    pub fn new(config: &Config, plan: &Plan) -> Self {
        let min_eden = config.min_nursery_bytes.map_or(MIN_EDEN, |bytes| bytes.max(MB / 4)).min(plan.eden_bytes);
        let mut policy = Self {
            max: config.max_bytes,
            initial: config.initial_bytes,
            min_eden,
            max_eden: config.max_nursery_bytes.unwrap_or(usize::MAX).clamp(min_eden.min(MB / 4), plan.eden_bytes),
            eden: min_eden,
            young_used: 0,
            recent_survivors: 0,
            tenuring_age: 2,
            survived: [0; AGES],
            survivors_endure: false,
            direct_promotions_left: 0,
            promoted: 0,
            old_limit: 0,
            old_growth: 0.5,
            footprint: Footprint::new(config.max_bytes),
            young_load: Load::new(),
            full_load: Load::new(),
            collections: 0,
            stress: config.stress.then(Stress::default),
        };
        policy.eden = policy.eden.min(policy.max_eden);
        policy.set_old_limit(0);
        policy
    }

    /// Gives eden its share of the initial size from the start, and for good.
    pub fn start_at_full_size(&mut self) {
        self.min_eden = self.min_eden.max(self.initial / 4).min(self.max_eden);
        self.eden = self.min_eden;
        self.set_old_limit(0);
    }

    pub fn tenuring_age(&self) -> usize {
        self.tenuring_age
    }

    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    pub fn nursery_sizes(&self, old: OldSize) -> NurserySizes {
        // Everything in eden may survive, and then needs as much room again.
        let room = self.max.saturating_sub(old.used).min(self.footprint.room(old)).saturating_sub(self.young_used);
        let eden = self.eden.min(room / 2);
        // Ever rarer, so that programs that allocate gigabytes still finish.
        let stressed = self.stress.as_ref().map(|_| eden.min((16 << 10) + 512 * self.collections));
        NurserySizes {
            eden: stressed.unwrap_or(eden),
            survivor: eden / 2,
            resident_survivor: (2 * self.recent_survivors).min(eden / 2).min(room / 2 - eden + self.footprint.margin()),
        }
    }

    /// The last of the heap is kept back, so that a program can handle its `OutOfMemoryError`.
    fn usable(&self) -> usize {
        self.max - (self.max / 50).max(MB / 2).min(self.max / 8)
    }

    pub fn is_exhausted(&self, used: usize) -> bool {
        used > self.usable()
    }

    pub fn admits_old(&mut self, old: OldSize, young_used: usize, bytes: usize, after_collection: bool) -> bool {
        let wanted = old.used.saturating_add(bytes);
        if !after_collection {
            return !self.is_outgrown(old, bytes) && wanted + young_used <= self.max;
        }
        let fits = wanted.saturating_add(young_used) <= if bytes < BLOCK { self.max } else { self.usable() };
        if fits {
            self.set_old_limit(wanted);
        }
        fits
    }

    /// Whether the old space must be collected before it grows by `bytes`.
    fn is_outgrown(&self, old: OldSize, bytes: usize) -> bool {
        old.used.saturating_add(bytes) > self.old_limit || self.footprint.is_due(old, bytes, self.old_limit)
    }

    pub fn old_headroom(&self, old_used: usize) -> usize {
        self.old_limit.saturating_sub(old_used)
    }

    pub fn is_full_due(&self, old: OldSize, is_checked: bool) -> bool {
        let stressed = is_checked && self.stress.as_ref().is_some_and(|stress| stress.checks % 4 == 0);
        stressed || self.is_outgrown(old, self.promoted) || self.is_exhausted(old.used + self.young_used)
    }

    /// Under stress, whether to verify the heap. The time this takes stays in proportion to what the program allocates.
    pub fn is_check_due(&mut self, allocated: usize, used: usize) -> bool {
        let Some(stress) = &mut self.stress else { return false };
        stress.unchecked_bytes += allocated;
        let is_due = stress.unchecked_bytes >= used / 16 * (1 + stress.checks / 8);
        if is_due {
            *stress = Stress { unchecked_bytes: 0, checks: stress.checks + 1 };
        }
        is_due
    }

    pub fn evacuation(&self, goal: Goal, old: OldSize, nursery: &Nursery) -> Evacuation {
        // Young objects are copied too.
        let spare = self.footprint.spare(old, nursery.resident() + self.young_used + self.promoted);
        let budget = spare.max(self.footprint.margin());
        let emptiest = |max_live, budget| Evacuation { blocks: Blocks::Emptiest { max_live }, budget };
        match goal {
            Goal::Gather { from } => Evacuation { blocks: Blocks::From(from), budget },
            Goal::Compact => emptiest(MAX_COMPACTED, budget),
            _ if self.stress.is_some() => emptiest(BLOCK, 16 * MB),
            _ if self.footprint.is_crowded(old) => emptiest(MAX_COMPACTED, budget),
            _ => emptiest(BLOCK / 2, budget.min(MB + old.used / 8)),
        }
    }

    pub fn observe(&mut self, seen: Observation) {
        let pause = seen.stopwatch.elapsed();
        self.collections += 1;
        self.young_used = seen.young_used;
        self.recent_survivors = seen.young_used.max(self.recent_survivors - self.recent_survivors / 8);
        if seen.was_full {
            let load = self.full_load.record(pause, 0.3);
            let was_due = seen.before.old.used > self.old_limit / 2;
            if was_due && seen.old.used > seen.before.old.used / 8 * 7 && load <= COSTLY {
                // The program is building up data, which marking again soon would only find alive again.
                self.old_growth = self.old_growth.max(1.0);
            } else if was_due && load > NOTICEABLE {
                self.old_growth = (self.old_growth * 1.5).min(if load > COSTLY { 2.0 } else { 1.0 });
            } else if load < NOTICEABLE / 2.0 {
                self.old_growth = (self.old_growth / 1.5).max(0.5);
            }
            if seen.was_requested && seen.before.eden.used < self.eden / 2 {
                self.shrink_eden();
            }
            self.set_old_limit(seen.old.used);
            self.footprint.note_sweep(seen.old);
            self.survived = [0; AGES];
            self.promoted = 0;
        } else {
            let load = self.young_load.record(pause, 0.6);
            self.choose_tenuring_age(seen.survived);
            self.resize_eden(load, seen.old.used);
            self.promoted = seen.old.used - seen.before.old.used;
        }
        if seen.promotion_failed {
            self.old_limit = 0;
        }
    }

    fn set_old_limit(&mut self, live: usize) {
        let headroom = (live.max(2 * MIN_OLD_HEADROOM) as f64 * self.old_growth) as usize;
        let headroom = headroom.max(self.initial.saturating_sub(live + self.eden));
        self.old_limit = live + headroom.min(self.max.saturating_sub(live) / 4 * 3);
    }

    fn resize_eden(&mut self, load: f64, old_used: usize) {
        if load > NOTICEABLE {
            let modest = MODEST_EDEN.max(old_used / 4).max(self.initial / 4);
            let excess = if self.survivors_endure { load / COSTLY / 2.0 } else { load / NOTICEABLE };
            let ceiling = (modest as f64 * excess.clamp(1.0, 8.0)) as usize;
            self.eden = self.eden.max((2 * self.eden).min(ceiling).min(self.max_eden));
        } else if load < NEGLIGIBLE {
            self.shrink_eden();
        }
    }

    fn shrink_eden(&mut self) {
        self.eden = (self.eden / 4 * 3).max(self.min_eden).min(self.max_eden);
    }

    /// Copying objects again is wasted from the age at which most of them survive anyway.
    fn choose_tenuring_age(&mut self, survived: [usize; AGES]) {
        let earlier = std::mem::replace(&mut self.survived, survived.map(|bytes| bytes.min(self.young_used)));
        let survivors_are_many = survived[0] > self.eden / 16;
        if earlier[0] > 0 {
            let endures = |&age: &usize| earlier[age - 1] > 0 && survived[age] > earlier[age - 1] / 4 * 3;
            let age = self.tenuring_age.max(1);
            self.tenuring_age = (1..=age).find(endures).unwrap_or(age + 1).min(MAX_TENURING_AGE);
            self.survivors_endure = survivors_are_many && endures(&1);
            let is_futile = self.survivors_endure && self.eden >= MODEST_EDEN && self.stress.is_none();
            self.direct_promotions_left = if is_futile { DIRECT_PROMOTIONS } else { 0 };
        }
        if self.direct_promotions_left > 0 && survivors_are_many {
            (self.tenuring_age, self.direct_promotions_left) = (0, self.direct_promotions_left - 1);
        } else {
            (self.tenuring_age, self.direct_promotions_left) = (self.tenuring_age.max(1), 0);
        }
    }

    pub fn usage(&self, nursery: &Nursery, old_used: usize) -> Usage {
        let eden = SpaceUsage { used: nursery.eden.used(), capacity: nursery.eden.capacity().max(nursery.eden.used()) };
        let survivors = nursery.used() - eden.used;
        let young = eden.capacity + survivors;
        let capacity = (young + self.old_limit).max(self.initial).min(self.max).saturating_sub(young).max(old_used);
        Usage {
            eden,
            survivor: SpaceUsage { used: survivors, capacity: survivors },
            old: SpaceUsage { used: old_used, capacity },
        }
    }
}
