//! The natives through which `java.lang.VirtualThread` tells of mounting and unmounting. Only agents need that.

use runtime::native::{ClassNatives, QuickNative};
use runtime::thread_control::{self, transitions};
use runtime::{Handle, Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = ClassNatives {
    quick: &[
        ("endFirstTransition", IDLE),
        ("startFinalTransition", IDLE),
        ("startTransition", IDLE),
        ("endTransition", IDLE),
        ("notifyJvmtiDisableSuspend", IDLE),
        ("notifyJvmtiStart", IDLE),
        ("notifyJvmtiEnd", IDLE),
        ("notifyJvmtiMount", IDLE),
        ("notifyJvmtiUnmount", IDLE),
    ],
    ..WITH_FRAMES
};

const WITH_FRAMES: ClassNatives = class_natives!("java/lang/VirtualThread", {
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
});

const IDLE: QuickNative = QuickNative::IdleUnless(thread_control::activity_flag);

fn begin_transition(t: &mut Thread, _: Handle, is_mounting: bool) {
    if is_mounting { transitions::begin_mounting(t) } else { transitions::begin_unmounting(t) }
}

fn end_transition(t: &mut Thread, _: Handle, is_mounting: bool) {
    if is_mounting { transitions::end_mounting(t) } else { transitions::end_unmounting(t) }
}

fn begin_or_end<const IS_MOUNTING: bool>(t: &mut Thread, thread: Handle, begins: bool) {
    if begins { begin_transition(t, thread, IS_MOUNTING) } else { end_transition(t, thread, IS_MOUNTING) }
}
