//! What the runtime asks of the optimizing tier, which it does not know.

use std::fmt;
use std::sync::OnceLock;

use layout::kernel::Kernel;
use model::{Class, Method, MethodBody};

use crate::frames::{Frame, Jump};
use crate::thread::Stopped;
use crate::{Handle, Thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeoptimizationCause {
    /// A guard failed.
    Guard,
    /// A call returned into a frame that had been invalidated.
    Return,
    /// The pending exception arrived where the code cannot take it.
    Exception,
}

pub trait OptimizingTier: Sync {
    /// The body's budget of calls has run out, as it also does on the first.
    fn on_hot_method(&self, t: &mut Thread, body: &MethodBody);

    /// The budget of turns has run out at a loop header of a baseline frame. The jump enters optimized code.
    fn on_hot_loop(&self, t: &mut Thread, frame: &Frame) -> Option<Jump>;

    /// Turns an optimized frame into baseline frames.
    fn deoptimize(&self, t: &mut Thread, frame: &Frame, cause: DeoptimizationCause) -> Jump;

    /// On return, no thread runs code that assumed of `class`, or of its supertypes, what is no longer so.
    fn class_changed(&self, t: &mut Thread, class: &Class, reason: fmt::Arguments);

    /// Likewise for code that took the earlier target of a call site for a constant.
    fn call_site_changed(&self, t: &mut Thread, site: Handle);

    /// Methods have just been given new bodies. No code may go on that was made from the old ones.
    fn bodies_replaced(&self, stopped: &Stopped, class: &Class);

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
