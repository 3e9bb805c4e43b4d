//! Makes [adaptive arrays](layout::adaptive), and reaches the storage of those that are facades.

use layout::adaptive::{MIN_LENGTH, STORAGE_OFFSET};
use layout::hub::{self, flags};
use layout::{ClassId, header};

use super::{Builder, Step};
use crate::emit::Test;
use crate::ir::{Access, Alias, BinaryOp, Cond, Kind, Mem, Node, ObjectStamp, Op, Order, Reason, RuntimeCall, Stamp};

impl Builder<'_> {
    /// What `anewarray` makes, for a length that is known not to be negative.
    pub fn new_array_of_any_layout(&mut self, class: ClassId, length: Node) -> Step<Node> {
        let Some(least) = self.env.least_adaptive_length(class) else { return Ok(self.new_array(class, length)) };
        let is_short = Test(Cond::Lt, length, self.graph.int(least.min(i32::MAX as u32) as i32));
        if self.decide(is_short).is_none() && self.may_speculate(Reason::LongArray) {
            self.guard(is_short, Reason::LongArray)?;
            return Ok(self.new_array(class, length));
        }
        let long = |builder: &mut Self| {
            let stamp = ObjectStamp { class: Some(builder.env.class(class).type_id), exact: false, non_null: true };
            let (hub, result) = (builder.graph.hub(class), (Kind::Ref, Stamp::Object(stamp)));
            Ok(builder.call_runtime(RuntimeCall::NewAdaptiveArray, Alias::IMMUTABLE, result, &[hub, length]))
        };
        self.choose(is_short, 0.7, |builder| Ok(builder.new_array(class, length)), long)
    }

    /// Whether a new array of this length could be adaptive, if its class allows.
    pub fn is_long(&mut self, length: Node) -> Test {
        Test(Cond::Ge, length, self.graph.int(MIN_LENGTH as i32))
    }

    pub fn has_flag(&mut self, hub: Node, flag: u32) -> Test {
        let all = self.load_fixed(Access::I32, hub, hub::FLAGS_OFFSET);
        Test::is_true(self.binary_with(BinaryOp::And, all, flag.into()))
    }

    /// What is known of an array, and so also of its storage if it is a facade.
    pub fn array_type(&self, array: Node) -> ObjectStamp {
        let class = self.known(array).object().class.map(|class| self.env.class(class).type_id);
        ObjectStamp { class, exact: false, non_null: true }
    }

    /// What the runtime writes when it gives an array a layout.
    fn layout_alias(&self) -> Alias {
        Alias::field(self.cx.object_class, STORAGE_OFFSET)
    }

    /// The hub of an array that may be undecided. `HubOf` could go on giving that after the array has another.
    pub(super) fn present_hub(&mut self, array: Node) -> Node {
        let mem = Mem::new(Access::U32, header::CLASS_OFFSET, self.layout_alias());
        self.load(mem, Stamp::Any, array, Node::NO_INDEX)
    }

    /// `anchor` shows that the array is a facade. The runtime leaves no frame in its code that has loaded a storage which
    /// it then replaces.
    pub(super) fn storage_of(&mut self, facade: Node, anchor: Node) -> Step<Node> {
        let mem = Mem::new(Access::Reference, STORAGE_OFFSET, self.layout_alias());
        let exact = self.graph.stamp(facade).object().exact_class();
        let is_shown_by_stamp = exact.is_some_and(|hub| self.env.class(hub).has(flags::FACADE));
        let index = if is_shown_by_stamp { Node::NO_INDEX } else { self.cast(Node::ZERO, anchor, Stamp::Any) };
        // Another thread's new facade may be seen before its storage.
        let stamp = ObjectStamp { non_null: !self.cx.target.reorders_stores, ..self.array_type(facade) };
        let storage = self.load(mem, Stamp::Object(stamp), facade, index);
        self.guard(Test::is_null(storage).negated(), Reason::Unhandled)?;
        Ok(self.cast_non_null(storage))
    }

    /// The array's storage if it is a facade, and else the array.
    pub(super) fn storage_or_array(&mut self, array: Node) -> Step<Node> {
        let hub = self.present_hub(array);
        let (is_facade, stamp) = (self.has_flag(hub, flags::FACADE), self.array_type(array));
        let storage = |builder: &mut Self| {
            let anchor = builder.effect(Op::Anchor, &[]);
            builder.storage_of(array, anchor)
        };
        let elements = self.choose(is_facade, 0.5, storage, |_| Ok(array))?;
        Ok(self.cast_here(elements, Stamp::Object(stamp)))
    }

    /// Counts a box against the facade's credit. The pass that boxes removes this unless the element is boxed.
    pub(super) fn pay_toll(&mut self, facade: Node) -> Step {
        let mem = self.cx.credit();
        let credit = self.load(mem.ordered(Order::Opaque), Stamp::Any, facade, Node::NO_INDEX);
        self.guard(Test(Cond::Ge, credit, Node::ZERO), Reason::Boxing)?;
        let left = self.binary_with(BinaryOp::Add, credit, -1);
        // Doing this twice does no harm, so it counts as no side effect.
        self.effect(Op::Store(mem.ordered(Order::Initializing)), &[facade, Node::NO_INDEX, left]);
        Ok(())
    }
}
