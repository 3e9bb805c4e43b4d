//! HPROF's framing. A file is a series of records, and the *segments* among those hold the *items* of the heap.
//!
//! A record begins with its length, so small items are gathered in memory, and a large one gets a segment to itself.

use std::io::{self, Write};

use hashbrown::HashMap;

/// Of an object, a class, a frame or a text. Zero is null.
pub(super) type Id = u64;

pub(super) const ID_BYTES: usize = size_of::<Id>();
/// The most that one item can have.
pub(super) const MAX_ITEM_BYTES: usize = u32::MAX as usize;
const BUFFER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Record {
    Text = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    StackTrace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

#[derive(Clone, Copy)]
pub(super) enum Item {
    GlobalRoot = 0x01,
    HandleRoot = 0x02,
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
}

pub(super) struct Records<'a> {
    output: &'a mut dyn Write,
    buffer: Vec<u8>,
    /// Where the items of the segment that is being gathered begin in the buffer.
    segment: Option<usize>,
    texts: HashMap<Box<[u8]>, Id>,
    /// A walk of the heap cannot be broken off, so the first error waits here.
    outcome: io::Result<()>,
}

impl<'a> Records<'a> {
    pub fn new(output: &'a mut dyn Write) -> Self {
        let buffer = Vec::with_capacity(2 * BUFFER_BYTES);
        let mut records = Self { output, buffer, segment: None, texts: HashMap::new(), outcome: Ok(()) };
        records.bytes(b"JAVA PROFILE 1.0.2\0").int(ID_BYTES as u32).long(os::clock::wall_nanos() as u64 / 1_000_000);
        records
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    /// Begins a record, whose `length` bytes must follow.
    pub fn record(&mut self, record: Record, length: usize) -> &mut Self {
        self.end_segment();
        self.byte(record as u8).int(0).int(length as u32)
    }

    /// Begins an item, whose `length` bytes must follow.
    #[inline]
    pub fn item(&mut self, item: Item, length: usize) -> &mut Self {
        if self.segment.is_none() || self.buffer.len() + length >= BUFFER_BYTES {
            self.begin_segment(1 + length);
        }
        self.byte(item as u8)
    }

    #[cold]
    fn begin_segment(&mut self, first_item_bytes: usize) {
        self.end_segment();
        self.flush();
        self.record(Record::Segment, first_item_bytes);
        self.segment = (first_item_bytes < BUFFER_BYTES).then_some(self.buffer.len());
    }

    fn end_segment(&mut self) {
        if let Some(start) = self.segment.take() {
            let length = (self.buffer.len() - start) as u32;
            self.buffer[start - size_of::<u32>()..start].copy_from_slice(&length.to_be_bytes());
        }
    }

    /// The first use of a text writes a record, so this must not be called inside another.
    pub fn text(&mut self, text: &[u8]) -> Id {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let id = self.texts.len() as Id + 1;
            self.texts.insert(text.into(), id);
            self.record(Record::Text, ID_BYTES + text.len()).long(id).bytes(text);
            id
        })
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        if self.buffer.len() >= BUFFER_BYTES && self.segment.is_none() {
            self.flush();
        }
        self.buffer.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn byte(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    #[inline]
    pub fn short(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    #[inline]
    pub fn int(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    #[inline]
    pub fn long(&mut self, value: u64) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    /// Numbers of `N` bytes each, which are in this machine's order.
    pub fn numbers<const N: usize>(&mut self, numbers: &[u8]) {
        for piece in numbers.chunks(BUFFER_BYTES / 16) {
            let end = self.bytes(piece).buffer.len();
            if cfg!(target_endian = "little") {
                self.buffer[end - piece.len()..].as_chunks_mut::<N>().0.iter_mut().for_each(|number| number.reverse());
            }
        }
    }

    #[cold]
    fn flush(&mut self) {
        if self.outcome.is_ok() {
            self.outcome = self.output.write_all(&self.buffer);
        }
        self.buffer.clear();
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.record(Record::End, 0).flush();
        self.outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_segment_has_the_length_of_whole_items() {
        let lengths = [8, 600_000, 600_000, 3 * BUFFER_BYTES, 8, BUFFER_BYTES - 8, 16];
        let mut file = Vec::new();
        let mut records = Records::new(&mut file);
        for length in lengths {
            records.item(Item::Instance, length).numbers::<4>(&7u32.to_ne_bytes().repeat(length / 4));
            assert!(records.buffer.capacity() <= 2 * BUFFER_BYTES);
        }
        records.finish().unwrap();
        let (mut rest, mut expected) = (&file[31..], lengths.into_iter());
        while rest[0] == Record::Segment as u8 {
            let (mut segment, after) = rest[9..].split_at(u32::from_be_bytes(rest[5..9].try_into().unwrap()) as usize);
            while !segment.is_empty() {
                let length = expected.next().unwrap();
                assert!(segment[0] == Item::Instance as u8 && segment[1..=length] == [0, 0, 0, 7].repeat(length / 4));
                segment = &segment[1 + length..];
            }
            rest = after;
        }
        assert_eq!((rest.len(), rest[0], expected.next()), (9, Record::End as u8, None));
    }
}
