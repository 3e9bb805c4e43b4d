//! The exports for stack traces and callers.

use jni::{Reference, entry};
use model::Class;
use natives::java::lang::stack_stream_factory::Batch;
use natives::java::lang::{stack_frame_info, stack_stream_factory, stack_trace_element, thread, throwable};
use natives::jdk::internal::misc::vm;
use natives::jdk::internal::reflect::reflection;
use runtime::{Handle, JResult, backtrace};

entry! {
    fn JVM_LatestUserDefinedLoader(t) -> JResult<Option<Handle<'s>>> {
        vm::latest_user_defined_loader(t)
    }

    fn JVM_GetCallerClass(t) -> JResult<Option<&'s Class>> {
        Ok(reflection::caller_class(t))
    }

    fn JVM_GetStackTrace(t, thread: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        thread::stack_trace(t, thread)
    }

    fn JVM_DumpThreads(t, _class: Reference, threads: Handle<'s>) -> JResult<Handle<'s>> {
        thread::stack_traces(t, threads)
    }

    fn JVM_FillInStackTrace(t, throwable: Handle) -> JResult<()> {
        throwable::fill_in(t, throwable);
        Ok(())
    }

    fn JVM_GetExtendedNPEMessage(t, exception: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        backtrace::null_pointer_message(t, exception).map(|message| t.new_string(&message)).transpose()
    }

    fn JVM_InitStackTraceElementArray(t, elements: Handle, recorded: Handle, _depth: i32) -> JResult<()> {
        stack_trace_element::init_array(t, elements, recorded)
    }

    fn JVM_InitStackTraceElement(t, element: Handle, info: Handle) -> JResult<()> {
        stack_trace_element::init(t, element, info)
    }

    fn JVM_ExpandStackFrameInfo(t, info: Handle) -> JResult<()> {
        stack_frame_info::expand(t, info)
    }

    fn JVM_CallStackWalk(
        t,
        stream: Handle<'s>,
        mode: i32,
        skip: i32,
        scope: Option<Handle<'s>>,
        continuation: Option<Handle<'s>>,
        end: i32,
        start: i32,
        frames: Handle<'s>,
    ) -> JResult<Option<Handle<'s>>> {
        stack_stream_factory::walk(t, stream, continuation, scope, skip, Batch { mode, frames, start, end })
    }

    fn JVM_MoreStackWalk(
        t,
        _stream: Reference,
        mode: i32,
        anchor: i64,
        _last_count: i32,
        end: i32,
        start: i32,
        frames: Handle,
    ) -> JResult<i32> {
        // SAFETY: the library passes the anchor on only while the walk is open, and on the walking thread.
        unsafe { stack_stream_factory::fetch(t, anchor, Batch { mode, frames, start, end }) }
    }
}
