//! Suspending, resuming, stopping and interrupting threads.

use std::ptr::NonNull;

use jni::Reference;
use model::field_offset;
use runtime::call_stack::CallStack;
use runtime::java_thread::{self, virtual_thread};
use runtime::{Handle, Thread, known_method, sync, thread_control};

use crate::capability::Capability;
use crate::entry::{Alive, AnyThread, Call, Count, Out, functions};
use crate::error::{self, Error, Result};

/// Applies `change` to all the good threads of a list at once, and gives each one's error code.
///
/// # Safety
/// There must be `count` references, and room for as many results.
unsafe fn change_each(
    t: &mut Thread,
    call: &Call,
    (count, list, results): (Count, NonNull<Reference>, Out<i32>),
    change: fn(&mut Thread, &[Handle]) -> Vec<bool>,
    unchanged: Error,
) -> Result {
    // SAFETY: the caller's promise.
    let given = unsafe { call.each::<Option<Handle>>(list.as_ptr(), count) };
    let threads: Vec<_> = given.into_iter().map(|object| Ok(AnyThread::of(object?)?.alive(t)?.0)).collect();
    let mut changed = change(t, &threads.iter().copied().flatten().collect::<Vec<_>>()).into_iter();
    let code =
        |thread: Result<Handle>| error::code_of(thread.and_then(|_| unchanged.unless(changed.next() == Some(true))));
    // SAFETY: the caller's promise.
    unsafe { results.fill(threads.into_iter().map(code)) }
}

/// # Safety
/// There must be `count` references.
unsafe fn virtual_threads<'a>(call: &Call, count: Count, list: *const Reference) -> Result<Vec<Handle<'a>>> {
    call.require(Capability::SupportVirtualThreads)?;
    Error::NullPointer.unless(count.0 == 0 || !list.is_null())?;
    let virtual_thread = |object: Result<Option<Handle<'a>>>| {
        object?.filter(|&object| virtual_thread::is_virtual(object)).ok_or(Error::InvalidThread)
    };
    // SAFETY: the caller's promise.
    unsafe { call.each(list, count) }.into_iter().map(virtual_thread).collect()
}

fn interrupt_platform_thread(thread: Handle) {
    thread.set(field_offset!(java_thread::CLASS, "interrupted"), 1u8);
    sync::interrupt(thread);
}

functions! {
    #[in_vm(LIVE, Suspend)]
    fn SuspendThread(t, _, thread: Alive) {
        Error::ThreadSuspended.unless(thread_control::suspend(t, &[thread.0])[0])
    }

    #[in_vm(LIVE, Suspend)]
    fn ResumeThread(t, _, thread: Alive) {
        Error::ThreadNotSuspended.unless(thread_control::resume(t, &[thread.0])[0])
    }

    #[in_vm(LIVE, Suspend)]
    fn SuspendThreadList(t, call, count: Count, list: NonNull<Reference>, results: Out<i32>) {
        // SAFETY: the agent vouches for both arrays.
        unsafe { change_each(t, call, (count, list, results), thread_control::suspend, Error::ThreadSuspended) }
    }

    #[in_vm(LIVE, Suspend)]
    fn ResumeThreadList(t, call, count: Count, list: NonNull<Reference>, results: Out<i32>) {
        // SAFETY: the agent vouches for both arrays.
        unsafe {
            change_each(
                t,
                call,
                (count, list, results),
                |t, threads| thread_control::resume(t, threads),
                Error::ThreadNotSuspended,
            )
        }
    }

    #[in_vm(LIVE, Suspend)]
    fn SuspendAllVirtualThreads(t, call, count: Count, except: *const Reference) {
        // SAFETY: the agent vouches for the array.
        thread_control::suspend_all_virtual(t, &unsafe { virtual_threads(call, count, except) }?);
        Ok(())
    }

    #[in_vm(LIVE, Suspend)]
    fn ResumeAllVirtualThreads(t, call, count: Count, except: *const Reference) {
        // SAFETY: the agent vouches for the array.
        thread_control::resume_all_virtual(t, &unsafe { virtual_threads(call, count, except) }?);
        Ok(())
    }

    #[in_vm(LIVE, SignalThread)]
    fn StopThread(t, _, thread: Alive, exception: Handle) {
        let Alive(target) = thread;
        Error::InvalidObject.unless(exception.class().extends_boot_class("java/lang/Throwable"))?;
        if virtual_thread::is_virtual(target) {
            thread.suspended(t)?;
            Error::OpaqueFrame.unless(CallStack::inspect(t, target, |_, stack| stack.is_mounted()) == Some(true))?;
        }
        thread_control::stop(t, target, exception);
        let is_blocked = java_thread::status_of(t, target) != java_thread::Status::Runnable as i32;
        if is_blocked && !virtual_thread::is_virtual(target) {
            interrupt_platform_thread(target);
        }
        Ok(())
    }

    #[in_vm(LIVE, SignalThread)]
    fn InterruptThread(t, _, thread: Alive) {
        if virtual_thread::is_virtual(thread.0) {
            let interrupt = known_method!(t, java_thread::CLASS, "interrupt", "()V")?;
            return Ok(t.call_virtual(interrupt, &[thread.0.into()])?);
        }
        interrupt_platform_thread(thread.0);
        Ok(())
    }
}
