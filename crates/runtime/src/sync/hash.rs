//! Identity hashes: random numbers kept in the header, or in the monitor while there is one.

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
        let fresh = next_random(&mut t.sync.hash_state);
        let _ = match monitor {
            Some(monitor) => monitor.hash.compare_exchange(0, fresh, Relaxed, Relaxed),
            None => object.status().compare_exchange(status, status | fresh << HASH_SHIFT, Relaxed, Relaxed),
        };
    }
}

fn next_random(state: &mut u64) -> u32 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    (*state >> (64 - HASH_BITS)) as u32
}
