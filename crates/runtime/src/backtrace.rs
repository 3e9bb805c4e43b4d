//! Stack traces: recorded compactly when a throwable is made, and spelled out only if someone asks.

use crate::class_roots;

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

    fn unpack<'a>(self, _backtrace: Handle<'a>) -> JavaFrame<'a> {
        // SAFETY: only `fill_in` writes backtraces, which keep their classes. The library hides the field from
        // reflection.
        let method = unsafe { Method::at(LowId((self.0 >> 32) as u32)) };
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

/// Records the current stack in `throwable`, less the frames that are making it.
pub fn fill_in(t: &mut Thread, throwable: Handle) -> JResult<()> {
    if !vm().options.stack_trace_in_throwable {
        return Ok(());
    }
    let class = throwable.class();
    let is_own = |frame: &JavaFrame, name: Name| frame.method().name() == name && class.is_subtype_of(frame.class());
    let mut to_skip: &[Name] = &[Name::new("fillInStackTrace"), Name::INIT];
    let (mut packed, mut parts) = (SmallVec::<[u64; 128]>::new(), Vec::new());
    let (limit, mut mark) = (depth_limit(), 0);
    frames::visit_java_frames(t, vm().options.show_carrier_frames, |frame| {
        while let [name, rest @ ..] = to_skip {
            if is_own(&frame, *name) {
                return true;
            }
            to_skip = rest;
        }
        if is_shown(&frame) {
            packed.push(PackedFrame::new(frame).0 | std::mem::take(&mut mark));
            if frame.class().is_unloadable() {
                parts.push(frame.class().mirror());
            }
            parts.extend(class_roots::token_of(t, frame.body.version()));
        } else if packed.is_empty() {
            mark = PackedFrame::BELOW_HIDDEN;
        }
        packed.len() < limit
    });
    let mut backtrace = t.new_primitive_array(Primitive::Long, &packed)?;
    if !parts.is_empty() {
        parts.dedup_by(|mirror, earlier| mirror.is_same(*earlier));
        parts.insert(0, backtrace);
        backtrace = t.new_object_array(loaded_class!("java/lang/Object"), &parts)?;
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
