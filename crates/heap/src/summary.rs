//! What a tracing thread remembers about the classes that it has met, so that most objects are traced without their
//! hubs.

use layout::{Shape, ShapeKind};

use crate::encoding::Encoding;
use crate::object;

const ENTRIES: usize = 512;
/// The offset of the last slot that a summary can describe.
const LAST_SLOT: usize = 4 * 63;

#[derive(Clone, Copy, Default)]
pub struct Summary {
    id: u32,
    /// Zero unless instances have a fixed size, no special alignment, and only the strong slots in `slots`.
    bytes: u32,
    /// A bit for every four bytes, from `LAST_SLOT` down.
    slots: u64,
}

impl Summary {
    #[inline(always)]
    pub fn plain_size(self) -> Option<usize> {
        (self.bytes != 0).then_some(self.bytes as usize)
    }

    /// Visits the offsets of the slots from last to first, so that a stack yields them in order.
    #[inline(always)]
    pub fn each_offset(self, mut visit: impl FnMut(usize)) {
        let mut slots = self.slots;
        while slots != 0 {
            visit(LAST_SLOT - 4 * slots.trailing_zeros() as usize);
            slots &= slots - 1;
        }
    }
}

pub struct Summaries([Summary; ENTRIES]);

impl Summaries {
    pub fn new() -> Self {
        Self([Summary::default(); ENTRIES])
    }

    #[inline(always)]
    fn index(id: u32) -> usize {
        (id.wrapping_mul(0x9e37_79b9) >> (32 - ENTRIES.ilog2())) as usize
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<Summary> {
        let summary = self.0[Self::index(id)];
        (summary.id == id).then_some(summary)
    }

    pub fn add<E: Encoding>(&mut self, id: u32, shape: &Shape) -> Summary {
        let mut is_plain = shape.kind == ShapeKind::Instance && !shape.align_16;
        let mut slots = 0;
        object::each_field::<E>(0, shape, |offset| match LAST_SLOT.checked_sub(offset) {
            Some(distance) => slots |= 1 << (distance / 4),
            None => is_plain = false,
        });
        let summary = Summary { id, bytes: if is_plain { shape.size } else { 0 }, slots };
        self.0[Self::index(id)] = summary;
        summary
    }
}
