//! Does without the branch of a loop that merges two sorted arrays, whose ways both make a store and step some counters.
//!
//! If neither way would fail a check or leave the loop, selections pick what to store and the counters' next values.
//! Otherwise the trip takes the branch as before. So the new way needs no frame state.

use smallvec::SmallVec;

use super::tidy;
use crate::context::Context;
use crate::edit::copier::{Copier, jump_with};
use crate::emit::Test;
use crate::ir::*;

/// A branch that goes one way more often than this is left to the predictor.
const PREDICTABLE: f32 = 0.7;
const RARE_EXIT: f32 = 0.1;
const FAILED_GUARD: f32 = 1e-4;
const LEAST_TRIPS: f32 = 8.0;
/// For each way.
const MAX_ARITHMETIC: usize = 10;
const MAX_CHECKS: usize = 3;
const MAX_DEPTH: u32 = 8;

/// Says whether there was any such loop. It leaves duplicates for simplification.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for (id, _) in cfg.loops.iter().filter(|(_, data)| data.is_innermost && data.trips >= LEAST_TRIPS) {
        if let Some(fork) = cfg.blocks_of(id).iter().find_map(|&block| Fork::after(graph, cfg, id, block)) {
            fork.meld(graph);
            is_changed = true;
        }
    }
    if is_changed {
        *cfg = tidy::run(cx, graph);
    }
    is_changed
}

/// One of the two ways.
struct Way {
    /// In order, with the casts.
    arithmetic: SmallVec<[Node; 8]>,
    /// What must hold for it to reach the merge, and how often that fails.
    checks: SmallVec<[(Test, f32); 4]>,
    store: Node,
    last: Block,
}

impl Way {
    fn from(graph: &Graph, cfg: &Cfg, id: Loop, first: Block) -> Option<Self> {
        let mut way = Self { arithmetic: SmallVec::new(), checks: SmallVec::new(), store: Node::NONE, last: first };
        loop {
            let data = &graph[way.last];
            data.nodes.iter().try_for_each(|&node| way.add(graph, node))?;
            match (graph.op(data.end), &data.succs[..]) {
                (Op::Jump, &[next]) if graph[next].preds.len() > 1 => break,
                (Op::Branch(cond), &[then, otherwise]) => {
                    let test = Test::made_by(graph, cond, data.end);
                    let stays = cfg.contains(id, then);
                    let (test, stay, leave) =
                        if stays { (test, then, otherwise) } else { (test.negated(), otherwise, then) };
                    if cfg.contains(id, leave) || graph[leave].probability > RARE_EXIT {
                        return None;
                    }
                    way.checks.push((test, graph[leave].probability));
                    way.last = stay;
                }
                _ => return None,
            }
        }
        let work = way.arithmetic.iter().filter(|&&node| graph.op(node) != Op::Cast).count();
        (way.store != Node::NONE && work <= MAX_ARITHMETIC && way.checks.len() <= MAX_CHECKS).then_some(way)
    }

    /// `None` for a node that could not run on both ways.
    fn add(&mut self, graph: &Graph, node: Node) -> Option<()> {
        match graph.op(node) {
            Op::Checkpoint | Op::Anchor => {}
            Op::Guard(cond, _) => self.checks.push((Test::made_by(graph, cond, node), FAILED_GUARD)),
            Op::Store(mem) if mem.order == Order::Plain && is_data(mem.access.kind()) && self.store == Node::NONE => {
                self.store = node;
            }
            Op::Cast if graph.kind(node).is_integer() => self.arithmetic.push(node),
            Op::Unary(_) | Op::Binary(_) | Op::Vector(_) if graph.is_pure(node) => self.arithmetic.push(node),
            _ => return None,
        }
        Some(())
    }

    /// Repeats its arithmetic in `block`, without what its checks have shown of the results.
    fn foresee(&self, graph: &mut Graph, block: Block) -> Copier {
        let mut copier = Copier::default();
        for &node in &self.arithmetic {
            if graph.op(node) == Op::Cast {
                copier.insert(node, copier.get(graph.input(node, 0)));
            } else {
                let copy = copier.node(graph, node);
                graph.set_stamp(copy, Stamp::Any);
                graph.append(block, copy);
            }
        }
        copier
    }
}

fn is_data(kind: Kind) -> bool {
    kind.is_integer() || kind.is_floating() || matches!(kind, Kind::Vector(_))
}

/// Whether the value comes from elements of fixed arrays, and from no other load in the loop. What lies behind a pointer
/// may take so long to come that a guess pays. `None` if it does not, and else whether there is any element.
fn comes_from_elements(graph: &Graph, cfg: &Cfg, id: Loop, value: Node, depth: u32) -> Option<bool> {
    let is_fixed = |node: Node| graph.op(node).is_floating() || !cfg.contains(id, graph.block_of(node));
    match graph.op(value) {
        _ if is_fixed(value) => Some(false),
        Op::Phi if graph.block_of(value) == cfg.loops[id].header => Some(false),
        Op::Load(_) => is_fixed(graph.uncast(graph.input(value, 0))).then_some(true),
        Op::Cast => comes_from_elements(graph, cfg, id, graph.input(value, 0), depth),
        op if depth < MAX_DEPTH && (op == Op::Phi || graph.is_pure(value)) => {
            let mut inputs = graph.inputs(value).iter();
            inputs.try_fold(false, |any, &input| Some(any | comes_from_elements(graph, cfg, id, input, depth + 1)?))
        }
        _ => None,
    }
}

struct Fork {
    top: Block,
    test: Test,
    ways: [Way; 2],
    merge: Block,
}

impl Fork {
    fn after(graph: &Graph, cfg: &Cfg, id: Loop, top: Block) -> Option<Self> {
        let (Op::Branch(cond), &[then, otherwise]) = (graph.op(graph[top].end), &graph[top].succs[..]) else {
            return None;
        };
        let is_even =
            [then, otherwise].iter().all(|&way| cfg.contains(id, way) && graph[way].probability <= PREDICTABLE);
        let test @ Test(_, x, y) = Test::made_by(graph, cond, graph[top].end);
        if !is_even || !(comes_from_elements(graph, cfg, id, x, 0)? & comes_from_elements(graph, cfg, id, y, 0)?) {
            return None;
        }
        let ways = [Way::from(graph, cfg, id, then)?, Way::from(graph, cfg, id, otherwise)?];
        let [merge, other_merge] = ways.each_ref().map(|way| graph[way.last].succs[0]);
        let [one, other] = ways.each_ref().map(|way| (graph.op(way.store), graph.input(way.store, 0)));
        let [first, second] = ways.each_ref().map(|way| graph.jump_values(way.last));
        let can_choose = first.iter().zip(&second).all(|(&a, &b)| a == b || is_data(graph.kind(a)));
        let is_inside = merge == other_merge && merge != cfg.loops[id].header;
        (is_inside && one == other && can_choose).then_some(Self { top, test, ways, merge })
    }

    fn meld(&self, graph: &mut Graph) {
        let branching = graph.add_block();
        graph.move_end(self.top, branching);
        let copiers = self.ways.each_ref().map(|way| way.foresee(graph, self.top));
        let mut block = self.top;
        for (way, copier) in self.ways.iter().zip(&copiers) {
            for &(Test(cond, x, y), failing) in &way.checks {
                graph.set_end(block, Op::Branch(cond), &[copier.get(x), copier.get(y)]);
                let [passed, failed] = [1.0 - failing, failing].map(|chance| graph.add_successor(block, chance));
                graph.jump(failed, branching);
                block = passed;
            }
        }

        let operands = self.ways.each_ref().map(|way| SmallVec::from_slice(graph.inputs(way.store)));
        let values = self.ways.each_ref().map(|way| graph.jump_values(way.last));
        let mut chooser = Chooser { graph, block, test: self.test };
        let mut choose_each = |lists: [SmallVec<[Node; 8]>; 2]| -> SmallVec<[Node; 8]> {
            let pairs = lists[0].iter().zip(&lists[1]);
            pairs.map(|(&a, &b)| chooser.choose(copiers[0].get(a), copiers[1].get(b))).collect()
        };
        let (operands, values) = (choose_each(operands), choose_each(values));
        let store = graph.duplicate(self.ways[0].store);
        graph.set_inputs(store, &operands);
        graph.append(block, store);
        jump_with(graph, block, self.merge, &values);
    }
}

/// Makes selections in one block.
struct Chooser<'g> {
    graph: &'g mut Graph,
    block: Block,
    test: Test,
}

impl Chooser<'_> {
    fn add(&mut self, op: Op, kind: Kind, inputs: &[Node]) -> Node {
        let node = self.graph.add(op, kind, Stamp::Any, inputs);
        self.graph.append(self.block, node);
        node
    }

    fn choose(&mut self, then: Node, otherwise: Node) -> Node {
        let (kind, Test(cond, x, y)) = (self.graph.kind(then), self.test);
        match kind {
            _ if then == otherwise => then,
            Kind::Vector(_) => {
                let (ones, zeros) = (self.graph.long(-1), self.graph.long(0));
                let word = self.choose(ones, zeros);
                let mask = self.add(Op::Vector(VectorOp::Broadcast(layout::Primitive::Long)), kind, &[word]);
                let mut bitwise = |op, inputs: [Node; 2]| self.add(Op::Vector(VectorOp::Bitwise(op)), kind, &inputs);
                let parts = [bitwise(BitwiseOp::And, [then, mask]), bitwise(BitwiseOp::AndNot, [otherwise, mask])];
                bitwise(BitwiseOp::Or, parts)
            }
            // A back end may branch to select such numbers.
            Kind::Float | Kind::Double => {
                let reinterpret = Op::Unary(UnaryOp::Reinterpret);
                let [then, otherwise] =
                    [then, otherwise].map(|number| self.add(reinterpret, kind.as_integer(), &[number]));
                let bits = self.choose(then, otherwise);
                self.add(reinterpret, kind, &[bits])
            }
            _ => self.add(Op::Select(cond), kind, &[x, y, then, otherwise]),
        }
    }
}
