//! Moves what is the same in every trip to the block before the loop: pure nodes, loads that the loop cannot change,
//! and guards. A guard that the first trip might not have reached becomes a speculation of the loop's.

use cranelift_entity::{EntitySet, SecondaryMap};
use layout::{RefEncoding, array};
use smallvec::SmallVec;

use super::body::{Body, test_before};
use super::entry::Entry;
use crate::edit::speculable::is_guarded_by_casts;
use crate::emit::Emitter;
use crate::ir::*;

/// A guard that not every trip runs is moved only if it runs this often for each entry.
const LEAST_RUNS_TO_SPECULATE: f32 = 4.0;
/// A way that is chosen once for the whole loop counts as taken if it is this likely.
const LIKELY: f32 = 0.9;
/// Past this many different stores, their objects are not told apart.
const MAX_WRITES: usize = 24;

/// What each loop may write: an alias class, and the object if it is known.
pub struct Writes(SecondaryMap<Loop, SmallVec<[(Alias, Node); 4]>>);

impl Writes {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut all = SecondaryMap::<Loop, SmallVec<[(Alias, Node); 4]>>::new();
        for body in Body::all(cfg) {
            let mut writes = std::mem::take(&mut all[body.id]);
            for &node in body.own_blocks().flat_map(|block| &graph[block].nodes) {
                let alias = graph.writes(node);
                let is_named = graph.op(node).mem().is_some_and(Mem::is_plain) && writes.len() < MAX_WRITES;
                let write = (alias, if is_named { graph.uncast(graph.input(node, 0)) } else { Node::NONE });
                if alias != Alias::IMMUTABLE && !writes.contains(&write) {
                    writes.push(write);
                }
            }
            if writes.contains(&(Alias::ANY, Node::NONE)) {
                writes = SmallVec::from_slice(&[(Alias::ANY, Node::NONE)]);
            }
            if let Some(parent) = cfg.loops[body.id].parent {
                all[parent].extend_from_slice(&writes);
            }
            all[body.id] = writes;
        }
        Self(all)
    }

    pub fn may_change(&self, e: &Emitter, body: &Body, alias: Alias, base: Node) -> bool {
        let base = e.graph.uncast(base);
        self.0[body.id].iter().any(|&(written, object)| alias.is_changed_by(written) && !e.are_distinct(base, object))
    }
}

struct Hoister<'h, 'a> {
    e: &'h mut Emitter<'a>,
    body: &'h Body<'h>,
    writes: &'h Writes,
    entry: Entry,
    /// The first trip is sure to come here, and all that it has checked so far is now checked before the loop.
    is_certain: bool,
    /// No branch so far leaves the loop.
    is_before_exits: bool,
    /// The divisors whose checks have moved.
    nonzero: SmallVec<[Node; 2]>,
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub has_moved_checks: bool,
    /// Every trip repeats a check that could not be moved.
    pub wants_peeling: bool,
    /// A load might move once the arrays that the loop stores to are known before it.
    pub awaits_arrays: bool,
}

pub fn run(e: &mut Emitter, body: &Body, writes: &Writes, blocks: impl Iterator<Item = Block>) -> Outcome {
    let entry = Entry::of(e.graph, body);
    let mut hoister = Hoister {
        e,
        body,
        writes,
        entry,
        is_certain: true,
        is_before_exits: true,
        nonzero: SmallVec::new(),
        outcome: Outcome::default(),
    };
    // The blocks that some entries to the loop never run, however many trips they make.
    let mut optional = EntitySet::<Block>::new();
    let mut previous = body.header;
    for block in blocks {
        let graph = &*hoister.e.graph;
        if block != body.header {
            hoister.is_certain &= graph[previous].succs[..] == [block] && graph[block].preds.len() == 1;
            let follows_fixed_test = test_before(graph, block).is_some_and(|test| body.is_fixed(graph, test));
            // A fixed test that leaves the loop does so in the first trip, when the checks after it may well fail.
            let follows_exit = || body.exit_test(graph, graph[block].preds[0]).is_some();
            let is_chosen_once = follows_fixed_test && (graph[block].probability < LIKELY || follows_exit());
            if is_chosen_once || optional.contains(body.cfg.dominators.parent(block)) {
                optional.insert(block);
            }
        }
        hoister.block(block, optional.contains(block));
        let stays = |&succ: &Block| body.cfg.loop_of(succ) == Some(body.id);
        hoister.is_before_exits &= hoister.e.graph[block].succs.iter().all(stays);
        previous = block;
    }
    hoister.outcome
}

/// What is known of the block whose nodes are being moved.
#[derive(Clone, Copy)]
struct Source {
    /// For each entry to the loop.
    runs: f32,
    /// Every trip runs it.
    is_regular: bool,
    /// The speculation under which its guards may move, if they may.
    reason: Option<Reason>,
}

impl Hoister<'_, '_> {
    fn block(&mut self, block: Block, is_optional: bool) {
        let runs = self.body.share(block) * self.body.trips();
        let is_regular = self.body.always_passes(self.e.graph, block);
        let reason = if is_optional {
            None
        } else if is_regular {
            Some(Reason::LoopPredicate)
        } else {
            (runs >= LEAST_RUNS_TO_SPECULATE).then_some(Reason::LoopProfile)
        };
        let source = Source { runs, is_regular, reason };
        let mut nodes = std::mem::take(&mut self.e.graph[block].nodes);
        nodes.retain(|&mut node| !self.hoist(node, source));
        self.e.graph[block].nodes = nodes;
        // The header's state is found through its nodes, so it is only made once they are back.
        for index in (0..self.e.graph[self.entry.block].nodes.len()).rev() {
            let node = self.e.graph[self.entry.block].nodes[index];
            if matches!(self.e.graph.op(node), Op::Guard(..)) && self.e.graph.state(node).is_none() {
                let state = self.entry.state(self.e.graph);
                self.e.graph.set_state(node, Some(state));
            }
        }
    }

    /// Says whether the node has moved.
    fn hoist(&mut self, node: Node, source: Source) -> bool {
        self.check_fixed_index(node, source);
        let graph = &*self.e.graph;
        let is_invariant = graph.inputs(node).iter().all(|&input| self.body.is_invariant(graph, input));
        let moves = match graph.op(node) {
            _ if !is_invariant => false,
            Op::Guard(cond, own) => self.prepare_guard(node, cond, own, source),
            Op::Load(mem) => source.runs >= 1.0 && self.may_load(node, mem),
            Op::Anchor => self.is_certain,
            Op::Binary(_) if !graph.is_pure(node) => source.runs >= 1.0 && self.may_divide_by(graph.input(node, 1)),
            _ => graph.is_pure(node),
        };
        if moves {
            self.e.graph.append(self.entry.block, node);
        } else if matches!(self.e.graph.op(node), Op::Guard(..) | Op::Call(_)) {
            self.is_certain = false;
        }
        moves
    }

    /// An access whose range check was needless is tied to its place in the loop. If its index is fixed, a new check
    /// before the loop frees it, and is mostly found needless there too.
    fn check_fixed_index(&mut self, access: Node, source: Source) -> Option<()> {
        let graph = &mut *self.e.graph;
        let (Op::Load(mem) | Op::Store(mem)) = graph.op(access) else { return None };
        let (array, cast) = (graph.input(access, 0), graph.input(access, 1));
        let is_tied = graph.op(cast) == Op::Cast && graph.op(graph.input(cast, 1)) == Op::Anchor;
        let (index, is_element) =
            (graph.uncast(cast), mem.offset == array::BASE_OFFSET as i32 && mem.alias.is_element());
        let is_number = matches!(mem.access, Access::I32 | Access::I64 | Access::F32 | Access::F64);
        let is_fixed = self.body.is_invariant(graph, array) && self.body.is_invariant(graph, index);
        let is_plain = is_element && is_number && graph.kind(index) == Kind::Int && graph.kind(array) == Kind::Ref;
        (is_tied && is_plain && is_fixed && source.is_regular && !self.body.is_invariant(graph, cast)).then_some(())?;
        (mem.access.size(RefEncoding::Wide) == 1 << mem.shift).then_some(())?;

        let speculation = self.entry.speculation(self.e, source.reason?)?;
        self.e.block = self.entry.block;
        let length = self.e.pin(Op::Length, Kind::Int, Stamp::Range(0, i32::MAX.into()), &[array]);
        let guard = self.e.effect(Op::Guard(Cond::Below, speculation), &[index, length]);
        let checked = self.e.pin(Op::Cast, Kind::Int, Stamp::Range(0, i64::from(i32::MAX) - 1), &[index, guard]);
        self.e.graph.inputs_mut(access)[1] = checked;
        self.outcome.has_moved_checks = true;
        Some(())
    }

    fn may_divide_by(&self, divisor: Node) -> bool {
        let (min, max) = self.e.graph.range(divisor);
        self.is_certain || min > 0 || max < 0 || self.nonzero.contains(&self.e.graph.uncast(divisor))
    }

    /// Says whether the guard moves, and if so takes its state away.
    fn prepare_guard(&mut self, guard: Node, cond: Cond, own: Speculation, source: Source) -> bool {
        let is_unhandled = own.reason == Reason::Unhandled;
        let first_trip_checks = self.is_certain || source.is_regular && self.is_before_exits && !is_unhandled;
        let speculation = if first_trip_checks && self.entry.has_state() {
            // If it fails before the loop, it would have failed in the loop too.
            Some(own)
        } else if is_unhandled {
            None
        } else {
            source.reason.and_then(|reason| self.entry.speculation(self.e, reason))
        };
        let Some(speculation) = speculation else {
            self.outcome.wants_peeling |= source.is_regular;
            return false;
        };
        let graph = &mut *self.e.graph;
        graph.set_op(guard, Op::Guard(cond, speculation));
        graph.set_state(guard, None);
        if cond == Cond::Ne && graph.as_constant(graph.input(guard, 1)) == Some(0) {
            self.nonzero.push(graph.uncast(graph.input(guard, 0)));
        }
        self.outcome.has_moved_checks = true;
        true
    }

    /// Speculates that the loop stores to other arrays than the one that `load` reads, as it does with `weight[item]`
    /// in a table of dynamic programming.
    fn separate_arrays(&mut self, load: Node, mem: Mem) -> Option<()> {
        let (graph, array) = (&*self.e.graph, self.e.graph.input(load, 0));
        let is_worthwhile =
            self.body.is_innermost() && self.body.is_hot() && self.body.share(graph.block_of(load)) > 0.5;
        (is_worthwhile && mem.alias.is_element() && graph.kind(array) == Kind::Ref).then_some(())?;
        let speculation = self.entry.speculation(self.e, Reason::LoopAliases)?;
        let mut others = SmallVec::<[Node; 2]>::new();
        for &(alias, other) in self.writes.0[self.body.id].iter().filter(|write| mem.alias.is_changed_by(write.0)) {
            let is_array = other != Node::NONE && alias == mem.alias && graph.kind(other) == Kind::Ref;
            (is_array && other != graph.uncast(array)).then_some(())?;
            self.outcome.awaits_arrays |= !self.body.is_invariant(graph, other);
            others.push(Some(other).filter(|&other| self.body.is_invariant(graph, other))?);
        }
        self.e.block = self.entry.block;
        others.into_iter().for_each(|other| _ = self.e.effect(Op::Guard(Cond::Ne, speculation), &[array, other]));
        Some(())
    }

    fn may_load(&mut self, load: Node, mem: Mem) -> bool {
        let moves = mem.is_plain()
            && (self.is_certain || is_guarded_by_casts(self.e.graph, load, mem))
            && (!self.writes.may_change(self.e, self.body, mem.alias, self.e.graph.input(load, 0))
                || self.separate_arrays(load, mem).is_some());
        self.outcome.has_moved_checks |= moves;
        moves
    }
}
