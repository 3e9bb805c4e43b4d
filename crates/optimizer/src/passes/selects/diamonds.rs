//! Turns a branch that only chooses between cheap values into selections.

use smallvec::SmallVec;

use super::ways::{BUDGET, Blocks, arm, is_unpredictable, move_work, work};
use crate::context::Context;
use crate::ir::*;

/// A branch whose two ways meet again, and do nothing that could not run on both.
pub struct Diamond {
    top: Block,
    cond: Cond,
    merge: Block,
    /// Of both ways.
    blocks: Blocks,
    /// What they cost.
    work: usize,
    /// The numbers of the two ways among the merge's predecessors.
    ways: [usize; 2],
}

impl Diamond {
    pub fn after(graph: &Graph, top: Block) -> Option<Self> {
        let Op::Branch(cond) = graph.op(graph[top].end) else { return None };
        let (then, merge) = arm(graph, graph[top].succs[0])?;
        let (otherwise, other_merge) = arm(graph, graph[top].succs[1])?;
        if merge != other_merge {
            return None;
        }
        let ways = [&then, &otherwise].map(|arm| graph.pred_index(merge, arm[arm.len() - 1]));
        let blocks: Blocks = then.into_iter().chain(otherwise).collect();
        Some(Self { top, cond, merge, work: work(graph, &blocks)?, blocks, ways })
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

    pub fn is_worth_converting(&self, graph: &Graph, cfg: &Cfg) -> bool {
        let choices = self.choices(graph);
        let is_free = match choices[..] {
            [] => self.work == 0,
            [phi] => self.work == 0 && self.is_one_instruction(graph, phi),
            _ => false,
        };
        let is_hard = is_unpredictable(graph, self.top) && !self.is_same_in_each_trip(graph, cfg);
        is_free || is_hard && self.is_cheap(graph) && !self.delays_an_object(graph, cfg)
    }

    /// Such a branch is guessed wrong at most once for each entry to its loop, and may be moved out of it.
    fn is_same_in_each_trip(&self, graph: &Graph, cfg: &Cfg) -> bool {
        let operands = graph.inputs(graph[self.top].end);
        let is_fixed = |id: Loop| operands.iter().all(|&it| !cfg.contains(id, graph.block_of(graph.uncast(it))));
        cfg.loop_of(self.top).is_some_and(|id| cfg.loops[id].trips >= 2.0 && is_fixed(id))
    }

    /// Whether it loads one of two objects, other than as the next step of a search. The code after it would wait for
    /// the selection, only to branch on what the object holds.
    fn delays_an_object(&self, graph: &Graph, cfg: &Cfg) -> bool {
        let is_loaded_here =
            |value: Node| matches!(graph.op(value), Op::Load(_)) && self.blocks.contains(&graph.block_of(value));
        let carried = cfg.loop_of(self.top).map_or(&[][..], |id| &graph[cfg.loops[id].header].phis);
        let is_carried = |phi: Node| carried.iter().flat_map(|&it| graph.inputs(it)).any(|&it| graph.uncast(it) == phi);
        let mut objects = self.choices(graph).into_iter().filter(|&phi| graph.kind(phi) == Kind::Ref);
        objects.any(|phi| self.values(graph, phi).into_iter().any(is_loaded_here) && !is_carried(phi))
    }

    fn is_cheap(&self, graph: &Graph) -> bool {
        let choices = self.choices(graph);
        self.work + choices.len() <= BUDGET && choices.iter().all(|&phi| !graph.kind(phi).has_lanes())
    }

    pub fn convert(&self, cx: &Context, graph: &mut Graph) {
        let Self { top, merge, ways: [kept, dropped], .. } = *self;
        self.blocks.iter().for_each(|&block| _ = move_work(graph, block, top));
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
