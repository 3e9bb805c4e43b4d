//! The starts and ends of platform threads. The library records those of virtual ones.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use parking_lot::Mutex;
use runtime::events::Event;
use runtime::events::EventKind::{ThreadEnded, ThreadRefused, ThreadStarted, ThreadStarting};
use runtime::{Handle, Thread, java_thread};

use super::{ALWAYS, Source};
use crate::clock::Span;
use crate::stack_trace::StackTrace;
use crate::store::{self, record};
use crate::types::named_type;
use crate::value::{Value, fields};

pub(super) static SOURCE: Source = Source {
    needs: &[
        (ALWAYS, &[ThreadStarted, ThreadRefused]),
        ("jdk.ThreadStart", &[ThreadStarting]),
        ("jdk.ThreadEnd", &[ThreadEnded]),
    ],
    hear,
};

/// What the event of a new thread says of the one that started it, as the constants of an epoch.
struct Origin {
    epoch: u64,
    parent: u64,
    stack_trace: u64,
}

/// By the id of the new thread.
static ORIGINS: LazyLock<Mutex<HashMap<i64, Origin>>> = LazyLock::new(Mutex::default);

fn hear(t: &Thread, event: &Event) {
    match *event {
        Event::ThreadStarting(child) => note_origin(t, child),
        Event::ThreadRefused(_) => {
            ORIGINS.lock().retain(|_, origin| origin.parent as i64 != java_thread::current_id(t))
        }
        Event::ThreadStarted => record_start(t),
        Event::ThreadEnded => record!(t, "jdk.ThreadEnd", Span::instant(), { thread: Value::current_thread(t) }),
        _ => {}
    }
}

fn note_origin(t: &Thread, child: Handle) {
    let trace = named_type!("jdk.ThreadStart").wants_stack_trace.load(Relaxed).then(|| StackTrace::of(t));
    let mut store = store::lock();
    let [parent, stack_trace] =
        [Value::current_thread(t), trace.as_ref().into()].map(|value| store.constants.id_of(t, value));
    ORIGINS.lock().insert(java_thread::id_of(t.raw(child)), Origin { epoch: store.epoch, parent, stack_trace });
}

fn record_start(t: &Thread) {
    let (origin, of) = (ORIGINS.lock().remove(&java_thread::current_id(t)), named_type!("jdk.ThreadStart"));
    let mut store = store::lock();
    if !store.is_recording {
        return;
    }
    // Other threads' events may name it, and only it knows its id in the kernel.
    let thread = Value::Constant(store.constants.id_of(t, Value::current_thread(t)));
    if of.is_enabled() && !store.excludes_current(t) {
        let parent = origin.as_ref().map(|origin| Value::ThreadId(origin.parent as i64));
        let trace =
            origin.filter(|origin| origin.epoch == store.epoch).map(|origin| Value::Constant(origin.stack_trace));
        store.add(t, of, Span::instant(), fields! { thread: thread, parentThread: parent }, trace.into());
    }
}
