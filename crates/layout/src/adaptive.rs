//! Arrays of objects that choose their layout from what is stored in them.
//!
//! Such an array starts *undecided*: it stands for nulls, and is as large as an array of references. Its first access gives it
//! another hub for good. It then is an ordinary array, or a *facade*: a small object whose elements lie in a second
//! array, its *storage*. No program sees that one, so it can be replaced at a safepoint.

/// Shorter arrays are always ordinary.
pub const MIN_LENGTH: u32 = 256;

/// The `u32` that names the place where the array was made.
pub const SITE_OFFSET: u32 = 12;
/// The reference to a facade's storage, which has the same length.
pub const STORAGE_OFFSET: u32 = 16;
/// The `i32` that counts down the elements that are boxed. Below zero, the runtime reviews the layout.
pub const CREDIT_OFFSET: u32 = 24;
/// The `u32` that sums up what a few elements held at the last review.
pub const CONTENTS_OFFSET: u32 = 28;
pub const FACADE_SIZE: u32 = 32;

/// An element that holds a value of any small class without references. It is laid out as the value's box, but has a
/// [version](crate::flat::version) in place of the status word. A class id of zero stands for null.
pub mod tagged {
    pub const SHIFT: u8 = 5;
    pub const SIZE: u32 = 1 << SHIFT;
    /// The offsets of the words after the header.
    pub const WORDS: [u32; 3] = [8, 16, 24];
}
