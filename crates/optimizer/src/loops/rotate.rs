//! Turns `while (test) body` into `if (test) do body while (test)`.
//!
//! What is moved out of the loop afterwards runs only if the loop does, and a counter never holds its limit.
//! The header's nodes are copied to both new tests. The originals stay, as phis or still as pure nodes, so the rest of
//! the loop needs no change.

use smallvec::SmallVec;

use super::body::{Body, ExitTest, fork, make_anchor, size_of, test_before};
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, Values, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;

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
        let values = graph.phi_inputs(header, 1);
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
pub fn run(e: &mut Emitter, body: &Body, stay: Block) {
    let (header, latch) = (body.header, e.graph[body.header].preds[1]);
    let first_values = e.graph.phi_inputs(header, 0);
    let later_values = e.graph.phi_inputs(header, 1);
    let repeats = e.graph[stay].probability;
    let enters = repeats.max(1.0 - (1.0 - repeats) / 4.0);
    let top = TopTest::of(e.graph, header, stay);

    e.block = detach(e.graph, header).0;
    e.graph[latch].succs.clear();
    let before = copy_header(e, header, &first_values);
    let entry_test = top.copied_by(&before);
    let entry = match e.decide(entry_test) {
        Some(true) => e.block,
        _ => top.branch(e, &before, enters),
    };
    e.block = latch;
    let after = copy_header(e, header, &later_values);
    let back = top.branch(e, &after, repeats);

    let graph = &mut *e.graph;
    attach(graph, entry, header, &first_values);
    graph.set_end(back, Op::Jump, &[]);
    graph[back].succs.push(header);
    graph[header].preds[1] = back;
    let merge = graph[top.exit].succs[0];
    graph.remove_pred(merge, graph.pred_index(merge, top.exit));
    graph.set_end(header, Op::Jump, &[]);
    graph[header].succs = SmallVec::from_slice(&[stay]);
    graph[stay].probability = 1.0;
    renew_header_states(graph, body);
    for node in graph[header].nodes.clone() {
        match graph.op(node) {
            Op::Guard(..) => make_anchor(graph, node),
            op if matches!(op, Op::Load(_)) || is_costly(graph, node) => {
                graph[header].nodes.retain(|other| *other != node);
                graph.set_op(node, Op::Phi);
                graph.set_inputs(node, &[before.get(node), after.get(node)]);
                graph[header].phis.push(node);
            }
            _ => {}
        }
    }
}

/// Whether the next trip should take the value from the test before it. Integers mostly serve better as expressions,
/// which the other passes can follow.
fn is_costly(graph: &Graph, node: Node) -> bool {
    let is_floating = matches!(graph.kind(node), Kind::Float | Kind::Double) || graph.kind(node).has_lanes();
    let is_division = matches!(graph.op(node), Op::Binary(op) if op.is_division());
    graph.is_pure(node) && graph.op(node) != Op::Cast && (is_floating || is_division)
}

/// The branch at the end of a header.
struct TopTest {
    /// Holds while control stays in the loop.
    test: Test,
    exit: Block,
}

impl TopTest {
    fn of(graph: &Graph, header: Block, stay: Block) -> Self {
        let test = test_before(graph, stay).expect("the header ends in a test");
        let exit = graph[header].succs.iter().copied().find(|&succ| succ != stay).expect("an exit");
        Self { test, exit }
    }

    fn copied_by(&self, copier: &Copier) -> Test {
        let Test(cond, x, y) = self.test;
        Test(cond, copier.get(x), copier.get(y))
    }

    /// Ends the current block with a copy of the test, and gives the block for staying.
    fn branch(&self, e: &mut Emitter, copier: &Copier, probability: f32) -> Block {
        let [inside, outside] = fork(e, self.copied_by(copier), probability);
        copier.leave(e.graph, outside, self.exit);
        inside
    }
}

/// The code after the loop now follows a whole trip, so what it has of the header's states is for a later moment.
fn renew_header_states(graph: &mut Graph, body: &Body) {
    let states = graph[body.header].nodes.iter().filter_map(|&node| graph.state(node));
    let mut states: SmallVec<[State; 4]> = states.collect();
    states.dedup();
    for old in states {
        let users = body.blocks().iter().flat_map(|&block| graph.all_nodes(block));
        let users: Values = users.filter(|&node| graph.state(node) == Some(old)).collect();
        let new = graph.states.push(graph.states[old]);
        for node in users {
            graph.set_state(node, Some(new));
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
