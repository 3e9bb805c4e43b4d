//! What happens when there is no room for a method's baseline code: its call throws an `OutOfMemoryError`.
//!
//! The compiler's stub has no frame to throw from, so the method's cell leads to a runtime entry for a moment.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release};

use codegen::abi::Entry;
use parking_lot::Mutex;

use super::baseline::resumable_code;
use super::{code, compile_stub, stubs};
use crate::{JResult, Method, Thread, Thrown, gc};

/// Opened by the first failure, so that the program has room for the code that handles the error.
const RESERVE: usize = 4 << 20;

const MESSAGE: &str = "Out of space in CodeCache";

static IS_RESERVE_OPEN: AtomicBool = AtomicBool::new(false);
static REFUSED: Mutex<Vec<&'static Method>> = Mutex::new(Vec::new());

/// How much of the code space ordinary baseline code may fill.
pub(super) fn code_limit() -> usize {
    code::SIZE - if IS_RESERVE_OPEN.load(Relaxed) { RESERVE / 2 } else { RESERVE }
}

fn throwing_stub() -> usize {
    stubs().entry(Entry::ThrowNoRoomForCode) as usize
}

/// Makes the call that is on its way to `method` throw.
pub(super) fn refuse(method: &'static Method) {
    let mut refused = REFUSED.lock();
    _ = method.cell.entry.compare_exchange(compile_stub(), throwing_stub(), Release, Relaxed);
    refused.push(method);
}

/// Later calls try again. The refused methods cannot have been unloaded, as the thread has reached no safepoint.
pub(super) fn throw(t: &mut Thread) -> Thrown {
    for method in REFUSED.lock().drain(..) {
        _ = method.cell.entry.compare_exchange(throwing_stub(), compile_stub(), Release, Relaxed);
    }
    // Dead classes may be what fills the space.
    gc::collect_for_metadata(t, || true);
    IS_RESERVE_OPEN.store(code::used_code_bytes() > code::SIZE - 4 * RESERVE, Relaxed);
    t.throw_out_of_memory(MESSAGE)
}

/// Makes the code in which a deoptimized frame of `method` goes on.
pub(crate) fn prepare_to_resume(t: &mut Thread, method: &'static Method) -> JResult<()> {
    if resumable_code(method).is_err() {
        gc::collect_for_metadata(t, || true);
        resumable_code(method).map_err(|_| t.throw_out_of_memory(MESSAGE))?;
    }
    Ok(())
}
