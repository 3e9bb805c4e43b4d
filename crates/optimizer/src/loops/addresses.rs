//! Widens the indexes in a loop so that the CPU's address modes take their constant parts, and groups their fixed parts
//! so that those are computed before the loop.

use super::body::Body;
use crate::emit::Emitter;
use crate::ir::*;
use crate::linear::{Linear, is_displacement};

const SEARCH_LIMIT: usize = 16;

struct Widener<'h, 'a> {
    e: &'h mut Emitter<'a>,
    body: &'h Body<'h>,
    /// Ints, each as a `Long`, and the block from which on it is known to be natural.
    widened: Vec<(Linear, Node, Block)>,
}

/// The emitter must know the dominators.
pub fn run(e: &mut Emitter, body: &Body) {
    let mut widener = Widener { e, body, widened: Vec::new() };
    for block in body.own_blocks() {
        widener.e.block = block;
        for node in std::mem::take(&mut widener.e.graph[block].nodes) {
            if let Some(mem) = widener.e.graph.op(node).mem() {
                widener.access(node, mem);
            }
            widener.e.graph.append(block, node);
        }
    }
}

impl Widener<'_, '_> {
    /// Gives `None` if the access stays as it is.
    fn access(&mut self, node: Node, mut mem: Mem) -> Option<()> {
        let (base, index) = (self.e.graph.input(node, 0), self.e.graph.input(node, 1));
        let is_raw = self.e.graph.kind(base) == Kind::Long;
        let is_moving = |value: Node| !self.body.is_invariant(self.e.graph, self.e.graph.uncast(value));
        let has_moving_address = is_moving(index) || is_raw && is_moving(base);
        let is_gather = matches!(
            self.e.graph.op(node),
            Op::LoadLanes(Selection::Indexed(_), _) | Op::StoreLanes(Selection::Indexed(_), _)
        );
        if !has_moving_address || is_gather || mem.alias == Alias::IMMUTABLE {
            return None;
        }

        let mut sum = Linear::constant(Kind::Long, mem.offset.into()).plus(&self.wide(index)?, 1 << mem.shift);
        if is_raw {
            sum = sum.plus(&self.wide(base)?, 1);
        }
        let offset = std::mem::take(&mut sum.constant);
        if !is_displacement(offset) {
            return None;
        }
        let (fixed, moving) = sum.split(|term| self.body.is_invariant(self.e.graph, term));
        let mut index = if is_raw { moving } else { sum };
        let shift = index.terms.iter().map(|term| term.1.trailing_zeros()).min()?.min(3);
        index.terms.iter_mut().for_each(|term| term.1 >>= shift);

        let base = if is_raw { fixed.emit(self.e) } else { base };
        let index = self.grouped(&index);
        self.e.graph.inputs_mut(node)[..2].copy_from_slice(&[base, index]);
        (mem.shift, mem.offset) = (shift as u8, offset as i32);
        self.e.graph.set_op(node, self.e.graph.op(node).with_mem(mem));
        Some(())
    }

    /// Computes the sum with its fixed terms first.
    fn grouped(&mut self, sum: &Linear) -> Node {
        let (fixed, moving) = sum.split(|term| self.body.is_invariant(self.e.graph, term));
        let (fixed, moving) = (fixed.emit(self.e), moving.emit(self.e));
        self.e.binary(BinaryOp::Add, moving, fixed)
    }

    /// An index as a sum of `Long`s.
    fn wide(&mut self, index: Node) -> Option<Linear> {
        if self.e.graph.kind(index) == Kind::Int {
            return self.natural(index);
        }
        let sum = Linear::of(self.e.graph, index);
        let mut wide = Linear::constant(Kind::Long, sum.constant);
        for (term, factor) in sum.terms {
            let int = self.e.as_widened(term).or(self.e.as_unary(term, UnaryOp::ZeroExtend));
            let moving_int = int.filter(|_| !self.body.is_invariant(self.e.graph, term));
            match moving_int.and_then(|int| self.natural(int)) {
                Some(widened) => wide = wide.plus(&widened, factor),
                None => wide.add_term(term, factor),
            }
        }
        Some(wide)
    }

    /// An int as a `Long` and a constant, if it is known not to be negative.
    fn natural(&mut self, int: Node) -> Option<Linear> {
        let graph = &*self.e.graph;
        if graph.range(int).0 < 0 {
            return None;
        }
        let mut sum = Linear::of(graph, int);
        let near = |(other, long, block): &(Linear, Node, Block)| {
            let distance = sum.displacement_from(other)?;
            self.e.is_past(*block).then(|| Linear::of(graph, *long).offset(distance))
        };
        if let Some(known) = self.widened.iter().rev().take(SEARCH_LIMIT).find_map(near) {
            return Some(known);
        }
        let is_still_checked = graph.op(int) == Op::Cast && matches!(graph.op(graph.input(int, 1)), Op::Guard(..));
        let fixed_parts = sum.terms.iter().filter(|term| self.body.is_invariant(graph, term.0)).count();
        let mut offset = 0;
        let base = match sum.sole_term() {
            Some(term) if graph.range(term).0 >= 0 && is_displacement(sum.constant) => {
                offset = std::mem::take(&mut sum.constant);
                term
            }
            _ if !is_still_checked && fixed_parts + usize::from(sum.constant != 0) > 1 => self.grouped(&sum),
            _ => graph.uncast(int),
        };
        let long = self.e.unary(UnaryOp::ZeroExtend, Kind::Long, base);
        self.widened.push((sum, long, self.e.block));
        Some(Linear::of(self.e.graph, long).offset(offset))
    }
}
