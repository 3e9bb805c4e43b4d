//! Folds what is known of objects: their classes, their lengths, and the constant fields of constant objects.

use layout::hub::{self, flags};
use layout::{ClassId, FieldSlot, Primitive, Storage, array, secondary};

use super::{Emitter, Test};
use crate::interface::{Constant, FieldInfo, ObjectId};
use crate::ir::{Access, Alias, BinaryOp, Cond, Kind, Mem, Node, ObjectStamp, Op, Shape, Stamp, State};

const MIRROR: Mem = Mem::immutable(Access::Address, hub::MIRROR_OFFSET);

impl Emitter<'_> {
    /// The class that a constant hub operand names.
    pub fn as_hub(&self, hub: Node) -> Option<ClassId> {
        ClassId::new(self.graph.as_constant(hub)?.try_into().ok()?)
    }

    /// The object must be cast to not null.
    pub fn hub_of(&mut self, object: Node) -> Node {
        self.value(Op::HubOf, Kind::Long, &[object])
    }

    /// The array must be cast to not null.
    pub fn length(&mut self, array: Node) -> Node {
        self.value(Op::Length, Kind::Int, &[array])
    }

    /// Reads memory that never changes, such as a word of a hub.
    pub fn load_fixed(&mut self, access: Access, base: Node, offset: u32) -> Node {
        self.value(Op::Load(Mem::immutable(access, offset)), access.kind(), &[base, Node::NO_INDEX])
    }

    /// The `java.lang.Class` of a hub.
    pub fn mirror_of(&mut self, hub: Node) -> Node {
        if let Some(class) = self.as_hub(hub) {
            return self.constant(Constant::Object(self.cx.env.mirror(class)));
        }
        let stamp = self.cx.env.boot_class("java/lang/Class").map_or(Stamp::NON_NULL, Stamp::exactly);
        self.stamped(Op::Load(MIRROR), Kind::Ref, stamp, &[hub, Node::NO_INDEX])
    }

    /// The hub whose mirror `node` loads.
    pub fn as_mirror(&self, node: Node) -> Option<Node> {
        (self.graph.op(node) == Op::Load(MIRROR)).then(|| self.graph.input(node, 0))
    }

    /// The two hubs to compare for `object.getClass() == Some.class`.
    pub(super) fn as_mirror_comparison(&mut self, x: Node, y: Node) -> Option<(Node, Node)> {
        let hub = self.as_mirror(x)?;
        let class = self.cx.env.mirrored_class(self.graph.as_object(y)?)?;
        let has_many_hubs = self.cx.target.has_value_classes && self.cx.env.class(class).has(flags::REFERENCE_ARRAY);
        (!has_many_hubs).then(|| (hub, self.graph.hub(class)))
    }

    /// Whether the first hub is a subtype of the second.
    pub fn subtype_test(&mut self, hub: Node, of: Node) -> Test {
        Test::is_true(self.value(Op::IsSubtype, Kind::Int, &[hub, of]))
    }

    /// Whether an object that is cast to not null is an instance of `class`.
    pub fn instance_test(&mut self, object: Node, class: ClassId) -> Test {
        if let Some(is_instance) = self.cx.is_instance(self.known(object).object(), class) {
            return Test::is_true(if is_instance { Node::ONE } else { Node::ZERO });
        }
        let (hub, of) = (self.hub_of(object), self.graph.hub(class));
        self.subtype_test(hub, of)
    }

    /// The secondary table of `hub`, and the offset in it of the only entry that can hold the type `id`.
    pub fn secondary_entry(&mut self, hub: Node, id: Node) -> (Node, Node) {
        let multiplier = self.load_fixed(Access::I64, hub, hub::SECONDARY_MULTIPLIER_OFFSET);
        let product = self.binary(BinaryOp::Mul, multiplier, id);
        let hash = self.binary_with(BinaryOp::UShr, product, secondary::HASH_SHIFT.into());
        let mask = self.load_fixed(Access::U32, hub, hub::SECONDARY_MASK_OFFSET);
        let offset = self.binary(BinaryOp::And, hash, mask);
        (self.load_fixed(Access::U32, hub, hub::SECONDARY_TABLE_OFFSET), offset)
    }

    pub(super) fn fold_hub(&mut self, object: Node) -> Option<Node> {
        let stamp = self.known(object).object();
        stamp.exact_class().map(|class| self.graph.hub(class)).or_else(|| self.fold_tag(object))
    }

    pub(super) fn fold_length(&mut self, array: Node) -> Option<Node> {
        let array = self.graph.uncast(array);
        match self.graph.op(array) {
            Op::NewArray { .. } => Some(self.graph.input(array, 1)),
            Op::Object(object) if self.cx.env.class(self.cx.env.class_of(object)).element.is_some() => {
                Some(self.constant(self.cx.env.read(object, array::LENGTH_OFFSET, Access::I32)))
            }
            _ => None,
        }
    }

    pub(super) fn fold_subtype(&mut self, hub: Node, of: Node) -> Option<Node> {
        if hub == of {
            return Some(Node::ONE);
        }
        let class = self.cx.env.class(self.as_hub(of)?).type_id;
        let is_instance = match self.graph.op(hub) {
            Op::Const(_) => Some(self.cx.env.is_subtype(self.as_hub(hub)?, class)),
            Op::HubOf => self.cx.is_instance(self.known(self.graph.input(hub, 0)).object(), class),
            // Any hub may be meant, even that of a primitive type.
            _ => None,
        };
        match is_instance {
            Some(is_instance) => Some(if is_instance { Node::ONE } else { Node::ZERO }),
            None => self.cx.is_leaf(class).then(|| self.truth(Test(Cond::Eq, hub, of))),
        }
    }

    /// Whether two references, without casts, are surely to different objects.
    pub fn are_distinct(&self, a: Node, b: Node) -> bool {
        let is_new = |node| matches!(self.graph.op(node), Op::New { .. } | Op::NewArray { .. });
        let is_older = |node| matches!(self.graph.op(node), Op::Object(_) | Op::Parameter(_));
        let are_constants = self.graph.as_object(a).is_some() && self.graph.as_object(b).is_some();
        a != b && (are_constants || is_new(a) && (is_new(b) || is_older(b)) || is_new(b) && is_older(a))
    }

    /// The offset from its base that an access has, if its index is a constant.
    pub fn constant_offset(&self, mem: Mem, index: Node) -> Option<i64> {
        let index = self.graph.as_constant(self.graph.uncast(index))?;
        index.checked_mul(1 << mem.shift)?.checked_add(mem.offset.into())
    }

    /// The result of a load that needs no access to memory.
    pub fn fold_load(&mut self, mem: Mem, base: Node, index: Node) -> Option<Node> {
        let base = self.graph.uncast(base);
        let offset = u32::try_from(self.constant_offset(mem, index)?).ok()?;
        match self.graph.op(base) {
            Op::Value(shape) if offset == layout::header::STATUS_OFFSET => {
                let shape = &self.graph.shapes[shape];
                let status =
                    layout::header::initial(shape.class, shape.is_union() || self.cx.is_value_class(shape.class));
                (mem.alias == Alias::IMMUTABLE).then(|| self.graph.int(status as i32))
            }
            Op::Value(shape) => {
                match self.graph.shapes[shape].slots.iter().position(|&slot| slot == (offset, mem.access)) {
                    Some(slot) => Some(self.graph.resolve(self.graph.input(base, slot))),
                    None => self.fold_across_words(base, &self.graph.shapes[shape].clone(), offset, mem.access),
                }
            }
            Op::Const(_) if mem == Mem::immutable(Access::I32, hub::FLAGS_OFFSET) => {
                let flags = self.cx.env.class(self.as_hub(base)?).flags;
                Some(self.graph.int(flags as i32))
            }
            Op::Object(object) => self.fold_constant_object(object, offset, mem.access),
            _ => None,
        }
    }

    fn fold_constant_object(&mut self, object: ObjectId, offset: u32, access: Access) -> Option<Node> {
        let env = self.cx.env;
        let class = env.class_of(object);
        let info = env.class(class);
        if access.kind().has_lanes() {
            return info.vector.map(|_| self.fold_lanes(object, offset, access));
        }
        if let Some(element) = info.element {
            let is_whole = Access::from(element.storage) == access && offset.is_multiple_of(1 << element.shift);
            if !is_whole || info.has(flags::SPECIAL_ARRAY) {
                return None;
            }
            return self.fold_element(object, offset, access, element.shift);
        }
        if offset == hub::MIRROR_HUB_OFFSET && access == Access::U32 {
            return env.mirrored_class(object).map(|class| self.graph.hub(class));
        }
        if self.cx.is_value_class(class) {
            let is_read = |leaf: &FieldSlot| leaf.offset == offset && Access::from(leaf.storage) == access;
            let is_part = env.value_leaves(class).iter().any(is_read);
            return is_part.then(|| self.constant(env.read(object, offset, access)));
        }
        let field = env.field_at(class, offset)?;
        if matches!(field.slot.storage, Storage::Flat(_)) || Access::from(field.slot.storage) != access {
            return None;
        }
        self.fold_field(object, &field)
    }

    /// The value of a field of a constant object, if it cannot change.
    pub fn fold_field(&mut self, object: ObjectId, field: &FieldInfo) -> Option<Node> {
        let (offset, access) = (field.slot.offset, field.slot.storage.into());
        if field.stable_depth > 0 {
            return self.fold_stable(
                self.cx.env.read(object, offset, access),
                field.stable_depth - 1,
                field.is_trusted,
            );
        }
        let value = if field.is_trusted {
            self.cx.env.read(object, offset, access)
        } else if access == Access::Reference {
            Constant::Object(self.cx.env.assume_call_site_target(object, offset)?)
        } else {
            return None;
        };
        // The hub of a constant must not change.
        let is_undecided = |object| self.cx.env.class(self.cx.env.class_of(object)).has(flags::UNDECIDED);
        (!matches!(value, Constant::Object(object) if is_undecided(object))).then(|| self.constant(value))
    }

    fn fold_element(&mut self, array: ObjectId, offset: u32, access: Access, shift: u8) -> Option<Node> {
        let depth = *self.cx.stable_arrays.borrow().get(&array)?;
        let index = offset.checked_sub(array::BASE_OFFSET)? >> shift;
        let length = self.cx.env.read(array, array::LENGTH_OFFSET, Access::I32);
        let is_inside = matches!(length, Constant::Int(length) if index < length as u32);
        if is_inside { self.fold_stable(self.cx.env.read(array, offset, access), depth - 1, false) } else { None }
    }

    /// A stable variable keeps the first value that is not its default.
    fn fold_stable(&mut self, value: Constant, dimensions: u8, is_final: bool) -> Option<Node> {
        if let (Constant::Object(array), 1..) = (value, dimensions) {
            self.cx.stable_arrays.borrow_mut().insert(array, dimensions);
        }
        let node = self.constant(value);
        (is_final || self.graph.as_constant(node) != Some(0)).then_some(node)
    }

    /// What is known of any value in a field or element of this type.
    pub fn stored_stamp(&self, storage: Storage, class: Option<ClassId>) -> Stamp {
        match storage {
            Storage::Primitive(Primitive::Boolean) => Stamp::BOOLEAN,
            Storage::Primitive(primitive) => Access::from(primitive).stamp(),
            Storage::Flat(flat) => Stamp::Object(self.cx.instance_of(flat.class)),
            Storage::Reference => Stamp::Object(self.cx.declared(class)),
        }
    }

    /// What is known of the elements of an array of references.
    pub fn element_stamp(&self, array: Node) -> Stamp {
        let element = self.graph.stamp(array).object().class.and_then(|class| self.cx.env.class(class).element?.class);
        Stamp::Object(element.map_or(ObjectStamp::default(), |class| self.cx.instance_of(class)))
    }

    /// What is known of the part of a value object that lies at `offset`.
    pub fn part_stamp(&self, class: ClassId, offset: u32, access: Access) -> Stamp {
        let field = self.cx.env.field_at(class, offset).filter(|field| field.slot.storage == Storage::Reference);
        field.map_or(access.stamp(), |field| self.stored_stamp(Storage::Reference, field.class))
    }

    /// An immutable object that is given by its parts. It is null if `present` is zero.
    pub fn make_value(&mut self, shape: Shape, slots: &[Node], present: Node, state: State) -> Node {
        let stamp = ObjectStamp { non_null: present == Node::ONE, ..shape.stamp().object() };
        let (shape, inputs) = (self.graph.shape(shape), [slots, &[present, Node::NULL]].concat());
        let value = self.pin(Op::Value(shape), Kind::Ref, Stamp::Object(stamp), &inputs);
        self.graph.set_state(value, Some(state));
        value
    }

    /// For a value that is given by its parts: the `Int` that is zero if it is null.
    pub fn presence(&self, object: Node) -> Option<Node> {
        let root = self.graph.uncast(object);
        match (self.graph.op(root), self.graph.inputs(root)) {
            (Op::Value(_), &[.., present, _]) => Some(self.graph.resolve(present)),
            _ => None,
        }
    }
}
