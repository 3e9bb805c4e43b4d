//! Follows each byte of a number back to where it was loaded.

use hashbrown::{HashMap, HashSet};

use super::{BYTES, Place, Sequence, as_shift};
use crate::ir::BinaryOp::*;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Zero,
    /// The result of this load.
    Loaded(Node),
    /// Eight copies of its highest bit.
    SignOf(Node),
    Unknown,
}

impl Byte {
    fn sign(self) -> Self {
        match self {
            Self::Loaded(load) => Self::SignOf(load),
            other => other,
        }
    }
}

/// From the lowest on. Those beyond an `Int`'s four mean nothing.
type Bytes = [Byte; 8];

struct Word {
    first: Place,
    size: usize,
    is_reversed: bool,
    is_signed: bool,
}

pub fn merge(graph: &mut Graph, block: Block) -> bool {
    let (mut made_of, mut stretches, mut stretch) = (HashMap::<Node, Bytes>::new(), HashMap::new(), 0);
    for (position, &node) in graph[block].nodes.iter().enumerate() {
        stretch += usize::from(BYTES.is_changed_by(graph.writes(node)));
        if Place::of(graph, node).is_some() {
            stretches.insert(node, (stretch, position));
        }
        if let Some(bytes) = bytes_of(graph, node, &made_of) {
            made_of.insert(node, bytes);
        }
    }

    // The widest number comes last.
    let (mut taken, mut additions) = (HashSet::new(), HashMap::new());
    for node in graph[block].nodes.clone().into_iter().rev() {
        let Some(bytes) = made_of.get(&node).filter(|_| matches!(graph.op(node), Op::Binary(Or | Add | Xor))) else {
            continue;
        };
        let Some((word, loads)) = as_word(graph, &bytes[..graph.kind(node).bits() as usize / 8]) else { continue };
        let last = *loads.iter().max_by_key(|&load| stretches[load]).expect("several loads");
        let are_free = loads.iter().all(|load| stretches[load].0 == stretches[&last].0 && !taken.contains(load));
        if are_free {
            graph.current_position = graph.position(last);
            let mut sequence = Sequence { graph, nodes: Vec::new() };
            let value = load(&mut sequence, &word, node);
            additions.insert(last, sequence.nodes);
            graph.replace(node, value);
            taken.extend(loads);
        }
    }
    if additions.is_empty() {
        return false;
    }
    // After the last of the loads, all have passed their checks.
    for node in std::mem::take(&mut graph[block].nodes) {
        let kept = (graph.resolve(node) == node).then_some(node);
        kept.into_iter().chain(additions.remove(&node).unwrap_or_default()).for_each(|node| graph.append(block, node));
    }
    true
}

fn bytes_of(graph: &Graph, node: Node, made_of: &HashMap<Node, Bytes>) -> Option<Bytes> {
    let (op, kind) = (graph.op(node), graph.kind(node));
    if !kind.is_integer() {
        return None;
    }
    let extend =
        |bytes: Bytes, size: usize, fill: Byte| std::array::from_fn(|i| if i < size { bytes[i] } else { fill });
    if let Op::Load(_) = op {
        return Place::of(graph, node).map(|_| extend([Byte::Loaded(node); 8], 1, Byte::SignOf(node)));
    }
    let (Op::Unary(_) | Op::Binary(_)) = op else { return None };
    let x = *made_of.get(&graph.input(node, 0))?;
    Some(match op {
        Op::Unary(UnaryOp::Convert) if kind == Kind::Int => x,
        Op::Unary(UnaryOp::Convert) => extend(x, 4, x[3].sign()),
        Op::Unary(UnaryOp::ZeroExtend) => extend(x, 4, Byte::Zero),
        Op::Unary(UnaryOp::SignExtend16) => extend(x, 2, x[1].sign()),
        Op::Binary(Shl) => {
            let (_, count) = as_shift(graph, node)?;
            std::array::from_fn(|i| i.checked_sub(count).map_or(Byte::Zero, |from| x[from]))
        }
        Op::Binary(And) => {
            let mask = graph.as_constant(graph.input(node, 1))?.to_le_bytes();
            std::array::from_fn(|i| match mask[i] {
                0 => Byte::Zero,
                0xff => x[i],
                _ => Byte::Unknown,
            })
        }
        Op::Binary(Or | Add | Xor) => {
            let y = made_of.get(&graph.input(node, 1))?;
            // Where no byte meets another, there is no carry.
            let are_apart = (0..kind.bits() as usize / 8).all(|i| x[i] == Byte::Zero || y[i] == Byte::Zero);
            are_apart.then(|| std::array::from_fn(|i| if x[i] == Byte::Zero { y[i] } else { x[i] }))?
        }
        _ => return None,
    })
}

/// The word in memory that these bytes are, and their loads.
fn as_word(graph: &Graph, bytes: &[Byte]) -> Option<(Word, Vec<Node>)> {
    let loaded = |byte: &Byte| if let Byte::Loaded(load) = *byte { Some(load) } else { None };
    let loads: Vec<Node> = bytes.iter().map_while(loaded).collect();
    let size = Some(loads.len()).filter(|size| [2, 4, 8].contains(size))?;
    let are_rest = |fill: Byte| bytes[size..].iter().all(|&byte| byte == fill);
    let is_signed = !are_rest(Byte::Zero);
    if is_signed && !are_rest(Byte::SignOf(loads[size - 1])) {
        return None;
    }
    let lowest = Place::of(graph, loads[0])?;
    let follow = |step: i32| (0..).zip(&loads).all(|(i, &load)| Place::of(graph, load) == Some(lowest.plus(i * step)));
    let is_reversed = [false, true].into_iter().find(|&is_reversed| follow(if is_reversed { -1 } else { 1 }))?;
    let first = if is_reversed { lowest.plus(1 - size as i32) } else { lowest };
    Some((Word { first, size, is_reversed, is_signed }, loads))
}

/// What `original` computes.
fn load(sequence: &mut Sequence, word: &Word, original: Node) -> Node {
    let (mem, kind) = (word.first.word(word.size), sequence.graph.kind(original));
    let mut value =
        sequence.add(Op::Load(mem), mem.access.kind(), mem.access.stamp(), &[word.first.base, word.first.index]);
    if word.is_reversed {
        value = sequence.reverse(value, word.size);
    }
    if word.is_signed && word.size == 2 {
        value = sequence.unary(UnaryOp::SignExtend16, Kind::Int, value);
    }
    if kind != mem.access.kind() {
        value = sequence.unary(if word.is_signed { UnaryOp::Convert } else { UnaryOp::ZeroExtend }, kind, value);
    }
    value
}
