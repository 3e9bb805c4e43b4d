//! The primitives of the gate and the work pool. `tests/interleavings` builds both on a model checker's instead.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicBool, AtomicUsize};

pub use parking_lot::{Condvar, Mutex, MutexGuard};

/// Work usually turns up sooner than a sleeping thread could be woken.
pub const SPINS_BEFORE_SLEEP: usize = 2000;
