//! Orders a method's blocks for parsing, and makes its control flow reducible.
//!
//! Where control enters a loop anywhere but at its header, as on-stack replacement and irreducible code do, it runs
//! through a copy of the loop's body until it reaches the header.

use std::ops::Range;

use classfile::Code;
use classfile::bytecode::Insn;
use classfile::flow::{Blocks, Liveness};
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::Bailout;

/// How many copies there may be for each block of the method.
const COPY_BUDGET: usize = 16;

/// One block of bytecode, or a copy of it.
pub struct Part {
    pub block: usize,
    /// The start of each block that it leads to, by a branch or an exception, and the part to use for it.
    targets: SmallVec<[(u32, u32); 2]>,
    /// Bit `n` is set if the enclosing loop of depth `n` was not entered at its header.
    irregular: u64,
}

struct Loop {
    header: usize,
    parent: Option<usize>,
    depth: u32,
    assigned_locals: Vec<bool>,
}

pub struct BlockMap {
    pub blocks: Blocks,
    pub liveness: Liveness,
    /// Part 0 is the entry.
    pub parts: Vec<Part>,
    /// The parts in reverse postorder.
    pub order: Vec<u32>,
    loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

/// A depth-first search of the blocks.
struct Search {
    preorder: Vec<usize>,
    /// For each block, the part of `preorder` that it and its descendants take.
    spans: Vec<Range<usize>>,
    preds: Vec<SmallVec<[usize; 2]>>,
}

impl Search {
    fn new(map: &BlockMap) -> Self {
        const UNSEEN: Range<usize> = usize::MAX..usize::MAX;
        let count = map.blocks.len();
        let mut search = Self { preorder: Vec::new(), spans: vec![UNSEEN; count], preds: vec![SmallVec::new(); count] };
        let mut stack = vec![(0, false)];
        while let Some((block, is_finished)) = stack.pop() {
            if is_finished {
                search.spans[block].end = search.preorder.len();
            } else if search.spans[block] == UNSEEN {
                search.spans[block].start = search.preorder.len();
                search.preorder.push(block);
                stack.push((block, true));
                for next in map.successors(block) {
                    search.preds[next].push(block);
                    stack.push((next, false));
                }
            }
        }
        search
    }

    /// A block is its own descendant.
    fn descendants(&self, block: usize) -> &[usize] {
        &self.preorder[self.spans[block].clone()]
    }

    fn is_below(&self, ancestor: usize, block: usize) -> bool {
        self.spans[ancestor].contains(&self.spans[block].start)
    }
}

impl BlockMap {
    pub fn new(code: &Code, entry_bci: u32) -> Result<Self, Bailout> {
        let blocks = Blocks::new(code);
        let liveness = Liveness::new(code, &blocks);
        let innermost = vec![None; blocks.len()];
        let mut map = Self { blocks, liveness, parts: Vec::new(), order: Vec::new(), loops: Vec::new(), innermost };
        if map.blocks.iter().any(|block| block.is_loop_header) {
            map.find_loops(code)?;
        }
        map.make_parts(map.blocks.containing(entry_bci))?;
        Ok(map)
    }

    /// The part that a jump or exception from `part` to `bci` leads to.
    pub fn target(&self, part: u32, bci: u32) -> u32 {
        let targets = &self.parts[part as usize].targets;
        targets[targets.binary_search_by_key(&bci, |&(start, _)| start).expect("a successor")].1
    }

    /// For a loop's header: which locals the loop assigns.
    pub fn assigned_in_loop(&self, block: usize) -> Option<&[bool]> {
        let found = self.innermost[block].map(|id| &self.loops[id]).filter(|found| found.header == block)?;
        Some(&found.assigned_locals)
    }

    pub fn is_in_loop(&self, block: usize) -> bool {
        self.innermost[block].is_some()
    }

    pub fn outermost_header(&self, block: usize) -> Option<usize> {
        self.enclosing(block).last().map(|id| self.loops[id].header)
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.is_empty()
    }

    fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].successors.iter().copied().chain(self.blocks.handlers_of(block))
    }

    fn enclosing(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    /// A loop is the descendants of its header in a depth-first search that lead back to it.
    fn find_loops(&mut self, code: &Code) -> Result<(), Bailout> {
        let search = Search::new(self);
        let preds = &search.preds;
        for &header in search.preorder.iter().rev() {
            let is_below = |&block: &usize| search.is_below(header, block);
            let mut pending: Vec<usize> = preds[header].iter().copied().filter(is_below).collect();
            if pending.is_empty() {
                continue;
            }
            let id = self.loops.len();
            self.loops.push(Loop {
                header,
                parent: None,
                depth: 0,
                assigned_locals: vec![false; code.max_locals.into()],
            });
            self.innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                match self.enclosing(block).last() {
                    Some(outermost) if outermost == id => {}
                    Some(inner) => {
                        // An irreducible loop has ways in that pass its header by.
                        let body = search.descendants(self.loops[inner].header).iter();
                        let body = body.filter(|&&member| self.enclosing(member).last() == Some(inner));
                        pending.extend(body.flat_map(|&member| &preds[member]).copied().filter(is_below));
                        self.loops[inner].parent = Some(id);
                    }
                    None => {
                        self.innermost[block] = Some(id);
                        pending.extend(preds[block].iter().copied().filter(is_below));
                    }
                }
            }
        }
        for id in (0..self.loops.len()).rev() {
            self.loops[id].depth = self.loops[id].parent.map_or(0, |parent| self.loops[parent].depth + 1);
            if self.loops[id].depth >= u64::BITS {
                return Err(Bailout::TooLarge);
            }
        }
        self.find_assigned_locals(code);
        Ok(())
    }

    fn find_assigned_locals(&mut self, code: &Code) {
        for (block, innermost) in self.blocks.iter().zip(&self.innermost).filter(|(_, id)| id.is_some()) {
            for (_, insn) in block.instructions(code) {
                if let Insn::Store(_, local) | Insn::Increment(local, _) = insn {
                    let mut next = *innermost;
                    while let Some(id) = next {
                        self.loops[id].assigned_locals[usize::from(local)] = true;
                        next = self.loops[id].parent;
                    }
                }
            }
        }
    }

    /// The `irregular` bits of `to`, coming from a part with the given block and bits.
    fn irregular_entries(&self, from: Option<(usize, u64)>, to: usize) -> u64 {
        let entered_at_side = self.enclosing(to).filter(|&id| self.loops[id].header != to);
        entered_at_side.fold(0, |bits, id| {
            let bit = 1 << self.loops[id].depth;
            let inside = from.filter(|&(block, _)| self.enclosing(block).any(|other| other == id));
            bits | inside.map_or(bit, |(_, irregular)| irregular & bit)
        })
    }

    fn make_parts(&mut self, entry: usize) -> Result<(), Bailout> {
        let irregular = self.irregular_entries(None, entry);
        self.parts.push(Part { block: entry, targets: SmallVec::new(), irregular });
        if self.blocks.len() == 1 && !self.has_loops() {
            self.order.push(0);
            return Ok(());
        }
        let mut numbers = HashMap::with_capacity(self.blocks.len());
        numbers.insert((entry, irregular), 0);
        let mut is_seen = vec![false];
        let mut stack = vec![(0, false)];
        while let Some((number, finished)) = stack.pop() {
            if finished {
                self.order.push(number);
                continue;
            }
            if std::mem::replace(&mut is_seen[number as usize], true) {
                continue;
            }
            stack.push((number, true));
            let Part { block: from, irregular, .. } = self.parts[number as usize];
            let mut successors: SmallVec<[usize; 4]> = self.successors(from).collect();
            successors.sort_unstable();
            successors.dedup();
            for block in successors {
                let irregular = self.irregular_entries(Some((from, irregular)), block);
                let target = *numbers.entry((block, irregular)).or_insert_with(|| {
                    self.parts.push(Part { block, targets: SmallVec::new(), irregular });
                    is_seen.push(false);
                    self.parts.len() as u32 - 1
                });
                self.parts[number as usize].targets.push((self.blocks[block].start, target));
                stack.push((target, false));
            }
            if self.parts.len() > COPY_BUDGET * self.blocks.len() {
                return Err(Bailout::TooLarge);
            }
        }
        self.order.reverse();
        Ok(())
    }
}
