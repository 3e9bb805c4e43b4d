//! Copies the code after a merge into its ways in, where they bring new objects that are too unlike to merge by fields.
//!
//! `ok ? new Ok(x) : new Failed(code)`, followed by a `switch` on the class, then needs neither the objects nor the
//! test. What is copied is the *tail*: all code in which the phi of the objects is live.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::tidy;
use crate::context::Context;
use crate::edit::closing::{self, Regions};
use crate::edit::copier::Copier;
use crate::edit::escapes::count_escapes;
use crate::ir::*;

/// Each costs a few walks of the graph.
const MOST_ATTEMPTS: usize = 6;
/// An allocation that runs less often than this for each call of the method is left alone.
const LEAST_FREQUENCY: f32 = 0.05;
/// How many nodes may be copied for one phi, if that saves an allocation in each call.
const NODES_PER_ALLOCATION: f32 = 120.0;
const MOST_NODES: f32 = 500.0;

/// Says whether it copied anything. Leaves the graph tidy, and `cfg` up to date.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let (mut tried, mut is_changed) = (Vec::new(), false);
    while tried.len() < MOST_ATTEMPTS
        && let Some(candidate) = best_candidate(graph, cfg, &tried)
    {
        tried.push(candidate.phi);
        if let Some(tail) = Tail::of(graph, cfg, &candidate) {
            tail.duplicate(graph, &candidate);
            *cfg = tidy::run(cx, graph);
            is_changed = true;
        }
    }
    is_changed
}

struct Candidate {
    phi: Node,
    /// The predecessors that bring an object which only the phi needs.
    ways: Vec<Block>,
    /// Allocations for each call.
    saved: f32,
}

fn is_new(graph: &Graph, node: Node) -> bool {
    matches!(graph.op(graph.uncast(node)), Op::New { .. } | Op::Value(_))
}

fn best_candidate(graph: &Graph, cfg: &Cfg, tried: &[Node]) -> Option<Candidate> {
    let is_busy_merge = |&&block: &&Block| cfg.frequency(block) >= LEAST_FREQUENCY && cfg.loop_at(block).is_none();
    let takes_new_object =
        |&phi: &Node| graph.kind(phi) == Kind::Ref && graph.inputs(phi).iter().any(|&input| is_new(graph, input));
    let phis = cfg.order.iter().filter(is_busy_merge).flat_map(|&block| &graph[block].phis).copied();
    let phis: Vec<Node> = phis.filter(takes_new_object).filter(|phi| !tried.contains(phi)).collect();
    if phis.is_empty() {
        return None;
    }
    let escapes = count_escapes(graph, cfg, |node, index| match graph.op(node) {
        Op::Cast | Op::HubOf | Op::HeapCopy | Op::Publish | Op::KeepAlive | Op::Load(_) | Op::Store(_) => index == 0,
        _ => false,
    });
    let candidates = phis.into_iter().map(|phi| Candidate::of(graph, cfg, &escapes, phi));
    candidates.filter(|candidate| candidate.saved >= LEAST_FREQUENCY).max_by(|a, b| a.saved.total_cmp(&b.saved))
}

impl Candidate {
    fn of(graph: &Graph, cfg: &Cfg, escapes: &SecondaryMap<Node, f32>, phi: Node) -> Self {
        let merge = graph.block_of(phi);
        let mut ways = Vec::new();
        for (&input, &pred) in graph.inputs(phi).iter().zip(&graph[merge].preds) {
            // Entering the phi counts as one escape.
            if is_new(graph, input) && escapes[graph.uncast(input)] < 1.2 * cfg.frequency(pred) {
                ways.push(pred);
            }
        }
        let allocations: f32 = ways.iter().map(|&way| cfg.frequency(way)).sum();
        let share_that_stays = 1.0 - 2.0 * escapes[phi] / cfg.frequency(merge);
        Self { phi, ways, saved: share_that_stays * allocations }
    }
}

struct Tail {
    /// In order, the merge first.
    blocks: Vec<Block>,
    members: EntitySet<Block>,
    /// The blocks that the tail ends in, each with how many of its nodes belong to it.
    cuts: Vec<(Block, usize)>,
}

impl Regions for Tail {
    type Id = ();

    fn left(&self, _: &Cfg, from: Block, to: Block) -> Option<()> {
        (self.members.contains(from) && !self.members.contains(to)).then_some(())
    }

    fn contains(&self, _: &Cfg, (): (), block: Block) -> bool {
        self.members.contains(block)
    }
}

fn mentions(graph: &Graph, node: Node, phi: Node) -> bool {
    let is_phi = |value: Node| graph.uncast(value) == phi;
    let is_input = graph.inputs(node).iter().any(|&input| is_phi(input));
    is_input || graph.state(node).is_some_and(|state| graph.any_state_value(state, is_phi))
}

impl Tail {
    /// `None` if it is too long, or holds what cannot be copied.
    fn of(graph: &Graph, cfg: &Cfg, candidate: &Candidate) -> Option<Self> {
        let (phi, merge) = (candidate.phi, graph.block_of(candidate.phi));
        let copies = candidate.ways.len().min(graph[merge].preds.len() - 1) as f32;
        let budget = (NODES_PER_ALLOCATION * candidate.saved).min(MOST_NODES);
        let mut room = (budget / copies) as usize;
        let mut tail = Self { blocks: Vec::new(), members: EntitySet::new(), cuts: Vec::new() };
        let later = cfg.order[cfg.position(merge) as usize..].iter().rev();
        for &block in later.filter(|&&block| cfg.dominators.dominates(merge, block)) {
            let data = &graph[block];
            let passes_it_on = |&succ: &Block| {
                let index = graph.pred_index(succ, block);
                graph[succ].phis.iter().any(|&other| graph.uncast(graph.input(other, index)) == phi)
            };
            let is_live_at_end = mentions(graph, data.end, phi)
                || data.succs.iter().any(|succ| tail.members.contains(*succ) || passes_it_on(succ));
            let length = if is_live_at_end {
                data.nodes.len()
            } else {
                let Some(last) = data.nodes.iter().rposition(|&node| mentions(graph, node, phi)) else { continue };
                // The code after the tail needs a state of its own.
                let restart = (last + 1..data.nodes.len()).find(|&at| graph.op(data.nodes[at]) == Op::Checkpoint);
                tail.cuts.extend(restart.map(|at| (block, at)));
                restart.unwrap_or(data.nodes.len())
            };
            if cfg.loop_at(block).is_some() || graph.op(data.end) == Op::Catch {
                return None;
            }
            let is_code = |node: &&Node| !matches!(graph.op(**node), Op::Checkpoint | Op::Cast | Op::Anchor);
            room = room.checked_sub(1 + data.nodes[..length].iter().filter(is_code).count())?;
            tail.members.insert(block);
            tail.blocks.push(block);
        }
        tail.blocks.reverse();
        (tail.blocks.first() == Some(&merge)).then_some(tail)
    }

    /// Makes every way out of the tail a jump to a block that has no other way in.
    fn isolate(&mut self, graph: &mut Graph) {
        let cut = |graph: &mut Graph, block: Block, at: usize| {
            let rest = graph.add_block();
            let nodes: Vec<Node> = graph[block].nodes.drain(at..).collect();
            nodes.into_iter().for_each(|node| graph.append(rest, node));
            graph.move_end(block, rest);
            graph.jump(block, rest);
        };
        for block in self.blocks.clone() {
            let succs = graph[block].succs.clone();
            match (self.cuts.iter().find(|cut| cut.0 == block), &succs[..]) {
                (Some(&(_, at)), _) => cut(graph, block, at),
                (None, &[succ]) if !self.members.contains(succ) => cut(graph, block, graph[block].nodes.len()),
                _ => {
                    for &arm in &succs {
                        if self.members.insert(arm) {
                            cut(graph, arm, 0);
                            self.blocks.push(arm);
                        }
                    }
                }
            }
        }
    }

    fn duplicate(mut self, graph: &mut Graph, candidate: &Candidate) {
        let merge = self.blocks[0];
        self.isolate(graph);
        let cfg = Cfg::new(graph);
        closing::close(graph, &cfg, &self, cfg.position(merge));
        for &way in &candidate.ways {
            if graph[merge].preds.len() > 1 {
                self.copy_for(graph, way);
            }
        }
    }

    fn copy_for(&self, graph: &mut Graph, way: Block) {
        let (merge, mut copier) = (self.blocks[0], Copier::default());
        let mut copies = SecondaryMap::<Block, Block>::new();
        self.blocks.iter().for_each(|&block| copies[block] = graph.add_block());
        let index = graph.pred_index(merge, way);
        for &block in &self.blocks {
            let copy = copies[block];
            graph[copy].probability = graph[block].probability;
            for phi in graph[block].phis.clone() {
                let phi = copier.node(graph, phi);
                if block == merge {
                    graph.set_inputs(phi, &[graph.input(phi, index)]);
                }
                graph.set_block(phi, copy);
                graph[copy].phis.push(phi);
            }
            // A value's state may name the value itself, and its neighbours.
            for node in graph[block].nodes.clone() {
                let duplicate = graph.duplicate(node);
                copier.insert(node, duplicate);
                graph.append(copy, duplicate);
            }
            graph[copy].nodes.clone().into_iter().for_each(|node| copier.connect(graph, node));
            if block != merge {
                graph[copy].preds = graph[block].preds.iter().map(|&pred| copies[pred]).collect();
            }
            if graph[block].succs.iter().all(|&succ| self.members.contains(succ)) {
                graph[copy].end = copier.node(graph, graph[block].end);
                graph.set_block(graph[copy].end, copy);
                graph[copy].succs = graph[block].succs.iter().map(|&succ| copies[succ]).collect();
            } else {
                copier.leave(graph, copy, block);
            }
        }
        graph.remove_pred(merge, index);
        graph[way].succs.clear();
        graph.add_edge(way, copies[merge]);
    }
}
