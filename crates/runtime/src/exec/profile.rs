//! Reads what baseline code has counted. Counts are approximate while threads race on them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use classfile::bytecode::{self, Element, Insn};
use codegen::baseline::records::{BranchRecord, TypeRecord};
use layout::ClassId;
use smallvec::SmallVec;

use super::{BaselineCode, baseline_code, generated, linkage};
use crate::Method;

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
        let (insn, address) = self.record(bci)?;
        let offset = match insn {
            Insn::Invoke(..) | Insn::CheckCast(_) | Insn::InstanceOf(_) => 0,
            Insn::ArrayStore(Element::Reference) => size_of::<TypeRecord>(),
            Insn::IfReferences(..) if generated().settings.values => size_of::<BranchRecord>(),
            _ => return None,
        };
        // SAFETY: that is where these instructions have a type record.
        Some(read_classes(unsafe { linkage::type_record(address + offset as u32) }))
    }

    /// The arrays of an `aastore`. Where values may exist, also those of an `aaload`.
    pub fn arrays(&self, bci: u32) -> Option<ClassProfile> {
        let (Insn::ArrayLoad(_) | Insn::ArrayStore(_), address) = self.record(bci)? else { return None };
        // SAFETY: the record of an array access starts with a type record.
        Some(read_classes(unsafe { linkage::type_record(address) }))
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
