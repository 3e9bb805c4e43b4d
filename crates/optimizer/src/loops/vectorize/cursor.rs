//! Finds the cursor of a loop that filters, as `count` in `if (test) out[count++] = value`.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::access_size;
use crate::emit::Emitter;
use crate::ir::*;
use crate::loops::body::Body;

pub struct Cursor {
    pub phi: Node,
    /// The trips that run this block store at the cursor, and move it on by one.
    pub block: Block,
    pub stores: SmallVec<[Node; 2]>,
    /// Those that check it against fixed lengths.
    pub guards: SmallVec<[Node; 2]>,
}

impl Cursor {
    /// `dependent` is what needs a result of the trip before.
    pub fn find(e: &Emitter, body: &Body, dependent: &HashSet<Node>) -> Option<Self> {
        e.graph[body.header].phis.iter().find_map(|&phi| Self::of_phi(e, body, phi, dependent))
    }

    fn of_phi(e: &Emitter, body: &Body, phi: Node, dependent: &HashSet<Node>) -> Option<Self> {
        let (graph, next) = (&*e.graph, e.graph.input(phi, 1));
        let is_merge =
            graph.op(next) == Op::Phi && !body.is_invariant(graph, next) && graph.block_of(next) != body.header;
        (is_merge && graph.kind(phi) == Kind::Int).then_some(())?;
        let mut moves = graph.inputs(next).iter().enumerate().filter(|&(_, &value)| graph.uncast(value) != phi);
        let (way, &moved) = moves.next().filter(|_| moves.next().is_none())?;
        e.as_binary_with(moved, BinaryOp::Add).filter(|&(from, by)| graph.uncast(from) == phi && by == 1)?;

        let block = graph[graph.block_of(next)].preds[way];
        let mut cursor = Self { phi, block, stores: SmallVec::new(), guards: SmallVec::new() };
        let is_use = |&node: &Node| graph.inputs(node).iter().any(|&it| [phi, moved, next].contains(&graph.uncast(it)));
        for node in body.blocks().iter().flat_map(|&block| graph.all_nodes(block)).filter(is_use) {
            let (inputs, is_in_block) = (graph.inputs(node), graph.block_of(node) == block);
            match graph.op(node) {
                _ if [phi, moved, next].contains(&node) => {}
                Op::Cast => {}
                Op::Guard(Cond::Below, _) if graph.uncast(inputs[0]) == phi && body.is_invariant(graph, inputs[1]) => {
                    cursor.guards.push(node);
                }
                Op::Store(mem)
                    if is_in_block && !dependent.contains(&inputs[2]) && cursor.suits(e, body, node, mem) =>
                {
                    cursor.stores.push(node);
                }
                _ => return None,
            }
        }
        (!cursor.stores.is_empty()).then_some(cursor)
    }

    fn suits(&self, e: &Emitter, body: &Body, store: Node, mem: Mem) -> bool {
        let (graph, [array, index]) = (&*e.graph, [0, 1].map(|input| e.graph.input(store, input)));
        let is_checked = graph.op(index) == Op::Cast && self.guards.contains(&graph.input(index, 1));
        let is_dense = |size: u32| size >= e.cx.target.least_compressed_lane.max(4) && size == 1 << mem.shift;
        let is_array = graph.kind(array) == Kind::Ref && body.is_invariant(graph, array);
        let is_plain = mem.order == Order::Plain && access_size(mem.access).is_ok_and(is_dense);
        is_plain && is_array && is_checked && graph.uncast(index) == self.phi
    }
}
