//! Ids of what lies in low memory: hubs, cells, profiles and code. Each is a 32-bit offset from one base.

use std::num::NonZeroU32;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static BASE: AtomicUsize = AtomicUsize::new(0);

/// Where low memory starts.
#[inline]
pub fn base() -> usize {
    BASE.load(Relaxed)
}

/// Must precede the making of any id.
pub fn set_base(address: usize) {
    BASE.store(address, Relaxed);
}

/// Names something in low memory. It is less than 2^31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct LowId(pub u32);

impl LowId {
    #[inline]
    pub fn of<T: ?Sized>(item: &T) -> Self {
        Self::at(std::ptr::from_ref(item).cast::<u8>().expose_provenance())
    }

    #[inline]
    pub fn at(address: usize) -> Self {
        Self(i32::try_from(address.wrapping_sub(base())).expect("an address in low memory") as u32)
    }

    #[inline]
    pub fn address(self) -> usize {
        base() + self.0 as usize
    }

    #[inline]
    pub fn pointer<T>(self) -> *const T {
        self.address() as *const T
    }

    #[inline]
    pub fn plus(self, bytes: u32) -> Self {
        Self(self.0 + bytes)
    }
}

/// Names a hub by its place in low memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ClassId(NonZeroU32);

impl ClassId {
    /// `None` for zero, which no hub has.
    pub fn new(id: u32) -> Option<Self> {
        NonZeroU32::new(id).filter(|id| i32::try_from(id.get()).is_ok()).map(Self)
    }

    #[inline]
    pub fn hub(self) -> LowId {
        LowId(self.get())
    }

    pub const fn get(self) -> u32 {
        self.0.get()
    }
}
