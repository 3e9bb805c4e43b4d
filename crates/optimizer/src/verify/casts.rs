//! Until lowering, what relies on a check takes its operand through a cast that is tied to that check.

use super::{Checked, Rule};
use crate::ir::*;

pub fn check(graph: &Graph, node: Node) -> Checked {
    if graph.stage >= Stage::Lowered {
        return Ok(());
    }
    if graph.op(node) == Op::Cast {
        let is_tied = matches!(graph.op(graph.input(node, 1)), Op::Guard(..) | Op::Anchor);
        return Rule::Casts.require(is_tied, "a cast is tied to no guard or anchor", node);
    }
    let Some(object) = dereferenced(graph, node) else { return Ok(()) };
    // A cast of null folds to null, in code that cannot run.
    let is_checked = graph.stamp(object).object().non_null || object == Node::NULL;
    Rule::Casts.require(is_checked, "an object that may be null is used without a cast", (node, object))
}

/// The object that the node reads or writes.
fn dereferenced(graph: &Graph, node: Node) -> Option<Node> {
    let is_access = match graph.op(node) {
        Op::HubOf | Op::Length | Op::Lock => true,
        // `Unsafe` takes null and an address.
        op => op.mem().is_some_and(|mem| mem.alias != Alias::ANY),
    };
    graph.inputs(node).first().copied().filter(|&base| is_access && graph.kind(base) == Kind::Ref)
}
