//! What there is to know about a thread.

use std::ffi::c_char;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use jni::Reference;
use jni::callback::{self, Passed};
use model::{NativeBinding, field_offset};
use runtime::call_stack::CallStack;
use runtime::java_thread::{self, CLASS, FIELD_HOLDER, Status, virtual_thread};
use runtime::thread::World;
use runtime::{Handle, Thread, known_method, lifecycle, thread_control};

use crate::entry::{Alive, AnyThread, c_structures, functions};
use crate::error::{Error, Result};
use crate::memory;

/// The bits of a thread's state that its `Status` lacks.
const SUSPENDED: i32 = 0x10_0000;
const INTERRUPTED: i32 = 0x20_0000;
const IN_NATIVE: i32 = 0x40_0000;
/// The state of a platform thread while a virtual one runs on it.
const CARRYING: i32 = 0x91;

const NORMAL_PRIORITY: i32 = 5;

c_structures! {
    struct ThreadInfo { name: *mut c_char, priority: i32, is_daemon: u8, group: Reference, context_class_loader: Reference }
}

/// `stack` is there if the thread is alive.
pub(super) fn state_of(t: &Thread, thread: Handle, stack: Option<&CallStack>) -> i32 {
    let status = java_thread::status_of(t, thread);
    if status == 0 || status == Status::Terminated as i32 {
        return status;
    }
    let runs_c = |stack: &CallStack| {
        let top = stack.activations().next();
        top.is_some_and(|top| matches!(top.method().binding.get(), Some(NativeBinding::Jni(_))))
    };
    let status = match stack.and_then(|stack| Some((stack, stack.runner?))) {
        Some((_, runner)) if !java_thread::is_current_of(t, runner, thread) && !virtual_thread::is_virtual(thread) => {
            CARRYING
        }
        Some((stack, runner)) if status == Status::Runnable as i32 && !runner.is(t) && runs_c(stack) => {
            status | IN_NATIVE
        }
        _ => status,
    };
    let is_interrupted = thread.get::<u8>(field_offset!(CLASS, "interrupted")) != 0;
    status
        | if thread_control::is_suspended(t, thread) { SUSPENDED } else { 0 }
        | if is_interrupted { INTERRUPTED } else { 0 }
}

/// `None` once the thread has ended.
pub(super) fn group_of<'s>(t: &mut Thread<'s>, thread: Handle) -> Result<Option<Handle<'s>>> {
    if java_thread::status_of(t, thread) == Status::Terminated as i32 {
        return Ok(None);
    }
    if virtual_thread::is_virtual(thread) {
        let group = known_method!(t, CLASS, "virtualThreadGroup", "()Ljava/lang/ThreadGroup;")?;
        return Ok(t.call(group, &[])?);
    }
    let holder = java_thread::holder_of(t.raw(thread));
    Ok(t.handle_or_null(holder.and_then(|holder| holder.field(field_offset!(FIELD_HOLDER, "group")).load())))
}

pub(super) fn text_of(t: &Thread, string: Option<Handle>) -> Result<*mut c_char> {
    memory::text(&string.map(|string| t.read_name(string)).unwrap_or_default())
}

fn cpu_time_of(runner: &Thread) -> Result<i64> {
    let time = os::clock::thread_time(runner.account.kernel_id.load(Relaxed), false);
    Ok(time.ok_or(Error::ThreadNotAlive)?.as_nanos() as i64)
}

functions! {
    #[in_vm(LIVE)]
    fn GetThreadState(t, _, thread: AnyThread) -> i32 {
        let AnyThread(thread) = thread;
        // Only a safepoint could look at a virtual thread that has no carrier.
        let is_at_rest =
            virtual_thread::is_virtual(thread) && java_thread::status_of(t, thread) != Status::Runnable as i32;
        let seen = (!is_at_rest).then(|| CallStack::inspect(t, thread, |t, stack| state_of(t, thread, Some(stack))));
        Ok(seen.flatten().unwrap_or_else(|| state_of(t, thread, None)))
    }

    #[in_vm(STARTED)]
    fn GetCurrentThread(t, _) -> Option<Handle<'s>> {
        Ok(t.java_thread())
    }

    #[in_vm(LIVE)]
    fn GetAllThreads(t, _) => [Handle<'s>] {
        Ok(lifecycle::all_java_threads(t))
    }

    #[in_vm(LIVE)]
    fn GetThreadInfo(t, call, thread: AnyThread) -> ThreadInfo {
        let AnyThread(thread) = thread;
        let group = group_of(t, thread)?;
        let holder = java_thread::holder_of(t.raw(thread));
        Ok(ThreadInfo {
            name: text_of(t, t.get_ref(thread, field_offset!(CLASS, "name")))?,
            priority: holder.map_or(NORMAL_PRIORITY, |holder| holder.get(field_offset!(FIELD_HOLDER, "priority"))),
            is_daemon: (virtual_thread::is_virtual(thread) || java_thread::is_daemon(t.raw(thread))).into(),
            group: call.give(group),
            context_class_loader: call.give(t.get_ref(thread, field_offset!(CLASS, "contextClassLoader"))),
        })
    }

    #[in_vm(LIVE)]
    fn RunAgentThread(t, call, thread: Option<Handle>, function: NonNull<u8>, argument: usize, priority: i32) {
        let AnyThread(thread) = AnyThread::of(thread)?;
        let holder = java_thread::holder_of(t.raw(thread)).ok_or(Error::UnsupportedOperation)?;
        Error::InvalidPriority.unless((1..=10).contains(&priority))?;
        holder.set(field_offset!(FIELD_HOLDER, "priority"), priority);
        let (function, env) = (function.as_ptr().expose_provenance(), call.address());
        let task = move |t: &mut Thread| {
            let arguments = [Passed::Word(env), Passed::Environment, Passed::Word(argument)];
            // SAFETY: the agent has given a `jvmtiStartFunction`.
            unsafe { callback::call_back(t, function, &arguments) };
        };
        lifecycle::start_task(t, thread, Box::new(task)).map_err(|_| Error::OutOfMemory)
    }

    #[in_vm(STARTED)]
    fn SetThreadLocalStorage(t, call, thread: Alive, data: usize) {
        // Otherwise nothing would tell of the end of a virtual thread.
        thread_control::activate();
        call.state.write().thread_storage.insert(java_thread::id_of(t.raw(thread.0)), data);
        Ok(())
    }

    #[in_vm(STARTED)]
    fn GetThreadLocalStorage(t, call, thread: Alive) -> usize {
        Ok(call.state.read().thread_storage.get(&java_thread::id_of(t.raw(thread.0))).copied().unwrap_or(0))
    }

    #[anywhere(STARTED, GetCurrentThreadCpuTime)]
    fn GetCurrentThreadCpuTime(_, _) -> i64 {
        // SAFETY: only atomics of the current thread are read.
        let t = unsafe { runtime::thread::current().ok_or(Error::UnattachedThread)?.as_ref() };
        Error::UnsupportedOperation.unless(!t.carries_virtual_thread())?;
        cpu_time_of(t)
    }

    #[in_vm(LIVE, GetThreadCpuTime)]
    fn GetThreadCpuTime(t, _, thread: Alive) -> i64 {
        Error::UnsupportedOperation.unless(!virtual_thread::is_virtual(thread.0))?;
        let world = World::lock(t);
        cpu_time_of(world.threads().find(|runner| java_thread::runs(t, runner, thread.0)).ok_or(Error::ThreadNotAlive)?)
    }
}
