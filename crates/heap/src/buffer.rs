//! A range that one thread fills from the bottom.

use std::ops::Range;

use layout::Alignment;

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
    pub fn allocate(&mut self, bytes: usize, alignment: Alignment) -> Option<usize> {
        let mut start = self.top;
        if alignment != Alignment::Word {
            start = align(start, alignment);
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
fn align(address: usize, alignment: Alignment) -> usize {
    alignment.place(address)
}
