//! Samples the stacks of running threads where they are, not where they would next poll.
//!
//! A thread inside the VM gets a signal, and walks its own stack in the handler. One that is outside is walked from
//! its anchor, so no system call is interrupted on purpose. The sampling thread holds the right to stop others
//! meanwhile. So no safepoint comes, and all that a sample names stays where it is.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr};
use std::time::{Duration, Instant};

use os::Event;
use os::signal::{Action, keeping_errno};
use os::thread_signals::sampling_signal;

use crate::frames::interrupted::{self, registers_in};
pub use crate::frames::interrupted::{FrameKind, SampledFrame, WalkEnd};
use crate::java_thread::{self, Status};
use crate::thread::World;
use crate::{Ref, Thread};

/// A thread that has not had a processor for this long is left out, since collections wait for the sampler.
const PATIENCE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// In compiled code, or in a kernel that it has called.
    Java,
    /// In the VM's own code: compiling, allocating, loading a class.
    Runtime,
    /// In a native method or a foreign call, which may be waiting for input.
    Native,
    /// Sleeping, waiting, parked, or at a monitor.
    Blocked,
}

pub struct Sample<'a> {
    /// It may be running again: read only its atomics.
    pub thread: &'a Thread<'a>,
    /// What `Thread.currentThread()` gave. For a virtual thread, the frames are only its own.
    pub java_thread: Option<Ref<'a>>,
    pub activity: Activity,
    /// Newest first, with hidden frames.
    pub frames: &'a [SampledFrame<'a>],
    pub end: WalkEnd,
}

/// Takes one sample, of at most `depth` frames, of each other thread that `is_wanted`. `Thread::is_in_vm` picks those
/// that are running Java code. `visit` runs on the calling thread, and gets that too.
///
/// It takes none if other threads are being stopped: right after that, all would be found at their polls.
pub fn sample_threads<'s>(
    t: &mut Thread<'s>,
    depth: usize,
    mut is_wanted: impl FnMut(&Thread) -> bool,
    mut visit: impl FnMut(&Thread<'s>, Sample),
) {
    let Some(world) = World::try_lock() else { return };
    let t = &*t;
    let mut deliver = |Request { thread, java_thread, activity, frames, end, .. }: &Request| {
        let activity = if *activity == Activity::Native && is_blocked(thread) { Activity::Blocked } else { *activity };
        visit(t, Sample { thread: thread.while_borrowed(), java_thread: *java_thread, activity, frames, end: *end });
    };
    let mut running = Vec::new();
    for thread in world.threads().filter(|other| !other.is(t) && is_wanted(other)) {
        let mut request = Request::new(thread, depth);
        match world.if_resting(thread, || request.fill(|visit| interrupted::walk_resting(thread, visit))) {
            Some(()) => deliver(&request),
            None => running.push(request),
        }
    }
    if !running.is_empty() && claim_signal() {
        for batch in running.chunks_mut(SLOTS.len()) {
            interrupt(batch);
            batch.iter().filter(|request| request.is_answered).for_each(&mut deliver);
        }
    }
}

struct Request<'a> {
    thread: &'a Thread<'a>,
    depth: usize,
    is_answered: bool,
    java_thread: Option<Ref<'a>>,
    activity: Activity,
    /// It has room for `depth`, so a handler allocates nothing.
    frames: Vec<SampledFrame<'a>>,
    end: WalkEnd,
}

impl<'a> Request<'a> {
    fn new(thread: &'a Thread, depth: usize) -> Self {
        let (thread, frames) = (thread.while_borrowed(), Vec::with_capacity(depth));
        Self {
            thread,
            depth,
            is_answered: false,
            java_thread: None,
            activity: Activity::Java,
            frames,
            end: WalkEnd::Lost,
        }
    }

    /// The thread is stopped, or is the calling one.
    fn fill(&mut self, walk: impl FnOnce(&mut dyn FnMut(SampledFrame<'a>) -> bool) -> WalkEnd) {
        let Self { thread, depth, frames, .. } = self;
        self.end = walk(&mut |frame| (frames.len() < *depth).then(|| frames.push(frame)).is_some());
        if self.end == WalkEnd::Lost {
            frames.clear();
        }
        self.java_thread = thread.peek(&thread.words.current_thread);
        self.activity = activity_of(thread);
        self.is_answered = true;
    }
}

fn activity_of(thread: &Thread) -> Activity {
    match thread.words.anchor.load(Relaxed) {
        0 if thread.is_in_vm() => Activity::Java,
        _ if thread.is_at_rest() => Activity::Native,
        _ => Activity::Runtime,
    }
}

/// Not for a handler, as it may have to look up a field.
fn is_blocked(thread: &Thread) -> bool {
    let status = thread.peek(&thread.words.carrier_thread).and_then(java_thread::status_word);
    status.is_some_and(|status| status.load(Relaxed) != Status::Runnable as i32)
}

/// Where a handler finds its request. A signal may come late, so it carries no pointer.
struct Slot {
    /// The kernel's id of the thread that is asked, or one of the next two.
    state: AtomicI32,
    request: AtomicPtr<()>,
}

const FREE: i32 = 0;
const BEING_ANSWERED: i32 = -1;

static SLOTS: [Slot; 64] =
    [const { Slot { state: AtomicI32::new(FREE), request: AtomicPtr::new(std::ptr::null_mut()) } }; _];
static HAS_ANSWER: Event = Event::new();

/// False if other code has a handler for the signal.
fn claim_signal() -> bool {
    static WARNING: std::sync::Once = std::sync::Once::new();
    let (signal, ours) = (sampling_signal(), Action::calling(on_signal));
    let handler = Action::of(signal).map(Action::handler);
    let is_claimed =
        handler == Some(ours.handler()) || handler == Some(libc::SIG_DFL) && ours.install(signal).is_some();
    if !is_claimed {
        WARNING.call_once(|| {
            eprintln!("Warning: other code handles signal {signal}, so running threads cannot be sampled")
        });
    }
    is_claimed
}

/// On return, no handler uses the requests.
fn interrupt(requests: &mut [Request]) {
    let slots = &SLOTS[..requests.len()];
    for (slot, request) in slots.iter().zip(requests) {
        let id = request.thread.account.kernel_id.load(Relaxed);
        slot.request.store(std::ptr::from_mut(request).cast(), Relaxed);
        slot.state.store(id, Release);
        if !os::thread::send_signal(id, sampling_signal()) {
            slot.withdraw();
        }
    }
    let deadline = Instant::now() + PATIENCE;
    while slots.iter().any(|slot| slot.state.load(Acquire) != FREE) && HAS_ANSWER.wait(Some(deadline)) {}
    slots.iter().for_each(Slot::withdraw);
}

impl Slot {
    fn withdraw(&self) {
        while self.state.fetch_update(Acquire, Acquire, |state| (state != BEING_ANSWERED).then_some(FREE)).is_err() {
            HAS_ANSWER.wait(Some(Instant::now() + PATIENCE));
        }
    }
}

extern "C" fn on_signal(_: c_int, _: *mut libc::siginfo_t, state: *mut c_void) {
    keeping_errno(|| {
        let id = os::thread::kernel_id();
        let take = |slot: &&Slot| slot.state.compare_exchange(id, BEING_ANSWERED, Acquire, Relaxed).is_ok();
        let Some(slot) = SLOTS.iter().find(take) else { return };
        // SAFETY: the sampler leaves the request alone, and lets no safepoint come, until the slot is free. The request
        // is about this thread, and the system has passed its registers.
        unsafe {
            let request = &mut *slot.request.load(Relaxed).cast::<Request>();
            let thread = request.thread;
            request.fill(|visit| interrupted::walk_interrupted(thread, registers_in(state), visit));
        }
        slot.state.store(FREE, Release);
        HAS_ANSWER.set();
    });
}
