//! Collects the old space while the program runs, with a little work in the pauses of young collections.
//!
//! Marking needs no barrier but the card marks. Each pause hands the marker the cards that have been dirtied, and it
//! looks again at the marked objects there. Once it has run dry, a pause gives it the roots and the young objects. If
//! it finishes those within the pause goal, all that is alive is marked. If not, it goes on, and a later pause tries
//! again. New objects start unmarked, like any other.

mod card_set;
mod compaction;
mod gate;
mod marker;
mod remark;
mod updater;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use layout::Strength;

use crate::marks::TABLE_STRIDE;
use crate::policy::{Stopwatch, Urgency};
use crate::{CycleStep, Goal, Heap, Host};
use compaction::Compaction;
use gate::Progress;
use marker::Marking;

pub(crate) type Gate = gate::Gate<Cycle>;

/// A phase that has lasted for so many pauses gets help from them, in case no thread works in the background.
const PATIENCE: u32 = 8;

/// The program gets so many times a pause's length to itself before the next that it does not need.
const RESPITE: u32 = 3;

/// What the thread that works in the background should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// The cycle can go on only in a young collection. First the program gets so many times the last pause to itself.
    Pause {
        respite: u32,
    },
    Rest,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    /// Looking for blocks to evacuate, so that marking can note what refers to them.
    Choosing(Marking),
    Marking(Marking),
    Sweeping,
    Evacuating,
    /// Clearing the spare marks, and giving back memory.
    Tidying,
}

#[derive(Default)]
pub(crate) struct Cycle {
    phase: Phase,
    pauses_in_phase: u32,
    compaction: Compaction,
    /// The part of the old space for which the spare marks may not be clear.
    unclear: Range<usize>,
    /// The processor time that it has taken, without that of helpers.
    spent: Duration,
    /// Pauses before then evacuate nothing, so that the program can catch up.
    rests_until: Option<Instant>,
}

/// A young collection that has emptied the nursery.
pub(crate) struct Pause<'a> {
    pub heap: &'a Heap,
    pub host: &'a dyn Host,
    pub goal: Goal,
    pub started: Instant,
    /// These two are empty unless the cycle [watches pauses](Cycle::watches_pauses).
    pub copies: Vec<usize>,
    pub dirty_cards: Vec<Range<usize>>,
    /// The references that will be enqueued.
    pub pending: &'a mut Vec<(usize, Strength)>,
}

/// Asked every few microseconds of work.
type GoOn<'a> = &'a (dyn Fn() -> bool + Sync);

impl Heap {
    /// Works on the cycle until that needs a pause, or until there has been none for `patience`.
    pub fn work_in_background(&self, patience: Duration) -> Wish {
        let helpers = self.config.concurrent_threads.saturating_sub(1);
        let respite = std::cell::Cell::new(RESPITE);
        let work = |cycle: &mut Cycle, go_on: GoOn| match (cycle.advance(self, helpers, go_on), &cycle.phase) {
            (false, _) => Progress::Unfinished,
            (true, Phase::Idle) => Progress::Idle,
            (true, phase) => {
                // The sooner a pause comes, the less the program has left it to mark.
                let has_failed = matches!(phase, Phase::Marking(marking) if marking.tries > 1);
                respite.set(if has_failed { 1 } else { RESPITE });
                Progress::Stuck
            }
        };
        if self.cycle.work(patience, work) { Wish::Pause { respite: respite.get() } } else { Wish::Rest }
    }

    pub fn is_in_cycle(&self) -> bool {
        self.policy.lock().is_in_cycle()
    }

    /// Whether a cycle has yet to find all that is free.
    pub fn is_looking_for_garbage(&self) -> bool {
        self.policy.lock().is_looking_for_garbage()
    }
}

impl Cycle {
    /// Whether it must be told what the next young collection finds.
    pub fn watches_pauses(&self) -> bool {
        match self.phase {
            Phase::Choosing(_) | Phase::Marking(_) => true,
            Phase::Sweeping | Phase::Evacuating => !self.compaction.is_done() && !self.compaction.gives_up,
            Phase::Idle | Phase::Tidying => false,
        }
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.pauses_in_phase) = (phase, 0);
    }

    /// Leaves the old space as a full collection expects it.
    pub fn abandon(&mut self, heap: &Heap) {
        if matches!(self.phase, Phase::Idle) {
            return;
        }
        let mut old = heap.old.lock();
        old.finish_sweep();
        self.compaction.disband(heap.marks());
        self.unclear = old.extent().start..self.unclear.end.max(old.extent().end);
        while self.clear_some_marks(heap) {}
        *self = Self::default();
    }

    /// Returns whether there were any.
    fn clear_some_marks(&mut self, heap: &Heap) -> bool {
        let has_some = !self.unclear.is_empty();
        if has_some {
            heap.spare_marks().release(self.unclear.start);
            self.unclear.start += TABLE_STRIDE;
        }
        has_some
    }

    /// Does what needs no pause, with so many helpers. Returns whether it has done all of that.
    fn advance(&mut self, heap: &Heap, helpers: usize, go_on: GoOn) -> bool {
        while go_on() {
            let stopwatch = Stopwatch::start(Duration::ZERO);
            let can_go_on = self.advance_once(heap, helpers, go_on);
            self.spent += stopwatch.elapsed();
            if !can_go_on {
                return true;
            }
        }
        false
    }

    fn advance_once(&mut self, heap: &Heap, helpers: usize, go_on: GoOn) -> bool {
        match &mut self.phase {
            Phase::Evacuating if self.compaction.gives_up && !self.compaction.is_done() => {
                self.compaction.leave_some(heap)
            }
            Phase::Idle | Phase::Evacuating => return false,
            Phase::Choosing(_) if self.compaction.choose_some(heap) => {}
            Phase::Choosing(_) => {
                if let Phase::Choosing(marking) = std::mem::take(&mut self.phase) {
                    self.enter(Phase::Marking(marking));
                }
            }
            Phase::Marking(marking) => {
                let is_dry = marking.mark_while(heap, &mut self.compaction, helpers, go_on);
                return !(is_dry && marking.sift_references(heap, go_on));
            }
            Phase::Sweeping => self.sweep_some(heap),
            Phase::Tidying => self.tidy_some(heap),
        }
        true
    }

    fn sweep_some(&mut self, heap: &Heap) {
        let (mut policy, mut old) = (heap.policy.lock(), heap.old.lock());
        if old.is_sweeping() {
            return old.sweep_piece();
        }
        policy.observe_sweep(old.finish_sweep(), old.size(), self.spent);
        self.compaction.forget_blocks_let_go(heap.marks());
        self.enter(Phase::Evacuating);
    }

    fn begin_tidying(&mut self, heap: &Heap) -> CycleStep {
        std::mem::take(&mut self.compaction).disband(heap.marks());
        let (mut policy, mut old) = (heap.policy.lock(), heap.old.lock());
        policy.observe_evacuation(old.size());
        let keep = policy.spare_to_keep(old.size().used);
        old.keep_only(keep);
        self.enter(Phase::Tidying);
        CycleStep::Ended
    }

    fn tidy_some(&mut self, heap: &Heap) {
        if self.clear_some_marks(heap) {
            return;
        }
        let (mut policy, mut old) = (heap.policy.lock(), heap.old.lock());
        if old.has_surplus() {
            return old.release_piece();
        }
        policy.end_cycle();
        *self = Self::default();
    }

    /// Does the pause's share of the work, and begins a cycle if one is due.
    pub fn step(&mut self, mut pause: Pause) -> Option<CycleStep> {
        let heap = pause.heap;
        let has_begun = matches!(self.phase, Phase::Idle) && self.begin_if_due(&pause);
        if matches!(self.phase, Phase::Idle) {
            return None;
        }
        self.pauses_in_phase += 1;
        let old = heap.old.lock().size();
        let urgency = heap.policy.lock().take_stock(pause.goal, old, pause.started.elapsed(), self.spent);
        let step = match self.phase {
            // This pause has not listed what it found.
            _ if has_begun => Some(CycleStep::Began),
            Phase::Choosing(_) | Phase::Marking(_) => self.step_marking(&mut pause, urgency),
            _ => self.step_after_marking(&mut pause, urgency),
        };
        let is_marking = matches!(self.phase, Phase::Choosing(_) | Phase::Marking(_));
        if !is_marking && (urgency.is_desperate || urgency.is_late || self.pauses_in_phase > PATIENCE) {
            let deadline = pause.started + urgency.pause;
            self.advance(heap, 0, &|| urgency.is_desperate || Instant::now() < deadline);
        }
        step
    }

    fn begin_if_due(&mut self, pause: &Pause) -> bool {
        let (mut policy, old) = (pause.heap.policy.lock(), pause.heap.old.lock());
        let Some(quota) = policy.begin_cycle_if_due(pause.goal, old.size()) else { return false };
        self.compaction = Compaction::new(old.movable(), quota);
        self.enter(Phase::Choosing(Marking::new(pause.host.reference_rule(), pause.heap.young.end)));
        true
    }

    fn step_marking(&mut self, pause: &mut Pause, urgency: Urgency) -> Option<CycleStep> {
        let (heap, helpers) = (pause.heap, pause.heap.config.threads.saturating_sub(1));
        let (Phase::Choosing(marking) | Phase::Marking(marking)) = &mut self.phase else { return None };
        let was_dry = marking.is_dry();
        // With each try that fails, the program has shown that it makes work about as fast as that gets done.
        let deadline = pause.started + urgency.pause + urgency.pause * marking.tries.saturating_sub(8) / 16;
        let go_on = &|| urgency.is_desperate || Instant::now() < deadline;
        marking.look_again_at(std::mem::take(&mut pause.dirty_cards));
        let is_choosing = matches!(self.phase, Phase::Choosing(_));
        let must_help = urgency.is_behind || urgency.is_desperate || is_choosing && self.pauses_in_phase > PATIENCE;
        let may_finish = was_dry && !is_choosing || must_help && self.advance(heap, helpers, go_on);
        let Phase::Marking(marking) = &mut self.phase else { return None };
        let stopwatch = Stopwatch::start(Duration::ZERO);
        let has_finished = may_finish && remark::try_to_finish(marking, &mut self.compaction, pause, helpers, go_on);
        self.spent += stopwatch.elapsed();
        has_finished.then(|| self.begin_sweep(heap))
    }

    fn begin_sweep(&mut self, heap: &Heap) -> CycleStep {
        heap.marks_in_use.fetch_xor(1, Relaxed);
        let (mut policy, mut old) = (heap.policy.lock(), heap.old.lock());
        policy.observe_marks(heap.marks());
        self.unclear = old.extent();
        old.begin_sweep(heap.marks(), self.compaction.end_marking(heap.marks()), heap.poison());
        policy.set_evacuating(!self.compaction.is_done());
        self.enter(Phase::Sweeping);
        CycleStep::FinishedMarking
    }

    fn step_after_marking(&mut self, pause: &mut Pause, urgency: Urgency) -> Option<CycleStep> {
        let is_evacuating = matches!(self.phase, Phase::Evacuating);
        self.compaction.gives_up |= is_evacuating && urgency.is_losing_ground;
        if !self.watches_pauses() {
            // The next cycle waits for the blocks that are left.
            self.advance(pause.heap, 0, &|| is_evacuating && pause.started.elapsed() < urgency.pause);
            return (is_evacuating && self.compaction.is_done()).then(|| self.begin_tidying(pause.heap));
        }
        // Putting right what the program has touched comes afterwards, and takes about as long as the trace did.
        let time = (urgency.pause.saturating_sub(2 * pause.started.elapsed()) / 3 * 2).max(urgency.pause / 6);
        let is_resting = self.rests_until.is_some_and(|end| pause.started < end);
        let is_due = is_evacuating && (!is_resting || urgency.is_behind);
        self.compaction.step(pause, is_due.then(|| Instant::now() + time));
        if is_due {
            self.rests_until = Some(Instant::now() + pause.started.elapsed() * RESPITE);
        }
        is_due.then_some(CycleStep::Evacuated)
    }
}
