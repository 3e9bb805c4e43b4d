//! What a collection is asked to achieve, and its report of what it did.

use crate::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Empty the nursery. The old space is collected too if it is due.
    Young,
    Full,
    /// A full collection that also evacuates blocks with room to spare, as many as it has the memory to copy.
    Compact,
    /// A full collection that evacuates full blocks and large objects too, from this address upwards. Repeating it from
    /// [`Report::ungathered`] joins the free memory into one piece.
    Gather {
        from: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub was_full: bool,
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
