//! `AsyncGetCallTrace`, which profilers call from their signal handlers. No header declares it: its layout and its
//! numbers are those that profilers expect of HotSpot.

use std::ffi::c_void;

use runtime::frames::interrupted::{SampledFrame, WalkEnd, registers_in, walk_interrupted};
use runtime::thread;

#[repr(C)]
struct CallTrace {
    /// Not used: a profiler may work it out from what it knows of HotSpot's threads.
    _jni_env: *const c_void,
    /// Or one of the next two.
    frame_count: i32,
    frames: *mut CallFrame,
}

const UNKNOWN_IN_JAVA: i32 = -5;
const THREAD_EXIT: i32 = -8;

#[repr(C)]
struct CallFrame {
    /// Or the next.
    bci: i32,
    /// A `jmethodID`. JVMTI checks each before it follows it, so none need be made in advance.
    method: usize,
}

const NATIVE_METHOD: i32 = -3;

impl CallFrame {
    fn of(SampledFrame { frame, .. }: SampledFrame) -> Self {
        let method = &frame.class().methods()[usize::from(frame.method().index)];
        let bci = frame.location().bci.map_or(NATIVE_METHOD, |bci| bci as i32);
        Self { bci, method: std::ptr::from_ref(method).expose_provenance() }
    }
}

/// # Safety
/// The trace must have room for `depth` frames. `context` must be what the system
/// gave a signal handler that is still running, or come from `getcontext`.
#[unsafe(no_mangle)]
unsafe extern "C" fn AsyncGetCallTrace(trace: &mut CallTrace, depth: i32, context: *mut c_void) {
    let Some(t) = thread::current_in_handler() else { return trace.frame_count = THREAD_EXIT };
    if context.is_null() {
        return trace.frame_count = UNKNOWN_IN_JAVA;
    }
    let mut count = 0;
    // SAFETY: the caller's promise. The thread is the calling one.
    let end = unsafe {
        walk_interrupted(t.as_ref(), registers_in(context), |frame| {
            let has_room = count < depth;
            if has_room {
                trace.frames.add(count as usize).write(CallFrame::of(frame));
                count += 1;
            }
            has_room
        })
    };
    trace.frame_count = if end == WalkEnd::Lost { UNKNOWN_IN_JAVA } else { count };
}
