//! Traces the object graph depth-first, moving condemned objects and marking the rest.
//!
//! `FULL` traces the whole heap rather than the nursery. `SHARED` says that other threads are tracing too; a trace
//! starts without them, and calls them once it has proved long and has work to spare. While they are all idle, it goes on
//! as if it were alone.

use layout::ObjectAddress;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use layout::header::{AGE_MASK, AGE_SHIFT};
use layout::hub::REFERENT_OFFSET;
use layout::{Alignment, Shape, ShapeKind, Strength};
use parking_lot::Mutex;

use crate::buffer::Buffer;
use crate::cards::Cards;
use crate::encoding::{Encoding, GROUP};
use crate::giving::Giving;
use crate::lookahead::Lookahead;
use crate::marks::{BLOCK, Marks};
use crate::object::{self, forwarding_address, forwarding_header, header_of};
use crate::old_space::{MAX_BUFFERED_OBJECT, OldBuffers};
use crate::summary::{Summaries, Summary};
use crate::work::{ARRAY_STEP, FetchQueue, Task, Work};
use crate::work_pool::WorkPool;
use crate::{Heap, Host, ReferenceRule, Sharing, raw};

pub const AGES: usize = (AGE_MASK >> AGE_SHIFT) as usize + 1;

/// How far ahead of the latest copy the memory for later ones is fetched.
const COPY_LOOKAHEAD: usize = 512;
/// Slots handled between looks at whether to share work.
const BATCH: usize = 512;
/// About as long as it takes to wake a helper several times over.
const BATCHES_BEFORE_HELP: usize = 64;

/// What all threads of one collection agree on.
pub struct Trace<'a> {
    pub heap: &'a Heap,
    pub host: &'a dyn Host,
    pub holds_strongly: ReferenceRule,
    /// Whether to fill [`Findings::copies`].
    pub lists_copies: bool,
    /// The part of the nursery that is being emptied.
    pub condemned: Range<usize>,
    /// Objects that have survived this many collections move to the old space.
    pub tenuring_age: usize,
    /// Larger objects in the old space stay where they are.
    pub largest_evacuated: usize,
    pub findings: Mutex<Findings>,
}

#[derive(Default)]
pub struct Findings {
    /// References whose referents were not traced, by `Strength`.
    pub references: [Vec<usize>; 4],
    /// Condemned objects that stay, with the headers that forwarding them to themselves overwrote.
    pub stayed: Vec<(usize, u64)>,
    /// Young bytes that moved, by their age before the move.
    pub survived: [usize; AGES],
    /// The part of those that is still young.
    pub kept: [usize; AGES],
    /// Where those objects are now.
    pub copies: Vec<usize>,
    /// Any one object that was promoted.
    pub promoted_sample: Option<usize>,
    pub sharing: Sharing,
}

impl Findings {
    /// Adds those of one thread.
    fn absorb(&mut self, mut other: Self) {
        let (all, Sharing { batches, locks, .. }) = (&mut self.sharing, other.sharing);
        (all.threads, all.most_by_one) = (all.threads + usize::from(batches > 0), all.most_by_one.max(batches));
        (all.batches, all.locks) = (all.batches + batches, all.locks + locks);
        self.references.iter_mut().zip(&mut other.references).for_each(|(all, more)| all.append(more));
        self.stayed.append(&mut other.stayed);
        self.copies.append(&mut other.copies);
        self.promoted_sample = self.promoted_sample.or(other.promoted_sample);
        self.survived.iter_mut().zip(other.survived).for_each(|(all, more)| *all += more);
        self.kept.iter_mut().zip(other.kept).for_each(|(all, more)| *all += more);
    }
}

pub struct Tracer<'a, E, const FULL: bool> {
    trace: &'a Trace<'a>,
    work: Work,
    fetching: FetchQueue,
    marks: Marks,
    cards: Cards,
    old_start: usize,
    condemned_start: usize,
    condemned_bytes: usize,
    tenuring_age: usize,
    lists_copies: bool,
    lookahead: Lookahead,
    survivor: Buffer,
    old: OldBuffers,
    findings: Findings,
    summaries: Summaries,
    encoding: PhantomData<E>,
}

impl<'a, E: Encoding, const FULL: bool> Tracer<'a, E, FULL> {
    pub fn new(trace: &'a Trace<'a>) -> Self {
        let heap = trace.heap;
        Self {
            trace,
            work: Work::default(),
            fetching: FetchQueue::default(),
            marks: heap.marks(),
            cards: heap.cards,
            old_start: heap.young.end,
            condemned_start: trace.condemned.start,
            condemned_bytes: trace.condemned.len(),
            tenuring_age: trace.tenuring_age,
            lists_copies: trace.lists_copies,
            lookahead: Lookahead::default(),
            survivor: Buffer::default(),
            old: if FULL { OldBuffers::default() } else { heap.old.lock().borrow_buffers() },
            findings: Findings::default(),
            summaries: Summaries::new(),
            encoding: PhantomData,
        }
    }

    pub fn finish(mut self) {
        self.findings.sharing.locks += std::mem::take(&mut self.old.refills);
        let heap = self.trace.heap;
        heap.nursery.lock().reserve.give_back(self.survivor.unused());
        heap.old.lock().return_buffers(self.old);
        self.trace.findings.lock().absorb(self.findings);
    }

    pub fn add_task(&mut self, task: Task) {
        self.work.tasks.push(task);
    }

    /// Keeps an object alive, and returns its new address.
    #[inline(never)]
    pub fn keep(&mut self, object: usize) -> usize {
        if self.is_traced(object) { self.visit::<false>(object) } else { object }
    }

    /// Keeps an object alive where it is. This must come before any other tracing.
    pub fn keep_in_place(&mut self, object: usize) {
        if self.is_condemned(object) || FULL && self.marks.is_evacuating(object) {
            self.stay::<false>(object, header_of(object).load(Relaxed));
        } else {
            self.keep(object);
        }
    }

    /// Traces from a young object that is not condemned.
    pub fn scan_retained(&mut self, object: usize) {
        self.scan_in_place(object, raw::read(object));
    }

    /// The new address of an object that has been found alive, or that this collection leaves alone.
    pub fn survivor_address(&self, object: usize) -> Option<usize> {
        if !self.is_condemned(object) && (!FULL || self.marks.is_marked(object)) {
            return Some(object);
        }
        forwarding_address(header_of(object).load(Relaxed))
    }

    pub fn take_references(&mut self, strength: Strength) -> Vec<usize> {
        let mut references = std::mem::take(&mut self.findings.references[strength as usize]);
        references.append(&mut self.trace.findings.lock().references[strength as usize]);
        references
    }

    #[inline(always)]
    pub fn update(&self, slot: usize, object: usize) {
        E::store(slot, object);
        if object < self.old_start && slot >= self.old_start {
            self.cards.dirty(slot);
        }
    }

    pub fn keep_root(&mut self, root: *mut usize) {
        let object = raw::read(root as usize);
        if object != 0 {
            raw::write(root as usize, self.keep(object));
        }
    }

    /// Traces everything that is reachable from what has been kept so far.
    pub fn complete(&mut self) {
        loop {
            self.drain();
            let is_alive = |object: ObjectAddress| self.survivor_address(object.get()).is_some();
            let roots = if FULL { self.trace.host.take_dependent_roots(&is_alive) } else { Vec::new() };
            if roots.is_empty() {
                return;
            }
            roots.into_iter().for_each(|root| self.keep_root(root));
        }
    }

    fn drain(&mut self) {
        let mut batches = 0;
        while self.run_batch::<false>() {
            batches += 1;
            if batches >= BATCHES_BEFORE_HELP && self.work.has_some_to_spare() && !self.trace.heap.workers.is_empty() {
                return self.drain_with_help();
            }
        }
    }

    fn drain_with_help(&mut self) {
        let (trace, pool) = (self.trace, WorkPool::new());
        let help = || {
            pool.join();
            let mut helper = Self::new(trace);
            helper.share_until_done(&pool);
            helper.finish();
        };
        trace.heap.workers.run(&help, || self.share_until_done(&pool));
    }

    fn share_until_done(&mut self, pool: &WorkPool<Work>) {
        let mut giving = Giving::default();
        loop {
            while if pool.has_one_busy() { self.run_batch::<false>() } else { self.run_batch::<true>() } {
                if giving.is_due(pool.has_one_busy()) && pool.is_hungry() && self.work.has_some_to_spare() {
                    pool.give(self.work.split());
                    giving.note_gift();
                    self.findings.sharing.locks += 1;
                }
            }
            self.findings.sharing.locks += 1;
            let Some(work) = pool.take() else { return };
            self.work.append(work);
        }
    }

    /// Returns whether work may be left.
    #[inline(never)]
    fn run_batch<const SHARED: bool>(&mut self) -> bool {
        for _ in 0..BATCH {
            let Some(slot) = self.work.near.pop().or_else(|| self.next_far_slot()) else {
                let Some(task) = self.work.next_task(self.marks) else { return false };
                self.run_task(task);
                continue;
            };
            let object = E::load(slot);
            let moved = self.visit::<SHARED>(object);
            if !FULL || moved != object || moved < self.old_start {
                self.update(slot, moved);
            }
        }
        self.findings.sharing.batches += 1;
        true
    }

    #[inline(always)]
    fn next_far_slot(&mut self) -> Option<usize> {
        self.fetching.next(&mut self.work, |slot| {
            let object = E::load(slot);
            raw::prefetch(object);
            raw::prefetch(object + 24);
            if FULL {
                self.marks.prefetch(object);
            }
        })
    }

    #[inline(never)]
    fn run_task(&mut self, task: Task) {
        match task {
            Task::Elements { array, shape, part } => {
                let step = self.work.take_step(array, shape, part);
                self.scan_part(array, shape, &step);
            }
            Task::DirtyCards(cards) => {
                let marks = self.marks;
                marks.each_object(cards.clone(), self.old_start, |object| {
                    let header = raw::read(object);
                    let summary = self.summary(header);
                    if summary.plain_size().is_some() {
                        return summary.each_offset(|offset| self.push(object + offset, 0));
                    }
                    let shape = &object::hub_in(header).shape;
                    self.scan_part(object, shape, &cards);
                    if let ShapeKind::Reference(strength) = shape.kind {
                        self.discover(object, strength);
                    }
                });
            }
        }
    }

    fn scan_part(&mut self, object: usize, shape: &Shape, window: &Range<usize>) {
        if FULL || shape.kind != ShapeKind::ReferenceArray {
            return object::each_slot_near::<E>(object, shape, window, |slot| self.push(slot, 0));
        }
        // Few of the elements on a dirty card are young.
        let elements = object::elements(object, shape);
        let (start, mut end) = (elements.start.max(window.start), elements.end.min(window.end));
        while end >= start + GROUP * E::SIZE {
            end -= GROUP * E::SIZE;
            let mut young = E::objects_below(end, self.old_start);
            while young != 0 {
                let index = young.ilog2();
                self.work.far.push(end + index as usize * E::SIZE);
                young ^= 1 << index;
            }
        }
        object::each_slot::<E>(start..end, |slot| self.push(slot, 0));
    }

    #[inline(always)]
    fn is_condemned(&self, object: usize) -> bool {
        object.wrapping_sub(self.condemned_start) < self.condemned_bytes
    }

    #[inline(always)]
    fn is_traced(&self, object: usize) -> bool {
        if FULL { object != 0 } else { object.wrapping_sub(1) < self.old_start - 1 }
    }

    #[inline(always)]
    fn push(&mut self, slot: usize, origin: usize) {
        let object = E::load(slot);
        if self.is_traced(object) {
            self.work.push(slot, object, origin);
        }
    }

    /// Returns the object's address after this collection.
    #[inline(always)]
    fn visit<const SHARED: bool>(&mut self, object: usize) -> usize {
        let is_old = FULL && object >= self.old_start;
        if is_old && !self.marks.is_evacuating(object) {
            if self.marks.mark::<SHARED>(object) {
                // Objects mostly lie in the order in which an earlier trace met them.
                raw::prefetch(object + 512);
                let header = raw::read(object);
                let summary = self.summary(header);
                let bytes = summary.plain_size().unwrap_or_else(|| object::size(object, &object::hub_in(header).shape));
                self.marks.count_live(object, bytes);
                self.scan(object, header, summary, object);
            }
            return object;
        }
        let stays = if FULL { is_old && self.marks.is_marked(object) } else { !self.is_condemned(object) };
        if stays {
            return object;
        }
        let header = header_of(object).load(Acquire);
        if let Some(moved) = forwarding_address(header) {
            return moved;
        }
        let (summary, shape) = (self.summary(header), &object::hub_in(header).shape);
        let (bytes, alignment) = match summary.plain_size() {
            Some(bytes) => (bytes, Alignment::Word),
            None if is_old && shape.kind == ShapeKind::Mirror => return self.stay::<SHARED>(object, header),
            None => {
                let bytes = object::size(object, shape);
                (bytes, Alignment::of(shape, bytes))
            }
        };
        if is_old && bytes > MAX_BUFFERED_OBJECT && bytes > self.trace.largest_evacuated {
            return self.stay::<SHARED>(object, header);
        }
        self.evacuate::<SHARED>(object, header, summary, bytes, alignment)
    }

    #[inline(always)]
    fn summary(&mut self, header: u64) -> Summary {
        self.summaries.get((header >> 32) as u32).unwrap_or_else(|| self.meet_class(header))
    }

    /// An instance keeps its class alive.
    #[cold]
    #[inline(never)]
    fn meet_class(&mut self, header: u64) -> Summary {
        let hub = object::hub_in(header);
        let mirror = object::mortal_mirror(hub);
        if FULL && mirror != 0 && !self.marks.is_marked(mirror) {
            self.visit::<true>(mirror);
        }
        self.summaries.add::<E>((header >> 32) as u32, &hub.shape)
    }

    #[inline(always)]
    fn evacuate<const SHARED: bool>(
        &mut self,
        object: usize,
        header: u64,
        summary: Summary,
        bytes: usize,
        alignment: Alignment,
    ) -> usize {
        let age = ((header as u32 & AGE_MASK) >> AGE_SHIFT) as usize;
        let stays_young = !FULL && age < self.tenuring_age;
        let buffered = if stays_young {
            self.survivor.allocate(bytes, alignment)
        } else if bytes <= MAX_BUFFERED_OBJECT {
            self.old.hole.allocate(bytes, alignment)
        } else {
            None
        };
        let Some(copy) = buffered.or_else(|| self.allocate_slowly(stays_young, bytes, alignment)) else {
            return self.stay::<SHARED>(object, header);
        };
        self.lookahead.follow(object);
        raw::prefetch(copy + COPY_LOOKAHEAD);
        raw::copy_object(object, copy, bytes);
        raw::write(copy, header + ((stays_young as u64) << AGE_SHIFT));
        // Another thread may follow the forwarding address at once, and must not take the copy for an unmarked object.
        if FULL && SHARED {
            self.marks.mark::<true>(copy);
        }
        if let Err(winner) = forward::<SHARED>(object, header, copy) {
            self.discard(copy, bytes);
            return winner;
        }
        if FULL {
            if !SHARED {
                self.marks.mark::<false>(copy);
            }
            self.marks.count_live(copy, bytes);
        } else {
            self.findings.survived[age] += bytes;
            if self.lists_copies {
                self.findings.copies.push(copy);
            }
            if copy >= self.old_start {
                self.marks.mark::<false>(copy);
            } else {
                self.findings.kept[age] += bytes;
            }
        }
        self.scan(copy, header, summary, object);
        copy
    }

    #[cold]
    fn discard(&mut self, copy: usize, bytes: usize) {
        if FULL {
            self.marks.unmark(copy);
        }
        self.survivor.undo(copy, bytes);
        self.old.hole.undo(copy, bytes);
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, stays_young: bool, bytes: usize, alignment: Alignment) -> Option<usize> {
        let heap = self.trace.heap;
        if stays_young {
            self.findings.sharing.locks += 1;
            let (least, is_large) = (bytes + alignment.slack(), bytes > MAX_BUFFERED_OBJECT / 4);
            match heap.nursery.lock().reserve.take(least, if is_large { least } else { BLOCK }) {
                Some(range) if is_large => return Buffer::new(range).allocate(bytes, alignment),
                Some(range) => {
                    self.survivor = Buffer::new(range);
                    return self.survivor.allocate(bytes, alignment);
                }
                None if is_large => {}
                None => self.tenuring_age = 0,
            }
        }
        self.findings.promoted_sample = self.old.allocate_elsewhere(&heap.old, bytes, alignment);
        self.findings.promoted_sample
    }

    /// Forwards a condemned object to itself.
    #[cold]
    #[inline(never)]
    fn stay<const SHARED: bool>(&mut self, object: usize, header: u64) -> usize {
        if let Err(winner) = forward::<SHARED>(object, header, object) {
            return winner;
        }
        self.findings.stayed.push((object, header));
        let shape = &object::hub_in(header).shape;
        if object >= self.old_start {
            self.marks.mark::<SHARED>(object);
            self.marks.count_live(object, object::size(object, shape));
        }
        self.scan_in_place(object, header);
        object
    }

    /// `object` has just been copied from `origin`, or is `origin`.
    #[inline(always)]
    fn scan(&mut self, object: usize, header: u64, summary: Summary, origin: usize) {
        if summary.plain_size().is_some() {
            return summary.each_offset(|offset| {
                let target = E::load(origin + offset);
                if self.is_traced(target) {
                    self.work.push(object + offset, target, origin);
                }
            });
        }
        let shape = &object::hub_in(header).shape;
        if shape.kind != ShapeKind::PrimitiveArray {
            self.scan_other(object, shape, origin);
        }
    }

    fn scan_in_place(&mut self, object: usize, header: u64) {
        let summary = self.summary(header);
        self.scan(object, header, summary, object);
    }

    #[inline(never)]
    fn scan_other(&mut self, object: usize, shape: &'static Shape, origin: usize) {
        match shape.kind {
            ShapeKind::FlatArray if shape.references.is_empty() => return,
            ShapeKind::ReferenceArray | ShapeKind::FlatArray => {
                let part = object::elements(object, shape);
                if part.len() > ARRAY_STEP {
                    return self.work.tasks.push(Task::Elements { array: object, shape, part });
                }
            }
            ShapeKind::Reference(strength) => self.discover(object, strength),
            _ => {}
        }
        object::each_slot_near::<E>(object, shape, &object::WHOLE, |slot| self.push(slot, origin));
    }

    fn discover(&mut self, reference: usize, strength: Strength) {
        let slot = reference + REFERENT_OFFSET as usize;
        if !self.is_traced(E::load(slot)) {
            return;
        }
        let is_strong = match strength {
            Strength::Soft if !FULL => true,
            Strength::Soft | Strength::Final => {
                ObjectAddress::new(reference).is_some_and(|reference| (self.trace.holds_strongly)(reference, strength))
            }
            Strength::Weak | Strength::Phantom => false,
        };
        if is_strong { self.push(slot, 0) } else { self.findings.references[strength as usize].push(reference) }
    }
}

/// Fails with the address that another thread chose first.
#[inline(always)]
fn forward<const SHARED: bool>(object: usize, header: u64, to: usize) -> Result<(), usize> {
    if !SHARED {
        header_of(object).store(forwarding_header(to), Relaxed);
        return Ok(());
    }
    match header_of(object).compare_exchange(header, forwarding_header(to), AcqRel, Acquire) {
        Ok(_) => Ok(()),
        Err(found) => Err(forwarding_address(found).unwrap_or(object)),
    }
}
