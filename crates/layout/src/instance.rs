//! Places a class's fields after those of its superclass.

use std::ops::Range;

use crate::{OBJECT_ALIGNMENT, RefEncoding, RefRun, Storage, header};

/// Bytes kept around a `@Contended` field: two cache lines, because CPUs prefetch them in pairs.
const CONTENDED_PADDING: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub struct FieldRequest {
    pub storage: Storage,
    pub contended: bool,
}

/// The space that a class and its superclasses use.
#[derive(Clone, Debug)]
pub struct InstanceLayout {
    end: u32,
    gaps: Vec<Range<u32>>,
    references: Vec<RefRun>,
}

impl InstanceLayout {
    /// The layout of `Object`.
    pub fn empty() -> Self {
        Self::starting_at(header::SIZE)
    }

    /// A layout whose first `offset` bytes are taken.
    pub fn starting_at(offset: u32) -> Self {
        Self { end: offset, gaps: Vec::new(), references: Vec::new() }
    }

    pub fn size(&self) -> u32 {
        self.end.next_multiple_of(OBJECT_ALIGNMENT)
    }

    pub fn references(&self) -> &[RefRun] {
        &self.references
    }

    /// Keeps later fields off the cache lines of earlier ones.
    pub fn pad_against_contention(&mut self) {
        self.gaps.clear();
        self.end += CONTENDED_PADDING;
    }

    /// Adds `fields`, and returns their offsets in the same order.
    ///
    /// References come first and adjacent, which gives the collector one run for each class. Other fields go from
    /// widest to narrowest, each into the first gap that fits.
    pub fn add(&mut self, fields: &[FieldRequest], encoding: RefEncoding) -> Vec<u32> {
        let mut order: Vec<usize> = (0..fields.len()).collect();
        order.sort_by_key(|&index| {
            let FieldRequest { storage, contended } = fields[index];
            (contended, storage != Storage::Reference, std::cmp::Reverse(storage.alignment(encoding)))
        });
        let mut offsets = vec![0; fields.len()];
        let mut padded = false;
        for index in order {
            let FieldRequest { storage, contended } = fields[index];
            if contended && !std::mem::replace(&mut padded, true) {
                self.pad_against_contention();
            }
            let (size, alignment) = (storage.size(encoding), storage.alignment(encoding));
            offsets[index] = match storage {
                Storage::Reference => self.append(size, alignment),
                Storage::Primitive(_) => self.fill_gap(size, alignment).unwrap_or_else(|| self.append(size, alignment)),
            };
            if storage == Storage::Reference {
                self.record_reference(offsets[index], encoding);
            }
        }
        if padded {
            self.pad_against_contention();
        }
        offsets
    }

    fn append(&mut self, size: u32, alignment: u32) -> u32 {
        let offset = self.end.next_multiple_of(alignment);
        if offset > self.end {
            self.gaps.push(self.end..offset);
        }
        self.end = offset + size;
        offset
    }

    fn fill_gap(&mut self, size: u32, alignment: u32) -> Option<u32> {
        let index = self.gaps.iter().position(|gap| gap.start.next_multiple_of(alignment) + size <= gap.end)?;
        let gap = self.gaps.remove(index);
        let offset = gap.start.next_multiple_of(alignment);
        self.gaps.extend([gap.start..offset, offset + size..gap.end].into_iter().filter(|rest| !rest.is_empty()));
        Some(offset)
    }

    fn record_reference(&mut self, offset: u32, encoding: RefEncoding) {
        match self.references.last_mut() {
            Some(run) if run.offset + run.count * encoding.size() == offset => run.count += 1,
            _ => self.references.push(RefRun { offset, count: 1 }),
        }
    }
}
