//! The three forms of a reference as types, so that each gets its own copy of the tracing loops.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::raw::{self, cell};

/// How many slots are tested at once.
pub const GROUP: usize = 16;

pub trait Encoding: 'static {
    const SIZE: usize;
    fn load(slot: usize) -> usize;
    fn store(slot: usize, object: usize);
    /// A bit for each of the [`GROUP`] slots from `first` that holds an object below `limit`.
    fn objects_below(first: usize, limit: usize) -> u32;
}

pub struct Narrow<const SHIFT: u8>;
pub struct Wide;

impl<const SHIFT: u8> Encoding for Narrow<SHIFT> {
    const SIZE: usize = 4;

    #[inline(always)]
    fn load(slot: usize) -> usize {
        (cell::<AtomicU32>(slot).load(Relaxed) as usize) << SHIFT
    }

    #[inline(always)]
    fn store(slot: usize, object: usize) {
        cell::<AtomicU32>(slot).store((object >> SHIFT) as u32, Relaxed);
    }

    #[inline(always)]
    fn objects_below(first: usize, limit: usize) -> u32 {
        let last = (limit >> SHIFT) as u32 - 1;
        bits(raw::read::<[u32; GROUP]>(first).map(|object| object.wrapping_sub(1) < last))
    }
}

impl Encoding for Wide {
    const SIZE: usize = 8;

    #[inline(always)]
    fn load(slot: usize) -> usize {
        cell::<AtomicUsize>(slot).load(Relaxed)
    }

    #[inline(always)]
    fn store(slot: usize, object: usize) {
        cell::<AtomicUsize>(slot).store(object, Relaxed);
    }

    #[inline(always)]
    fn objects_below(first: usize, limit: usize) -> u32 {
        bits(raw::read::<[usize; GROUP]>(first).map(|object| object.wrapping_sub(1) < limit - 1))
    }
}

#[inline(always)]
fn bits(flags: [bool; GROUP]) -> u32 {
    (0..GROUP).fold(0, |bits, index| bits | u32::from(flags[index]) << index)
}

/// Evaluates `$body` with `$name` standing for the type of a `RefEncoding`.
macro_rules! with_encoding {
    ($encoding:expr, $name:ident => $body:expr) => {
        match $encoding {
            layout::RefEncoding::Narrow { shift: 0 } => {
                type $name = crate::encoding::Narrow<0>;
                $body
            }
            layout::RefEncoding::Narrow { .. } => {
                type $name = crate::encoding::Narrow<3>;
                $body
            }
            layout::RefEncoding::Wide => {
                type $name = crate::encoding::Wide;
                $body
            }
        }
    };
}
pub(crate) use with_encoding;
