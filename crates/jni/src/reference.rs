//! A `jobject`.

use layout::ObjectWord;
use runtime::{Handle, Thread};

pub(crate) const KIND_BITS: usize = 3;

pub(crate) const GLOBAL: usize = 1;

pub(crate) const WEAK: usize = 2;

/// A `jobject`: null, or the address of a root slot with the kind of reference in its low bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Reference(pub(crate) usize);

impl Reference {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn slot(self) -> usize {
        self.0 & !KIND_BITS
    }

    /// # Safety
    /// The reference must not have been deleted, and must not be during `'a`. For a weak one, the thread's scope must
    /// last that long.
    #[inline]
    pub unsafe fn resolve<'a>(self, t: &Thread) -> Option<Handle<'a>> {
        // SAFETY: a live reference names a root. The object of a weak one is kept by a new local handle.
        unsafe {
            let mut root = (self.slot() as *const ObjectWord).as_ref()?;
            if self.0 & KIND_BITS == WEAK {
                root = &*std::ptr::from_ref(t.load_root(root)?.root());
            }
            Handle::of_root(root)
        }
    }
}
