//! Stack traces: recorded compactly when a throwable is made, and spelled out only if someone asks.

use crate::class_roots;
use crate::frames::Frame;
use crate::thread::site_cache::SiteCache;
use model::Class;

use classfile::Name;
use layout::{LowId, Primitive, ShapeKind};
use model::{Method, field_offset, loaded_class};
use smallvec::SmallVec;

use crate::call_stack::CallStack;
use crate::frames::JavaFrame;
use crate::object::handle::Mirrored;
use crate::{Handle, JResult, Thread, frames, thread, vm};

const THROWABLE: &str = "java/lang/Throwable";

/// A throwable's `backtrace` is a `long[]` with one of these for each frame: a method's id, the number of its class's
/// version, and a bytecode index. If some of their classes can be unloaded, it is an `Object[]` of that array and then
/// their mirrors. The same goes for later versions and their tokens.
#[derive(Clone, Copy)]
struct PackedFrame(u64);

impl PackedFrame {
    /// Set in the first frame if the throwable was made in a hidden frame above it.
    const BELOW_HIDDEN: u64 = 1 << 31;

    const BCI_BITS: u32 = 16;

    fn new(frame: JavaFrame) -> Self {
        let body = u64::from(frame.body.version().number()) << Self::BCI_BITS;
        Self(u64::from(frame.method().id().0) << 32 | body | u64::from(frame.bci as u16))
    }

    /// # Safety
    /// Something must keep its class loaded during `'a`.
    unsafe fn method<'a>(self) -> &'a Method {
        // SAFETY: the caller's promise.
        unsafe { Method::at(LowId((self.0 >> 32) as u32)) }
    }

    fn unpack<'a>(self, _backtrace: Handle<'a>) -> JavaFrame<'a> {
        // SAFETY: only `fill_in` writes backtraces, which keep their classes. The library hides the field from
        // reflection.
        let method = unsafe { self.method() };
        let number = (self.0 >> Self::BCI_BITS) as u16 & model::later::MAX_NUMBER;
        let body = method.class().version_numbered(number).expect("a backtrace keeps its versions").body_of(method);
        JavaFrame { body, bci: (self.0 as u16).into() }
    }
}

#[inline]
pub fn is_shown(frame: &JavaFrame) -> bool {
    !frame.method().is_hidden() || vm().options.show_hidden_frames
}

fn depth_limit() -> usize {
    match vm().options.max_java_stack_trace_depth as usize {
        0 => usize::MAX,
        limit => limit,
    }
}

fn shown_frames<'s>(t: &Thread<'s>, stack: &CallStack) -> Vec<JavaFrame<'s>> {
    stack.activations().filter(is_shown).take(depth_limit()).map(|frame| frame.held_by(t)).collect()
}

/// The frames of each `java.lang.Thread`, all at one moment; `None` for one that is not running.
pub fn capture_threads<'s>(t: &mut Thread<'s>, objects: &[Handle]) -> Vec<Option<Vec<JavaFrame<'s>>>> {
    thread::at_safepoint(t, |stopped| {
        objects.iter().map(|&object| Some(shown_frames(stopped.caller, &CallStack::of(stopped, object)?))).collect()
    })
}

/// The same for one.
pub fn capture_thread<'s>(t: &mut Thread<'s>, object: Handle) -> Option<Vec<JavaFrame<'s>>> {
    CallStack::inspect(t, object, |t, stack| shown_frames(t, stack))
}

/// Stands for a frame that is not shown, among those that a thread remembers.
const HIDDEN: u64 = 0;
const MAKERS: &[Name] = &[Name::new("fillInStackTrace"), Name::INIT];

struct Recorder<'s> {
    /// Of the throwable.
    class: &'s Class,
    /// The names of its own methods that may still come first.
    to_skip: &'static [Name<'static>],
    packed: SmallVec<[u64; 128]>,
    parts: Vec<Handle<'s>>,
    mark: u64,
    limit: usize,
}

impl<'s> Recorder<'s> {
    fn new(class: &'s Class) -> Self {
        Self { class, to_skip: MAKERS, packed: SmallVec::new(), parts: Vec::new(), mark: 0, limit: depth_limit() }
    }

    /// Returns whether there is room for more.
    #[inline]
    fn add_frame(&mut self, t: &Thread<'s>, frame: Frame<'s>, sites: &mut SiteCache<u64>) -> bool {
        // A hidden class's own constructors are skipped too, which takes more than `HIDDEN` says.
        let is_plain = |frame: JavaFrame| match is_shown(&frame) {
            true => !frame.class().is_unloadable() && frame.body.version().later.is_none(),
            false => !MAKERS.contains(&frame.method().name()),
        };
        let pack = |all: &mut Vec<u64>| {
            let bits = |frame: JavaFrame| if is_shown(&frame) { PackedFrame::new(frame).0 } else { HIDDEN };
            all.extend(frame.activations().map(bits));
            frame.activations().all(is_plain)
        };
        match sites.get(frame.pc, pack) {
            Some(known) => known.iter().all(|&bits| {
                // SAFETY: the frame keeps its methods.
                let is_skipped = self.skips(|| (bits != HIDDEN).then(|| unsafe { PackedFrame(bits).method() }));
                is_skipped || self.add(bits)
            }),
            None => frame.activations().all(|frame| self.add_activation(t, frame)),
        }
    }

    fn add_activation(&mut self, t: &Thread<'s>, frame: JavaFrame<'s>) -> bool {
        if self.skips(|| Some(frame.method())) {
            return true;
        } else if !is_shown(&frame) {
            return self.add(HIDDEN);
        }
        self.parts.extend(frame.class().is_unloadable().then(|| frame.class().mirror()));
        self.parts.extend(class_roots::token_of(t, frame.body.version()));
        self.add(PackedFrame::new(frame).0)
    }

    #[inline]
    fn skips(&mut self, method: impl Fn() -> Option<&'s Method>) -> bool {
        while let [name, rest @ ..] = self.to_skip {
            if method().is_some_and(|method| method.name() == *name && self.class.is_subtype_of(method.class())) {
                return true;
            }
            self.to_skip = rest;
        }
        false
    }

    #[inline]
    fn add(&mut self, bits: u64) -> bool {
        if bits != HIDDEN {
            self.packed.push(bits | std::mem::take(&mut self.mark));
        } else if self.packed.is_empty() {
            self.mark = PackedFrame::BELOW_HIDDEN;
        }
        self.packed.len() < self.limit
    }
}

/// Records the current stack in `throwable`, less the frames that are making it.
pub fn fill_in(t: &mut Thread, throwable: Handle) -> JResult<()> {
    if !vm().options.stack_trace_in_throwable {
        return Ok(());
    }
    let mut sites = std::mem::take(&mut t.execution.traced_sites);
    let mut recorder = Recorder::new(t.hold(throwable.class()));
    frames::machine_frames(t, vm().options.show_carrier_frames).all(|frame| recorder.add_frame(t, frame, &mut sites));
    t.execution.traced_sites = sites;
    let Recorder { packed, parts, .. } = &mut recorder;
    let mut backtrace = t.new_primitive_array(Primitive::Long, packed)?;
    if !parts.is_empty() {
        parts.dedup_by(|mirror, earlier| mirror.is_same(*earlier));
        parts.insert(0, backtrace);
        backtrace = t.new_object_array(loaded_class!("java/lang/Object"), parts)?;
    }
    t.set_ref(throwable, field_offset!(THROWABLE, "backtrace"), backtrace);
    throwable.set(field_offset!(THROWABLE, "depth"), packed.len() as i32);
    Ok(())
}

fn packed_frames<'t>(t: &'t Thread, backtrace: Handle) -> &'t [u64] {
    let is_wrapped = backtrace.hub().shape.kind == ShapeKind::ReferenceArray;
    t.elements(is_wrapped.then(|| t.get_element(backtrace, 0)).flatten().unwrap_or(backtrace))
}

/// The frames in the `backtrace` field of a throwable.
pub fn recorded_frames<'a>(t: &Thread, backtrace: Handle<'a>) -> Vec<JavaFrame<'a>> {
    packed_frames(t, backtrace).iter().map(|&bits| PackedFrame(bits).unpack(backtrace)).collect()
}

/// Says what was null, for a `NullPointerException` that an instruction threw.
pub fn null_pointer_message(t: &Thread, exception: Handle) -> Option<String> {
    let backtrace = t.get_ref(exception, field_offset!(THROWABLE, "backtrace"))?;
    let top = *packed_frames(t, backtrace).first()?;
    if top & PackedFrame::BELOW_HIDDEN != 0 || !vm().options.shows_code_details() {
        return None;
    }
    let JavaFrame { body, bci } = PackedFrame(top).unpack(backtrace);
    classfile::null_pointer_message(body.version().file(), body.info(), body.code()?.original_bci(bci))
}
