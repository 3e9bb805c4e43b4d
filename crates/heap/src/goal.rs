//! What a collection is asked to achieve, and its report of what it did.

use crate::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Empty the nursery. If the old space is due, it is collected too, or a cycle begins to.
    Young,
    /// The same, for an object of so many bytes that found no room in the old space.
    Room(usize),
    /// Collect the old space: at once if that keeps to the pause goal, and otherwise in a cycle.
    Old,
    /// As [`Goal::Old`], and give all spare memory back afterwards.
    Trim,
    Full,
    /// A full collection that also evacuates blocks with room to spare, as many as it has the memory to copy.
    Compact,
    /// A full collection that evacuates full blocks and large objects too, from this address upwards. Repeating it from
    /// [`Report::ungathered`] joins the free memory into one piece.
    Gather {
        from: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CycleStep {
    Began,
    /// It is known what is alive, and dependent roots have been dropped. Memory comes free over the next moments.
    FinishedMarking,
    Evacuated,
    /// All that it has found or made free is.
    Ended,
}

/// How the threads of a pause have shared its tracing, which they do in batches of equal size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// Those that have done any.
    pub threads: usize,
    pub batches: usize,
    pub most_by_one: usize,
    /// How often one has taken a lock: to give or take work, or for room to copy into.
    pub locks: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub sharing: Sharing,
    pub was_full: bool,
    /// What a pause that was not full did for a cycle.
    pub step: Option<CycleStep>,
    pub before: Usage,
    pub after: Usage,
    /// So little is free that going on would mean doing nothing but collect.
    pub is_exhausted: bool,
    /// [`Goal::Compact`] would give much memory back.
    pub is_fragmented: bool,
    /// [`Goal::Compact`] may gain something. Repeating it makes this false in the end.
    pub can_compact: bool,
    /// Before the collection, much of the free memory lay in holes that the program had not filled.
    pub was_crowded: bool,
    /// After [`Goal::Gather`]: where the objects start that it did not reach, if there are any.
    pub ungathered: Option<usize>,
}

impl Report {
    /// Whether [`Self::after`] tells how much of the old space is alive.
    pub fn has_cleaned_old_space(&self) -> bool {
        self.was_full || self.step == Some(CycleStep::Ended)
    }

    /// Whether the collection has found out which old objects are dead.
    pub fn has_marked_all(&self) -> bool {
        self.was_full || self.step == Some(CycleStep::FinishedMarking)
    }
}
