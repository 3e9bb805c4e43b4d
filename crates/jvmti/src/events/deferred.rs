//! Events that arise where no agent can be called: in a collection, or under the locks of the code space. A thread of
//! their own sends them.

use super::code_map::CodeMap;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::CString;
use std::ops::Range;
use std::sync::Once;

use jni::callback::Passed::{self, Word};
use model::{Class, Method, later::Loans};
use parking_lot::{Condvar, Mutex};
use runtime::{Thread, code, thread};

use super::send;
use crate::environment::{self, Environment};
use crate::event_type::EventType;
use crate::method_id::MethodId;
use crate::phase::Phase;

enum Deferred {
    CodePlaced(CodeMap),
    CodeFreed(MethodId, usize),
    StubPlaced(CString, Range<usize>),
    ClassUnloaded(CString),
    /// Tagged objects may have died.
    Collected,
}

struct Backlog {
    events: Mutex<VecDeque<Deferred>>,
    has_grown: Condvar,
    /// The code of which agents may have heard, by its first address.
    placed: Mutex<BTreeMap<usize, MethodId>>,
    sender: Once,
}

static BACKLOG: Backlog = Backlog {
    events: Mutex::new(VecDeque::new()),
    has_grown: Condvar::new(),
    placed: Mutex::new(BTreeMap::new()),
    sender: Once::new(),
};

const TYPES: [EventType; 5] = [
    EventType::CompiledMethodLoad,
    EventType::CompiledMethodUnload,
    EventType::DynamicCodeGenerated,
    EventType::ClassUnload,
    EventType::ObjectFree,
];

pub(super) fn prepare_for(wanted: &[EventType]) {
    if wanted.iter().any(|event| TYPES.contains(event)) {
        BACKLOG.sender.call_once(|| {
            let sender = std::thread::Builder::new().name("Agent events".into()).stack_size(8 << 20);
            if let Err(error) = sender.spawn(|| os::abort_on_panic(keep_sending)) {
                eprintln!("Warning: agents will get some events only when the program ends: {error}");
            }
        });
    }
}

/// It sends nothing before the start phase.
pub(super) fn wake_sender() {
    let _sender_is_not_between_check_and_sleep = BACKLOG.events.lock();
    BACKLOG.has_grown.notify_one();
}

fn keep_sending() {
    let wait = || {
        BACKLOG
            .has_grown
            .wait_while(&mut BACKLOG.events.lock(), |events| events.is_empty() || Phase::current() < Phase::Start)
    };
    wait();
    let t = thread::attach();
    loop {
        let loans = Loans::so_far();
        send_all(t);
        // SAFETY: nothing that the callbacks were given is left.
        unsafe { loans.end_later_ones() };
        t.blocking(wait);
    }
}

fn defer(event: EventType, deferred: impl FnOnce() -> Deferred) {
    if environment::all().iter().any(|env| env.callback(event, None).is_some()) {
        let (deferred, mut events) = (deferred(), BACKLOG.events.lock());
        if !matches!((&deferred, events.back()), (Deferred::Collected, Some(Deferred::Collected))) {
            events.push_back(deferred);
        }
        BACKLOG.has_grown.notify_one();
    }
}

pub(super) fn code_placed(method: &Method, code: Range<usize>) {
    BACKLOG.placed.lock().insert(code.start, MethodId::of(method));
    // SAFETY: the code has just been placed, and whoever has placed it keeps it meanwhile.
    let blob = unsafe { code::at(code.start) }.expect("the code that was placed");
    defer(EventType::CompiledMethodLoad, || Deferred::CodePlaced(CodeMap::of(blob)));
}

pub(super) fn code_freed(start: usize) {
    let placed = BACKLOG.placed.lock().remove(&start);
    placed.into_iter().for_each(|id| defer(EventType::CompiledMethodUnload, || Deferred::CodeFreed(id, start)));
}

pub(super) fn stub_placed(name: &str, code: Range<usize>) {
    defer(EventType::DynamicCodeGenerated, || Deferred::StubPlaced(CString::new(name).unwrap_or_default(), code));
}

pub(super) fn class_unloaded(class: &Class) {
    defer(EventType::ClassUnload, || Deferred::ClassUnloaded(CString::new(class.name().0).unwrap_or_default()));
}

pub(super) fn collected() {
    defer(EventType::ObjectFree, || Deferred::Collected);
}

/// Sends what is waiting, on the calling thread.
pub(crate) fn send_all(t: &mut Thread) {
    let next = || BACKLOG.events.lock().pop_front();
    while let Some(deferred) = next() {
        environment::all().into_iter().for_each(|env| send_one(t, env, &deferred));
    }
}

fn send_one(t: &mut Thread, env: &Environment, deferred: &Deferred) {
    let text = |text: &CString| Word(text.as_ptr().expose_provenance());
    match deferred {
        Deferred::CodePlaced(map) => map.lend(|locations, record| {
            let (locations, count) = (locations.as_ptr().expose_provenance(), locations.len());
            let record = std::ptr::from_ref(record).expose_provenance();
            let arguments = [map.method.0, map.addresses.len(), map.addresses.start, count, locations, record];
            send::to(t, env, EventType::CompiledMethodLoad, &arguments.map(Word));
        }),
        &Deferred::CodeFreed(id, start) => {
            _ = send::to(t, env, EventType::CompiledMethodUnload, &[Word(id.0), Word(start)])
        }
        Deferred::StubPlaced(name, code) => {
            _ = send::to(t, env, EventType::DynamicCodeGenerated, &[text(name), Word(code.start), Word(code.len())])
        }
        Deferred::ClassUnloaded(name) => {
            _ = send::to(t, env, EventType::ClassUnload, &[Passed::Environment, text(name)])
        }
        Deferred::Collected => sweep_tags(t, env),
    }
}

/// If no event makes the environment forget its dead objects, this does now and then.
pub(crate) fn sweep_tags_if_due(env: &Environment) {
    let wants_events = env.callback(EventType::ObjectFree, None).is_some();
    let mut tags = env.tags.lock();
    if !wants_events && tags.is_due_for_sweep() {
        tags.sweep();
    }
}

fn sweep_tags(t: &mut Thread, env: &Environment) {
    let freed = env.tags.lock().sweep();
    freed.into_iter().for_each(|tag| _ = send::to(t, env, EventType::ObjectFree, &[Word(tag as usize)]));
}

pub(crate) fn replay_code(t: &mut Thread, env: &Environment) {
    let all: Vec<_> = code::all(t.no_unloading()).map(CodeMap::of).collect();
    BACKLOG.placed.lock().extend(all.iter().map(|map| (map.addresses.start, map.method)));
    all.into_iter().for_each(|map| send_one(t, env, &Deferred::CodePlaced(map)));
}

pub(crate) fn replay_stubs(t: &mut Thread, env: &Environment) {
    send_one(t, env, &Deferred::StubPlaced(CString::new(code::STUBS_NAME).unwrap_or_default(), code::stub_addresses()));
}
