//! Calls a kernel in a method's place.

use classfile::VmAnnotations;
use layout::kernel::Kernel;
use smallvec::SmallVec;

use super::fallback::{address, with_fallback};
use super::kernel_table::{Entry, Fit, entry};
use super::{Intrinsic, Signature};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    entry(signature).map(|_| call_kernel as Intrinsic)
}

pub fn call_kernel(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let Entry { kernel, writes, fit } = entry(Signature::of(b.env, call.method)).expect("the method has a kernel");
    let (address, info) = (address(b, kernel)?, b.env.method(call.method));
    // In JDK 25 these methods work on ten limbs, and lack the annotation.
    if matches!(kernel, Kernel::Multiply25519 | Kernel::Square25519)
        && !info.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE)
    {
        return Err(Stop::Decline);
    }
    let result = info.descriptor.result().map_or(Kind::Void, |result| result.kind().into());
    if let Kernel::Function(_) = kernel {
        let value = b.call_leaf(address, writes, result, &call.arguments);
        b.note_effects(value);
        return Ok(value);
    }
    let mut arguments = SmallVec::<[Node; 8]>::from_slice(&call.arguments);
    match fit {
        Fit::Same | Fit::Returning(_) => {}
        Fit::WithoutReceiver => _ = arguments.remove(0),
        Fit::WithField(names) => {
            let field = names.iter().find_map(|name| b.env.field_named(info.holder, name)).ok_or(Stop::Decline)?;
            arguments[0] = b.load_field(arguments[0], &field);
        }
    }
    with_fallback(b, call, |b, fallback| {
        let answer = fallback.call_kernel(b, address, writes, &arguments)?;
        Ok(match (fit, result) {
            (Fit::Returning(index), _) => arguments[index],
            (_, Kind::Void) => Node::NONE,
            _ => answer,
        })
    })
}
