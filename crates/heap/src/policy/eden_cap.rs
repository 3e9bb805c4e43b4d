//! Keeps eden so small that a young collection meets the pause goal.
//!
//! Where objects outlive any eden, that costs nothing. Where a larger one would let them die, a goal that the user has
//! not asked for gives way.

use std::collections::VecDeque;
use std::time::Duration;

use super::load::{COSTLY, NOTICEABLE};
use crate::PauseGoal;
use crate::config::MB;
use crate::marks::Marks;

/// The share of the goal to aim for. Pauses vary, and a cycle needs a part of each.
const AIM: f64 = 0.55;
/// An object that is dead when so much more has been allocated could have died in eden.
const SHORT_LIFE: usize = 128 * MB;
const MAX_SAMPLES: usize = 256;
/// Copying a byte never takes longer, with all that goes with it.
const SLOW_COPYING: f64 = 8e-9;

/// A young collection of a full eden.
pub struct Young {
    pub pause: Duration,
    /// The part of it that a smaller eden would not shorten.
    pub fixed: Duration,
    /// The share of recent time that such pauses have taken.
    pub load: f64,
    pub eden: usize,
    pub copied: usize,
    pub promoted: usize,
    /// Many of those that survive one collection are dead by the next.
    pub survivors_die: bool,
    /// Nothing but the cap has kept eden from growing.
    pub could_grow: bool,
}

pub struct EdenCap {
    goal: PauseGoal,
    bytes: usize,
    /// Of recent collections, with the older ones fading: their edens, and the seconds that depended on those.
    recent: (f64, f64),
    /// Below this, most of a pause would go into what every pause costs.
    least: usize,
    /// The goal has given way.
    pub has_yielded: bool,
    /// Eden is so many times smaller while a cycle needs most of each pause.
    pub haste: usize,
    allocated: usize,
    /// Objects that were promoted lately, each with `allocated` as it was then.
    samples: VecDeque<(usize, usize)>,
    /// The last marking found most of those dead.
    promoted_die: bool,
    /// How often a large eden has not helped after all, and how many such findings are still to be ignored for that.
    disappointments: u32,
    distrust: u32,
}

impl EdenCap {
    pub fn new(goal: PauseGoal) -> Self {
        let (samples, promoted_die) = Default::default();
        Self {
            goal,
            bytes: usize::MAX,
            recent: (0.0, 0.0),
            least: 0,
            has_yielded: false,
            haste: 1,
            allocated: 0,
            samples,
            promoted_die,
            disappointments: 0,
            distrust: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.least.max(if self.has_yielded { self.bytes } else { self.bytes / self.haste })
    }

    pub fn note_promotion(&mut self, allocated: usize, sample: Option<usize>) {
        self.allocated += allocated;
        self.samples.extend(sample.map(|object| (object, self.allocated)));
        if self.samples.len() > MAX_SAMPLES {
            self.samples.pop_front();
        }
    }

    pub fn observe_marks(&mut self, marks: Marks, max_eden: usize) {
        let recent = self.samples.drain(..).filter(|&(_, born)| self.allocated - born <= SHORT_LIFE.min(max_eden));
        let fates: Vec<bool> = recent.map(|(object, _)| marks.is_marked(object)).collect();
        if fates.len() >= 2 && 2 * fates.iter().filter(|&&is_alive| is_alive).count() <= fates.len() {
            self.promoted_die = self.distrust == 0;
            self.distrust = self.distrust.saturating_sub(1);
        }
    }

    pub fn observe(&mut self, young: Young) {
        let (pause, aim) = (young.pause.as_secs_f64(), self.goal.time.as_secs_f64() * AIM);
        if self.promoted_die && !young.could_grow && young.promoted > young.eden / 2 && pause > aim {
            self.disappointments = (self.disappointments + 1).min(16);
            (self.promoted_die, self.distrust) = (false, 1 << self.disappointments);
        }
        // The load above which eden may grow regardless. Dirty cards may cost the same in each pause, however
        // often.
        let tolerated = match self.goal.is_strict {
            false if self.promoted_die => NOTICEABLE,
            false if young.survivors_die => 2.0 * NOTICEABLE,
            is_strict if pause > young.copied as f64 * SLOW_COPYING => COSTLY * if is_strict { 4.0 } else { 0.5 },
            _ => f64::INFINITY,
        };
        // A pause far beyond the aim is no noise: the program has changed its ways.
        let (fixed, memory) = (young.fixed.as_secs_f64(), if pause > 3.0 * aim { 0.0 } else { 0.75 });
        self.recent = (self.recent.0 * memory + young.eden as f64, self.recent.1 * memory + (pause - fixed).max(0.0));
        let pace = self.recent.0 / self.recent.1.max(1e-6);
        let fitting = (pace * (aim - fixed)) as usize;
        self.least = (pace * fixed * if self.goal.is_strict { 0.5 } else { 2.0 }) as usize;
        self.bytes = if young.load > tolerated {
            fitting.max(2 * young.eden)
        } else if young.load > tolerated / 3.0 {
            fitting.max(young.eden)
        } else {
            fitting.min(self.bytes.saturating_add(self.bytes / 4).max(young.eden))
        };
        self.has_yielded = young.load > tolerated / 3.0;
    }
}
