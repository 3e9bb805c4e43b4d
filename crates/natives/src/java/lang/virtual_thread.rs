//! The natives through which `java.lang.VirtualThread` tells of mounting and unmounting. Only agents need that.

use runtime::native::ClassNatives;
use runtime::thread_control::{self, transitions};
use runtime::{Handle, Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/VirtualThread", {
    "endFirstTransition" => transitions::end_first_mounting,
    "startFinalTransition" => transitions::begin_last_unmounting,
    "startTransition" => begin_transition,
    "endTransition" => end_transition,
    "notifyJvmtiDisableSuspend" => transitions::bar_suspension,
    // These are JDK 25's names.
    "notifyJvmtiStart" => transitions::end_first_mounting,
    "notifyJvmtiEnd" => transitions::begin_last_unmounting,
    "notifyJvmtiMount" => begin_or_end::<true>,
    "notifyJvmtiUnmount" => begin_or_end::<false>,
}, quick {
    "endFirstTransition" => has_nothing_to_do,
    "startFinalTransition" => has_nothing_to_do,
    "startTransition" => has_nothing_to_do,
    "endTransition" => has_nothing_to_do,
    "notifyJvmtiDisableSuspend" => has_nothing_to_do,
    "notifyJvmtiStart" => has_nothing_to_do,
    "notifyJvmtiEnd" => has_nothing_to_do,
    "notifyJvmtiMount" => has_nothing_to_do,
    "notifyJvmtiUnmount" => has_nothing_to_do,
});

extern "C" fn has_nothing_to_do() -> u64 {
    (!thread_control::is_active()).into()
}

fn begin_transition(t: &mut Thread, _: Handle, is_mounting: bool) {
    if is_mounting { transitions::begin_mounting(t) } else { transitions::begin_unmounting(t) }
}

fn end_transition(t: &mut Thread, _: Handle, is_mounting: bool) {
    if is_mounting { transitions::end_mounting(t) } else { transitions::end_unmounting(t) }
}

fn begin_or_end<const IS_MOUNTING: bool>(t: &mut Thread, thread: Handle, begins: bool) {
    if begins { begin_transition(t, thread, IS_MOUNTING) } else { end_transition(t, thread, IS_MOUNTING) }
}
