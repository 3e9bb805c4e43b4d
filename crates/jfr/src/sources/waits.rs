//! Waiting for monitors, notifications and permits, and the waits in which a virtual thread keeps its carrier.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use model::field_offset;
use parking_lot::Mutex;
use runtime::call_stack::CallStack;
use runtime::events::Event;
use runtime::events::EventKind::{MonitorContended, MonitorEntered, MonitorWaited, MonitorWaiting, Parked};
use runtime::java_thread::{self, Status, virtual_thread};
use runtime::suspension::{self, Pinned};
use runtime::{Handle, Thread, sync};

use super::Source;
use crate::clock::{self, Span, Ticks};
use crate::stack_trace::{self, StackTrace};
use crate::store::{self, record};
use crate::types::{Type, named_type};
use crate::value::{Fields, Value, fields};

pub(super) static SOURCE: Source = Source {
    needs: &[
        ("jdk.JavaMonitorEnter", &[MonitorContended, MonitorEntered]),
        ("jdk.JavaMonitorWait", &[MonitorWaiting, MonitorWaited]),
        ("jdk.ThreadPark", &[Parked]),
        ("jdk.VirtualThreadPinned", &[MonitorContended, MonitorEntered, MonitorWaiting, MonitorWaited, Parked]),
    ],
    hear,
};

/// The library's own threads wait on instances of this.
const HIDDEN_WAIT: &str = "jdk/jfr/internal/management/HiddenWait";

/// At a monitor.
#[derive(Clone, Copy)]
struct Wait {
    start: Ticks,
    timeout_milliseconds: i64,
}

thread_local! {
    static PLATFORM_WAIT: Cell<Option<Wait>> = const { Cell::new(None) };
}

/// By the id of the thread, which may go on on another carrier.
static VIRTUAL_WAITS: LazyLock<Mutex<HashMap<i64, Wait>>> = LazyLock::new(Mutex::default);

static VALID_SINCE: AtomicI64 = AtomicI64::new(0);

/// For when listening stops or begins, after which the end of a wait may not match its start.
pub(super) fn forget_waits() {
    VALID_SINCE.store(clock::now(), Relaxed);
    VIRTUAL_WAITS.lock().clear();
}

fn begin_wait(t: &Thread, timeout_milliseconds: i64) {
    let wait = Wait { start: clock::now(), timeout_milliseconds };
    if t.carries_virtual_thread() {
        VIRTUAL_WAITS.lock().insert(java_thread::current_id(t), wait);
    } else {
        PLATFORM_WAIT.set(Some(wait));
    }
}

/// `None` if it began before the recording.
fn end_wait(t: &Thread, object: Handle) -> Option<Wait> {
    let is_virtual = t.carries_virtual_thread();
    let wait = if is_virtual { VIRTUAL_WAITS.lock().remove(&java_thread::current_id(t)) } else { PLATFORM_WAIT.take() };
    wait.filter(|wait| wait.start >= VALID_SINCE.load(Relaxed) && !object.class().is_boot_class(HIDDEN_WAIT))
}

fn hear(t: &Thread, event: &Event) {
    match *event {
        Event::MonitorContended(_) => begin_wait(t, 0),
        Event::MonitorWaiting { milliseconds, .. } => begin_wait(t, milliseconds),
        Event::MonitorEntered(object) => {
            let Some(wait) = end_wait(t, object) else { return };
            let fields = fields! { previousOwner: Value::ThreadId(sync::waker_id(t)) };
            record_monitor(t, named_type!("jdk.JavaMonitorEnter"), wait, object, fields);
            record_if_pinned(t, Span::since(wait.start), "Contended monitor enter", 0);
        }
        Event::MonitorWaited { object, has_timed_out } => {
            let Some(wait) = end_wait(t, object) else { return };
            let notifier = Value::ThreadId(sync::waker_id(t));
            let fields = fields! { notifier: notifier, timeout: wait.timeout_milliseconds, timedOut: has_timed_out };
            record_monitor(t, named_type!("jdk.JavaMonitorWait"), wait, object, fields);
            record_if_pinned(t, Span::since(wait.start), "Object.wait", 0);
        }
        Event::Parked { is_absolute, time, waited } => record_parking(t, Span::of_last(waited), is_absolute, time),
        _ => {}
    }
}

fn record_monitor(t: &Thread, of: &Type, wait: Wait, object: Handle, own_fields: &Fields) {
    let span = Span::since(wait.start);
    let Some(thread) = t.java_thread().filter(|_| of.accepts(span)) else { return };
    // A virtual thread that has just been mounted again still has its frames in the heap.
    let stack = CallStack::with_runner(t, thread, Some(t.while_borrowed())).unwrap_or_default();
    let frames = stack.frames().filter(|frame| !frame.is_continuation_entry());
    let trace = of.wants_stack_trace.load(Relaxed).then(|| StackTrace::new(frames.flat_map(stack_trace::activations)));
    // Tools group by the address, and objects move.
    let address = sync::monitor_address(t.raw(object));
    let common = fields! { monitorClass: object.class(), address: address, stackTrace: trace.as_ref() };
    store::add_event(t, of, span, &[own_fields, common].concat());
}

fn record_parking(t: &Thread, span: Span, is_absolute: bool, time: i64) {
    let Some(thread) = t.peek(&t.words.current_thread) else { return };
    let blocker = || thread.field(field_offset!(java_thread::CLASS, "parkBlocker")).load();
    record!(t, "jdk.ThreadPark", span, {
        parkedClass: blocker().map(|blocker| blocker.class()),
        timeout: (!is_absolute && time != 0).then_some(time),
        until: is_absolute.then_some(time),
        address: blocker().map_or(0, |blocker| blocker.address().get()),
    });
    if t.carries_virtual_thread()
        && matches!(virtual_thread::status_of(thread), Some(Status::Parked | Status::TimedParked))
    {
        record_if_pinned(t, span, "LockSupport.park", 1);
    }
}

fn record_if_pinned(t: &Thread, span: Span, operation: &str, skipped_frames: usize) {
    let of = named_type!("jdk.VirtualThreadPinned");
    if !t.carries_virtual_thread() || !of.accepts(span) {
        return;
    }
    let Some(pinned) = suspension::pinned_reason(t) else { return };
    let initializer =
        stack_trace::frames_of(t).map(|each| each.frame).find(|frame| frame.method().name() == "<clinit>");
    let reason = match (pinned, initializer) {
        (Pinned::CriticalSection, _) => "In critical section".to_owned(),
        (Pinned::Native, Some(frame)) => format!("VM call to {}.<clinit> on stack", frame.class()),
        (Pinned::Native, None) => "Native or VM frame on stack".to_owned(),
    };
    let trace = of.wants_stack_trace.load(Relaxed).then(|| stack_trace::filtered(t, skipped_frames, None));
    record!(t, "jdk.VirtualThreadPinned", span, {
        blockingOperation: operation,
        pinnedReason: &reason,
        carrierThread: Value::runner(t, t),
        stackTrace: trace.as_ref(),
    });
}
