//! Allocates and collects Java objects.
//!
//! The heap is one reservation: a copying nursery (`nursery`), then a mark-region old space (`old_space`).
//! One tracer (`trace`) serves young and full collections, and `policy` decides when each runs and how big the spaces
//! are. Where a full collection would take too long, a `cycle` marks, sweeps and compacts the old space in its place.

mod barrier;
mod buffer;
mod cards;
mod collect;
mod config;
mod cycle;
mod encoding;
mod evacuation;
mod footprint;
mod for_kernels;
mod giving;
mod goal;
mod host;
mod lookahead;
mod marks;
mod nursery;
mod object;
mod old_space;
mod policy;
mod raw;
mod references;
mod summary;
mod sync;
mod trace;
mod verify;
mod work;
mod work_pool;
mod workers;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use layout::reference::HeapGeometry;
use parking_lot::Mutex;

pub use config::{Config, PauseGoal};
pub use cycle::Wish;
pub use goal::{CycleStep, Goal, Report, Sharing};
pub use host::{Host, ReferenceRule, RootSet};
pub use object::size_of_object;

use cards::Cards;
use config::Plan;
use marks::Marks;
use nursery::Nursery;
use old_space::{OldSize, OldSpace};
use os::address_space::{self, Mapping};
use policy::Policy;
use workers::Workers;

pub struct Heap {
    config: Config,
    geometry: HeapGeometry,
    young: Range<usize>,
    cards: Cards,
    both_marks: [Marks; 2],
    /// Which of the two is in use. It changes only in a pause.
    marks_in_use: AtomicUsize,
    cycle: cycle::Gate,
    nursery: Mutex<Nursery>,
    old: Mutex<OldSpace>,
    policy: Mutex<Policy>,
    /// How often each pinned object has been pinned.
    pins: Mutex<HashMap<usize, usize>>,
    workers: Workers,
    objects: Mapping,
    _tables: [Mapping; 2],
}

/// Room for one object in the old space.
pub struct OldAllocation {
    pub address: usize,
    /// How much of it must be cleared. The rest comes straight from the system, and clearing would only make it
    /// resident.
    pub stale_bytes: usize,
}

/// Bytes in one part of the heap.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpaceUsage {
    pub used: usize,
    pub capacity: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub eden: SpaceUsage,
    pub survivor: SpaceUsage,
    pub old: SpaceUsage,
}

impl Usage {
    pub fn used(&self) -> usize {
        self.eden.used + self.survivor.used + self.old.used
    }

    pub fn capacity(&self) -> usize {
        self.eden.capacity + self.survivor.capacity + self.old.capacity
    }
}

/// The most that each part of the nursery can have, and how many collections an object survives in it.
#[derive(Clone, Copy, Debug)]
pub struct NurseryBounds {
    pub eden_bytes: usize,
    pub survivor_bytes: usize,
    pub tenuring_age: usize,
    pub max_tenuring_age: usize,
}

impl Heap {
    pub fn new(config: Config) -> Result<Self, String> {
        let no_room = || format!("Could not reserve enough space for {}KB object heap", config.max_bytes >> 10);
        let (plan, objects) = Plan::reserve(&config).ok_or_else(no_room)?;
        let whole = objects.range();
        address_space::end_low_memory_at(whole.start);
        let young = whole.start..whole.start + plan.nursery_bytes();
        let old = young.end..whole.end;
        let (cards, card_table) = Cards::new(&whole).ok_or_else(no_room)?;
        let (both_marks, mark_tables) = Marks::new(&old).ok_or_else(no_room)?;
        let policy = Policy::new(&config, &plan);
        let mut nursery = Nursery::new(young.start, &plan);
        nursery.resize(policy.nursery_sizes(OldSize::default()));
        let mut old_space = OldSpace::new(old.clone(), both_marks, cards.backing(&whole), config.max_bytes);
        // This commits the nursery's cards too, which come first in their table.
        if nursery.eden.capacity() == 0 || !old_space.commit_to(old_space.extent().end + 1) {
            return Err(no_room());
        }
        Ok(Self {
            geometry: HeapGeometry { references: plan.references, card_base: cards.base() },
            young,
            cards,
            both_marks,
            marks_in_use: AtomicUsize::new(0),
            cycle: cycle::Gate::default(),
            nursery: Mutex::new(nursery),
            old: Mutex::new(old_space),
            policy: Mutex::new(policy),
            pins: Mutex::default(),
            workers: Workers::new(config.threads.saturating_sub(1)),
            objects,
            _tables: [card_table, mark_tables],
            config,
        })
    }

    /// Makes the initial size resident, and keeps it so. Call it before the first allocation.
    pub fn pre_touch(&self) -> Result<(), String> {
        let (mut policy, mut nursery) = (self.policy.lock(), self.nursery.lock());
        policy.start_at_full_size();
        nursery.resize(policy.nursery_sizes(OldSize::default()));
        let is_resident = self.old.lock().pre_touch(self.config.initial_bytes.saturating_sub(nursery.pre_touch()));
        is_resident
            .then_some(())
            .ok_or_else(|| format!("Could not commit {}KB of object heap", self.config.initial_bytes >> 10))
    }

    #[inline]
    pub fn geometry(&self) -> HeapGeometry {
        self.geometry
    }

    fn marks(&self) -> Marks {
        self.both_marks[self.marks_in_use.load(Relaxed)]
    }

    /// All clear, unless a cycle is under way.
    fn spare_marks(&self) -> Marks {
        self.both_marks[self.marks_in_use.load(Relaxed) ^ 1]
    }

    /// What freed memory is filled with under stress, so that a stale pointer leads to an impossible header.
    fn poison(&self) -> Option<u8> {
        (self.config.stress || self.config.marks_always).then_some(0xde)
    }

    /// A size to stay below while the live objects leave room for that.
    pub fn set_soft_max(&self, bytes: Option<usize>) {
        self.policy.lock().set_soft_max(bytes);
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    #[inline]
    pub fn contains(&self, address: usize) -> bool {
        self.objects.range().contains(&address)
    }

    #[inline]
    pub fn is_young(&self, address: usize) -> bool {
        self.young.contains(&address)
    }

    /// Takes between `least` and `preferred` bytes of the nursery, not zeroed. `None` asks for a collection.
    pub fn allocate_young(&self, least: usize, preferred: usize) -> Option<Range<usize>> {
        let mut nursery = self.nursery.lock();
        // No one thread may take so much that the others force a collection of a mostly unused nursery.
        let fair_share = (nursery.eden.capacity() / 16) & !7;
        nursery.eden.take(least, preferred.min(fair_share).max(least))
    }

    /// Whether an object of this size is better made in the old space.
    pub fn is_large(&self, bytes: usize) -> bool {
        bytes > old_space::MAX_BUFFERED_OBJECT && bytes > self.nursery.lock().eden.capacity() / 4
    }

    /// Makes room for an object in the old space, at a multiple of 16. `None` asks for [`Goal::Room`]. Right
    /// `after_collection` of the whole heap, the space may grow up to the heap's limit. The caller must write the
    /// header and size before the next collection.
    pub fn allocate_old(
        &self,
        bytes: usize,
        alignment: layout::Alignment,
        after_collection: bool,
    ) -> Option<OldAllocation> {
        let mut policy = self.policy.lock();
        let mut nursery = self.nursery.lock();
        let mut old = self.old.lock();
        if !policy.admits_old(old.size(), nursery.used(), bytes, after_collection) {
            return None;
        }
        let allocation = old.allocate_object(bytes, alignment)?;
        // The program may touch all of it before a cycle has found the pages to give back.
        let is_vast = bytes > policy.footprint().margin();
        if is_vast {
            old.finish_sweep();
        }
        nursery.limit_eden(policy.nursery_sizes(old.size()).eden);
        let spare = policy.footprint().spare(old.size(), nursery.resident());
        old.limit_spare(spare, policy.footprint().tolerance());
        old.release_surplus(is_vast || !policy.is_in_cycle());
        Some(allocation)
    }

    /// Whether the heap would hold many more pages than its limit unless it were compacted, once `bytes` more are in
    /// use.
    pub fn is_overcrowded(&self, bytes: usize) -> bool {
        let policy = self.policy.lock();
        policy.footprint().is_overcrowded(self.old.lock().size(), bytes)
    }

    /// Whether an object of this size is so large that it should wait for a whole cycle, and not add to the garbage.
    pub fn should_wait_for_cycle(&self, bytes: usize) -> bool {
        let policy = self.policy.lock();
        policy.should_wait_for_cycle(self.old.lock().size(), bytes)
    }

    /// How long the program must have gone without a collection for [`Goal::Trim`] to be due, if it could gain
    /// anything.
    pub fn idle_time_before_trim(&self) -> Option<std::time::Duration> {
        self.policy.lock().idle_time_before_trim()
    }

    /// Whether the heap's limit leaves room for `bytes` more, wherever that room lies.
    pub fn has_bytes_for(&self, bytes: usize) -> bool {
        let used = self.usage().used();
        !self.policy.lock().is_exhausted(used.saturating_add(bytes))
    }

    /// Keeps `object` alive and in place until as many calls of [`Self::unpin`].
    ///
    /// # Safety
    /// `object` must be the current address of an object.
    pub unsafe fn pin(&self, object: usize) {
        *self.pins.lock().entry(object).or_default() += 1;
    }

    pub fn unpin(&self, object: usize) {
        let mut pins = self.pins.lock();
        match pins.get_mut(&object) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(pins.remove(&object)),
        }
    }

    pub fn reserved(&self) -> Range<usize> {
        self.objects.range()
    }

    pub fn nursery_bounds(&self) -> NurseryBounds {
        let tenuring_age = self.policy.lock().tenuring_age();
        let nursery = self.nursery.lock();
        let [eden_bytes, survivor_bytes] = [&nursery.eden, &nursery.survivors].map(|space| space.max_capacity());
        NurseryBounds { eden_bytes, survivor_bytes, tenuring_age, max_tenuring_age: policy::MAX_TENURING_AGE }
    }

    /// Any thread may ask. It waits for a collection to end.
    pub fn usage(&self) -> Usage {
        let policy = self.policy.lock();
        let nursery = self.nursery.lock();
        let old = self.old.lock();
        policy.usage(&nursery, old.size().used)
    }
}
