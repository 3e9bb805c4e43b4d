//! Turns branches that only choose between cheap values into selections, where they would be hard to predict.

use smallvec::SmallVec;

use super::tidy;
use crate::context::Context;
use crate::edit::copier::jump_with;
use crate::ir::*;

/// A branch that goes one way more often than this is left to the predictor.
const PREDICTABLE: f32 = 0.92;
/// How many instructions may run in vain, the selections included.
const BUDGET: usize = 6;

/// Leaves the graph tidy, and says whether it changed.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for &block in cfg.order.iter().rev() {
        let second = separate_short_circuit(graph, block);
        is_changed |= second.is_some();
        for top in second.into_iter().chain([block]) {
            if let Some(diamond) = Diamond::after(graph, top).filter(|diamond| diamond.is_worth_converting(graph)) {
                diamond.convert(cx, graph);
                is_changed = true;
            }
        }
    }
    if is_changed {
        *cfg = tidy::run(cx, graph);
    }
    is_changed
}

/// What running a node on both ways costs; `None` if that is not allowed.
fn cost(graph: &Graph, node: Node) -> Option<usize> {
    match graph.op(node) {
        Op::Checkpoint => Some(0),
        Op::Binary(op) if op.is_division() => None,
        Op::Unary(UnaryOp::Sqrt) => None,
        Op::Binary(_) | Op::Unary(_) | Op::Select(_) => Some(1),
        _ => None,
    }
}

/// The blocks from `first` on that have one way in and one out, and the merge after them.
fn arm(graph: &Graph, first: Block) -> Option<(SmallVec<[Block; 2]>, Block)> {
    let (mut blocks, mut next) = (SmallVec::new(), first);
    while graph[next].preds.len() == 1 {
        let [succ] = graph[next].succs[..] else { return None };
        if !graph[next].phis.is_empty() {
            return None;
        }
        blocks.push(std::mem::replace(&mut next, succ));
    }
    Some((blocks, next))
}

fn is_unpredictable(graph: &Graph, branch: Block) -> bool {
    (1.0 - PREDICTABLE..=PREDICTABLE).contains(&graph[graph[branch].succs[0]].probability)
}

/// In `if (a || b) count++`, both tests lead to one block, so neither starts a diamond. If that block is cheap, this
/// moves its work before the first test and takes it out of the way. Gives the block of the second test.
fn separate_short_circuit(graph: &mut Graph, top: Block) -> Option<Block> {
    let ways = |block: Block| match (graph.op(graph[block].end), &graph[block].succs[..]) {
        (Op::Branch(_), &[one, other]) if is_unpredictable(graph, block) => Some([[one, other], [other, one]]),
        _ => None,
    };
    let work = |blocks: &[Block]| {
        blocks.iter().flat_map(|&block| &graph[block].nodes).map(|&node| cost(graph, node)).sum::<Option<usize>>()
    };
    let (second, shared, last) = ways(top)?.into_iter().find_map(|[direct, second]| {
        let (before, shared) = arm(graph, direct)?;
        let is_plain = graph[shared].preds.len() == 2 && graph[shared].phis.is_empty() && graph[second].phis.is_empty();
        let [merge] = graph[shared].succs[..] else { return None };
        ways(second).filter(|_| is_plain)?.into_iter().find_map(|[also, other]| {
            let ((between, same), (rest, end)) = (arm(graph, also)?, arm(graph, other)?);
            let total = work(&before)? + work(&between)? + work(&rest)? + work(&[second, shared])?;
            let is_cheap = total + graph[merge].phis.len().min(2) * 2 <= BUDGET;
            (same == shared && end == merge && is_cheap).then(|| (second, shared, between[between.len() - 1]))
        })
    })?;
    for node in std::mem::take(&mut graph[shared].nodes) {
        if graph.op(node) != Op::Checkpoint {
            graph.append(top, node);
        }
    }
    let (merge, values) = (graph[shared].succs[0], graph.jump_values(shared));
    graph.remove_pred(shared, graph.pred_index(shared, last));
    graph[last].succs.clear();
    jump_with(graph, last, merge, &values);
    Some(second)
}

/// A branch whose two ways meet again, and do nothing that could not run on both.
struct Diamond {
    top: Block,
    cond: Cond,
    merge: Block,
    /// Of both ways.
    nodes: SmallVec<[Node; 8]>,
    /// What they cost.
    work: usize,
    /// The numbers of the two ways among the merge's predecessors.
    ways: [usize; 2],
}

impl Diamond {
    fn after(graph: &Graph, top: Block) -> Option<Self> {
        let Op::Branch(cond) = graph.op(graph[top].end) else { return None };
        let (then, merge) = arm(graph, graph[top].succs[0])?;
        let (otherwise, other_merge) = arm(graph, graph[top].succs[1])?;
        if merge != other_merge {
            return None;
        }
        let nodes: SmallVec<_> = then.iter().chain(&otherwise).flat_map(|&arm| &graph[arm].nodes).copied().collect();
        let work = nodes.iter().map(|&node| cost(graph, node)).sum::<Option<usize>>()?;
        let ways = [&then, &otherwise].map(|arm| graph.pred_index(merge, arm[arm.len() - 1]));
        Some(Self { top, cond, merge, nodes, work, ways })
    }

    /// What a phi of the merge takes if the test holds, and if not.
    fn values(&self, graph: &Graph, phi: Node) -> [Node; 2] {
        self.ways.map(|way| graph.resolve(graph.input(phi, way)))
    }

    /// The phis that need a selection.
    fn choices(&self, graph: &Graph) -> SmallVec<[Node; 4]> {
        let differs = |&phi: &Node| matches!(self.values(graph, phi), [a, b] if a != b);
        graph[self.merge].phis.iter().copied().filter(differs).collect()
    }

    /// Whether the phi is the test's own outcome, or the minimum or maximum of its operands.
    fn is_one_instruction(&self, graph: &Graph, phi: Node) -> bool {
        let [a, b] = self.values(graph, phi);
        let operands = [0, 1].map(|index| graph.resolve(graph.input(graph[self.top].end, index)));
        let is_truth = [a, b].iter().all(|&value| value == Node::ZERO || value == Node::ONE);
        let is_ordering = matches!(self.cond, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge);
        is_truth || is_ordering && (operands == [a, b] || operands == [b, a])
    }

    fn is_worth_converting(&self, graph: &Graph) -> bool {
        let choices = self.choices(graph);
        let is_free = match choices[..] {
            [] => self.work == 0,
            [phi] => self.work == 0 && self.is_one_instruction(graph, phi),
            _ => false,
        };
        let is_cheap = self.work + choices.len() <= BUDGET && choices.iter().all(|&phi| !graph.kind(phi).has_lanes());
        is_free || is_unpredictable(graph, self.top) && is_cheap
    }

    fn convert(&self, cx: &Context, graph: &mut Graph) {
        let Self { top, merge, ways: [kept, dropped], .. } = *self;
        for &node in &self.nodes {
            if graph.op(node) != Op::Checkpoint {
                graph.append(top, node);
            }
        }
        let [x, y] = [0, 1].map(|index| graph.input(graph[top].end, index));
        for phi in self.choices(graph) {
            let [a, b] = self.values(graph, phi);
            let stamp = cx.any_of([a, b].map(|value| (value != Node::NULL).then(|| graph.stamp(value))));
            let select = graph.add(Op::Select(self.cond), graph.kind(phi), stamp, &[x, y, a, b]);
            graph.append(top, select);
            graph.inputs_mut(phi)[kept] = select;
        }
        graph[merge].preds[kept] = top;
        graph.remove_pred(merge, dropped);
        graph[top].succs = SmallVec::from_slice(&[merge]);
        graph.set_end(top, Op::Jump, &[]);
    }
}
