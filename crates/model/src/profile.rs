//! Reads what baseline code has counted. Counts are approximate while threads race on them.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use classfile::bytecode::{Element, Insn};
use codegen::baseline::records::{BranchRecord, TypeRecord};
use layout::hub::flags;
use layout::{ClassId, LowId};
use smallvec::SmallVec;

use crate::settings::settings;
use crate::{Baseline, Class, MethodBody};

#[derive(Clone, Copy)]
pub struct Profile<'a> {
    body: &'a MethodBody,
    code: &'a Baseline,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClassProfile {
    /// Hubs with their counts, the most frequent first.
    pub classes: SmallVec<[(ClassId, u32); 4]>,
    pub others: u32,
    /// Not counted at calls and for arrays, where null throws.
    pub nulls: u32,
}

impl<'a> Profile<'a> {
    /// `None` if the body has never run, or nothing counts in this run.
    pub fn of(body: &'a MethodBody) -> Option<Self> {
        let counts = body.has_code() && !settings().options.baseline_only();
        Some(Self { body, code: body.baseline().filter(|_| counts)? })
    }

    fn record(&self, bci: u32) -> Option<(Insn<'a>, LowId)> {
        let record = self.code.record_at(bci)?;
        Some((self.body.instruction(bci)?, record))
    }

    /// Makes room for the classes that replace unloaded ones. All other threads must be stopped.
    pub fn drop_unloaded(&self) {
        self.forget(|class, _| class.is_unloaded());
    }

    /// Frees the places of the classes that `is_stale` accepts, given their counts.
    pub fn forget(&self, is_stale: impl Fn(&Class, u32) -> bool) {
        for &(bci, _) in &self.code.records {
            let records = [self.class_record(bci), self.array_record(bci)];
            records.into_iter().flatten().for_each(|record| forget_in(record, &is_stale));
        }
    }

    /// Lets the classes that come from now on outweigh those so far, since the program has changed its ways. A class that
    /// was rarer than those without a place loses its own.
    pub fn age_classes(&self) {
        const WEIGHT_OF_PAST: u64 = 256;
        for record in self.indices().filter_map(|bci| self.class_record(bci)) {
            let others = record.others.load(Relaxed);
            forget_in(record, &|_, count| count < others);
            let counts = || record.classes.iter().map(|entry| &entry.count).chain([&record.others]);
            let total: u64 = counts().map(|count| u64::from(count.load(Relaxed))).sum();
            let divisor = total.div_ceil(WEIGHT_OF_PAST).max(1) as u32;
            counts().for_each(|count| count.store(count.load(Relaxed).div_ceil(divisor), Relaxed));
        }
    }

    /// The bytecode indices that have records, ascending.
    pub fn indices(&self) -> impl Iterator<Item = u32> {
        self.code.records.iter().map(|record| record.0)
    }

    /// How often a conditional branch was taken, and how often not.
    pub fn branch(&self, bci: u32) -> Option<(u32, u32)> {
        let (Insn::If(..) | Insn::IfInts(..) | Insn::IfNull(..) | Insn::IfReferences(..), address) =
            self.record(bci)?
        else {
            return None;
        };
        // SAFETY: the record of a branch starts with its counts.
        let record = unsafe { &*address.pointer::<BranchRecord>() };
        Some((record.taken.load(Relaxed), record.not_taken.load(Relaxed)))
    }

    /// A count for each case, then one for the default.
    pub fn switch(&self, bci: u32) -> Option<Vec<u32>> {
        let (Insn::Switch(switch), address) = self.record(bci)? else { return None };
        // SAFETY: the record of a switch is this many counters.
        let counts = unsafe { std::slice::from_raw_parts(address.pointer::<AtomicU32>(), switch.cases().len() + 1) };
        Some(counts.iter().map(|count| count.load(Relaxed)).collect())
    }

    /// The receivers of a call that was not bound when it was compiled, the objects of a cast, or the values of an
    /// `aastore`. Where values may exist, also the left side of `if_acmp`.
    pub fn classes(&self, bci: u32) -> Option<ClassProfile> {
        self.class_record(bci).map(read_classes)
    }

    fn class_record(&self, bci: u32) -> Option<&TypeRecord> {
        let (insn, address) = self.record(bci)?;
        let offset = match insn {
            Insn::Invoke(..) | Insn::CheckCast(_) | Insn::InstanceOf(_) => 0,
            Insn::ArrayStore(Element::Reference) => size_of::<TypeRecord>(),
            Insn::IfReferences(..) if settings().has_value_classes() => size_of::<BranchRecord>(),
            _ => return None,
        };
        // SAFETY: that is where these instructions have a type record.
        Some(unsafe { &*address.plus(offset as u32).pointer() })
    }

    /// For a call into the Vector API: the numbers of some arguments, each with its classes of vectors.
    pub fn species(&self, bci: u32) -> Option<impl Iterator<Item = (usize, ClassProfile)>> {
        let (insn, address) = self.record(bci)?;
        let observed = crate::vectors::observed_arguments(self.body.version(), &insn)?;
        // SAFETY: such a call has a record for each observed argument, after its own.
        let record = move |place: u32| unsafe { &*address.plus(place * size_of::<TypeRecord>() as u32).pointer() };
        Some((1..).zip(observed).map(move |(place, number)| (number, read_classes(record(place)))))
    }

    /// The arrays of an `aastore`. Where values may exist, also those of an `aaload`.
    pub fn arrays(&self, bci: u32) -> Option<ClassProfile> {
        self.array_record(bci).map(read_classes)
    }

    /// Makes room for the layout that the arrays of one access have from now on, if there is none.
    pub fn make_room_for_layout_at(&self, bci: u32) {
        let is_full = |record: &&TypeRecord| record.classes.iter().all(|entry| entry.class.load(Relaxed) != 0);
        self.array_record(bci).filter(is_full).inspect(|record| free_a_place(record));
    }

    /// Makes room for one more layout at each access.
    pub fn make_room_for_layouts(&self) {
        self.indices().filter_map(|bci| self.array_record(bci)).for_each(free_a_place);
    }

    fn array_record(&self, bci: u32) -> Option<&TypeRecord> {
        let (Insn::ArrayLoad(_) | Insn::ArrayStore(_), address) = self.record(bci)? else { return None };
        // SAFETY: the record of an array access starts with a type record.
        Some(unsafe { &*address.pointer() })
    }
}

/// Drops the ordinary arrays, which need no place, or else the oldest special one. Those that go count as others, and
/// the old counts weigh little from now on.
fn free_a_place(record: &TypeRecord) {
    // SAFETY: a profile holds only hubs, and unloaded ones are freed at a safepoint.
    let is_special = |&id: &u32| id != 0 && unsafe { Class::hub_at(id) }.flags & flags::SPECIAL_ARRAY != 0;
    let classes = record.classes.iter().map(|entry| entry.class.load(Relaxed));
    let special: SmallVec<[u32; 4]> = classes.filter(is_special).collect();
    let kept = &special[usize::from(special.len() == record.classes.len())..];
    for (index, entry) in record.classes.iter().enumerate() {
        entry.class.store(kept.get(index).copied().unwrap_or(0), Relaxed);
        entry.count.store(0, Relaxed);
    }
    record.others.store(1, Relaxed);
}

fn read_classes(record: &TypeRecord) -> ClassProfile {
    let seen = record
        .classes
        .iter()
        .filter_map(|entry| Some((ClassId::new(entry.class.load(Relaxed))?, entry.count.load(Relaxed).max(1))));
    let mut classes: SmallVec<[(ClassId, u32); 4]> = seen.collect();
    classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    ClassProfile { classes, others: record.others.load(Relaxed), nulls: record.nulls.load(Relaxed) }
}

fn forget_in(record: &TypeRecord, is_stale: &impl Fn(&Class, u32) -> bool) {
    // SAFETY: a profile holds only hubs, and unloaded ones are freed after this.
    let stays = |&(id, count): &(u32, u32)| id != 0 && !is_stale(Class::of_hub(unsafe { Class::hub_at(id) }), count);
    let entries = record.classes.each_ref().map(|entry| (entry.class.load(Relaxed), entry.count.load(Relaxed)));
    let kept = entries.into_iter().filter(stays).chain(std::iter::repeat((0, 0)));
    for (entry, (id, count)) in record.classes.iter().zip(kept) {
        entry.class.store(id, Relaxed);
        entry.count.store(count, Relaxed);
    }
}
