//! Stack traces: recorded compactly when a throwable is made, and spelled out only if someone asks.

mod callers;
mod elements;
pub mod scoped_values;
pub mod walker;

pub use callers::{caller_class, latest_user_defined_loader};
pub use elements::{describe, element_array};

use classfile::Name;
use layout::{Primitive, ShapeKind};
use smallvec::SmallVec;

use crate::exec::{self, JavaFrame};
use crate::threads::CallStack;
use crate::{Handle, JResult, Method, Thread, field_offset, loaded_class, threads, vm};

const THROWABLE: &str = "java/lang/Throwable";

/// A throwable's `backtrace` is a `long[]` with one of these for each frame: a method's cell above a bytecode index.
/// If some of their classes can be unloaded, it is an `Object[]` of that array and then their mirrors.
#[derive(Clone, Copy)]
struct PackedFrame(u64);

impl PackedFrame {
    /// Set in the first frame if the throwable was made in a hidden frame above it.
    const BELOW_HIDDEN: u64 = 1 << 31;

    fn new(frame: JavaFrame) -> Self {
        Self(u64::from(frame.method.cell_address()) << 32 | u64::from(frame.bci) & (Self::BELOW_HIDDEN - 1))
    }

    fn unpack(self) -> JavaFrame {
        // SAFETY: only `fill_in` writes backtraces, and the library keeps the field from reflection.
        let method = unsafe { Method::at_cell((self.0 >> 32) as u32) };
        JavaFrame { method, bci: (self.0 & (Self::BELOW_HIDDEN - 1)) as u32 }
    }
}

#[inline]
fn is_shown(frame: &JavaFrame) -> bool {
    !frame.method.is_hidden() || vm().options.show_hidden_frames
}

fn depth_limit() -> usize {
    match vm().options.max_java_stack_trace_depth as usize {
        0 => usize::MAX,
        limit => limit,
    }
}

/// The frames of each `java.lang.Thread`, all at one moment; `None` for one that is not running.
pub fn capture_threads(t: &mut Thread, objects: &[Handle]) -> Vec<Option<Vec<JavaFrame>>> {
    threads::at_safepoint(t, |all| {
        let shown = |stack: CallStack| stack.activations().filter(is_shown).take(depth_limit()).collect::<Vec<_>>();
        let traces: Vec<_> = objects.iter().map(|&object| CallStack::of(all, object).map(shown)).collect();
        traces.iter().flatten().flatten().for_each(|frame| frame.method.class.hold(all[0]));
        traces
    })
}

/// Records the current stack in `throwable`, less the frames that are making it.
pub fn fill_in(t: &mut Thread, throwable: Handle) -> JResult<()> {
    if !vm().options.stack_trace_in_throwable {
        return Ok(());
    }
    let class = throwable.class();
    let is_own = |frame: &JavaFrame, name: Name| frame.method.name == name && class.is_subtype_of(frame.method.class);
    let mut to_skip: &[Name] = &[Name::new("fillInStackTrace"), Name::INIT];
    let (mut packed, mut parts) = (SmallVec::<[u64; 128]>::new(), Vec::new());
    let (limit, mut mark) = (depth_limit(), 0);
    exec::visit_java_frames(t, |frame| {
        while let [name, rest @ ..] = to_skip {
            if is_own(&frame, *name) {
                return true;
            }
            to_skip = rest;
        }
        if is_shown(&frame) {
            packed.push(PackedFrame::new(frame).0 | std::mem::take(&mut mark));
            if frame.method.class.is_unloadable() {
                parts.push(frame.method.class.mirror());
            }
        } else if packed.is_empty() {
            mark = PackedFrame::BELOW_HIDDEN;
        }
        packed.len() < limit
    });
    let mut backtrace = t.new_primitive_array(Primitive::Long, &packed)?;
    if !parts.is_empty() {
        parts.dedup_by_key(|mirror| mirror.address());
        parts.insert(0, backtrace);
        backtrace = t.new_object_array(loaded_class!("java/lang/Object"), &parts)?;
    }
    t.set_ref(throwable, field_offset!(THROWABLE, "backtrace"), backtrace);
    throwable.set(field_offset!(THROWABLE, "depth"), packed.len() as i32);
    Ok(())
}

fn packed_frames(t: &Thread, backtrace: Handle) -> &[u64] {
    let is_wrapped = backtrace.hub().shape.kind == ShapeKind::ReferenceArray;
    t.elements(is_wrapped.then(|| t.get_element(backtrace, 0)).flatten().unwrap_or(backtrace))
}

/// The frames in the `backtrace` field of a throwable.
pub fn recorded_frames(t: &Thread, backtrace: Handle) -> Vec<JavaFrame> {
    packed_frames(t, backtrace).iter().map(|&bits| PackedFrame(bits).unpack()).collect()
}

/// Says what was null, for a `NullPointerException` that an instruction threw.
pub fn null_pointer_message(t: &Thread, exception: Handle) -> Option<String> {
    let backtrace = t.get_ref(exception, field_offset!(THROWABLE, "backtrace"))?;
    let top = *packed_frames(t, backtrace).first()?;
    if top & PackedFrame::BELOW_HIDDEN != 0 || !vm().options.shows_code_details() {
        return None;
    }
    let JavaFrame { method, bci } = PackedFrame(top).unpack();
    classfile::null_pointer_message(method.class.file, method.info, method.code()?.original_bci(bci))
}
