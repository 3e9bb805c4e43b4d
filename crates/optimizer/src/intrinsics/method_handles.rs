//! What `java.lang.invoke` asks the compiler.

use layout::array::element_offset;

use super::{Intrinsic, Signature, arguments};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::emit::Test;
use crate::interface::Constant;
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"isCompileConstant" => |b, call| {
            let is_constant = b.graph.op(b.graph.uncast(call.arguments[0])).is_floating();
            Ok(if is_constant { Node::ONE } else { Node::ZERO })
        },
        b"profileBoolean" => profile_boolean,
        _ => return None,
    })
}

/// All `guardWithTest` handles share their bytecode, so each counts its own outcomes in an array.
fn profile_boolean(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [outcome, counters] = arguments(call);
    let counters = b.graph.as_object(b.graph.uncast(counters)).ok_or(Stop::Decline)?;
    let is_unseen = |index| b.env.read(counters, element_offset(index, 2) as u32, Access::I32) == Constant::Int(0);
    let expected = match [0, 1].map(is_unseen) {
        [true, false] => Node::ONE,
        [false, true] => Node::ZERO,
        _ => return Ok(outcome),
    };
    // A failure need not be remembered, because baseline code then counts the other outcome.
    b.guard(Test(if expected == Node::ONE { Cond::Ne } else { Cond::Eq }, outcome, Node::ZERO), Reason::Intrinsic)?;
    Ok(expected)
}
