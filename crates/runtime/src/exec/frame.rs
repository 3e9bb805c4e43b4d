//! Walks a thread's Java frames, from its anchor along the frame pointers.
//!
//! The thread must be the current one, or stopped. A `Frame` is good until its thread runs Java code at or above it.

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{self, BaselineFrame};
use codegen::backend::metadata;
use codegen::baseline::Site;

use super::frozen::OlderFrames;
use super::{BaselineCode, CodeBlob, Tier, code_at, continuation, stubs};
use crate::{Method, Thread};

/// A machine frame of either tier, stopped at a call.
#[derive(Clone, Copy)]
pub struct Frame {
    pub code: &'static CodeBlob,
    /// The return address of its call.
    pub pc: usize,
    pub fp: usize,
    /// The frame pointer of what it called.
    pub(super) callee: usize,
}

/// What called a frame.
pub(super) enum Caller {
    Java(Frame),
    /// The frame pointer of the `call_java` stub.
    Runtime(usize),
}

/// One method activation, inlined or not.
#[derive(Clone, Copy, Debug)]
pub struct JavaFrame {
    pub method: &'static Method,
    /// Zero in a native method.
    pub bci: u32,
}

#[inline]
fn word(fp: usize, offset: i32) -> *mut usize {
    fp.wrapping_add_signed(offset as isize) as *mut usize
}

#[inline]
fn read(fp: usize, offset: i32) -> usize {
    // SAFETY: `fp` comes from an anchor or a saved frame pointer of a stopped thread, and the offset from its layout.
    unsafe { word(fp, offset).read() }
}

/// The caller of the frame or stub whose frame pointer is `callee`.
#[inline]
pub(super) fn caller_of(callee: usize) -> Caller {
    let (fp, mut pc) = (read(callee, 0), read(callee, abi::RETURN_ADDRESS_OFFSET));
    let stubs = stubs();
    if pc == stubs.call_java_return as usize {
        return Caller::Runtime(fp);
    }
    if pc == stubs.deoptimize_on_return as usize {
        pc = read(fp, abi::ORIGINAL_PC_OFFSET);
    }
    Caller::Java(code_at(pc).map_or_else(|| entry_beyond_chunks(pc, fp, callee), |code| Frame { code, pc, fp, callee }))
}

/// On the stack, a continuation's entry takes the place of callers that are still in the heap.
#[cold]
fn entry_beyond_chunks(pc: usize, fp: usize, callee: usize) -> Frame {
    assert!(pc == stubs().return_to_chunk as usize, "the return address {pc:#x} is in no Java method");
    let pc = continuation::entry_pc();
    Frame { code: code_at(pc).expect("the code of an entry"), pc, fp, callee }
}

/// Whether the caller of the frame or stub at `callee` is in the heap.
#[inline]
pub(super) fn returns_to_chunk(callee: usize) -> bool {
    read(callee, abi::RETURN_ADDRESS_OFFSET) == stubs().return_to_chunk as usize
}

/// The entry of the innermost continuation, unless the runtime has called Java code since.
#[inline]
pub(super) fn innermost_entry(t: &Thread) -> Option<Frame> {
    let ends = [continuation::entry_pc(), stubs().return_to_chunk as usize, stubs().call_java_return as usize];
    let mut callee = t.words.anchor.load(Relaxed);
    while !ends.contains(&read(callee, abi::RETURN_ADDRESS_OFFSET)) {
        callee = read(callee, 0);
    }
    frames_down_to_runtime(callee).next()
}

/// The thread's frames in runs, each newest first. A run begins where Java code called the runtime.
pub fn runs_of_frames(t: &Thread) -> impl Iterator<Item = impl Iterator<Item = Frame>> {
    let anchors = t.exec.outer_anchors.iter().copied().chain([t.words.anchor.load(Relaxed)]);
    anchors.rev().filter(|&anchor| anchor != 0).map(frames_down_to_runtime)
}

/// The frames on the thread's stack, newest first. A continuation may have older ones in the heap.
pub fn frames(t: &Thread) -> impl Iterator<Item = Frame> + use<> {
    frames_above(t.words.anchor.load(Relaxed))
}

/// The frames that led to the one whose frame pointer is `callee`; none for zero.
pub(super) fn frames_above(mut callee: usize) -> impl Iterator<Item = Frame> {
    std::iter::from_fn(move || {
        while callee != 0 {
            match caller_of(callee) {
                Caller::Java(frame) => {
                    callee = frame.fp;
                    return Some(frame);
                }
                Caller::Runtime(fp) => callee = read(fp, abi::PREVIOUS_ANCHOR_OFFSET),
            }
        }
        None
    })
}

/// As [`frames_above`], but only as far as the first that the runtime called.
#[inline]
pub(super) fn frames_down_to_runtime(mut callee: usize) -> impl Iterator<Item = Frame> {
    std::iter::from_fn(move || {
        let Caller::Java(frame) = caller_of(callee) else { return None };
        callee = frame.fp;
        Some(frame)
    })
}

/// The method activations of the current thread, newest first. Those of a virtual thread end at its carrier's.
pub fn java_frames(t: &Thread) -> impl Iterator<Item = JavaFrame> + use<> {
    own_frames(t).flat_map(Frame::activations)
}

/// With those in the heap, and without those of a virtual thread's carrier. Nothing may collect meanwhile.
#[inline]
fn own_frames(t: &Thread) -> impl Iterator<Item = Frame> + use<> {
    let (mut on_stack, mut in_heap, mut is_at_carrier) = (frames(t), None::<OlderFrames>, false);
    std::iter::from_fn(move || {
        loop {
            if let Some(frame) = in_heap.as_mut().and_then(Iterator::next) {
                return Some(frame);
            }
            let frame = if is_at_carrier { None } else { on_stack.next() }?;
            if !frame.is_continuation_entry() {
                return Some(frame);
            }
            (in_heap, is_at_carrier) = (OlderFrames::of(&frame), frame.is_virtual_thread_entry());
        }
    })
}

/// As [`java_frames`], but faster. Stops when `visit` returns false.
#[inline]
pub fn visit_java_frames(t: &Thread, mut visit: impl FnMut(JavaFrame) -> bool) {
    own_frames(t).all(|frame| match frame.optimized_site() {
        None => visit(JavaFrame { method: frame.code.method, bci: frame.bci() }),
        Some(site) => site.scopes().map(JavaFrame::of_scope).all(&mut visit),
    });
}

impl JavaFrame {
    #[inline]
    fn of_scope(scope: metadata::Scope) -> Self {
        // SAFETY: metadata names methods by their cells.
        Self { method: unsafe { Method::at_cell(scope.method) }, bci: scope.bci }
    }
}

/// The frame that called the runtime.
#[inline]
pub(super) fn top_frame(t: &Thread) -> Frame {
    match caller_of(t.words.anchor.load(Relaxed)) {
        Caller::Java(frame) => frame,
        Caller::Runtime(_) => unreachable!("only Java frames call runtime entries"),
    }
}

impl Frame {
    /// The word at `offset` from the frame pointer of what this frame called.
    pub(crate) fn read_in_callee(&self, offset: i32) -> usize {
        read(self.callee, offset)
    }

    /// The address of the slot at `offset` from the frame pointer.
    #[inline]
    pub fn slot(&self, offset: i32) -> *mut usize {
        word(self.fp, offset)
    }

    #[inline]
    pub fn read(&self, offset: i32) -> u64 {
        read(self.fp, offset) as u64
    }

    #[inline]
    pub(super) fn write(&self, offset: i32, bits: u64) {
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
    pub fn optimized_site(&self) -> Option<metadata::Site<'static>> {
        let Tier::Optimized { metadata, .. } = &self.code.tier else { return None };
        Some(metadata.site(self.pc_offset()).unwrap_or_else(|| self.missing_site()))
    }

    #[inline]
    pub(super) fn baseline(&self) -> &'static BaselineCode {
        self.code.as_baseline().expect("a baseline frame")
    }

    #[inline]
    pub(super) fn site_index(&self) -> usize {
        let found = self.baseline().sites.binary_search_by_key(&self.pc_offset(), |site| site.offset);
        found.unwrap_or_else(|_| self.missing_site())
    }

    #[cold]
    fn missing_site(&self) -> ! {
        panic!("{} code of {} has no site at {:#x}", self.code.tier_name(), self.code.method, self.pc_offset())
    }

    #[inline]
    pub(super) fn baseline_site(&self) -> Site {
        self.baseline().sites[self.site_index()]
    }

    /// Of a baseline frame.
    #[inline]
    pub fn bci(&self) -> u32 {
        self.baseline_site().bci.into()
    }

    /// Of a baseline frame: the slot `count` below the top of its operand stack, where 1 is the top.
    pub(super) fn operand_from_top(&self, count: u16) -> u64 {
        self.read(self.baseline().frame.operand(self.baseline_site().depth - count))
    }

    /// The contents of a baseline frame, whose references are stale after the next safepoint.
    pub fn image(&self) -> super::FrameImage {
        let (layout, site) = (self.baseline().frame, self.baseline_site());
        let depth = if site.depth == Site::PROLOGUE { 0 } else { site.depth };
        super::FrameImage {
            method: self.code.method,
            bci: site.bci.into(),
            locals: (0..layout.locals).map(|local| self.read(BaselineFrame::local(local))).collect(),
            stack: (0..depth).map(|index| self.read(layout.operand(index))).collect(),
            locks: (0..self.monitors_held(site)).map(|index| self.read(layout.monitor(index))).collect(),
        }
    }

    #[inline]
    pub(super) fn monitors_held(&self, site: Site) -> u16 {
        let layout = self.baseline().frame;
        if layout.monitors == 0 || site.depth == Site::PROLOGUE { 0 } else { self.read(layout.monitor_count()) as u16 }
    }

    /// The methods that run in this frame, the innermost first.
    pub fn activations(self) -> impl Iterator<Item = JavaFrame> {
        let site = self.optimized_site();
        let own = site.is_none().then(|| JavaFrame { method: self.code.method, bci: self.bci() });
        let inlined = site.into_iter().flat_map(|site| site.scopes());
        own.into_iter().chain(inlined.map(JavaFrame::of_scope))
    }

    /// Whether the frame will be deoptimized when its call returns.
    pub fn is_invalidated(&self) -> bool {
        read(self.callee, abi::RETURN_ADDRESS_OFFSET) == stubs().deoptimize_on_return as usize
    }

    /// Has an optimized frame deoptimized when its call returns.
    pub fn invalidate(&self) {
        assert!(self.code.as_baseline().is_none(), "only optimized frames have a slot for their pc");
        self.write(abi::ORIGINAL_PC_OFFSET, self.pc as u64);
        // SAFETY: the callee's frame is live, and its thread is stopped.
        unsafe { word(self.callee, abi::RETURN_ADDRESS_OFFSET).write(stubs().deoptimize_on_return as usize) }
    }
}
