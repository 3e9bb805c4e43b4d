//! What a panic means outside the compilers.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// A panic has been reported by the time it arrives here. It leaves the VM in an unknown state, and other threads
/// might wait for this one forever, so the process ends.
#[inline]
pub fn abort_on_panic<R>(body: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::abort())
}
