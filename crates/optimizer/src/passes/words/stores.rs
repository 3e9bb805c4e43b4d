//! Finds the stores of a number's bytes, or of constants, to neighbouring places.

use hashbrown::HashMap;

use super::{BYTES, Place, Sequence, as_shift};
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// The nodes that take the place of each store.
type StandIns = HashMap<Node, Vec<Node>>;

pub fn merge(graph: &mut Graph, block: Block) -> bool {
    let mut stand_ins = StandIns::new();
    for run in runs_in(graph, block) {
        let mut rest = &run[..];
        while rest.len() > 1 {
            let mut sizes = [8, 4, 2].into_iter().filter(|&size| size <= rest.len());
            let size = sizes.find(|&size| merge_stores(graph, &rest[..size], &mut stand_ins).is_some());
            rest = &rest[size.unwrap_or(1)..];
        }
    }
    if stand_ins.is_empty() {
        return false;
    }
    for node in std::mem::take(&mut graph[block].nodes) {
        let nodes = stand_ins.get(&node).map_or(std::slice::from_ref(&node), Vec::as_slice);
        nodes.iter().for_each(|&node| graph.append(block, node));
    }
    true
}

/// Stores of bytes between which nothing could tell that the earlier ones have not been made.
fn runs_in(graph: &Graph, block: Block) -> Vec<Vec<Node>> {
    let mut runs = vec![Vec::new()];
    for &node in &graph[block].nodes {
        let is_blind = match graph.op(node) {
            Op::Store(_) if Place::of(graph, node).is_some() => {
                runs.last_mut().expect("a run").push(node);
                true
            }
            Op::Load(mem) | Op::Store(mem) => mem.is_plain() && !mem.alias.is_changed_by(BYTES),
            _ => graph.is_pure(node),
        };
        if !is_blind && runs.last().is_some_and(|run| !run.is_empty()) {
            runs.push(Vec::new());
        }
    }
    runs
}

/// The number of which `value`'s low byte is a byte, and which one.
fn origin(graph: &Graph, value: Node) -> (Node, usize) {
    let (mut node, mut byte) = (value, 0);
    loop {
        let operand = || graph.input(node, 0);
        let step = match graph.op(node) {
            Op::Unary(UnaryOp::SignExtend8) => (byte == 0).then(|| (operand(), 0)),
            Op::Unary(UnaryOp::Convert) => {
                (graph.kind(operand()) == Kind::Long && graph.kind(node) == Kind::Int).then(|| (operand(), 0))
            }
            Op::Binary(And) => {
                let keeps_byte = |mask: i64| mask.to_le_bytes()[byte] == 0xff;
                graph.as_constant(graph.input(node, 1)).is_some_and(keeps_byte).then(|| (operand(), 0))
            }
            Op::Binary(Shr | UShr) => {
                as_shift(graph, node).filter(|(_, count)| 8 * (byte + count) < graph.kind(node).bits() as usize)
            }
            _ => None,
        };
        let Some((source, further)) = step else { return (node, byte) };
        (node, byte) = (source, byte + further);
    }
}

/// Makes one store where the last is, if these write a whole word.
fn merge_stores(graph: &mut Graph, stores: &[Node], stand_ins: &mut StandIns) -> Option<()> {
    let (size, last) = (stores.len(), *stores.last()?);
    let mut parts: Vec<(Place, Node)> =
        stores.iter().map(|&store| Some((Place::of(graph, store)?, graph.input(store, 2)))).collect::<Option<_>>()?;
    parts.sort_by_key(|(place, _)| place.mem.offset);
    let first = parts[0].0;
    (0..).zip(&parts).all(|(i, (place, _))| *place == first.plus(i)).then_some(())?;

    let (mem, values) = (first.word(size), parts.iter().map(|&(_, value)| value).collect::<Vec<_>>());
    graph.current_position = graph.position(last);
    let mut sequence = Sequence { graph, nodes: Vec::new() };
    let word = constant_of(sequence.graph, &values, mem.access.kind()).or_else(|| number_of(&mut sequence, &values))?;
    sequence.add(Op::Store(mem), Kind::Void, Stamp::Any, &[first.base, first.index, word]);
    stand_ins.extend(stores.iter().map(|&store| (store, Vec::new())));
    stand_ins.insert(last, sequence.nodes);
    Some(())
}

fn constant_of(graph: &mut Graph, bytes: &[Node], kind: Kind) -> Option<Node> {
    let bits = bytes.iter().rev().try_fold(0, |bits, &byte| Some(bits << 8 | graph.as_constant(byte)? & 0xff))?;
    Some(graph.constant(kind, kind.wrap(bits)))
}

/// A number whose low bytes are those of `values`, if all come from one number, in its order or the reverse.
fn number_of(sequence: &mut Sequence, values: &[Node]) -> Option<Node> {
    let (size, origins) = (values.len(), values.iter().map(|&value| origin(sequence.graph, value)).collect::<Vec<_>>());
    let (source, lowest) = (origins[0].0, origins[0].1.min(origins[size - 1].1));
    let is_reversed = origins[0].1 != lowest;
    let expected = |i: usize| (source, lowest + if is_reversed { size - 1 - i } else { i });
    (0..size).all(|i| origins[i] == expected(i)).then_some(())?;
    let mut word = sequence.shift(UShr, source, lowest);
    if size < 8 && sequence.graph.kind(word) == Kind::Long {
        word = sequence.unary(UnaryOp::Convert, Kind::Int, word);
    }
    Some(if is_reversed { sequence.reverse(word, size) } else { word })
}
