//! Decides whether the old space is collected in one pause or in a cycle, when a cycle begins, and how hard pauses must
//! work for it to end in time.

use std::time::Duration;

use super::load::Rate;
use super::{MIN_RATIONED_EDEN, Policy, Stage};
use crate::config::MB;
use crate::evacuation::{MAX_COMPACTED, Quota};
use crate::marks::{BLOCK, Marks};
use crate::old_space::{Census, OldSize};
use crate::{Goal, PauseGoal};

/// Seconds to mark a byte of small objects.
const MARKING_PACE: f64 = 1e-9;
/// A heap is small if marking it takes no more than so many goals.
const SMALL_HEAP_GOALS: f64 = 2.5;
/// It churns if no more than this share of what is promoted survives.
const CHURNING: f64 = 0.25;
/// Large objects may take this much between the pauses of a cycle, however small eden is.
const MIN_CREDIT: usize = 8 * MB;
/// What is free is shared out among so many pauses, while evacuation holds up a cycle that is due.
const PAUSES_FOR_EVACUATION: usize = 256;
/// A pause may take so many times the goal on top, where the heap would otherwise fill up before marking ends.
const LONGEST_CATCH_UP: f64 = 3.0;
/// A heap that is smaller has too little to give back.
const WORTH_TRIMMING: usize = 32 * MB;
const IDLE_TIME: Duration = Duration::from_secs(10);

/// Foresees how long marking will take.
pub struct Forecast {
    last_cost: Duration,
    /// Since then.
    promoted: usize,
    /// The share of what was promoted that the last marking found alive.
    survival: f64,
    /// Of the old space, in bytes.
    growth: Rate,
    taken: usize,
    /// What the cycle had spent at the last pause.
    spent: Duration,
    stride: Duration,
}

impl Forecast {
    pub fn new() -> Self {
        let (last_cost, spent, stride) = Default::default();
        Self { last_cost, promoted: 0, survival: 0.5, growth: Rate::new(), taken: 0, spent, stride }
    }

    /// What a pause under a ration gets done: `usual`, or less on a machine that is busy.
    fn stride(&mut self, spent: Duration, was_rationed: bool, usual: Duration) -> Duration {
        let progress = spent.saturating_sub(std::mem::replace(&mut self.spent, spent));
        self.stride = if was_rationed { (3 * self.stride + progress.min(usual)) / 4 } else { usual };
        self.stride.max(usual / 8).max(Duration::from_micros(1))
    }

    pub fn note_pause(&mut self, promoted: usize, old: OldSize) {
        self.promoted += promoted;
        self.growth.record((old.taken - std::mem::replace(&mut self.taken, old.taken)) as f64, 0.9);
    }

    pub fn note_marking(&mut self, cost: Duration, census: Census, last_live: usize) {
        let grown = |used: usize| used.saturating_sub(last_live) as f64;
        self.survival = (grown(census.used_after) / grown(census.used_before).max(1.0)).clamp(0.125, 1.0);
        (self.last_cost, self.promoted) = (cost, 0);
    }

    fn cost(&self) -> Duration {
        self.last_cost + Duration::from_secs_f64(self.promoted as f64 * self.survival * MARKING_PACE)
    }
}

/// What a pause must do for the cycle.
#[derive(Clone, Copy)]
pub struct Urgency {
    /// How long it may take in all.
    pub pause: Duration,
    /// Marking, or evacuation that the heap cannot do without, has not kept up with allocation.
    pub is_behind: bool,
    /// By now the next cycle is due.
    pub is_late: bool,
    /// Evacuation holds up the next cycle, and gains less than the program takes.
    pub is_losing_ground: bool,
    /// The heap is about to be full, so that it must find what is free however long that takes.
    pub is_desperate: bool,
}

fn bytes_asked(goal: Goal) -> usize {
    if let Goal::Room(bytes) = goal { bytes } else { 0 }
}

impl Policy {
    pub fn is_in_cycle(&self) -> bool {
        self.stage != Stage::Idle
    }

    pub fn is_looking_for_garbage(&self) -> bool {
        matches!(self.stage, Stage::Looking { .. })
    }

    /// Whether a full collection is expected to meet the pause goal.
    pub(super) fn can_afford_full(&self) -> bool {
        let fits = |goal: PauseGoal| self.forecast.cost() <= goal.time || self.is_small_and_churning();
        !self.is_in_cycle() && self.pause_goal.is_none_or(|goal| !self.marks_always && fits(goal))
    }

    /// Little is alive, and nearly all that is promoted dies. Dead objects of the old space then keep young ones alive, so
    /// a full collection takes hardly longer than a young one, and a goal that the user has not asked for gives way.
    pub(super) fn is_small_and_churning(&self) -> bool {
        let is_small = |goal: PauseGoal| self.live as f64 * MARKING_PACE <= SMALL_HEAP_GOALS * goal.time.as_secs_f64();
        self.forecast.survival <= CHURNING && self.pause_goal.is_some_and(|goal| !goal.is_strict && is_small(goal))
    }

    /// What can be allocated at all.
    fn room(&self, old: OldSize) -> usize {
        self.usable().saturating_sub(old.used).min(self.footprint.room(old)).saturating_sub(self.young_used)
    }

    /// What can be allocated before the next young collection might not find room.
    fn slack(&self, old: OldSize) -> Option<usize> {
        self.room(old).checked_sub(self.max / 128 + 2 * self.promoted)
    }

    fn is_cornered(&self, old: OldSize, bytes: usize) -> bool {
        self.slack(old).is_none_or(|slack| slack < bytes)
    }

    /// Shares the slack out among the pauses that would finish marking, if the program is about to use it up first.
    /// `stride` is what one of them gets done.
    fn choose_ration(&self, old: OldSize, consumed: f64, spent: Duration, stride: Duration) -> Option<usize> {
        let (cost, slack) = (self.forecast.cost().max(spent + spent / 8), self.slack(old).unwrap_or(0) as f64);
        let work_left = (cost - spent).max(cost / 3).max(4 * stride);
        // The rate alone misleads on a busy machine, and once a ration has slowed the program down.
        let due = cost.mul_f64(((consumed / (consumed + slack).max(1.0) - 0.45) * 2.5).clamp(0.0, 1.0));
        let is_short = due > spent || self.forecast.growth.get() * work_left.as_secs_f64() > slack * 0.8;
        is_short.then(|| (slack * stride.div_duration_f64(work_left)) as usize)
    }

    /// By how many goals a pause must be longer, because eden cannot shrink to the ration.
    fn shortfall(&self) -> f64 {
        (MIN_RATIONED_EDEN as f64 / (2 * self.rationed_eden().clamp(1, MIN_RATIONED_EDEN)) as f64 - 1.0)
            .clamp(0.0, LONGEST_CATCH_UP)
    }

    /// What the old space may gain before it is due.
    fn runway(&self, old: OldSize) -> usize {
        self.old_headroom(old.used).min(self.footprint.headroom(old, self.old_limit))
    }

    /// A cycle begins so early that it should be over when the runway is.
    fn is_cycle_due(&self, old: OldSize, bytes: usize) -> bool {
        let growth_meanwhile = (self.forecast.growth.get() * self.forecast.cost().as_secs_f64() * 2.0) as usize;
        let lead = growth_meanwhile.saturating_add(2 * self.promoted).min(self.old_headroom(self.live) / 4 * 3);
        // In a heap that is nearly full, the runway ends too close to the limit to leave room for a surprise.
        let reserve = (self.usable().saturating_sub(self.live) / 2).min(self.max / 16);
        self.runway(old) <= lead.saturating_add(bytes) || self.is_cornered(old, reserve.saturating_add(bytes))
    }

    pub fn needs_full_collection(&self, goal: Goal, old: OldSize, is_checked: bool) -> bool {
        let is_stressed = is_checked && self.stress.as_ref().is_some_and(|stress| stress.checks % 4 == 0);
        match goal {
            Goal::Full | Goal::Compact | Goal::Gather { .. } => true,
            _ if is_stressed || self.has_failed_to_promote => true,
            Goal::Young if self.can_afford_full() => {
                self.is_outgrown(old, self.promoted) || self.is_exhausted(old.used + self.young_used)
            }
            _ => self.can_afford_full() || !self.is_looking_for_garbage() && self.is_cornered(old, bytes_asked(goal)),
        }
    }

    /// Whether an object can be made in the old space with no pause first.
    pub(super) fn admits_without_pause(&mut self, old: OldSize, bytes: usize) -> bool {
        if self.can_afford_full() {
            return !self.is_outgrown(old, bytes);
        }
        let has_credit = self.credit.checked_sub(bytes).map(|rest| self.credit = rest).is_some();
        (has_credit || !self.is_in_cycle() && !self.is_cycle_due(old, bytes)) && !self.is_cornered(old, bytes)
    }

    /// Large objects must bring about pauses too, or nothing would pace them.
    pub fn grant_credit(&mut self, goal: Goal, old: OldSize) {
        let stride = if self.is_in_cycle() { self.ration.unwrap_or(MIN_CREDIT.max(self.runway(old) / 8)) } else { 0 };
        self.credit = bytes_asked(goal).saturating_add(stride);
    }

    /// That is so if the wait is not much longer than it takes to clear the object.
    pub fn should_wait_for_cycle(&self, old: OldSize, bytes: usize) -> bool {
        let is_vast = bytes >= 2 * MIN_CREDIT && bytes as f64 * MARKING_PACE * 4.0 > self.forecast.cost().as_secs_f64();
        is_vast && !self.can_afford_full() && self.is_outgrown(old, bytes)
    }

    /// Says how much the cycle is to evacuate.
    pub fn begin_cycle_if_due(&mut self, goal: Goal, old: OldSize) -> Option<Quota> {
        // What stress costs stays in proportion to what the program allocates.
        let is_stressed = self.marks_always && self.allocated_since_cycle >= old.used / 64;
        if goal == Goal::Young && !is_stressed && (self.can_afford_full() || !self.is_cycle_due(old, 0)) {
            return None;
        }
        (self.stage, self.allocated_since_cycle) = (Stage::Looking { taken_before: old.taken }, 0);
        Some(self.quota(old))
    }

    /// The more of the free memory is lost between live objects, the fuller the blocks that are worth emptying.
    fn quota(&self, old: OldSize) -> Quota {
        let lost = self.waste + if self.footprint.is_crowded(old) { old.holes } else { 0 };
        let free = self.max.saturating_sub(self.live);
        let (max_live, budget) = match lost * 4 / free.max(1) {
            _ if self.marks_always => (BLOCK, 4 * MB),
            0 => (BLOCK / 2, MB + old.used / 8),
            1..4 => (BLOCK / 4 * 3, old.used / 8),
            _ => (MAX_COMPACTED, old.used / 4),
        };
        Quota { max_live, budget }
    }

    /// The pause has taken `elapsed` so far, and the cycle has `spent` that much.
    pub fn take_stock(&mut self, goal: Goal, old: OldSize, elapsed: Duration, spent: Duration) -> Urgency {
        let time = self.pause_goal.map_or(Duration::ZERO, |goal| goal.time);
        let pause = (time * 4 / 5).max(elapsed + time / 5);
        let Stage::Looking { taken_before } = self.stage else {
            // A ration slows the program down, which must not pass for having time again.
            let is_late = self.ration.is_some() || self.is_cycle_due(old, 0);
            // It may be late from the start, if there is much to gain.
            self.least_used = if is_late { self.least_used.min(old.used) } else { old.used };
            // Where little is free and much is lost in partly dead lines, only evacuation keeps the heap from filling up.
            let (room, free) = (self.room(old), self.usable().saturating_sub(self.live));
            let must_evacuate = self.waste > free / 2 && free < self.max / 8;
            self.ration = (is_late && must_evacuate).then_some(room / PAUSES_FOR_EVACUATION);
            let is_losing_ground = old.used > self.least_used + if must_evacuate { room / 3 } else { room / 16 };
            return Urgency { pause, is_behind: self.ration.is_some(), is_late, is_losing_ground, is_desperate: false };
        };
        let (consumed, runway) = ((old.taken - taken_before) as f64, self.runway(old));
        let due_progress = (consumed / (consumed + runway as f64).max(1.0) - 0.25) / 0.75;
        let progress = spent.div_duration_f64(self.forecast.cost().max(time)).min(0.75);
        // Past the limit, marking must outrun even a program that does nothing but fill the old space.
        let overshoot =
            old.used.saturating_sub(self.old_limit) as f64 / self.old_headroom(self.live).max(MIN_CREDIT) as f64;
        let overtime = match self.eden_cap.as_mut().filter(|cap| !cap.has_yielded) {
            Some(cap) => {
                cap.haste = cap.haste.max(1 + usize::from(runway == 0) + (2.0 * overshoot).min(4.0) as usize);
                Duration::ZERO
            }
            None => elapsed.mul_f64(overshoot.min(4.0)),
        };
        let is_desperate = self.is_cornered(old, bytes_asked(goal));
        let stride = self.forecast.stride(spent, self.ration.is_some(), time / 2);
        self.ration = self.choose_ration(old, consumed, spent, stride);
        Urgency {
            pause: pause + overtime.max(time.mul_f64(self.shortfall())),
            is_behind: progress < due_progress || self.ration.is_some(),
            is_late: runway == 0,
            is_losing_ground: false,
            is_desperate,
        }
    }

    pub fn observe_marks(&mut self, marks: Marks) {
        self.eden_cap.iter_mut().for_each(|cap| cap.observe_marks(marks, self.max_eden));
    }

    /// From now on, a pause goes through all that the program has touched a second time, or no longer does.
    pub fn set_evacuating(&mut self, is_evacuating: bool) {
        self.eden_cap.iter_mut().for_each(|cap| cap.haste = 1 + usize::from(is_evacuating));
    }

    /// Ends the part of a cycle that looks for garbage.
    pub fn observe_sweep(&mut self, census: Census, old: OldSize, cost: Duration) {
        (self.stage, self.least_used, self.ration) = (Stage::Tidying, old.used, None);
        self.observe_old(census, old, cost);
    }

    /// What evacuation has gained moves the limit down, or the next cycle would begin too close to a full heap.
    pub fn observe_evacuation(&mut self, old: OldSize) {
        if let Some(gain) = self.live.checked_sub(old.used) {
            self.waste = self.waste.saturating_sub(gain);
            self.set_old_limit(old.used);
        }
    }

    pub fn end_cycle(&mut self) {
        (self.stage, self.credit, self.ration) = (Stage::Idle, 0, None);
        self.set_evacuating(false);
    }

    /// Marking must not take more than a twentieth of an idle process's time.
    pub fn idle_time_before_trim(&self) -> Option<Duration> {
        let could_gain = self.trims_left > 0 && self.old_limit + self.eden > WORTH_TRIMMING.max(self.initial);
        could_gain.then(|| IDLE_TIME.max(self.forecast.cost() * 20))
    }
}
