//! What the edges imply: block order, dominators, loops and frequencies. Recompute it after changing an edge.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::{Block, Dominators, Graph, Node};

/// A loop that is never seen to end counts as this many trips.
const MAX_TRIPS: f32 = 1000.0;
/// An exit that is rarer than this for each trip counts as never taken.
const RAREST_EXIT: f32 = 1e-8;
const UNREACHABLE: u32 = u32::MAX;

/// An inner loop has a lower number than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// Its blocks, those of inner loops included, as positions in the order.
    pub positions: Range<u32>,
    /// How often the header runs for each entry.
    pub trips: f32,
    /// How many times likelier its exits count as, to make up for a cap on `trips`. What follows is then reached once.
    exit_weight: f32,
}

#[derive(Clone)]
pub struct Cfg {
    /// The reachable blocks. Only back edges go backwards, a loop's blocks are adjacent, and the likelier successor
    /// comes first.
    pub order: Vec<Block>,
    pub dominators: Dominators,
    pub loops: PrimaryMap<Loop, LoopData>,
    position: SecondaryMap<Block, u32>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    frequency: SecondaryMap<Block, f32>,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let mut cfg = Self {
            order: reverse_postorder(graph),
            dominators: Dominators::default(),
            loops: PrimaryMap::new(),
            position: SecondaryMap::with_default(UNREACHABLE),
            innermost: SecondaryMap::new(),
            frequency: SecondaryMap::new(),
        };
        cfg.position.resize(graph.block_count());
        cfg.frequency.resize(graph.block_count());
        cfg.number_blocks();
        cfg.find_dominators(graph);
        cfg.find_loops(graph);
        if !cfg.loops.is_empty() {
            cfg.gather_loops();
        }
        cfg.estimate_frequencies(graph);
        cfg
    }

    /// The phis, nodes and ends of all reachable blocks, in order.
    pub fn nodes<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Node> + 'a {
        self.order.iter().flat_map(|&block| graph.all_nodes(block))
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != UNREACHABLE
    }

    /// The block's index in the order.
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// How often the block runs for each entry to the method.
    pub fn frequency(&self, block: Block) -> f32 {
        self.frequency[block]
    }

    /// The innermost loop that holds the block.
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loop whose header this is.
    pub fn loop_at(&self, block: Block) -> Option<Loop> {
        self.loop_of(block).filter(|&id| self.loops[id].header == block)
    }

    pub fn loop_depth(&self, block: Block) -> u32 {
        self.loop_of(block).map_or(0, |id| self.loops[id].depth)
    }

    /// The header comes first.
    pub fn blocks_of(&self, id: Loop) -> &[Block] {
        let positions = &self.loops[id].positions;
        &self.order[positions.start as usize..positions.end as usize]
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.loops[id].positions.contains(&self.position[block])
    }

    fn number_blocks(&mut self) {
        for (position, &block) in self.order.iter().enumerate() {
            self.position[block] = position as u32;
        }
    }

    /// One pass is enough, because the graph is reducible.
    fn find_dominators(&mut self, graph: &Graph) {
        for &block in &self.order[1..] {
            let forward = graph[block].preds.iter().copied().filter(|&pred| self.position[pred] < self.position[block]);
            let parent = forward.reduce(|a, b| self.dominators.common(a, b)).expect("a forward edge");
            self.dominators.insert(block, parent);
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        let mut pending = Vec::new();
        for &header in self.order.iter().rev() {
            let behind = self.position[header]..UNREACHABLE;
            pending.extend(graph[header].preds.iter().copied().filter(|&pred| behind.contains(&self.position[pred])));
            if pending.is_empty() {
                continue;
            }
            let data = LoopData {
                header,
                parent: None,
                depth: 1,
                is_innermost: true,
                positions: 0..0,
                trips: 1.0,
                exit_weight: 1.0,
            };
            let id = self.loops.push(data);
            self.innermost[header] = id.into();
            while let Some(mut block) = pending.pop() {
                if let Some(mut inner) = self.loop_of(block) {
                    while let Some(parent) = self.loops[inner].parent {
                        inner = parent;
                    }
                    if inner == id {
                        continue;
                    }
                    self.loops[inner].parent = Some(id);
                    self.loops[id].is_innermost = false;
                    block = self.loops[inner].header;
                } else {
                    self.innermost[block] = id.into();
                }
                pending.extend(graph[block].preds.iter().copied().filter(|&pred| self.is_reachable(pred)));
            }
        }
        for id in self.loops.keys().rev() {
            self.loops[id].depth = self.loops[id].parent.map_or(1, |parent| self.loops[parent].depth + 1);
        }
    }

    /// Reorders the blocks so that each loop is one run, which starts where its header comes.
    fn gather_loops(&mut self) {
        let mut sizes = vec![0; self.loops.len()];
        for id in self.order.iter().filter_map(|&block| self.loop_of(block)) {
            sizes[id.index()] += 1;
        }
        for (id, data) in &self.loops {
            if let Some(parent) = data.parent {
                sizes[parent.index()] += sizes[id.index()];
            }
        }
        let mut outside = 0;
        for block in self.order.clone() {
            // Takes the next `count` positions in a loop, or outside all, and gives the first.
            let mut reserve = |cfg: &mut Self, within: Option<Loop>, count: u32| {
                let next = within.map_or(&mut outside, |id| &mut cfg.loops[id].positions.end);
                std::mem::replace(next, *next + count)
            };
            if let Some(id) = self.loop_at(block) {
                let start = reserve(self, self.loops[id].parent, sizes[id.index()]);
                self.loops[id].positions = start..start;
            }
            let position = reserve(self, self.loop_of(block), 1);
            self.order[position as usize] = block;
        }
        self.number_blocks();
    }

    fn estimate_frequencies(&mut self, graph: &Graph) {
        for id in self.loops.keys() {
            let LoopData { header, positions, .. } = self.loops[id].clone();
            self.propagate(graph, positions);
            let back_edges = graph[header].preds.iter().filter(|&&pred| self.contains(id, pred));
            let repeats: f32 = back_edges.map(|&pred| self.frequency[pred]).sum();
            self.loops[id].trips = 1.0 / (1.0 - repeats).max(1.0 / MAX_TRIPS);
            if 1.0 - repeats < 1.0 / MAX_TRIPS {
                self.loops[id].exit_weight = (1.0 / MAX_TRIPS / self.flow_out_of(graph, id).max(RAREST_EXIT)).max(1.0);
            }
        }
        self.propagate(graph, 0..self.order.len() as u32);
    }

    /// For each trip. That is 1 less what repeats, but more exact.
    fn flow_out_of(&self, graph: &Graph, id: Loop) -> f32 {
        let edges = self.blocks_of(id).iter().flat_map(|&from| graph[from].succs.iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(id, to)).map(|(from, to)| self.flow(graph, from, to)).sum()
    }

    fn flow(&self, graph: &Graph, from: Block, to: Block) -> f32 {
        if graph[from].succs.len() == 1 {
            return self.frequency[from];
        }
        let around = std::iter::successors(self.loop_of(from), |&id| self.loops[id].parent);
        let left = around.take_while(|&id| !self.contains(id, to));
        left.fold(self.frequency[from] * graph[to].probability, |flow, id| flow * self.loops[id].exit_weight)
    }

    /// Gives the blocks at `positions` their frequencies relative to the first.
    fn propagate(&mut self, graph: &Graph, positions: Range<u32>) {
        self.frequency[self.order[positions.start as usize]] = 1.0;
        for position in positions.skip(1) {
            let block = self.order[position as usize];
            let forward = graph[block].preds.iter().filter(|&&pred| self.position[pred] < position);
            let entries: f32 = forward.map(|&pred| self.flow(graph, pred, block)).sum();
            let trips = self.loop_at(block).map_or(1.0, |id| self.loops[id].trips);
            self.frequency[block] = (entries * trips).clamp(1e-12, 1e12);
        }
    }
}

fn reverse_postorder(graph: &Graph) -> Vec<Block> {
    let mut seen = vec![false; graph.block_count()];
    let mut order = Vec::with_capacity(graph.block_count());
    let mut stack = vec![(Block::ENTRY, false)];
    while let Some((block, finished)) = stack.pop() {
        if finished {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block.index()], true) {
            stack.push((block, true));
            // The successor that is visited last comes first.
            let mut succs = SmallVec::<[Block; 4]>::from_slice(&graph[block].succs);
            succs.sort_by(|&a, &b| graph[b].probability.total_cmp(&graph[a].probability));
            stack.extend(succs.into_iter().map(|succ| (succ, false)));
        }
    }
    order.reverse();
    order
}
