//! The VM's side of `jdk.internal.vm.Continuation`.

use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, continuation, suspension};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/vm/Continuation", {
    "enterSpecial" => enter,
    "doYield" => do_yield,
    "isPinned0" => |t: &mut Thread| suspension::pinned_reason(t).map_or(0, |reason| reason as i32),
    "pin" => suspension::pin,
    "unpin" => suspension::unpin,
});

fn enter(t: &mut Thread, body: Handle, is_resuming: bool) -> JResult<()> {
    continuation::enter(t, body, is_resuming).map(|jump| t.leave_native_by(jump))
}

/// The thread resumes with a result of zero.
fn do_yield(t: &mut Thread) -> JResult<i32> {
    Ok(match suspension::suspend(t)? {
        Ok(jump) => {
            t.leave_native_by(Some(jump));
            0
        }
        Err(reason) => reason as i32,
    })
}
