//! Loads and stores of values that lie flat in a field or an element, in each encoding of [`layout::flat`].

use layout::flat::Encoding;
use layout::{Flat, Primitive, header};
use smallvec::SmallVec;

use super::{Builder, Path, Step};
use crate::emit::Test;
use crate::interface::Target;
use crate::ir::BinaryOp::*;
use crate::ir::*;

pub(super) type Parts = SmallVec<[Node; 8]>;
/// A part, after its offset into the payload and its access.
pub(super) type Placed = ((u32, Access), Node);
/// Does the access in the runtime.
pub(super) type Slow<'s> = &'s dyn Fn(&mut Builder) -> Node;

const WIDE: Kind = Kind::vector(16);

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
    fn whole(&self, target: &Target) -> Mem {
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

fn lane_of(access: Access) -> Primitive {
    match access {
        Access::I8 | Access::U8 => Primitive::Byte,
        Access::I16 | Access::U16 => Primitive::Short,
        Access::I32 => Primitive::Int,
        Access::F32 => Primitive::Float,
        Access::F64 => Primitive::Double,
        _ => Primitive::Long,
    }
}

impl Builder<'_> {
    /// The parts of a value, as offsets into its payload.
    fn payload_slots(&self, flat: Flat) -> SmallVec<[(u32, Access); 8]> {
        self.cx.value_shape(flat.class).slots.iter().map(|&(offset, access)| (offset - header::SIZE, access)).collect()
    }

    fn is_left_to_runtime(&self, place: &FlatPlace) -> bool {
        match place.flat.encoding {
            Encoding::Atomic { .. } | Encoding::Masked => {
                place.flat.size() == 16 && (self.cx.target.vector_bytes < 16 || self.cx.target.whole_16_bytes.is_none())
            }
            Encoding::Plain { .. } | Encoding::Versioned => place.mem.order == Order::Volatile,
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
        let key = self.env.assume_mask_key(flat.class).to_le_bytes();
        self.graph.vector_constant(&key)
    }

    pub(super) fn load_flat(&mut self, place: &FlatPlace, slow: Slow) -> Step<Node> {
        if self.is_left_to_runtime(place) {
            return Ok(slow(self));
        }
        let (flat, state) = (place.flat, self.checkpoint());
        self.has_allocated = true;
        let (parts, present) = match flat.encoding {
            Encoding::Plain { marker } => {
                let marker =
                    marker.map(|at| self.load_at(place, place.at(Access::I8, at.into(), Order::Plain), Stamp::BOOLEAN));
                (self.load_parts(place, Order::Plain), marker)
            }
            Encoding::Atomic { marker } => {
                let word = self.load_at(place, place.whole(self.cx.target), Stamp::Any);
                (self.split_word(flat, word), marker.map(|at| self.marker_in(word, at.into())))
            }
            Encoding::Masked => {
                let (word, key) = (self.load_at(place, place.whole(self.cx.target), Stamp::Any), self.mask_key(flat));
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
        };
        let shape = self.cx.value_shape(flat.class);
        Ok(self.make_value(shape, &parts, present.unwrap_or(Node::ONE), state))
    }

    fn split_word(&mut self, flat: Flat, word: Node) -> Parts {
        self.payload_slots(flat).into_iter().map(|(offset, access)| self.extract(word, offset, access)).collect()
    }

    /// An `Int` that is zero for null.
    fn marker_in(&mut self, word: Node, offset: u32) -> Node {
        match self.graph.kind(word) {
            Kind::Int => self.binary_with(And, word, 1 << (8 * offset)),
            // Null is all zeros.
            Kind::Long => self.truth(Test(Cond::Ne, word, Node::NO_INDEX)),
            _ => self.extract(word, offset, Access::I8),
        }
    }

    /// What lies `offset` bytes into a number or a vector.
    fn extract(&mut self, word: Node, offset: u32, access: Access) -> Node {
        if self.graph.kind(word) == WIDE {
            let lane = lane_of(access);
            let op = VectorOp::Extract(lane, (offset / lane.size()) as u8);
            let part = self.value(Op::Vector(op), access.kind(), &[word]);
            return if matches!(access, Access::U8 | Access::U16) { self.narrow(access, part) } else { part };
        }
        let shifted = self.binary_with(UShr, word, i64::from(8 * offset));
        let bits = self.convert(shifted, access.kind().as_integer());
        let bits = self.narrow(access, bits);
        self.unary(UnaryOp::Reinterpret, access.kind(), bits)
    }

    /// The bits of a primitive, zero-extended to `kind`.
    pub(super) fn bits_of(&mut self, part: Node, access: Access, kind: Kind) -> Node {
        let bits = self.unary(UnaryOp::Reinterpret, access.kind().as_integer(), part);
        let bits = match access {
            Access::I8 | Access::U8 => self.narrow(Access::U8, bits),
            Access::I16 | Access::U16 => self.narrow(Access::U16, bits),
            _ => bits,
        };
        if self.graph.kind(bits) == kind { bits } else { self.unary(UnaryOp::ZeroExtend, kind, bits) }
    }

    /// The number whose bytes are the parts that lie within 8 bytes from `start`.
    fn pack(&mut self, parts: &[Placed], start: u32, kind: Kind) -> Node {
        let mut word = self.graph.constant(kind, 0);
        for &((offset, access), part) in parts.iter().filter(|((offset, _), _)| (start..start + 8).contains(offset)) {
            let bits = self.bits_of(part, access, kind);
            let placed = self.binary_with(Shl, bits, i64::from(8 * (offset - start)));
            word = self.binary(Or, placed, word);
        }
        word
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

    fn pack_wide(&mut self, parts: &[Placed]) -> Node {
        if let Some(source) = self.source_of(parts) {
            return source;
        }
        let (low_lane, low) = self.pack_half(parts, 0);
        let (high_lane, high) = self.pack_half(parts, 8);
        let half = self.value(Op::Vector(VectorOp::FromScalar(low_lane)), WIDE, &[low]);
        self.value(Op::Vector(VectorOp::Insert(high_lane, 1)), WIDE, &[half, high])
    }

    /// Reads the parts of an object that is cast to not null.
    pub(super) fn read_parts(&mut self, object: Node, shape: &Shape, order: Order) -> Parts {
        let alias = if order == Order::Plain { Alias::IMMUTABLE } else { Alias::THREAD };
        let object = self.cast_to(object, Stamp::exactly(shape.class));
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
        if self.decide(Test::is_null(value)).is_none() && self.may_speculate(Reason::NullProfile) {
            self.guard(Test::is_null(value).negated(), Reason::NullProfile)?;
        }
        let (flat, shape) = (place.flat, self.cx.value_shape(place.flat.class));
        let mut slots = self.payload_slots(flat);
        slots.extend(flat.marker().map(|marker| (marker, Access::I8)));
        let read = |builder: &mut Self, object: Node| {
            let mut parts = builder.read_parts(object, &shape, Order::Plain);
            parts.push(Node::ONE);
            parts
        };
        if matches!(flat.encoding, Encoding::Atomic { .. } | Encoding::Masked) {
            let mem = place.whole(self.cx.target);
            let encoded = self.unless_null(value, &[mem.access.kind(), Kind::Int], |builder, object| {
                let parts: SmallVec<[_; 8]> = slots.iter().copied().zip(read(builder, object)).collect();
                Parts::from_slice(&builder.encode(flat, &parts, mem.access.kind()))
            })?;
            // The runtime changes the key for such a value.
            self.guard(Test::is_true(encoded[1]).negated(), Reason::Intrinsic)?;
            self.store(mem, place.base, place.index, encoded[0]);
            return Ok(());
        }
        let kinds: SmallVec<[Kind; 8]> = shape.slots.iter().map(|slot| slot.1.kind()).chain([Kind::Int]).collect();
        let parts = self.unless_null(value, &kinds, read)?;
        let stores: SmallVec<[_; 8]> = slots.into_iter().zip(parts.iter().copied()).collect();
        if flat.encoding == Encoding::Versioned {
            return self.store_versioned(place, &stores, parts[parts.len() - 1], slow);
        }
        self.prepare_escape();
        self.store_parts(place, &stores, Order::Plain);
        Ok(())
    }

    /// The stored form, and an `Int` that is zero unless that might look like null.
    fn encode(&mut self, flat: Flat, parts: &[Placed], kind: Kind) -> [Node; 2] {
        if kind != WIDE {
            return [self.pack(parts, 0, kind), Node::ZERO];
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
