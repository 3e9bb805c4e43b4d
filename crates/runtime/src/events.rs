//! What happens in the VM, posted to one place for whoever listens: logs, `--explain`, the beans, agents.
//!
//! With no listener for its kind, an event costs one load and one branch, and is not even made.

use crate::{Handle, Value};
use classfile::Name;
use model::{Field, Loader, Method};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::{Class, MethodBody};
use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::Thread;
use crate::thread::SafepointTimes;

macro_rules! events {
    ($($(#[$doc:meta])* $name:ident $(($($part:ty),*))? $({ $($field:ident: $type:ty),* })?,)*) => {
        pub enum Event<'a> {
            $($(#[$doc])* $name $(($($part),*))? $({ $($field: $type),* })?,)*
        }

        /// One for each [`Event`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum EventKind {
            $($name,)*
        }
    };
}

events! {
    /// A step of start-up is done.
    StartupStep(&'a str),
    /// Any thread can load classes from now on. None is initialized yet.
    FirstClassesLoaded,
    PhaseReached(Phase),
    ModuleDefined { name: &'a str, location: Option<&'a str> },
    /// Posted once, after the program's shutdown hooks, while Java code can still run.
    ProgramEnded,
    /// Posted once, when no more will.
    VmEnding,
    /// The process has had a `SIGQUIT`.
    DumpRequested,
    /// The other threads are running again.
    SafepointEnded(SafepointTimes),

    /// An agent or a bean has switched what `-verbose:<topic>` does.
    VerbositySet { topic: &'a str, is_on: bool },
    ClassFileRead(&'a ClassFileEdit<'a>),
    /// As the agents have left it. Posted only for a redefinition, and for a subclass of `classes::EVENT_BASE`.
    ClassFileSettled(&'a ClassFileEdit<'a>),
    /// `source` says where the bytes came from.
    ClassLoaded { class: &'a Class, source: &'a str },
    ClassLinked(&'a Class),
    /// Its initializer is about to run. A listener may throw in its place.
    ClassInitializing(&'a Class),
    /// All threads are stopped.
    ClassRedefined(&'a Class),
    ClassUnloaded(&'a Class),
    /// A listener may put another function in its place.
    NativeBound { method: &'a Method, function: &'a Cell<usize> },

    /// Posted on the thread that starts it.
    ThreadStarting(Handle<'a>),
    /// Posted on the thread itself, as are the next five.
    ThreadStarted,
    ThreadEnded,
    VirtualThreadStarted,
    VirtualThreadEnded,
    VirtualThreadMounted,
    VirtualThreadUnmounting,
    /// The system has refused to start one.
    ThreadRefused(&'a str),
    /// Posted on the thread that has interrupted another.
    ThreadInterrupted,

    /// The thread is about to sleep for the object's monitor.
    MonitorContended(Handle<'a>),
    /// It has got that monitor.
    MonitorEntered(Handle<'a>),
    /// The thread is about to lock an instance of a class like `Integer`. Posted only if an option asks for it.
    ValueBasedLocking(Handle<'a>),
    MonitorWaiting { object: Handle<'a>, milliseconds: i64 },
    MonitorWaited { object: Handle<'a>, has_timed_out: bool },
    /// The thread has come back from `Unsafe.park`, which had these arguments.
    Parked { is_absolute: bool, time: i64, waited: Duration },

    CollectionStarted,
    CollectionDone(&'a Collection),
    /// `System.gc()` is about to return, after this long.
    ExplicitCollectionDone(Duration),
    ObjectSampled(Handle<'a>),
    /// By reflection or cloning, where no instruction shows it.
    ObjectMadeByVm(Handle<'a>),
    OutOfMemory(&'a str),
    /// An adaptive array that has to do with values has got a layout.
    ArrayLaidOut(&'a ArrayLayout<'a>),
    /// The runtime is about to look for a handler. Optimized code finds those in its own frame without it.
    ExceptionRaised(Handle<'a>),

    BaselineCompiled { body: &'a MethodBody, code_bytes: usize, time: Duration },
    /// `bytecodes` counts those of inlined methods too.
    CodeInstalled { task: CompileTask<'a>, number: u32, bytecodes: u32, code_bytes: u32, time: Duration },
    CodeRetired { task: CompileTask<'a>, number: u32, reason: fmt::Arguments<'a> },
    /// `is_fault` says that the compiler gave up on what it should be able to do.
    CompilationSkipped { task: CompileTask<'a>, reason: fmt::Arguments<'a>, is_fault: bool },
    /// Code of either tier has been given these addresses.
    CodePlaced { method: &'a Method, code: Range<usize> },
    /// With its first address.
    CodeFreed(usize),
    StubPlaced { name: &'a str, code: Range<usize> },
    FrameDeoptimized,
    /// In the code with this number, whose frame is about to be deoptimized.
    GuardFailed { number: u32, at: Location<'a>, reason: fmt::Arguments<'a>, retires_code: bool },

    /// The thread is about to run the instruction. This and the rest need debuggable code: see `debugging`.
    Stepped(Location<'a>),
    BreakpointReached(Location<'a>),
    /// `holder` is `None` for a static field, and `stored` for a read.
    FieldAccessed { at: Location<'a>, field: &'a Field, holder: Option<Handle<'a>>, stored: Option<Value<'a>> },
    MethodEntered(&'a MethodBody),
    /// There is no result if an exception ends the frame. `popped_for` has the agents that asked about this frame.
    MethodExiting { body: &'a MethodBody, result: Option<Value<'a>>, popped_for: &'a [Agent] },
    ExceptionThrown { at: Location<'a>, exception: Handle<'a>, handler: Option<Location<'a>> },
    ExceptionCaught { at: Location<'a>, exception: Handle<'a> },
}

/// How far the class library has started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Most of java.base works.
    Core,
    Modules,
    /// The program can run.
    Live,
}

/// Tells apart those who set breakpoints or ask about frames.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Agent(pub usize);

/// An instruction, by its index in the class file.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub body: &'a MethodBody,
    /// `None` in a native method.
    pub bci: Option<u32>,
}

/// A class file that is about to be parsed, and that listeners may replace.
pub struct ClassFileEdit<'a> {
    pub loader: &'a Loader,
    pub name: Option<Name<'a>>,
    pub protection_domain: Option<Handle<'a>>,
    pub redefined: Option<&'a Class>,
    /// The bytes have passed those agents already that cannot be asked again.
    pub is_retransformation: bool,
    pub original: &'a [u8],
    pub replacement: Cell<Option<Vec<u8>>>,
    /// For `ClassVersion::untransformed`.
    pub untransformed: Cell<Option<Box<[u8]>>>,
}

#[derive(Clone, Copy)]
pub struct Collection {
    /// Counts collections of both kinds, from zero.
    pub number: u64,
    pub cause: CollectionCause,
    /// Since the start of the VM.
    pub ended: Duration,
    pub pause: Duration,
    pub report: heap::Report,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CollectionCause {
    Allocation,
    /// The last try before an `OutOfMemoryError`, which clears all soft references.
    LastResort,
    Request,
    /// Classes that may be dead take much memory.
    Metadata,
    /// A cycle needs a pause to go on, and the program has caused none.
    Cycle,
    /// The program has long caused none, so that memory may be given back.
    Idle,
    DiagnosticCommand,
    HeapDump,
    HeapInspection,
}

impl CollectionCause {
    /// The words that tools know from HotSpot.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocation => "Allocation Failure",
            Self::LastResort => "Last Resort",
            Self::Request => "System.gc()",
            Self::Metadata => "Metadata GC Threshold",
            Self::Cycle => "Concurrent Cycle",
            Self::Idle => "Periodic Collection",
            Self::DiagnosticCommand => "Diagnostic Command",
            Self::HeapDump => "Heap Dump Initiated GC",
            Self::HeapInspection => "Heap Inspection Initiated GC",
        }
    }
}

/// What the optimizer was asked to compile.
#[derive(Clone, Copy)]
pub struct CompileTask<'a> {
    pub body: &'a MethodBody,
    /// For code that a running loop enters.
    pub loop_bci: Option<u32>,
    /// It takes and returns values without boxing them.
    pub is_lending: bool,
}

impl fmt::Display for CompileTask<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}::{}", self.body.class(), self.body.method().name())?;
        if let Some(bci) = self.loop_bci {
            write!(f, " @ {bci}")?;
        }
        if self.is_lending {
            f.write_str(" lending")?;
        }
        write!(f, " ({} bytes)", self.body.code().map_or(0, |code| code.bytecode.len()))
    }
}

pub trait Listener: Send + Sync {
    /// `t` is there if the listener may reach a safepoint. Without it, other threads may be stopped and locks held.
    fn on_event(&self, event: &Event, t: Option<&mut Thread>);
}

/// A bit for each [`EventKind`].
type Kinds = u64;

struct Listeners {
    /// Those that any listener wants.
    wanted: AtomicU64,
    all: RwLock<Vec<(Kinds, &'static dyn Listener)>>,
}

static LISTENERS: Listeners = Listeners { wanted: AtomicU64::new(0), all: RwLock::new(Vec::new()) };

/// Listeners get each event in the order in which they began to listen.
pub fn listen(kinds: &[EventKind], listener: &'static dyn Listener) -> Subscription {
    let mut all = LISTENERS.all.write();
    all.push((0, listener));
    let subscription = Subscription(all.len() - 1);
    drop(all);
    subscription.change(kinds);
    subscription
}

#[derive(Clone, Copy)]
pub struct Subscription(usize);

impl Subscription {
    pub fn change(self, kinds: &[EventKind]) {
        let mut all = LISTENERS.all.write();
        all[self.0].0 = kinds.iter().fold(0, |bits, &kind| bits | 1 << kind as u32);
        LISTENERS.wanted.store(all.iter().fold(0, |bits, (kinds, _)| bits | kinds), Relaxed);
    }
}

#[inline]
pub fn is_wanted(kind: EventKind) -> bool {
    LISTENERS.wanted.load(Relaxed) & 1 << kind as u32 != 0
}

/// [`post!`] calls this.
#[cold]
pub fn deliver(kind: EventKind, event: &Event, mut t: Option<&mut Thread>) {
    let wants =
        |(kinds, listener): &(Kinds, &'static dyn Listener)| (kinds & 1 << kind as u32 != 0).then_some(*listener);
    // A listener may block, so the lock is not held while it runs.
    let listeners: SmallVec<[_; 4]> = LISTENERS.all.read().iter().filter_map(wants).collect();
    listeners.into_iter().for_each(|listener| listener.on_event(event, t.as_deref_mut()));
}

/// `post!(t, ClassLoaded { class, source })`, or `post!(ClassUnloaded(class))` where no safepoint may come.
#[macro_export]
macro_rules! post {
    (@ $t:expr, $kind:ident $($contents:tt)?) => {
        if $crate::events::is_wanted($crate::events::EventKind::$kind) {
            $crate::events::deliver($crate::events::EventKind::$kind, &$crate::events::Event::$kind $($contents)?, $t);
        }
    };
    ($t:ident, $($event:tt)+) => {
        $crate::post!(@ Some(&mut *$t), $($event)+)
    };
    ($($event:tt)+) => {
        $crate::post!(@ None, $($event)+)
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Steps(parking_lot::Mutex<Vec<String>>);

    impl Listener for Steps {
        fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
            self.0.lock().push(if let Event::StartupStep(step) = event { step.to_string() } else { "other".into() });
        }
    }

    #[test]
    fn an_event_is_made_only_for_a_listener_of_its_kind() {
        static STEPS: Steps = Steps(parking_lot::Mutex::new(Vec::new()));
        let made = std::cell::Cell::new(0);
        let text = |text| (made.set(made.get() + 1), text).1;
        post!(StartupStep(text("unheard")));
        listen(&[EventKind::StartupStep], &STEPS);
        post!(StartupStep(text("heard")));
        post!(OutOfMemory(text("of another kind")));
        assert_eq!((made.get(), STEPS.0.lock().join(",")), (1, "heard".to_owned()));
    }
}

#[derive(Clone, Copy)]
pub struct ArrayLayout<'a> {
    pub array: &'a Class,
    pub length: u32,
    /// Names the place where the array was made.
    pub site: u32,
    pub outcome: Result<&'a Class, Hindrance<'a>>,
}

/// Why an adaptive array holds pointers.
#[derive(Clone, Copy)]
pub enum Hindrance<'a> {
    /// It held values of the first class, and got an object of the second.
    Misfit(&'a Class, &'a Class),
    /// Values of this class would take more room in place.
    TooLarge(&'a Class),
    /// Most elements are null or alike, or the first store suggests so.
    Sparse,
    /// Its elements were boxed more often than they were stored.
    Boxed,
    /// A thread has spent much of its time on moving elements within it.
    Shifted,
    /// `Unsafe` or a variable handle has accessed it.
    RawAccess,
    NoRoom,
    /// An earlier array from its site had one of these.
    Learnt,
}
