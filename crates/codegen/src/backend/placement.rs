//! Orders the blocks so that frequent paths fall through.
//!
//! Empty blocks are skipped, rare ones go last, a loop's blocks stay together, and a loop is turned so that its exit
//! test comes last and doubles as the jump back.

use cranelift_entity::{EntitySet, PrimaryMap};

use super::mir::{Block, Function, Loop};
use super::regalloc::Allocation;

/// A block that runs less often than this, for each run of its loop's header or of the method, goes to the end.
const RARE: f32 = 0.005;
/// A merge follows a predecessor at once if this share of its runs comes from there. The other predecessors then take
/// two jumps, where otherwise this one would take one.
const DOMINANT: f32 = 0.66;
/// Fewer trips do not repay a jump into the loop, or padding before it.
const MIN_TRIPS: f32 = 2.5;

pub struct Placement {
    pub order: Vec<Block>,
    /// Where a jump to each block should go: the block itself, unless it is empty.
    pub destinations: PrimaryMap<Block, Block>,
    /// The first blocks of the innermost loops that are worth aligning.
    pub aligned: EntitySet<Block>,
}

struct Placer<'a> {
    function: &'a Function,
    result: Placement,
    /// Placed, or skipped for being empty.
    done: EntitySet<Block>,
    /// One past the last block of each loop.
    loop_ends: PrimaryMap<Loop, u32>,
}

pub fn place(function: &Function, allocation: &Allocation) -> Placement {
    let result = Placement {
        order: Vec::with_capacity(function.blocks.len()),
        destinations: function.blocks.keys().collect(),
        aligned: EntitySet::new(),
    };
    let loop_ends = function.loops.keys().map(|_| 0).collect();
    let mut placer = Placer { function, result, done: EntitySet::with_capacity(function.blocks.len()), loop_ends };
    for block in function.blocks.keys() {
        function.loops_around(block).for_each(|around| placer.loop_ends[around] = block.as_u32() + 1);
    }
    placer.skip_empty_blocks(allocation);
    let everything = 0..function.blocks.len() as u32;
    placer.region(everything.clone(), None, RARE);
    placer.region(everything, None, 0.0);
    placer.result
}

impl Placer<'_> {
    fn skip_empty_blocks(&mut self, allocation: &Allocation) {
        let function = self.function;
        let mut edits = allocation.edits.as_slice();
        for (block, data) in function.blocks.iter().rev() {
            let count = edits.iter().rev().take_while(|edit| edit.before >= data.insts.start).count();
            edits = &edits[..edits.len() - count];
            let before_end = &allocation.dead[data.insts.range()][..data.insts.len() - 1];
            let only_jumps = count == 0 && before_end.iter().all(|&dead| dead);
            if let &[successor] = function.successors(block)
                && only_jumps
                && block.as_u32() != 0
                && function.loop_headed_by(block).is_none()
            {
                self.result.destinations[block] = self.result.destinations[successor];
                self.done.insert(block);
            }
        }
    }

    /// Where `block` goes to, and how often.
    fn edges(&self, block: Block) -> impl Iterator<Item = (Block, f32)> {
        let frequency = move |to: Block| self.function.frequency(block).min(self.function.frequency(to));
        self.function.successors(block).iter().map(move |&to| (self.result.destinations[to], frequency(to)))
    }

    /// How often `block` is reached other than by a back edge.
    fn entries(&self, block: Block) -> f32 {
        let function = self.function;
        if function.loop_headed_by(block).is_none() {
            return function.frequency(block);
        }
        let earlier = function.predecessors(block).iter().filter(|&&from| from < block);
        earlier.map(|&from| function.frequency(from)).sum()
    }

    /// Places those of `blocks`, which are all of `within` or of the method, that are entered at least `threshold`
    /// times.
    fn region(&mut self, blocks: std::ops::Range<u32>, within: Option<Loop>, threshold: f32) {
        for start in blocks.clone().map(Block::from_u32) {
            // The rare blocks of inner loops wait for the last round.
            let is_own =
                self.function.blocks[start].innermost_loop == within || self.function.loop_headed_by(start).is_some();
            let is_due =
                start.as_u32() == blocks.start || threshold == 0.0 || is_own && self.entries(start) >= threshold;
            let mut next = (is_due && !self.done.contains(start)).then_some(start);
            while let Some(block) = next {
                match self.function.loop_headed_by(block).filter(|&entered| Some(entered) != within) {
                    Some(entered) => self.place_loop(entered),
                    None => {
                        self.done.insert(block);
                        self.result.order.push(block);
                    }
                }
                let last = self.result.order[self.result.order.len() - 1];
                next = self.best_follower(last, &blocks, threshold);
            }
        }
    }

    fn best_follower(&self, block: Block, blocks: &std::ops::Range<u32>, threshold: f32) -> Option<Block> {
        let may_follow = |&(to, frequency): &(Block, f32)| {
            if !blocks.contains(&to.as_u32()) || self.done.contains(to) {
                return false;
            }
            let entries = self.entries(to);
            let is_waiting = |&from: &Block| from < to && from > block && !self.done.contains(from);
            let comes_last = || !self.function.predecessors(to).iter().rev().any(is_waiting);
            entries >= threshold && (frequency >= DOMINANT * entries || comes_last())
        };
        let first_of_likeliest = |best: (Block, f32), other: (Block, f32)| if other.1 > best.1 { other } else { best };
        self.edges(block).filter(may_follow).reduce(first_of_likeliest).map(|edge| edge.0)
    }

    fn place_loop(&mut self, entered: Loop) {
        let function = self.function;
        let header = function.loops[entered].header;
        let blocks = header.as_u32()..self.loop_ends[entered];
        let (start, entries) = (self.result.order.len(), self.entries(header));
        self.region(blocks.clone(), Some(entered), RARE * function.frequency(header));
        if function.frequency(header) < MIN_TRIPS * entries {
            return;
        }
        self.rotate(entered, start);
        let is_own = |&block: &Block| function.blocks[block].innermost_loop == Some(entered);
        if function.frequency(header) >= MIN_TRIPS && self.result.order[start..].iter().all(is_own) {
            self.result.aligned.insert(self.result.order[start]);
        }
    }

    /// If the loop's main path ends in a plain jump to its header, makes it end in the test of an exit instead.
    fn rotate(&mut self, rotated: Loop, start: usize) {
        let function = self.function;
        let placed = &self.result.order[start..];
        let (header, end) = (placed[0], self.loop_ends[rotated]);
        let back_frequency = |block: Block| self.edges(block).find(|edge| edge.0 == header).map(|edge| edge.1);
        let latches = placed.iter().enumerate().filter_map(|(index, &block)| Some((index, back_frequency(block)?)));
        let Some((latch, _)) = latches.max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        if function.successors(placed[latch]).len() != 1 {
            return;
        }
        let exit_frequency = |index: usize| {
            let (block, next) = (placed[index], placed[index + 1]);
            let is_test = function.successors(block).len() == 2
                && function.blocks[block].innermost_loop == Some(rotated)
                && self.edges(block).any(|edge| edge.0 == next);
            let exit = self.edges(block).find(|edge| edge.0 < header || edge.0.as_u32() >= end);
            exit.filter(|_| is_test).map(|edge| (index, edge.1))
        };
        if let Some((test, _)) = (0..latch).filter_map(exit_frequency).max_by(|a, b| a.1.total_cmp(&b.1)) {
            self.result.order[start..=start + latch].rotate_left(test + 1);
        }
    }
}
