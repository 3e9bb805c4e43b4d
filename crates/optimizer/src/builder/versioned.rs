//! Flat values behind a version word. A writer makes it odd meanwhile, and a reader checks that it has not changed.

use layout::flat::version::{NON_NULL, STEP, WRITING};

use super::checks::RARELY;
use super::flat::{FlatPlace, Slow};
use super::{Builder, Step};
use crate::emit::Test;
use crate::emit::words::Placed;
use crate::interface::Writers;
use crate::ir::BinaryOp::*;
use crate::ir::*;

impl FlatPlace {
    fn version(&self, order: Order) -> Mem {
        Mem { alias: Alias::field(self.flat.class, 1), ..self.at(Access::I64, 0, order) }
    }
}

impl Builder<'_> {
    pub(super) fn order_on_weak_cpus(&mut self, fence: Fence) {
        if self.cx.target.reorders_stores {
            let fence = self.effect(Op::Fence(fence), &[]);
            self.note_effects(fence);
        }
    }

    fn versioned_value(&mut self, place: &FlatPlace, parts: &[Node], version: Node) -> Node {
        let low = self.convert(version, Kind::Int);
        let present =
            if place.flat.kind.is_nullable() { self.binary_with(And, low, NON_NULL as i64) } else { Node::ONE };
        let (shape, state) = (self.cx.value_shape(place.flat.class), self.checkpoint());
        self.make_value(shape, parts, present, state)
    }

    pub(super) fn load_versioned(&mut self, place: &FlatPlace, slow: Slow) -> Step<Node> {
        let may_speculate = self.may_speculate(Reason::Race);
        if may_speculate && let Writers::One(mark) = self.env.assume_writers(place.flat.class) {
            self.guard_thread(mark)?;
            let version = self.load_at(place, place.version(Order::Plain), Stamp::Any);
            let parts = self.load_parts(place, Order::Plain);
            return Ok(self.versioned_value(place, &parts, version));
        }
        let before = self.load_at(place, place.version(Order::Opaque), Stamp::Any);
        self.order_on_weak_cpus(Fence::Acquire);
        let parts = self.load_parts(place, Order::Opaque);
        self.order_on_weak_cpus(Fence::Acquire);
        let after = self.load_at(place, place.version(Order::Opaque), Stamp::Any);
        // This also fails if a writer was at work all along.
        let is_whole = Test(Cond::Eq, self.binary_with(And, before, !WRITING as i64), after);
        if may_speculate {
            self.guard(is_whole, Reason::Race)?;
            return Ok(self.versioned_value(place, &parts, before));
        }
        let whole = |builder: &mut Self| Ok(builder.versioned_value(place, &parts, before));
        let merged = self.choose(is_whole, 1.0 - RARELY, whole, |builder| Ok(slow(builder)))?;
        self.checkpoint();
        Ok(merged)
    }

    pub(super) fn store_versioned(&mut self, place: &FlatPlace, parts: &[Placed], present: Node, slow: Slow) -> Step {
        // Nothing may be allocated while the slot is held.
        self.checkpoint();
        for &(_, part) in parts {
            if self.graph.kind(part) == Kind::Ref {
                self.effect(Op::Escape, &[part]);
            }
        }
        let writers = self.env.assume_writers(place.flat.class);
        self.while_holding(place, place.version(Order::Opaque), writers, slow, |builder, order, seen| {
            builder.finish_versioned_store(place, parts, order, [seen, present]);
        })
    }

    fn finish_versioned_store(
        &mut self,
        place: &FlatPlace,
        parts: &[Placed],
        order: Order,
        [seen, present]: [Node; 2],
    ) {
        self.order_on_weak_cpus(Fence::StoreStore);
        self.store_parts(place, parts, order);
        self.order_on_weak_cpus(Fence::StoreStore);
        let present = self.convert(present, Kind::Long);
        let flag = self.binary_with(Mul, present, NON_NULL as i64);
        let (count, step) = (self.binary_with(And, seen, -(STEP as i64)), self.binary_with(Add, flag, STEP as i64));
        let next = self.binary(Add, count, step);
        let store = self.effect(Op::Store(place.version(Order::Opaque)), &[place.base, place.index, next]);
        self.note_effects(store);
    }
}
