//! Two branches in a row that leave for the same place, and making one of them.

use crate::emit::Test;
use crate::ir::*;

/// A branch, seen from one of its successors.
#[derive(Clone, Copy)]
pub struct Fork {
    /// Holds if control goes `inside`.
    pub test: Test,
    pub inside: Block,
    pub outside: Block,
}

/// The branch at the end of `block`, seen from each side. There is none for any other end.
fn forks(graph: &Graph, block: Block) -> impl Iterator<Item = Fork> + use<> {
    let both = match (graph.op(graph[block].end), &graph[block].succs[..]) {
        (Op::Branch(cond), &[then, otherwise]) => {
            let test = Test::made_by(graph, cond, graph[block].end);
            Some([
                Fork { test, inside: then, outside: otherwise },
                Fork { test: test.negated(), inside: otherwise, outside: then },
            ])
        }
        _ => None,
    };
    both.into_iter().flatten()
}

/// The branch of `top` and one that directly follows it, where failing either test has the same effect.
pub fn pairs(graph: &Graph, top: Block) -> impl Iterator<Item = (Fork, Fork)> {
    let all = forks(graph, top).flat_map(|first| forks(graph, first.inside).map(move |second| (first, second)));
    all.filter(|(first, second)| lead_to_the_same(graph, first.outside, second.outside))
}

/// Whether two blocks do nothing but go to the same place with the same values.
fn lead_to_the_same(graph: &Graph, a: Block, b: Block) -> bool {
    let is_idle = |block: Block| {
        let does_nothing = graph[block].nodes.iter().all(|&node| graph.op(node) == Op::Checkpoint);
        graph[block].succs.len() == 1 && graph[block].phis.is_empty() && does_nothing
    };
    is_idle(a) && is_idle(b) && graph[a].succs == graph[b].succs && graph.jump_values(a) == graph.jump_values(b)
}

/// Replaces a pair by one branch on `both`, which holds where both tests did. Nothing may be left between them.
pub fn join(graph: &mut Graph, top: Block, (first, second): (Fork, Fork), Test(cond, x, y): Test) {
    graph.set_end(top, Op::Branch(cond), &[x, y]);
    let probability = graph[first.inside].probability * graph[second.inside].probability;
    (graph[second.inside].probability, graph[first.outside].probability) = (probability, 1.0 - probability);
    graph[top].succs = [second.inside, first.outside].into_iter().collect();
    graph[second.inside].preds[0] = top;
    let merge = graph[second.outside].succs[0];
    graph.remove_pred(merge, graph.pred_index(merge, second.outside));
    [first.inside, second.outside].into_iter().for_each(|gone| graph[gone].succs.clear());
}
