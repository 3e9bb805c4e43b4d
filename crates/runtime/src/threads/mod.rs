//! The threads that the VM knows: attaching them, stopping them, and their `java.lang.Thread` objects.

mod access_error;
pub mod accounts;
mod call_stack;
mod dump;
mod lifecycle;
mod safepoint;
pub mod snapshot;
mod stack;
mod status;
pub mod virtual_thread;

use std::cell::Cell;
use std::marker::PhantomPinned;
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub use call_stack::CallStack;
pub use dump::{frame_title, thread_dump};
pub use lifecycle::{
    all_java_threads, create_java_thread, end_java_thread, find_by_object, is_daemon, next_id_address, set_native_name,
    start, wait_for_non_daemon_threads,
};
pub(crate) use safepoint::{Stopped, World};
pub use safepoint::{at_safepoint, poll, stop_others_forever};
pub use stack::{check_stack, has_overflowed, has_room_to_resume};
pub use status::Status;
pub(crate) use status::set_status;

use crate::Thread;

#[derive(Default)]
pub struct ThreadState {
    /// The thread may touch the heap, so a safepoint must wait for it.
    is_running: AtomicBool,
    /// The next poll throws. Until then `stack_limit` stays at the request for one.
    owes_access_error: AtomicBool,
    stack: stack::Stack,
    account: accounts::Account,
    /// The VM waits for this thread before it ends.
    keeps_vm_alive: bool,
    /// It has stopped all others for good.
    has_ended_vm: bool,
    /// Other threads use a thread's fields while it is stopped, so a `&mut Thread` must not count as unique.
    _shared: PhantomPinned,
}

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(std::ptr::null_mut()) };
}

static JNI_FUNCTIONS: AtomicUsize = AtomicUsize::new(0);

/// Gives the JNI function table to the threads that attach from now on.
pub fn set_jni_functions(table: usize) {
    JNI_FUNCTIONS.store(table, Relaxed);
}

/// Makes the calling thread known to the VM. It is inside the VM afterwards, and has no `java.lang.Thread` yet.
pub fn attach() -> &'static mut Thread {
    adopt(Box::default())
}

fn adopt(thread: Box<Thread>) -> &'static mut Thread {
    let t = Box::leak(thread);
    t.control.stack = stack::Stack::of_this_thread();
    t.words.stack_limit.store(t.control.stack.limit, Relaxed);
    t.words.jni_functions.store(JNI_FUNCTIONS.load(Relaxed), Relaxed);
    t.publish_images();
    crate::sync::prepare(t);
    accounts::open(t);
    crate::process::prepare_thread();
    CURRENT.set(t);
    safepoint::register(t);
    t.enter_vm();
    t
}

/// Ends the thread's `java.lang.Thread`, if it has one, and forgets the thread.
///
/// # Safety
/// `t` must be the calling thread, inside the VM and with no Java frames. It is freed.
pub unsafe fn detach(t: *mut Thread) {
    // SAFETY: the caller's promise.
    let thread = unsafe { &mut *t };
    end_java_thread(thread);
    thread.leave_vm();
    safepoint::unregister(thread);
    CURRENT.set(std::ptr::null_mut());
    crate::process::restore_thread();
    // SAFETY: `adopt` leaked the box, and no other thread can find it any more.
    drop(unsafe { Box::from_raw(t) });
}

/// The calling thread, if it is attached.
#[inline]
pub fn current() -> Option<NonNull<Thread>> {
    NonNull::new(CURRENT.get())
}

/// The processors that the process could use when it started.
pub fn processor_count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| crate::process::processors(&crate::vm().options));
    *COUNT
}
