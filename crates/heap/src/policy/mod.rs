//! Decides how big the spaces are and when the old one is collected.
//!
//! Both generations start small and grow only while collecting them takes a noticeable share of the time.

mod eden_cap;
mod load;
mod peak;
mod schedule;

use std::time::Duration;

use crate::config::{MB, Plan};
use crate::evacuation::{Blocks, Evacuation, MAX_COMPACTED};
use crate::footprint::Footprint;
use crate::marks::{BLOCK, Marks};
use crate::nursery::{Nursery, NurserySizes};
use crate::old_space::{Census, OldSize};
use crate::trace::AGES;
use crate::{Config, Goal, PauseGoal, SpaceUsage, Usage};
use eden_cap::{EdenCap, Young};
use load::{COSTLY, NEGLIGIBLE, NOTICEABLE, Rate};
use schedule::Forecast;

pub use load::Stopwatch;
use peak::RecentPeak;
pub use schedule::Urgency;

/// Stays in the last-level cache.
const MIN_EDEN: usize = 4 * MB;
/// Beyond this it leaves that cache, and each megabyte takes longer to fill. A pause must cost more to justify that.
const CACHED_EDEN: usize = 8 * MB;
const UNCACHED_MB: Duration = Duration::from_micros(20);
/// The pause goal may take it down to this.
const MIN_CAPPED_EDEN: usize = MB / 2;
/// And a heap that is about to be full, to this.
const MIN_RATIONED_EDEN: usize = MB / 4;
/// Eden outgrows this, or a quarter of the old space, only if that would give more objects the time to die.
const MODEST_EDEN: usize = 32 * MB;
const MIN_OLD_HEADROOM: usize = 16 * MB;
pub const MAX_TENURING_AGE: usize = 4;
/// While survivors endure, this many collections promote them at once before one looks whether they still do.
const DIRECT_PROMOTIONS: usize = 6;

pub struct Observation {
    pub goal: Goal,
    pub stopwatch: Stopwatch,
    /// The part of that which does not depend on the size of eden, but for stopping the threads.
    pub fixed_time: Duration,
    pub before: Usage,
    pub old: OldSize,
    pub young_used: usize,
    pub survived: [usize; AGES],
    pub kept: [usize; AGES],
    pub promoted: usize,
    pub promoted_sample: Option<usize>,
    pub promotion_failed: bool,
}

/// How far a cycle has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    /// Marking and sweeping. It has [`OldSize::taken`] as that was at the start.
    Looking {
        taken_before: usize,
    },
    Tidying,
}

pub struct Policy {
    max: usize,
    soft_max: usize,
    initial: usize,
    min_eden: usize,
    max_eden: usize,
    eden: usize,
    /// `None` if there is no pause goal, or the user has bounded eden from below.
    eden_cap: Option<EdenCap>,
    young_used: usize,
    /// A slowly falling maximum of `young_used`.
    recent_survivors: usize,
    recent_eden: RecentPeak,
    /// Of the old space before it was collected. The last time counts only from the next, since it may be the only one.
    recent_old: RecentPeak,
    last_old: RecentPeak,
    tenuring_age: usize,
    /// The bytes that the last collection kept young, by their age before it.
    kept: [usize; AGES],
    /// Most objects that survive one collection survive the next.
    survivors_endure: bool,
    /// The opposite, however few they are.
    survivors_die: bool,
    direct_promotions_left: usize,
    promoted: usize,
    /// That, as a share of its eden.
    promoted_share: f64,
    has_failed_to_promote: bool,
    /// What the last collection of the old space left of it.
    live: usize,
    /// The part of that which lies between live objects.
    waste: usize,
    /// Of the old space, since the next cycle has been due.
    least_used: usize,
    /// The old space is collected when it would pass this.
    old_limit: usize,
    /// What the old space may gain between full collections, as a multiple of what survived the last.
    old_growth: f64,
    footprint: Footprint,
    young_load: Rate,
    full_load: Rate,
    pause_goal: Option<PauseGoal>,
    stage: Stage,
    forecast: Forecast,
    /// What large objects may take before the next pause.
    credit: usize,
    /// What the old space may gain before the next pause, if the cycle would otherwise not end before the heap is full.
    ration: Option<usize>,
    /// The last collection was a [`Goal::Trim`], or part of its cycle.
    is_trimming: bool,
    /// A second one evacuates the blocks that the first has found thinly used.
    trims_left: u32,
    marks_always: bool,
    allocated_since_cycle: usize,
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
            soft_max: usize::MAX,
            initial: config.initial_bytes,
            min_eden,
            max_eden: config.max_nursery_bytes.unwrap_or(usize::MAX).clamp(min_eden.min(MB / 4), plan.eden_bytes),
            eden: min_eden,
            eden_cap: config.pause_goal.filter(|_| config.min_nursery_bytes.is_none()).map(EdenCap::new),
            young_used: 0,
            recent_survivors: 0,
            recent_eden: RecentPeak::new(),
            recent_old: RecentPeak::new(),
            last_old: RecentPeak::new(),
            tenuring_age: 2,
            kept: [0; AGES],
            survivors_endure: false,
            survivors_die: false,
            direct_promotions_left: 0,
            has_failed_to_promote: false,
            live: 0,
            waste: 0,
            least_used: 0,
            promoted: 0,
            promoted_share: 0.0,
            old_limit: 0,
            old_growth: 0.5,
            footprint: Footprint::new(config.max_bytes),
            young_load: Rate::new(),
            full_load: Rate::new(),
            pause_goal: config.pause_goal,
            stage: Stage::Idle,
            forecast: Forecast::new(),
            credit: 0,
            ration: None,
            is_trimming: false,
            trims_left: 0,
            marks_always: config.marks_always,
            allocated_since_cycle: 0,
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

    /// By the last young collection of a full eden.
    pub fn promoted(&self) -> usize {
        self.promoted
    }

    pub fn set_soft_max(&mut self, bytes: Option<usize>) {
        self.soft_max = bytes.unwrap_or(usize::MAX);
    }

    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    fn capped_eden(&self) -> usize {
        let cap = self.eden_cap.as_ref().filter(|_| !self.is_small_and_churning());
        let cap = cap.map_or(usize::MAX, |cap| cap.bytes().max(MIN_CAPPED_EDEN));
        self.eden.min(cap).min((self.soft_max / 4).max(self.min_eden))
    }

    /// An eden of this size promotes no more than the ration.
    fn rationed_eden(&self) -> usize {
        self.ration.map_or(usize::MAX, |ration| (ration as f64 / self.promoted_share.max(1.0 / 64.0)) as usize)
    }

    pub fn nursery_sizes(&self, old: OldSize) -> NurserySizes {
        // Everything in eden may survive, and then needs as much room again.
        let room = self.max.saturating_sub(old.used).min(self.footprint.room(old)).saturating_sub(self.young_used);
        // A cycle needs many pauses before the room is gone.
        let share = if self.can_afford_full() { room } else { (room / 8).max(self.min_eden) };
        let eden = self.capped_eden().min(room / 2).min(share).min(self.rationed_eden().max(MIN_RATIONED_EDEN));
        // Ever rarer, so that programs that allocate gigabytes still finish.
        let stressed =
            (self.stress.is_some() || self.marks_always).then(|| eden.min((16 << 10) + 512 * self.collections));
        NurserySizes {
            eden: stressed.unwrap_or(eden),
            resident_eden: self.recent_eden.get().clamp(eden, room / 2),
            survivor: eden / 2,
            resident_survivor: (2 * self.recent_survivors)
                .min(self.recent_eden.get().max(eden) / 2)
                .min(room / 2 - eden + self.footprint.margin()),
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
            return wanted.saturating_add(young_used) <= self.max && self.admits_without_pause(old, bytes);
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

    /// How much of the old space's free memory is worth keeping resident.
    pub fn spare_to_keep(&self, old_used: usize) -> usize {
        if self.is_trimming {
            return self.initial.saturating_sub(old_used + self.eden);
        }
        // Large objects skip the holes that are kept first.
        self.old_limit.max(self.recent_old.get() / 2 * 3).saturating_sub(old_used)
    }

    fn old_headroom(&self, old_used: usize) -> usize {
        self.old_limit.saturating_sub(old_used)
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

    fn observe_any(&mut self, seen: &Observation) {
        self.collections += 1;
        self.young_used = seen.young_used;
        self.recent_survivors = seen.young_used.max(self.recent_survivors - self.recent_survivors / 8);
        self.has_failed_to_promote = seen.promotion_failed;
        self.allocated_since_cycle += seen.before.eden.used;
        self.forecast.note_pause(seen.promoted, seen.old);
        // Whoever asks for a collection expects memory back.
        if !matches!(seen.goal, Goal::Young | Goal::Room(_)) {
            [self.recent_eden, self.recent_old, self.last_old] = [(); 3].map(|()| RecentPeak::new());
        }
        if seen.goal == Goal::Trim {
            (self.is_trimming, self.trims_left) = (true, self.trims_left.saturating_sub(1));
            (self.eden, self.recent_survivors) = (self.min_eden.min(self.max_eden), 0);
        } else if seen.goal != Goal::Young || seen.before.eden.used >= seen.before.eden.capacity / 2 {
            (self.is_trimming, self.trims_left) = (false, 2);
        }
    }

    pub fn observe_full(&mut self, seen: Observation, census: Census, marks: Marks) {
        self.observe_any(&seen);
        if seen.goal != Goal::Young && seen.before.eden.used < self.eden / 2 {
            self.shrink_eden();
        }
        (self.kept, self.promoted) = ([0; AGES], 0);
        self.end_cycle();
        self.observe_marks(marks);
        self.observe_old(Census { used_before: seen.before.old.used, ..census }, seen.old, seen.stopwatch.elapsed());
    }

    /// Follows each sweep. `cost` is the processor time that it and the marking took.
    fn observe_old(&mut self, census: Census, old: OldSize, cost: Duration) {
        let load = self.full_load.record(cost.as_secs_f64(), 0.3);
        self.recent_old.note(self.last_old.get());
        self.last_old.note(census.used_before);
        let was_due = census.used_before > self.old_limit / 2;
        if was_due && census.used_after > census.used_before / 8 * 7 && load <= COSTLY {
            // The program is building up data, which marking again soon would only find alive again.
            self.old_growth = self.old_growth.max(1.0);
        } else if was_due && load > NOTICEABLE {
            self.old_growth = (self.old_growth * 1.5).min(if load > COSTLY { 2.0 } else { 1.0 });
        } else if load < NOTICEABLE / 2.0 {
            self.old_growth = (self.old_growth / 1.5).max(0.5);
        }
        if !census.is_fragmented() && self.is_trimming {
            self.trims_left = 0;
        }
        self.forecast.note_marking(cost, census, self.live);
        self.set_old_limit(census.used_after);
        self.waste = census.used_after.saturating_sub(census.live);
        self.footprint.note_sweep(old, !self.is_in_cycle());
    }

    pub fn observe_young(&mut self, seen: Observation) {
        self.observe_any(&seen);
        let (pause, SpaceUsage { used: eden, capacity }) = (seen.stopwatch.elapsed(), seen.before.eden);
        self.eden_cap.iter_mut().for_each(|cap| cap.note_promotion(eden, seen.promoted_sample));
        // A pause that came early for the sake of a cycle says little about eden, or about how long objects live.
        if eden < capacity / 2 && self.is_in_cycle() || matches!(seen.goal, Goal::Old | Goal::Trim) {
            self.kept = [0; AGES];
            return;
        }
        let load = self.young_load.record(pause.as_secs_f64(), 0.6);
        self.choose_tenuring_age(seen.survived, seen.kept);
        self.eden = self.capped_eden().max(self.min_eden).min(self.max_eden);
        self.resize_eden(load, pause, seen.old.used);
        (self.promoted, self.promoted_share) = (seen.promoted, (seen.promoted as f64 / eden.max(1) as f64).min(1.0));
        let (copied, could_grow) = (seen.survived.iter().sum(), self.eden > capacity + capacity / 8);
        let young = Young {
            pause: seen.stopwatch.waited(),
            fixed: seen.fixed_time + seen.stopwatch.time_to_stop(),
            load,
            eden,
            copied,
            promoted: seen.promoted,
            survivors_die: self.survivors_die,
            could_grow,
        };
        if let Some(cap) = &mut self.eden_cap {
            cap.observe(young);
        }
        self.recent_eden.note(capacity);
    }

    fn set_old_limit(&mut self, live: usize) {
        let headroom = (live.max(2 * MIN_OLD_HEADROOM) as f64 * self.old_growth) as usize;
        let headroom = headroom.max(self.initial.saturating_sub(live + self.eden));
        let headroom = headroom.min(self.soft_max.saturating_sub(live + self.eden).max(live / 8).max(MIN_OLD_HEADROOM));
        (self.live, self.old_limit) = (live, live + headroom.min(self.max.saturating_sub(live) / 4 * 3));
    }

    fn resize_eden(&mut self, load: f64, pause: Duration, old_used: usize) {
        let cache_misses = if self.eden < CACHED_EDEN { Duration::ZERO } else { UNCACHED_MB * (self.eden / MB) as u32 };
        if load > NOTICEABLE && pause >= cache_misses {
            let modest = MODEST_EDEN.max(old_used / 4).max(self.initial / 4);
            let excess = if self.survivors_endure { load / COSTLY / 2.0 } else { load / NOTICEABLE };
            // The load falls as eden grows, so the size that it justifies lies between the two.
            let ceiling = modest.max((modest as f64 * excess.clamp(1.0, 8.0) * self.eden as f64).sqrt() as usize);
            let grown = self.eden.max((2 * self.eden).min(ceiling).min(self.max_eden));
            if self.survivors_die {
                self.young_load.scale(self.eden as f64 / grown as f64);
            }
            self.eden = grown;
        } else if load < NEGLIGIBLE || 2 * pause < cache_misses {
            self.shrink_eden();
        }
    }

    fn shrink_eden(&mut self) {
        self.eden = (self.eden / 4 * 3).max(self.min_eden).min(self.max_eden);
    }

    /// Copying objects again is wasted from the age at which most of them survive anyway.
    fn choose_tenuring_age(&mut self, survived: [usize; AGES], kept: [usize; AGES]) {
        let earlier = std::mem::replace(&mut self.kept, kept);
        let survivors_are_many = survived[0] > self.capped_eden() / 16;
        if earlier[0] > 0 {
            let endures = |&age: &usize| earlier[age - 1] > 0 && survived[age] > earlier[age - 1] / 4 * 3;
            let age = self.tenuring_age.max(1);
            self.tenuring_age = (1..=age).find(endures).unwrap_or(age + 1).min(MAX_TENURING_AGE);
            self.survivors_endure = survivors_are_many && endures(&1);
            self.survivors_die = !endures(&1);
            let is_grown =
                self.eden >= MODEST_EDEN || self.eden_cap.as_ref().is_some_and(|cap| cap.bytes() < 2 * self.eden);
            let is_futile = self.survivors_endure && is_grown && self.stress.is_none();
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
