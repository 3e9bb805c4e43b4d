//! Which references and ids C has been given and may still use. They are kept only for `-Xcheck:jni`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use runtime::{Handle, Thread, thread};

use crate::Reference;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Issued {
    Global,
    Weak,
    Method,
    Field,
}

/// Of a call of a native method, or of an attached thread outside any.
#[derive(Default)]
pub(crate) struct NativeState {
    /// It has called a Java method, and not yet asked whether that threw.
    pub has_unchecked_call: bool,
    pub critical_regions: u32,
    locals: BTreeSet<usize>,
    /// The locals from before each `PushLocalFrame`.
    outer_locals: Vec<BTreeSet<usize>>,
}

/// What the checks go by.
struct Records {
    is_keeping: AtomicBool,
    issued: Mutex<BTreeSet<(Issued, u64)>>,
    /// For each thread, outermost first.
    states: Mutex<BTreeMap<u64, Vec<NativeState>>>,
}

static RECORDS: Records = Records {
    is_keeping: AtomicBool::new(false),
    issued: Mutex::new(BTreeSet::new()),
    states: Mutex::new(BTreeMap::new()),
};

pub(crate) fn begin_keeping() {
    RECORDS.is_keeping.store(true, Relaxed);
}

#[inline]
pub fn is_keeping() -> bool {
    RECORDS.is_keeping.load(Relaxed)
}

fn with_states<R>(t: &Thread, action: impl FnOnce(&mut Vec<NativeState>) -> R) -> R {
    // Unlike its address, this is never another thread's later.
    let (id, mut all) = (t.words.monitor_owner.load(Relaxed), RECORDS.states.lock());
    let states = all.entry(id).or_default();
    let result = action(states);
    if states.is_empty() {
        all.remove(&id);
    }
    result
}

pub(crate) fn with_state<R>(t: &Thread, action: impl FnOnce(&mut NativeState) -> R) -> R {
    with_states(t, |states| {
        if states.is_empty() {
            states.push(NativeState::default());
        }
        action(states.last_mut().expect("not empty"))
    })
}

/// The local references that are made during `call` end with it.
#[cold]
pub fn in_native_method<'s, R>(t: &mut Thread<'s>, call: impl FnOnce(&mut Thread<'s>) -> R) -> R {
    with_states(t, |states| states.push(NativeState::default()));
    let result = call(t);
    with_states(t, Vec::pop);
    result
}

/// The reference that the current thread is about to give to C.
#[inline]
pub(crate) fn local(handle: Option<Handle>) -> Reference {
    let reference = Reference(handle.map_or(0, |handle| handle.root().as_ptr().expose_provenance()));
    if is_keeping() && handle.is_some() {
        note_local(reference);
    }
    reference
}

#[cold]
fn note_local(reference: Reference) {
    // SAFETY: only an atomic of the thread is read.
    if let Some(t) = thread::current().map(|thread| unsafe { thread.as_ref() }) {
        with_state(t, |state| state.locals.insert(reference.0));
    }
}

pub(crate) fn push_local_frame(t: &Thread) {
    with_state(t, |state| state.outer_locals.push(std::mem::take(&mut state.locals)));
}

/// Returns whether there was one.
pub(crate) fn pop_local_frame(t: &Thread) -> bool {
    with_state(t, |state| state.outer_locals.pop().map(|outer| state.locals = outer).is_some())
}

fn local_sets(states: &mut [NativeState]) -> impl Iterator<Item = &mut BTreeSet<usize>> {
    states.iter_mut().flat_map(|state| state.outer_locals.iter_mut().chain([&mut state.locals])).rev()
}

pub(crate) fn is_live_local(t: &Thread, reference: Reference) -> bool {
    with_states(t, |states| local_sets(states).any(|locals| locals.contains(&reference.0)))
}

pub(crate) fn issue(kind: Issued, bits: u64) {
    RECORDS.issued.lock().insert((kind, bits));
}

pub(crate) fn is_issued(kind: Issued, bits: u64) -> bool {
    RECORDS.issued.lock().contains(&(kind, bits))
}

const LASTING: [Issued; 2] = [Issued::Global, Issued::Weak];

pub(crate) fn is_live(t: &Thread, reference: Reference) -> bool {
    is_live_local(t, reference) || LASTING.into_iter().any(|kind| is_issued(kind, reference.0 as u64))
}

pub(crate) fn forget(t: &Thread, reference: Reference) {
    if !with_states(t, |states| local_sets(states).any(|locals| locals.remove(&reference.0))) {
        LASTING.into_iter().for_each(|kind| _ = RECORDS.issued.lock().remove(&(kind, reference.0 as u64)));
    }
}
