//! What a step does with accesses to every second, third or fourth element, as to the colours of pixels. It moves
//! whole vectors, and sorts the lanes out in registers.

use layout::Primitive;
use smallvec::SmallVec;

use super::{Step, constant_lanes};
use crate::edit::copier::Values;
use crate::ir::*;
use crate::loops::vectorize::Refusal;

/// Loaded vectors whose wanted lanes do not collide, blended into one.
struct Layer {
    vector: Node,
    /// Which of its lanes are wanted, and for which trips.
    places: u64,
    trips: u64,
}

impl Step<'_, '_> {
    pub(super) fn strided_access(&mut self, node: Node, own: Mem) -> Result<(), Refusal> {
        let lane = Self::lane_of_access(own.access)?;
        if matches!(self.e.graph.op(node), Op::Load(_)) {
            let vector = self.load_strided(node, own, lane)?;
            self.vectors.insert((node, lane.size()), vector);
            return Ok(());
        }
        self.plan.weave_ending_at(node).map_or(Ok(()), |weave| self.store_woven(weave, lane))
    }

    /// The vector that begins so many elements past `own`.
    fn vector_at(&mut self, own: Mem, lane: Primitive, elements: u32) -> Mem {
        let access = Access::Vector(self.kind(lane).vector_bytes() as u8);
        Mem { access, offset: own.offset + (elements * lane.size()) as i32, ..own }
    }

    /// Each load overlaps the one before by a lane. So the last one ends with the last wanted element, and with an even
    /// stride all wanted elements come to lie in different lanes.
    fn load_strided(&mut self, node: Node, own: Mem, lane: Primitive) -> Result<Node, Refusal> {
        let (address, stride, lanes) = (self.address(node)?, self.plan.stride(node), self.lanes);
        let load_for = |trip: u32| (trip * stride / (lanes - 1)).min(stride - 1);
        let place_for = |trip: u32| trip * stride - load_for(trip) * (lanes - 1);
        let mut layers = SmallVec::<[Layer; 2]>::new();
        for load in 0..stride {
            let served = || (0..lanes).filter(|&trip| load_for(trip) == load);
            let (places, trips) = (bits_of(served().map(place_for)), bits_of(served()));
            let mem = self.vector_at(own, lane, load * (lanes - 1));
            let vector = self.e.pin(Op::Load(mem), mem.access.kind(), Stamp::Any, &address);
            match layers.iter_mut().find(|layer| layer.places & places == 0) {
                Some(layer) => {
                    let vector = self.blend_fixed(lane, layer.vector, vector, places);
                    *layer = Layer { vector, places: layer.places | places, trips: layer.trips | trips };
                }
                None => layers.push(Layer { vector, places, trips }),
            }
        }
        let mut result = self.permute(lane, layers[0].vector, place_for);
        for layer in &layers[1..] {
            let sorted = self.permute(lane, layer.vector, place_for);
            result = self.blend_fixed(lane, result, sorted, layer.trips);
        }
        Ok(result)
    }

    /// `weave` has a store for each element of a stride, in the order of their addresses.
    fn store_woven(&mut self, weave: &[Node], lane: Primitive) -> Result<(), Refusal> {
        let ([base, index], stride, lanes) = (self.address(weave[0])?, weave.len() as u32, self.lanes);
        let own = self.e.graph.op(weave[0]).mem().expect("a store");
        let strands = weave.iter().map(|&store| self.vector(self.e.graph.input(store, 2), lane));
        let strands: Values = strands.collect::<Result<_, _>>()?;
        for part in 0..stride {
            let mut woven = Node::NONE;
            for (strand, &vector) in (0..).zip(&strands) {
                let is_own = |part: u32, place: u32| (part * lanes + place) % stride == strand;
                // With an odd stride, each lane is wanted in one part, so one permutation serves them all.
                let wanting = |place: u32| (0..stride).find(|&other| stride % 2 == 1 && is_own(other, place));
                let spread =
                    self.permute(lane, vector, |place| (wanting(place).unwrap_or(part) * lanes + place) / stride);
                let places = bits_of((0..lanes).filter(|&place| is_own(part, place)));
                woven = if strand == 0 { spread } else { self.blend_fixed(lane, woven, spread, places) };
            }
            let mem = self.vector_at(own, lane, part * lanes);
            self.e.effect(Op::Store(mem), &[base, index, woven]);
        }
        Ok(())
    }

    pub(super) fn permute(&mut self, lane: Primitive, vector: Node, source: impl Fn(u32) -> u32) -> Node {
        let indexes = constant_lanes(self.e, Primitive::integer(lane.size()), self.lanes, |at| source(at).into());
        self.op(VectorOp::Permute(lane), lane, &[vector, indexes])
    }

    pub(super) fn blend_fixed(&mut self, lane: Primitive, otherwise: Node, then: Node, places: u64) -> Node {
        let kind = self.e.cx.target.mask_kind(self.kind(lane));
        let mask = self.e.constant_mask(kind, Primitive::integer(lane.size()), places as i64);
        self.op(VectorOp::Blend(lane), lane, &[otherwise, then, mask])
    }
}

fn bits_of(numbers: impl Iterator<Item = u32>) -> u64 {
    numbers.map(|number| 1 << number).sum()
}
