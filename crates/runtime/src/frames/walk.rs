//! Walks a thread's machine frames, from its anchor along the frame pointers. The thread is the current one, or
//! stopped.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi;

use crate::code::stubs;
use crate::frames::{ENTRY, Frame, read};
use crate::{Thread, code};

/// What called a frame.
pub(crate) enum Caller<'s> {
    Java(Frame<'s>),
    /// The frame pointer of the `call_java` stub.
    Runtime(usize),
}

/// The frame pointer of a frame or stub that stays where it is during `'s`, as do its callers.
#[derive(Clone, Copy)]
pub(crate) struct Callee<'s>(usize, PhantomData<Frame<'s>>);

impl<'s> Callee<'s> {
    /// # Safety
    /// `fp` must be such a frame pointer.
    #[inline]
    pub unsafe fn new(fp: usize) -> Self {
        Self(fp, PhantomData)
    }

    /// The stub through which the thread has called the runtime, if it has any Java frame.
    #[inline]
    pub fn anchor_of(t: &Thread<'s>) -> Option<Self> {
        Self::nonzero(t.words.anchor.load(Relaxed))
    }

    /// As [`Self::anchor_of`], inside a runtime entry.
    #[inline]
    pub fn entry_stub_of(t: &Thread<'s>) -> Self {
        Self::anchor_of(t).expect("only Java frames call runtime entries")
    }

    #[inline]
    fn nonzero(fp: usize) -> Option<Self> {
        (fp != 0).then_some(Self(fp, PhantomData))
    }

    #[inline]
    pub fn of(frame: &Frame<'s>) -> Self {
        Self(frame.fp, PhantomData)
    }

    #[inline]
    pub fn fp(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn caller(self) -> Caller<'s> {
        let (callee, stubs) = (self.0, stubs());
        let (fp, mut pc) = (read(callee, 0), read(callee, abi::RETURN_ADDRESS_OFFSET));
        if pc == stubs.call_java_return as usize {
            return Caller::Runtime(fp);
        }
        if pc == stubs.deoptimize_on_return as usize {
            pc = read(fp, abi::ORIGINAL_PC_OFFSET);
        }
        // SAFETY: the code has this frame.
        let code = unsafe { code::at(pc) };
        let (code, pc) = code.map_or_else(|| entry_beyond_chunks(pc), |code| (code, pc));
        Caller::Java(Frame { code, pc, fp, callee })
    }

    /// The frames that led here, newest first.
    pub fn all_callers(self) -> impl Iterator<Item = Frame<'s>> {
        callers_of(Some(self))
    }

    /// As [`Self::all_callers`], but only as far as the first that the runtime called.
    #[inline]
    pub fn callers_down_to_runtime(mut self) -> impl Iterator<Item = Frame<'s>> {
        std::iter::from_fn(move || {
            let Caller::Java(frame) = self.caller() else { return None };
            self = Self::of(&frame);
            Some(frame)
        })
    }
}

/// On the stack, a continuation's entry takes the place of callers that are still in the heap. Gives its code and pc.
#[inline(never)]
fn entry_beyond_chunks<'s>(pc: usize) -> (&'s code::CodeBlob, usize) {
    assert!(pc == stubs().return_to_chunk as usize, "the return address {pc:#x} is in no Java method");
    let pc = ENTRY.pc.load(Relaxed);
    // SAFETY: the code is that of a boot class.
    (unsafe { code::at(pc) }.expect("the code of an entry"), pc)
}

impl Frame<'_> {
    /// Of an entry: whether the frame that seems to be its callee has callers in the heap.
    #[inline]
    pub(crate) fn has_callees_in_heap(&self) -> bool {
        self.read_in_callee(abi::RETURN_ADDRESS_OFFSET) == stubs().return_to_chunk as usize
    }
}

fn callers_of(mut callee: Option<Callee<'_>>) -> impl Iterator<Item = Frame<'_>> {
    std::iter::from_fn(move || {
        loop {
            match callee?.caller() {
                Caller::Java(frame) => {
                    callee = Some(Callee::of(&frame));
                    return Some(frame);
                }
                Caller::Runtime(fp) => callee = Callee::nonzero(read(fp, abi::PREVIOUS_ANCHOR_OFFSET)),
            }
        }
    })
}

/// The frames on the thread's stack, newest first. A continuation may have older ones in the heap.
pub fn on_stack<'s>(t: &Thread<'s>) -> impl Iterator<Item = Frame<'s>> + use<'s> {
    callers_of(Callee::anchor_of(t))
}

/// The same in runs, each newest first. A run begins where Java code called the runtime.
pub fn runs_on_stack<'s>(t: &Thread<'s>) -> impl Iterator<Item = impl Iterator<Item = Frame<'s>>> {
    let anchors = t.execution.outer_anchors.iter().copied().chain([t.words.anchor.load(Relaxed)]);
    anchors.rev().filter_map(Callee::nonzero).map(Callee::callers_down_to_runtime)
}

/// The frame that called the runtime.
#[inline(always)]
pub(crate) fn top_frame<'s>(t: &Thread<'s>) -> Frame<'s> {
    match Callee::entry_stub_of(t).caller() {
        Caller::Java(frame) => frame,
        Caller::Runtime(_) => unreachable!("only Java frames call runtime entries"),
    }
}

/// The entry of the innermost continuation, unless the runtime has called Java code since.
#[inline(always)]
pub(crate) fn innermost_entry<'s>(t: &Thread<'s>) -> Option<Frame<'s>> {
    let ends = [ENTRY.pc.load(Relaxed), stubs().return_to_chunk as usize, stubs().call_java_return as usize];
    let mut callee = Callee::entry_stub_of(t);
    while !ends.contains(&read(callee.0, abi::RETURN_ADDRESS_OFFSET)) {
        callee.0 = read(callee.0, 0);
    }
    callee.callers_down_to_runtime().next()
}
