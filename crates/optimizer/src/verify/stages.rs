//! A graph holds only the operations of its stage.

use super::{Checked, Rule};
use crate::ir::*;

pub fn check(graph: &Graph, node: Node) -> Checked {
    let require = |holds, what| Rule::Stages.require(holds, what, node);
    let is_about_values = matches!(graph.op(node), Op::Value(_) | Op::HeapCopy);
    require(graph.stage == Stage::Parsed || !is_about_values, "a value is left after boxing")?;
    if graph.stage >= Stage::Lowered {
        require(!needs_lowering(graph, node), "lowering has left what the back end cannot do")
    } else {
        require(!comes_from_lowering(graph, node), "only lowering makes narrow references and card marks")
    }
}

fn needs_lowering(graph: &Graph, node: Node) -> bool {
    match graph.op(node) {
        Op::Cast | Op::Anchor | Op::Checkpoint | Op::Escape | Op::Publish => true,
        Op::Compare(_) | Op::HubOf | Op::Length | Op::IsSubtype => true,
        Op::Binary(BinaryOp::Rem) => graph.kind(node).is_floating(),
        Op::Call(call) => matches!(graph.calls[call].target, CallTarget::Lending { .. }),
        op => op.mem().is_some_and(|mem| {
            mem.access == Access::Reference || mem.shift > 3 || graph.kind(graph.input(node, 1)) != Kind::Long
        }),
    }
}

fn comes_from_lowering(graph: &Graph, node: Node) -> bool {
    graph.kind(node) == Kind::Narrow || matches!(graph.op(node), Op::CardMark(_))
}
