//! Writes one chunk: a file that can be read on its own, also while it grows. A recording is a row of chunks.
//!
//! After the header come records in any order. *Checkpoints* define constants, and each points to the one before.
//! *Metadata* describes the types. Readers see only what the header has published.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::clock::{self, Moment};
use crate::constants::Pools;
use crate::encoding::Encode;
use crate::store::Segment;
use crate::types::named_type;

const MAGIC_AND_VERSION: [u8; 8] = *b"FLR\0\0\x02\0\x01";
const HEADER_BYTES: usize = 68;

/// The state is a byte that changes with each version of the header.
const STATE_OFFSET: u64 = 64;
const FINISHED: u8 = 0;
const BEING_WRITTEN: u8 = 255;

// Flags in the header.
const HAS_COMPRESSED_INTEGERS: u8 = 1;
const IS_FINAL: u8 = 2;

// The type ids of records that are no events.
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;

// Flags of a checkpoint.
const ENDS_FLUSH: u8 = 1;
const HAS_HEADER: u8 = 2;

/// The library's description of all types.
#[derive(Default)]
pub struct Metadata {
    /// Changes with the bytes.
    pub id: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
struct Header {
    size: u64,
    last_checkpoint: u64,
    last_metadata: u64,
    start: Moment,
    duration_nanos: i64,
    state: u8,
    /// No chunk will follow in this folder, so a stream may end.
    is_final: bool,
}

impl Header {
    fn encode(&self) -> Vec<u8> {
        let places = [self.size, self.last_checkpoint, self.last_metadata].map(u64::to_be_bytes);
        let times = [self.start.nanos, self.duration_nanos, self.start.ticks, clock::TICKS_PER_SECOND];
        let flags = HAS_COMPRESSED_INTEGERS | if self.is_final { IS_FINAL } else { 0 };
        let times = times.map(i64::to_be_bytes);
        [&MAGIC_AND_VERSION, places.as_flattened(), times.as_flattened(), &[self.state, 0, 0, flags]].concat()
    }
}

pub struct Chunk {
    file: File,
    /// Of all that is in the file.
    header: Header,
    published: Header,
    metadata_id: Option<u64>,
}

impl Chunk {
    pub fn create(path: &Path, start: Moment) -> io::Result<Self> {
        let header = Header { size: HEADER_BYTES as u64, start, state: 1, ..Header::default() };
        let chunk = Self { file: File::create(path)?, header, published: header, metadata_id: None };
        chunk.file.write_all_at(&header.encode(), 0).map(|()| chunk)
    }

    pub fn size(&self) -> usize {
        self.header.size as usize
    }

    pub fn mark_final(&mut self) {
        self.header.is_final = true;
    }

    pub fn add(&mut self, segment: &Segment) -> io::Result<()> {
        if segment.constants.bytes() > 0 {
            let checkpoint = self.begin_checkpoint(0, &segment.constants);
            self.append(&checkpoint)?;
        }
        self.append(&segment.events)
    }

    /// Lets readers see all that has been added.
    pub fn flush(&mut self, metadata: &Metadata) -> io::Result<()> {
        self.header.state = self.header.state % (BEING_WRITTEN - 1) + 1;
        self.publish(metadata, Moment::after(self.header.start), ENDS_FLUSH)
    }

    pub fn finish(&mut self, metadata: &Metadata, end: Moment) -> io::Result<()> {
        self.header.state = FINISHED;
        self.publish(metadata, end, 0)
    }

    /// After an error, leaves a finished chunk with what had been published, or else an empty file.
    pub fn salvage(&mut self) -> io::Result<()> {
        if self.published.last_metadata == 0 {
            return self.file.set_len(0);
        }
        self.header = Header { state: FINISHED, ..self.published };
        self.file.set_len(self.header.size)?;
        self.write_header()
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.header.size)?;
        self.header.size += bytes.len() as u64;
        Ok(())
    }

    fn begin_record(type_id: u64) -> Vec<u8> {
        let mut body = Vec::new();
        [type_id, clock::now() as u64, 0].into_iter().for_each(|number| body.number(number));
        body
    }

    /// The record must be appended next.
    fn begin_checkpoint(&mut self, flags: u8, pools: &Pools) -> Vec<u8> {
        let previous = std::mem::replace(&mut self.header.last_checkpoint, self.header.size);
        let (mut body, mut record) = (Self::begin_record(CHECKPOINT), Vec::new());
        body.number(if previous == 0 { 0 } else { previous.wrapping_sub(self.header.size) });
        body.push(flags);
        pools.encode(&mut body);
        record.record(&body);
        record
    }

    fn add_metadata(&mut self, metadata: &Metadata) -> io::Result<()> {
        let (mut body, mut record) = (Self::begin_record(METADATA), Vec::new());
        body.number(metadata.id);
        body.extend_from_slice(&metadata.bytes);
        record.record(&body);
        (self.header.last_metadata, self.metadata_id) = (self.header.size, Some(metadata.id));
        self.append(&record)
    }

    fn publish(&mut self, metadata: &Metadata, now: Moment, flags: u8) -> io::Result<()> {
        if self.metadata_id != Some(metadata.id) {
            self.add_metadata(metadata)?;
        }
        self.header.duration_nanos = now.nanos - self.header.start.nanos;

        // A reader at the other end of a connection never sees the header again, so the last record has a copy.
        let mut pools = Pools::default();
        pools.add(named_type!("jdk.types.ChunkHeader"), 1, &[&[HEADER_BYTES as u8][..], &[0; HEADER_BYTES]].concat());
        let mut checkpoint = self.begin_checkpoint(flags | HAS_HEADER, &pools);
        let copy = Header { size: self.header.size + checkpoint.len() as u64, ..self.header }.encode();
        checkpoint.splice(checkpoint.len() - HEADER_BYTES.., copy);
        self.append(&checkpoint)?;
        self.write_header()
    }

    /// A reader trusts a header if it sees the same state before and after it.
    fn write_header(&mut self) -> io::Result<()> {
        self.file.write_all_at(&[BEING_WRITTEN], STATE_OFFSET)?;
        self.file.write_all_at(&Header { state: BEING_WRITTEN, ..self.header }.encode(), 0)?;
        self.file.write_all_at(&[self.header.state], STATE_OFFSET)?;
        self.published = self.header;
        Ok(())
    }
}
