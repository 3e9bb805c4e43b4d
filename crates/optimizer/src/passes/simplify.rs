//! Folds and numbers values again, and removes the guards, branches, loads and stores that have become needless.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::tidy;
use crate::context::Context;
use crate::edit::rewrite::{Rewrite, disconnect, rewrite};
use crate::emit::{Emitter, KnownMemory, Test, Verdict};
use crate::ir::*;

/// How many phis before it a phi is compared with.
const TWIN_SEARCH_LIMIT: usize = 8;

/// Leaves the graph tidy, and `cfg` up to date.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) {
    let written = loop_writes(graph, cfg);
    let mut pass = Simplifier { cfg, written, memory: KnownMemory::default(), at_end: SecondaryMap::new() };
    rewrite(cx, graph, cfg, &mut pass);
    *cfg = tidy::run(cx, graph);
}

/// For each loop, what it may write.
fn loop_writes(graph: &Graph, cfg: &Cfg) -> Vec<SmallVec<[Alias; 4]>> {
    let mut written = vec![SmallVec::<[Alias; 4]>::new(); cfg.loops.len()];
    for &block in cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_some()) {
        for alias in graph[block].nodes.iter().map(|&node| graph.writes(node)).filter(|&it| it != Alias::IMMUTABLE) {
            for id in std::iter::successors(cfg.loop_of(block), |&id| cfg.loops[id].parent) {
                if written[id.index()].iter().any(|&known| known == alias || known == Alias::ANY) {
                    break;
                }
                written[id.index()].push(alias);
            }
        }
    }
    written
}

struct Simplifier<'a> {
    cfg: &'a Cfg,
    written: Vec<SmallVec<[Alias; 4]>>,
    memory: KnownMemory,
    at_end: SecondaryMap<Block, KnownMemory>,
}

impl Simplifier<'_> {
    /// Removes the phis that have one value, or the same values as another.
    fn merge_phis(e: &mut Emitter) {
        for phi in std::mem::take(&mut e.graph[e.block].phis) {
            e.graph.resolve_inputs(phi);
            let values = SmallVec::<[Node; 4]>::from_slice(e.graph.inputs(phi));
            let stamp = e.cx.both(e.merged_stamp(&values), e.graph.stamp(phi));
            let root = e.graph.uncast(values[0]);
            let is_twin = |&&other: &&Node| e.graph.inputs(other) == &values[..] && e.graph.stamp(other) == stamp;
            if values.iter().all(|&value| e.graph.uncast(value) == root) {
                let value = if values.iter().all(|&value| value == values[0]) { values[0] } else { root };
                let is_plain =
                    e.graph.op(value).is_floating() || e.cx.implies(e.graph.stamp(value), e.graph.stamp(phi));
                let value = if is_plain { value } else { e.cast_here(value, stamp) };
                e.graph.replace(phi, value);
            } else if let Some(&twin) = e.graph[e.block].phis.iter().rev().take(TWIN_SEARCH_LIMIT).find(is_twin) {
                e.graph.replace(phi, twin);
            } else {
                e.graph.set_stamp(phi, stamp);
                e.graph[e.block].phis.push(phi);
            }
        }
    }

    fn guard(e: &mut Emitter, node: Node, cond: Cond, speculation: Speculation) {
        match e.judge(Test::made_by(e.graph, cond, node)) {
            Verdict::Holds(anchor) => e.graph.replace(node, anchor),
            Verdict::Fails => {
                let end = e.graph.set_end(e.block, Op::Deoptimize(speculation), &[]);
                e.graph.set_state(end, e.graph.state(node));
            }
            Verdict::Open(test) => {
                e.graph.set_op(node, Op::Guard(test.0, speculation));
                e.graph.set_inputs(node, &[test.1, test.2]);
                e.graph.append(e.block, node);
                e.assume(test, node);
            }
        }
    }
}

impl Rewrite for Simplifier<'_> {
    fn enter(&mut self, e: &mut Emitter, forward: usize) {
        let preds = e.graph[e.block].preds.clone();
        self.memory = match preds[..forward] {
            [] => KnownMemory::default(),
            [pred] if e.graph[pred].succs.len() == 1 => std::mem::take(&mut self.at_end[pred]),
            [pred] => self.at_end[pred].clone(),
            _ => KnownMemory::default(),
        };
        if forward < preds.len() {
            let id = self.cfg.loop_at(e.block).expect("only a loop's header has back edges");
            self.written[id.index()].iter().for_each(|&alias| self.memory.forget(alias));
            return;
        }
        Self::merge_phis(e);
        if let [pred] = preds[..] {
            let end = e.graph[pred].end;
            if let Op::Branch(cond) = e.graph.op(end) {
                let test = Test::made_by(e.graph, cond, end);
                e.assume(if e.graph[pred].succs[0] == e.block { test } else { test.negated() }, Node::NONE);
            }
        } else if !preds.is_empty() {
            let incoming: SmallVec<[&KnownMemory; 4]> = preds.iter().map(|&pred| &self.at_end[pred]).collect();
            let repays_phis = self.cfg.loop_of(e.block).is_some() && preds.len() == 2;
            self.memory = e.merge_memory(&incoming, repays_phis);
        }
    }

    fn node(&mut self, e: &mut Emitter, node: Node) {
        let replacement = match e.graph.op(node) {
            Op::Guard(cond, speculation) => return Self::guard(e, node, cond, speculation),
            Op::Load(mem) => {
                let address = [e.graph.input(node, 0), e.graph.input(node, 1)];
                e.load(&mut self.memory, (mem, e.graph.kind(node), e.graph.stamp(node)), address, Some(node))
            }
            Op::Store(mem) => {
                let operands = [0, 1, 2].map(|index| e.graph.input(node, index));
                if e.note_store(&mut self.memory, mem, operands) {
                    e.graph.append(e.block, node);
                }
                return;
            }
            Op::Binary(_) => e.revalue(node),
            _ if e.graph.is_pure(node) => e.revalue(node),
            _ => {
                self.memory.forget(e.graph.writes(node));
                return e.graph.append(e.block, node);
            }
        };
        if replacement != node {
            e.graph.replace(node, replacement);
        }
    }

    fn after_end(&mut self, e: &mut Emitter) {
        let (block, end) = (e.block, e.graph[e.block].end);
        self.at_end[block] = std::mem::take(&mut self.memory);
        let taken = match e.graph.op(end) {
            Op::Branch(cond) => {
                let test = e.simplify_test(Test::made_by(e.graph, cond, end));
                e.graph.set_op(end, Op::Branch(test.0));
                e.graph.set_inputs(end, &[test.1, test.2]);
                e.decide(test).map(|holds| usize::from(!holds))
            }
            Op::Switch(cases) => e.graph.as_constant(e.graph.uncast(e.graph.input(end, 0))).map(|key| {
                let case = e.graph.switches[cases].iter().find(|case| i64::from(case.0) == key);
                case.map_or(e.graph[block].succs.len() - 1, |case| case.1 as usize)
            }),
            _ => None,
        };
        if let Some(taken) = taken {
            let mut others = std::mem::take(&mut e.graph[block].succs);
            e.graph[block].succs.push(others.remove(taken));
            disconnect(e.graph, block, &others);
            e.graph.set_end(block, Op::Jump, &[]);
        }
    }
}
