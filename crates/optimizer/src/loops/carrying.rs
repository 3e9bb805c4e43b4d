//! Keeps in a register what one trip stores to an element and the next one loads, as in `a[i] = a[i - 1] + x`.

use super::body::Body;
use crate::emit::Emitter;
use crate::ir::*;
use crate::linear::Linear;

/// From a word to a part of it: unmasking, shifting, narrowing and reinterpreting.
const MOST_STEPS: u32 = 4;

/// `checked` are the anchors of the range checks that have been made before the loop, for all its trips. Says whether a
/// load was replaced.
pub fn run(e: &mut Emitter, body: &Body, checked: &[Node]) -> bool {
    let Some(latch) = body.latch(e.graph) else { return false };
    let loads = body.nodes(e.graph).filter(|&node| can_load_before(e, body, checked, node));
    let pairs: Vec<(Node, Node)> = loads.filter_map(|load| Some((load, earlier_store(e, body, load)?))).collect();
    for &(load, store) in &pairs {
        e.block = body.preheader(e.graph);
        let index = in_trip(e, body, e.graph.input(load, 1), 0).emit(e);
        let (index, first) = (e.cast_here(index, Stamp::LENGTH), e.graph.duplicate(load));
        e.graph.inputs_mut(first)[1] = index;
        e.graph.append(e.block, first);
        debug_assert_eq!(e.graph.pred_index(body.header, latch), 1);
        let stored = e.graph.input(store, 2);
        carry(e, body, load, [first, stored], MOST_STEPS);
    }
    if !pairs.is_empty() {
        e.graph.apply_replacements();
    }
    !pairs.is_empty()
}

/// Replaces the node with a phi of its values in the first trip and in the next. What unpacks it is carried too, since
/// that often undoes the packing of the stored value.
fn carry(e: &mut Emitter, body: &Body, node: Node, values: [Node; 2], steps: u32) {
    let users: Vec<Node> = body.nodes(e.graph).filter(|&user| steps > 0 && unpacks(e.graph, user, node)).collect();
    for user in users {
        let (op, kind) = (e.graph.op(user), e.graph.kind(user));
        let blocks = [body.preheader(e.graph), body.latch(e.graph).expect("a latch")];
        let results = [0, 1].map(|way| {
            let mut inputs = e.graph.inputs(user).to_vec();
            (inputs[0], e.block) = (values[way], blocks[way]);
            e.value(op, kind, &inputs)
        });
        carry(e, body, user, results, steps - 1);
    }
    let phi = e.graph.add_phi(body.header, e.graph.kind(node), Stamp::Any, &values);
    let block = e.graph.block_of(node);
    e.graph[block].nodes.retain(|other| *other != node);
    e.graph.replace(node, phi);
}

fn unpacks(graph: &Graph, user: Node, node: Node) -> bool {
    match (graph.op(user), graph.inputs(user)) {
        (Op::Unary(UnaryOp::Reinterpret) | Op::Vector(VectorOp::Extract(..)), &[input]) => input == node,
        (Op::Unary(UnaryOp::Convert), &[input]) => {
            input == node && graph.kind(node) == Kind::Long && graph.kind(user) == Kind::Int
        }
        (Op::Binary(BinaryOp::Xor | BinaryOp::UShr), &[input, other]) => {
            input == node && graph.as_constant(other).is_some()
        }
        _ => false,
    }
}

/// Whether the node loads an element that has no references, and the first trip's load can be made before the loop.
fn can_load_before(e: &Emitter, body: &Body, checked: &[Node], node: Node) -> bool {
    let graph = &*e.graph;
    let Op::Load(mem) = graph.op(node) else { return false };
    let (array, index) = (graph.input(node, 0), graph.input(node, 1));
    // A narrow store would have to be cut to size.
    let is_whole = graph.kind(node) != Kind::Ref && mem.access.stamp() == Stamp::Any;
    let is_element = mem.access.size(e.cx.target.heap.references) == 1 << mem.shift && graph.kind(index) == Kind::Int;
    let is_checked =
        graph.op(index) == Op::Cast && checked.contains(&graph.input(index, 1)) || comes_first(e, body, node);
    let is_simple = || {
        Linear::of(graph, index)
            .terms
            .iter()
            .all(|&(term, _)| body.is_invariant(graph, term) || is_header_phi(e, body, term))
    };
    // A flat value is read opaquely only so that it is read whole.
    let is_plain = mem.is_plain() || mem.order == Order::Opaque && mem.access == Access::Vector(16);
    is_plain
        && is_whole
        && is_element
        && is_checked
        && body.is_invariant(graph, array)
        && body.always_passes(graph, graph.block_of(node))
        && is_simple()
}

/// Whether nothing can keep the first trip from reaching the node.
fn comes_first(e: &Emitter, body: &Body, node: Node) -> bool {
    let mut nodes = e.graph[body.header].nodes.iter().copied();
    nodes.find(|&other| other == node || matches!(e.graph.op(other), Op::Guard(..) | Op::Call(_))) == Some(node)
}

fn is_header_phi(e: &Emitter, body: &Body, node: Node) -> bool {
    e.graph.op(node) == Op::Phi && e.graph.block_of(node) == body.header
}

/// The index with what the header's phis get from the predecessor with this number.
fn in_trip(e: &Emitter, body: &Body, index: Node, pred: usize) -> Linear {
    let (phis, rest) = Linear::of(e.graph, index).split(|term| is_header_phi(e, body, term));
    let start = rest.offset(phis.constant);
    phis.terms
        .iter()
        .fold(start, |sum, &(phi, factor)| sum.plus(&Linear::of(e.graph, e.graph.input(phi, pred)), factor))
}

/// The one store in the loop that may change what `load` reads, if it always writes just what the next trip loads.
fn earlier_store(e: &Emitter, body: &Body, load: Node) -> Option<Node> {
    let (graph, mem) = (&*e.graph, e.graph.op(load).mem()?);
    let mut writers = body.nodes(graph).filter(|&node| mem.alias.is_changed_by(graph.writes(node)));
    let store = writers.next().filter(|_| writers.next().is_none())?;
    let is_alike =
        graph.op(store) == Op::Store(mem) && graph.uncast(graph.input(store, 0)) == graph.uncast(graph.input(load, 0));
    let is_next = || in_trip(e, body, graph.input(load, 1), 1) == Linear::of(graph, graph.input(store, 1));
    let comes_later = body.nodes(graph).find(|&node| node == load || node == store) == Some(load);
    (is_alike && comes_later && body.always_passes(graph, graph.block_of(store)) && is_next()).then_some(store)
}
