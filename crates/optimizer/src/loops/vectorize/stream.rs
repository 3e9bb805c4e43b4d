//! One access of a loop as it goes through memory, and whether two of them get in each other's way.

use smallvec::SmallVec;

use super::Refusal;
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::linear::Linear;

pub const NATIVE_OVERLAP: Refusal = "its accesses to native memory might overlap";

/// So many stores back, one is likely to be still on its way to the cache.
const RECENT_VECTORS: i64 = 4;

/// Stores that take turns in one array, as those to `a[2 * i]` and `a[2 * i + 1]`. A step makes them all at the last.
pub type Weave = SmallVec<[Node; 4]>;

/// A load or a store whose address moves by its own size or a small multiple of that, or a load whose address is fixed.
pub struct Stream {
    pub node: Node,
    pub mem: Mem,
    /// `NONE` for memory outside the heap.
    pub object: Node,
    pub first_index: Linear,
    pub first_base: Option<Linear>,
    /// In bytes.
    pub step: i64,
    /// The step in elements, if that is more than one. Otherwise 1.
    pub stride: u32,
    /// No store comes before it in a trip.
    pub is_early: bool,
}

impl Stream {
    pub fn is_store(&self, graph: &Graph) -> bool {
        matches!(graph.op(self.node), Op::Store(_))
    }

    /// In bytes: from the start of the object, or else from zero.
    pub fn first_address(&self, e: &mut Emitter) -> Linear {
        let index = self.first_index.emit(e);
        let index = e.convert(index, Kind::Long);
        let start = self.first_base.clone().unwrap_or(Linear::constant(Kind::Long, 0));
        start.plus(&Linear::of(e.graph, index), 1 << self.mem.shift).offset(self.mem.offset.into())
    }

    /// In bytes, in the first trip. Two indexes of one scale are compared before they are widened, which loses less.
    fn distance_to(&self, e: &mut Emitter, other: &Self) -> Linear {
        let is_alike = self.first_index.kind == other.first_index.kind && self.mem.shift == other.mem.shift;
        if is_alike
            && self.object != Node::NONE
            && let Some(elements) = other.first_index.distance_from(&self.first_index)
            && let Some(bytes) = elements.checked_mul(1 << self.mem.shift)
        {
            return Linear::constant(Kind::Long, bytes).offset(i64::from(other.mem.offset - self.mem.offset));
        }
        other.first_address(e).plus(&self.first_address(e), -1)
    }

    fn is_in_other_object(&self, other: &Self) -> Test {
        Test(Cond::Ne, self.object.min(other.object), self.object.max(other.object))
    }

    /// How many elements `other` lies ahead, if both are strided alike and that is a whole number.
    fn elements_to(&self, e: &mut Emitter, other: &Self) -> Option<i64> {
        let is_alike = self.stride > 1 && (self.stride, self.step) == (other.stride, other.step);
        let bytes = is_alike.then(|| self.distance_to(e, other).as_constant())??;
        let size = self.step / i64::from(self.stride);
        (bytes % size == 0).then_some(bytes / size)
    }

    /// Whether each of the two goes through the gaps of the other, even if they are in one array.
    fn misses(&self, e: &mut Emitter, other: &Self) -> bool {
        self.elements_to(e, other).is_some_and(|elements| elements % i64::from(self.stride) != 0)
    }

    /// The strided stores that begin with this one and leave no gap, in the order of their addresses.
    pub fn with_neighbours(&self, e: &mut Emitter, all: &[Self]) -> Option<Weave> {
        let mut store_at = |place: u32| {
            let is_there = |other: &&Self| {
                let is_alike = other.is_store(e.graph) && other.object == self.object;
                is_alike && other.mem.access == self.mem.access && self.elements_to(e, other) == Some(place.into())
            };
            all.iter().find(is_there).map(|other| other.node)
        };
        (0..self.stride).map(&mut store_at).collect()
    }

    /// The test that lets the two be made in any order, if one is needed.
    pub fn never_meets(&self, e: &mut Emitter, other: &Self) -> Result<Option<Test>, Refusal> {
        let are_raw = [self, other].map(|stream| stream.object == Node::NONE);
        if are_raw[0] == are_raw[1] && self.misses(e, other) {
            return Ok(None);
        }
        if are_raw.contains(&true) { Err(NATIVE_OVERLAP) } else { Ok(Some(self.is_in_other_object(other))) }
    }

    /// Whether this load would take its `lanes` elements from two recent vectors of `store`. A CPU makes such a load
    /// wait until both have reached the cache.
    pub fn straddles(&self, e: &mut Emitter, store: &Self, lanes: u32) -> bool {
        let is_alike = self.object == store.object && self.step == store.step && self.step != 0;
        if !is_alike || self.is_store(e.graph) || !store.is_store(e.graph) {
            return false;
        }
        let window = i64::from(lanes) * self.step.abs();
        let behind = self.distance_to(e, store).as_constant().map(|bytes| bytes * self.step.signum());
        behind.is_some_and(|bytes| (window..RECENT_VECTORS * window).contains(&bytes) && bytes % window != 0)
    }

    /// A vector makes this access for all its trips before it makes `later` for any. That is wrong only if `later` is a
    /// little ahead.
    pub fn is_apart_from(&self, e: &mut Emitter, later: &Self, lanes: u32) -> Result<Option<Test>, Refusal> {
        let is_raw = self.object == Node::NONE;
        if is_raw != (later.object == Node::NONE) || is_raw && self.step != later.step {
            return Err(NATIVE_OVERLAP);
        }
        let other_object = self.is_in_other_object(later);
        if self.step != later.step {
            return Ok(Some(other_object));
        }
        if self.misses(e, later) {
            return Ok(None);
        }
        let window = i64::from(lanes) * self.step.abs();
        let distance = self.distance_to(e, later);
        // How far `later` is ahead in the direction of the trips, less one byte.
        let lead = Linear::constant(Kind::Long, -1).plus(&distance, self.step.signum());
        Ok(match lead.as_constant() {
            Some(lead) if !(0..window - 1).contains(&lead) => None,
            Some(_) if !is_raw => Some(other_object),
            _ => {
                let (lead, window) = (lead.emit(e), e.graph.long(window - 1));
                let lead = if is_raw { lead } else { e.select(other_object, window, lead) };
                Some(Test(Cond::AboveEq, lead, window))
            }
        })
    }
}
