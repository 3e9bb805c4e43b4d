//! Takes the rare calls out of a hot loop, such as the one that grows a list, so that the other passes see a quiet loop.
//!
//! The way to such a call becomes an exit. It goes on in a copy of the rest of the trip, and then enters the loop anew.
//! What the call may change is thus loaded and checked once after it, and not in every trip.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::body::Body;
use super::entry::Entry;
use super::inductions::{Inductions, Motion};
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, Values, block_like, jump_with};
use crate::ir::*;
use crate::linear::Linear;

/// All detours together may take this share of the trips.
const RARE: f32 = 0.06;
/// A loop that makes fewer trips for each entry does not repay the copy.
const LEAST_TRIPS: f32 = 40.0;
/// Each find costs a search its start and one step that it makes twice.
const RARE_FIND: f32 = 0.01;
const LEAST_MASKED_TRIPS: f32 = 8.0;

/// The blocks with which the detours begin. `is_eager` is for tests, whose loops are short.
pub fn find(graph: &Graph, body: &Body, is_eager: bool) -> Vec<Block> {
    let finders = [before_calls, before_masked_tails, before_rare_finds];
    finders.iter().map(|find| find(graph, body, is_eager)).find(|starts| !starts.is_empty()).unwrap_or_default()
}

/// A loop that looks for the best element, or for a few, is a plain search between its finds, and vectors can do that.
fn before_rare_finds(graph: &Graph, body: &Body, is_eager: bool) -> Vec<Block> {
    let (rare, is_long) =
        if is_eager { (0.3, true) } else { (RARE_FIND, body.is_hot() && body.trips() >= 2.0 / RARE_FIND) };
    if !is_long || !body.is_innermost() || body.latch(graph).is_none() || !Entry::of(graph, body).has_state() {
        return Vec::new();
    }
    let (usual, seldom): (Vec<Block>, Vec<Block>) = body.blocks().iter().partition(|&&block| body.share(block) > rare);
    let is_start = |&block: &Block| matches!(graph[block].preds[..], [pred] if usual.contains(&pred));
    let starts: Vec<Block> = seldom.into_iter().filter(is_start).collect();
    let nodes = || usual.iter().flat_map(|&block| &graph[block].nodes).copied();
    let only_looks = |node: Node| match graph.op(node) {
        Op::Load(mem) => mem.is_plain() && (mem.access != Access::Reference || !moves(graph, body, node)),
        op => graph.is_pure(node) || op.is_mark() || matches!(op, Op::Guard(..) | Op::Poll),
    };
    let reads_array = nodes().any(|node| matches!(graph.op(node), Op::Load(_)) && moves(graph, body, node));
    let is_straight = usual.iter().all(|&block| body.share(block) > 1.0 - 2.0 * rare);
    let is_search = reads_array && is_straight && nodes().all(only_looks);
    if is_search && starts.iter().map(|&start| body.share(start)).sum::<f32>() <= rare { starts } else { Vec::new() }
}

/// Whether the load's index is a counter of the loop that goes up or down by one.
fn moves(graph: &Graph, body: &Body, load: Node) -> bool {
    let inductions = Inductions::of(graph, body);
    let is_counter = |&(term, _): &(Node, i64)| {
        inductions.get(term).and_then(Motion::constant_step).is_some_and(|step| step.abs() == 1)
    };
    Linear::of(graph, graph.input(load, 1)).terms.iter().any(is_counter)
}

/// A loop that masks its vectors with `indexInRange` needs the mask only in its last trip.
fn before_masked_tails(graph: &Graph, body: &Body, is_eager: bool) -> Vec<Block> {
    let is_long = is_eager || body.is_warm() && body.trips() >= LEAST_MASKED_TRIPS;
    if !is_long || !body.is_innermost() || !Entry::of(graph, body).has_state() {
        return Vec::new();
    }
    let is_partial = |&node: &Node| {
        matches!(graph.op(node), Op::LoadLanes(Selection::Masked(_), _) | Op::StoreLanes(Selection::Masked(_), _))
    };
    let is_full = |value: Node| graph.kind(value).has_lanes() && graph.op(value).is_floating();
    let is_tail = |&block: &Block| {
        let ([pred], [merge]) = (&graph[block].preds[..], &graph[block].succs[..]) else { return false };
        let is_last_trip = graph.op(graph[*pred].end) != Op::Catch
            && body.share(*pred) > 0.7
            && body.share(block) <= if is_eager { 0.5 } else { 2.0 / body.trips() };
        let makes_mask = |&phi: &Node| graph.inputs(phi).iter().any(|&input| is_full(input));
        is_last_trip
            && *merge != body.header
            && (graph[block].nodes.iter().any(is_partial) || graph[*merge].phis.iter().any(makes_mask))
    };
    body.blocks().iter().copied().filter(is_tail).collect()
}

/// None, unless the loop is quiet without its rare calls and has loads that may gain.
fn before_calls(graph: &Graph, body: &Body, is_eager: bool) -> Vec<Block> {
    let (rare, is_long) = if is_eager { (0.7, true) } else { (RARE, body.is_hot() && body.trips() >= LEAST_TRIPS) };
    if !is_long || !Entry::of(graph, body).has_state() {
        return Vec::new();
    }
    let is_rare = |&block: &Block| block != body.header && body.share(block) <= rare;
    let is_fork = |&block: &Block| {
        let is_own = body.cfg.loop_of(block) == Some(body.id);
        is_own && matches!(graph[block].preds[..], [pred] if body.cfg.loop_of(pred) == Some(body.id) && !is_rare(&pred))
    };
    let mut starts = Vec::new();
    for &block in body.blocks().iter().filter(|&&block| graph[block].nodes.iter().any(|&it| disturbs(graph, it))) {
        let dominators = std::iter::successors(Some(block), |&block| Some(body.cfg.dominators.parent(block)));
        let start = dominators.take_while(|&block| block != body.header).find(|it| is_rare(it) && is_fork(it));
        // A handler must stay with its call.
        match start.filter(|&start| graph.op(graph[graph[start].preds[0]].end) != Op::Catch) {
            Some(start) if starts.contains(&start) => {}
            Some(start) => starts.push(start),
            None => return Vec::new(),
        }
    }
    let is_mutable_field = |node: Node| match graph.op(node) {
        Op::Load(mem) => mem.is_plain() && mem.alias != Alias::IMMUTABLE && !mem.alias.is_element(),
        op => op == Op::Length,
    };
    let share: f32 = starts.iter().map(|&start| body.share(start)).sum();
    if share <= rare && body.nodes(graph).any(is_mutable_field) { starts } else { Vec::new() }
}

fn disturbs(graph: &Graph, node: Node) -> bool {
    graph.writes(node) == Alias::ANY || matches!(graph.op(node), Op::Call(_)) && graph.is_safepoint(node)
}

/// The loop must be closed. The graph needs tidying afterwards.
pub fn run(graph: &mut Graph, body: &Body, starts: &[Block]) {
    let mut entry = Entry::of(graph, body);
    let outer = enclose(graph, body.header);
    let poll = graph.add(Op::Poll, Kind::Void, Stamp::Any, &[]);
    let state = entry.state(graph);
    graph.set_state(poll, Some(state));
    graph.append(outer, poll);

    let mut tail = Tail::after(graph, body, starts);
    tail.copy_nodes();
    tail.copy_edges(outer, starts);
    tail.connect_values(outer);
    tail.divert(starts);
}

/// Puts a header with the same phis before the loop's own.
fn enclose(graph: &mut Graph, header: Block) -> Block {
    let (preheader, first_values) = detach(graph, header);
    let (outer, inner_preheader) = (block_like(graph, header), graph.add_block());
    jump_with(graph, preheader, outer, &first_values);
    graph.jump(outer, inner_preheader);
    let phis = graph[outer].phis.clone();
    attach(graph, inner_preheader, header, &phis);
    outer
}

/// The copy of all that a trip may run once it has taken a detour.
struct Tail<'a> {
    graph: &'a mut Graph,
    body: &'a Body<'a>,
    /// The originals, in order.
    blocks: Vec<Block>,
    copies: HashMap<Block, Block>,
    /// For each new block, the one that it is a copy of or that it leaves.
    originals: HashMap<Block, Block>,
    nodes: Copier,
    /// What stands for a value from the start of a new block on.
    merged: HashMap<(Node, Block), Node>,
    /// New blocks that jump out of the tail, each with the original block whose jump it repeats.
    leaving: Vec<(Block, Block)>,
    anchors: Vec<(Block, Node)>,
}

impl<'a> Tail<'a> {
    fn after(graph: &'a mut Graph, body: &'a Body<'a>, starts: &[Block]) -> Self {
        let mut reached = EntitySet::<Block>::new();
        let is_reached = |&block: &Block| {
            let is_reached = starts.contains(&block) || graph[block].preds.iter().any(|&pred| reached.contains(pred));
            is_reached && reached.insert(block)
        };
        let blocks: Vec<Block> = body.blocks()[1..].iter().copied().filter(is_reached).collect();
        let copies: HashMap<Block, Block> = blocks.iter().map(|&block| (block, graph.add_block())).collect();
        let originals = copies.iter().map(|(&block, &copy)| (copy, block)).collect();
        let (nodes, merged, leaving, anchors) = Default::default();
        Self { graph, body, blocks, copies, originals, nodes, merged, leaving, anchors }
    }

    /// The copies still have the inputs of their originals, and the phis have none.
    fn copy_nodes(&mut self) {
        for block in self.blocks.clone() {
            self.copy_contents(block, self.copies[&block]);
        }
    }

    fn copy_contents(&mut self, block: Block, copy: Block) {
        let graph = &mut *self.graph;
        graph[copy].probability = graph[block].probability;
        for phi in graph[block].phis.clone() {
            self.nodes.insert(phi, graph.add_phi(copy, graph.kind(phi), graph.stamp(phi), &[]));
        }
        for node in graph[block].nodes.clone() {
            let twin = graph.duplicate(node);
            graph.append(copy, twin);
            self.nodes.insert(node, twin);
        }
        graph[copy].end = graph.duplicate(graph[block].end);
        graph.set_block(graph[copy].end, copy);
    }

    fn copy_edges(&mut self, outer: Block, starts: &[Block]) {
        for block in self.blocks.clone() {
            let copy = self.copies[&block];
            if starts.contains(&block) {
                // The original is emptied in the end, and jumps here.
                self.graph[copy].preds.push(block);
            }
            for succ in self.graph[block].succs.clone() {
                if succ == self.body.header {
                    self.graph.add_edge(copy, outer);
                    self.leaving.push((copy, block));
                } else if !self.body.contains(succ) {
                    let exit = self.graph.add_block();
                    self.copy_contents(succ, exit);
                    self.graph.add_edge(copy, exit);
                    self.graph.add_edge(exit, self.graph[succ].succs[0]);
                    self.originals.insert(exit, succ);
                    self.leaving.push((exit, succ));
                } else if starts.contains(&succ) {
                    // The copy of a start has two ways in, so this edge would be critical.
                    let between = self.graph.add_successor(copy, self.graph[succ].probability);
                    self.graph.jump(between, self.copies[&succ]);
                    self.originals.insert(between, block);
                } else {
                    self.graph.add_edge(copy, self.copies[&succ]);
                }
            }
        }
        starts.iter().for_each(|start| self.graph[self.copies[start]].probability = 1.0);
    }

    fn connect_values(&mut self, outer: Block) {
        // Searches add phis, so the nodes are listed first.
        let copies = self.blocks.iter().map(|block| self.copies[block]);
        let nodes: Vec<Node> =
            copies.flat_map(|it| self.graph[it].nodes.iter().copied().chain([self.graph[it].end])).collect();
        for block in self.blocks.clone() {
            self.connect_phis(block);
        }
        nodes.into_iter().for_each(|node| self.connect(node));
        for (copy, original) in self.leaving.clone() {
            let values: Values = self.graph.jump_values(original).into_iter().map(|it| self.value(it, copy)).collect();
            let target = self.graph[copy].succs[0];
            debug_assert!(target == outer || !self.body.contains(target));
            for (phi, value) in self.graph[target].phis.clone().into_iter().zip(values) {
                self.graph.push_input(phi, value);
            }
        }
        for (block, anchor) in std::mem::take(&mut self.anchors) {
            self.graph[block].nodes.insert(0, anchor);
        }
    }

    fn connect_phis(&mut self, block: Block) {
        let phis = self.graph[block].phis.clone();
        for pred in self.graph[self.copies[&block]].preds.clone().into_iter().filter(|_| !phis.is_empty()) {
            let index = self.graph.pred_index(block, self.originals[&pred]);
            for &phi in &phis {
                let value = self.value(self.graph.input(phi, index), pred);
                self.graph.push_input(self.nodes.get(phi), value);
            }
        }
    }

    fn connect(&mut self, node: Node) {
        let (block, mut used) = (self.graph.block_of(node), Values::from_slice(self.graph.inputs(node)));
        if let Some(state) = self.graph.state(node) {
            self.graph.for_each_state_value(state, |value| used.push(value));
        }
        let mut copier = Copier::default();
        used.into_iter().for_each(|value| copier.insert(value, self.value(value, block)));
        copier.connect(self.graph, node);
    }

    /// What `block` must use for `value`: the original if the trip has passed that before its detour, else the copy.
    fn value(&mut self, value: Node, mut block: Block) -> Node {
        let twin = self.nodes.get(value);
        if twin == value {
            return value;
        }
        loop {
            let Some(&original) = self.originals.get(&block) else { return value };
            let is_header = self.body.contains(original) && self.body.cfg.loop_at(original).is_some();
            match self.graph[block].preds[..] {
                _ if block == self.graph.block_of(twin) => return twin,
                [pred] => block = pred,
                [first, ..] if is_header => block = first,
                _ => return self.merge(value, block),
            }
        }
    }

    fn merge(&mut self, value: Node, block: Block) -> Node {
        if let Some(&known) = self.merged.get(&(value, block)) {
            return known;
        }
        let preds = self.graph[block].preds.clone();
        let inputs: SmallVec<[Node; 4]> = preds.into_iter().map(|pred| self.value(value, pred)).collect();
        let merged = match self.graph.kind(value) {
            _ if inputs.iter().all(|&input| input == inputs[0]) => inputs[0],
            Kind::Void => {
                let anchor = self.graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]);
                self.graph.set_block(anchor, block);
                self.anchors.push((block, anchor));
                anchor
            }
            kind => self.graph.add_phi(block, kind, self.graph.stamp(value), &inputs),
        };
        self.merged.insert((value, block), merged);
        merged
    }

    /// Sends the loop's own detours to their copies.
    fn divert(&mut self, starts: &[Block]) {
        for &start in starts {
            for succ in std::mem::take(&mut self.graph[start].succs) {
                self.graph.remove_pred(succ, self.graph.pred_index(succ, start));
            }
            self.graph[start].nodes.clear();
            self.graph.set_end(start, Op::Jump, &[]);
            self.graph[start].succs.push(self.copies[&start]);
        }
    }
}
