//! Builds a method's metadata.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use optimizer::interface::Speculation;

use super::encoding::{Addresses, fold_slot, put};
use super::{Frame, Lock, Metadata, OnException, Scope, Value, VirtualObject};

/// A frame that has been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameRef(u32);

pub struct SiteRecord<'a> {
    pub on_exception: OnException,
    pub trap: Option<Speculation>,
    /// The innermost frame.
    pub frame: FrameRef,
    pub references: &'a [i32],
    pub objects: &'a [VirtualObject],
}

#[derive(Default)]
pub struct MetadataWriter {
    sites: Vec<(u32, u32)>,
    null_checks: Vec<(u32, u32)>,
    records: Vec<u8>,
    addresses: Addresses,
    /// Where each distinct frame starts and ends, and its hash.
    frames: HashTable<(u32, u32, u64)>,
    hasher: DefaultHashBuilder,
}

impl MetadataWriter {
    pub fn frame(
        &mut self,
        caller: Option<FrameRef>,
        scope: Scope,
        locks: &[Lock],
        locals: &[Value],
        stack: &[Value],
    ) -> FrameRef {
        let start = self.records.len();
        put(&mut self.records, caller.map_or(0, |caller| caller.0 + 1));
        scope.write(&mut self.records, &mut self.addresses);
        Frame::write_values(locks, locals, stack, &mut self.records, &mut self.addresses);
        let written = &self.records[start..];
        let hash = self.hasher.hash_one(written);
        let same = |&(from, to, _): &(u32, u32, u64)| self.records[from as usize..to as usize] == *written;
        if let Some(&(earlier, ..)) = self.frames.find(hash, same) {
            self.records.truncate(start);
            return FrameRef(earlier);
        }
        self.frames.insert_unique(hash, (start as u32, self.records.len() as u32, hash), |entry| entry.2);
        FrameRef(start as u32)
    }

    pub fn site(&mut self, return_pc: u32, site: &SiteRecord) {
        let start = self.records.len() as u32;
        self.sites.push((return_pc, start));
        let bytes = &mut self.records;
        let on_exception = match site.on_exception {
            OnException::Pass => 0,
            OnException::Deoptimize => 1,
            OnException::Land(pad) => pad + 2,
        };
        put(bytes, on_exception);
        put(bytes, site.trap.map_or(0, |trap| trap.reason as u32 + 1));
        if let Some(trap) = site.trap {
            put(bytes, self.addresses.number(trap.method.0));
            put(bytes, trap.bci);
        }
        put(bytes, start - site.frame.0);
        put(bytes, site.references.len() as u64);
        site.references.iter().for_each(|&offset| put(bytes, fold_slot(offset)));
        put(bytes, site.objects.len() as u64);
        site.objects.iter().for_each(|object| object.write(bytes, &mut self.addresses));
    }

    pub fn null_check(&mut self, faulting_pc: u32, continue_at: u32) {
        self.null_checks.push((faulting_pc, continue_at));
    }

    pub fn finish(mut self, frame_size: u32) -> Metadata {
        self.sites.sort_unstable();
        self.null_checks.sort_unstable();
        Metadata {
            frame_size,
            sites: self.sites.into(),
            null_checks: self.null_checks.into(),
            records: self.records.into(),
            addresses: self.addresses.table.into(),
            positions: Default::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use layout::{ClassId, Primitive, Storage};
    use optimizer::interface::{MethodId, Reason};

    use super::super::{BoxCache, Field, FrameState, Kind};
    use super::*;

    #[test]
    fn a_site_reads_back_as_written_and_equal_frames_are_shared() {
        let outer = Frame {
            scope: Scope { method: 0x7000_0000, bci: 300, in_call: true },
            locks: vec![Lock { object: Value::Virtual(0), elided: true }],
            locals: vec![
                Value::Bits(i64::MIN),
                Value::Dead,
                Value::Slot(-4096, Kind::Reference),
                Value::Pinned(1 << 40),
            ],
            stack: vec![Value::Slot(16, Kind::Bits32), Value::Bits(-7)],
        };
        let scope = Scope { method: 64, bci: 0, in_call: false };
        let inner = Frame { scope, locks: vec![], locals: vec![Value::Root(0x7fff_fff8), Value::Null], stack: vec![] };
        let storage = Storage::Primitive(Primitive::Double);
        let fields = vec![
            Field { offset: 16, storage, lanes: 4, value: Value::Slot(-64, Kind::Vector) },
            Field { offset: 48, storage: Storage::Reference, lanes: 1, value: Value::Virtual(0) },
        ];
        let (present, cache) =
            (Some(Value::Slot(-8, Kind::Bits32)), Some(BoxCache { array: Value::Root(8), low: -128 }));
        let objects =
            vec![VirtualObject { class: ClassId::new(4096).unwrap(), length: Some(0), present, cache, fields }];

        let mut writer = MetadataWriter::default();
        let mut write =
            |caller, frame: &Frame| writer.frame(caller, frame.scope, &frame.locks, &frame.locals, &frame.stack);
        let caller = write(None, &outer);
        let frame = write(Some(caller), &inner);
        assert_eq!(write(None, &outer), caller);
        let on_exception = OnException::Land(0);
        let trap = Some(Speculation { method: MethodId(128), bci: 9, reason: Reason::Unhandled });
        writer.site(77, &SiteRecord { on_exception, trap, frame, references: &[-4096, 24], objects: &objects });
        writer.null_check(5, 72);
        let metadata = writer.finish(32);

        let site = metadata.site(77).unwrap();
        assert_eq!((site.on_exception, site.trap, site.holds_locks()), (on_exception, trap, true));
        assert_eq!(site.references().collect::<Vec<_>>(), [-4096, 24]);
        assert_eq!(site.scopes().collect::<Vec<_>>(), [inner.scope, outer.scope]);
        assert_eq!(site.state(), FrameState { frames: vec![outer, inner], objects });
        assert_eq!(
            (metadata.null_check(5), metadata.null_check(6), metadata.site(76).is_none()),
            (Some(72), None, true)
        );
    }
}
