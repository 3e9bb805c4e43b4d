//! What `Thread` keeps in the thread's words.

use layout::thread::{CARRIER_THREAD_OFFSET, CURRENT_THREAD_OFFSET, SCOPED_VALUE_CACHE_OFFSET};

use super::{Intrinsic, Signature};
use crate::builder::{Builder, Step};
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
        b"onSpinWait" => |b, _| fence(b, Fence::SpinWait),
        _ => return None,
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
