//! The 8-byte object header: a 32-bit status word, then the 32-bit class id.
//!
//! ```text
//! 63        32 31      6   5    4  2 1  0
//! | class id  |  hash  |value| age |lock|
//! ```

use crate::ClassId;

pub const SIZE: u32 = 8;
pub const STATUS_OFFSET: u32 = 0;
pub const CLASS_OFFSET: u32 = 4;

pub const LOCK_MASK: u32 = 0b11;
pub const UNLOCKED: u32 = 0b00;
/// The owner is the thread whose lock stack holds the object.
pub const THIN_LOCKED: u32 = 0b01;
/// The hash bits hold the index of a monitor, and the monitor holds the hash.
pub const INFLATED: u32 = 0b10;
/// During a collection only: the rest of the 64-bit header is the object's new address.
pub const FORWARDED: u32 = 0b11;

pub const AGE_SHIFT: u32 = 2;
pub const AGE_MASK: u32 = 0b111 << AGE_SHIFT;

/// Set in every instance of a value class, so that `==` and locking need not load the hub.
pub const VALUE_BIT: u32 = 1 << 5;

/// The status word of no object, but of the image of a value that optimized code lends to a caller or a callee.
pub const LENT: u32 = FORWARDED;

/// A hash field of zero means that no hash has been asked for yet.
pub const HASH_SHIFT: u32 = 6;
pub const HASH_BITS: u32 = 32 - HASH_SHIFT;

/// The header of a new object.
pub const fn initial(class: ClassId, is_value: bool) -> u64 {
    (class.get() as u64) << 32 | if is_value { VALUE_BIT as u64 } else { 0 }
}

/// Widens a stored hash to the 31 bits that Java programs see. It is one-to-one, and keeps zero.
pub const fn identity_hash(stored: u32) -> i32 {
    (stored.wrapping_mul(HASH_SPREAD) & 0x7fff_ffff) as i32
}

pub const HASH_SPREAD: u32 = 0x2c9277b5;
