//! Reads what baseline code has counted. Counts are approximate while threads race on them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use classfile::bytecode::{self, Element, Insn};
use codegen::baseline::records::{BranchRecord, TypeRecord};
use layout::ClassId;
use smallvec::SmallVec;

use super::{BaselineCode, CodeBlob, baseline_code, code, generated, linkage};
use crate::{Class, Method, object};

#[derive(Clone, Copy)]
pub struct Profile {
    bytecode: &'static [u8],
    code: &'static BaselineCode,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClassProfile {
    /// Hubs with their counts, the most frequent first.
    pub classes: SmallVec<[(ClassId, u32); 4]>,
    pub others: u32,
    /// Not counted at calls and for arrays, where null throws.
    pub nulls: u32,
}

/// `None` if the method has never been called, or nothing counts in this run.
pub fn profile(method: &'static Method) -> Option<Profile> {
    let code = baseline_code(method).filter(|_| generated().settings.profiling)?.as_baseline()?;
    Some(Profile { bytecode: &method.code()?.bytecode, code })
}

impl Profile {
    fn record(&self, bci: u32) -> Option<(Insn<'static>, u32)> {
        self.code.record_at(bci).map(|address| (bytecode::decode(self.bytecode, bci).0, address))
    }

    /// How often a conditional branch was taken, and how often not.
    pub fn branch(&self, bci: u32) -> Option<(u32, u32)> {
        let (Insn::If(..) | Insn::IfInts(..) | Insn::IfNull(..) | Insn::IfReferences(..), address) =
            self.record(bci)?
        else {
            return None;
        };
        // SAFETY: the record of a branch starts with its counts.
        let record = unsafe { &*(address as usize as *const BranchRecord) };
        Some((record.taken.load(Relaxed), record.not_taken.load(Relaxed)))
    }

    /// A count for each case, then one for the default.
    pub fn switch(&self, bci: u32) -> Option<Vec<u32>> {
        let (Insn::Switch(switch), address) = self.record(bci)? else { return None };
        // SAFETY: the record of a switch is this many counters.
        let counts =
            unsafe { std::slice::from_raw_parts(address as usize as *const AtomicU32, switch.cases().len() + 1) };
        Some(counts.iter().map(|count| count.load(Relaxed)).collect())
    }

    /// The receivers of a call that was not bound when it was compiled, the objects of a cast, or the values of an
    /// `aastore`. Where values may exist, also the left side of `if_acmp`.
    pub fn classes(&self, bci: u32) -> Option<ClassProfile> {
        self.class_record(bci).map(read_classes)
    }

    fn class_record(&self, bci: u32) -> Option<&'static TypeRecord> {
        let (insn, address) = self.record(bci)?;
        let offset = match insn {
            Insn::Invoke(..) | Insn::CheckCast(_) | Insn::InstanceOf(_) => 0,
            Insn::ArrayStore(Element::Reference) => size_of::<TypeRecord>(),
            Insn::IfReferences(..) if generated().settings.values => size_of::<BranchRecord>(),
            _ => return None,
        };
        // SAFETY: that is where these instructions have a type record.
        Some(unsafe { linkage::type_record(address + offset as u32) })
    }

    /// For a call from `class` into the Vector API: the numbers of some arguments, each with its classes of vectors.
    pub fn species(&self, class: &crate::Class, bci: u32) -> Option<impl Iterator<Item = (usize, ClassProfile)>> {
        let (insn, address) = self.record(bci)?;
        let observed = crate::vectors::profile::observed_arguments(class, &insn)?;
        // SAFETY: such a call has a record for each observed argument, after its own.
        let record =
            move |place: u32| unsafe { linkage::type_record(address + place * size_of::<TypeRecord>() as u32) };
        Some((1..).zip(observed).map(move |(place, number)| (number, read_classes(record(place)))))
    }

    /// The arrays of an `aastore`. Where values may exist, also those of an `aaload`.
    pub fn arrays(&self, bci: u32) -> Option<ClassProfile> {
        self.array_record(bci).map(read_classes)
    }

    fn array_record(&self, bci: u32) -> Option<&'static TypeRecord> {
        let (Insn::ArrayLoad(_) | Insn::ArrayStore(_), address) = self.record(bci)? else { return None };
        // SAFETY: the record of an array access starts with a type record.
        Some(unsafe { linkage::type_record(address) })
    }
}

fn read_classes(record: &TypeRecord) -> ClassProfile {
    let seen = record.classes.iter().filter_map(|entry| {
        Some((ClassId::from_address(entry.class.load(Relaxed) as usize)?, entry.count.load(Relaxed).max(1)))
    });
    let mut classes: SmallVec<[(ClassId, u32); 4]> = seen.collect();
    classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    ClassProfile { classes, others: record.others.load(Relaxed), nulls: record.nulls.load(Relaxed) }
}

/// Makes room in every profile for the classes that replace unloaded ones. The other threads must be stopped.
pub(crate) fn drop_unloaded_from_profiles() {
    let is_ordinary = |code: &&CodeBlob| code.as_baseline().is_some_and(|code| !code.is_resumable());
    let methods = code::all_code().filter(is_ordinary).map(|code| code.method);
    for profile in methods.filter(|method| !method.class.is_unloaded()).filter_map(profile) {
        for &(bci, _) in &profile.code.records {
            [profile.class_record(bci), profile.array_record(bci)].into_iter().flatten().for_each(drop_unloaded);
        }
    }
}

fn drop_unloaded(record: &TypeRecord) {
    // SAFETY: a profile holds only hubs, and unloaded ones are freed after this.
    let is_live = |id: u32| id != 0 && !Class::of_hub(unsafe { object::hub_at(id) }).is_unloaded();
    let entries = record.classes.each_ref().map(|entry| (entry.class.load(Relaxed), entry.count.load(Relaxed)));
    let kept = entries.into_iter().filter(|&(id, _)| is_live(id)).chain(std::iter::repeat((0, 0)));
    for (entry, (id, count)) in record.classes.iter().zip(kept) {
        entry.class.store(id, Relaxed);
        entry.count.store(count, Relaxed);
    }
}

/// Records that an exception came out of the instruction at `bci`, or arrived at the handler there.
pub fn note_exception(method: &Method, bci: u32) {
    if let Some(code) = method.code()
        && !exception_seen(method, bci)
    {
        let new_bits = || (0..code.bytecode.len().div_ceil(8)).map(|_| AtomicU8::new(0)).collect();
        method.exec.exceptions.get_or_init(new_bits)[bci as usize / 8].fetch_or(1 << (bci % 8), Relaxed);
    }
}

pub fn exception_seen(method: &Method, bci: u32) -> bool {
    let byte = method.exec.exceptions.get().and_then(|bits| bits.get(bci as usize / 8));
    byte.is_some_and(|byte| byte.load(Relaxed) & (1 << (bci % 8)) != 0)
}
