//! Turns each of the runtime's events into JVMTI's.

use crate::phase::Phase;
use std::ffi::CString;

use jni::callback::Passed::{self, Object, Word};
use model::Field;
use runtime::debugging::points;
use runtime::events::{Event, Location};
use runtime::{Handle, IntoBits, Mirrored, Thread, Value, java_thread};

use super::{class_file_hook, deferred, send};
use crate::capability::Capability;
use crate::environment::{self, Environment};
use crate::event_type::EventType;
use crate::method_id::{self, MethodId};
use crate::raw_monitor;

/// The flags of `ResourceExhausted`.
const THROWS_ERROR: usize = 1;
const HEAP: usize = 2;
const THREADS: usize = 4;

/// For events during which other threads may be stopped, and locks held.
pub(super) fn anywhere(event: &Event) {
    match *event {
        Event::DumpRequested => send::bare(EventType::DataDumpRequest),
        Event::CollectionStarted => send::bare(EventType::GarbageCollectionStart),
        Event::CollectionDone(_) => {
            send::bare(EventType::GarbageCollectionFinish);
            deferred::collected();
        }
        Event::ThreadInterrupted => raw_monitor::note_interrupt(),
        Event::ClassRedefined(class) => points::forget(class, true),
        Event::ClassUnloaded(class) => {
            points::forget(class, false);
            method_id::forget(class);
            if !class.is_array() {
                deferred::class_unloaded(class);
            }
        }
        Event::CodePlaced { method, ref code } => deferred::code_placed(method, code.clone()),
        Event::CodeFreed(start) => deferred::code_freed(start),
        Event::StubPlaced { name, ref code } => deferred::stub_placed(name, code.clone()),
        _ => {}
    }
}

pub(super) fn on_thread(t: &mut Thread, event: &Event) {
    // Classes have no mirrors at first, and agents hear of little else then.
    if Phase::current() < Phase::EarlyStart && matches!(event, Event::ClassLoaded { .. } | Event::ClassLinked(_)) {
        return;
    }
    let object = |object| Object(Some(object));
    match *event {
        Event::ClassFileRead(edit) => class_file_hook::run(t, edit),
        Event::ClassLoaded { class, .. } => send::about_thread(t, EventType::ClassLoad, &[object(class.mirror())]),
        Event::ClassLinked(class) => send::about_thread(t, EventType::ClassPrepare, &[object(class.mirror())]),
        Event::NativeBound { method, function } => {
            for env in environment::all() {
                let arguments =
                    [MethodId::of(method).0, function.get(), function.as_ptr().expose_provenance()].map(Word);
                send::about_thread_if(t, EventType::NativeMethodBind, |other| std::ptr::eq(env, other), &arguments);
            }
        }
        Event::ThreadStarted => send::about_thread(t, EventType::ThreadStart, &[]),
        Event::ThreadEnded => end_thread(t, EventType::ThreadEnd),
        Event::VirtualThreadStarted => send::about_thread(t, EventType::VirtualThreadStart, &[]),
        Event::VirtualThreadEnded => end_thread(t, EventType::VirtualThreadEnd),
        Event::VirtualThreadMounted => send::about_thread(t, EventType::VirtualThreadMount, &[]),
        Event::VirtualThreadUnmounting => send::about_thread(t, EventType::VirtualThreadUnmount, &[]),
        Event::MonitorContended(lock) => send::about_thread(t, EventType::MonitorContendedEnter, &[object(lock)]),
        Event::MonitorEntered(lock) => send::about_thread(t, EventType::MonitorContendedEntered, &[object(lock)]),
        Event::MonitorWaiting { object: lock, milliseconds } => {
            send::about_thread(t, EventType::MonitorWait, &[object(lock), Word(milliseconds as usize)])
        }
        Event::MonitorWaited { object: lock, has_timed_out } => {
            send::about_thread(t, EventType::MonitorWaited, &[object(lock), Word(has_timed_out.into())])
        }
        Event::ObjectSampled(new) => allocated(t, EventType::SampledObjectAlloc, new),
        Event::ObjectMadeByVm(new) => allocated(t, EventType::VmObjectAlloc, new),
        Event::OutOfMemory(message) => exhausted(t, if message == "Metaspace" { 0 } else { HEAP }, message),
        Event::ThreadRefused(message) => exhausted(t, THREADS, message),
        _ => of_code(t, event),
    }
}

fn of_code(t: &mut Thread, event: &Event) {
    match *event {
        Event::Stepped(at) => send::about_thread(t, EventType::SingleStep, &place(at)),
        Event::BreakpointReached(at) => {
            send::about_thread_if(
                t,
                EventType::Breakpoint,
                |env| points::has_breakpoint(at, Some(env.agent())),
                &place(at),
            );
        }
        Event::FieldAccessed { at, field, holder, stored } => field_accessed(t, at, field, holder, stored),
        Event::MethodEntered(body) => send::about_thread(t, EventType::MethodEntry, &[Word(MethodId::of_body(body).0)]),
        Event::MethodExiting { body, result, popped_for } => {
            let arguments =
                [Word(MethodId::of_body(body).0), Word(result.is_none().into()), result.map_or(Word(0), jvalue)];
            send::about_thread(t, EventType::MethodExit, &arguments);
            send::about_thread_if(t, EventType::FramePop, |env| popped_for.contains(&env.agent()), &arguments[..2]);
        }
        Event::ExceptionThrown { at, exception, handler } => {
            let arguments = [&place(at)[..], &[Object(Some(exception))], &handler.map_or([Word(0); 2], place)].concat();
            send::about_thread(t, EventType::Exception, &arguments);
        }
        Event::ExceptionCaught { at, exception } => {
            send::about_thread(t, EventType::ExceptionCatch, &[&place(at)[..], &[Object(Some(exception))]].concat());
        }
        _ => anywhere(event),
    }
}

/// A method and a location.
fn place<'a>(at: Location) -> [Passed<'a>; 2] {
    [Word(MethodId::of_body(at.body).0), Word(at.bci.unwrap_or(0) as usize)]
}

/// The union travels in an integer register, whatever it holds.
fn jvalue(value: Value) -> Passed {
    if let Value::Ref(object) = value { Object(object) } else { Word(value.into_bits().0 as usize) }
}

fn field_accessed(t: &mut Thread, at: Location, field: &Field, holder: Option<Handle>, stored: Option<Value>) {
    let mut arguments = place(at).to_vec();
    arguments.extend([
        Object(Some(field.class().mirror())),
        Object(holder),
        Word(std::ptr::from_ref(field).expose_provenance()),
    ]);
    if let Some(value) = stored {
        let letter = if field.field_type().is_reference() { b'L' } else { field.field_type().letter() };
        arguments.extend([Word(letter.into()), jvalue(value)]);
    }
    let event = if stored.is_some() { EventType::FieldModification } else { EventType::FieldAccess };
    send::about_thread_if(t, event, |env| points::is_watched(field, stored.is_some(), Some(env.agent())), &arguments);
}

fn end_thread(t: &mut Thread, event: EventType) {
    send::about_thread(t, event, &[]);
    let Some(id) = t.peek(&t.words.current_thread).map(java_thread::id_of) else { return };
    for env in environment::all() {
        let mut state = env.state.write();
        state.enabled_for.remove(&id);
        state.thread_storage.remove(&id);
    }
}

fn allocated(t: &mut Thread, event: EventType, object: Handle) {
    let understands = |env: &Environment| !object.is_value() || env.has(Capability::SupportValueObjects);
    send::about_thread_if(
        t,
        event,
        understands,
        &[Object(Some(object)), Object(Some(object.class().mirror())), Word(object.size())],
    );
}

fn exhausted(t: &mut Thread, resource: usize, message: &str) {
    let message = CString::new(message).unwrap_or_default();
    let arguments = [THROWS_ERROR | resource, 0, message.as_ptr().expose_provenance()].map(Word);
    send::about_vm(t, EventType::ResourceExhausted, |_| true, &arguments);
}
