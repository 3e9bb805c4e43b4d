//! Partial escape analysis: an object is only its fields until something needs its address, and is allocated there.
//!
//! The walk changes nothing in the graph; it drafts each block anew. So it can go over a loop again once it knows what
//! the loop does to the objects that enter it. A value object becomes an [`Op::Value`] when its constructor ends.

mod merges;
mod nodes;
mod objects;

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;

use self::merges::LoopPlan;
use self::objects::Flow;
use super::Outcome;
use crate::context::Context;
use crate::ir::*;

const MAX_ARRAY_LENGTH: i64 = 32;
const MAX_ATTEMPTS: usize = 4;
/// How many times the walk may go over the graph's blocks, on average.
const MAX_VISITS: usize = 12;

/// What a block is to become.
#[derive(Clone, Default)]
struct Draft {
    phis: Vec<Node>,
    nodes: Vec<Node>,
    inputs: Vec<(Node, usize, Node)>,
    states: Vec<(Node, State)>,
}

struct Analysis<'a> {
    cx: &'a Context<'a>,
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    /// Objects that escape where they cannot be allocated. They stay as they are.
    barred: &'a mut EntitySet<Node>,
    /// An object has just been barred, so the drafts are wrong.
    must_restart: bool,
    /// What each node stands for, if not for itself: a value, or the node that names an object.
    aliases: SecondaryMap<Node, Node>,
    drafts: SecondaryMap<Block, Draft>,
    /// The objects at the end of each block.
    exits: SecondaryMap<Block, Flow>,
    plans: SecondaryMap<Loop, LoopPlan>,
    /// Frames with their objects filled in, for as long as no object changes.
    snapshots: HashMap<State, State>,
    virtuals: HashMap<Node, Node>,
    visits_left: usize,
    has_gained: bool,
}

fn is_candidate(cx: &Context, graph: &Graph, node: Node) -> bool {
    match graph.op(node) {
        Op::New { class, .. } => !cx.env.class(class).is_reference,
        Op::NewArray { .. } => {
            let [hub, length] = [0, 1].map(|index| graph.as_constant(graph.input(node, index)));
            hub.is_some() && length.is_some_and(|length| (0..=MAX_ARRAY_LENGTH).contains(&length))
        }
        _ => false,
    }
}

/// No edge changes.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> Outcome {
    let mut barred = EntitySet::new();
    for _ in 0..MAX_ATTEMPTS {
        let mut nodes = cfg.order.iter().flat_map(|&block| &graph[block].nodes);
        if !nodes.any(|&node| is_candidate(cx, graph, node) && !barred.contains(node)) {
            break;
        }
        let mut analysis = Analysis {
            cx,
            aliases: SecondaryMap::with_capacity(graph.node_count()),
            drafts: SecondaryMap::with_capacity(graph.block_count()),
            exits: SecondaryMap::with_capacity(graph.block_count()),
            graph,
            cfg,
            barred: &mut barred,
            must_restart: false,
            plans: SecondaryMap::new(),
            snapshots: HashMap::new(),
            virtuals: HashMap::new(),
            visits_left: MAX_VISITS * cfg.order.len(),
            has_gained: false,
        };
        if analysis.walk(0..cfg.order.len()).is_none() {
            break;
        }
        if !analysis.must_restart {
            return analysis.commit();
        }
    }
    Outcome::Untouched
}

impl Analysis<'_> {
    /// Drafts the blocks at these positions. `None` if that takes too long.
    fn walk(&mut self, positions: std::ops::Range<usize>) -> Option<()> {
        let mut position = positions.start;
        while position < positions.end {
            let block = self.cfg.order[position];
            if let Some(id) = self.cfg.loop_at(block) {
                let end = self.cfg.loops[id].positions.end as usize;
                loop {
                    let entry = self.enter_loop(id);
                    self.draft(block, entry.flow.clone())?;
                    self.walk(position + 1..end)?;
                    if self.close_loop(id, entry) {
                        break;
                    }
                }
                position = end;
            } else {
                let flow = self.enter(block);
                self.draft(block, flow)?;
                position += 1;
            }
        }
        Some(())
    }

    fn draft(&mut self, block: Block, mut flow: Flow) -> Option<()> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        self.forget_snapshots();
        for index in 0..self.graph[block].nodes.len() {
            let node = self.graph[block].nodes[index];
            self.aliases[node] = Node::NONE;
            if self.visit(&mut flow, block, node) {
                self.drafts[block].nodes.push(node);
            }
        }
        self.visit(&mut flow, block, self.graph[block].end);
        self.exits[block] = flow;
        Some(())
    }

    fn resolve(&self, mut node: Node) -> Node {
        while self.aliases[node] != Node::NONE {
            node = self.aliases[node];
        }
        node
    }

    fn commit(mut self) -> Outcome {
        for &block in &self.cfg.order {
            let Draft { phis, nodes, inputs, states } = std::mem::take(&mut self.drafts[block]);
            phis.iter().chain(&nodes).for_each(|&node| self.graph.set_block(node, block));
            (self.graph[block].phis, self.graph[block].nodes) = (phis.into(), nodes.into());
            inputs.into_iter().for_each(|(node, index, value)| self.graph.inputs_mut(node)[index] = value);
            states.into_iter().for_each(|(node, state)| self.graph.set_state(node, Some(state)));
        }
        for (node, _) in self.aliases.iter().filter(|&(_, &alias)| alias != Node::NONE) {
            self.graph.replace(node, self.resolve(node));
        }
        self.graph.apply_replacements();
        if self.has_gained { Outcome::Gained } else { Outcome::Edited }
    }
}
