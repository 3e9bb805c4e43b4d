//! Identity hashes: numbers kept in the header, or in the monitor while there is one.
//!
//! A header has room for 26 bits. Random ones would collide 32 times as often as HotSpot's 31, so they are dealt like
//! cards instead: in an order that looks random, and none twice until all have been used.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use layout::header::{self, HASH_BITS, HASH_SHIFT};

use crate::sync::MONITORS;
use crate::sync::monitor_table::monitor_in;
use crate::{Ref, Thread};

#[inline]
pub fn identity_hash(t: &Thread, object: Ref) -> i32 {
    loop {
        let status = object.status().load(Acquire);
        let monitor = monitor_in(status);
        let stored = monitor.map_or(status >> HASH_SHIFT, |monitor| monitor.hash.load(Relaxed));
        if stored != 0 {
            return header::identity_hash(stored);
        }
        // Whichever thread wins, the next round reads its hash.
        let fresh = next_hash(&t.locking.hashes);
        let _ = match monitor {
            Some(monitor) => monitor.hash.compare_exchange(0, fresh, Relaxed, Relaxed),
            None => object.status().compare_exchange(status, status | fresh << HASH_SHIFT, Relaxed, Relaxed),
        };
    }
}

pub fn has_identity_hash(object: Ref) -> bool {
    let status = object.status().load(Acquire);
    monitor_in(status).map_or(status >> HASH_SHIFT, |monitor| monitor.hash.load(Relaxed)) != 0
}

const STORED_MASK: u32 = (1 << HASH_BITS) - 1;

/// How many places in the order of hashes a thread claims at once. That spares threads that hash much from contending,
/// and wastes little on those that hash once.
const CLAIM: u32 = 32;

/// Zero once in each round, which leaves the object without a hash for the caller to try again.
#[inline]
fn next_hash(claimed: &Cell<Range<u32>>) -> u32 {
    let mut places = claimed.take();
    let place = places.next().unwrap_or_else(|| {
        let first = MONITORS.unclaimed_hashes.fetch_add(CLAIM, Relaxed) & STORED_MASK;
        places = first + 1..first + CLAIM;
        first
    });
    claimed.set(places);
    shuffle(place)
}

/// One-to-one on stored hashes, as each of its steps is.
fn shuffle(place: u32) -> u32 {
    [0x1e37_79b9, 0x2545_f491].into_iter().fold(place, |bits, odd: u32| {
        let product = bits.wrapping_mul(odd) & STORED_MASK;
        product ^ product >> (HASH_BITS / 2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_deals_every_hash() {
        let mut dealt = vec![0u64; 1 << (HASH_BITS - 6)];
        (0..=STORED_MASK).map(shuffle).for_each(|hash| dealt[hash as usize / 64] |= 1 << (hash % 64));
        assert!(dealt.iter().all(|&word| word == u64::MAX));
    }
}
