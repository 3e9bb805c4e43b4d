//! Makes one access of the neighbouring elements of a `byte[]` that a number is put together from, or taken apart into.

mod loads;
mod stores;

use crate::ir::*;

const BYTES: Alias = Alias::element(Access::I8);

/// The graph must be lowered. It leaves dead nodes.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for &block in &cfg.order {
        let mut accesses = graph[block].nodes.iter().filter(|&&node| Place::of(graph, node).is_some());
        if accesses.nth(1).is_some() {
            is_changed |= loads::merge(graph, block) | stores::merge(graph, block);
        }
    }
    graph.current_position = Position::UNKNOWN;
    graph.apply_replacements();
    is_changed
}

/// Where a byte is.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    base: Node,
    index: Node,
    mem: Mem,
}

impl Place {
    fn of(graph: &Graph, node: Node) -> Option<Self> {
        let (Op::Load(mem) | Op::Store(mem)) = graph.op(node) else { return None };
        let is_byte = mem.access == Access::I8 && mem.alias == BYTES && mem.order == Order::Plain;
        is_byte.then(|| Self { base: graph.input(node, 0), index: graph.input(node, 1), mem })
    }

    fn plus(self, bytes: i32) -> Self {
        Self { mem: Mem { offset: self.mem.offset.wrapping_add(bytes), ..self.mem }, ..self }
    }

    /// The access to `size` bytes from here on.
    fn word(self, size: usize) -> Mem {
        let access = match size {
            2 => Access::U16,
            4 => Access::I32,
            _ => Access::I64,
        };
        Mem { access, ..self.mem }
    }
}

/// Nodes that are in no block yet.
struct Sequence<'a> {
    graph: &'a mut Graph,
    nodes: Vec<Node>,
}

impl Sequence<'_> {
    fn add(&mut self, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Node {
        self.nodes.push(self.graph.add(op, kind, stamp, inputs));
        self.nodes[self.nodes.len() - 1]
    }

    fn unary(&mut self, op: UnaryOp, kind: Kind, x: Node) -> Node {
        self.add(Op::Unary(op), kind, Stamp::Any, &[x])
    }

    fn shift(&mut self, op: BinaryOp, x: Node, bytes: usize) -> Node {
        let count = self.graph.int(8 * bytes as i32);
        if bytes == 0 { x } else { self.add(Op::Binary(op), self.graph.kind(x), Stamp::Any, &[x, count]) }
    }

    /// Turns round the low `size` bytes of an `Int`, or all of a `Long`. The bytes above them become zero.
    fn reverse(&mut self, x: Node, size: usize) -> Node {
        let kind = self.graph.kind(x);
        let reversed = self.unary(UnaryOp::ReverseBytes, kind, x);
        self.shift(BinaryOp::UShr, reversed, kind.bits() as usize / 8 - size)
    }
}

/// The operand, and by how many whole bytes `node` shifts it.
fn as_shift(graph: &Graph, node: Node) -> Option<(Node, usize)> {
    let count = graph.as_constant(graph.input(node, 1))? as u32 % graph.kind(node).bits();
    count.is_multiple_of(8).then(|| (graph.input(node, 0), count as usize / 8))
}
