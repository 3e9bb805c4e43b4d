//! Goes between objects and their lanes.

use layout::vector::Role;
use layout::{ClassId, Primitive, array};

use super::lanes::{Form, Lanes};
use super::{Operation, Payload};
use crate::builder::{Step, Stop};
use crate::emit::Test;
use crate::ir::*;

impl Payload {
    pub(super) fn form(self) -> Form {
        Form { lane: self.layout.lane, count: self.layout.count.into() }
    }

    pub(super) fn is_mask(self) -> bool {
        self.layout.role == Role::Mask
    }

    /// The type of the array that the library believes to hold the lanes.
    fn element(self) -> Primitive {
        if self.is_mask() { Primitive::Boolean } else { self.layout.lane }
    }
}

impl Operation<'_, '_> {
    /// Leaves the call to baseline code unless a test holds that the library has made already, or relies on.
    pub(super) fn require(&mut self, test: Test) -> Step<Node> {
        self.builder.guard(test, Reason::Unhandled)
    }

    pub(super) fn require_class(&mut self, object: Node, class: ClassId) -> Step<Node> {
        self.require(Test::is_null(object).negated())?;
        let object = self.builder.cast_non_null(object);
        self.builder.guard_class(object, class, Reason::Unhandled)
    }

    /// The lanes of an argument.
    pub(super) fn unbox(&mut self, number: usize, payload: Payload) -> Step<Lanes> {
        let object = self.require_class(self.argument(number), payload.class)?;
        let slots = self.builder.cx.value_shape(payload.class).slots;
        Ok(self.build(payload.form(), |this, index, _| this.builder.load_fixed(slots[index].1, object, slots[index].0)))
    }

    /// The lanes of a mask that may be null, given the numbers of its class and of itself.
    pub(super) fn optional_mask(&mut self, class: usize, mask: usize) -> Step<Option<Lanes>> {
        if self.argument(mask) == Node::NULL {
            return Ok(None);
        }
        self.unbox(mask, self.payload(class)?).map(Some)
    }

    pub(super) fn boxed(&mut self, payload: Payload, lanes: Lanes) -> Step<Node> {
        self.builder.initialize(payload.class)?;
        Ok(self.builder.new_value(payload.class, lanes.parts()))
    }

    fn array_class(&self, payload: Payload) -> Step<ClassId> {
        self.builder.env.boot_class(&format!("[{}", char::from(payload.element().letter()))).ok_or(Stop::Decline)
    }

    fn first_elements(payload: Payload) -> Mem {
        let access = Access::from(payload.element());
        Mem::new(access, array::BASE_OFFSET, Alias::element(access))
    }

    /// The constructor of `VectorPayload`, which takes an array.
    pub(super) fn initialize_box(&mut self) -> Step<Node> {
        let payload = self.payload_in(0)?;
        let array = self.require_class(self.argument(1), self.array_class(payload)?)?;
        let (length, count) = (self.builder.length(array), self.builder.graph.int(payload.layout.count.into()));
        self.require(Test(Cond::Eq, length, count))?;
        let lanes = self.load_payload(payload, (Self::first_elements(payload), array, Node::NO_INDEX));
        for ((offset, access), &part) in self.builder.cx.value_shape(payload.class).slots.into_iter().zip(lanes.parts())
        {
            let mem = Mem::new(access, offset, Alias::field(payload.class, offset));
            self.builder.store(mem, self.call.arguments[0], Node::NO_INDEX, part);
        }
        Ok(Node::NONE)
    }

    /// `getPayload`, which gives an array.
    pub(super) fn copy_payload(&mut self) -> Step<Node> {
        let payload = self.payload_in(0)?;
        let (class, lanes) = (self.array_class(payload)?, self.unbox(0, payload)?);
        let length = self.builder.graph.int(payload.layout.count.into());
        let array = self.builder.new_array(class, length);
        self.store_payload(payload, (Self::first_elements(payload), array, Node::NO_INDEX), lanes);
        Ok(array)
    }
}
