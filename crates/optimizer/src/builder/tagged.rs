//! Loads and stores of [tagged](layout::adaptive::tagged) elements, which are unions in the graph.

use layout::adaptive::tagged::{SHIFT, WORDS};
use layout::flat::version::{STEP, WRITING};
use layout::hub::flags;
use layout::{ClassId, array};

use super::checks::RARELY;
use super::flat::{Parts, Slow};
use super::{Builder, Step};
use crate::emit::Test;
use crate::ir::BinaryOp::{Add, And, Or, Shl, UShr};
use crate::ir::{Access, Alias, AtomicOp, Cond, Fence, Kind, Mem, Node, Op, Order, Reason, Shape, Stamp, UnaryOp};

#[derive(Clone, Copy)]
pub(super) struct TaggedPlace {
    pub hub: ClassId,
    pub storage: Node,
    pub index: Node,
}

impl TaggedPlace {
    fn word(self, offset: u32) -> Mem {
        let mem = Mem::new(Access::I64, array::BASE_OFFSET + offset, Alias::field(self.hub, 0));
        Mem { shift: SHIFT, ..mem.ordered(Order::Opaque) }
    }
}

impl Builder<'_> {
    fn load_word(&mut self, place: TaggedPlace, offset: u32) -> Node {
        self.load(place.word(offset), Stamp::Any, place.storage, place.index)
    }

    fn sealed_type(&self, place: TaggedPlace) -> ClassId {
        self.env.class(place.hub).element.and_then(|element| element.class).expect("an array of objects")
    }

    pub(super) fn load_tagged(&mut self, place: TaggedPlace, slow: Slow) -> Step<Node> {
        let state = self.checkpoint();
        self.has_allocated = true;
        let head = self.load_word(place, 0);
        self.order_on_weak_cpus(Fence::Acquire);
        let [first, second, third] = WORDS.map(|offset| self.load_word(place, offset));
        self.order_on_weak_cpus(Fence::Acquire);
        let again = self.load_word(place, 0);
        // This also fails if a writer was at work all along.
        let is_whole = Test(Cond::Eq, self.binary_with(And, head, !WRITING as i64), again);
        let union = |builder: &mut Self| {
            let tag = builder.binary_with(UShr, head, 32);
            let present = builder.convert(tag, Kind::Int);
            let shape = Shape::union(builder.cx.object_class);
            let value = builder.make_value(shape, &[tag, first, second, third], present, state);
            let stamp = builder.cx.instance_of(builder.sealed_type(place));
            builder.graph.set_stamp(value, Stamp::Object(stamp));
            Ok(value)
        };
        if self.may_speculate(Reason::Race) {
            self.guard(is_whole, Reason::Race)?;
            return union(self);
        }
        let merged = self.choose(is_whole, 1.0 - RARELY, union, |builder| Ok(slow(builder)))?;
        self.checkpoint();
        Ok(merged)
    }

    /// Leaves an object that does not fit to baseline code, where the array gets another layout.
    pub(super) fn store_tagged(&mut self, place: TaggedPlace, value: Node, slow: Slow) -> Step {
        self.guard_unless_null(value, |builder, object| {
            let hub = builder.hub_of(object);
            let is_taggable = builder.has_flag(hub, flags::TAGGABLE);
            builder.guard(is_taggable, Reason::Unhandled)?;
            let sealed = builder.sealed_type(place);
            let is_case = builder.instance_test(object, sealed);
            builder.guard(is_case, Reason::Unhandled).map(|_| object)
        })?;
        let slots = self
            .unless_null(value, &[Kind::Long; 4], |builder, object| Parts::from_slice(&builder.union_slots(object)))?;
        let state = self.checkpoint();
        let seen = self.load_word(place, 0);
        let (settled, held) =
            (self.binary_with(And, seen, !WRITING as i64), self.binary_with(Or, seen, WRITING as i64));
        let take = Op::Atomic(AtomicOp::CompareAndExchange, place.word(0));
        let found = self.pin(take, Kind::Long, Stamp::Any, &[place.storage, place.index, settled, held]);
        self.note_effects(found);
        self.finish_if_taken(Test(Cond::Eq, found, settled), state, slow, |builder| {
            builder.finish_tagged_store(place, &slots, settled);
        })
    }

    fn finish_tagged_store(&mut self, place: TaggedPlace, slots: &[Node], head: Node) {
        let store = |builder: &mut Self, offset: u32, word: Node| {
            let store = builder.effect(Op::Store(place.word(offset)), &[place.storage, place.index, word]);
            builder.note_effects(store);
        };
        self.order_on_weak_cpus(Fence::StoreStore);
        WORDS.into_iter().zip(&slots[1..]).for_each(|(offset, &word)| store(self, offset, word));
        self.order_on_weak_cpus(Fence::StoreStore);
        let version = self.convert(head, Kind::Int);
        let version = self.binary_with(Add, version, STEP as i64);
        let (version, tag) =
            (self.unary(UnaryOp::ZeroExtend, Kind::Long, version), self.binary_with(Shl, slots[0], 32));
        let next = self.binary(Or, tag, version);
        store(self, 0, next);
    }
}
