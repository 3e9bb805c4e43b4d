//! Marks old objects in the spare marks. It moves nothing and writes no object, so the program may run meanwhile.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use layout::hub::REFERENT_OFFSET;
use layout::{ObjectAddress, Shape, ShapeKind, Strength};
use parking_lot::Mutex;

use super::GoOn;
use super::card_set::CardSet;
use super::compaction::Compaction;
use super::updater;
use crate::encoding::{Encoding, with_encoding};
use crate::marks::Marks;
use crate::summary::{Summaries, Summary};
use crate::work::{ARRAY_STEP, FetchQueue, Task, Work};
use crate::work_pool::WorkPool;
use crate::{Heap, ReferenceRule, object, raw};

/// Objects marked between looks at whether to stop, or to share work.
const BATCH: usize = 512;
/// As how many objects a task counts.
const TASK_COST: usize = 32;
const BATCHES_BEFORE_HELP: usize = 16;
/// Slots are handed to the compaction this many at a time.
const REMEMBERED_AT_ONCE: usize = 2048;

/// What is left to do.
pub struct Marking {
    packets: Vec<Work>,
    /// These wait until nothing else is left, since the program may well dirty them again.
    dirty_cards: CardSet,
    /// Old references whose referents were unmarked when they were found. One may be listed twice.
    pub references: Vec<(usize, Strength)>,
    /// So many at the start of that list have been looked at a second time.
    sifted: usize,
    holds_strongly: ReferenceRule,
    /// How many pauses have tried to finish.
    pub tries: u32,
}

/// What the threads that mark share.
struct Team<'a> {
    heap: &'a Heap,
    holds_strongly: &'a ReferenceRule,
    packets: Mutex<&'a mut Vec<Work>>,
    dirty_cards: Mutex<&'a mut CardSet>,
    references: Mutex<&'a mut Vec<(usize, Strength)>>,
    compaction: Mutex<&'a mut Compaction>,
    go_on: GoOn<'a>,
}

impl Marking {
    pub fn new(holds_strongly: ReferenceRule, old_start: usize) -> Self {
        Self {
            packets: Vec::new(),
            dirty_cards: CardSet::new(old_start),
            references: Vec::new(),
            sifted: 0,
            holds_strongly,
            tries: 0,
        }
    }

    pub fn is_dry(&self) -> bool {
        self.packets.is_empty() && self.dirty_cards.is_empty()
    }

    /// They must be old.
    pub fn add_objects(&mut self, objects: Vec<usize>) {
        self.packets.extend(Some(Work { far: objects, ..Work::default() }).filter(|work| !work.is_empty()));
    }

    pub fn look_again_at(&mut self, dirty_cards: Vec<Range<usize>>) {
        // Before the first try, nothing is marked.
        if self.tries > 0 {
            dirty_cards.into_iter().for_each(|cards| self.dirty_cards.add(cards));
        }
    }

    pub fn holds_strongly(&self, reference: usize, strength: Strength) -> bool {
        holds_strongly(&self.holds_strongly, reference, strength)
    }

    /// Returns whether it has run dry.
    pub fn mark_while(&mut self, heap: &Heap, compaction: &mut Compaction, helpers: usize, go_on: GoOn) -> bool {
        let (packets, references) = (Mutex::new(&mut self.packets), Mutex::new(&mut self.references));
        let (holds_strongly, compaction) = (&self.holds_strongly, Mutex::new(compaction));
        let dirty_cards = Mutex::new(&mut self.dirty_cards);
        let team = Team { heap, holds_strongly, packets, dirty_cards, references, compaction, go_on };
        with_encoding!(heap.geometry.references, E => Marker::<E>::new(&team).lead(helpers));
        self.is_dry()
    }

    /// Drops the references whose referents have been marked since, which spares the last pause most of them. Returns
    /// whether it has come to their end.
    pub fn sift_references(&mut self, heap: &Heap, go_on: GoOn) -> bool {
        while self.sifted < self.references.len() && go_on() {
            for _ in 0..BATCH.min(self.references.len() - self.sifted) {
                match unmarked_referent(heap, self.references[self.sifted].0) {
                    Some(_) => self.sifted += 1,
                    None => _ = self.references.swap_remove(self.sifted),
                }
            }
        }
        self.sifted >= self.references.len()
    }

    pub fn take_references(&mut self, strength: Strength) -> Vec<usize> {
        self.sifted = 0;
        self.references.extract_if(.., |found| found.1 == strength).map(|found| found.0).collect()
    }
}

/// A young referent is left to young collections. If one promotes it, the reference's card brings the marker back.
pub fn unmarked_referent(heap: &Heap, reference: usize) -> Option<usize> {
    let referent = with_encoding!(heap.geometry.references, E => E::load(reference + REFERENT_OFFSET as usize));
    (referent >= heap.young.end && !heap.spare_marks().is_marked(referent)).then_some(referent)
}

fn holds_strongly(rule: &ReferenceRule, reference: usize, strength: Strength) -> bool {
    matches!(strength, Strength::Soft | Strength::Final)
        && ObjectAddress::new(reference).is_some_and(|reference| rule(reference, strength))
}

struct Marker<'a, 't, E> {
    team: &'a Team<'t>,
    work: Work,
    fetching: FetchQueue,
    marks: Marks,
    old_start: usize,
    summaries: Summaries,
    /// Slots that refer to blocks which may be evacuated, with those blocks' groups.
    remembered: Vec<(usize, u16)>,
    references: Vec<(usize, Strength)>,
    encoding: PhantomData<E>,
}

impl<'a, 't, E: Encoding> Marker<'a, 't, E> {
    fn new(team: &'a Team<'t>) -> Self {
        let (work, fetching, remembered, references, encoding) = Default::default();
        let (marks, old_start) = (team.heap.spare_marks(), team.heap.young.end);
        Self { team, work, fetching, marks, old_start, summaries: Summaries::new(), remembered, references, encoding }
    }

    /// It starts alone, and calls helpers once the work has proved long.
    fn lead(mut self, helpers: usize) {
        let mut batches = 0;
        while (self.team.go_on)() && (self.run_batch::<false>() || self.take_packet()) {
            batches += 1;
            if helpers > 0 && batches >= BATCHES_BEFORE_HELP && self.work.has_some_to_spare() {
                return self.lead_helpers(helpers);
            }
        }
        self.hand_in();
    }

    fn lead_helpers(mut self, helpers: usize) {
        let (team, pool, places) = (self.team, WorkPool::new(), std::sync::atomic::AtomicUsize::new(0));
        let help = || {
            if places.fetch_add(1, Relaxed) < helpers {
                pool.join();
                Self::new(team).share_until_done(&pool);
            }
        };
        team.heap.workers.run(&help, || self.share_until_done(&pool));
    }

    fn share_until_done(&mut self, pool: &WorkPool<Work>) {
        loop {
            while (self.team.go_on)() && (self.run_batch::<true>() || self.take_packet()) {
                if pool.is_hungry() && self.work.has_some_to_spare() {
                    pool.give(self.work.split());
                }
            }
            self.hand_in();
            let Some(work) = pool.take() else { return };
            self.work = work;
        }
    }

    fn take_packet(&mut self) -> bool {
        let packet = self.team.packets.lock().pop();
        self.work = packet.unwrap_or_else(|| {
            let cards = self.team.dirty_cards.lock().take_some();
            Work { tasks: cards.into_iter().map(Task::DirtyCards).collect(), ..Work::default() }
        });
        !self.work.is_empty()
    }

    fn hand_in(&mut self) {
        self.work.far.extend(std::iter::from_fn(|| self.fetching.take()));
        if !self.work.is_empty() {
            self.team.packets.lock().push(std::mem::take(&mut self.work));
        }
        self.team.references.lock().append(&mut self.references);
        self.team.compaction.lock().remember_all(&mut self.remembered);
    }

    /// Returns whether work may be left.
    #[inline(never)]
    fn run_batch<const SHARED: bool>(&mut self) -> bool {
        if self.remembered.len() >= REMEMBERED_AT_ONCE {
            self.team.compaction.lock().remember_all(&mut self.remembered);
        }
        let mut cost = 0;
        while cost < BATCH {
            if let Some(object) = self.work.near.pop().or_else(|| self.next_far_object()) {
                self.visit::<SHARED>(object);
                cost += 1;
            } else {
                let Some(task) = self.work.next_task(self.marks) else { return false };
                self.run_task(task);
                cost += TASK_COST;
            }
        }
        true
    }

    #[inline(always)]
    fn next_far_object(&mut self) -> Option<usize> {
        self.fetching.next(&mut self.work, |object| {
            raw::prefetch(object);
            self.marks.prefetch(object);
        })
    }

    #[inline(never)]
    fn run_task(&mut self, task: Task) {
        match task {
            Task::Elements { array, shape, part } => {
                let step = self.work.take_step(array, shape, part);
                object::each_slot_near::<E>(array, shape, &step, |slot| self.follow(slot, 0));
            }
            Task::DirtyCards(cards) => {
                let marks = self.marks;
                marks.each_object(cards.clone(), self.old_start, |object| {
                    let shape = &object::hub_in(object::header_of(object).load(Relaxed)).shape;
                    self.scan_part::<true>(object, shape, &cards);
                });
            }
        }
    }

    #[inline(always)]
    fn visit<const SHARED: bool>(&mut self, object: usize) {
        if !self.marks.mark::<SHARED>(object) {
            return;
        }
        // Objects mostly lie in the order in which a young collection met them.
        raw::prefetch(object + 512);
        let header = object::header_of(object).load(Relaxed);
        let summary = self.summaries.get((header >> 32) as u32).unwrap_or_else(|| self.meet_class(header));
        if let Some(bytes) = summary.plain_size() {
            self.marks.count_live(object, bytes);
            return summary.each_offset(|offset| self.follow(object + offset, object));
        }
        let shape = &object::hub_in(header).shape;
        self.marks.count_live(object, object::size(object, shape));
        if shape.kind != ShapeKind::PrimitiveArray {
            self.scan_other(object, shape);
        }
    }

    #[cold]
    #[inline(never)]
    fn meet_class(&mut self, header: u64) -> Summary {
        let hub = object::hub_in(header);
        self.work.far.extend(Some(object::mortal_mirror(hub)).filter(|&mirror| mirror != 0));
        self.summaries.add::<E>((header >> 32) as u32, &hub.shape)
    }

    #[inline(never)]
    fn scan_other(&mut self, object: usize, shape: &'static Shape) {
        match shape.kind {
            ShapeKind::FlatArray if shape.references.is_empty() => {}
            ShapeKind::ReferenceArray | ShapeKind::FlatArray if object::elements(object, shape).len() > ARRAY_STEP => {
                self.work.tasks.push(Task::Elements { array: object, shape, part: object::elements(object, shape) });
            }
            _ => self.scan_part::<false>(object, shape, &object::WHOLE),
        }
    }

    /// If it is scanned `AGAIN`, nearly all that it refers to is marked, and not worth fetching.
    #[inline(always)]
    fn scan_part<const AGAIN: bool>(&mut self, object: usize, shape: &Shape, window: &Range<usize>) {
        let holder = updater::as_holder(object, shape);
        if let ShapeKind::Reference(strength) = shape.kind {
            self.discover(object, strength);
        }
        object::each_slot_near::<E>(object, shape, window, |slot| {
            let target = self.load_old(slot, holder).filter(|&target| !AGAIN || !self.marks.is_marked(target));
            target.into_iter().for_each(|target| self.work.push(target, target, holder));
        });
    }

    /// `holder` is as [`updater::as_holder`] gives it.
    #[inline(always)]
    fn follow(&mut self, slot: usize, holder: usize) {
        if let Some(object) = self.load_old(slot, holder) {
            self.work.push(object, object, holder);
        }
    }

    /// Remembers the slot, if its object may be evacuated.
    #[inline(always)]
    fn load_old(&mut self, slot: usize, holder: usize) -> Option<usize> {
        let object = Some(E::load(slot)).filter(|&object| object >= self.old_start)?;
        self.remembered.extend(updater::group_to_remember(self.marks, holder, object).map(|group| (slot, group)));
        Some(object)
    }

    fn discover(&mut self, reference: usize, strength: Strength) {
        let slot = reference + REFERENT_OFFSET as usize;
        let referent = E::load(slot);
        if holds_strongly(self.team.holds_strongly, reference, strength) {
            self.follow(slot, 0);
        } else if referent >= self.old_start {
            self.remembered.extend(updater::group_to_remember(self.marks, 0, referent).map(|group| (slot, group)));
            self.references.extend((!self.marks.is_marked(referent)).then_some((reference, strength)));
        }
    }
}
