//! The three forms of a reference as types, so that each gets its own copy of the tracing loops.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::raw::cell;

pub trait Encoding: 'static {
    const SIZE: usize;
    fn load(slot: usize) -> usize;
    fn store(slot: usize, object: usize);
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
