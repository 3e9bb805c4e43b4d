//! One loop as the passes see it.

use smallvec::SmallVec;

use crate::emit::{Emitter, Test};
use crate::ir::*;

/// How much a loop must run to count as warm or hot.
struct Heat {
    trips_for_each_entry: f32,
    trips_for_each_call: f32,
}

const WARM: Heat = Heat { trips_for_each_entry: 2.0, trips_for_each_call: 0.5 };
const HOT: Heat = Heat { trips_for_each_entry: 10.0, trips_for_each_call: 12.0 };

#[derive(Clone, Copy)]
pub struct Body<'c> {
    pub cfg: &'c Cfg,
    pub id: Loop,
    pub header: Block,
}

/// A branch that leaves the loop one way.
#[derive(Clone, Copy)]
pub struct ExitTest {
    /// Holds while control stays.
    pub test: Test,
    pub stay: Block,
    pub leave: Block,
}

impl<'c> Body<'c> {
    /// Inner loops come before the loops around them.
    pub fn all(cfg: &'c Cfg) -> impl Iterator<Item = Self> {
        cfg.loops.iter().map(move |(id, data)| Self { cfg, id, header: data.header })
    }

    pub fn blocks(&self) -> &'c [Block] {
        self.cfg.blocks_of(self.id)
    }

    /// The blocks that no inner loop holds.
    pub fn own_blocks(&self) -> impl Iterator<Item = Block> + use<'c> {
        let Self { cfg, id, .. } = *self;
        self.blocks().iter().copied().filter(move |&block| cfg.loop_of(block) == Some(id))
    }

    /// All but the phis and the ends.
    pub fn nodes<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Node> + use<'c, 'g> {
        self.blocks().iter().flat_map(|&block| &graph[block].nodes).copied()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.cfg.contains(self.id, block)
    }

    pub fn is_invariant(&self, graph: &Graph, node: Node) -> bool {
        !self.contains(graph.block_of(node))
    }

    /// The same test with the operand that changes first. The other loses any casts that are in the loop.
    pub fn moving_side_first(&self, graph: &Graph, test: Test) -> Test {
        let is_first_fixed = self.is_invariant(graph, graph.uncast(test.1));
        let Test(cond, moving, other) = if is_first_fixed { test.swapped() } else { test };
        Test(cond, moving, if self.is_invariant(graph, other) { other } else { graph.uncast(other) })
    }

    /// Whether the test has the same outcome in every trip.
    pub fn is_fixed(&self, graph: &Graph, Test(_, x, y): Test) -> bool {
        self.is_invariant(graph, x) && self.is_invariant(graph, y)
    }

    /// The exit tests that every trip makes.
    pub fn regular_tests<'g>(&'g self, graph: &'g Graph) -> impl Iterator<Item = Test> + 'g {
        let regular = self.blocks().iter().filter(move |&&block| self.always_passes(graph, block));
        regular.filter_map(move |&block| Some(self.exit_test(graph, block)?.test))
    }

    pub fn is_innermost(&self) -> bool {
        self.cfg.loops[self.id].is_innermost
    }

    pub fn preheader(&self, graph: &Graph) -> Block {
        graph[self.header].preds[0]
    }

    /// The block with the back edge, if there is just one.
    pub fn latch(&self, graph: &Graph) -> Option<Block> {
        match graph[self.header].preds[..] {
            [_, latch] => Some(latch),
            _ => None,
        }
    }

    /// Whether every trip that is followed by another passes through `block`.
    pub fn always_passes(&self, graph: &Graph, block: Block) -> bool {
        graph[self.header].preds[1..].iter().all(|&latch| self.cfg.dominators.dominates(block, latch))
    }

    /// For each entry, by the profile.
    pub fn trips(&self) -> f32 {
        self.cfg.loops[self.id].trips
    }

    /// Trips for each run of the method.
    pub fn frequency(&self) -> f32 {
        self.cfg.frequency(self.header)
    }

    pub fn is_warm(&self) -> bool {
        self.reaches(WARM)
    }

    pub fn is_hot(&self) -> bool {
        self.reaches(HOT)
    }

    fn reaches(&self, heat: Heat) -> bool {
        self.trips() >= heat.trips_for_each_entry && self.frequency() >= heat.trips_for_each_call
    }

    /// The share of trips that run `block`.
    pub fn share(&self, block: Block) -> f32 {
        self.cfg.frequency(block) / self.frequency()
    }

    pub fn exit_test(&self, graph: &Graph, block: Block) -> Option<ExitTest> {
        let test = branch_test(graph, block)?;
        match graph[block].succs[..] {
            [stay, leave] if !self.contains(leave) => Some(ExitTest { test, stay, leave }),
            [leave, stay] if !self.contains(leave) => Some(ExitTest { test: test.negated(), stay, leave }),
            _ => None,
        }
    }

    /// The test just before the back edge.
    pub fn closing_test(&self, graph: &Graph) -> Option<ExitTest> {
        let [last] = graph[self.latch(graph)?].preds[..] else { return None };
        self.exit_test(graph, last)
    }

    /// Whether nothing that could be seen happens between this test and the next trip.
    pub fn ends_trip(&self, graph: &Graph, exit: &ExitTest) -> bool {
        let is_idle = |&node: &Node| graph.is_pure(node) || graph.op(node).is_mark();
        Some(exit.stay) == self.latch(graph) && graph[exit.stay].nodes.iter().all(is_idle)
    }

    /// Whether it branches only to leave.
    pub fn is_straight(&self, graph: &Graph) -> bool {
        self.blocks().iter().all(|&block| graph[block].succs.len() == 1 || self.exit_test(graph, block).is_some())
    }

    /// The blocks outside that blocks of the loop lead to. Each has one predecessor.
    pub fn exits(&self, graph: &Graph) -> SmallVec<[Block; 4]> {
        let successors = self.blocks().iter().flat_map(|&block| &graph[block].succs);
        successors.copied().filter(|&succ| !self.contains(succ)).collect()
    }

    /// About how many instructions it takes.
    pub fn size(&self, graph: &Graph) -> usize {
        self.nodes(graph).map(|node| size_of(graph, node)).sum::<usize>() + self.blocks().len().div_ceil(2)
    }

    /// Whether a call, an allocation or the like runs in at least this share of the trips.
    pub fn has_slow_node(&self, graph: &Graph, share: f32) -> bool {
        let is_slow = |&node: &Node| size_of(graph, node) >= SLOW;
        self.blocks().iter().any(|&block| self.share(block) >= share && graph[block].nodes.iter().any(is_slow))
    }

    /// Whether every trip has such a node.
    pub fn is_always_slow(&self, graph: &Graph) -> bool {
        let is_slow = |&node: &Node| size_of(graph, node) >= SLOW;
        self.blocks().iter().any(|&block| self.always_passes(graph, block) && graph[block].nodes.iter().any(is_slow))
    }

    pub fn poll(&self, graph: &Graph) -> Option<Node> {
        graph[self.header].nodes.iter().copied().find(|&node| graph.op(node) == Op::Poll)
    }
}

const SLOW: usize = 8;

pub fn size_of(graph: &Graph, node: Node) -> usize {
    match graph.op(node) {
        Op::Cast | Op::Anchor | Op::Checkpoint | Op::KeepAlive | Op::Publish | Op::Poll => 0,
        Op::Call(_) | Op::Atomic(..) | Op::Lock | Op::Unlock | Op::New { .. } | Op::NewArray { .. } => SLOW,
        Op::Binary(op) if op.is_division() => 4,
        Op::Store(mem) if mem.access == Access::Reference => 4,
        Op::Guard(..) | Op::IsSubtype => 2,
        _ => 1,
    }
}

/// The test that sends control to the block's first successor, if the block ends in a branch.
pub fn branch_test(graph: &Graph, block: Block) -> Option<Test> {
    let end = graph[block].end;
    let Op::Branch(cond) = graph.op(end) else { return None };
    Some(Test::made_by(graph, cond, end))
}

/// The test that holds on entering `block`, if a branch leads to it.
pub fn test_before(graph: &Graph, block: Block) -> Option<Test> {
    let [pred] = graph[block].preds[..] else { return None };
    branch_test(graph, pred).map(|test| if graph[pred].succs[0] == block { test } else { test.negated() })
}

/// Turns a guard that cannot fail into a mark for the casts that rely on it.
pub fn make_anchor(graph: &mut Graph, guard: Node) {
    graph.set_op(guard, Op::Anchor);
    graph.set_inputs(guard, &[]);
    graph.set_state(guard, None);
}

/// Gives the branch before `block` this probability of leading there.
pub fn set_probability(graph: &mut Graph, block: Block, probability: f32) {
    for succ in graph[graph[block].preds[0]].succs.clone() {
        graph[succ].probability = if succ == block { probability } else { 1.0 - probability };
    }
}

/// Ends the current block with a branch, and gives the blocks for true and for false.
pub fn fork(e: &mut Emitter, Test(cond, x, y): Test, probability: f32) -> [Block; 2] {
    e.graph.set_end(e.block, Op::Branch(cond), &[x, y]);
    [probability, 1.0 - probability].map(|probability| e.graph.add_successor(e.block, probability))
}

/// How likely a loop is to go on, if it makes this many trips on average.
pub fn repeat_probability(trips: f32) -> f32 {
    1.0 - 1.0 / trips.max(1.2)
}
