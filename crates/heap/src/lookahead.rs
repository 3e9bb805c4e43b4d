//! Fetches eden ahead of a trace that runs through it in order.
//!
//! A list that was built lately lies in eden in order, forwards or backwards, but the garbage in between hides that
//! from the CPU. Each node is found only in the one before, so only a guess can overlap the cache misses.

use layout::alignment::CACHE_LINE;

use crate::raw;

/// How far the fetched stretch should reach past the latest object.
const REACH: usize = 4096;
/// How much it grows at a time.
const STEP: usize = 8 * CACHE_LINE;

/// A window of three times the reach. It moves when an object lies in one of its outer thirds, and fetches what comes
/// into it. It jumps to an object outside it, and fetches nothing.
#[derive(Default)]
pub struct Lookahead {
    start: usize,
}

impl Lookahead {
    #[inline(always)]
    pub fn follow(&mut self, object: usize) {
        let offset = object.wrapping_sub(self.start);
        if offset.wrapping_sub(REACH) < REACH {
            return;
        }
        if offset >= 3 * REACH {
            self.start = object.wrapping_sub(3 * REACH / 2);
        } else if offset < REACH {
            self.start -= STEP;
            fetch(self.start);
        } else {
            fetch(self.start + 3 * REACH);
            self.start += STEP;
        }
    }
}

#[inline(always)]
fn fetch(start: usize) {
    (0..STEP).step_by(CACHE_LINE).for_each(|offset| raw::prefetch(start + offset));
}
