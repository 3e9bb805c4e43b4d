//! Makes native threads known to the VM, and forgets them.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use crate::thread::stack::Stack;
use crate::thread::{THREADS, safepoint};
use crate::{Ref, Thread, vm};

thread_local! {
    static CURRENT: Cell<*mut Thread<'static>> = const { Cell::new(std::ptr::null_mut()) };
}

/// While the thread is attached: what its `Thread.eetop` holds. async-profiler looks for a key with that value, samples
/// the Java stacks only of threads that have it, and learns of new threads by its being set.
static MARK: os::thread::Key = os::thread::Key::new();

/// Gives the JNI function table to the threads that attach from now on.
pub fn set_jni_functions(table: usize) {
    THREADS.jni_functions.store(table, Relaxed);
}

/// Gives it to those that are attached too.
pub fn replace_jni_functions(t: &mut Thread, table: usize) {
    let world = safepoint::World::lock(t);
    set_jni_functions(table);
    world.threads().for_each(|thread| thread.words.jni_functions.store(table, Relaxed));
}

/// The state of a thread that is yet to run. It has no handles.
#[derive(Default)]
pub(crate) struct Unstarted(pub Box<Thread<'static>>);

// SAFETY: nothing in it belongs to a native thread until `adopt`.
unsafe impl Send for Unstarted {}

/// Makes the calling thread known to the VM. It is inside the VM afterwards, and has no `java.lang.Thread` yet.
/// Its outermost scope lasts until it detaches.
pub fn attach<'s>() -> &'s mut Thread<'s> {
    adopt(Unstarted::default())
}

pub(crate) fn adopt<'s>(Unstarted(thread): Unstarted) -> &'s mut Thread<'s> {
    let thread = Box::into_raw(thread);
    CURRENT.set(thread);
    // SAFETY: the box lives until `detach`, and has no handle of any scope yet.
    let t = unsafe { &mut *thread.cast::<Thread>() };
    t.control.stack = Stack::of_this_thread();
    t.words.stack_limit.store(t.control.stack.limit, Relaxed);
    t.words.jni_functions.store(THREADS.jni_functions.load(Relaxed), Relaxed);
    t.words.monitors.store(THREADS.monitor_list.load(Relaxed), Relaxed);
    let owner = THREADS.next_monitor_owner.fetch_add(1, Relaxed);
    t.words.platform_owner.store(owner, Relaxed);
    t.words.monitor_owner.store(owner, Relaxed);
    t.images.publish(&t.words);
    t.account.kernel_id.store(os::thread::kernel_id(), Relaxed);
    t.account.start_nanos.store(os::clock::monotonic_nanos(), Relaxed);
    os::thread_signals::prepare_thread(vm().options.reduce_signal_usage);
    MARK.set(std::ptr::from_ref(t.locking.wakeups.0).addr());
    safepoint::register(t);
    t.enter_vm();
    t
}

/// Forgets a thread that has no `java.lang.Thread`.
///
/// # Safety
/// `t` must be the calling thread, inside the VM and with no Java frames. It is freed, and so are its handles.
pub unsafe fn detach(t: *mut Thread) {
    // SAFETY: the caller's promise.
    unsafe {
        (*t).leave_vm();
        safepoint::unregister(&*t);
    }
    MARK.set(0);
    CURRENT.set(std::ptr::null_mut());
    os::thread_signals::restore_thread();
    // SAFETY: `adopt` leaked the box, and no other thread can find it any more.
    drop(unsafe { Box::from_raw(t) });
    os::small_blocks::leave_free_blocks();
}

/// The calling thread, if it is attached. Whoever follows the pointer chooses the scope.
#[inline]
pub fn current<'s>() -> Option<NonNull<Thread<'s>>> {
    NonNull::new(CURRENT.get().cast())
}

/// The same for a signal handler, which may be running on a thread that has no thread-local variables of the VM yet.
pub fn current_in_handler<'s>() -> Option<NonNull<Thread<'s>>> {
    (MARK.get() != 0).then(current)?
}

/// For code that is given no thread, such as some listeners. `None` if the calling one is not inside the VM.
pub fn with_current<R>(body: impl FnOnce(&Thread) -> R) -> Option<R> {
    // SAFETY: the thread is the calling one, so nothing else uses it mutably during the call.
    let t = unsafe { current()?.as_ref() };
    t.is_in_vm().then(|| body(t))
}

/// Gives the table in which generated code finds monitors to the threads that attach from now on.
pub(crate) fn set_monitor_list(table: usize) {
    THREADS.monitor_list.store(table, Relaxed);
}

impl<'t> Ref<'t> {
    /// The calling thread, for a function that generated code calls with no frame.
    #[inline]
    pub fn thread(self) -> &'t Thread<'t> {
        // SAFETY: only an attached thread has a `Ref`, and nothing has the thread mutably while that lasts.
        unsafe { current().unwrap_unchecked().as_ref() }
    }
}
