//! The two tests of an "and" or an "or".

use super::ways::{BUDGET, arm, is_unpredictable, keep_checkpoints, move_work, work};
use crate::edit::copier::jump_with;
use crate::edit::forks::{self, Fork};
use crate::emit::Test;
use crate::ir::*;

/// A wrong guess takes as long as about this many instructions.
const MISS_COST: f32 = 40.0;
/// The instructions that put two outcomes together.
const JOIN_COST: f32 = 5.0;
const MAX_JOINED_WORK: usize = 8;

/// In `if (a || b) count++`, both tests lead to one block, so neither starts a diamond. If that block is cheap, this
/// moves its work before the first test and takes it out of the way. Gives the block of the second test.
pub fn separate_short_circuit(graph: &mut Graph, top: Block) -> Option<Block> {
    let ways = |block: Block| match (graph.op(graph[block].end), &graph[block].succs[..]) {
        (Op::Branch(_), &[one, other]) if is_unpredictable(graph, block) => Some([[one, other], [other, one]]),
        _ => None,
    };
    let work = |blocks: &[Block]| work(graph, blocks);
    let (second, shared, last) = ways(top)?.into_iter().find_map(|[direct, second]| {
        let (before, shared) = arm(graph, direct)?;
        let is_plain = graph[shared].preds.len() == 2 && graph[shared].phis.is_empty() && graph[second].phis.is_empty();
        let [merge] = graph[shared].succs[..] else { return None };
        ways(second).filter(|_| is_plain)?.into_iter().find_map(|[also, other]| {
            let ((between, same), (rest, end)) = (arm(graph, also)?, arm(graph, other)?);
            let total = work(&before)? + work(&between)? + work(&rest)? + work(&[second, shared])?;
            let is_cheap = total + graph[merge].phis.len().min(2) * 2 <= BUDGET;
            (same == shared && end == merge && is_cheap).then(|| (second, shared, between[between.len() - 1]))
        })
    })?;
    move_work(graph, shared, top);
    let (merge, values) = (graph[shared].succs[0], graph.jump_values(shared));
    graph.remove_pred(shared, graph.pred_index(shared, last));
    graph[last].succs.clear();
    jump_with(graph, last, merge, &values);
    Some(second)
}

/// Makes one branch of that of `top` and the next, if both leave for the same place and it will be guessed wrong less often.
pub fn join_next_test(graph: &mut Graph, top: Block) -> Option<()> {
    let (first, second) = forks::pairs(graph, top).find(|&(first, second)| repays_joining(graph, first, second))?;
    let checkpoints = move_work(graph, first.inside, top);
    keep_checkpoints(graph, &checkpoints, second.inside);
    let truths = [first.test, second.test].map(|test| truth(graph, top, test));
    let both = graph.add(Op::Binary(BinaryOp::And), Kind::Int, Stamp::BOOLEAN, &truths);
    graph.append(top, both);
    forks::join(graph, top, (first, second), Test(Cond::Ne, both, Node::ZERO));
    Some(())
}

fn repays_joining(graph: &Graph, first: Fork, second: Fork) -> bool {
    let Some(work) = work(graph, &[first.inside]).filter(|&work| work <= MAX_JOINED_WORK) else { return false };
    // Two bounds on one value become a single comparison later.
    let is_range = first.test.1 == second.test.1 && graph.as_constant(first.test.2).is_some() && work == 0;
    let misses = |probability: f32| probability.min(1.0 - probability);
    let [p, q] = [first, second].map(|fork| graph[fork.inside].probability);
    let saved = misses(p) + p * misses(q) - misses(p * q);
    !is_range && saved * MISS_COST > JOIN_COST + (1.0 - p) * work as f32
}

/// 1 if the test holds, else 0.
fn truth(graph: &mut Graph, block: Block, Test(cond, x, y): Test) -> Node {
    if cond == Cond::Ne && y == Node::ZERO && graph.stamp(x) == Stamp::BOOLEAN {
        return x;
    }
    let truth = graph.add(Op::Select(cond), Kind::Int, Stamp::BOOLEAN, &[x, y, Node::ONE, Node::ZERO]);
    graph.append(block, truth);
    truth
}
