//! Runs the trips of a loop side by side in vectors: those of a counted loop, and those of a loop over set bits.

mod carried;
pub mod counted;
mod cursor;
mod plan;
pub mod set_bits;
mod step;
mod stream;
mod vectorizer;

use crate::ir::Access;

/// Why a loop stays scalar, in words for the user.
pub type Refusal = &'static str;

fn access_size(access: Access) -> Result<u32, Refusal> {
    match access {
        Access::I8 | Access::U8 => Ok(1),
        Access::I16 | Access::U16 => Ok(2),
        Access::I32 | Access::F32 => Ok(4),
        Access::I64 | Access::F64 => Ok(8),
        Access::Vector(_) | Access::Mask => Err("it already works on vectors or wide values"),
        _ => Err("it loads or stores references"),
    }
}
