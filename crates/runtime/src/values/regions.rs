//! Which thread owns each [region](layout::flat::regions) of the heap, for the classes that many threads store.
//!
//! The first thread to store in a region owns it, and takes its version words with no atomic instruction. Another one
//! that comes to store there stops the owner, who loses all its regions. One that is fought over twice becomes shared.
//! Ownership is about addresses, so it stays safe when objects move, but each collection makes all regions free.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::time::Duration;

use layout::flat::regions::{COUNT, FREE, SHARED, SHIFT};
use layout::{SlotAddress, ThreadWords};
use parking_lot::Mutex;

use super::storage::Sharing;
use crate::thread::{Stopped, handshake_each};
use crate::{Thread, gc, vm};

/// Stopping owners may take about one part in so many of the time. Beyond that, new regions are shared from the start.
const PARTS_OF_TIME: u32 = 32;
/// How long a quiet time counts in favour of a busy one.
const LONGEST_CREDIT: Duration = Duration::from_millis(100);

static OWNERS: [AtomicU8; COUNT] = [const { AtomicU8::new(FREE) }; COUNT];
/// For each value in that table but `FREE`, the regions that have it.
static HOLDINGS: [Mutex<Vec<Region>>; SHARED as usize + 1] = [const { Mutex::new(Vec::new()) }; SHARED as usize + 1];
/// Those that have been taken from an owner since the last collection.
static CONTESTED: Mutex<BTreeSet<Region>> = Mutex::new(BTreeSet::new());
/// How many threads have asked to be owners since then.
static APPLICANTS: AtomicUsize = AtomicUsize::new(0);
static COLLECTIONS: AtomicUsize = AtomicUsize::new(0);
/// The uptime, in nanoseconds, by which the stops so far have been made up for.
static PAID_OFF_AT: AtomicU64 = AtomicU64::new(0);
static IS_IN_DEBT: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Region(u32);

impl Region {
    #[inline]
    fn owner(self) -> &'static AtomicU8 {
        &OWNERS[self.0 as usize % COUNT]
    }

    /// Gives the owner, who is this thread unless the region is shared or another has come first.
    #[cold]
    fn claim(self, words: &ThreadWords) -> u8 {
        let wanted = if is_in_debt() { SHARED } else { name_for(words) };
        let outcome = self.owner().compare_exchange(FREE, wanted, AcqRel, Acquire);
        outcome.inspect(|_| HOLDINGS[usize::from(wanted)].lock().push(self)).err().unwrap_or(wanted)
    }
}

pub fn table_address() -> u64 {
    OWNERS.as_ptr().expose_provenance() as u64
}

#[inline]
fn name_of(words: &ThreadWords) -> Option<u8> {
    words.region_owner.load(Relaxed).checked_sub(1).map(|name| name as u8)
}

/// `SHARED` once all names are given out.
fn name_for(words: &ThreadWords) -> u8 {
    name_of(words).unwrap_or_else(|| match u8::try_from(APPLICANTS.fetch_add(1, Relaxed) + 1) {
        Ok(name) if name != SHARED => {
            words.region_owner.store(u32::from(name) + 1, Relaxed);
            name
        }
        _ => SHARED,
    })
}

/// Lets the thread take the version words from `first` to `last`, until its next safepoint. Fails with a region that
/// another thread owns.
#[inline(always)]
pub(super) fn admission(t: &Thread, first: SlotAddress, last: SlotAddress) -> Result<Sharing, Region> {
    let mut sharing = Sharing::OnlyWriter;
    for region in (first.get() >> SHIFT..(last.get() >> SHIFT) + 1).map(|number| Region((number % COUNT) as u32)) {
        let known = region.owner().load(Acquire);
        let owner = if known == FREE { region.claim(&t.words) } else { known };
        match owner {
            SHARED => sharing = Sharing::OtherWriters,
            _ if Some(owner) == name_of(&t.words) => {}
            _ => return Err(region),
        }
    }
    Ok(sharing)
}

/// `SHARED` says that the thread may use a compare-and-swap, as it may in a region of its own too.
pub extern "C" fn claim_for_code(words: &ThreadWords, region: Region) -> u32 {
    let owner = region.claim(words);
    if Some(owner) == name_of(words) { SHARED.into() } else { owner.into() }
}

/// Takes the region from the thread that owns it. This reaches a safepoint, so the caller must ask for admission anew.
#[cold]
pub(super) fn contest(t: &mut Thread, region: Region) {
    let (owner, started, collections) = (region.owner().load(Acquire), vm().uptime(), COLLECTIONS.load(Relaxed));
    if matches!(owner, FREE | SHARED) {
        return;
    }
    let mut has_ended = true;
    let release = |_: &Thread| {
        has_ended = false;
        release_all(owner, region);
    };
    handshake_each(t, |other| name_of(&other.words) == Some(owner), release);
    // After a collection, the name may be that of a thread that was not stopped.
    if COLLECTIONS.load(Relaxed) == collections {
        if has_ended {
            release_all(owner, region);
        }
        charge_since(started);
    }
}

/// The owner is stopped, or has ended.
fn release_all(owner: u8, contested: Region) {
    let mut regions = HOLDINGS[usize::from(owner)].lock();
    for region in regions.drain(..) {
        if region == contested && is_contested_again(region) {
            HOLDINGS[usize::from(SHARED)].lock().push(region);
            region.owner().store(SHARED, Release);
        } else {
            region.owner().store(FREE, Release);
        }
    }
}

/// The first time is usually a hand-over, from the thread that has filled some objects to one that works on them.
fn is_contested_again(region: Region) -> bool {
    !CONTESTED.lock().insert(region)
}

fn charge_since(started: Duration) {
    let now = vm().uptime();
    let cost = ((now - started) * PARTS_OF_TIME).as_nanos() as u64;
    PAID_OFF_AT.fetch_max(now.saturating_sub(LONGEST_CREDIT).as_nanos() as u64, Relaxed);
    IS_IN_DEBT.store(PAID_OFF_AT.fetch_add(cost, Relaxed) + cost > now.as_nanos() as u64, Relaxed);
}

fn is_in_debt() -> bool {
    // The flag spares most claims a look at the clock.
    IS_IN_DEBT.load(Relaxed) && {
        let is_still = PAID_OFF_AT.load(Relaxed) > vm().uptime().as_nanos() as u64;
        IS_IN_DEBT.store(is_still, Relaxed);
        is_still
    }
}

pub(crate) struct Freeing;

impl gc::Participant for Freeing {
    fn before_collection(&self, stopped: &Stopped) {
        COLLECTIONS.fetch_add(1, Relaxed);
        let owners = APPLICANTS.swap(0, Relaxed).min(usize::from(SHARED) - 1);
        for holding in HOLDINGS[1..=owners].iter().chain([&HOLDINGS[usize::from(SHARED)]]) {
            holding.lock().drain(..).for_each(|region| region.owner().store(FREE, Relaxed));
        }
        CONTESTED.lock().clear();
        stopped.threads.iter().for_each(|thread| thread.words.region_owner.store(0, Relaxed));
    }
}
