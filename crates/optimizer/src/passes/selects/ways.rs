//! The ways out of a branch, and what it costs to run them whatever its outcome.

use smallvec::SmallVec;

use crate::edit::speculable::is_guarded_by_casts;
use crate::ir::*;

/// A branch that goes one way more often than this is left to the predictor.
const PREDICTABLE: f32 = 0.92;
/// How many instructions may run in vain, the selections included.
pub const BUDGET: usize = 6;

pub type Blocks = SmallVec<[Block; 2]>;

/// The blocks from `first` on that have one way in and one out, and the merge after them.
pub fn arm(graph: &Graph, first: Block) -> Option<(Blocks, Block)> {
    let (mut blocks, mut next) = (SmallVec::new(), first);
    while graph[next].preds.len() == 1 {
        let [succ] = graph[next].succs[..] else { return None };
        if !graph[next].phis.is_empty() {
            return None;
        }
        blocks.push(std::mem::replace(&mut next, succ));
    }
    Some((blocks, next))
}

pub fn is_unpredictable(graph: &Graph, branch: Block) -> bool {
    (1.0 - PREDICTABLE..=PREDICTABLE).contains(&graph[graph[branch].succs[0]].probability)
}

/// What running these blocks on both ways costs; `None` if that is not allowed.
pub fn work(graph: &Graph, blocks: &[Block]) -> Option<usize> {
    blocks.iter().flat_map(|&block| &graph[block].nodes).map(|&node| cost(graph, node)).sum()
}

fn cost(graph: &Graph, node: Node) -> Option<usize> {
    match graph.op(node) {
        Op::Checkpoint => Some(0),
        Op::Binary(op) if op.is_division() => None,
        Op::Unary(UnaryOp::Sqrt) => None,
        Op::Binary(_) | Op::Unary(_) | Op::Select(_) => Some(1),
        // A field is mostly near what has been read of its object. An element may be anywhere.
        Op::Load(mem) if mem.order == Order::Plain && graph.input(node, 1) == Node::NO_INDEX => {
            is_guarded_by_casts(graph, node, mem).then_some(1)
        }
        _ => None,
    }
}

/// Moves what `from` computes to the end of `to`, and gives its checkpoints, which do not hold there.
pub fn move_work(graph: &mut Graph, from: Block, to: Block) -> SmallVec<[Node; 8]> {
    let nodes = std::mem::take(&mut graph[from].nodes);
    let (checkpoints, work): (_, SmallVec<[Node; 8]>) =
        nodes.into_iter().partition(|&node| graph.op(node) == Op::Checkpoint);
    work.into_iter().for_each(|node| graph.append(to, node));
    checkpoints
}

/// Puts checkpoints that [`move_work`] has left over at the start of a block that they still lead to.
pub fn keep_checkpoints(graph: &mut Graph, checkpoints: &[Node], block: Block) {
    checkpoints.iter().for_each(|&node| graph.set_block(node, block));
    graph[block].nodes.insert_from_slice(0, checkpoints);
}
