//! What happens when there is no room for a method's baseline code: its call throws an `OutOfMemoryError`.
//!
//! The compiler's stub has no frame to throw from, so the method's cell leads to a runtime entry for a moment.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release};

use codegen::abi::Entry;
use model::{Link, Method};
use parking_lot::Mutex;

use crate::code::stubs;
use crate::{Thread, Thrown, code, gc};

/// Opened by the first failure, so that the program has room for the code that handles the error.
const RESERVE: usize = 4 << 20;

pub(super) const MESSAGE: &str = "Out of space in CodeCache";

/// What the last failure has left to do.
struct Exhaustion {
    is_reserve_open: AtomicBool,
    refused: Mutex<Vec<Link<Method>>>,
}

static EXHAUSTION: Exhaustion = Exhaustion { is_reserve_open: AtomicBool::new(false), refused: Mutex::new(Vec::new()) };

/// How much of the code space ordinary baseline code may fill.
pub(crate) fn code_limit() -> usize {
    code::SIZE - if EXHAUSTION.is_reserve_open.load(Relaxed) { RESERVE / 2 } else { RESERVE }
}

fn throwing_stub() -> usize {
    stubs().entry(Entry::ThrowNoRoomForCode) as usize
}

/// Makes the call that is on its way to `method` throw.
pub(crate) fn refuse(method: &Method) {
    let mut refused = EXHAUSTION.refused.lock();
    _ = method.cell().entry.compare_exchange(stubs().compile as usize, throwing_stub(), Release, Relaxed);
    // SAFETY: the call reaches `throw` with no safepoint between, and that takes the link out.
    refused.push(unsafe { Link::new(method) });
}

/// Later calls try again.
pub(crate) fn throw(t: &mut Thread) -> Thrown {
    for method in EXHAUSTION.refused.lock().drain(..) {
        _ = method.cell().entry.compare_exchange(throwing_stub(), stubs().compile as usize, Release, Relaxed);
    }
    // Dead classes may be what fills the space.
    gc::collect_for_metadata(t, heap::Goal::Full, || true);
    EXHAUSTION.is_reserve_open.store(code::used_bytes() > code::SIZE - 4 * RESERVE, Relaxed);
    t.throw_out_of_memory(MESSAGE)
}
