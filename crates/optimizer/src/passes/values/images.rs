//! Writes values that are lent to a callee or a caller as images; see the builder's `lending`.

use layout::{ClassId, header, thread};

use super::Parts;
use crate::context::Context;
use crate::emit::{Emitter, Test};
use crate::interface::Lent;
use crate::ir::*;

/// Whether the node may take the input with this number as an image.
pub fn may_lend(cx: &Context, graph: &Graph, node: Node, index: usize) -> bool {
    index < 64 && lent_inputs(cx, graph, node) >> index & 1 != 0
}

/// A bit for each such input.
fn lent_inputs(cx: &Context, graph: &Graph, node: Node) -> u64 {
    match (graph.op(node), graph.inputs(node)) {
        (Op::Call(call), _) => match graph.calls[call].target {
            CallTarget::Lending { arguments, .. } => arguments,
            _ => 0,
        },
        (Op::Return, &[result]) if graph.kind(result) == Kind::Ref => {
            let stamp = graph.stamp(graph.uncast(result)).object();
            u64::from(lent_result(cx).is_some_and(|class| !stamp.exact || stamp.class == Some(class)))
        }
        _ => 0,
    }
}

fn lent_result(cx: &Context) -> Option<ClassId> {
    match cx.lending.as_ref()?.result {
        Lent::No | Lent::Union => None,
        Lent::Declared => cx.env.signature_class(cx.request.method, None),
        Lent::Exactly(class) => Some(class),
    }
}

/// The pointer to pass for a value. Its references must be real, and no safepoint may come before it is read.
pub fn write(e: &mut Emitter, parts: &Parts, number: u32) -> Node {
    let shape = e.graph.shapes[parts.shape].clone();
    let word = |access, offset| Mem::new(access, offset, Alias::THREAD).ordered(Order::Opaque);
    let thread = e.value(Op::Thread, Kind::Long, &[]);
    let address = Op::Load(word(Access::Address, thread::LENT_OFFSET + 8 * number));
    let image = e.pin(address, Kind::Ref, Stamp::NON_NULL, &[thread, Node::NO_INDEX]);
    let head = e.graph.long((header::initial(shape.class, false) | u64::from(header::LENT)) as i64);
    e.effect(Op::Store(word(Access::I64, 0)), &[image, Node::NO_INDEX, head]);
    for (&(offset, access), &value) in shape.slots.iter().zip(&parts.slots) {
        e.effect(Op::Store(word(access, offset)), &[image, Node::NO_INDEX, value]);
    }
    let pointer = e.select(Test::is_null(parts.existing), image, parts.existing);
    e.select(Test::is_true(parts.present), pointer, Node::NULL)
}
