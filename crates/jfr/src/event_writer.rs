//! The VM's side of `jdk.jfr.internal.event.EventWriter`, with which Java code writes events into its thread's buffer.
//!
//! Each platform thread has one, which the virtual threads that it carries use too.

use std::cell::RefCell;
use std::sync::Arc;

use model::field_offset;
use parking_lot::Mutex;
use runtime::events::{Event, Listener};
use runtime::{Handle, JResult, Root, Thread, java_thread, known_method};

use crate::thread_buffer::ThreadBuffer;
use crate::value::Value;
use crate::{limits, recorder, store};

const CLASS: &str = "jdk/jfr/internal/event/EventWriter";

/// The format has no room for the size of a larger one.
const MAX_EVENT_BYTES: usize = 1 << 28;

struct Writer {
    object: Root,
    buffer: Arc<Mutex<ThreadBuffer>>,
    /// Of the thread that the object was last prepared for.
    thread_id: i64,
}

thread_local! {
    static WRITER: RefCell<Option<Writer>> = const { RefCell::new(None) };
}

/// Comes before each event.
pub fn current<'s>(t: &mut Thread<'s>) -> Option<Handle<'s>> {
    WRITER.with_borrow_mut(|writer| {
        let writer = writer.as_mut()?;
        let (object, thread_id) = (writer.object.get(t)?, java_thread::current_id(t));
        let was_stale = std::mem::take(&mut writer.buffer.lock().is_stale);
        if std::mem::replace(&mut writer.thread_id, thread_id) != thread_id || was_stale {
            prepare(t, object, thread_id);
        }
        Some(object)
    })
}

fn prepare(t: &Thread, object: Handle, thread_id: i64) {
    let mut store = store::lock();
    object.set(field_offset!(CLASS, "threadID"), store.constants.id_of(t, Value::current_thread(t)));
    object.set(field_offset!(CLASS, "excluded"), u8::from(store.is_excluded(thread_id)));
    object.set(field_offset!(CLASS, "pinVirtualThread"), u8::from(t.carries_virtual_thread()));
}

pub fn create<'s>(t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
    let constructor = known_method!(t, CLASS, "<init>", "()V")?;
    let object = t.construct(constructor, &[])?;
    object.set(field_offset!(CLASS, "valid"), 1u8);
    release();
    let writer = Writer { object: Root::new(t, Some(object)), buffer: store::lock().new_buffer(), thread_id: 0 };
    restart(&writer, object, 0, limits::THREAD_BUFFER.get());
    WRITER.set(Some(writer));
    Ok(current(t))
}

fn release() {
    if let Some(writer) = WRITER.take() {
        store::lock().retire_buffer(&writer.buffer);
        writer.object.release();
    }
}

/// Empties the buffer of all but the `begun` bytes of an unfinished event.
fn restart(writer: &Writer, object: Handle, begun: usize, capacity: usize) {
    let mut store = store::lock();
    let mut buffer = writer.buffer.lock();
    store.drain(&mut buffer);
    buffer.restart(begun, capacity);
    let room = buffer.room();
    object.set(field_offset!(CLASS, "startPosition"), room.start);
    object.set(field_offset!(CLASS, "currentPosition"), room.start + begun);
    object.set(field_offset!(CLASS, "maxPosition"), room.end);
}

/// The buffer lacks room for `wanted` more bytes.
pub fn flush(t: &mut Thread, object: Handle, begun: i32, wanted: i32) {
    let (begun, needed) = (begun as usize, begun as usize + wanted as u32 as usize);
    if needed > MAX_EVENT_BYTES {
        object.set(field_offset!(CLASS, "valid"), 0u8);
        return store::lock().note_loss(needed);
    }
    let capacity = limits::THREAD_BUFFER.get().max(needed + begun);
    WRITER.with_borrow(|writer| writer.as_ref().map(|writer| restart(writer, object, begun, capacity)));
    wait_if_full(t);
}

/// A thread that writes faster than the recorder's thread takes its events does that work itself, and so loses none.
fn wait_if_full(t: &mut Thread) {
    if store::lock().is_full() {
        recorder::lock(t).make_room(t);
    }
}

/// Answers `end` if the event is committed, and zero if the writer has also been given a new place. Otherwise the event
/// must be written again, from the address that this answers.
pub fn commit(t: &mut Thread, end: i64) -> i64 {
    let answer = WRITER.with_borrow(|writer| {
        let writer = writer.as_ref().expect("a thread that commits has a writer");
        let (mut buffer, usual_capacity) = (writer.buffer.lock(), limits::THREAD_BUFFER.get());
        if !buffer.commit(end as usize) {
            return buffer.room().start as i64;
        }
        if buffer.capacity() == usual_capacity {
            return end;
        }
        drop(buffer);
        restart(writer, writer.object.get(t).expect("the writer"), 0, usual_capacity);
        0
    });
    if answer == 0 {
        wait_if_full(t);
    }
    answer
}

/// Listens for the ends of threads.
pub struct Cleaner;

impl Listener for Cleaner {
    fn on_event(&self, _: &Event, t: Option<&mut Thread>) {
        release();
        t.inspect(|t| store::lock().set_excluded(java_thread::current_id(t), false));
    }
}
