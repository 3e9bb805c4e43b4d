//! Value objects (JEP 401): how they get into flat storage and back, and what `==` and hashing mean.

use layout::{Flat, Hub};
use model::Class;

mod arrays;
mod detached;
mod equality;
mod images;
mod masking;
pub mod quick;
mod slot;
mod storage;
mod writers;

pub use arrays::{convert_elements, copy_elements};
pub use detached::{DetachedValue, KeptValue};
pub use equality::{are_substitutable, hash_code, substitutable_leaf};
pub use images::take_result;
pub use masking::mask_again;
pub use slot::FlatSlot;
pub(crate) use slot::copy_protected_fields;

/// The class of the values in flat storage of `holder`, whose class keeps it loaded.
#[inline]
fn class_in(_holder: &Hub, flat: Flat) -> &Class {
    // SAFETY: a `Flat` names a class, and storage is flat only with a class that its holder's loader has.
    unsafe { Class::at(flat.class) }
}
