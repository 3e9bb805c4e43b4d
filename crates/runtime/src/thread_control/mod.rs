//! What agents have ordered for each Java thread: to stay suspended, to report its steps, to leave a frame.
//!
//! Orders belong to a `java.lang.Thread`, so a virtual thread takes its own along. The platform thread that runs one
//! has them boiled down to a few flags, which lead its polls and hooks into the runtime.

mod suspension;
pub mod transitions;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use layout::thread::Hook;
use layout::{Bits, LowId};
use parking_lot::{Condvar, Mutex};

use crate::events::Agent;
use crate::thread::{self, Stopped};
use crate::{Handle, IntoBits, Ref, Root, Thread, Value, frames, java_thread};

pub use suspension::{is_suspended, resume, resume_all_virtual, stop, suspend, suspend_all_virtual};

/// Which of a thread's doings are to be posted as events.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tracing {
    pub steps: bool,
    pub entries: bool,
    pub exits: bool,
}

/// A Java value that outlasts any scope.
pub(crate) enum Stored {
    Primitive(Bits),
    Object(Root),
}

/// A frame's *height* counts the activations from the bottom of its thread's stack, starting at one.
pub(crate) struct FramePop {
    pub agent: Agent,
    pub height: usize,
    pub method: LowId,
}

/// The top frame is to end before its next instruction.
pub(crate) struct EarlyExit {
    pub height: usize,
    /// With no result, the caller makes the call again.
    pub result: Option<Stored>,
}

/// What a debugger has done to an optimized frame, for the frame's deoptimization to carry out.
#[derive(Default)]
pub(crate) struct FrameEdits {
    /// That of its outermost activation.
    pub height: usize,
    /// The objects that the frame never allocated, once the debugger has needed them.
    pub objects: Vec<Stored>,
    /// By the activation's index, the outermost first, and by local.
    pub locals: BTreeMap<(usize, u16), Stored>,
}

#[derive(Default)]
pub(crate) struct Orders {
    /// `None` for a virtual thread that is as suspended as all others.
    is_suspended: Option<bool>,
    is_virtual: bool,
    /// The exception that it is to throw.
    stop: Option<Stored>,
    tracing: Tracing,
    pub frame_pops: Vec<FramePop>,
    pub exit: Option<EarlyExit>,
    pub edits: Vec<FrameEdits>,
}

struct Table {
    /// By the thread's id. Only a thread inside the VM may drop any.
    orders: BTreeMap<i64, Orders>,
    tracing_of_all: Tracing,
    are_all_virtual_suspended: bool,
}

struct Control {
    /// Until an agent might give orders, threads do not look for any.
    is_active: AtomicBool,
    /// It is never held across a safepoint.
    table: Mutex<Table>,
    resumed: Condvar,
}

static CONTROL: Control = Control {
    is_active: AtomicBool::new(false),
    table: Mutex::new(Table {
        orders: BTreeMap::new(),
        tracing_of_all: Tracing::NONE,
        are_all_virtual_suspended: false,
    }),
    resumed: Condvar::new(),
};

/// Names a Java thread in the table.
#[derive(Clone, Copy)]
struct Key {
    id: i64,
    is_virtual: bool,
}

impl Key {
    fn of(thread: Ref) -> Self {
        Self {
            id: java_thread::id_of(thread),
            is_virtual: thread.class().is_boot_class(java_thread::virtual_thread::CLASS),
        }
    }

    fn run_by(t: &Thread, runner: &Thread) -> Option<Self> {
        t.peek(&runner.words.current_thread).map(Self::of)
    }
}

impl Tracing {
    const NONE: Self = Self { steps: false, entries: false, exits: false };

    pub fn or(self, other: Self) -> Self {
        Self { steps: self.steps | other.steps, entries: self.entries | other.entries, exits: self.exits | other.exits }
    }
}

impl Stored {
    pub fn new(t: &Thread, value: Value) -> Self {
        match value {
            Value::Ref(object) => Self::Object(Root::new(t, object)),
            primitive => Self::Primitive(primitive.into_bits()),
        }
    }

    /// A reference comes as its present address.
    pub fn bits(&self) -> Bits {
        match self {
            Self::Primitive(bits) => *bits,
            Self::Object(root) => Bits::of_object(root.cell().load(Relaxed)),
        }
    }

    pub fn object<'s>(&self, t: &Thread<'s>) -> Option<Handle<'s>> {
        if let Self::Object(root) = self { root.get(t) } else { None }
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Self::Object(root) = self {
            root.release();
        }
    }
}

impl Orders {
    fn concerns_frames(&self) -> bool {
        !self.frame_pops.is_empty() || self.exit.is_some() || !self.edits.is_empty()
    }

    fn is_empty(&self) -> bool {
        self.is_suspended.is_none() && self.stop.is_none() && self.tracing == Tracing::NONE && !self.concerns_frames()
    }
}

impl Table {
    fn change<R>(&mut self, key: Key, change: impl FnOnce(&mut Orders) -> R) -> R {
        let orders = self.orders.entry(key.id).or_default();
        orders.is_virtual = key.is_virtual;
        let result = change(orders);
        if orders.is_empty() {
            self.orders.remove(&key.id);
        }
        result
    }

    fn is_suspended(&self, key: Key) -> bool {
        let own = self.orders.get(&key.id).and_then(|orders| orders.is_suspended);
        own.unwrap_or(key.is_virtual && self.are_all_virtual_suspended)
    }

    /// Sets the flags of `runner`, which is `t` or stopped.
    fn brief(&self, t: &Thread, runner: &Thread) {
        let flags = &runner.supervision;
        let key = Key::run_by(t, runner).filter(|_| !flags.is_in_transition.load(Relaxed));
        let none = Orders::default();
        let orders = key.and_then(|key| self.orders.get(&key.id)).unwrap_or(&none);
        let tracing = key.map_or(Tracing::NONE, |_| orders.tracing.or(self.tracing_of_all));
        let must_halt = orders.stop.is_some() || key.is_some_and(|key| self.is_suspended(key));
        let is_halted = must_halt && !flags.bars_suspension.load(Relaxed);
        let is_traced = tracing != Tracing::NONE;

        let at_instructions = tracing.steps || is_halted || orders.exit.is_some() || flags.is_catching.load(Relaxed);
        let at_returns = at_instructions || tracing.exits || !orders.frame_pops.is_empty();
        for (hook, is_set) in
            [(Hook::Instruction, at_instructions), (Hook::Return, at_returns), (Hook::Call, is_traced)]
        {
            runner.words.hooks[hook as usize].store(is_set.into(), Relaxed);
        }
        flags.is_halted.store(is_halted, Relaxed);
        flags.reports_steps.store(tracing.steps, Relaxed);
        flags.reports_entries.store(tracing.entries, Relaxed);
        if !flags.is_traced.swap(is_traced, Relaxed) && is_traced {
            frames::on_stack(runner)
                .filter(|frame| frame.code.as_optimized().is_some())
                .for_each(|frame| frame.invalidate());
        }
        runner.update_stack_limit();
    }
}

/// From now on threads look for orders.
pub fn activate() {
    CONTROL.is_active.store(true, Relaxed);
}

#[inline]
pub fn is_active() -> bool {
    CONTROL.is_active.load(Relaxed)
}

/// What [`is_active`] reads, for generated code.
pub fn activity_flag() -> &'static AtomicBool {
    &CONTROL.is_active
}

/// Brings the flags of `runner` up to date. It is `t`, or stopped.
pub(crate) fn brief(t: &Thread, runner: &Thread) {
    if is_active() {
        CONTROL.table.lock().brief(t, runner);
    }
}

/// Reads or changes the orders of a `java.lang.Thread`. Whoever runs it must be briefed after a change.
pub(crate) fn with_orders<R>(thread: Ref, action: impl FnOnce(&mut Orders) -> R) -> R {
    CONTROL.table.lock().change(Key::of(thread), action)
}

/// As [`with_orders`], for the current thread. `None` if it has none.
pub(crate) fn with_own_orders<R>(t: &Thread, action: impl FnOnce(&mut Orders) -> R) -> Option<R> {
    let key = is_active().then(|| Key::run_by(t, t))??;
    let mut table = CONTROL.table.lock();
    table.orders.contains_key(&key.id).then(|| table.change(key, action))
}

/// Whether a debugger has business with frames of the current thread, which must then leave optimized code.
#[inline]
pub(crate) fn needs_baseline_frames(t: &Thread) -> bool {
    is_active() && (t.is_traced() || with_own_orders(t, |orders| orders.concerns_frames()) == Some(true))
}

/// Changes the table while all threads are stopped, so that none goes on by the old orders.
fn change_for_all<'s, R>(t: &mut Thread<'s>, change: impl FnOnce(&Stopped<'_, 's>, &mut Table) -> R) -> R {
    activate();
    thread::at_safepoint(t, |stopped| {
        let mut table = CONTROL.table.lock();
        let result = change(stopped, &mut table);
        stopped.threads.iter().for_each(|runner| table.brief(stopped.caller, runner));
        result
    })
}

/// With no `thread`, sets what all threads report besides their own.
pub fn set_tracing(t: &mut Thread, thread: Option<Handle>, tracing: Tracing) {
    let current = match thread {
        Some(thread) => with_orders(t.raw(thread), |orders| orders.tracing),
        None => CONTROL.table.lock().tracing_of_all,
    };
    if current != tracing {
        change_for_all(t, |stopped, table| match thread {
            Some(thread) => table.change(Key::of(stopped.caller.raw(thread)), |orders| orders.tracing = tracing),
            None => table.tracing_of_all = tracing,
        });
    }
}

/// The current Java thread is ending.
pub(crate) fn forget_current(t: &Thread) {
    with_own_orders(t, |orders| *orders = Orders::default());
    brief(t, t);
}

impl Thread<'_> {
    #[inline]
    pub(crate) fn is_traced(&self) -> bool {
        self.supervision.is_traced.load(Relaxed)
    }

    /// Whether it has anything to do when a method returns, as it has if it has at any other hook.
    #[inline]
    pub(crate) fn is_hooked(&self) -> bool {
        self.words.hooks[Hook::Return as usize].load(Relaxed) != 0
    }
}
