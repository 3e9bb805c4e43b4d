//! Fields, array elements and allocation.

use classfile::Name;
use classfile::bytecode::Element;
use layout::hub::{self, flags};
use layout::{ClassId, Primitive, Storage};

use super::bytecodes::access_of;
use super::{Builder, Step};
use crate::emit::Test;
use crate::interface::{Constant, FieldInfo, Initialization};
use crate::ir::*;

/// The plain or volatile access to a field.
pub fn field_mem(field: &FieldInfo) -> Mem {
    let mem = Mem::new(field.slot.storage.into(), field.slot.offset, Alias::field(field.holder, field.slot.offset));
    mem.ordered(if field.slot.volatile { Order::Volatile } else { Order::Plain })
}

impl Builder<'_> {
    pub fn load(&mut self, mem: Mem, stamp: Stamp, base: Node, index: Node) -> Node {
        self.emitter.load(&mut self.path.memory, (mem, mem.access.kind(), stamp), [base, index], None)
    }

    /// No guard may follow before the instruction's operands are popped.
    pub fn store(&mut self, mem: Mem, base: Node, index: Node, value: Node) {
        if self.emitter.note_store(&mut self.path.memory, mem, [base, index, value]) {
            if self.graph.kind(value) == Kind::Ref || !self.is_new(base) {
                self.prepare_escape();
            }
            self.effect(Op::Store(mem), &[base, index, value]);
            self.path.checkpoint = None;
        }
    }

    pub fn mirror(&mut self, class: ClassId) -> Node {
        let mirror = self.env.mirror(class);
        self.constant(Constant::Object(mirror))
    }

    pub(super) fn is_new(&self, object: Node) -> bool {
        matches!(self.graph.op(self.graph.uncast(object)), Op::New { .. })
    }

    /// Reads a field of an object that is cast to not null and to the field's class.
    pub fn load_field(&mut self, object: Node, field: &FieldInfo) -> Node {
        let mut mem = field_mem(field);
        let stamp = self.stored_stamp(field.slot.storage, field.class);
        if let Some(&(value, block)) = self.final_fields.get(&(self.graph.uncast(object), field.slot.offset))
            && self.is_past(block)
        {
            return self.narrow(mem.access, value);
        }
        mem.alias = self.alias_for_loads(field);
        self.load(mem, stamp, object, Node::NO_INDEX)
    }

    pub(super) fn alias_for_loads(&self, field: &FieldInfo) -> Alias {
        let may_assign = |scope: &super::Scope| {
            scope.info.name == Name::INIT && self.env.is_subtype(scope.info.holder, field.holder)
        };
        let is_fixed =
            field.is_trusted && (self.cx.is_value_class(field.holder) || !self.scopes.iter().any(may_assign));
        if is_fixed { Alias::IMMUTABLE } else { Alias::field(field.holder, field.slot.offset) }
    }

    pub(super) fn parse_get(&mut self, is_static: bool) -> Step<Node> {
        let (method, bci) = self.place();
        let field = self.resolved(self.env.field_site(method, bci))?;
        if !is_static {
            let object = self.non_null(self.peek(1))?;
            let value = match field.slot.storage {
                Storage::Flat(_) => self.load_flat_field(object, &field)?,
                _ => self.load_field(object, &field),
            };
            let value = self.follow_example_field(object, &field, value)?;
            self.pop(1);
            return Ok(value);
        }
        self.initialize(field.holder)?;
        if self.env.class(field.holder).initialization == Initialization::Done
            && (field.is_trusted || field.stable_depth > 0)
            && let Some(constant) = self.emitter.fold_field(self.env.mirror(field.holder), &field)
        {
            return Ok(constant);
        }
        let (mirror, stamp) = (self.mirror(field.holder), self.stored_stamp(field.slot.storage, field.class));
        Ok(self.load(field_mem(&field), stamp, mirror, Node::NO_INDEX))
    }

    pub(super) fn parse_put(&mut self, is_static: bool) -> Step {
        let (method, bci) = self.place();
        let field = self.resolved(self.env.field_site(method, bci))?;
        let slots = if field.slot.is_special() { 1 } else { Access::from(field.slot.storage).kind().slots() };
        let object = if is_static {
            self.initialize(field.holder)?;
            self.mirror(field.holder)
        } else {
            self.non_null(self.peek(slots + 1))?
        };
        let mut value = self.peek(slots);
        match field.slot.storage {
            Storage::Primitive(Primitive::Boolean) => value = self.binary_with(BinaryOp::And, value, 1),
            Storage::Reference => value = self.witness(value),
            Storage::Primitive(_) | Storage::Flat(_) => {}
        }
        if field.slot.is_special() && self.store_special_field(object, &field, value)? {
            self.drop_slots(2);
            return Ok(());
        }
        if field.is_final && self.is_new(object) {
            let key = (self.graph.uncast(object), field.slot.offset);
            self.final_fields.insert(key, (value, self.emitter.block));
        }
        self.store(field_mem(&field), object, Node::NO_INDEX, value);
        self.drop_slots(slots + usize::from(!is_static));
        Ok(())
    }

    /// The access to an element of an array whose own elements are of this type.
    pub fn element_mem(&self, access: Access) -> Mem {
        let shift = match access {
            Access::I8 | Access::U8 => 0,
            Access::I16 | Access::U16 => 1,
            Access::I32 | Access::F32 => 2,
            Access::Reference => self.cx.target.heap.references.size_shift(),
            _ => 3,
        };
        Mem::element(access, shift)
    }

    /// The checked array and index, which lie below `slots` more operands.
    fn element_operands(&mut self, slots: usize) -> Step<(Node, Node)> {
        let array = self.non_null(self.peek(slots + 2))?;
        let length = self.length(array);
        Ok((array, self.in_bounds(self.peek(slots + 1), length)?))
    }

    pub(super) fn parse_array_load(&mut self, element: Element) -> Step<Node> {
        let (array, index) = self.element_operands(0)?;
        if element == Element::Reference && self.may_be_special(array) {
            return self.load_any_element(array, index).map(|()| Node::NONE);
        }
        self.drop_slots(2);
        let stamp = if element == Element::Reference { self.element_stamp(array) } else { Stamp::Any };
        Ok(self.load(self.element_mem(access_of(element)), stamp, array, index))
    }

    pub(super) fn parse_array_store(&mut self, element: Element) -> Step {
        let slots = element.kind().slots();
        let (array, index) = self.element_operands(slots)?;
        let mut value = self.peek(slots);
        match element {
            Element::Reference if self.may_be_special(array) => return self.store_any_element(array, index, value),
            Element::Reference => self.check_array_store(array, value)?,
            Element::Byte if self.graph.range(value).0 < 0 || self.graph.range(value).1 > 1 => {
                value = self.byte_for(array, value)?;
            }
            _ => {}
        }
        self.store(self.element_mem(access_of(element)), array, index, value);
        self.drop_slots(slots + 2);
        Ok(())
    }

    /// `bastore` keeps only the lowest bit in a `boolean[]`.
    fn byte_for(&mut self, array: Node, value: Node) -> Step<Node> {
        let booleans = self.resolved(self.env.boot_class("[Z"))?;
        let (hub, booleans) = (self.hub_of(array), self.graph.hub(booleans));
        let is_boolean = Test(Cond::Eq, hub, booleans);
        if self.decide(is_boolean).is_none() && self.may_speculate(Reason::ArrayStore) {
            self.guard(is_boolean.negated(), Reason::ArrayStore)?;
        }
        let bit = self.binary_with(BinaryOp::And, value, 1);
        Ok(self.select(is_boolean, bit, value))
    }

    pub(super) fn check_array_store(&mut self, array: Node, value: Node) -> Step {
        if self.decide(Test::is_null(value)) == Some(true) {
            return Ok(());
        }
        let stamp = self.known(array).object();
        if !stamp.exact && self.may_speculate(Reason::TypeProfile) {
            // Without a profile, speculate that the array is of its declared class.
            let (method, bci) = self.place();
            let expected = match self.env.type_profile(method, bci).filter(|profile| !profile.classes.is_empty()) {
                Some(profile) => profile.only_class(),
                None => stamp.class.filter(|_| !self.may_be_special(array)),
            };
            if let Some(expected) = expected.filter(|&expected| self.fits(stamp, expected)) {
                self.guard_class(array, expected, Reason::TypeProfile)?;
            }
        }
        let hub = self.hub_of(array);
        let element = match self.as_hub(hub) {
            Some(hub) => self.env.class(hub).element.and_then(|element| element.class),
            None => self.guard_element_class(array, hub)?,
        };
        if element.is_some_and(|element| self.cx.is_instance(self.known(value).object(), element) == Some(true)) {
            return Ok(());
        }
        let (method, bci) = self.place();
        let is_never_null = self.env.type_profile(method, bci).is_some_and(|profile| profile.is_never_null());
        if is_never_null && self.may_speculate(Reason::NullProfile) {
            self.guard(Test::is_null(value).negated(), Reason::NullProfile)?;
        }
        let check = |builder: &mut Self| {
            let value = builder.cast_non_null(value);
            let test = match element {
                Some(element) => builder.instance_test(value, element),
                None => {
                    let own = builder.hub_of(value);
                    let element = builder.load_fixed(Access::U32, hub, hub::ELEMENT_OFFSET);
                    builder.subtype_test(own, element)
                }
            };
            builder.check(test, Reason::ArrayStore, RuntimeCall::NewArrayStoreException, &[value]).map(|_| Node::NONE)
        };
        self.choose(Test::is_null(value), 0.05, |_| Ok(Node::NONE), check).map(drop)
    }

    /// Speculates on the element class of an array that has had several hubs, if those of pointers all had the same.
    /// If there were none, it is the declared one.
    fn guard_element_class(&mut self, array: Node, hub: Node) -> Step<Option<ClassId>> {
        let profile = self.likely_layouts(array);
        let plain = profile.classes.iter().map(|&(hub, _)| self.env.class(hub));
        let mut elements = plain.filter(|info| !info.has(hub::flags::SPECIAL_ARRAY)).map(|info| info.element?.class);
        let declared = || self.env.class(self.array_type(array).class?).element?.class;
        let first = elements.next().unwrap_or_else(declared);
        let common = first.filter(|&first| elements.all(|other| other == Some(first)));
        // A profile that has made room has one of those, for all that it has forgotten.
        let Some(element) = common.filter(|_| profile.others <= 1 && self.may_speculate(Reason::TypeProfile)) else {
            return Ok(None);
        };
        let test = Test(Cond::Eq, self.load_fixed(Access::U32, hub, hub::ELEMENT_OFFSET), self.graph.hub(element));
        self.guard(test, Reason::TypeProfile).map(|_| Some(element))
    }

    /// Pins an allocation, which may run again after deoptimization.
    pub fn allocate(&mut self, op: Op, stamp: Stamp, inputs: &[Node]) -> Node {
        let state = self.checkpoint();
        let object = self.pin(op, Kind::Ref, stamp, inputs);
        self.graph.set_state(object, Some(state));
        self.has_allocated = true;
        object
    }

    /// An immutable object of an initialized class, given by its parts.
    pub fn new_value(&mut self, class: ClassId, slots: &[Node]) -> Node {
        let (shape, state) = (self.cx.value_shape(class), self.checkpoint());
        self.has_allocated = true;
        self.make_value(shape, slots, Node::ONE, state)
    }

    /// A zeroed instance of a class that is initialized and not abstract.
    pub fn new_instance(&mut self, class: ClassId) -> Node {
        let info = self.env.class(class);
        let op = Op::New { class, size: info.instance_size, is_value: info.has(flags::VALUE), filled: 0 };
        self.allocate(op, Stamp::exactly(class), &[])
    }

    /// A zeroed array with a length that is known not to be negative.
    pub fn new_array(&mut self, class: ClassId, length: Node) -> Node {
        let shift = self.env.class(class).element.expect("an array class").shift;
        let (hub, length) = (self.graph.hub(class), self.witness(length));
        self.allocate(Op::NewArray { shift, zeroed: true }, Stamp::exactly(class), &[hub, length])
    }

    pub(super) fn parse_new(&mut self, index: u16) -> Step<Node> {
        let class = self.resolved(self.env.class_at(self.scope().method, index))?;
        let info = self.env.class(class);
        if info.access.intersects(classfile::Access::ABSTRACT | classfile::Access::INTERFACE) {
            return self.deoptimize(Reason::Unhandled);
        }
        self.initialize(class)?;
        Ok(self.new_instance(class))
    }

    pub(super) fn parse_new_array(&mut self, class: Option<ClassId>) -> Step<Node> {
        let (class, length) = (self.resolved(class)?, self.peek(1));
        let test = Test(Cond::Ge, length, Node::ZERO);
        self.check(test, Reason::NegativeLength, RuntimeCall::NewNegativeSizeException, &[length])?;
        let array = self.new_array_of_any_layout(class, length)?;
        self.pop(1);
        Ok(array)
    }

    /// Makes a two-dimensional array in line, if it has a small constant number of rows.
    fn new_grid(&mut self, class: ClassId) -> Step<Option<Node>> {
        let (rows, columns) = (self.peek(2), self.peek(1));
        let element_of = |class| self.env.class(class).element?.class;
        let row_class =
            element_of(class).and_then(|row| element_of(row).map_or(Some(row), |cell| self.env.array_of(cell)));
        let (Some(count @ 0..=8), Some(row_class)) = (self.graph.as_constant(rows), row_class) else { return Ok(None) };
        let test = Test(Cond::Ge, columns, Node::ZERO);
        self.check(test, Reason::NegativeLength, RuntimeCall::NewNegativeSizeException, &[columns])?;
        let grid = self.new_array(class, rows);
        for index in 0..count {
            let (index, row) = (self.graph.int(index as i32), self.new_array(row_class, columns));
            self.store(self.element_mem(Access::Reference), grid, index, row);
        }
        Ok(Some(grid))
    }

    pub(super) fn parse_new_multi_array(&mut self, index: u16, dimensions: usize) -> Step<Node> {
        let class = self.resolved(self.env.class_at(self.scope().method, index))?;
        if dimensions == 2
            && let Some(grid) = self.new_grid(class)?
        {
            self.drop_slots(dimensions);
            return Ok(grid);
        }
        let (ints, count) = (self.resolved(self.env.boot_class("[I"))?, self.graph.int(dimensions as i32));
        let lengths = self.new_array(ints, count);
        for dimension in 0..dimensions {
            let (index, length) = (self.graph.int(dimension as i32), self.peek(dimensions - dimension));
            self.store(self.element_mem(Access::I32), lengths, index, length);
        }
        let stamp = Stamp::Object(ObjectStamp { non_null: true, ..self.cx.instance_of(class) });
        let hub = self.graph.hub(class);
        let array =
            self.call_runtime(RuntimeCall::NewMultiArray, Alias::IMMUTABLE, (Kind::Ref, stamp), &[hub, lengths]);
        self.drop_slots(dimensions);
        Ok(array)
    }
}
