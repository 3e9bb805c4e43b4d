//! What the optimizing tier remembers about one method body.

use crate::counts::HEAT_PER_CALL;
use crate::past::{Needs, PastProfile};
use model::{Link, MethodBody};
use optimizer::interface::Reason;
use parking_lot::Mutex;
use std::sync::OnceLock;

use crate::code::Optimized;
use crate::counts::Counts;

/// Each finds the classes of one more link in a chain of objects, such as the stages of a stream.
pub(crate) const MOST_REFINEMENTS: u32 = 12;

/// Neither lock is held across a safepoint.
#[derive(Default)]
pub(crate) struct History {
    pub tiering: Mutex<Tiering>,
    pub failures: Mutex<Vec<FailedSpeculation>>,
    /// From earlier runs, once the optimizer has asked.
    pub past: OnceLock<Option<Box<PastProfile>>>,
}

#[derive(Default)]
pub(crate) struct Tiering {
    /// The code that calls reach, and that for entering loops.
    pub installed: Vec<Link<Optimized>>,
    pub is_queued: bool,
    pub is_loop_queued: bool,
    /// The signature in which callers want it to take and return values.
    pub lending_key: Option<u32>,
    /// That variant is queued or installed, or cannot be compiled.
    pub is_lending_claimed: bool,
    /// Why the method stays in the baseline tier, if it does.
    pub refusal: Option<Refusal>,
    /// How often its code was thrown away.
    pub discards: u32,
    /// Its heat when that last happened.
    pub heat_at_discard: u64,
    /// How often its code was given up for better, once it had [samples](crate::caller_profiles). Those are no discards.
    pub refinements: u32,
    /// Its counts when the present stretch of looping began, in which there has been no call.
    pub stretch: Counts,
    /// Those of its latest ordinary compilation, if it has had one.
    pub needs: Option<Option<Needs>>,
    pub examples: Vec<Tailored>,
    pub kept: Kept,
    /// The code of an earlier run has been installed, or never will be.
    pub is_past_code_spent: bool,
    /// If an earlier run has optimized it: after how many calls this one tries that, although it is not hot yet.
    pub next_attempt: Option<u64>,
}

/// What a later run is to have of a method's code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kept {
    /// That of an earlier run, if there is any. This one has not installed it.
    #[default]
    Untried,
    Restored,
    New(&'static [u8]),
    Nothing,
}

pub(crate) struct Tailored {
    pub example: std::sync::Arc<optimizer::example::Example>,
    /// How often the code for it was thrown away, which is not held against the method.
    pub discards: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It may still be inlined.
    NotWanted,
    /// The compiler gave up on it.
    Failed,
}

impl Tiering {
    pub fn code_for(&self, osr_bci: Option<u32>) -> Option<Link<Optimized>> {
        self.tailored_code_for(osr_bci, None)
    }

    pub fn tailored_code_for(&self, osr_bci: Option<u32>, example: Option<usize>) -> Option<Link<Optimized>> {
        let is_wanted =
            |task: crate::task::Task| (task.osr_bci(), task.example(), task.lending) == (osr_bci, example, None);
        self.installed.iter().copied().find(|code| is_wanted(code.task))
    }
}

impl History {
    pub fn of(body: &MethodBody) -> &Self {
        body.activity().history.get_or_init(|| Box::new(Box::<Self>::default())).downcast_ref().expect("a history")
    }

    pub fn peek(body: &MethodBody) -> Option<&Self> {
        body.activity_if_used()?.history.get()?.downcast_ref()
    }

    /// Takes the method out of the queue until it has been called twice as often, unless it is hot by now.
    pub fn postpone(&self, body: &MethodBody) -> bool {
        let (counts, mut tiering) = (Counts::of(body), self.tiering.lock());
        let is_hot = counts.heat() >= u64::from(runtime::vm().options.compile_threshold) * HEAT_PER_CALL;
        if !is_hot {
            (tiering.is_queued, tiering.next_attempt) = (false, Some(2 * counts.calls));
        }
        !is_hot
    }

    pub fn has_failed_to_compile(&self) -> bool {
        self.tiering.lock().refusal == Some(Refusal::Failed)
    }

    pub fn optimized_size(&self) -> Option<u32> {
        self.tiering.lock().code_for(None).map(|code| code.blob().size)
    }
}

pub(crate) struct FailedSpeculation {
    pub bci: u16,
    pub reason: Reason,
    pub count: u32,
}
