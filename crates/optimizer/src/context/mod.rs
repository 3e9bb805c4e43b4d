//! What every phase of one compilation shares, and the rules for stamps that need the class hierarchy.

mod remarking;

use std::cell::RefCell;

use classfile::Access as Flags;
use hashbrown::HashMap;
use layout::ClassId;
use layout::hub::flags;
use layout::vector::{LANES_OFFSET, VectorLayout};

use crate::interface::{Constant, Environment, Initialization, Lending, ObjectId, Request, Target};
use crate::ir::{Access, BoxCache, Kind, ObjectStamp, Shape, Stamp};
use crate::remarks::{Observer, Remarks};

pub struct Context<'a> {
    pub env: &'a dyn Environment,
    pub target: &'a Target,
    pub request: Request,
    /// What this compilation takes and returns as images, if it is a lending variant.
    pub lending: Option<Lending>,
    pub object_class: ClassId,
    /// Only for `--explain`.
    pub observer: Option<&'a dyn Observer>,
    pub remarks: Remarks,
    /// Constant arrays reached through `@Stable` fields, with the number of dimensions that are stable.
    pub stable_arrays: RefCell<HashMap<ObjectId, u8>>,
    /// The answers of [`Self::is_node`] so far.
    nodes: RefCell<HashMap<ClassId, bool>>,
}

impl<'a> Context<'a> {
    pub fn new(env: &'a dyn Environment, target: &'a Target, request: Request) -> Self {
        let object_class = env.boot_class("java/lang/Object").expect("Object is loaded");
        let lending = request.lending.map(|key| env.lending(key));
        let (observer, remarks) = (env.observer(), Remarks::default());
        let (stable_arrays, nodes) = Default::default();
        Self { env, target, request, lending, object_class, observer, remarks, stable_arrays, nodes }
    }

    pub fn is_interface(&self, class: ClassId) -> bool {
        self.env.class(class).has(flags::INTERFACE)
    }

    pub fn is_value_class(&self, class: ClassId) -> bool {
        self.target.has_value_classes && self.env.class(class).has(flags::VALUE)
    }

    /// The parts of a value object of this class, in the one form that all its [`Op::Value`](crate::ir::Op::Value)s
    /// have.
    pub fn value_shape(&self, class: ClassId) -> Shape {
        if let Some(layout) = self.env.class(class).vector {
            return self.vector_shape(class, layout);
        }
        let slots = self.env.value_leaves(class).iter().map(|leaf| (leaf.offset, leaf.storage.into())).collect();
        Shape { class, length: None, slots, nullable: false, cache: None }
    }

    /// An instance of a vector class has one slot for each register that it fills.
    fn vector_shape(&self, class: ClassId, layout: VectorLayout) -> Shape {
        let (size, widest) = (layout.lane.size() * u32::from(layout.count), self.target.vector_bytes);
        let part_size = Kind::vector(size.min(widest)).vector_bytes();
        let access = if layout.is_packed { Access::Mask } else { Access::Vector(part_size as u8) };
        let slots = (0..size.div_ceil(widest)).map(|part| (LANES_OFFSET + part * part_size, access)).collect();
        Shape { class, length: None, slots, nullable: false, cache: None }
    }

    /// The parts in which objects of this very class can cross a call without being allocated.
    pub fn lendable_shape(&self, class: ClassId) -> Option<Shape> {
        let info = self.env.class(class);
        let fits = info.instance_size <= layout::header::SIZE + layout::flat::MAX_PAYLOAD;
        let is_immutable = self.is_value_class(class) && info.access.contains(Flags::FINAL) || info.vector.is_some();
        (is_immutable && fits && !self.is_node(class)).then(|| self.value_shape(class))
    }

    /// Whether a value can hold another of its class, by that name or by a sealed type's. Such nodes end up in
    /// fields, so lending them would only add moves to their allocation.
    fn is_node(&self, class: ClassId) -> bool {
        let links = |held: ClassId| held == class || self.env.class(held).is_sealed && self.env.is_subtype(class, held);
        let holds_own_kind = || self.env.instance_fields(class).iter().filter_map(|field| field.class).any(links);
        *self.nodes.borrow_mut().entry(class).or_insert_with(holds_own_kind)
    }

    /// Where `valueOf` finds the boxes of small numbers, if this is such a box.
    pub fn box_cache(&self, class: ClassId) -> Option<BoxCache> {
        let (holder, low) = match self.env.class(class).name.0 {
            b"java/lang/Integer" => ("java/lang/Integer$IntegerCache", -128),
            b"java/lang/Long" => ("java/lang/Long$LongCache", -128),
            b"java/lang/Short" => ("java/lang/Short$ShortCache", -128),
            b"java/lang/Character" => ("java/lang/Character$CharacterCache", 0),
            _ => return None,
        };
        let env = self.env;
        let holder = env.boot_class(holder).filter(|&it| env.class(it).initialization == Initialization::Done)?;
        let boxes = env.read(env.mirror(holder), env.field_named(holder, "cache")?.slot.offset, Access::Reference);
        let Constant::Object(array) = boxes else { return None };
        let Constant::Int(length) = env.read(array, layout::array::LENGTH_OFFSET, Access::I32) else { return None };
        (!env.class(env.class_of(array)).has(flags::SPECIAL_ARRAY)).then_some(BoxCache {
            array,
            low,
            length: length as u32,
        })
    }

    /// A facade's count of the boxes that its elements may still be given.
    pub fn credit(&self) -> crate::ir::Mem {
        let offset = layout::adaptive::CREDIT_OFFSET;
        crate::ir::Mem::new(Access::I32, offset, crate::ir::Alias::field(self.object_class, offset))
    }

    /// Whether every instance of the type has this very hub.
    pub fn is_leaf(&self, class: ClassId) -> bool {
        let info = self.env.class(class);
        match info.element {
            // An array of values has a hub for each layout.
            Some(element) => element.class.is_none_or(|element| self.is_leaf(element) && !self.is_value_class(element)),
            None => info.access.contains(Flags::FINAL),
        }
    }

    /// What a passed type check proves of an object or null.
    pub fn instance_of(&self, class: ClassId) -> ObjectStamp {
        ObjectStamp {
            class: (class != self.object_class).then_some(class),
            exact: self.is_leaf(class),
            non_null: false,
        }
    }

    /// What a declared type proves. The verifier lets any object pass for an interface.
    pub fn declared(&self, class: Option<ClassId>) -> ObjectStamp {
        let innermost = std::iter::successors(class, |&class| self.env.class(class).element?.class).last();
        match (class, innermost) {
            (Some(class), Some(innermost)) if !self.is_interface(innermost) => self.instance_of(class),
            _ => ObjectStamp::default(),
        }
    }

    /// Whether an object with this stamp, if not null, is an instance of `class`.
    pub fn is_instance(&self, stamp: ObjectStamp, class: ClassId) -> Option<bool> {
        if class == self.object_class {
            return Some(true);
        }
        let known = stamp.class?;
        if self.env.is_subtype(known, class) {
            return Some(true);
        }
        let is_plain_class = |class| !self.env.class(class).has(flags::INTERFACE | flags::REFERENCE_ARRAY);
        let is_disjoint = || is_plain_class(known) && is_plain_class(class) && !self.env.is_subtype(class, known);
        (stamp.exact || is_disjoint()).then_some(false)
    }

    /// Whether an object with this stamp may be a value object.
    pub fn may_be_value(&self, stamp: ObjectStamp) -> bool {
        self.target.has_value_classes
            && stamp.class.is_none_or(|class| {
                let is_open = class == self.object_class && !stamp.exact;
                is_open || self.env.class(class).has(flags::VALUE | flags::INTERFACE)
            })
    }

    /// What holds of a value that has both stamps.
    pub fn both(&self, a: Stamp, b: Stamp) -> Stamp {
        match (a, b) {
            (Stamp::Any, other) | (other, Stamp::Any) => other,
            // Bounds that exclude each other occur only in code that cannot run.
            (Stamp::Range(a_min, a_max), Stamp::Range(b_min, b_max)) if a_min <= b_max && b_min <= a_max => {
                Stamp::Range(a_min.max(b_min), a_max.min(b_max))
            }
            (Stamp::Object(a), Stamp::Object(b)) => {
                let second_is_sharper = match (a.class, b.class) {
                    (_, None) => false,
                    (None, _) => true,
                    _ if a.exact || b.exact => !a.exact,
                    // Of a class and an interface the class stays, because field accesses rely on it.
                    (Some(a), Some(b)) => a != b && (self.env.is_subtype(b, a) || self.is_interface(a)),
                };
                let sharper = if second_is_sharper { b } else { a };
                Stamp::Object(ObjectStamp { non_null: a.non_null || b.non_null, ..sharper })
            }
            _ => a,
        }
    }

    /// What holds of a value that has one stamp or the other.
    pub fn either(&self, a: Stamp, b: Stamp) -> Stamp {
        match (a, b) {
            (Stamp::Range(a_min, a_max), Stamp::Range(b_min, b_max)) => {
                Stamp::Range(a_min.min(b_min), a_max.max(b_max))
            }
            (Stamp::Object(a), Stamp::Object(b)) => Stamp::Object(ObjectStamp {
                class: a.class.zip(b.class).and_then(|(a, b)| self.common_supertype(a, b)),
                exact: a.exact && b.exact && a.class == b.class,
                non_null: a.non_null && b.non_null,
            }),
            _ => Stamp::Any,
        }
    }

    /// What holds of a value that has one of the stamps. `None` stands for null.
    pub fn any_of(&self, stamps: impl IntoIterator<Item = Option<Stamp>>) -> Stamp {
        let mut has_null = false;
        let others = stamps.into_iter().inspect(|stamp| has_null |= stamp.is_none()).flatten();
        match others.reduce(|a, b| self.either(a, b)).unwrap_or_default() {
            Stamp::Object(object) if has_null => Stamp::Object(ObjectStamp { non_null: false, ..object }),
            stamp => stamp,
        }
    }

    fn common_supertype(&self, a: ClassId, b: ClassId) -> Option<ClassId> {
        if a == b {
            return Some(a);
        }
        if self.env.is_subtype(a, b) {
            return Some(self.env.class(b).type_id);
        }
        let mut candidates = std::iter::successors(Some(self.env.class(a).type_id), |&c| self.env.class(c).superclass);
        candidates.find(|&class| self.env.is_subtype(b, class)).filter(|&class| class != self.object_class)
    }

    /// Whether `known` says all that `wanted` does.
    pub fn implies(&self, known: Stamp, wanted: Stamp) -> bool {
        match wanted {
            Stamp::Object(_) => self.both(known, wanted).object() == known.object(),
            _ => self.both(known, wanted) == known,
        }
    }
}
