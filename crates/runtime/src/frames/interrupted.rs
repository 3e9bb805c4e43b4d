//! Walks the stack of a thread that a signal has interrupted at any instruction.
//!
//! The walk takes no lock and allocates nothing. It trusts no register: each frame pointer must lie in the thread's
//! stack, above the one before, and each return address must be a site. A chain that fails that is reported as lost.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{ORIGINAL_PC_OFFSET, PREVIOUS_ANCHOR_OFFSET, RETURN_ADDRESS_OFFSET, SLOT_SIZE};
use codegen::target::context;

use crate::code::{CodeBlob, Tier, stubs};
use crate::frames::frozen::OlderFrames;
use crate::frames::{ENTRY, Frame, JavaFrame, read};
use crate::{Thread, code};

pub type Registers = [u64; context::NAMES.len()];

/// # Safety
/// `state` must be a `ucontext_t` that lasts for `'a`, such as the last argument of a signal handler.
pub unsafe fn registers_in<'a>(state: *mut c_void) -> &'a mut Registers {
    // SAFETY: the caller's promise.
    unsafe { &mut *state.byte_add(context::OFFSET).cast() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameKind {
    Baseline,
    Optimized,
    /// Into the next older frame that is not.
    Inlined,
    Native,
}

#[derive(Clone, Copy, Debug)]
pub struct SampledFrame<'a> {
    pub frame: JavaFrame<'a>,
    pub kind: FrameKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkEnd {
    /// At the thread's oldest frame. It may have had none.
    Complete,
    /// There are older frames, which were not wanted or not in reach.
    Truncated,
    /// The thread was between two frames. What was visited means nothing.
    Lost,
}

/// Visits the calling thread's activations, newest first, until `visit` returns false. Those of a virtual thread end at
/// its carrier's.
///
/// # Safety
/// `t` must be the calling thread, and `registers` those that a signal handler which is still running has interrupted.
/// The frames last until it returns, or for as long as no safepoint can come.
pub unsafe fn walk_interrupted<'a>(
    t: &'a Thread,
    registers: &Registers,
    visit: impl FnMut(SampledFrame<'a>) -> bool,
) -> WalkEnd {
    if t.words.anchor.load(Relaxed) != 0 {
        // The runtime may be moving a continuation's frames, or another thread collecting them.
        return walk_from_anchor(t, false, visit);
    }
    if t.execution.outer_anchors.is_empty() {
        return WalkEnd::Complete;
    }
    // From here on the thread is running Java code, so no safepoint is in progress and no code is being freed.
    let is_in_kernel = !code::contains(registers[context::PC] as usize);
    let Some(registers) = (if is_in_kernel { generated_caller(registers) } else { Some(*registers) }) else {
        return WalkEnd::Lost;
    };
    let [pc, fp, sp] = [context::PC, context::FRAME_POINTER, context::STACK_POINTER].map(|it| registers[it] as usize);
    if !t.stack_range().contains(&sp) {
        return WalkEnd::Lost;
    }
    // A stub may be switching frames.
    let reads_heap = !code::stub_addresses().contains(&pc);
    let mut walk = Walk { t, stack: sp..t.stack_range().end, reads_heap, visit, is_at_top: true };
    let newest = Place { pc: pc - usize::from(is_in_kernel), fp };
    match walk.caller_of_frameless(&registers).filter(|_| !is_in_kernel) {
        // SAFETY: no code is being freed.
        Some(_) if unsafe { code::at(pc) }.is_some_and(|code| !walk.visit_between_sites(code, pc)) => {
            Some(WalkEnd::Truncated)
        }
        Some(caller) => walk.run(Place { pc: caller, fp }, false),
        None => walk.run(newest, true),
    }
    .unwrap_or(WalkEnd::Lost)
}

/// The same for a thread that is stopped outside the VM.
pub(crate) fn walk_resting<'a>(t: &'a Thread, visit: impl FnMut(SampledFrame<'a>) -> bool) -> WalkEnd {
    walk_from_anchor(t, true, visit)
}

fn walk_from_anchor<'a>(t: &'a Thread, reads_heap: bool, visit: impl FnMut(SampledFrame<'a>) -> bool) -> WalkEnd {
    let anchor = t.words.anchor.load(Relaxed);
    if anchor == 0 {
        return WalkEnd::Complete;
    }
    let mut walk = Walk { t, stack: anchor..t.stack_range().end, reads_heap, visit, is_at_top: true };
    walk.caller_of(anchor).and_then(|caller| walk.run(caller, false)).unwrap_or(WalkEnd::Lost)
}

/// A frame, and where it is in its code.
#[derive(Clone, Copy)]
struct Place {
    pc: usize,
    fp: usize,
}

struct Walk<'a, 's, V> {
    t: &'a Thread<'s>,
    /// The part that is in use.
    stack: Range<usize>,
    reads_heap: bool,
    visit: V,
    /// It has passed no Java frame yet. Only the newest may be elsewhere than at a site.
    is_at_top: bool,
}

impl<'a, V: FnMut(SampledFrame<'a>) -> bool> Walk<'a, '_, V> {
    fn read(&self, fp: usize, offset: i32) -> Option<usize> {
        let address = fp.checked_add_signed(offset as isize)?;
        (self.stack.contains(&address) && address.is_multiple_of(SLOT_SIZE as usize)).then(|| read(fp, offset))
    }

    fn caller_of(&self, fp: usize) -> Option<Place> {
        let caller = Place { pc: self.read(fp, RETURN_ADDRESS_OFFSET)?, fp: self.read(fp, 0)? };
        (caller.fp > fp).then_some(caller)
    }

    /// The return address, if the interrupted code has no frame: it needs none, or is in its prologue or epilogue.
    fn caller_of_frameless(&self, registers: &Registers) -> Option<usize> {
        // SAFETY: the pc is in the code space.
        let candidate = unsafe { context::unsaved_return_address(registers, |address| self.read(address, 0)) }?;
        let (pc, fp) = (registers[context::PC] as usize, registers[context::FRAME_POINTER] as usize);
        // SAFETY: no code is being freed.
        let (caller, own) = unsafe { (code::at(candidate), code::at(pc)) };
        let stubs = stubs();
        let markers = [stubs.call_java_return, stubs.deoptimize_on_return, stubs.return_to_chunk];
        let is_return_address = caller.is_some() || markers.iter().any(|&marker| marker as usize == candidate);
        // A link register keeps the frame's own return address until its first call, and then that call's.
        let is_left_over = context::HAS_LINK_REGISTER
            && (self.read(fp, RETURN_ADDRESS_OFFSET) == Some(candidate)
                || caller.zip(own).is_some_and(|(caller, own)| std::ptr::eq(caller, own)));
        (is_return_address && !is_left_over).then_some(candidate)
    }

    /// `None` if the chain is broken. Unless `is_running`, the pc is a return address.
    fn run(&mut self, mut place: Place, mut is_running: bool) -> Option<WalkEnd> {
        let stubs = stubs();
        loop {
            let Place { mut pc, fp } = place;
            if pc == stubs.call_java_return as usize {
                place = match self.read(fp, PREVIOUS_ANCHOR_OFFSET)? {
                    0 => return Some(WalkEnd::Complete),
                    anchor => self.caller_of(Some(anchor).filter(|&anchor| anchor > fp)?)?,
                };
                is_running = false;
                continue;
            }
            let has_callees_in_heap = pc == stubs.return_to_chunk as usize;
            if has_callees_in_heap {
                pc = ENTRY.pc.load(Relaxed);
            } else if pc == stubs.deoptimize_on_return as usize {
                (pc, is_running) = (self.read(fp, ORIGINAL_PC_OFFSET)?, false);
            }
            // SAFETY: the chain from an anchor is whole, so its code has frames. Otherwise no code is being freed.
            match unsafe { code::at(pc) } {
                Some(code) => {
                    let frame = Frame { code, pc, fp, callee: 0 };
                    let end = if frame.is_continuation_entry() {
                        self.pass_entry(&frame, has_callees_in_heap)?
                    } else {
                        (!self.visit_frame(frame, is_running)?).then_some(WalkEnd::Truncated)
                    };
                    if end.is_some() {
                        return end;
                    }
                }
                None if self.is_at_top && code::contains(pc) => {}
                None => return None,
            }
            (place, is_running) = (self.caller_of(fp)?, false);
        }
    }

    /// Says how the walk ends, if it does so at this entry of a continuation.
    fn pass_entry(&mut self, entry: &Frame<'a>, has_callees_in_heap: bool) -> Option<Option<WalkEnd>> {
        // In its prologue, the frame has no locals yet.
        self.read(entry.base(), 0)?;
        if has_callees_in_heap {
            if !self.reads_heap {
                return Some(Some(WalkEnd::Truncated));
            }
            for frame in OlderFrames::behind(self.t, entry).into_iter().flatten() {
                if !self.visit_frame(frame, false)? {
                    return Some(Some(WalkEnd::Truncated));
                }
            }
        }
        Some(entry.is_virtual_thread_entry().then_some(WalkEnd::Complete))
    }

    /// Says whether more frames are wanted.
    fn visit_frame(&mut self, frame: Frame<'a>, is_running: bool) -> Option<bool> {
        if !is_running && frame.is_at_site() {
            self.is_at_top = false;
            return Some(self.visit_activations(frame.code, frame.activations()));
        }
        // A call of a kernel or a helper has no site.
        self.is_at_top.then(|| self.visit_between_sites(frame.code, frame.pc - usize::from(!is_running)))
    }

    fn visit_between_sites(&mut self, code: &'a CodeBlob, pc: usize) -> bool {
        self.is_at_top = false;
        self.visit_activations(code, code.activations_at(pc))
    }

    fn visit_activations(&mut self, code: &CodeBlob, activations: impl Iterator<Item = JavaFrame<'a>>) -> bool {
        let mut activations = activations.peekable();
        while let Some(frame) = activations.next() {
            let kind = match code.tier {
                _ if frame.body.code().is_none() => FrameKind::Native,
                Tier::Baseline(_) => FrameKind::Baseline,
                Tier::Optimized(_) if activations.peek().is_some() => FrameKind::Inlined,
                Tier::Optimized(_) => FrameKind::Optimized,
            };
            if !(self.visit)(SampledFrame { frame, kind }) {
                return false;
            }
        }
        true
    }
}

impl Frame<'_> {
    fn is_at_site(&self) -> bool {
        match &self.code.tier {
            Tier::Baseline(code) => code.sites.binary_search_by_key(&self.pc_offset(), |site| site.offset).is_ok(),
            Tier::Optimized(code) => code.metadata.site(self.pc_offset()).is_some(),
        }
    }
}

// The unwinder that Rust's panics use.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, &mut Registers) -> c_int, data: &mut Registers) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> u64;
    fn _Unwind_GetCFA(frame: *mut c_void) -> u64;
    fn _Unwind_GetGR(frame: *mut c_void, register: c_int) -> u64;
}

/// The registers as they will be when the interrupted Rust or C code returns to generated code.
pub(crate) fn generated_caller(interrupted: &Registers) -> Option<Registers> {
    const GO_ON: c_int = 0;
    const STOP: c_int = 4;

    extern "C" fn visit(frame: *mut c_void, registers: &mut Registers) -> c_int {
        // SAFETY: the frame is the unwinder's. Beyond a signal's frame, it knows where every register is.
        unsafe {
            if !code::contains(_Unwind_GetIP(frame) as usize) {
                return GO_ON;
            }
            registers[context::PC] = _Unwind_GetIP(frame);
            registers[context::STACK_POINTER] = _Unwind_GetCFA(frame);
            for (index, number) in context::PRESERVED_BY_C {
                registers[index] = _Unwind_GetGR(frame, number);
            }
        }
        STOP
    }

    let mut registers = *interrupted;
    // SAFETY: `visit` takes the data that is passed.
    unsafe { _Unwind_Backtrace(visit, &mut registers) };
    (registers[context::PC] != interrupted[context::PC]).then_some(registers)
}
