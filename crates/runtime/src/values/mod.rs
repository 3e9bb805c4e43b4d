//! Value objects (JEP 401): how they get into flat storage and back, and what `==` and hashing mean.

use layout::{Flat, Hub};
use model::Class;

pub mod adaptive;
mod arrays;
mod detached;
mod equality;
mod facade;
mod images;
mod masking;
pub mod quick;
pub mod regions;
mod slot;
mod storage;
mod tagged;
mod word_copies;
mod writers;

pub use arrays::{copy_elements, copy_of};
pub use detached::{DetachedValue, KeptValue};
pub use equality::{are_substitutable, hash_code, substitutable_leaf};
pub use facade::{holds_pointers, is_storage, storage_of, whole_size};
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
