//! Basic blocks. They also end where a handler's range starts or ends, so a handler covers a block wholly or not at
//! all.

use crate::Code;
use crate::bytecode::Instructions;
use smallvec::SmallVec;
use std::ops::Index;

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub start: u32,
    /// Exclusive.
    pub end: u32,
    /// The blocks that control reaches without an exception, ascending and without repeats.
    pub successors: SmallVec<[usize; 2]>,
    /// The entries of [`Code::handlers`] that cover the block, in the order they are tried.
    pub handlers: SmallVec<[u16; 4]>,
    pub is_reachable: bool,
    /// A reachable block's exceptions may arrive here.
    pub is_handler: bool,
    /// An edge, normal or exceptional, leads here from a block that is no earlier in reverse postorder.
    /// Every cycle passes through such a block.
    pub is_loop_header: bool,
}

impl Block {
    pub fn instructions<'c>(&self, code: &'c Code) -> Instructions<'c> {
        Instructions::between(&code.bytecode, self.start, self.end)
    }
}

/// A method's blocks, numbered in bytecode order. Block 0 is the entry.
#[derive(Clone, Debug)]
pub struct Blocks {
    blocks: Vec<Block>,
    /// The block that each entry of the exception table leads to.
    handler_blocks: Vec<usize>,
    reverse_postorder: Vec<usize>,
}

impl Blocks {
    pub fn new(code: &Code) -> Self {
        let length = code.bytecode.len() as u32;
        let mut starts = vec![0, length];
        starts.extend(code.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]));
        // For each instruction that does more than fall through: where it ends, and where it may lead.
        let mut exits: Vec<(u32, SmallVec<[u32; 4]>)> = Vec::new();
        let mut instructions = code.instructions();
        while let Some((_, insn)) = instructions.next() {
            let mut targets = SmallVec::new();
            insn.for_each_target(|target| targets.push(target));
            if !targets.is_empty() || !insn.falls_through() {
                let end = instructions.next_bci();
                starts.push(end);
                starts.extend_from_slice(&targets);
                targets.extend(insn.falls_through().then_some(end));
                exits.push((end, targets));
            }
        }
        starts.sort_unstable();
        starts.dedup();

        let number = |bci: u32| starts.partition_point(|&start| start < bci);
        let mut exits = exits.into_iter().peekable();
        let mut blocks = Vec::with_capacity(starts.len() - 1);
        for (&start, &end) in starts.iter().zip(&starts[1..]) {
            let targets = match exits.next_if(|&(at, _)| at == end) {
                Some((_, targets)) => targets,
                None => SmallVec::from_elem(end, 1),
            };
            // Unreachable code in an old file may run off the end.
            let mut successors: SmallVec<_> = targets.into_iter().filter(|&bci| bci < length).map(number).collect();
            successors.sort_unstable();
            successors.dedup();
            blocks.push(Block { start, end, successors, ..Block::default() });
        }
        for (entry, handler) in code.handlers.iter().enumerate() {
            for block in &mut blocks[number(handler.start)..number(handler.end)] {
                block.handlers.push(entry as u16);
            }
        }
        let handler_blocks = code.handlers.iter().map(|handler| number(handler.target)).collect();
        let mut blocks = Blocks { blocks, handler_blocks, reverse_postorder: Vec::new() };
        blocks.search_depth_first();
        blocks
    }

    /// Finds the reachable blocks, their order and the loop headers.
    fn search_depth_first(&mut self) {
        let mut is_on_path = vec![false; self.blocks.len()];
        let mut path = vec![(0, 0)];
        is_on_path[0] = true;
        self.blocks[0].is_reachable = true;
        while let Some((number, edges_taken)) = path.last_mut() {
            let Block { successors, handlers, .. } = &self.blocks[*number];
            // Edges are taken last to first, which keeps the result close to bytecode order.
            let Some(edge) = (successors.len() + handlers.len()).checked_sub(*edges_taken + 1) else {
                is_on_path[*number] = false;
                self.reverse_postorder.push(*number);
                path.pop();
                continue;
            };
            *edges_taken += 1;
            let handler = edge.checked_sub(successors.len()).map(|nth| self.handler_block(handlers[nth]));
            let next = handler.unwrap_or_else(|| successors[edge]);
            let block = &mut self.blocks[next];
            block.is_handler |= handler.is_some();
            block.is_loop_header |= is_on_path[next];
            if !block.is_reachable {
                block.is_reachable = true;
                is_on_path[next] = true;
                path.push((next, 0));
            }
        }
        self.reverse_postorder.reverse();
    }

    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Block> {
        self.blocks.iter()
    }

    /// The block that holds the instruction at `bci`.
    pub fn containing(&self, bci: u32) -> usize {
        self.blocks.partition_point(|block| block.end <= bci)
    }

    /// The block that an entry of [`Code::handlers`] leads to.
    pub fn handler_block(&self, entry: u16) -> usize {
        self.handler_blocks[usize::from(entry)]
    }

    /// The blocks that an exception in the given one may lead to.
    pub fn handlers_of(&self, number: usize) -> impl Iterator<Item = usize> {
        self.blocks[number].handlers.iter().map(|&entry| self.handler_block(entry))
    }

    /// The reachable blocks, each after its predecessors except along edges to loop headers.
    pub fn reverse_postorder(&self) -> &[usize] {
        &self.reverse_postorder
    }
}

impl Index<usize> for Blocks {
    type Output = Block;

    fn index(&self, number: usize) -> &Block {
        &self.blocks[number]
    }
}
