//! Joins what baseline code counts in this run with what earlier runs have counted.

use codegen::baseline::records::PROFILED_CLASSES;
use layout::ClassId;
use model::profile::{ClassProfile, Profile};
use model::{Class, MethodBody, NoUnloading};
use optimizer::interface::Reason;

use crate::counts::Counts;
use crate::history::{FailedSpeculation, History, Kept};
use crate::past::{self, Needs, Operand, PastClass, PastClasses, PastFailure, PastProfile, Tag};

/// The profile tells of these failures, and they may be for want of a class that the next run has in time.
const FORGOTTEN: [Reason; 3] = [Reason::Unresolved, Reason::Unreached, Reason::TypeProfile];

/// The first call also has the body's exceptions and failed speculations count in this run.
pub(crate) fn recall(body: &MethodBody) -> Option<&PastProfile> {
    let (archive, history) = (past::archive().filter(|_| body.has_code())?, History::of(body));
    let read = || {
        let past = archive.profile(body)?;
        past.exceptions.iter().for_each(|&bci| body.note_exception(bci));
        let failed = |&PastFailure { bci, reason, count }: &PastFailure| {
            Some(FailedSpeculation { bci, reason: *Reason::ALL.get(usize::from(reason))?, count })
        };
        history.failures.lock().extend(past.failures.iter().filter_map(failed));
        Some(Box::new(past))
    };
    history.past.get_or_init(read).as_deref()
}

impl Needs {
    /// `None` if a later run could not make the same code.
    pub(crate) fn of<'a>(hubs: impl Iterator<Item = (&'a Class, ClassId)>) -> Option<Self> {
        let mut needs = Self::default();
        for (class, hub) in hubs {
            if hub != class.id() && hub != class.instance_hub().id() {
                return None;
            }
            let class = class.innermost();
            let list = if class.is_initialized() { &mut needs.initialized } else { &mut needs.loaded };
            list.extend(Tag::of(class));
        }
        Some(needs)
    }

    pub(crate) fn are_met(&self, proof: NoUnloading) -> bool {
        let find = |&tag: &Tag| past::archive()?.class(tag, proof);
        self.initialized.iter().all(|tag| find(tag).is_some_and(Class::is_initialized))
            && self.loaded.iter().all(|tag| find(tag).is_some())
    }
}

/// Answers as a [`Profile`] does, for all runs together.
#[derive(Clone, Copy)]
pub(crate) struct WholeProfile<'a> {
    live: Option<Profile<'a>>,
    past: Option<&'a PastProfile>,
}

fn look_up<K: Ord + Copy, T>(list: &[(K, T)], key: K) -> Option<&T> {
    list.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| &list[index].1)
}

fn add_counts(live: Option<Vec<u32>>, past: Option<&Vec<u32>>) -> Option<Vec<u32>> {
    match (live, past) {
        (Some(live), Some(past)) => Some(live.iter().zip(past).map(|(a, b)| a.saturating_add(*b)).collect()),
        (live, past) => live.or_else(|| past.cloned()),
    }
}

/// Keeps the most frequent classes, and gives the count of the rest.
fn add_classes<T: PartialEq>(classes: &mut Vec<(T, u32)>, more: impl Iterator<Item = (T, u32)>) -> u32 {
    for (class, count) in more {
        match classes.iter_mut().find(|known| known.0 == class) {
            Some(known) => known.1 = known.1.saturating_add(count),
            None => classes.push((class, count)),
        }
    }
    classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    classes.drain(PROFILED_CLASSES.min(classes.len())..).fold(0, |sum, (_, count)| count.saturating_add(sum))
}

impl<'a> WholeProfile<'a> {
    pub fn of(body: &'a MethodBody) -> Self {
        Self { live: Profile::of(body), past: recall(body) }
    }

    pub fn past_calls(&self) -> u64 {
        self.past.map_or(0, |past| past.calls)
    }

    fn past_counts(&self, bci: u32) -> Option<&Vec<u32>> {
        look_up(&self.past?.counts, bci)
    }

    pub fn branch(&self, bci: u32) -> Option<(u32, u32)> {
        let live = self.live.and_then(|live| live.branch(bci));
        let Some(&[taken, not_taken]) = self.past_counts(bci).map(Vec::as_slice) else { return live };
        let live = live.unwrap_or_default();
        Some((live.0.saturating_add(taken), live.1.saturating_add(not_taken)))
    }

    pub fn switch(&self, bci: u32) -> Option<Vec<u32>> {
        add_counts(self.live.and_then(|live| live.switch(bci)), self.past_counts(bci))
    }

    /// A class that has yet to come is left out. Its guard fails when it does, as in the earlier run.
    fn with_past(&self, live: Option<ClassProfile>, place: (u32, Operand), proof: NoUnloading) -> Option<ClassProfile> {
        let Some(past) = self.past.and_then(|past| look_up(&past.classes, place)) else { return live };
        let live = live.unwrap_or_default();
        let mut classes = live.classes.to_vec();
        let found = past.classes.iter().filter_map(|&(class, count)| Some((class.find(proof)?, count)));
        let others = add_classes(&mut classes, found).saturating_add(live.others).saturating_add(past.others);
        Some(ClassProfile { classes: classes.into(), others, nulls: live.nulls.saturating_add(past.nulls) })
    }

    pub fn classes(&self, bci: u32, proof: NoUnloading) -> Option<ClassProfile> {
        self.with_past(self.live.and_then(|live| live.classes(bci)), (bci, Operand::OBJECT), proof)
    }

    pub fn arrays(&self, bci: u32, proof: NoUnloading) -> Option<ClassProfile> {
        self.with_past(self.live.and_then(|live| live.arrays(bci)), (bci, Operand::ARRAY), proof)
    }

    pub fn species(&self, bci: u32, proof: NoUnloading) -> Vec<(usize, ClassProfile)> {
        let live = self.live.as_ref().and_then(|live| live.species(bci)).into_iter().flatten();
        let join = |(number, seen)| Some((number, self.with_past(Some(seen), (bci, Operand::species(number)), proof)?));
        live.filter_map(join).collect()
    }
}

/// What a later run should know of the body. `None` if the optimizer has not asked about it in this one.
pub fn to_remember(body: &MethodBody, proof: NoUnloading) -> Option<PastProfile> {
    let history = History::peek(body)?;
    let mut profile = history.past.get()?.as_deref().cloned().unwrap_or_default();
    profile.calls += Counts::of(body).calls;
    if let Some(live) = Profile::of(body) {
        live.indices().for_each(|bci| add_instruction(&mut profile, &live, bci, proof));
    }
    profile.exceptions = (0..body.code()?.bytecode.len() as u32).filter(|&bci| body.exception_seen(bci)).collect();
    let failures = history.failures.lock();
    let kept = failures.iter().filter(|failure| !FORGOTTEN.contains(&failure.reason));
    profile.failures = kept.map(|it| PastFailure { bci: it.bci, reason: it.reason as u8, count: it.count }).collect();
    drop(failures);
    if let Some(needs) = &history.tiering.lock().needs {
        profile.needs.clone_from(needs);
    }
    (profile.calls > 0).then_some(profile)
}

fn entry<K: Ord + Copy, T: Default>(list: &mut Vec<(K, T)>, key: K) -> &mut T {
    let index = list.binary_search_by_key(&key, |entry| entry.0).unwrap_or_else(|index| {
        list.insert(index, (key, T::default()));
        index
    });
    &mut list[index].1
}

fn add_instruction(profile: &mut PastProfile, live: &Profile, bci: u32, _: NoUnloading) {
    let counts = live.branch(bci).map(|(taken, not_taken)| vec![taken, not_taken]).or_else(|| live.switch(bci));
    if let Some(counts) = counts.filter(|counts| counts.iter().any(|&count| count != 0)) {
        let sums = entry(&mut profile.counts, bci);
        sums.resize(counts.len(), 0);
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.saturating_add(count));
    }
    let plain = [(Operand::OBJECT, live.classes(bci)), (Operand::ARRAY, live.arrays(bci))];
    let species = live.species(bci).into_iter().flatten().map(|(number, seen)| (Operand::species(number), Some(seen)));
    for (operand, seen) in plain.into_iter().chain(species) {
        let Some(seen) = seen.filter(|seen| *seen != ClassProfile::default()) else { continue };
        let named = seen.classes.iter().filter_map(|&(hub, count)| {
            // SAFETY: a profile holds only hubs of loaded classes, and none is unloaded while the proof lasts.
            Some((PastClass::of(unsafe { Class::at(hub) }, hub)?, count))
        });
        let PastClasses { classes, others, nulls } = entry(&mut profile.classes, (bci, operand));
        *others = add_classes(classes, named).saturating_add(*others).saturating_add(seen.others);
        *nulls = nulls.saturating_add(seen.nulls);
    }
}

/// What a later run should have of the body's optimized code, which is empty for none. `None` if that is what the
/// archive has.
pub fn code_to_remember(body: &MethodBody) -> Option<&'static [u8]> {
    match History::peek(body)?.tiering.lock().kept {
        Kept::Untried | Kept::Restored => None,
        Kept::New(code) => Some(code),
        Kept::Nothing => Some(&[]),
    }
}
