//! A range that one thread fills from the bottom.

use std::ops::Range;

#[derive(Default)]
pub struct Buffer {
    top: usize,
    end: usize,
}

impl Buffer {
    pub fn new(range: Range<usize>) -> Self {
        Self { top: range.start, end: range.end }
    }

    #[inline(always)]
    pub fn allocate(&mut self, bytes: usize, align_16: bool) -> Option<usize> {
        let mut start = self.top;
        if align_16 {
            start = round_up_to_16(start);
        }
        (start + bytes <= self.end).then(|| {
            self.top = start + bytes;
            start
        })
    }

    /// Takes back an allocation if it was this buffer's last.
    pub fn undo(&mut self, start: usize, bytes: usize) {
        if self.top == start + bytes {
            self.top = start;
        }
    }

    pub fn unused(&self) -> Range<usize> {
        self.top..self.end
    }
}

/// Out of line, so that the usual case does not wait for the shape before it can bump the pointer.
#[cold]
#[inline(never)]
fn round_up_to_16(address: usize) -> usize {
    address.next_multiple_of(16)
}
