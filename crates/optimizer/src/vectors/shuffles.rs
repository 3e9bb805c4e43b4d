//! Moves values among lanes, and into and out of single lanes.

use layout::Primitive::*;

use super::lanes::Lanes;
use super::{Operation, Payload};
use crate::builder::{Step, Stop};
use crate::ir::*;

// The library's numbers.
const COMPRESS: i64 = 26;
const COMPRESS_MASK: i64 = 28;

impl Operation<'_, '_> {
    /// Lane `i` is lane `indexes[i]` of the tables, one after another. Indexes wrap around.
    fn look_up(&mut self, tables: &[Lanes], indexes: Lanes) -> Lanes {
        let form = tables[0].form;
        let permute = |&table: &Node| {
            let op = VectorOp::Permute(form.lane);
            self.build(form, |this, index, kind| this.builder.vector(op, kind, &[table, indexes.parts()[index]]))
        };
        let mut choices: Vec<Lanes> = tables.iter().flat_map(Lanes::parts).map(permute).collect();
        let mut bit = i64::from(form.lanes_per_part(self.target()));
        while choices.len() > 1 {
            let is_later = self.has_bits(indexes, bit);
            choices = choices.chunks(2).map(|pair| self.blend(pair[0], pair[1], is_later)).collect();
            bit *= 2;
        }
        choices[0]
    }

    /// The lanes of `x` and then `y`, from `origin` on.
    pub(super) fn slide(&mut self, x: Lanes, y: Lanes, origin: u32) -> Lanes {
        let (parts, offset) = ([x.parts(), y.parts()].concat(), origin * x.form.lane.size());
        self.build(x.form, |this, index, kind| {
            let (first, within) = (index + (offset / kind.vector_bytes()) as usize, offset % kind.vector_bytes());
            let next = parts.get(first + 1).unwrap_or(&parts[first]);
            this.builder.vector(VectorOp::Slide(within as u8), kind, &[parts[first], *next])
        })
    }

    /// `sliceOp(origin, class, type, length, x, y, ...)`
    pub(super) fn slice(&mut self) -> Step<Node> {
        let payload = self.payload(1)?;
        let (x, y) = (self.unbox(4, payload)?, self.unbox(5, payload)?);
        let result = match self.constant_argument(0) {
            Ok(origin) if (0..=x.form.count.into()).contains(&origin) => self.slide(x, y, origin as u32),
            _ => {
                let (iota, origin) = (self.iota(x.form), self.broadcast_integer(x.form, self.argument(0)));
                let indexes = self.lanewise(LaneOp::Add, &[iota, origin]);
                self.look_up(&[x, y], indexes)
            }
        };
        self.boxed(payload, result)
    }

    /// `x.sliceTemplate(origin)` or `x.sliceTemplate(origin, y)`
    pub(super) fn slice_at_constant(&mut self) -> Step<Node> {
        let payload = self.payload_in(0)?;
        let origin = self.constant_argument(1)?;
        let has_second = self.call.arguments.len() > 2;
        if !(0..=payload.layout.count.into()).contains(&origin)
            || has_second && self.payload_in(2)?.class != payload.class
        {
            return Err(Stop::Decline);
        }
        let x = self.unbox(0, payload)?;
        let y = if has_second { self.unbox(2, payload)? } else { self.splat(x.form, 0) };
        let result = self.slide(x, y, origin as u32);
        self.boxed(payload, result)
    }

    /// `rearrangeOp(class, shuffle class, mask class, type, length, vector, shuffle, mask, ...)`
    pub(super) fn rearrange(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (x, indexes, mask) = (self.unbox(5, payload)?, self.unbox(6, self.payload(1)?)?, self.optional_mask(2, 7)?);
        let result = self.look_up(&[x], indexes);
        let result = self.keep(result, mask);
        self.boxed(payload, result)
    }

    /// The lanes of an argument as integers of the same size. `through_int` if the library casts them to `int`.
    fn indexes(&mut self, number: usize, payload: Payload, through_int: bool) -> Step<Lanes> {
        let mut indexes = self.unbox(number, payload)?;
        if payload.layout.is_half {
            indexes = self.widen_half(indexes);
        } else if through_int && indexes.form.lane == Double {
            indexes = self.convert(indexes, Int);
        }
        Ok(self.convert(indexes, payload.layout.lane.as_integer()))
    }

    /// `selectFromOp(class, mask class, type, length, indexes, table, mask, ...)`
    pub(super) fn select_from_one(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let indexes = self.indexes(4, payload, false)?;
        let table = self.unbox(5, payload)?;
        let mask = self.optional_mask(1, 6)?;
        let result = self.look_up(&[table], indexes);
        let result = self.keep(result, mask);
        self.boxed(payload, result)
    }

    /// `selectFromTwoVectorOp(class, type, length, indexes, first table, second table, ...)`
    pub(super) fn select_from_two(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (indexes, tables) = (self.indexes(3, payload, true)?, [self.unbox(4, payload)?, self.unbox(5, payload)?]);
        let result = self.look_up(&tables, indexes);
        self.boxed(payload, result)
    }

    /// The number of a lane, if it is a constant. One that is out of range occurs only in code that cannot run.
    fn lane_argument(&self, number: usize, x: Lanes) -> Option<u32> {
        self.constant_argument(number).ok().map(|index| index as u32 % x.form.count)
    }

    /// `extract(class, type, length, vector or mask, index, ...)`
    pub(super) fn extract_lane(&mut self) -> Step<Node> {
        let (payload, index) = (self.payload(0)?, self.argument(4));
        let x = self.unbox(3, payload)?;
        if payload.is_mask() {
            let bits = self.mask_bits(x);
            let lowered = self.builder.binary(BinaryOp::UShr, bits, index);
            return Ok(self.builder.binary_with(BinaryOp::And, lowered, 1));
        }
        let scalar = match self.lane_argument(4, x) {
            Some(index) => self.extract(x, index),
            None => {
                let indexes = self.broadcast_integer(x.form, index);
                let everywhere = self.look_up(&[x], indexes);
                self.extract(everywhere, 0)
            }
        };
        Ok(self.bits_of_lane(x.form.lane, scalar))
    }

    /// `insert(class, type, length, vector, index, bits, ...)`
    pub(super) fn insert_lane(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (x, scalar) = (self.unbox(3, payload)?, self.lane_from_bits(payload.layout.lane, self.argument(5)));
        let result = match self.lane_argument(4, x) {
            Some(index) => self.insert(x, index, scalar),
            None => {
                let (iota, index) = (self.iota(x.form), self.broadcast_integer(x.form, self.argument(4)));
                let (is_chosen, everywhere) = (self.compare(Cond::Eq, iota, index), self.broadcast(x.form, scalar));
                self.blend(x, everywhere, is_chosen)
            }
        };
        self.boxed(payload, result)
    }

    /// `compressExpandOp(number, class, mask class, type, length, vector, mask, ...)`
    pub(super) fn compress_or_expand(&mut self) -> Step<Node> {
        let (number, payload, mask_payload) = (self.constant_argument(0)?, self.payload(1)?, self.payload(2)?);
        let mask = self.unbox(6, mask_payload)?;
        if number == COMPRESS_MASK {
            let bits = self.mask_bits(mask);
            let count = self.builder.unary(UnaryOp::BitCount, Kind::Int, bits);
            let result = self.first_lanes(mask.form, count);
            return self.boxed(mask_payload, result);
        }
        let (x, lane) = (self.unbox(5, payload)?, payload.layout.lane);
        let result = if x.parts().len() == 1 && lane.size() >= self.target().least_compressed_lane {
            self.each(if number == COMPRESS { VectorOp::Compress(lane) } else { VectorOp::Expand(lane) }, &[x, mask])
        } else if number == COMPRESS {
            self.compress(x, mask)
        } else {
            let places = self.selected_before(mask);
            let spread = self.look_up(&[x], places);
            self.keep(spread, Some(mask))
        };
        self.boxed(payload, result)
    }

    /// For each lane: how many earlier ones the mask selects.
    fn selected_before(&mut self, mask: Lanes) -> Lanes {
        let (form, count) = (mask.form, mask.form.count);
        let (zero, ones) = (self.splat(form, 0), self.splat(form, 1));
        let selected = self.blend(zero, ones, mask);
        (0..count.ilog2()).fold(self.slide(zero, selected, count - 1), |sums, round| {
            let earlier = self.slide(zero, sums, count - (1 << round));
            self.lanewise(LaneOp::Add, &[sums, earlier])
        })
    }

    /// Round `i` moves the lanes whose distance has bit `i` set. No lane lands on one that stays.
    fn compress(&mut self, x: Lanes, mask: Lanes) -> Lanes {
        let (zero, iota, places) = (self.splat(mask.form, 0), self.iota(mask.form), self.selected_before(mask));
        let distances = self.lanewise(LaneOp::Sub, &[iota, places]);
        let mut both = [x, distances].map(|lanes| self.keep(lanes, Some(mask)));
        for step in (0..mask.form.count.ilog2()).map(|round| 1 << round) {
            let moves = self.has_bits(both[1], step.into());
            both = both.map(|lanes| {
                let moving = self.keep(lanes, Some(moves));
                let (staying, moved) = (self.bitwise(BitwiseOp::Xor, lanes, moving), self.slide(moving, zero, step));
                self.bitwise(BitwiseOp::Or, staying, moved)
            });
        }
        both[0]
    }
}
