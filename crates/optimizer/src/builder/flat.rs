//! Loads and stores of values that lie flat in a field or an element, in each encoding of [`layout::flat`].

use crate::emit::words::{Placed, WIDE, lane_of};
use layout::flat::Encoding;
use layout::{Flat, Primitive, header};
use smallvec::SmallVec;

use super::{Builder, Path, Step};
use crate::emit::Test;
use crate::interface::Target;
use crate::ir::BinaryOp::*;
use crate::ir::*;

pub(super) type Parts = SmallVec<[Node; 8]>;
/// Does the access in the runtime.
pub(super) type Slow<'s> = &'s dyn Fn(&mut Builder) -> Node;

#[derive(Clone, Copy)]
pub(super) struct FlatPlace {
    pub flat: Flat,
    pub base: Node,
    pub index: Node,
    /// Of the storage's first byte. Its access means nothing.
    pub mem: Mem,
}

impl FlatPlace {
    pub fn at(&self, access: Access, offset: u32, order: Order) -> Mem {
        Mem { access, order, offset: self.mem.offset + offset as i32, ..self.mem }
    }

    /// The one access that covers atomic storage.
    pub fn whole(&self, target: &Target) -> Mem {
        let access = match self.flat.size() {
            1 => Access::U8,
            2 => Access::U16,
            4 => Access::I32,
            8 => Access::I64,
            _ => Access::Vector(16),
        };
        let is_wide_and_plain = self.flat.size() == 16 && self.mem.is_plain();
        let order = match target.whole_16_bytes {
            Some(least) if is_wide_and_plain && least != Order::Plain => least,
            _ => self.mem.order,
        };
        self.at(access, 0, order)
    }
}

impl Builder<'_> {
    /// The parts of a value, as offsets into its payload.
    fn payload_slots(&self, flat: Flat) -> SmallVec<[(u32, Access); 8]> {
        self.cx.value_shape(flat.class).slots.iter().map(|&(offset, access)| (offset - header::SIZE, access)).collect()
    }

    pub(super) fn is_left_to_runtime(&self, place: &FlatPlace) -> bool {
        match place.flat.encoding {
            Encoding::Atomic { .. } | Encoding::Masked => {
                place.flat.size() == 16 && (self.cx.target.vector_bytes < 16 || self.cx.target.whole_16_bytes.is_none())
            }
            Encoding::Plain { .. } | Encoding::Versioned | Encoding::Tagged => place.mem.order == Order::Volatile,
        }
    }

    pub(super) fn load_at(&mut self, place: &FlatPlace, mem: Mem, stamp: Stamp) -> Node {
        self.load(mem, stamp, place.base, place.index)
    }

    pub(super) fn load_parts(&mut self, place: &FlatPlace, order: Order) -> Parts {
        let (class, start) = (place.flat.class, place.flat.payload_offset());
        let slots = self.payload_slots(place.flat).into_iter().map(|(offset, access)| {
            let stamp = self.part_stamp(class, header::SIZE + offset, access);
            self.load_at(place, place.at(access, start + offset, order), stamp)
        });
        slots.collect()
    }

    fn mask_key(&mut self, flat: Flat) -> Node {
        let key = self.env.assume_mask_key(flat.class);
        if flat.size() == 8 { self.graph.long(key as i64) } else { self.graph.vector_constant(&key.to_le_bytes()) }
    }

    pub(super) fn load_flat(&mut self, place: &FlatPlace, slow: Slow) -> Step<Node> {
        if self.is_left_to_runtime(place) {
            return Ok(slow(self));
        }
        let (flat, state) = (place.flat, self.checkpoint());
        self.has_allocated = true;
        let is_one_word = matches!(flat.encoding, Encoding::Atomic { .. } | Encoding::Masked);
        let word = if is_one_word { self.load_at(place, place.whole(self.cx.target), Stamp::Any) } else { Node::NONE };
        let (parts, present) = match flat.encoding {
            Encoding::Plain { marker } => {
                let marker =
                    marker.map(|at| self.load_at(place, place.at(Access::I8, at.into(), Order::Plain), Stamp::BOOLEAN));
                (self.load_parts(place, Order::Plain), marker)
            }
            Encoding::Atomic { marker } => {
                (self.split_word(flat, word), marker.map(|at| self.marker_in(flat, word, at.into())))
            }
            Encoding::Masked if flat.size() == 8 => {
                let key = self.mask_key(flat);
                let plain = self.binary(Xor, word, key);
                (self.split_word(flat, plain), Some(self.marker_in(flat, word, 0)))
            }
            Encoding::Masked => {
                let key = self.mask_key(flat);
                let [low, high] = [0, 8].map(|offset| self.extract(word, offset, Access::I64));
                let any = self.binary(Or, low, high);
                // A guard tests only half, whereas frame states would need the whole answer on every trip of a loop.
                if self.path.frequency > 1.0 && self.may_speculate(Reason::NullProfile) {
                    self.guard(Test(Cond::Ne, any, Node::NO_INDEX), Reason::NullProfile)?;
                }
                let plain = self.value(Op::Vector(VectorOp::Bitwise(BitwiseOp::Xor)), WIDE, &[word, key]);
                (self.split_word(flat, plain), Some(self.truth(Test(Cond::Ne, any, Node::NO_INDEX))))
            }
            Encoding::Versioned => return self.load_versioned(place, slow),
            Encoding::Tagged => return self.load_tagged(place, slow),
        };
        let shape = self.cx.value_shape(flat.class);
        let value = self.make_value(shape, &parts, present.unwrap_or(Node::ONE), state);
        if is_one_word && matches!(self.graph.op(value), Op::Value(_)) {
            self.stored_forms.insert(value, (flat, word));
        }
        Ok(value)
    }

    fn split_word(&mut self, flat: Flat, word: Node) -> Parts {
        let slots = self.payload_slots(flat);
        let marked_half = flat.marker().filter(|_| self.graph.kind(word) == WIDE).map(|marker| marker & 8);
        let part = |(offset, access): (u32, Access)| match marked_half {
            Some(start) if offset & 8 == start && access.kind().is_integer() => {
                let half = self.extract(word, start, Access::I64);
                self.extract(half, offset - start, access)
            }
            _ => self.extract(word, offset, access),
        };
        slots.into_iter().map(part).collect()
    }

    /// An `Int` that is zero for null.
    fn marker_in(&mut self, flat: Flat, word: Node, offset: u32) -> Node {
        let is_beside = |&(at, access): &(u32, Access)| at & 8 == offset & 8 && access.kind().is_integer();
        match self.graph.kind(word) {
            Kind::Int => self.binary_with(And, word, 1 << (8 * offset)),
            // Null is all zeros.
            Kind::Long => self.truth(Test(Cond::Ne, word, Node::NO_INDEX)),
            _ if !self.payload_slots(flat).iter().any(is_beside) => self.extract(word, offset & 12, Access::I32),
            // The parts beside the marker are taken from the same half.
            _ => {
                let half = self.extract(word, offset & 8, Access::I64);
                self.extract(half, offset & 4, Access::I32)
            }
        }
    }

    /// The vector that the parts have just been taken from, if there is one.
    fn source_of(&self, parts: &[Placed]) -> Option<Node> {
        let source = |&((offset, access), part): &Placed| {
            let lane = lane_of(access);
            let is_lane = self.graph.op(part) == Op::Vector(VectorOp::Extract(lane, (offset / lane.size()) as u8));
            is_lane.then(|| self.graph.input(part, 0)).filter(|&vector| self.graph.kind(vector) == WIDE)
        };
        let size: u32 = parts.iter().map(|((_, access), _)| lane_of(*access).size()).sum();
        source(&parts[0]).filter(|&first| size == 16 && parts.iter().all(|part| source(part) == Some(first)))
    }

    /// The 8 bytes from `start` on, as a lane. A `double` needs no move to an integer register.
    fn pack_half(&mut self, parts: &[Placed], start: u32) -> (Primitive, Node) {
        match parts.iter().find(|part| part.0 == (start, Access::F64)) {
            Some(&(_, double)) => (Primitive::Double, double),
            None => (Primitive::Long, self.pack(parts, start, Kind::Long)),
        }
    }

    /// Floating-point parts stay in vector registers this way.
    fn pack_by_lanes(&mut self, parts: &[Placed]) -> Node {
        let (mut bytes, mut varying) = ([0; 16], SmallVec::<[Placed; 5]>::new());
        for &((offset, access), part) in parts {
            let size = lane_of(access).size() as usize;
            match self.graph.as_constant(part) {
                Some(bits) => bytes[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]),
                None => varying.push(((offset, access), part)),
            }
        }
        let fills_all = varying.iter().map(|((_, access), _)| lane_of(*access).size()).sum::<u32>() == 16;
        varying.into_iter().fold(self.graph.vector_constant(&bytes), |vector, ((offset, access), part)| {
            let lane = lane_of(access);
            match offset {
                0 if fills_all => self.value(Op::Vector(VectorOp::FromScalar(lane)), WIDE, &[part]),
                _ => {
                    self.value(Op::Vector(VectorOp::Insert(lane, (offset / lane.size()) as u8)), WIDE, &[vector, part])
                }
            }
        })
    }

    fn pack_wide(&mut self, parts: &[Placed]) -> Node {
        if let Some(source) = self.source_of(parts) {
            return source;
        }
        if parts.len() <= 5 && parts.iter().any(|&((_, access), _)| access == Access::F32) {
            return self.pack_by_lanes(parts);
        }
        let (low_lane, low) = self.pack_half(parts, 0);
        let (high_lane, high) = self.pack_half(parts, 8);
        let half = self.value(Op::Vector(VectorOp::FromScalar(low_lane)), WIDE, &[low]);
        self.value(Op::Vector(VectorOp::Insert(high_lane, 1)), WIDE, &[half, high])
    }

    /// Reads the parts of an object that is cast to not null.
    pub(super) fn read_parts(&mut self, object: Node, shape: &Shape, order: Order) -> Parts {
        let alias = if order == Order::Plain { Alias::IMMUTABLE } else { Alias::THREAD };
        let object = self.cast_to(object, shape.stamp());
        let parts = shape.slots.iter().map(|&(offset, access)| {
            let stamp = self.part_stamp(shape.class, offset, access);
            self.load(Mem::new(access, offset, alias).ordered(order), stamp, object, Node::NO_INDEX)
        });
        parts.collect()
    }

    /// What `read` gives for the object, or as many zeros if it is null.
    pub(super) fn unless_null(
        &mut self,
        object: Node,
        kinds: &[Kind],
        read: impl FnOnce(&mut Self, Node) -> Parts,
    ) -> Step<Parts> {
        let [null, present] = self.split(Test::is_null(object), 0.03);
        let mut paths: Vec<Path> = Vec::new();
        if let Some(present) = present {
            self.resume(present);
            let object = self.cast_non_null(object);
            let parts = read(self, object);
            self.path.frame.values.extend(parts);
            paths.push(self.suspend());
        }
        if let Some(mut null) = null {
            null.frame.values.extend(kinds.iter().map(|&kind| self.graph.zero(kind)));
            paths.push(null);
        }
        self.merge(paths)?;
        let height = self.path.frame.values.len() - kinds.len();
        Ok(self.path.frame.values.drain(height..).collect())
    }

    /// The value must be of the right class, and null only where that is allowed.
    pub(super) fn store_flat(&mut self, place: &FlatPlace, value: Node, slow: Slow) -> Step {
        let has_met_key = place.flat.encoding == Encoding::Masked && !self.may_speculate(Reason::Intrinsic);
        if self.is_left_to_runtime(place) || has_met_key {
            slow(self);
            return Ok(());
        }
        if let Some(&(_, word)) = self.stored_forms.get(&self.graph.uncast(value)).filter(|form| form.0 == place.flat) {
            self.store(place.whole(self.cx.target), place.base, place.index, word);
            return Ok(());
        }
        if self.decide(Test::is_null(value)).is_none() && self.may_speculate(Reason::NullProfile) {
            self.guard(Test::is_null(value).negated(), Reason::NullProfile)?;
        }
        if place.flat.encoding == Encoding::Tagged {
            return self.store_tagged(place, value, slow);
        }
        if matches!(place.flat.encoding, Encoding::Atomic { .. } | Encoding::Masked) {
            let word = self.stored_word(place, value)?;
            self.store(place.whole(self.cx.target), place.base, place.index, word);
            return Ok(());
        }
        let (flat, shape) = (place.flat, self.cx.value_shape(place.flat.class));
        let kinds: SmallVec<[Kind; 8]> = shape.slots.iter().map(|slot| slot.1.kind()).chain([Kind::Int]).collect();
        let parts = self.unless_null(value, &kinds, |builder, object| builder.parts_and_marker(object, &shape))?;
        let stores: SmallVec<[_; 8]> = self.stored_slots(flat).into_iter().zip(parts.iter().copied()).collect();
        if flat.encoding == Encoding::Versioned {
            return self.store_versioned(place, &stores, parts[parts.len() - 1], slow);
        }
        self.prepare_escape();
        self.store_parts(place, &stores, Order::Plain);
        Ok(())
    }

    /// The parts of a value, and its marker if it has one.
    fn stored_slots(&self, flat: Flat) -> SmallVec<[(u32, Access); 8]> {
        let mut slots = self.payload_slots(flat);
        slots.extend(flat.marker().map(|marker| (marker, Access::I8)));
        slots
    }

    fn parts_and_marker(&mut self, object: Node, shape: &Shape) -> Parts {
        let mut parts = self.read_parts(object, shape, Order::Plain);
        parts.push(Node::ONE);
        parts
    }

    /// The stored form of a value or of null, for storage that takes one access.
    pub(super) fn stored_word(&mut self, place: &FlatPlace, value: Node) -> Step<Node> {
        let (flat, kind) = (place.flat, place.whole(self.cx.target).access.kind());
        let (slots, shape) = (self.stored_slots(flat), self.cx.value_shape(flat.class));
        let encoded = self.unless_null(value, &[kind, Kind::Int], |builder, object| {
            let parts: SmallVec<[_; 8]> = slots.iter().copied().zip(builder.parts_and_marker(object, &shape)).collect();
            Parts::from_slice(&builder.encode(flat, &parts, kind))
        })?;
        // The runtime changes the key for such a value.
        self.guard(Test::is_true(encoded[1]).negated(), Reason::Intrinsic)?;
        Ok(encoded[0])
    }

    /// The stored form, and an `Int` that is zero unless that might look like null.
    fn encode(&mut self, flat: Flat, parts: &[Placed], kind: Kind) -> [Node; 2] {
        if kind != WIDE {
            let word = self.pack(parts, 0, kind);
            return if flat.encoding == Encoding::Masked {
                self.mask_word(flat, parts, word)
            } else {
                [word, Node::ZERO]
            };
        }
        let word = self.pack_wide(parts);
        if flat.encoding != Encoding::Masked {
            return [word, Node::ZERO];
        }
        let (xor, key) = (Op::Vector(VectorOp::Bitwise(BitwiseOp::Xor)), self.mask_key(flat));
        match self.graph.inputs(word) {
            &[stored, mask] if self.graph.op(word) == xor && mask == key => [stored, Node::ZERO],
            _ => [self.value(xor, WIDE, &[word, key]), self.resembles_key(flat, parts)],
        }
    }

    fn mask_word(&mut self, flat: Flat, parts: &[Placed], word: Node) -> [Node; 2] {
        let key = self.mask_key(flat);
        let stored = self.binary(Xor, word, key);
        let begins_floating = parts.iter().any(|&((offset, access), _)| offset == 0 && access.kind().is_floating());
        let looks_null = Test(Cond::Eq, stored, Node::NO_INDEX);
        [stored, if begins_floating { self.resembles_key(flat, parts) } else { self.truth(looks_null) }]
    }

    /// Compares one part with the key: if possible a floating-point one, since that test often folds away.
    fn resembles_key(&mut self, flat: Flat, parts: &[Placed]) -> Node {
        let is_floating = |((offset, access), _): &&Placed| offset % 8 == 0 && access.kind().is_floating();
        let (offset, bits) = match parts.iter().find(is_floating) {
            Some(&((offset, Access::F32), part)) => (offset, self.bits_of(part, Access::F32, Kind::Int)),
            Some(&((offset, access), part)) => (offset, self.bits_of(part, access, Kind::Long)),
            None => (0, self.pack(parts, 0, Kind::Long)),
        };
        let key = self.env.assume_mask_key(flat.class) >> (8 * offset);
        let key =
            if self.graph.kind(bits) == Kind::Int { self.graph.int(key as i32) } else { self.graph.long(key as i64) };
        self.truth(Test(Cond::Eq, bits, key))
    }

    /// No checkpoint may come between these stores.
    pub(super) fn store_parts(&mut self, place: &FlatPlace, parts: &[Placed], order: Order) {
        for &((offset, access), part) in parts {
            let mem = place.at(access, place.flat.payload_offset() + offset, order);
            let inputs = [place.base, place.index, part];
            if self.emitter.note_store(&mut self.path.memory, mem, inputs) {
                self.effect(Op::Store(mem), &inputs);
                self.path.checkpoint = None;
            }
        }
    }
}
