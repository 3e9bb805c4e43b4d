//! The control-flow graph in which a block has one copy for each chain of `jsr` calls that reaches it.

use crate::Code;
use crate::bytecode::Insn;
use crate::error::{ClassFileError, Result, ensure};
use crate::flow::Blocks;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::iter::successors;

/// More copies than this could not be written out as one method.
const MAX_NODES: usize = 0xffff;
const MAX_EDGES: usize = 1 << 22;
const MAX_NESTING: usize = 64;

/// One chain of calls. Call 0 is the method itself.
struct Call {
    caller: usize,
    /// The block that ends with the `jsr`.
    site: usize,
    /// The subroutine's first block; `None` for the method itself.
    entry: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Plain,
    /// Ends with a `jsr`, which starts this call.
    Enters(usize),
    /// Ends with a `ret`, taken to end this call. The verifier checks that the return address agrees.
    Leaves(usize),
}

/// One reachable copy of a block.
pub(crate) struct Node {
    pub call: usize,
    pub block: usize,
    pub exit: Exit,
    /// One node for each successor of the block, or the one that a `ret` leads to.
    pub successors: SmallVec<[usize; 2]>,
    /// One node for each handler of the block.
    pub handlers: SmallVec<[usize; 2]>,
}

/// Node 0 is the entry.
pub(crate) struct Graph {
    pub blocks: Blocks,
    pub nodes: Vec<Node>,
}

struct Builder<'c> {
    code: &'c Code<'c>,
    blocks: &'c Blocks,
    /// Each block's last instruction.
    endings: Vec<Insn<'c>>,
    /// The first block of the subroutine that each block belongs to; `None` for the method's own.
    owners: Vec<Option<usize>>,
    calls: Vec<Call>,
    call_numbers: HashMap<(usize, usize), usize>,
    nodes: Vec<Node>,
    node_numbers: HashMap<(usize, usize), usize>,
}

impl Graph {
    /// The code's instructions and branch targets must be well formed.
    pub fn new(code: &Code) -> Result<Self> {
        let blocks = Blocks::new(code);
        let last_instructions = blocks.iter().map(|block| block.instructions(code).last());
        let endings: Vec<_> = last_instructions.map(|last| last.map_or(Insn::Nop, |(_, insn)| insn)).collect();
        let mut builder = Builder {
            code,
            blocks: &blocks,
            owners: find_owners(&blocks, &endings),
            endings,
            calls: vec![Call { caller: 0, site: 0, entry: None }],
            call_numbers: HashMap::new(),
            nodes: Vec::new(),
            node_numbers: HashMap::new(),
        };
        builder.node(0, 0);
        let (mut number, mut edges) = (0, 0);
        while number < builder.nodes.len() {
            builder.connect(number)?;
            edges += builder.nodes[number].successors.len() + builder.nodes[number].handlers.len();
            ensure!(builder.nodes.len() <= MAX_NODES && edges <= MAX_EDGES, "Method is too complex to verify");
            number += 1;
        }
        let nodes = builder.nodes;
        Ok(Graph { blocks, nodes })
    }
}

/// A block belongs to the outermost routine that reaches it without entering a subroutine.
fn find_owners(blocks: &Blocks, endings: &[Insn]) -> Vec<Option<usize>> {
    let callee = |block: usize| matches!(endings[block], Insn::Jsr(_)).then(|| blocks[block].successors[0]);
    let mut owners = vec![None; blocks.len()];
    let mut is_entry = vec![false; blocks.len()];
    (0..blocks.len()).filter_map(callee).for_each(|entry| is_entry[entry] = true);
    let mut is_claimed = vec![false; blocks.len()];
    let mut routines = VecDeque::from([None]);
    while let Some(routine) = routines.pop_front() {
        let mut pending = vec![routine.unwrap_or(0)];
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_claimed[block], true) {
                continue;
            }
            owners[block] = routine;
            routines.extend(callee(block).map(Some));
            let after_call = callee(block).map(|_| block + 1).filter(|&next| next < blocks.len());
            let reached = blocks[block].successors.iter().copied().chain(blocks.handlers_of(block)).chain(after_call);
            pending.extend(reached.filter(|&next| !is_entry[next]));
        }
    }
    owners
}

impl Builder<'_> {
    /// The subroutine calls in progress, innermost first.
    fn chain(&self, call: usize) -> impl Iterator<Item = usize> {
        successors(Some(call), |&call| Some(self.calls[call].caller)).take_while(|&call| call != 0)
    }

    fn active_call_of(&self, entry: usize, call: usize) -> Option<usize> {
        self.chain(call).find(|&outer| self.calls[outer].entry == Some(entry))
    }

    fn node(&mut self, call: usize, block: usize) -> usize {
        *self.node_numbers.entry((call, block)).or_insert_with(|| {
            self.nodes.push(Node {
                call,
                block,
                exit: Exit::Plain,
                successors: SmallVec::new(),
                handlers: SmallVec::new(),
            });
            self.nodes.len() - 1
        })
    }

    /// A jump or an exception that leads to an outer routine's block abandons the calls in between.
    fn jump(&mut self, call: usize, block: usize) -> usize {
        let call = self.owners[block].map_or(0, |entry| self.active_call_of(entry, call).unwrap_or(call));
        self.node(call, block)
    }

    fn connect(&mut self, number: usize) -> Result<()> {
        let (blocks, Node { call, block, .. }) = (self.blocks, &self.nodes[number]);
        let (call, block) = (*call, *block);
        let (exit, successors) = match self.endings[block] {
            Insn::Jsr(_) => {
                let entry = blocks[block].successors[0];
                let callee = self.enter(call, block, entry)?;
                (Exit::Enters(callee), SmallVec::from_elem(self.node(callee, entry), 1))
            }
            Insn::Ret(local) => {
                let ended = self.call_ended_by(local, call)?;
                let Call { caller, site, .. } = self.calls[ended];
                ensure!(site + 1 < blocks.len(), "Falling off the end of the code");
                (Exit::Leaves(ended), SmallVec::from_elem(self.jump(caller, site + 1), 1))
            }
            last => {
                ensure!(!last.falls_through() || block + 1 < blocks.len(), "Falling off the end of the code");
                (Exit::Plain, blocks[block].successors.iter().map(|&next| self.jump(call, next)).collect())
            }
        };
        let handlers = blocks.handlers_of(block).map(|handler| self.jump(call, handler)).collect();
        self.nodes[number] = Node { call, block, exit, successors, handlers };
        Ok(())
    }

    fn enter(&mut self, caller: usize, site: usize, entry: usize) -> Result<usize> {
        ensure!(self.active_call_of(entry, caller).is_none(), "Recursive call to jsr entry");
        ensure!(self.chain(caller).count() < MAX_NESTING, "Subroutines are nested more than {MAX_NESTING} deep");
        Ok(*self.call_numbers.entry((caller, site)).or_insert_with(|| {
            self.calls.push(Call { caller, site, entry: Some(entry) });
            self.calls.len() - 1
        }))
    }

    /// The innermost call whose subroutine opens by storing to `local`, or else the innermost of all.
    fn call_ended_by(&self, local: u16, call: usize) -> Result<usize> {
        let opening = |entry: usize| self.blocks[entry].instructions(self.code).next();
        let stores_there = |&call: &usize| matches!(self.calls[call].entry.and_then(opening), Some((_, Insn::Store(_, to))) if to == local);
        let ended = self.chain(call).find(stores_there).or_else(|| self.chain(call).next());
        ended.ok_or_else(|| ClassFileError::verify(format!("Register {local} does not contain return address")))
    }
}
