//! Which references and ids C has been given and may still use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use runtime::{Thread, threads};

use crate::jni::references::Reference;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Issued {
    Global,
    Weak,
    Method,
    Field,
}

/// Of a call of a native method, or of an attached thread outside any.
#[derive(Default)]
pub(super) struct NativeState {
    /// It has called a Java method, and not yet asked whether that threw.
    pub has_unchecked_call: bool,
    pub critical_regions: u32,
    locals: BTreeSet<usize>,
    /// The locals from before each `PushLocalFrame`.
    outer_locals: Vec<BTreeSet<usize>>,
}

static IS_KEEPING: AtomicBool = AtomicBool::new(false);
static ISSUED: Mutex<BTreeSet<(Issued, u64)>> = Mutex::new(BTreeSet::new());
/// For each thread, outermost first.
static STATES: Mutex<BTreeMap<u64, Vec<NativeState>>> = Mutex::new(BTreeMap::new());

pub(super) fn begin_keeping() {
    IS_KEEPING.store(true, Relaxed);
}

#[inline]
pub fn is_keeping() -> bool {
    IS_KEEPING.load(Relaxed)
}

fn with_states<R>(t: &Thread, action: impl FnOnce(&mut Vec<NativeState>) -> R) -> R {
    // Unlike its address, this is never another thread's later.
    let (id, mut all) = (t.words.monitor_owner.load(Relaxed), STATES.lock());
    let states = all.entry(id).or_default();
    let result = action(states);
    if states.is_empty() {
        all.remove(&id);
    }
    result
}

pub(super) fn with_state<R>(t: &Thread, action: impl FnOnce(&mut NativeState) -> R) -> R {
    with_states(t, |states| {
        if states.is_empty() {
            states.push(NativeState::default());
        }
        action(states.last_mut().expect("not empty"))
    })
}

/// The local references that are made during `call` end with it.
#[cold]
pub fn in_native_method<R>(t: &mut Thread, call: impl FnOnce(&mut Thread) -> R) -> R {
    with_states(t, |states| states.push(NativeState::default()));
    let result = call(t);
    with_states(t, Vec::pop);
    result
}

/// The current thread is about to give it to C.
#[cold]
pub fn note_local(reference: Reference) {
    // SAFETY: only an atomic of the thread is read.
    if let Some(t) = threads::current().map(|thread| unsafe { thread.as_ref() }) {
        with_state(t, |state| state.locals.insert(reference.0));
    }
}

pub(super) fn push_local_frame(t: &Thread) {
    with_state(t, |state| state.outer_locals.push(std::mem::take(&mut state.locals)));
}

/// Returns whether there was one.
pub(super) fn pop_local_frame(t: &Thread) -> bool {
    with_state(t, |state| state.outer_locals.pop().map(|outer| state.locals = outer).is_some())
}

fn local_sets(states: &mut [NativeState]) -> impl Iterator<Item = &mut BTreeSet<usize>> {
    states.iter_mut().flat_map(|state| state.outer_locals.iter_mut().chain([&mut state.locals])).rev()
}

pub(super) fn is_live_local(t: &Thread, reference: Reference) -> bool {
    with_states(t, |states| local_sets(states).any(|locals| locals.contains(&reference.0)))
}

pub(super) fn issue(kind: Issued, bits: u64) {
    ISSUED.lock().insert((kind, bits));
}

pub(super) fn is_issued(kind: Issued, bits: u64) -> bool {
    ISSUED.lock().contains(&(kind, bits))
}

const LASTING: [Issued; 2] = [Issued::Global, Issued::Weak];

pub(super) fn is_live(t: &Thread, reference: Reference) -> bool {
    is_live_local(t, reference) || LASTING.into_iter().any(|kind| is_issued(kind, reference.0 as u64))
}

pub(super) fn forget(t: &Thread, reference: Reference) {
    if !with_states(t, |states| local_sets(states).any(|locals| locals.remove(&reference.0))) {
        LASTING.into_iter().for_each(|kind| _ = ISSUED.lock().remove(&(kind, reference.0 as u64)));
    }
}
