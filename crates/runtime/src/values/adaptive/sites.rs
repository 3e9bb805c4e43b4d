//! What has become of the arrays that were made at one place.
//!
//! A site is a chain of calls that reaches two methods into the application. So each user of `ArrayList`, and of a
//! container of the application's own, learns for itself.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use parking_lot::Mutex;

use super::callers;
use super::survey::Survey;
use crate::roots::WeakRoot;
use crate::thread::Thread;
use crate::values::facade;
use crate::{Handle, Ref};

/// After so many arrays in a row that were mostly null or alike, a site makes arrays of pointers.
const WASTE_LIMIT: u8 = 3;
/// Overdrafts count if they are so far apart.
const OVERDRAFT_MILLISECONDS: u32 = 100;
/// The same while the loop that boxes is not optimized yet, and may still come to do without the boxes.
const WARMING_OVERDRAFT_MILLISECONDS: u32 = 1000;
const OVERDRAFT_LIMIT: u8 = 4;
/// An array that has lived through so many collections is taken to be as full as it will get.
const RIPE_AGE: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lesson {
    None,
    /// Its arrays get several cases of a sealed type.
    Tagged,
    Pointers,
}

struct Record {
    /// Sites that meet in one record make each other forget.
    id: AtomicU32,
    lesson: AtomicU8,
    wasted: AtomicU8,
    unpacked: AtomicU8,
    overdrafts: AtomicU8,
    /// In milliseconds since the start.
    last_overdraft: AtomicU32,
}

static RECORDS: [Record; 4096] = [const {
    Record {
        id: AtomicU32::new(0),
        lesson: AtomicU8::new(0),
        wasted: AtomicU8::new(0),
        unpacked: AtomicU8::new(0),
        overdrafts: AtomicU8::new(0),
        last_overdraft: AtomicU32::new(0),
    }
}; _];

/// An array that was packed on the word of its first store.
struct Sample {
    site: Site,
    array: WeakRoot,
    /// At the start of the last collection that found it alive.
    is_wasteful: bool,
    age: u32,
}

static SAMPLES: Mutex<[Option<Sample>; 32]> = Mutex::new([const { None }; _]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Site(u32);

impl Site {
    pub fn of_caller(t: &Thread) -> Self {
        Self(callers::chain_of(t))
    }

    /// Of an adaptive array.
    pub fn of(array: Ref) -> Self {
        Self(facade::site_of(array))
    }

    pub fn id(self) -> u32 {
        self.0
    }

    fn record(self) -> &'static Record {
        let record = &RECORDS[self.0 as usize % RECORDS.len()];
        if record.id.load(Relaxed) != self.0 {
            record.id.store(self.0, Relaxed);
            [&record.lesson, &record.wasted, &record.unpacked, &record.overdrafts]
                .into_iter()
                .for_each(|count| count.store(0, Relaxed));
        }
        record
    }

    pub fn lesson(self) -> Lesson {
        [Lesson::None, Lesson::Tagged, Lesson::Pointers][usize::from(self.record().lesson.load(Relaxed))]
    }

    pub fn teach(self, lesson: Lesson) {
        if !crate::vm().options.flags.stress_adaptive_arrays {
            self.record().lesson.fetch_max(lesson as u8, Relaxed);
        }
    }

    pub fn note_waste(self) {
        if self.record().wasted.fetch_add(1, Relaxed) >= WASTE_LIMIT - 1 {
            self.teach(Lesson::Pointers);
        }
    }

    /// One of its arrays has been boxed too often. Says whether that has gone on for too long to be a part of warming up.
    pub fn keeps_boxing(self, t: &Thread) -> bool {
        let distance =
            if callers::is_in_baseline_loop(t) { WARMING_OVERDRAFT_MILLISECONDS } else { OVERDRAFT_MILLISECONDS };
        let (record, now) = (self.record(), crate::vm().uptime().as_millis() as u32);
        let overdrafts = record.overdrafts.load(Relaxed);
        if overdrafts == 0 || now.wrapping_sub(record.last_overdraft.load(Relaxed)) >= distance {
            record.last_overdraft.store(now, Relaxed);
            record.overdrafts.store(overdrafts.saturating_add(1), Relaxed);
        }
        overdrafts >= OVERDRAFT_LIMIT || crate::vm().options.flags.stress_adaptive_arrays
    }

    /// Gives how many of its arrays have been unpacked one by one, modulo 256.
    pub fn note_unpacking(self) -> u8 {
        self.record().unpacked.fetch_add(1, Relaxed).wrapping_add(1)
    }

    /// Watches the array, unless an earlier one is still being watched.
    pub fn take_sample(self, t: &Thread, array: Handle) {
        let samples = &mut *SAMPLES.lock();
        let place = &mut samples[self.0 as usize % samples.len()];
        if place.is_none() {
            *place =
                WeakRoot::try_new(t, Some(array)).map(|array| Sample { site: self, array, is_wasteful: false, age: 0 });
        }
    }
}

/// Before each collection: looks at the samples, and lets the sites learn from those that are dead or ripe.
pub(super) fn review_samples(t: &Thread) {
    for place in &mut *SAMPLES.lock() {
        let Some(sample) = place else { continue };
        let array = t.peek(sample.array.cell());
        sample.is_wasteful = array.map_or(sample.is_wasteful, |array| Survey::of_all(array).is_wasteful());
        sample.age += 1;
        if array.is_none() || !sample.is_wasteful || sample.age == RIPE_AGE {
            match sample.is_wasteful {
                true => sample.site.note_waste(),
                false => sample.site.record().wasted.store(0, Relaxed),
            }
            sample.array.release();
            *place = None;
        }
    }
}
