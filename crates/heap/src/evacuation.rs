//! Chooses the blocks of the old space that a full collection empties, from what the last sweep left in them.

use std::cmp::Reverse;
use std::ops::Range;

use crate::marks::{BLOCK, Marks};

/// Compacting a fuller block gains too little.
pub const MAX_COMPACTED: usize = BLOCK * 7 / 8;

#[derive(Clone, Copy)]
pub struct Evacuation {
    pub blocks: Blocks,
    /// The most bytes to move.
    pub budget: usize,
}

#[derive(Clone, Copy)]
pub enum Blocks {
    /// Those with at most this many live bytes.
    Emptiest { max_live: usize },
    /// All from this address upwards.
    From(usize),
}

/// What a cycle evacuates: the emptiest of the blocks with at most `max_live` bytes, up to `budget` bytes in all.
#[derive(Clone, Copy, Default)]
pub struct Quota {
    pub max_live: usize,
    pub budget: usize,
}

/// The blocks that a full collection set out to empty.
#[derive(Clone, Copy, Default)]
pub struct Selection {
    /// The bytes that they held.
    pub live: usize,
    /// The size of all the blocks that held anything.
    pub occupied: usize,
    /// With [`Blocks::From`], where they ended.
    pub gathered_to: Option<usize>,
}

impl Evacuation {
    /// Objects with lines of their own move only up to this size.
    pub fn largest_object(self) -> usize {
        if let Blocks::From(_) = self.blocks { self.budget } else { 0 }
    }

    /// Flags the chosen blocks of `range`.
    pub fn select(self, marks: Marks, range: Range<usize>) -> Selection {
        let blocks = range.step_by(BLOCK).map(|block| (marks.live_bytes(block), block));
        let mut candidates: Vec<_> = blocks.filter(|&(live, _)| live != 0).collect();
        let mut selection = Selection { occupied: candidates.len() * BLOCK, ..Selection::default() };
        match self.blocks {
            Blocks::From(start) => candidates.retain(|&(_, block)| block >= start),
            Blocks::Emptiest { max_live } => {
                candidates.retain(|&(live, _)| live <= max_live);
                // The emptiest gain the most. Among equals the highest go first, so that the space can shrink.
                candidates.sort_unstable_by_key(|&(live, block)| (live, Reverse(block)));
            }
        }
        for (live, block) in candidates {
            if selection.live + live > self.budget {
                break;
            }
            selection.live += live;
            selection.gathered_to = matches!(self.blocks, Blocks::From(_)).then_some(block + BLOCK);
            marks.set_group(block, 1);
        }
        selection
    }
}
