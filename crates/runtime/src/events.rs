//! What happens in the VM, posted to one place for whoever listens: logs, `--explain`, the beans.
//!
//! With no listener for its kind, an event costs one load and one branch, and is not even made.

use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::{Class, MethodBody};
use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::Thread;

pub enum Event<'a> {
    /// A step of start-up is done.
    StartupStep(&'a str),
    /// `source` says where the bytes came from.
    ClassLoaded {
        class: &'a Class,
        source: &'a str,
    },
    ClassRedefined(&'a Class),
    ClassUnloaded(&'a Class),
    /// Posted on the thread itself, as is the next.
    ThreadStarted,
    ThreadEnded,
    /// The thread is about to sleep for the monitor of an object of this class.
    MonitorContended(&'a Class),
    CollectionDone(&'a Collection),
    BaselineCompiled {
        body: &'a MethodBody,
        code_bytes: usize,
        time: Duration,
    },
    /// `bytecodes` counts those of inlined methods too.
    CodeInstalled {
        task: CompileTask<'a>,
        number: u32,
        bytecodes: u32,
        code_bytes: u32,
        time: Duration,
    },
    CodeRetired {
        task: CompileTask<'a>,
        number: u32,
        reason: fmt::Arguments<'a>,
    },
    /// `is_fault` says that the compiler gave up on what it should be able to do.
    CompilationSkipped {
        task: CompileTask<'a>,
        reason: fmt::Arguments<'a>,
        is_fault: bool,
    },
    FrameDeoptimized,
    OutOfMemory(&'a str),
    /// The process has had a `SIGQUIT`.
    DumpRequested,
    /// Posted once, after the program's shutdown hooks.
    VmEnding,
}

/// One for each [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    StartupStep,
    ClassLoaded,
    ClassRedefined,
    ClassUnloaded,
    ThreadStarted,
    ThreadEnded,
    MonitorContended,
    CollectionDone,
    BaselineCompiled,
    CodeInstalled,
    CodeRetired,
    CompilationSkipped,
    FrameDeoptimized,
    OutOfMemory,
    DumpRequested,
    VmEnding,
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
type Kinds = u32;

struct Listeners {
    /// Those that any listener wants.
    wanted: AtomicU32,
    all: RwLock<Vec<(Kinds, &'static dyn Listener)>>,
}

static LISTENERS: Listeners = Listeners { wanted: AtomicU32::new(0), all: RwLock::new(Vec::new()) };

/// Listeners get each event in the order in which they began to listen.
pub fn listen(kinds: &[EventKind], listener: &'static dyn Listener) {
    let kinds = kinds.iter().fold(0, |bits, &kind| bits | 1 << kind as u32);
    LISTENERS.all.write().push((kinds, listener));
    LISTENERS.wanted.fetch_or(kinds, Relaxed);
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
