//! Runs an inner loop for several trips of its outer loop at once, where it would otherwise wait for its own sum.
//!
//! Java fixes the order of a floating-point sum, so a dot product takes one addition's latency for each term. But the
//! sums of the next rows are independent. One trip of the outer loop computes those too and keeps them in phis, and the
//! next trips skip the inner loop, or the part of it that is done. No frame state names what is kept, so deoptimization just drops it.
//!
//! The inner loop has no effect, so running it early cannot be seen. The checks of the later trips are speculations.

mod plan;

use hashbrown::HashMap;
use smallvec::SmallVec;

use self::plan::{Ending, Step};
pub use self::plan::{Plan, is_nest_of_sums};
use super::body::{Body, fork, test_before};
use super::entry::Entry;
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, Values, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// Says whether it could. The graph needs tidying afterwards.
pub fn run(e: &mut Emitter, plan: &Plan) -> bool {
    let (header, mut entry) = (plan.inner.header, Entry::of(e.graph, &plan.inner));
    let (Some(speculation), Some(trip_state)) = (entry.speculation(e, Reason::LaterTrips), entry.header_state()) else {
        return false;
    };
    let state = entry.state(e.graph);
    let results = plan.results(e.graph);
    let (exit, after) = match plan.ending {
        Ending::Together { exit, .. } => (exit, cut_off(e.graph, exit)),
        Ending::Apart => put_copy_behind(e.graph, &plan.inner),
    };
    let kept = Kept::new(e.graph, plan, &results);

    let (preheader, _) = detach(e.graph, header);
    e.block = preheader;
    let [computing, reusing] = fork(e, Test(Cond::Eq, kept.left, Node::ZERO), 1.0 / plan.factor as f32);
    e.block = computing;
    let mut trips = Trips { e, plan, speculation, state, later: Vec::new() };
    trips.approach();
    trips.state = trip_state;
    trips.join_loop(exit);
    let later = trips.later;

    attach(e.graph, computing, header, &[]);
    e.block = reusing;
    kept.merge(e, plan, [exit, after], &results, &later);
    true
}

/// Takes away the jump of a closed loop's exit, and gives the block that it led to.
fn cut_off(graph: &mut Graph, exit: Block) -> Block {
    let merge = graph[exit].succs.pop().expect("a jump");
    graph.remove_pred(merge, graph.pred_index(merge, exit));
    merge
}

/// Has a copy of the loop lead to the code after it. Gives the block that the loop itself now leaves to, and the one
/// that enters the copy, with a phi for each of the header's. No edge leads from the one to the other yet.
fn put_copy_behind(graph: &mut Graph, body: &Body) -> (Block, Block) {
    let [entry, header] = [(); 2].map(|()| block_like(graph, body.header));
    jump_with(graph, entry, header, &graph[entry].phis.clone());
    let mut copier = Copier::entering(graph, body.header, &graph[header].phis);
    let latch = copier.trip(graph, body, header, Node::NONE, true);
    jump_with(graph, latch, header, &copier.phi_inputs(graph, body.header, 1));

    let left = graph.add_block();
    for exit in body.exits(graph) {
        cut_off(graph, exit);
        graph.jump(exit, left);
    }
    (left, entry)
}

struct Trips<'t, 'a> {
    e: &'t mut Emitter<'a>,
    plan: &'t Plan<'t>,
    speculation: Speculation,
    /// Where the present trip goes on if a later one would fail a check.
    state: State,
    /// The values of each later trip.
    later: Vec<Copier>,
}

impl Trips<'_, '_> {
    fn require(&mut self, Test(cond, x, y): Test) -> Node {
        let guard = self.e.effect(Op::Guard(cond, self.speculation), &[x, y]);
        self.e.graph.set_state(guard, Some(self.state));
        guard
    }

    /// Takes the later trips up to the inner loop.
    fn approach(&mut self) {
        let plan = self.plan;
        for _ in 1..plan.factor {
            let inductions = self.next_inductions();
            self.later.push(inductions);
        }
        for &step in &plan.approach {
            match step {
                Step::Node(node) => self.repeat(node),
                Step::Branch(test) => self.require_in_later(test),
            }
        }
        if let Ending::Together { own_limit: Some(limit), .. } = plan.ending {
            for trip in 0..self.later.len() {
                self.require(Test(Cond::Eq, self.later[trip].get(limit), limit));
            }
        }
    }

    /// Past the end of the outer loop, its last trip is repeated. Such results are never used.
    fn next_inductions(&mut self) -> Copier {
        let (first, e) = (Copier::default(), &mut *self.e);
        let (before, Test(cond, x, y)) = (self.later.last().unwrap_or(&first), self.plan.goes_on);
        let [x, y] = [x, y].map(|operand| match e.graph.uncast(operand) {
            sum if matches!(e.graph.op(sum), Op::Binary(_)) && !self.plan.outer.is_invariant(e.graph, sum) => {
                let terms = [0, 1].map(|index| before.get(e.graph.uncast(e.graph.input(sum, index))));
                e.pin(e.graph.op(sum), e.graph.kind(sum), Stamp::Any, &terms)
            }
            term => before.get(term),
        });
        let mut next = Copier::default();
        for &(phi, ref motion) in &self.plan.inductions.0 {
            let step = motion.step.emit(e);
            let stepped = e.binary(BinaryOp::Add, before.get(phi), step);
            let chosen = e.select(Test(cond, x, y), stepped, before.get(phi));
            // The loop may be known to end sooner in another way, and checks may have gone for that.
            let (least, most) = e.graph.range(phi);
            let raised = e.binary_with(BinaryOp::Max, chosen, least);
            next.insert(phi, e.binary_with(BinaryOp::Min, raised, most));
        }
        next
    }

    fn require_in_later(&mut self, Test(cond, x, y): Test) {
        for trip in 0..self.later.len() {
            if self.plan.varies(self.e.graph, x) || self.plan.varies(self.e.graph, y) {
                self.require(Test(cond, self.later[trip].get(x), self.later[trip].get(y)));
            }
        }
    }

    /// Appends what the node is in each later trip, where that is something else.
    fn repeat(&mut self, node: Node) {
        let (op, kind, stamp) = (self.e.graph.op(node), self.e.graph.kind(node), self.e.graph.stamp(node));
        let varies = self.plan.varies(self.e.graph, node);
        for trip in 0..self.later.len() {
            let inputs: Values = self.e.graph.inputs(node).iter().map(|&input| self.later[trip].get(input)).collect();
            for &rival in self.plan.rivals.get(&node).into_iter().flatten() {
                self.require(Test(Cond::Ne, inputs[0], rival));
            }
            let copy = match op {
                Op::Anchor => self.e.effect(op, &[]),
                Op::Cast if inputs[..] != *self.e.graph.inputs(node) => self.e.pin(op, kind, stamp, &inputs),
                _ if !varies => continue,
                Op::Guard(cond, _) => self.require(Test(cond, inputs[0], inputs[1])),
                _ => self.e.pin(op, kind, stamp, &inputs),
            };
            self.later[trip].insert(node, copy);
        }
    }

    /// Puts the later trips' work into the inner loop.
    fn join_loop(&mut self, exit: Block) {
        let (inner, graph) = (self.plan.inner, &mut *self.e.graph);
        let phis = inner.blocks().iter().flat_map(|&block| &graph[block].phis);
        let sums: Values = phis.copied().filter(|&phi| self.plan.varies(graph, phi)).collect();
        for trip in &mut self.later {
            for &sum in &sums {
                trip.insert(sum, graph.add_phi(graph.block_of(sum), graph.kind(sum), graph.stamp(sum), &[]));
            }
        }
        for &block in inner.blocks() {
            self.e.block = block;
            let nodes = std::mem::take(&mut self.e.graph[block].nodes);
            if let (Ending::Apart, Some(stays)) = (self.plan.ending, test_before(self.e.graph, block)) {
                self.leave_with_later(stays, exit);
            }
            for node in nodes {
                self.e.graph.append(self.e.block, node);
                self.repeat(node);
            }
        }
        for trip in &self.later {
            for &sum in &sums {
                let inputs: Values = self.e.graph.inputs(sum).iter().map(|&input| trip.get(input)).collect();
                self.e.graph.set_inputs(trip.get(sum), &inputs);
            }
        }
    }

    /// Starts the current block, which is still empty, with the later trip's own test for staying.
    fn leave_with_later(&mut self, Test(cond, x, y): Test, exit: Block) {
        if self.plan.varies(self.e.graph, x) || self.plan.varies(self.e.graph, y) {
            let (block, end) = (self.e.block, self.e.graph.add_block());
            self.e.graph.move_end(block, end);
            let probability = self.e.graph[block].probability;
            let [stay, leave] = fork(self.e, Test(cond, self.later[0].get(x), self.later[0].get(y)), probability);
            self.e.graph.jump(leave, exit);
            self.e.graph.move_end(end, stay);
            self.e.block = stay;
        }
    }
}

/// The phis of the outer loop that hold results for its next trips.
struct Kept {
    /// For how many trips they do.
    left: Node,
    /// For each result of the inner loop, that of the next trip first. One serves if it is the same in all.
    queues: Vec<SmallVec<[Node; 3]>>,
}

impl Kept {
    fn new(graph: &mut Graph, plan: &Plan, results: &[Node]) -> Self {
        let phi = |graph: &mut Graph, kind: Kind| {
            let zero = graph.zero(kind);
            graph.add_phi(plan.outer.header, kind, Stamp::Any, &[zero])
        };
        let left = phi(graph, Kind::Int);
        let queue = |&result: &Node| {
            let length = if plan.varies(graph, result) { plan.factor - 1 } else { 1 };
            (0..length).map(|_| phi(graph, graph.kind(result))).collect()
        };
        Self { left, queues: results.iter().map(queue).collect() }
    }

    /// Joins the current block, which takes the results from the queues, with the inner loop's exit.
    fn merge(&self, e: &mut Emitter, plan: &Plan, [exit, after]: [Block; 2], results: &[Node], later: &[Copier]) {
        let joined = e.graph.add_block();
        let one_less = e.binary_with(BinaryOp::Sub, self.left, 1);
        let graph = &mut *e.graph;
        graph.jump(exit, joined);
        graph.jump(e.block, joined);

        let all = graph.int(later.len() as i32);
        let mut either =
            |computed: Node, reused: Node| graph.add_phi(joined, graph.kind(computed), Stamp::Any, &[computed, reused]);
        let mut carried = vec![(self.left, either(all, one_less))];
        let mut present = Values::new();
        for (&result, queue) in results.iter().zip(&self.queues) {
            present.push(either(result, queue[0]));
            for (index, &phi) in queue.iter().enumerate() {
                carried.push((phi, either(later[index].get(result), *queue.get(index + 1).unwrap_or(&phi))));
            }
        }
        jump_with(graph, joined, after, &present);

        let (latch, cfg) = (plan.outer.latch(graph).expect("one latch"), Cfg::new(graph));
        for (phi, value) in carried {
            let mut known = HashMap::from([(joined, value), (plan.outer.header, phi)]);
            let at_latch = value_after(graph, &cfg, latch, &mut known);
            graph.push_input(phi, at_latch);
        }
    }
}

/// What a variable holds at the end of `block`, if only the `known` blocks set it.
fn value_after(graph: &mut Graph, cfg: &Cfg, block: Block, known: &mut HashMap<Block, Node>) -> Node {
    if let Some(&value) = known.get(&block) {
        return value;
    }
    let ways_in = if cfg.loop_at(block).is_some() { 1 } else { graph[block].preds.len() };
    let values: Values = (0..ways_in).map(|way| value_after(graph, cfg, graph[block].preds[way], known)).collect();
    let is_same = values.iter().all(|&value| value == values[0]);
    let value = if is_same { values[0] } else { graph.add_phi(block, graph.kind(values[0]), Stamp::Any, &values) };
    known.insert(block, value);
    value
}
