//! `valueOf` for the boxes that are cached. It stays one node, so that a box that is only unboxed leaves no trace.

use crate::builder::{Builder, Invocation, Step, Stop};
use crate::ir::*;

pub fn value_of(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let (class, number) = (b.env.method(call.method).holder, call.arguments[0]);
    // The bytecode does as well for a constant.
    let cache = b.cx.box_cache(class).filter(|_| b.graph.as_constant(number).is_none()).ok_or(Stop::Decline)?;
    let shape = Shape { cache: (!b.cx.is_value_class(class)).then_some(cache), ..b.cx.value_shape(class) };
    let op = Op::Value(b.graph.shape(shape));
    Ok(b.allocate(op, Stamp::exactly(class), &[number, Node::ONE, Node::NULL]))
}
