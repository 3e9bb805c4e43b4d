//! Loads and stores: of arrays and memory segments, whole, masked and by index.

use layout::Primitive::{self, *};
use layout::{Storage, array};

use super::lanes::{Form, Lanes};
use super::{Operation, Payload};
use crate::builder::{Step, Stop};
use crate::emit::Test;
use crate::ir::*;

/// An access, its base and its index. The access's width is yet to be chosen.
type Place = (Mem, Node, Node);

impl Operation<'_, '_> {
    /// The element type of an array, if its stamp tells.
    fn element_of(&self, array: Node) -> Option<Primitive> {
        match self.builder.env.class(self.builder.known(array).object().class?).element?.storage {
            Storage::Primitive(element) => Some(element),
            _ => None,
        }
    }

    /// The place that the arguments `base, offset` name, as they do for `Unsafe`. A segment may be in the heap or not:
    /// a null base and an address add up all the same. The library's checks come first, and the access stays after
    /// them.
    fn place(&mut self, base: usize) -> Place {
        let (base, offset) = (self.argument(base), self.argument(base + 1));
        let offset = self.builder.cast_here(offset, Stamp::Any);
        if base == Node::NULL {
            return (Mem::new(Access::I8, 0, Alias::NATIVE), offset, Node::NO_INDEX);
        }
        // The class of a base that may be null says nothing of the memory that is touched.
        let is_in_heap = self.builder.known(base).object().non_null;
        match self.element_of(base).filter(|_| is_in_heap) {
            Some(element) => {
                (Mem::new(Access::I8, 0, Alias::element(element.into())), self.builder.cast_non_null(base), offset)
            }
            None => (Mem::new(Access::I8, 0, Alias::ANY), base, offset),
        }
    }

    /// The same for a whole vector, whose `long index` is another argument. In an array that is an element's index.
    fn whole_place(&mut self, base: usize, index: usize) -> Place {
        let (array, is_segment) = (self.argument(base), self.argument(base + 2) != Node::ZERO);
        let Some(element) = self.element_of(array).filter(|_| !is_segment) else { return self.place(base) };
        // The library has looked at its length.
        let array = self.builder.cast_non_null(array);
        let index = self.builder.convert(self.call.arguments[index], Kind::Int);
        (self.builder.element_mem(element.into()), array, self.builder.cast_here(index, Stamp::LENGTH))
    }

    fn part_access(mem: Mem, index: usize, kind: Kind) -> Mem {
        let bytes = kind.vector_bytes();
        Mem { access: Access::Vector(bytes as u8), offset: mem.offset + (index as u32 * bytes) as i32, ..mem }
    }

    fn load_lanes(&mut self, form: Form, (mem, base, index): Place) -> Lanes {
        self.build(form, |this, part, kind| {
            if form.bytes() >= MIN_VECTOR_BYTES {
                return this.builder.load(Self::part_access(mem, part, kind), Stamp::Any, base, index);
            }
            let word = Primitive::integer(form.bytes());
            let bits =
                this.builder.load(Mem { access: word.into(), alias: Alias::ANY, ..mem }, Stamp::Any, base, index);
            this.builder.vector(VectorOp::FromScalar(word), kind, &[bits])
        })
    }

    fn store_lanes(&mut self, (mem, base, index): Place, lanes: Lanes) {
        if lanes.form.bytes() < MIN_VECTOR_BYTES {
            let word = Primitive::integer(lanes.form.bytes());
            let bits = self.extract(lanes.viewed_as(word), 0);
            return self.builder.store(Mem { access: word.into(), alias: Alias::ANY, ..mem }, base, index, bits);
        }
        for (part, &value) in lanes.parts().iter().enumerate() {
            let mem = Self::part_access(mem, part, self.builder.graph.kind(value));
            self.builder.store(mem, base, index, value);
        }
    }

    /// In memory, a mask is one `boolean` for each lane.
    pub(super) fn load_payload(&mut self, payload: Payload, place: Place) -> Lanes {
        let form = payload.form();
        if !payload.is_mask() {
            return self.load_lanes(form, place);
        }
        let (booleans, zero) = (self.load_lanes(form.with(Byte), place), self.splat(form.with(Byte), 0));
        let mask = self.compare(Cond::Ne, booleans, zero);
        self.cast_mask(mask, form.lane)
    }

    pub(super) fn store_payload(&mut self, payload: Payload, place: Place, mut lanes: Lanes) {
        if payload.is_mask() {
            let (mask, ones) = (self.cast_mask(lanes, Byte), self.splat(lanes.form.with(Byte), 1));
            lanes = self.keep(ones, Some(mask));
        }
        self.store_lanes(place, lanes);
    }

    /// `load(class, type, length, base, offset, is segment, container, index, ...)`
    pub(super) fn load(&mut self) -> Step<Node> {
        let (payload, place) = (self.payload(0)?, self.whole_place(3, 7));
        let lanes = self.load_payload(payload, place);
        self.boxed(payload, lanes)
    }

    /// `store(class, type, length, base, offset, is segment, vector, container, index, ...)`
    pub(super) fn store(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (lanes, place) = (self.unbox(6, payload)?, self.whole_place(3, 8));
        self.store_payload(payload, place, lanes);
        Ok(Node::NONE)
    }

    /// `loadMasked(class, mask class, type, length, base, offset, is segment, mask, is in range, container, index,
    /// ...)`
    pub(super) fn load_masked(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (mask, form) = (self.unbox(7, self.payload(1)?)?, payload.form());
        let lanes = if self.argument(8) == Node::ONE {
            let place = self.whole_place(4, 10);
            let whole = self.load_lanes(form, place);
            self.keep(whole, Some(mask))
        } else {
            let (mem, base, index) = self.place(4);
            self.build(form, |this, part, kind| {
                let op = Op::LoadLanes(Selection::Masked(form.lane), Self::part_access(mem, part, kind));
                this.builder.pin(op, kind, Stamp::Any, &[base, index, mask.parts()[part]])
            })
        };
        self.boxed(payload, lanes)
    }

    fn store_selected(&mut self, selection: Selection, mem: Mem, inputs: &[Node]) {
        let store = self.builder.effect(Op::StoreLanes(selection, mem), inputs);
        self.builder.note_effects(store);
    }

    /// `storeMasked(class, mask class, type, length, base, offset, is segment, vector, mask, ...)`
    pub(super) fn store_masked(&mut self) -> Step<Node> {
        let (lanes, mask) = (self.unbox(7, self.payload(0)?)?, self.unbox(8, self.payload(1)?)?);
        let ((mem, base, index), kind) = (self.place(4), lanes.form.kind(self.target()));
        self.builder.prepare_escape();
        for (part, (&value, &mask)) in lanes.parts().iter().zip(mask.parts()).enumerate() {
            let mem = Self::part_access(mem, part, kind);
            self.store_selected(Selection::Masked(lanes.form.lane), mem, &[base, index, value, mask]);
        }
        Ok(Node::NONE)
    }

    /// The number of the first argument after the index class, and in JDK 28 its length.
    fn map_base(&self) -> usize {
        if self.builder.graph.kind(self.argument(5)) == Kind::Int { 6 } else { 5 }
    }

    /// The checked indexes, from the vectors of them that are the arguments `numbers`, if those hold all.
    fn given_indexes(&mut self, numbers: std::ops::Range<usize>, form: Form) -> Step<Option<Lanes>> {
        let (payload, mut parts) = (self.payload(4)?, Vec::new());
        for number in numbers {
            if self.argument(number) != Node::NULL {
                parts.extend_from_slice(self.unbox(number, payload)?.parts());
            }
        }
        let count = parts.len() as u32 * payload.form().lanes_per_part(self.target());
        Ok((count >= form.count).then(|| self.resize(Lanes::new(Form { lane: Int, count }, &parts), form.with(Int))))
    }

    /// Loads and checks the indexes that the arguments `array, offset, map, map offset` name.
    fn load_indexes(&mut self, first: usize, form: Form) -> Step<Lanes> {
        let [array, offset, map, start] = [0, 1, 2, 3].map(|number| self.argument(first + number));
        let [array, map] = [array, map].map(|array| self.builder.cast_non_null(array));
        let (length, map_length) = (self.builder.length(array), self.builder.length(map));
        let last_start = self.builder.binary_with(BinaryOp::Sub, map_length, form.count.into());
        self.require(Test(Cond::Ge, start, Node::ZERO))?;
        self.require(Test(Cond::Le, start, last_start))?;
        let place = (self.builder.element_mem(Access::I32), map, self.builder.cast_here(start, Stamp::LENGTH));
        let form = form.with(Int);
        let loaded = self.load_lanes(form, place);
        let offsets = self.broadcast(form, offset);
        let lengths = self.broadcast(form, length);
        let indexes = self.lanewise(LaneOp::Add, &[loaded, offsets]);
        let outside = self.compare(Cond::AboveEq, indexes, lengths);
        let outside = self.mask_bits(outside);
        self.require(Test(Cond::Eq, outside, Node::NO_INDEX))?;
        Ok(indexes)
    }

    /// The operands of each part of a gather or scatter of this form: its place, its indexes and its mask.
    fn indexed_parts(&mut self, form: Form, indexes: Lanes, mask: Option<Lanes>) -> Step<(Mem, Vec<[Node; 4]>)> {
        let array = self.argument(self.map_base());
        let element = self.element_of(array).ok_or(Stop::Decline)?;
        let array = self.builder.cast_non_null(array);
        let mask = match mask {
            Some(mask) => self.cast_mask(mask, form.lane),
            None => self.full_mask(form),
        };
        let (kind, step) = (form.kind(self.target()), 4 * form.lanes_per_part(self.target()));
        let mem = Self::part_access(Mem::new(Access::I8, array::BASE_OFFSET, Alias::element(element.into())), 0, kind);
        let mut parts = Vec::new();
        for (part, &mask) in (0..).zip(mask.parts()) {
            parts.push([array, Node::NO_INDEX, self.piece(indexes, part * step, step), mask]);
        }
        Ok((mem, parts))
    }

    /// `loadWithMap(class, mask class, type, length, index class, [index length,] base, offset, index vectors..., mask,
    /// array, offset, map, map offset, species, fallback)`
    pub(super) fn gather(&mut self) -> Step<Node> {
        let (payload, mask_number) = (self.payload(0)?, self.call.arguments.len() - 7);
        let (form, mask) = (payload.form(), self.optional_mask(1, mask_number)?);
        let indexes = match self.given_indexes(self.map_base() + 2..mask_number, form)? {
            Some(indexes) => indexes,
            None => self.load_indexes(mask_number + 1, form)?,
        };
        let wide = if form.lane.size() < 4 { form.with(Int) } else { form };
        let (mem, parts) = self.indexed_parts(wide, indexes, mask)?;
        let op = Op::LoadLanes(Selection::Indexed(form.lane), mem);
        let loaded = self.build(wide, |this, part, kind| this.builder.pin(op, kind, Stamp::Any, &parts[part]));
        let lanes = self.convert(loaded, form.lane);
        self.boxed(payload, lanes)
    }

    /// `storeWithMap(class, mask class, type, length, index class, [index length,] base, offset, indexes, vector, mask,
    /// ...)`
    pub(super) fn scatter(&mut self) -> Step<Node> {
        let (payload, first) = (self.payload(0)?, self.map_base() + 2);
        let (lanes, mask) = (self.unbox(first + 1, payload)?, self.optional_mask(1, first + 2)?);
        let indexes = self.given_indexes(first..first + 1, lanes.form)?.ok_or(Stop::Decline)?;
        let wide = self.convert(lanes, if lanes.form.lane.size() < 4 { Int } else { lanes.form.lane });
        let (mem, parts) = self.indexed_parts(wide.form, indexes, mask)?;
        self.builder.prepare_escape();
        for ([array, index, indexes, mask], &value) in parts.into_iter().zip(wide.parts()) {
            self.store_selected(Selection::Indexed(lanes.form.lane), mem, &[array, index, value, indexes, mask]);
        }
        Ok(Node::NONE)
    }
}
