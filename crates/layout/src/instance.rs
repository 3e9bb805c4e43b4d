//! Places a class's fields after those of its superclass.

use std::ops::Range;

use crate::{OBJECT_ALIGNMENT, RefEncoding, RefRun, Storage, header};

/// Bytes kept around a `@Contended` field: two cache lines, because CPUs prefetch them in pairs.
const CONTENDED_PADDING: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub struct FieldRequest<'a> {
    pub storage: Storage,
    /// How many times a primitive is repeated; else 1.
    pub lanes: u16,
    /// For flat storage: the references in the value's boxed form.
    pub inner_references: &'a [RefRun],
    pub contended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// References come first and adjacent, which gives the collector one run for each class.
    ReferencesFirst,
    /// For values, whose size decides where they can be flat.
    Densest,
}

/// The space that a class and its superclasses use.
#[derive(Clone, Debug)]
pub struct InstanceLayout {
    end: u32,
    alignment: u32,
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
        Self { end: offset, alignment: 1, gaps: Vec::new(), references: Vec::new() }
    }

    pub fn size(&self) -> u32 {
        self.end.next_multiple_of(OBJECT_ALIGNMENT)
    }

    /// Just past the last field.
    pub fn end(&self) -> u32 {
        self.end
    }

    /// The strictest alignment that any field needs.
    pub fn alignment(&self) -> u32 {
        self.alignment
    }

    pub fn first_unused_byte(&self) -> u32 {
        self.gaps.iter().map(|gap| gap.start).min().unwrap_or(self.end)
    }

    pub fn references(&self) -> &[RefRun] {
        &self.references
    }

    /// Adds `fields`, and returns their offsets in the same order.
    ///
    /// They are placed from the most strictly aligned to the least, each in the first gap that fits.
    pub fn add(&mut self, fields: &[FieldRequest], order: Order, encoding: RefEncoding) -> Vec<u32> {
        let leads = |storage: Storage| order == Order::ReferencesFirst && storage == Storage::Reference;
        let mut sorted: Vec<usize> = (0..fields.len()).collect();
        sorted.sort_by_key(|&index| {
            let FieldRequest { storage, contended, .. } = fields[index];
            let leaves_gap = !storage.size(encoding).is_multiple_of(storage.alignment(encoding));
            (contended, !leads(storage), std::cmp::Reverse(storage.alignment(encoding)), leaves_gap)
        });
        let mut offsets = vec![0; fields.len()];
        let mut padded = false;
        for index in sorted {
            let FieldRequest { storage, lanes, contended, inner_references } = fields[index];
            if contended && !std::mem::replace(&mut padded, true) {
                self.pad_against_contention();
            }
            let (size, alignment) = (storage.size(encoding) * u32::from(lanes), storage.alignment(encoding));
            let gap = if leads(storage) { None } else { self.fill_gap(size, alignment) };
            let offset = gap.unwrap_or_else(|| self.append(size, alignment));
            offsets[index] = offset;
            self.alignment = self.alignment.max(alignment);
            match storage {
                Storage::Primitive(_) => {}
                Storage::Reference => self.record(RefRun { offset, count: 1 }, encoding),
                Storage::Flat(flat) => {
                    for run in inner_references {
                        let offset = offset + flat.payload_offset() + run.offset - header::SIZE;
                        self.record(RefRun { offset, count: run.count }, encoding);
                    }
                }
            }
        }
        if padded {
            self.pad_against_contention();
        }
        offsets
    }

    /// Keeps later fields off the cache lines of earlier ones.
    fn pad_against_contention(&mut self) {
        self.gaps.clear();
        self.end += CONTENDED_PADDING;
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

    fn record(&mut self, new: RefRun, encoding: RefEncoding) {
        match self.references.last_mut() {
            Some(run) if run.offset + run.count * encoding.size() == new.offset => run.count += new.count,
            _ => self.references.push(new),
        }
    }
}
