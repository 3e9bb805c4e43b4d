//! When a tracing thread gives work to an idle one.
//!
//! What can be spared of a long list is done at once, and is not worth the atomic instructions that sharing takes. So
//! gifts become rarer while none keeps its taker busy.

const MOST_PATIENCE: usize = 64;
/// A gift has helped if another thread is still busy so many batches later.
const USEFUL_BATCHES: usize = 4;

#[derive(Default)]
pub struct Giving {
    batches_since_gift: usize,
    /// The batches to wait for after a gift that has not helped.
    patience: usize,
    has_helped: bool,
}

impl Giving {
    /// Call this after each batch.
    #[inline]
    pub fn is_due(&mut self, is_alone: bool) -> bool {
        self.batches_since_gift += 1;
        self.has_helped |= !is_alone && self.batches_since_gift >= USEFUL_BATCHES;
        self.has_helped || self.batches_since_gift > self.patience
    }

    pub fn note_gift(&mut self) {
        let patience = if self.has_helped { 0 } else { (2 * self.patience + 1).min(MOST_PATIENCE) };
        *self = Self { patience, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 1,000 batches, when each gift keeps the only other thread busy for so many.
    fn gifts(lasting: usize) -> usize {
        let (mut giving, mut busy, mut count) = (Giving::default(), 0_usize, 0);
        for _ in 0..1000 {
            busy = busy.saturating_sub(1);
            if giving.is_due(busy == 0) && busy == 0 {
                giving.note_gift();
                (busy, count) = (lasting, count + 1);
            }
        }
        count
    }

    #[test]
    fn small_gifts_become_rare_and_useful_ones_do_not() {
        assert!(gifts(1) < 25);
        assert_eq!(gifts(10), 100);
    }
}
