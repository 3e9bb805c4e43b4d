//! Identity hashes: numbers kept in the header, or in the monitor while there is one.
//!
//! A header has room for 26 bits. Random ones would collide 32 times as often as HotSpot's 31, so they are dealt like cards
//! instead: in an order that looks random, and none twice until all have been used.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use layout::header::{self, HASH_BITS, HASH_SHIFT};

use super::monitor_table::monitor_in;
use crate::{Handle, JResult, Thread, values};

/// `System.identityHashCode`, which for a value object depends only on its class and fields.
#[inline]
pub fn hash_code(t: &mut Thread, object: Handle) -> JResult<i32> {
    if !object.is_value() {
        return Ok(identity_hash(t, object));
    }
    let mut stored = object.status().load(Relaxed) >> HASH_SHIFT;
    if stored == 0 {
        // Racing threads work out the same bits, and a value is never locked.
        stored = values::stored_hash(t, object);
        object.status().fetch_or(stored << HASH_SHIFT, Relaxed);
    }
    Ok(header::identity_hash(stored))
}

#[inline]
pub fn identity_hash(t: &mut Thread, object: Handle) -> i32 {
    loop {
        let status = object.status().load(Acquire);
        let monitor = monitor_in(status);
        let stored = monitor.map_or(status >> HASH_SHIFT, |monitor| monitor.hash.load(Relaxed));
        if stored != 0 {
            return header::identity_hash(stored);
        }
        // Whichever thread wins, the next round reads its hash.
        let fresh = t.sync.hashes.next();
        let _ = match monitor {
            Some(monitor) => monitor.hash.compare_exchange(0, fresh, Relaxed, Relaxed),
            None => object.status().compare_exchange(status, status | fresh << HASH_SHIFT, Relaxed, Relaxed),
        };
    }
}

const STORED_MASK: u32 = (1 << HASH_BITS) - 1;

/// The places in the order of hashes that one thread has claimed.
#[derive(Default)]
pub(super) struct Supply(Range<u32>);

impl Supply {
    /// Spares threads that hash much from contending, and wastes little on those that hash once.
    const CLAIM: u32 = 32;

    /// Zero once in each round, which leaves the object without a hash for the caller to try again.
    #[inline]
    fn next(&mut self) -> u32 {
        static UNCLAIMED: AtomicU32 = AtomicU32::new(0);
        shuffle(self.0.next().unwrap_or_else(|| {
            let first = UNCLAIMED.fetch_add(Self::CLAIM, Relaxed) & STORED_MASK;
            self.0 = first + 1..first + Self::CLAIM;
            first
        }))
    }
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
