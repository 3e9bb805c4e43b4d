//! Analyses of verified code that has no subroutines, for the compilers and the collector.

mod blocks;
mod effect;
mod liveness;
mod slots;
mod variables;

pub use blocks::{Block, Blocks};
pub use effect::StackEffect;
pub use liveness::{Liveness, LocalSet};
pub use slots::{Slot, SlotMap, SlotMaps};
