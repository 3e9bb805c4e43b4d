//! Which locals may still be read. A long or double is live in its first slot only.
//!
//! A local that a handler reads is live before every instruction that the handler covers.

use super::Blocks;
use crate::Code;
use crate::Kind;
use crate::bytecode::Insn;
use smallvec::SmallVec;
use std::collections::VecDeque;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalSet(SmallVec<[u64; 2]>);

impl LocalSet {
    fn empty(max_locals: u16) -> Self {
        LocalSet(SmallVec::from_elem(0, usize::from(max_locals).div_ceil(64)))
    }

    #[inline]
    pub fn contains(&self, local: usize) -> bool {
        self.0.get(local / 64).is_some_and(|word| word >> (local % 64) & 1 != 0)
    }

    /// The members, ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len() * 64).filter(|&local| self.contains(local))
    }

    fn insert(&mut self, local: u16) {
        self.0[usize::from(local / 64)] |= 1 << (local % 64);
    }

    fn add_all(&mut self, other: &LocalSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    fn remove_all(&mut self, other: &LocalSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
    }
}

#[derive(Clone, Copy, Debug)]
struct LocalAccess {
    bci: u16,
    local: u16,
    /// `None` for a store.
    read: Option<Kind>,
}

#[derive(Clone, Debug)]
pub struct Liveness {
    max_locals: u16,
    /// Every load, store and increment, in bytecode order.
    accesses: Vec<LocalAccess>,
    live_in: Vec<LocalSet>,
}

impl Liveness {
    pub fn new(code: &Code, blocks: &Blocks) -> Self {
        let accesses = code.instructions().filter_map(|(bci, insn)| match insn {
            Insn::Load(kind, local) => Some(LocalAccess { bci: bci as u16, local, read: Some(kind) }),
            Insn::Increment(local, _) => Some(LocalAccess { bci: bci as u16, local, read: Some(Kind::Int) }),
            Insn::Store(_, local) => Some(LocalAccess { bci: bci as u16, local, read: None }),
            _ => None,
        });
        let mut accesses: Vec<_> = accesses.collect();
        if let Some(parameters) = &code.debugged_parameters {
            let reads = super::variables::pretended_reads(code, blocks, parameters);
            accesses.extend(reads.into_iter().map(|(bci, local, kind)| LocalAccess { bci, local, read: Some(kind) }));
            accesses.sort_by_key(|access| (access.bci, access.read.is_none()));
        }
        let live_in = vec![LocalSet::empty(code.max_locals); blocks.len()];
        let mut liveness = Liveness { max_locals: code.max_locals, accesses, live_in };

        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); blocks.len()];
        let mut is_queued = vec![true; blocks.len()];
        let mut queue: VecDeque<usize> = blocks.reverse_postorder().iter().rev().copied().collect();
        for &number in &queue {
            for next in blocks[number].successors.iter().copied().chain(blocks.handlers_of(number)) {
                predecessors[next].push(number);
            }
        }
        while let Some(number) = queue.pop_front() {
            is_queued[number] = false;
            let live = liveness.within(blocks, number, blocks[number].start);
            if live != liveness.live_in[number] {
                liveness.live_in[number] = live;
                queue.extend(
                    predecessors[number].iter().filter(|&&earlier| !std::mem::replace(&mut is_queued[earlier], true)),
                );
            }
        }
        liveness
    }

    /// The locals that are live where a block starts.
    pub fn live_in(&self, block: usize) -> &LocalSet {
        &self.live_in[block]
    }

    /// The locals that are live just before the instruction at `bci`.
    pub fn at(&self, blocks: &Blocks, bci: u32) -> LocalSet {
        self.within(blocks, blocks.containing(bci), bci)
    }

    /// The kind of value that a local has where a block starts, judged by what reads it. `None` if it is dead.
    pub fn kind_in(&self, blocks: &Blocks, block: usize, local: usize) -> Option<Kind> {
        let (mut pending, mut is_seen) = (vec![block], vec![false; blocks.len()]);
        while let Some(number) = pending.pop() {
            if std::mem::replace(&mut is_seen[number], true) || !self.live_in[number].contains(local) {
                continue;
            }
            pending.extend(blocks.handlers_of(number));
            let block = &blocks[number];
            match self.accesses_in(block.start..block.end).find(|access| usize::from(access.local) == local) {
                Some(LocalAccess { read: Some(kind), .. }) => return Some(*kind),
                Some(_) => {}
                None => pending.extend_from_slice(&block.successors),
            }
        }
        None
    }

    fn accesses_in(&self, bcis: std::ops::Range<u32>) -> impl Iterator<Item = &LocalAccess> {
        let first = self.accesses.partition_point(|access| u32::from(access.bci) < bcis.start);
        self.accesses[first..].iter().take_while(move |access| u32::from(access.bci) < bcis.end)
    }

    fn within(&self, blocks: &Blocks, number: usize, bci: u32) -> LocalSet {
        let block = &blocks[number];
        let mut live = LocalSet::empty(self.max_locals);
        let (mut read, mut written) = (live.clone(), live.clone());
        for access in self.accesses_in(bci..block.end) {
            if access.read.is_none() {
                written.insert(access.local);
            } else if !written.contains(access.local.into()) {
                read.insert(access.local);
            }
        }
        block.successors.iter().for_each(|&next| live.add_all(&self.live_in[next]));
        live.remove_all(&written);
        live.add_all(&read);
        blocks.handlers_of(number).for_each(|handler| live.add_all(&self.live_in[handler]));
        live
    }
}
