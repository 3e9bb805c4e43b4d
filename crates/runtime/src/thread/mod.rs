//! A thread's state inside the VM. Holding a `&mut Thread` proves that no collection is in progress.

use codegen::abi::foreign::Transition;
use std::cell::Cell;
use std::marker::{PhantomData, PhantomPinned};
use std::mem::offset_of;
use std::ops::{Deref, DerefMut, Range};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};

use codegen::abi::Resume;
use layout::{Bits, ObjectWord, ThreadWords};
use model::{Link, Loader, NoUnloading};
use os::Event;
use os::float_mode::ForeignMode;
use os::spin::Spinner;
use parking_lot::Mutex;

use crate::object::HandleStack;
use crate::{Handle, HandleMark, Ref};

mod access;
mod access_error;
mod attachment;
pub(crate) mod exceptions;
pub(crate) mod images;
pub(crate) mod java_value;
mod safepoint;
pub(crate) mod site_cache;
mod stack;
mod starting;
mod traffic;
mod waiting_times;
pub(crate) mod wakeups;

pub(crate) use attachment::{Unstarted, adopt, set_monitor_list};
pub use attachment::{
    attach, current, current_in_handler, detach, replace_jni_functions, set_jni_functions, with_current,
};
pub use exceptions::{JResult, OrThrow, Thrown};
pub(crate) use exceptions::{Throwables, set_throwables};
pub use java_value::{FromBits, IntoBits, Value};
pub(crate) use safepoint::set_safepoint_observer;
pub use safepoint::{
    SafepointTimes, Stopped, World, at_safepoint, handshake, handshake_each, poll, stop_others_forever,
};
pub(crate) use stack::RESERVE as STACK_RESERVE;
pub use stack::check_stack;
pub(crate) use starting::{StartTicket, await_starting};
pub use waiting_times::{Delay, WaitingTimes};

/// `'s` is the innermost scope, for which the thread's new handles last.
#[derive(Default)]
#[repr(C)]
pub struct Thread<'s> {
    pub words: ThreadWords,
    pub handles: HandleStack,
    pub(crate) control: Control,
    pub(crate) buffer: BufferState,
    pub(crate) locking: LockState,
    pub(crate) execution: ExecutionState,
    pub native: NativeState,
    pub(crate) images: images::Images,
    pub(crate) traffic: traffic::Traffic,
    /// The classes whose supertypes it is loading, by loader and name, outermost first.
    pub(crate) definitions: Vec<(Link<Loader>, Link<[u8]>)>,
    pub(crate) is_making_out_of_memory_error: bool,
    pub account: Account,
    pub(crate) supervision: Supervision,
    scope: PhantomData<fn(&'s ()) -> &'s ()>,
}

#[derive(Default)]
pub(crate) struct Control {
    /// The thread may touch the heap, so whoever stops it must wait.
    is_running: AtomicBool,
    /// A safepoint or a handshake wants it outside the VM.
    must_stop: AtomicBool,
    /// It enters the VM with no fence, so whoever stops it must make up for that.
    is_unfenced: AtomicBool,
    /// Counts down its calls to C, and wraps.
    fences_left: std::sync::atomic::AtomicU16,
    /// It is outside the VM only until a safepoint or a handshake has ended.
    is_held_up: AtomicBool,
    /// The next poll throws. Until then `stack_limit` stays at the request for one.
    owes_access_error: AtomicBool,
    stack: stack::Stack,
    /// The VM waits for this thread before it ends.
    pub keeps_vm_alive: bool,
    /// It has stopped all others for good.
    has_ended_vm: bool,
    /// Other threads use a thread's fields while it is stopped, so a `&mut Thread` must not count as unique.
    _shared: PhantomPinned,
}

/// For the stubs that call C.
pub(crate) const TRANSITION: Transition = Transition {
    is_running: offset_of!(Thread, control.is_running) as u32,
    must_stop: offset_of!(Thread, control.must_stop) as u32,
    is_unfenced: offset_of!(Thread, control.is_unfenced) as u32,
    fences_left: offset_of!(Thread, control.fences_left) as u32,
    has_foreign_mode: offset_of!(Thread, native.float_mode) as u32,
};

/// What agents want of the Java thread that it runs, as `thread_control` has last worked it out.
#[derive(Default)]
pub(crate) struct Supervision {
    /// It must wait or throw before it runs more Java code.
    pub is_halted: AtomicBool,
    pub reports_steps: AtomicBool,
    pub reports_entries: AtomicBool,
    /// It may run no optimized code.
    pub is_traced: AtomicBool,
    /// It is mounting or unmounting a virtual thread, which agents must not see.
    pub is_in_transition: AtomicBool,
    /// The library is in a section in which the thread must not be suspended.
    pub bars_suspension: AtomicBool,
    /// Its next instruction is the first of a handler.
    pub is_catching: AtomicBool,
    /// Root: the exception on its way up, once agents have heard of it.
    pub reported_exception: ObjectWord,
}

/// Of its allocation buffers.
#[derive(Default)]
pub(crate) struct BufferState {
    pub bytes: AtomicUsize,
    /// Counts the whole of the current buffer.
    pub taken_bytes: AtomicUsize,
    /// While allocations are sampled: how much it will have allocated when the next sample is due. Else zero.
    pub next_sample: Cell<usize>,
}

#[derive(Default)]
pub(crate) struct LockState {
    pub wakeups: wakeups::OwnWakeups,
    /// The root of the object whose monitor it is entering or waiting on.
    pub blocked_on: AtomicPtr<ObjectWord>,
    pub thin_spinner: Spinner,
    /// How long it last held back after being woken for one of the library's locks, and when that was.
    pub courtesy: (u32, Option<std::time::Instant>),
    /// The id of the Java thread that has ended its latest wait for a monitor, or for a notification.
    pub waker: AtomicI64,
    /// The places in the order of identity hashes that it has claimed.
    pub hashes: Cell<Range<u32>>,
}

#[derive(Default)]
pub(crate) struct ExecutionState {
    /// Where a runtime entry that does not return goes on.
    pub resume: Resume,
    pub new_frames: Vec<u64>,
    /// A native of the VM has filled in `resume`, and does not return to its caller.
    pub has_native_jump: bool,
    /// The anchor before each call from Rust to Java that has not returned, oldest first.
    pub outer_anchors: Vec<usize>,
    /// Calls of `Continuation.pin` that have not been undone.
    pub pins: u32,
    pub suspending: Option<Box<SuspensionBuffers>>,
    /// What each frame adds to a backtrace.
    pub traced_sites: site_cache::SiteCache<u64>,
}

/// What suspending a continuation uses again.
#[derive(Default)]
pub(crate) struct SuspensionBuffers {
    /// The addresses of the frames' slots that hold an object.
    pub slots: Vec<usize>,
    /// Those of the roots of the objects that keep the frames' code and classes.
    pub kept: Vec<usize>,
    pub needs: site_cache::SiteCache<FrameNeed>,
    /// How often it has cut a stack that is not deep.
    pub cuts: usize,
}

/// An object that a suspended frame needs.
#[derive(Clone, Copy)]
pub(crate) enum FrameNeed {
    /// Unless the slot at this offset is null.
    Slot(i32),
    /// The address of a root, which lasts as long as the frame's code. That of a token is weak.
    Root(usize),
}

/// What native code has begun through JNI and not yet ended.
#[derive(Default)]
pub struct NativeState {
    pub local_frames: Vec<HandleMark>,
    /// Where the handles of the innermost native method start.
    pub(crate) call_frame: HandleMark,
    pub(crate) float_mode: ForeignMode,
}

/// For the management beans.
#[derive(Default)]
pub struct Account {
    pub times_blocked: AtomicU64,
    pub times_waited: AtomicU64,
    pub waiting_times: WaitingTimes,
    pub kernel_id: AtomicI32,
    /// By the monotonic clock.
    pub start_nanos: AtomicI64,
}

/// All that is shared between threads as such.
struct Threads {
    /// Whoever holds this lock may stop the others. A thread stays allocated while it is listed.
    attached: Mutex<Vec<safepoint::Listed>>,
    /// Counts, above its lowest bit, how often threads were let go on. That bit says that one sleeps until the next
    /// time.
    resumptions: AtomicU32,
    has_one_stopped: Event,
    /// All are stopped for good, but the one that did that.
    has_ended: AtomicBool,
    jni_functions: AtomicUsize,
    monitor_list: AtomicUsize,
    /// Lower numbers have other meanings in a monitor.
    next_monitor_owner: AtomicU64,
    unused_wakeups: Mutex<Vec<&'static wakeups::Wakeups>>,
    safepoint_observer: OnceLock<fn(SafepointTimes)>,
    throwables: OnceLock<Box<dyn Throwables>>,
}

static THREADS: Threads = Threads {
    attached: Mutex::new(Vec::new()),
    resumptions: AtomicU32::new(0),
    has_one_stopped: Event::new(),
    has_ended: AtomicBool::new(false),
    jni_functions: AtomicUsize::new(0),
    monitor_list: AtomicUsize::new(0),
    next_monitor_owner: AtomicU64::new(2),
    unused_wakeups: Mutex::new(Vec::new()),
    safepoint_observer: OnceLock::new(),
    throwables: OnceLock::new(),
};

/// The thread inside [`Thread::scope`]. All that outlives the call, which is `'outer`, can be used in it.
#[repr(transparent)]
pub struct Scope<'inner, 'outer: 'inner>(Thread<'inner>, PhantomData<&'outer ()>);

impl<'inner> Deref for Scope<'inner, '_> {
    type Target = Thread<'inner>;

    #[inline]
    fn deref(&self) -> &Thread<'inner> {
        &self.0
    }
}

impl DerefMut for Scope<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'s> Thread<'s> {
    /// Frees the handles that `body` makes. Its result cannot name their lifetime, so none gets out.
    #[inline]
    pub fn scope<'outer, R>(&mut self, body: impl for<'inner> FnOnce(&mut Scope<'inner, 'outer>) -> R) -> R {
        let mark = self.handles.mark();
        // SAFETY: the types differ only in lifetimes, and `body` must work for any `'inner`.
        let result = body(unsafe { &mut *std::ptr::from_mut(self).cast() });
        // SAFETY: the handles made since have the lifetime `'inner`, which has ended.
        unsafe { self.handles.release_to(mark) };
        result
    }

    /// The same thread, with a scope that lasts only as long as this borrow.
    #[inline]
    pub fn while_borrowed(&self) -> &Thread<'_> {
        // SAFETY: the types differ only in lifetimes, and what lasts for `'s` lasts for the borrow.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// Where the object is, until the thread is next used mutably.
    #[inline]
    pub fn raw(&self, handle: Handle) -> Ref<'_> {
        // SAFETY: a collection waits for this thread, and whatever lets one run takes `&mut Thread`.
        unsafe { handle.resolve() }
    }

    #[inline]
    pub fn raw_or_null(&self, handle: Option<Handle>) -> Option<Ref<'_>> {
        handle.map(|handle| self.raw(handle))
    }

    #[inline]
    pub fn handle(&self, object: Ref) -> Handle<'s> {
        // SAFETY: handles are released only when the scope `'s` ends.
        unsafe { self.handles.push(object) }
    }

    #[inline]
    pub fn handle_or_null(&self, object: Option<Ref>) -> Option<Handle<'s>> {
        object.map(|object| self.handle(object))
    }

    /// A local handle that no longer depends on the root behind `handle`.
    pub fn local(&self, handle: Handle) -> Handle<'s> {
        self.handle(self.raw(handle))
    }

    /// The object in a root of this thread, of another, or of the VM.
    #[inline]
    pub fn peek(&self, root: &ObjectWord) -> Option<Ref<'_>> {
        // SAFETY: the runtime keeps objects only in words that the collector updates, and none runs during the borrow.
        unsafe { Ref::or_null(root.load(Acquire)) }
    }

    #[inline]
    pub fn load_root(&self, root: &ObjectWord) -> Option<Handle<'s>> {
        self.handle_or_null(self.peek(root))
    }

    #[inline]
    pub fn store_root(&self, root: &ObjectWord, object: Option<Handle>) {
        root.store(self.raw_or_null(object).map(Ref::address), Release);
    }

    /// # Safety
    /// The bits must be null or the current address of an object.
    #[inline]
    pub unsafe fn object_in(&self, bits: Bits) -> Option<Handle<'s>> {
        // SAFETY: the caller's promise.
        self.handle_or_null(unsafe { Ref::or_null(bits.to_object()) })
    }

    #[inline]
    pub fn no_unloading(&self) -> NoUnloading<'_> {
        // SAFETY: as for `raw`.
        unsafe { NoUnloading::new() }
    }

    /// A local reference in native code's innermost frame.
    #[inline]
    pub fn native_handle(&self, object: Ref) -> Handle<'s> {
        let NativeState { local_frames, call_frame, .. } = &self.native;
        let frame = local_frames.last().map_or(*call_frame, |pushed| *pushed.max(call_frame));
        // SAFETY: as for `handle`.
        unsafe { self.handles.push_reusing(object, frame) }
    }

    /// `Thread.currentThread()`; `None` before the thread has a Java object.
    pub fn java_thread(&self) -> Option<Handle<'s>> {
        self.load_root(&self.words.current_thread)
    }

    /// The platform thread, also while it carries a virtual one.
    pub fn carrier_thread(&self) -> Option<Handle<'s>> {
        self.load_root(&self.words.carrier_thread)
    }

    #[inline]
    pub fn carries_virtual_thread(&self) -> bool {
        self.words.current_thread.load(Relaxed) != self.words.carrier_thread.load(Relaxed)
    }

    /// Names this thread, whatever it carries.
    pub(crate) fn platform_owner(&self) -> u64 {
        self.words.platform_owner.load(Relaxed)
    }

    /// Makes `thread` both the current and the carrier thread.
    pub fn set_java_thread(&mut self, thread: Option<Handle>) {
        self.store_root(&self.words.current_thread, thread);
        self.store_root(&self.words.carrier_thread, thread);
    }

    /// Visits each non-null root of the thread, other than those in its Java frames.
    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(*mut usize)) {
        let words = &self.words;
        let locks = &words.lock_stack[..words.lock_count.load(Relaxed) as usize];
        [&words.pending_exception, &words.current_thread, &words.carrier_thread, &words.scoped_value_cache]
            .into_iter()
            .chain([&self.supervision.reported_exception])
            .chain(locks)
            .filter(|word| !word.is_null())
            .map(ObjectWord::as_ptr)
            .for_each(&mut *visit);
        self.handles.visit(visit);
    }
}
