//! What `Thread` keeps in the thread's words.

use layout::thread::*;

use super::fallback::with_fallback;
use super::{Intrinsic, Signature};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::emit::Test;
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"currentThread" => |b, _| thread_object(b, CURRENT_THREAD_OFFSET),
        b"currentCarrierThread" => |b, _| thread_object(b, CARRIER_THREAD_OFFSET),
        b"scopedValueCache" => |b, _| {
            let stamp = b.cx.declared(b.env.array_of(b.cx.object_class));
            Ok(load_word(b, SCOPED_VALUE_CACHE_OFFSET, stamp))
        },
        b"setScopedValueCache" => |b, call| {
            let thread = b.value(Op::Thread, Kind::Long, &[]);
            b.store(word(SCOPED_VALUE_CACHE_OFFSET), thread, Node::NO_INDEX, call.arguments[0]);
            Ok(Node::NONE)
        },
        b"setCurrentThread" => set_current,
        b"onSpinWait" => |b, _| fence(b, Fence::SpinWait),
        _ => return None,
    })
}

/// The native inflates the thin locks, if there are any.
fn set_current(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let id = b.env.field_named(b.env.method(call.method).holder, "tid").ok_or(Stop::Decline)?;
    let number = |access, offset| Mem::new(access, offset, Alias::THREAD).ordered(Order::Opaque);
    with_fallback(b, call, |b, fallback| {
        let (words, thread) = (b.value(Op::Thread, Kind::Long, &[]), fallback.require_non_null(b, call.arguments[1])?);
        let locks = b.load(number(Access::I32, LOCK_COUNT_OFFSET), Stamp::Any, words, Node::NO_INDEX);
        let has_no_locks = Test(Cond::Eq, locks, b.graph.int(0));
        fallback.require(b, has_no_locks)?;
        let (id, carrier) = (b.load_field(thread, &id), thread_object(b, CARRIER_THREAD_OFFSET)?);
        let as_virtual = b.binary_with(BinaryOp::Or, id, VIRTUAL_OWNER as i64);
        let own = b.load(number(Access::I64, PLATFORM_OWNER_OFFSET), Stamp::Any, words, Node::NO_INDEX);
        let owner = b.select(Test(Cond::Eq, thread, carrier), own, as_virtual);
        b.store(word(CURRENT_THREAD_OFFSET), words, Node::NO_INDEX, thread);
        b.store(number(Access::I64, MONITOR_OWNER_OFFSET), words, Node::NO_INDEX, owner);
        Ok(Node::NONE)
    })
}

pub fn fence(b: &mut Builder, fence: Fence) -> Step<Node> {
    let node = b.effect(Op::Fence(fence), &[]);
    b.note_effects(node);
    Ok(Node::NONE)
}

const fn word(offset: u32) -> Mem {
    Mem::new(Access::Address, offset, Alias::THREAD)
}

fn load_word(b: &mut Builder, offset: u32, stamp: ObjectStamp) -> Node {
    let thread = b.value(Op::Thread, Kind::Long, &[]);
    b.load(word(offset), Stamp::Object(stamp), thread, Node::NO_INDEX)
}

fn thread_object(b: &mut Builder, offset: u32) -> Step<Node> {
    let stamp = b.cx.declared(b.env.boot_class("java/lang/Thread"));
    Ok(load_word(b, offset, ObjectStamp { non_null: true, ..stamp }))
}
