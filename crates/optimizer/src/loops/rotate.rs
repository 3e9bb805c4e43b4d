//! Turns `while (test) body` into `if (test) do body while (test)`.
//!
//! What is moved out of the loop afterwards runs only if the loop does, and a counter never holds its limit.
//! The header's nodes are copied to both new tests. The originals stay, as phis or still as pure nodes, so the rest of
//! the loop needs no change.

use smallvec::SmallVec;

use super::body::{Body, ExitTest, make_anchor, size_of};
use super::trips::{attach, detach};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::passes::copier::{Copier, Values, block_like, jump_with};

const MAX_HEADER_SIZE: usize = 16;
/// More back edges than this are those of a dispatch loop, which is faster with each of its own.
const MAX_LATCHES: usize = 3;

/// Gives the loop one back edge, if it has only a few. Says whether that took a change.
pub fn merge_latches(graph: &mut Graph, header: Block) -> bool {
    if !(3..=MAX_LATCHES + 1).contains(&graph[header].preds.len()) {
        return false;
    }
    let latch = block_like(graph, header);
    while let Some(&pred) = graph[header].preds.get(1) {
        let values = Copier::default().phi_inputs(graph, header, 1);
        graph.remove_pred(header, 1);
        graph[pred].succs.clear();
        jump_with(graph, pred, latch, &values);
    }
    let merged = graph[latch].phis.clone();
    jump_with(graph, latch, header, &merged);
    true
}

/// The test at the top of the loop, if it is worth moving.
pub fn top_test(graph: &Graph, body: &Body) -> Option<ExitTest> {
    let (latch, exit) = (body.latch(graph)?, body.exit_test(graph, body.header)?);
    let nodes = &graph[body.header].nodes;
    let may_repeat = |&node: &Node| {
        graph.is_pure(node)
            || graph.op(node).is_mark()
            || matches!(graph.op(node), Op::Load(_) | Op::Guard(..) | Op::Poll)
    };
    let is_small = nodes.iter().map(|&node| size_of(graph, node)).sum::<usize>() <= MAX_HEADER_SIZE;
    let is_bottom_tested = graph[latch].nodes.iter().all(|&node| size_of(graph, node) == 0)
        && matches!(graph[latch].preds[..], [pred] if body.exit_test(graph, pred).is_some());
    let Test(cond, x, _) = exit.test;
    let may_count = matches!(cond, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge) && graph.op(graph.uncast(x)) == Op::Phi;
    let is_last = is_bottom_tested && (exit.stay == latch || !may_count);
    (is_small && !is_last && nodes.iter().all(may_repeat)).then_some(exit)
}

/// The loop must be closed. `stay` is the successor of its header that is in the loop.
pub fn run(e: &mut Emitter, header: Block, stay: Block) {
    let (end, latch) = (e.graph[header].end, e.graph[header].preds[1]);
    let Op::Branch(cond) = e.graph.op(end) else { unreachable!("the header ends in a test") };
    let stays_if_true = e.graph[header].succs[0] == stay;
    let exit = e.graph[header].succs[usize::from(stays_if_true)];
    let repeats = e.graph[stay].probability;
    let nodes = e.graph[header].nodes.clone();

    let later = Copier::default().phi_inputs(e.graph, header, 1);
    let (preheader, first) = detach(e.graph, header);
    e.graph[latch].succs.clear();
    let enters = repeats.max(1.0 - (1.0 - repeats) / 4.0);
    let [(entry, before), (back, after)] =
        [(preheader, &first, enters), (latch, &later, repeats)].map(|(block, values, probability)| {
            e.block = block;
            let copier = copy_header(e, header, values);
            let [x, y] = [0, 1].map(|index| copier.get(e.graph.input(end, index)));
            let test = if stays_if_true { Test(cond, x, y) } else { Test(cond, x, y).negated() };
            if block == preheader && e.decide(test) == Some(true) {
                return (block, copier);
            }
            e.graph.set_end(block, Op::Branch(test.0), &[x, y]);
            let [inside, outside] = [probability, 1.0 - probability].map(|it| e.graph.add_successor(block, it));
            copier.leave(e.graph, outside, exit);
            (inside, copier)
        });

    let graph = &mut *e.graph;
    attach(graph, entry, header, &first);
    graph.set_end(back, Op::Jump, &[]);
    graph[back].succs.push(header);
    graph[header].preds[1] = back;
    let merge = graph[exit].succs[0];
    graph.remove_pred(merge, graph.pred_index(merge, exit));
    graph.set_end(header, Op::Jump, &[]);
    graph[header].succs = SmallVec::from_slice(&[stay]);
    graph[stay].probability = 1.0;
    for node in nodes {
        match graph.op(node) {
            Op::Guard(..) => make_anchor(graph, node),
            Op::Load(_) => {
                graph[header].nodes.retain(|other| *other != node);
                graph.set_op(node, Op::Phi);
                graph.set_inputs(node, &[before.get(node), after.get(node)]);
                graph[header].phis.push(node);
            }
            _ => {}
        }
    }
}

fn copy_header(e: &mut Emitter, header: Block, values: &Values) -> Copier {
    let mut copier = Copier::entering(e.graph, header, values);
    for node in e.graph[header].nodes.clone() {
        if matches!(e.graph.op(node), Op::Poll | Op::Checkpoint) {
            continue;
        }
        let copy = copier.node(e.graph, node);
        if e.graph.is_pure(copy) && e.graph.op(copy) != Op::Cast {
            copier.insert(node, e.revalue(copy));
        } else {
            e.graph.append(e.block, copy);
        }
    }
    copier
}
