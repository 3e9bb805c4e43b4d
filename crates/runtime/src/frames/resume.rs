//! Prepares the ways in which a runtime entry continues Java code elsewhere than after its call.

use crate::{IntoBits, Value};

use codegen::abi::{self, ArgumentRegisters, BaselineFrame, Entry, Resume, SLOT_SIZE};
use codegen::baseline::Site;
use layout::Bits;
use model::{Method, MethodBody};

use crate::code::stubs;
use crate::frames::Frame;
use crate::frames::arguments::Placed;
use crate::{Thread, code};

/// Proof that the thread has a resume record. Nothing may collect between making one and returning it to the stub.
#[must_use]
pub struct Jump(());

/// The contents of a baseline frame, as bits and current addresses. Dead slots may hold anything.
#[derive(Clone, Debug)]
pub struct FrameImage<'s> {
    pub body: &'s MethodBody,
    pub bci: u32,
    pub locals: Vec<Bits>,
    /// Bottom first. For a call in progress, without its arguments.
    pub stack: Vec<Bits>,
    /// The objects that it has locked, oldest first.
    pub locks: Vec<Bits>,
}

/// How the innermost rebuilt frame goes on. All others are in the middle of their calls.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// With the instruction at its bytecode index. A synchronized method that holds no lock yet takes it first.
    Before,
    /// After its call, which returned these bits.
    AfterCall(Bits),
    /// By throwing the thread's pending exception from the instruction.
    Throw,
}

impl<'s> Frame<'s> {
    /// The contents of a baseline frame, whose references are stale after the next safepoint.
    pub fn image(&self) -> FrameImage<'s> {
        let (layout, site) = (self.baseline().frame, self.baseline_site());
        let depth = if site.depth == Site::PROLOGUE { 0 } else { site.depth };
        FrameImage {
            body: self.code.body(),
            bci: site.bci.into(),
            locals: (0..layout.locals).map(|local| self.read(BaselineFrame::local(local))).collect(),
            stack: (0..depth).map(|index| self.read(layout.operand(index))).collect(),
            locks: (0..self.monitors_held(site)).map(|index| self.read(layout.monitor(index))).collect(),
        }
    }
}

impl FrameImage<'_> {
    pub fn push_operands(&mut self, operands: &[Value]) {
        for &operand in operands {
            self.stack.push(operand.into_bits());
            self.stack.extend(matches!(operand, Value::Long(_) | Value::Double(_)).then_some(Bits(0)));
        }
    }
}

impl Thread<'_> {
    /// Continues at `resume`, with `self.execution.new_frames` copied to its stack pointer if `with_frames` is set.
    #[inline]
    pub(crate) fn jump(&mut self, resume: Resume, with_frames: bool) -> Jump {
        let frames = if with_frames { &self.execution.new_frames[..] } else { &[] };
        self.jump_as_given(Resume { frames: frames.as_ptr().expose_provenance(), frame_words: frames.len(), ..resume })
    }

    /// For frames that lie elsewhere, even in the heap.
    #[inline]
    pub(crate) fn jump_as_given(&mut self, resume: Resume) -> Jump {
        self.execution.resume = resume;
        Jump(())
    }

    /// For a native of the VM: its result is ignored if there is a jump.
    #[inline]
    pub fn leave_native_by(&mut self, jump: Option<Jump>) {
        self.execution.has_native_jump = jump.is_some();
    }

    #[inline]
    pub(crate) fn take_native_jump(&mut self) -> Option<Jump> {
        std::mem::take(&mut self.execution.has_native_jump).then_some(Jump(()))
    }
}

/// Replaces `frame`, and all newer ones, with baseline frames. `images` starts with the outermost. Reaches no
/// safepoint. Each body must have its resumable code.
pub fn rebuild_frames(t: &mut Thread, frame: &Frame, images: &[FrameImage], start: Start) -> Jump {
    // Words are gathered from the highest address down, starting just below the frame pointer.
    let mut words = std::mem::take(&mut t.execution.new_frames);
    words.clear();
    let address_after = |words: &[u64]| frame.fp - size_of_val(words);
    let mut resume = Resume::default();
    for (index, image) in images.iter().enumerate() {
        if index != 0 {
            words.extend([resume.pc as u64, resume.fp as u64]);
        }
        resume.fp = address_after(&words);
        let start_of_code = image.body.activity().resumable.get().expect("resumable code").get();
        // SAFETY: baseline code lasts as long as its body.
        let blob = unsafe { code::at(start_of_code) }.expect("installed code");
        let code = blob.as_baseline().expect("baseline code");
        write_slots(&mut words, code.frame, image);
        let found = code.resume_points.binary_search_by_key(&image.bci, |point| point.bci);
        let point = code.resume_points[found.expect("a reachable instruction")];
        let is_unlocked = image.body.method().is_synchronized() && image.locks.is_empty() && image.bci == 0;
        let offset = match (index + 1 == images.len()).then_some(start) {
            Some(Start::Before) if is_unlocked => code.before_lock,
            Some(Start::Before | Start::Throw) => point.before,
            Some(Start::AfterCall(_)) | None => point.after_call,
        };
        assert_ne!(offset, 0, "no call is at index {} of {}", image.bci, image.body);
        resume.pc = blob.start + offset as usize;
    }
    match start {
        Start::Before => {}
        Start::AfterCall(result) => resume.result = result.0,
        Start::Throw => {
            words.push(resume.pc as u64);
            resume.pc = stubs().entry(Entry::Throw) as usize;
            resume.argument = t.take_exception_bits().0;
        }
    }
    resume.sp = address_after(&words);
    words.reverse();
    t.execution.new_frames = words;
    t.jump(resume, true)
}

fn write_slots(words: &mut Vec<u64>, layout: BaselineFrame, image: &FrameImage) {
    let base = words.len();
    words.resize(base + (layout.size() / SLOT_SIZE as u32) as usize, 0);
    let mut fill = |first: i32, capacity: u16, values: &[Bits]| {
        assert!(values.len() <= capacity.into(), "the state does not fit a frame of {}", image.body);
        let slots = &mut words[base + (-first / SLOT_SIZE - 1) as usize..];
        slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.0);
    };
    fill(BaselineFrame::local(0), layout.locals, &image.locals);
    fill(layout.operand(0), layout.operands, &image.stack);
    if layout.monitors != 0 {
        fill(layout.monitor_count(), 1, &[Bits(image.locks.len() as u64)]);
        fill(layout.monitor(0), layout.monitors, &image.locks);
    }
}

/// Drops `frame`, and enters `pc` as if the frame's caller had called it with one integer argument.
/// Locks stay held. `argument` must not point into the stack.
pub fn enter_replacing(t: &mut Thread, frame: &Frame, pc: usize, Bits(argument): Bits) -> Jump {
    let (sp, fp) = (frame.slot(abi::RETURN_ADDRESS_OFFSET).addr(), frame.read(0).0 as usize);
    t.jump(Resume { pc, sp, fp, argument, result: frame.method().id().0.into(), ..Resume::default() }, false)
}

/// Drops `frame`, as if it had returned `result`. Locks stay held.
#[inline]
pub(crate) fn return_from(t: &mut Thread, frame: &Frame, Bits(result): Bits) -> Jump {
    let (pc, fp) = (frame.read(abi::RETURN_ADDRESS_OFFSET).0 as usize, frame.read(0).0 as usize);
    t.jump(Resume { pc, sp: frame.slot(abi::STACK_ARGUMENTS_OFFSET).addr(), fp, result, ..Resume::default() }, false)
}

/// Drops a baseline frame that is still in its prologue, and calls its method again through the cell.
pub(crate) fn call_again(t: &mut Thread, frame: &Frame) -> Jump {
    let method = frame.method();
    let argument =
        |(kind, local): (classfile::Kind, u16)| (kind.is_floating(), frame.read(BaselineFrame::local(local)));
    let placed = Placed::new(method.parameter_locals().map(argument));
    for (index, &bits) in (0..).zip(&placed.stack) {
        frame.write(abi::STACK_ARGUMENTS_OFFSET + SLOT_SIZE * index, Bits(bits));
    }
    call_in_place_of(t, frame.fp, method, &placed.registers)
}

/// Drops the frame or stub at `fp` and all newer ones, and has its caller call `method` instead.
pub(crate) fn call_in_place_of(t: &mut Thread, fp: usize, method: &Method, arguments: &ArgumentRegisters) -> Jump {
    t.execution.new_frames.clear();
    t.execution.new_frames.extend(arguments.ints.iter().chain(&arguments.floats));
    let (pc, sp) = (stubs().call_again as usize, fp - size_of::<ArgumentRegisters>());
    t.jump(Resume { pc, sp, fp, result: method.id().0.into(), ..Resume::default() }, true)
}
