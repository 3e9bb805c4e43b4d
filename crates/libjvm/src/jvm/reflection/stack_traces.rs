//! The natives that look at stacks: throwables, `StackWalker`, callers, and other threads' traces.

use runtime::backtrace::walker::{self, Batch};
use runtime::native::Natives;
use runtime::reflect::map_to_array;
use runtime::threads::CallStack;
use runtime::{Class, Handle, JResult, Thread, backtrace, known_class};

pub(super) fn register(natives: &mut Natives) {
    natives.add("jdk/internal/reflect/Reflection", "getCallerClass", |t: &mut Thread| Ok(backtrace::caller_class(t)));
    natives.add("java/lang/Throwable", "fillInStackTrace", |t: &mut Thread, throwable: Handle| {
        fill_in(t, throwable);
        Ok(throwable)
    });
}

/// A throwable without a trace is of more use than an `OutOfMemoryError` in its place.
fn fill_in(t: &mut Thread, throwable: Handle) {
    if let Err(thrown) = backtrace::fill_in(t, throwable) {
        t.catch(thrown);
    }
}

crate::entry! {
    fn JVM_GetCallerClass(t) -> JResult<Option<&'static Class>> {
        Ok(backtrace::caller_class(t))
    }

    fn JVM_LatestUserDefinedLoader(t) -> JResult<Option<Handle>> {
        Ok(backtrace::latest_user_defined_loader(t).and_then(|loader| loader.object(t)))
    }

    fn JVM_FillInStackTrace(t, throwable: Handle) -> JResult<()> {
        fill_in(t, throwable);
        Ok(())
    }

    fn JVM_GetExtendedNPEMessage(t, exception: Handle) -> JResult<Option<Handle>> {
        backtrace::null_pointer_message(t, exception).map(|message| t.new_string(&message)).transpose()
    }

    fn JVM_InitStackTraceElementArray(t, elements: Handle, recorded: Handle, _depth: i32) -> JResult<()> {
        for (index, frame) in (0..elements.length()).zip(backtrace::recorded_frames(t, recorded)) {
            t.scope(|t| {
                let element = t.get_element(elements, index).ok_or_else(|| t.throw_null_pointer())?;
                backtrace::describe(t, element, frame)
            })?;
        }
        Ok(())
    }

    fn JVM_InitStackTraceElement(t, element: Handle, info: Handle) -> JResult<()> {
        let frame = walker::frame_of(t, info)?;
        backtrace::describe(t, element, frame)
    }

    fn JVM_ExpandStackFrameInfo(t, info: Handle) -> JResult<()> {
        walker::expand(t, info)
    }

    fn JVM_CallStackWalk(
        t,
        stream: Handle,
        mode: i32,
        skip: i32,
        scope: Option<Handle>,
        continuation: Option<Handle>,
        end: i32,
        start: i32,
        frames: Handle,
    ) -> JResult<Option<Handle>> {
        let suspended = continuation.map(|continuation| CallStack::of_continuation(t, continuation, scope));
        walker::walk(t, stream, suspended, skip, Batch { mode, frames, start, end })
    }

    fn JVM_MoreStackWalk(t, _stream: usize, mode: i32, anchor: i64, _last_count: i32, end: i32, start: i32, frames: Handle) -> JResult<i32> {
        // SAFETY: the library passes the anchor on only while the walk is open, and on the walking thread.
        unsafe { walker::fetch(t, anchor, Batch { mode, frames, start, end }) }
    }

    /// Null for a thread that is not running.
    fn JVM_GetStackTrace(t, thread: Handle) -> JResult<Option<Handle>> {
        let frames = backtrace::capture_threads(t, &[thread]).pop().flatten();
        frames.map(|frames| backtrace::element_array(t, &frames)).transpose()
    }

    fn JVM_DumpThreads(t, _class: usize, threads: Handle) -> JResult<Handle> {
        let threads: Vec<_> = (0..threads.length()).filter_map(|index| t.get_element(threads, index)).collect();
        let traces = backtrace::capture_threads(t, &threads);
        let element = known_class!(t, "java/lang/StackTraceElement")?.array_class(t)?;
        map_to_array(t, element, &traces, |t, frames| frames.as_ref().map(|frames| backtrace::element_array(t, frames)).transpose())
    }
}
