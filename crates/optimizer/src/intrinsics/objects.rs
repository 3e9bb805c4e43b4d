//! `Object`'s natives, identity hashes, and what `Reference` needs.

use layout::hub::{REFERENT_OFFSET, flags};
use layout::kernel::Kernel;
use layout::{ClassId, header};

use super::fallback::{address, with_fallback};
use super::{Intrinsic, Signature, arguments, arrays};
use crate::builder::{Builder, Invocation, Step, Stop, field_mem};
use crate::emit::Test;
use crate::interface::Constant;
use crate::ir::*;

/// Larger objects are cloned by the runtime.
const MOST_CLONED_FIELDS: usize = 24;
/// The bit of a status word that says that the hash is not in it.
const ELSEWHERE: u32 = header::INFLATED;
/// A collection may clear it, so no two loads are alike.
const REFERENT: Mem = Mem::new(Access::Reference, REFERENT_OFFSET, Alias::ANY).ordered(Order::Opaque);

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"getClass" => |b, call| {
            let hub = b.hub_of(call.arguments[0]);
            Ok(b.mirror_of(hub))
        },
        b"hashCode" | b"identityHashCode" => identity_hash,
        b"clone" if signature.class == b"java/lang/Object" => clone,
        b"get" | b"get0" if signature.class == b"java/lang/ref/Reference" => |b, call| Ok(referent(b, call)),
        b"clear0" => |b, call| {
            b.store(REFERENT, call.arguments[0], Node::NO_INDEX, Node::NULL);
            Ok(Node::NONE)
        },
        b"refersTo0" => |b, call| {
            let referent = referent(b, call);
            Ok(b.truth(Test(Cond::Eq, referent, call.arguments[1])))
        },
        _ => return None,
    })
}

/// `Reference.reachabilityFence`, whose body is empty.
pub fn keep_alive(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let object = b.graph.uncast(call.arguments[0]);
    if !b.graph.op(object).is_floating() {
        b.effect(Op::KeepAlive, &[object]);
    }
    Ok(Node::NONE)
}

fn referent(b: &mut Builder, call: &Invocation) -> Node {
    b.load(REFERENT, Stamp::Any, call.arguments[0], Node::NO_INDEX)
}

/// What the header of a constant object holds of its hash, once that has been made.
fn stored_hash(b: &Builder, object: Node) -> Option<u32> {
    let constant = b.graph.as_object(b.graph.uncast(object))?;
    let Constant::Int(status) = b.env.read(constant, header::STATUS_OFFSET, Access::I32) else { return None };
    let stored = status as u32 >> header::HASH_SHIFT;
    (stored != 0 && status as u32 & ELSEWHERE == 0).then_some(stored)
}

fn identity_hash(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [object] = arguments(call);
    if let Some(stored) = stored_hash(b, object) {
        return Ok(b.graph.int(header::identity_hash(stored)));
    }
    if let Some(class) = b.class_hashed_in_line(object) {
        return b.choose(Test::is_null(object), 0.01, |_| Ok(Node::ZERO), |b| Ok(b.value_hash(object, class)));
    }
    with_fallback(b, call, |b, fallback| {
        let object = fallback.require_non_null(b, object)?;
        let status =
            b.load(Mem::new(Access::I32, header::STATUS_OFFSET, Alias::ANY), Stamp::Any, object, Node::NO_INDEX);
        let elsewhere = b.binary_with(BinaryOp::And, status, ELSEWHERE.into());
        fallback.unless(b, Test::is_true(elsewhere).negated(), 0.999)?;
        let stored = b.binary_with(BinaryOp::UShr, status, header::HASH_SHIFT.into());
        fallback.unless(b, Test::is_true(stored), 0.98)?;
        let spread = b.binary_with(BinaryOp::Mul, stored, header::HASH_SPREAD.into());
        Ok(b.binary_with(BinaryOp::And, spread, i32::MAX.into()))
    })
}

fn clone(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [original] = arguments(call);
    let stamp = b.known(original).object();
    let inline = match stamp.class {
        Some(class) if b.env.class(class).element.is_some() => arrays::clone(b, call, class),
        Some(class) if stamp.exact => clone_instance(b, original, class),
        Some(class) => {
            b.env.assume_unique_class(class).map_or(Err(Stop::Decline), |it| clone_instance(b, original, it))
        }
        None => Err(Stop::Decline),
    };
    if matches!(inline, Err(Stop::Decline)) { clone_by_kernel(b, call, stamp) } else { inline }
}

fn clone_by_kernel(b: &mut Builder, call: &Invocation, stamp: ObjectStamp) -> Step<Node> {
    let kernel = address(b, Kernel::Clone { has_value_classes: b.cx.target.has_value_classes })?;
    let copy = with_fallback(b, call, |b, fallback| {
        let thread = b.value(Op::Thread, Kind::Long, &[]);
        let copy = b.call_leaf(kernel, Alias::IMMUTABLE, Kind::Ref, &[call.arguments[0], thread]);
        fallback.unless(b, Test::is_null(copy).negated(), 0.999)?;
        Ok(copy)
    })?;
    Ok(b.cast_here(copy, Stamp::Object(ObjectStamp { non_null: true, ..stamp })))
}

fn clone_instance(b: &mut Builder, original: Node, class: ClassId) -> Step<Node> {
    let (info, fields) = (b.env.class(class), b.env.instance_fields(class));
    let is_plain = info.flags & (flags::CLONEABLE | flags::VALUE | flags::HAS_FINALIZER) == flags::CLONEABLE;
    let has_plain_fields = fields.len() <= MOST_CLONED_FIELDS && !fields.iter().any(|field| field.slot.is_special());
    if !is_plain || info.is_reference || !has_plain_fields {
        return Err(Stop::Decline);
    }
    let original = b.cast_to(original, Stamp::exactly(class));
    let values: Vec<Node> = fields.iter().map(|field| b.load_field(original, field)).collect();
    let copy = b.new_instance(class);
    for (field, value) in fields.iter().zip(values) {
        b.store(field_mem(field).ordered(Order::Plain), copy, Node::NO_INDEX, value);
    }
    Ok(copy)
}
