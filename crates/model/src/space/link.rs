//! Pointers between pieces of metadata.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

/// Points at metadata without keeping it alive. Something else must, or the link must be dropped when its target is
/// unloaded.
pub struct Link<T: ?Sized>(NonNull<T>);

// SAFETY: a link is a shared reference with no lifetime.
unsafe impl<T: ?Sized + Sync> Send for Link<T> {}
// SAFETY: likewise.
unsafe impl<T: ?Sized + Sync> Sync for Link<T> {}

/// Proof that no metadata is freed during `'t`, because the thread reaches no safepoint.
#[derive(Clone, Copy)]
pub struct NoUnloading<'t>(PhantomData<&'t *const ()>);

impl NoUnloading<'_> {
    /// # Safety
    /// No collection may run during the proof's lifetime.
    #[inline]
    pub unsafe fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: ?Sized> Link<T> {
    /// # Safety
    /// Neither the link nor a copy may be followed once `target` has been freed.
    #[inline]
    pub unsafe fn new(target: &T) -> Self {
        Self(NonNull::from(target))
    }

    /// For a link in a table that unloading cleans.
    #[inline]
    pub fn during<'t>(self, _: NoUnloading<'t>) -> &'t T {
        // SAFETY: the target is alive now, as the link's maker has promised, and nothing is freed during `'t`.
        unsafe { self.0.as_ref() }
    }

    /// For a link behind a lock, whose target lives as long as the lock's owner.
    ///
    /// # Safety
    /// The target must outlive `'a`.
    #[inline]
    pub unsafe fn borrow<'a>(self) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> Deref for Link<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the link's maker has promised that the target is alive whenever this is called.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> Clone for Link<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Link<T> {}

impl<T: ?Sized> PartialEq for Link<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self.0.as_ptr(), other.0.as_ptr())
    }
}

impl<T: ?Sized> Eq for Link<T> {}

impl<T: ?Sized> Hash for Link<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.cast::<u8>().hash(state);
    }
}
