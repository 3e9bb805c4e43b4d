//! Loads and stores of [tagged](layout::adaptive::tagged) elements and fields, which are unions in the graph.

use crate::interface::Writers;
use layout::adaptive::tagged::WORDS;
use layout::flat::version::{STEP, WRITING};
use layout::hub::flags;

use super::checks::RARELY;
use super::flat::{FlatPlace, Parts, Slow};
use super::{Builder, Step};
use crate::emit::Test;
use crate::ir::BinaryOp::{Add, And, Or, Shl, UShr};
use crate::ir::{Access, Cond, Fence, Kind, Node, Op, Order, Reason, Shape, Stamp, UnaryOp};

impl Builder<'_> {
    fn load_word(&mut self, place: &FlatPlace, offset: u32, order: Order) -> Node {
        if offset >= place.flat.size() {
            return Node::NO_INDEX;
        }
        self.load(place.at(Access::I64, offset, order), Stamp::Any, place.base, place.index)
    }

    fn store_word(&mut self, place: &FlatPlace, offset: u32, word: Node) {
        let store =
            self.effect(Op::Store(place.at(Access::I64, offset, Order::Opaque)), &[place.base, place.index, word]);
        self.note_effects(store);
    }

    fn writers(&self, place: &FlatPlace) -> Writers {
        self.env.array_of(place.flat.class).map_or(Writers::Unknown, |array| self.env.assume_writers(array))
    }

    fn union_of(&mut self, place: &FlatPlace, head: Node, [first, second, third]: [Node; 3]) -> Node {
        let (tag, state) = (self.binary_with(UShr, head, 32), self.checkpoint());
        let (present, shape) = (self.convert(tag, Kind::Int), Shape::union(self.cx.object_class));
        let value = self.make_value(shape, &[tag, first, second, third], present, state);
        let stamp = self.cx.instance_of(place.flat.class);
        self.graph.set_stamp(value, Stamp::Object(stamp));
        value
    }

    pub(super) fn load_tagged(&mut self, place: &FlatPlace, slow: Slow) -> Step<Node> {
        self.checkpoint();
        self.has_allocated = true;
        let may_speculate = self.may_speculate(Reason::Race);
        if may_speculate && let Writers::One(mark) = self.writers(place) {
            self.guard_thread(mark)?;
            let head = self.load_word(place, 0, Order::Plain);
            let words = WORDS.map(|offset| self.load_word(place, offset, Order::Plain));
            return Ok(self.union_of(place, head, words));
        }
        let head = self.load_word(place, 0, Order::Opaque);
        self.order_on_weak_cpus(Fence::Acquire);
        let words = WORDS.map(|offset| self.load_word(place, offset, Order::Opaque));
        self.order_on_weak_cpus(Fence::Acquire);
        let again = self.load_word(place, 0, Order::Opaque);
        // This also fails if a writer was at work all along.
        let is_whole = Test(Cond::Eq, self.binary_with(And, head, !WRITING as i64), again);
        if may_speculate {
            self.guard(is_whole, Reason::Race)?;
            return Ok(self.union_of(place, head, words));
        }
        let union = |builder: &mut Self| Ok(builder.union_of(place, head, words));
        let merged = self.choose(is_whole, 1.0 - RARELY, union, |builder| Ok(slow(builder)))?;
        self.checkpoint();
        Ok(merged)
    }

    /// Leaves an object that does not fit to baseline code, where an array gets another layout.
    pub(super) fn store_tagged(&mut self, place: &FlatPlace, value: Node, slow: Slow) -> Step {
        self.guard_unless_null(value, |builder, object| {
            let (hub, sealed) = (builder.hub_of(object), place.flat.class);
            if !builder.is_union(object) {
                let is_taggable = builder.has_flag(hub, flags::TAGGABLE);
                builder.guard(is_taggable, Reason::Unhandled)?;
            }
            let is_case = builder.instance_test(object, sealed);
            builder.guard(is_case, Reason::Unhandled).map(|_| object)
        })?;
        let read = |builder: &mut Self, object| Parts::from_slice(&builder.union_slots(object));
        let slots = self.unless_null(value, &[Kind::Long; 4], read)?;
        let (head, writers) = (place.at(Access::I64, 0, Order::Opaque), self.writers(place));
        self.while_holding(place, head, writers, slow, |builder, _, seen| {
            builder.finish_tagged_store(place, &slots, seen)
        })
    }

    fn finish_tagged_store(&mut self, place: &FlatPlace, slots: &[Node], head: Node) {
        self.order_on_weak_cpus(Fence::StoreStore);
        WORDS
            .into_iter()
            .take_while(|&offset| offset < place.flat.size())
            .zip(&slots[1..])
            .for_each(|(offset, &word)| self.store_word(place, offset, word));
        self.order_on_weak_cpus(Fence::StoreStore);
        let version = self.convert(head, Kind::Int);
        let version = self.binary_with(Add, version, STEP as i64);
        let version = self.unary(UnaryOp::ZeroExtend, Kind::Long, version);
        let tag = self.binary_with(Shl, slots[0], 32);
        let next = self.binary(Or, tag, version);
        self.store_word(place, 0, next);
    }
}
