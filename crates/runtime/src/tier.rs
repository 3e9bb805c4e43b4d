//! What the runtime asks of the optimizing tier, which it does not know.

use crate::Value;
use crate::code::OptimizedCode;

use std::fmt;
use std::sync::OnceLock;

use layout::kernel::Kernel;
use model::{Class, Method, MethodBody};

use crate::frames::{Frame, Jump};
use crate::thread::Stopped;
use crate::{Handle, Thread};

#[derive(Clone, Copy)]
pub enum DeoptimizationCause<'a> {
    /// A guard failed.
    Guard,
    /// A call returned into a frame that had been invalidated.
    Return,
    /// The pending exception arrived where the code cannot take it.
    Exception,
    /// A debugger has popped the callee, so the call is to be made again with these operands.
    RepeatedCall(&'a [Value<'a>]),
}

pub trait OptimizingTier: Sync {
    /// The body is getting its first baseline code, and needs a budget of calls. This may reach no safepoint.
    fn on_baseline_code(&self, body: &MethodBody);

    /// The body's budget of calls has run out.
    fn on_hot_method(&self, t: &mut Thread, body: &MethodBody);

    /// The budget of turns has run out at a loop header of a baseline frame. The jump enters optimized code.
    fn on_hot_loop(&self, t: &mut Thread, frame: &Frame) -> Option<Jump>;

    /// Turns an optimized frame into baseline frames.
    fn deoptimize(&self, t: &mut Thread, frame: &Frame, cause: DeoptimizationCause) -> Jump;

    /// On return, no thread runs code that assumed of `class`, or of its supertypes, what is no longer so.
    fn class_changed(&self, t: &mut Thread, class: &Class, reason: fmt::Arguments);

    /// Likewise for code that took the earlier target of a call site for a constant.
    fn call_site_changed(&self, t: &mut Thread, site: Handle);

    /// No frame may go on in code that `is_stale`. That is no fault of the code, and is not held against its method.
    fn discard_code(&self, stopped: &Stopped, is_stale: &dyn Fn(&OptimizedCode) -> bool, reason: fmt::Arguments);

    /// Those that wait to be compiled, or are being compiled.
    fn visit_queued_bodies(&self, visit: &mut dyn FnMut(&MethodBody));

    /// Gives what each virtual object of an optimized frame stands for. `fresh` has a zeroed object for each, which is
    /// filled in if it is needed.
    fn fill_virtual_objects<'s>(&self, t: &Thread<'s>, frame: &Frame, fresh: &[Handle<'s>]) -> Vec<Option<Handle<'s>>>;

    /// Classes have just been marked as unloaded. The code that needs them must be freed.
    fn free_unused_code(&self, stopped: &Stopped);

    /// The kernel that does the work of a library method.
    fn kernel_for(&self, method: &Method) -> Option<Kernel>;
}

static TIER: OnceLock<&dyn OptimizingTier> = OnceLock::new();

pub(crate) fn install(tier: &'static dyn OptimizingTier) {
    TIER.get_or_init(|| tier);
}

#[inline]
pub(crate) fn optimizing_tier() -> &'static dyn OptimizingTier {
    *TIER.get().expect("start-up installs the tier")
}
