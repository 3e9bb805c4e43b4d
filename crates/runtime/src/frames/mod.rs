//! The Java frames of a thread, on its stack and in the heap: walking them, reading them, and replacing them.

use crate::events::Location;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use codegen::abi;
use codegen::abi::BaselineFrame;
use codegen::backend::metadata;
use codegen::baseline::Site;
use layout::Bits;
use model::{Class, Method, MethodBody, modules};

use crate::code::{BaselineCode, CodeBlob, stubs};
use crate::{Ref, Thread};

mod activations;
pub(crate) mod arguments;
pub(crate) mod chunk;
mod frozen;
mod held_locks;
pub mod interrupted;
mod positions;
mod references;
pub(crate) mod resume;
mod virtual_objects;
pub(crate) mod walk;

pub(crate) use activations::machine_frames;
pub use activations::{java_frames, own_frames, visit_java_frames};
pub use frozen::FrozenStack;
pub(crate) use references::visit_roots;
pub use resume::{FrameImage, Jump, Start, enter_replacing, rebuild_frames};
pub use virtual_objects::{Blueprint, blueprints};
pub use walk::{on_stack, runs_on_stack};

/// A machine frame of either tier, stopped at a call. It stays so during `'s`: for the current thread that is a scope,
/// which ends before the runtime returns to the frame, and for another the time for which it is stopped.
#[derive(Clone, Copy)]
pub struct Frame<'s> {
    pub code: &'s CodeBlob,
    /// The return address of its call.
    pub pc: usize,
    pub fp: usize,
    /// The frame pointer of what it called.
    pub(crate) callee: usize,
}

/// One method activation, inlined or not.
#[derive(Clone, Copy, Debug)]
pub struct JavaFrame<'s> {
    pub body: &'s MethodBody,
    /// Zero in a native method.
    pub bci: u32,
}

impl<'s> JavaFrame<'s> {
    #[inline]
    pub fn method(&self) -> &'s Method {
        self.body.method()
    }

    #[inline]
    pub fn class(&self) -> &'s Class {
        self.body.class()
    }

    pub fn location(&self) -> Location<'s> {
        Location { body: self.body, bci: self.body.code().map(|code| code.original_bci(self.bci)) }
    }

    /// The same, for as long as the thread's current scope lasts.
    pub fn held_by<'t>(self, t: &Thread<'t>) -> JavaFrame<'t> {
        JavaFrame { body: t.hold(self.body), bci: self.bci }
    }
}

/// As a `StackTraceElement` prints.
impl fmt::Display for JavaFrame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}(", self.class(), self.method().name())?;
        if let Some((module, _)) = modules::name_and_version(self.class()) {
            write!(f, "{module}/")?;
        }
        match (self.body.code().map(|code| code.line_at(self.bci)), self.body.version().file().source_file) {
            (None, _) => f.write_str("Native Method)"),
            (Some(Some(line)), Some(file)) => write!(f, "{file}:{line})"),
            (_, Some(file)) => write!(f, "{file})"),
            (_, None) => f.write_str("Unknown Source)"),
        }
    }
}

/// The frame of the native `Continuation.enterSpecial`, on which a continuation's frames lie, is its *entry*.
pub(crate) struct EntryCode {
    code: AtomicPtr<CodeBlob>,
    /// The return address of its one call.
    pc: AtomicUsize,
}

static ENTRY: EntryCode = EntryCode { code: AtomicPtr::new(std::ptr::null_mut()), pc: AtomicUsize::new(0) };

pub const CONTINUATION: &str = "jdk/internal/vm/Continuation";

/// The locals of an entry.
const CONTINUATION_LOCAL: u16 = 0;

const IS_VIRTUAL_THREAD_LOCAL: u16 = 2;

#[inline]
fn word(fp: usize, offset: i32) -> *mut usize {
    fp.wrapping_add_signed(offset as isize) as *mut usize
}

#[inline]
fn read(fp: usize, offset: i32) -> usize {
    // SAFETY: `fp` comes from an anchor or a saved frame pointer of a stopped thread, and the offset from its layout.
    unsafe { word(fp, offset).read() }
}

impl<'s> Frame<'s> {
    /// The word at `offset` from the frame pointer of what this frame called.
    #[inline]
    pub(crate) fn read_in_callee(&self, offset: i32) -> usize {
        read(self.callee, offset)
    }

    /// The address of the slot at `offset` from the frame pointer.
    #[inline]
    pub fn slot(&self, offset: i32) -> *mut usize {
        word(self.fp, offset)
    }

    #[inline]
    pub fn read(&self, offset: i32) -> Bits {
        Bits(read(self.fp, offset) as u64)
    }

    #[inline]
    pub(crate) fn write(&self, offset: i32, Bits(bits): Bits) {
        // SAFETY: the offset comes from the layout of this frame, whose thread is stopped.
        unsafe { self.slot(offset).write(bits as usize) }
    }

    /// The stack pointer at the call.
    pub fn sp(&self) -> usize {
        self.callee + abi::STACK_ARGUMENTS_OFFSET as usize
    }

    #[inline]
    fn pc_offset(&self) -> u32 {
        (self.pc - self.code.start) as u32
    }

    /// `None` for a baseline frame.
    #[inline]
    pub fn optimized_site(&self) -> Option<metadata::Site<'s>> {
        let metadata = &self.code.as_optimized()?.metadata;
        Some(metadata.site(self.pc_offset()).unwrap_or_else(|| self.missing_site()))
    }

    #[inline]
    pub(crate) fn baseline(&self) -> &'s BaselineCode {
        self.code.as_baseline().expect("a baseline frame")
    }

    #[inline]
    pub(crate) fn site_index(&self) -> usize {
        let found = self.baseline().sites.binary_search_by_key(&self.pc_offset(), |site| site.offset);
        found.unwrap_or_else(|_| self.missing_site())
    }

    #[cold]
    fn missing_site(&self) -> ! {
        panic!("{} code of {} has no site at {:#x}", self.code.tier_name(), self.method(), self.pc_offset())
    }

    #[inline]
    pub(crate) fn baseline_site(&self) -> Site {
        self.baseline().sites[self.site_index()]
    }

    /// Of a baseline frame.
    #[inline]
    pub fn bci(&self) -> u32 {
        self.baseline_site().bci.into()
    }

    /// Of a baseline frame: the slot `count` below the top of its operand stack, where 1 is the top.
    pub(crate) fn operand_from_top(&self, count: u16) -> Bits {
        self.read(self.baseline().frame.operand(self.baseline_site().depth - count))
    }

    #[inline]
    pub(crate) fn monitors_held(&self, site: Site) -> u16 {
        let layout = self.baseline().frame;
        if layout.monitors == 0 || site.depth == Site::PROLOGUE {
            0
        } else {
            self.read(layout.monitor_count()).0 as u16
        }
    }

    /// The methods that run in this frame, the innermost first.
    pub fn activations(self) -> impl Iterator<Item = JavaFrame<'s>> {
        let site = self.optimized_site();
        let own = site.is_none().then(|| JavaFrame { body: self.code.body(), bci: self.bci() });
        let inlined = site.into_iter().flat_map(|site| site.scopes());
        own.into_iter().chain(inlined.map(move |scope| self.activation_of(scope)))
    }

    /// Of an optimized frame.
    #[inline]
    pub fn activation_of(&self, scope: metadata::Scope) -> JavaFrame<'s> {
        let code = self.code.as_optimized().expect("an optimized frame");
        JavaFrame { body: code.body_of(scope.method), bci: scope.bci }
    }

    #[inline]
    pub fn method(&self) -> &'s Method {
        self.code.method()
    }

    /// # Safety
    /// The slot at `offset` must hold a reference or null, which the frame's map lists.
    #[inline]
    pub unsafe fn object_at<'t>(&self, _: &'t Thread, offset: i32) -> Option<Ref<'t>> {
        // SAFETY: the collector keeps such a slot current, and does not run while the thread is borrowed.
        unsafe { Ref::or_null(self.read(offset).to_object()) }
    }

    /// Of a baseline frame: what is in one of the slots for monitors that it holds.
    pub(crate) fn monitor<'t>(&self, t: &'t Thread, index: u16) -> Ref<'t> {
        assert!(index < self.monitors_held(self.baseline_site()));
        // SAFETY: those slots are references.
        unsafe { self.object_at(t, self.baseline().frame.monitor(index)) }.expect("a locked object")
    }

    /// Whether the frame will be deoptimized when its call returns.
    pub fn is_invalidated(&self) -> bool {
        read(self.callee, abi::RETURN_ADDRESS_OFFSET) == stubs().deoptimize_on_return as usize
    }

    /// Has an optimized frame deoptimized when its call returns.
    pub fn invalidate(&self) {
        assert!(self.code.as_baseline().is_none(), "only optimized frames have a slot for their pc");
        self.write(abi::ORIGINAL_PC_OFFSET, Bits(self.pc as u64));
        // SAFETY: the callee's frame is live, and its thread is stopped.
        unsafe { word(self.callee, abi::RETURN_ADDRESS_OFFSET).write(stubs().deoptimize_on_return as usize) }
    }
}

impl Frame<'_> {
    #[inline]
    pub fn is_continuation_entry(&self) -> bool {
        std::ptr::eq(self.code, ENTRY.code.load(Relaxed))
    }

    /// Newer frames than this are a virtual thread's, and older ones its carrier's.
    #[inline]
    pub fn is_virtual_thread_entry(&self) -> bool {
        self.is_continuation_entry() && self.read(BaselineFrame::local(IS_VIRTUAL_THREAD_LOCAL)).0 as u8 != 0
    }

    /// Of an entry.
    #[inline]
    pub(crate) fn continuation<'t>(&self, t: &'t Thread) -> Ref<'t> {
        assert!(self.is_continuation_entry());
        // SAFETY: the local is a reference parameter of a native method.
        unsafe { self.object_at(t, BaselineFrame::local(CONTINUATION_LOCAL)) }.expect("a continuation")
    }

    /// Lets walks know the frames of this code for entries.
    #[inline]
    pub(crate) fn note_as_entry(&self) {
        if ENTRY.pc.load(Relaxed) != self.pc || !self.is_continuation_entry() {
            ENTRY.pc.store(self.pc, Relaxed);
            ENTRY.code.store(std::ptr::from_ref(self.code).cast_mut(), Relaxed);
        }
    }

    /// Of an entry: its stack pointer, which the frame that seems to be its callee need not adjoin.
    #[inline]
    pub(crate) fn base(&self) -> usize {
        self.fp - self.baseline().frame.size() as usize
    }
}
