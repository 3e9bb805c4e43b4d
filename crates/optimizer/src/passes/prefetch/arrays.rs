//! Fetches both elements that the next trip may load, where a selection picks the index: in a heap, or a binary search.

use smallvec::SmallVec;

use crate::ir::*;

/// How deep the arithmetic behind an index may be.
const MAX_DEPTH: u32 = 10;
const MAX_NODES: usize = 12;

/// Says whether there was any such loop.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for (id, data) in cfg.loops.iter().filter(|(_, data)| data.is_innermost && data.trips >= 4.0) {
        let header = data.header;
        let is_selected = |&phi: &Node| selection_for(graph, phi).is_some();
        if graph[header].preds.len() != 2 || !graph[header].phis.iter().any(is_selected) {
            continue;
        }
        let is_element = |&node: &Node| {
            let is_load = matches!(graph.op(node), Op::Load(_)) && graph.input(node, 1) != Node::NO_INDEX;
            is_load && !cfg.contains(id, graph.block_of(graph.input(node, 0)))
        };
        let loads: Vec<Node> =
            cfg.blocks_of(id).iter().flat_map(|&it| &graph[it].nodes).copied().filter(is_element).collect();
        let fetches = loads.into_iter().find_map(|load| {
            let [one, other] = [2, 3].map(|side| {
                Forecast { graph, cfg, id, side, made: Vec::new(), is_open: false, has_moved: false }.fetch(load)
            });
            Some([one?, other?].concat())
        });
        if let Some(fetches) = fetches {
            let is_start = |&&node: &&Node| matches!(graph.op(node), Op::Checkpoint | Op::Poll);
            let start = graph[header].nodes.iter().take_while(is_start).count();
            fetches.iter().for_each(|&node| graph.set_block(node, header));
            graph[header].nodes.insert_from_slice(start, &fetches);
            is_changed = true;
        }
    }
    is_changed
}

/// The selection that gives a loop's phi its next value.
fn selection_for(graph: &Graph, phi: Node) -> Option<Node> {
    let next = graph.uncast(*graph.inputs(phi).get(1)?);
    (graph.kind(phi).is_integer() && matches!(graph.op(next), Op::Select(_))).then_some(next)
}

/// Works an index of the next trip out from the phis alone, supposing that the selections go one way.
struct Forecast<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    id: Loop,
    /// The input that the selections give.
    side: usize,
    made: Vec<Node>,
    /// The index has depended on a selection whose test must wait for memory.
    is_open: bool,
    /// It is another than in this trip. In a merge it is not on one side, and moves to the next element on the other.
    has_moved: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Trip {
    This,
    Next,
}

impl Forecast<'_> {
    /// The new nodes, in order.
    fn fetch(mut self, load: Node) -> Option<Vec<Node>> {
        let index = self.value(self.graph.input(load, 1), Trip::Next, 0)?;
        let mem = Mem { access: Access::I8, order: Order::Plain, alias: Alias::ANY, ..self.graph.op(load).mem()? };
        let inputs = [self.graph.input(load, 0), index];
        self.made.push(self.graph.add(Op::Prefetch(mem), Kind::Void, Stamp::Any, &inputs));
        (self.is_open && self.has_moved && self.made.len() <= MAX_NODES).then_some(self.made)
    }

    fn value(&mut self, node: Node, trip: Trip, depth: u32) -> Option<Node> {
        let node = self.graph.uncast(node);
        let (op, block) = (self.graph.op(node), self.graph.block_of(node));
        match op {
            _ if op.is_floating() || !self.cfg.contains(self.id, block) => Some(node),
            _ if depth > MAX_DEPTH || self.made.len() > MAX_NODES => None,
            Op::Phi if block != self.cfg.loops[self.id].header => None,
            Op::Phi if trip == Trip::This => Some(node),
            Op::Phi => self.next_value(node, depth + 1),
            Op::Unary(_) | Op::Binary(_) if self.graph.is_pure(node) => {
                let mut inputs = SmallVec::<[Node; 2]>::from_slice(self.graph.inputs(node));
                for input in &mut inputs {
                    *input = self.value(*input, trip, depth + 1)?;
                }
                self.made.push(self.graph.add(op, self.graph.kind(node), Stamp::Any, &inputs));
                self.made.last().copied()
            }
            _ => None,
        }
    }

    fn next_value(&mut self, phi: Node, depth: u32) -> Option<Node> {
        let Some(selection) = selection_for(self.graph, phi) else {
            return self.value(self.graph.input(phi, 1), Trip::This, depth);
        };
        let before = self.made.len();
        let is_known =
            (0..2).all(|operand| self.value(self.graph.input(selection, operand), Trip::This, depth).is_some());
        self.made.truncate(before);
        self.is_open |= !is_known;
        let next = self.value(self.graph.input(selection, self.side), Trip::This, depth)?;
        self.has_moved |= next != phi;
        Some(next)
    }
}
