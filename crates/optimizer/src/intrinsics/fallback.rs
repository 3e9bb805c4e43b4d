//! The way out of an intrinsic, for the cases that it leaves to the method itself.

use layout::kernel::Kernel;

use crate::builder::{Builder, Invocation, Path, Step, Stop};
use crate::emit::Test;
use crate::ir::*;

const RARELY: f32 = 0.001;

/// The paths that will call the method after all.
#[derive(Default)]
pub struct Fallback(Vec<(Path, Node)>);

/// Builds `fast`, which must not decline, and one call for all the cases that it hands to its `Fallback`.
pub fn with_fallback(
    b: &mut Builder,
    call: &Invocation,
    fast: impl FnOnce(&mut Builder, &mut Fallback) -> Step<Node>,
) -> Step<Node> {
    let (mut fallback, mut exits) = (Fallback::default(), Vec::new());
    b.prepare_escape();
    let path = b.suspend();
    b.run_arm(Some(path), &mut exits, |b| fast(b, &mut fallback))?;
    if !fallback.0.is_empty() {
        b.merge_exits(fallback.0)?;
        let path = b.suspend();
        b.run_arm(Some(path), &mut exits, |b| b.call_method(call))?;
    }
    b.merge_exits(exits)
}

/// The address of a kernel. Declines if this CPU has none.
pub fn address(b: &Builder, kernel: Kernel) -> Step<u64> {
    b.env.kernel(kernel).ok_or(Stop::Decline)
}

/// Guards a test, or declines if that has failed here before.
pub fn speculate(b: &mut Builder, test: Test) -> Step<Node> {
    if b.may_speculate(Reason::Intrinsic) { b.guard(test, Reason::Intrinsic) } else { Err(Stop::Decline) }
}

impl Fallback {
    /// Falls back unless the test holds, which it does only so often.
    pub fn unless(&mut self, b: &mut Builder, test: Test, probability: f32) -> Step {
        b.exit_if(test.negated(), 1.0 - probability, Node::NONE, &mut self.0)
    }

    /// Falls back unless the test holds. Until it has failed here once, it is only guarded.
    pub fn require(&mut self, b: &mut Builder, test: Test) -> Step {
        match speculate(b, test) {
            Err(Stop::Decline) => self.unless(b, test, 1.0 - RARELY),
            outcome => outcome.map(drop),
        }
    }

    pub fn require_non_null(&mut self, b: &mut Builder, object: Node) -> Step<Node> {
        self.require(b, Test::is_null(object).negated())?;
        Ok(b.cast_non_null(object))
    }

    /// Requires that a hub has `wanted` among the flags in `mask`.
    pub fn require_flags(&mut self, b: &mut Builder, hub: Node, mask: u32, wanted: u32) -> Step {
        let flags = b.load_fixed(Access::I32, hub, layout::hub::FLAGS_OFFSET);
        let test = Test(Cond::Eq, b.binary_with(BinaryOp::And, flags, mask.into()), b.graph.int(wanted as i32));
        self.require(b, test)
    }

    /// Calls a kernel, falls back if it declines, and gives its `int` result.
    pub fn call_kernel(&mut self, b: &mut Builder, address: u64, writes: Alias, arguments: &[Node]) -> Step<Node> {
        let state = b.may_speculate(Reason::Intrinsic).then(|| b.checkpoint());
        let answer = b.call_leaf(address, writes, Kind::Long, arguments);
        b.note_effects(answer);
        let is_done = Test(Cond::Ne, answer, b.graph.long(0));
        match state {
            // A kernel that declines has had no effect, so the state before it holds. But a guard would offer that
            // state to the code after it too.
            Some(state) => {
                let [done, declined] = b.split(is_done, 1.0 - RARELY * RARELY);
                b.run_arm(declined, &mut Vec::new(), |b| b.deoptimize_to(state, Reason::Intrinsic))?;
                b.resume(done.ok_or(Stop::Ended)?);
            }
            None => self.unless(b, is_done, 1.0 - RARELY)?,
        }
        Ok(b.convert(answer, Kind::Int))
    }
}
