//! The classes of the receivers of inlined calls, for each chain of callers, as optimized code has sampled them.
//!
//! A thread counts such calls down in words of its own, so it shares nothing with others between two samples.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use layout::thread::countdown_index;
use layout::{ClassId, Hub, ShapeKind, ThreadWords};
use model::{Class, NoUnloading};
use optimizer::interface::TypeProfile;
use parking_lot::Mutex;

use crate::JIT;

/// With so many samples, a profile is used.
const RIPE_SAMPLES: u32 = 24;
/// In calls, between two samples.
const LONGEST_MEAN_GAP: u32 = 3000;
/// By then, a call with one class of receivers has wasted about the time of a compilation.
const CALLS_WITH_ONE_CLASS: u32 = 150_000;
/// Any other call gains little but that it is no longer counted.
const CALLS_WITH_SEVERAL: u32 = 3_000_000;
const MOST_CLASSES: usize = 4;
/// Nothing tells of places whose code is gone, so at this size the table starts anew.
const MOST_PLACES: usize = 50_000;

#[derive(Default)]
struct Samples {
    profile: TypeProfile,
    count: u32,
    /// An estimate.
    calls: u32,
}

/// The lock is never held across a safepoint.
static PLACES: LazyLock<Mutex<HashMap<u64, Samples>>> = LazyLock::new(Mutex::default);

impl Samples {
    fn add(&mut self, hub: &Hub) {
        let TypeProfile { classes, others, .. } = &mut self.profile;
        // An array's hub may change.
        let has_room = classes.len() < MOST_CLASSES && hub.shape.kind == ShapeKind::Instance;
        match classes.iter_mut().find(|(class, _)| *class == hub.id()) {
            Some((_, count)) => *count = count.saturating_add(1),
            None if has_room => classes.push((hub.id(), 1)),
            None => *others = others.saturating_add(1),
        }
        self.count = self.count.saturating_add(1);
    }

    /// Thorough sampling begins with short gaps, so that a compilation for one call serves the rarer ones around it too.
    /// All gaps vary, or a loop whose receivers take turns would always show the same.
    fn next_gap(&self, is_thorough: bool) -> u32 {
        let growing = 2 + self.count.saturating_pow(2) / 64;
        let mean = if is_thorough { growing.min(LONGEST_MEAN_GAP) } else { LONGEST_MEAN_GAP };
        mean / 2 + (self.count.wrapping_mul(0x9e37_79b9).wrapping_mul(self.calls | 1) >> 16) % mean
    }

    fn repay_a_compilation(&self) -> bool {
        self.calls >= if self.profile.only_class().is_some() { CALLS_WITH_ONE_CLASS } else { CALLS_WITH_SEVERAL }
    }
}

/// `Leaf::SampleReceiver`.
pub(crate) extern "C" fn sample<const IS_THOROUGH: bool>(thread: &ThreadWords, place: u64, hub: &Hub) -> i32 {
    let countdown = &thread.countdowns[countdown_index(place)];
    let Some(mut places) = PLACES.try_lock() else {
        countdown.store(LONGEST_MEAN_GAP as i32, Relaxed);
        return 0;
    };
    if places.len() >= MOST_PLACES {
        places.clear();
    }
    let samples = places.entry(place).or_default();
    samples.add(hub);
    let gap = samples.next_gap(IS_THOROUGH);
    samples.calls = samples.calls.saturating_add(gap);
    countdown.store(gap as i32, Relaxed);
    // Methods that have no optimized code at all gain more from the compiler.
    (samples.repay_a_compilation() && JIT.queue.length() == 0).into()
}

/// `None` while there are too few samples.
pub(crate) fn at(place: u64, _: NoUnloading) -> Option<TypeProfile> {
    let mut profile = PLACES.lock().get(&place).filter(|samples| samples.count >= RIPE_SAMPLES)?.profile.clone();
    profile.classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    Some(profile)
}

/// Classes have just been marked as unloaded.
pub(crate) fn drop_unloaded() {
    // SAFETY: a class is freed only after this has run.
    let is_gone = |&(hub, _): &(ClassId, u32)| unsafe { Class::at(hub) }.is_unloaded();
    PLACES.lock().retain(|_, samples| !samples.profile.classes.iter().any(is_gone));
}
