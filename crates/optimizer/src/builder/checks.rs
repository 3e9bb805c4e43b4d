//! Guards, and the checks that Java requires. A check is a guard until it has failed, and a branch that throws after.

use layout::{ClassId, hub};

use super::{Builder, Step, Stop, finished};
use crate::emit::{Test, Verdict};
use crate::interface::Initialization;
use crate::ir::*;

pub(super) const RARELY: f32 = 0.001;

impl Builder<'_> {
    fn speculation(&self, reason: Reason) -> Speculation {
        Speculation { method: self.scope().method, bci: self.scope().bci as u16, reason }
    }

    /// Whether no guard with this reason has failed at the current instruction.
    pub fn may_speculate(&self, reason: Reason) -> bool {
        !self.env.has_failed(self.speculation(reason))
    }

    /// Ends the path.
    pub fn deoptimize<T>(&mut self, reason: Reason) -> Step<T> {
        let state = self.checkpoint();
        self.deoptimize_to(state, reason)
    }

    /// Ends the path, with a state that the caller knows to hold still.
    pub fn deoptimize_to<T>(&mut self, state: State, reason: Reason) -> Step<T> {
        self.deoptimize_for(state, self.speculation(reason))
    }

    fn deoptimize_for<T>(&mut self, state: State, speculation: Speculation) -> Step<T> {
        let block = self.block;
        let end = self.graph.set_end(block, Op::Deoptimize(speculation), &[]);
        self.graph.set_state(end, Some(state));
        Err(Stop::Ended)
    }

    /// Ends the path unless the constant has been resolved.
    pub(super) fn resolved<T>(&mut self, entry: Option<T>) -> Step<T> {
        entry.map_or_else(|| self.deoptimize(Reason::Unresolved), Ok)
    }

    /// Deoptimizes unless the test holds. Gives the anchor for casts that rely on it.
    pub fn guard(&mut self, test: Test, reason: Reason) -> Step<Node> {
        self.guard_for(test, self.speculation(reason))
    }

    /// The same for a speculation that may be about another instruction.
    pub(super) fn guard_for(&mut self, test: Test, speculation: Speculation) -> Step<Node> {
        match self.judge(test) {
            Verdict::Holds(anchor) => Ok(anchor),
            Verdict::Fails => {
                let state = self.checkpoint();
                self.deoptimize_for(state, speculation)
            }
            Verdict::Open(test) => {
                let state = self.checkpoint();
                let guard = self.effect(Op::Guard(test.0, speculation), &[test.1, test.2]);
                self.graph.set_state(guard, Some(state));
                self.assume(test, guard);
                Ok(guard)
            }
        }
    }

    /// `-XX:+DeoptimizeALot`: before some instructions, a guard that fails now and then.
    pub(super) fn fail_at_random(&mut self) -> Step {
        if !(self.scope().bci as usize + self.graph.node_count()).is_multiple_of(7) {
            return Ok(());
        }
        let thread = self.value(Op::Thread, Kind::Long, &[]);
        let mem = Mem::new(Access::I32, layout::thread::DICE_OFFSET, Alias::THREAD);
        let old = self.load(mem.ordered(Order::Opaque), Stamp::Any, thread, Node::NO_INDEX);
        let product = self.binary_with(BinaryOp::Mul, old, 1_664_525);
        let new = self.binary_with(BinaryOp::Add, product, 1_013_904_223);
        // Doing this twice does no harm, so it counts as no side effect.
        self.effect(Op::Store(mem.ordered(Order::Initializing)), &[thread, Node::NO_INDEX, new]);
        let top = self.binary_with(BinaryOp::UShr, new, 19);
        self.guard(Test::is_true(top), Reason::Unhandled).map(drop)
    }

    /// Throws what `exception` makes unless the test holds. Gives the anchor for casts that rely on it.
    pub(super) fn check(
        &mut self,
        test: Test,
        reason: Reason,
        exception: RuntimeCall,
        arguments: &[Node],
    ) -> Step<Node> {
        if let Verdict::Holds(anchor) = self.judge(test) {
            return Ok(anchor);
        }
        if self.may_speculate(reason) {
            return self.guard(test, reason);
        }
        if self.env.reports_exceptions() {
            return self.guard(test, Reason::Unhandled);
        }
        let [passed, failed] = self.split(test, 1.0 - RARELY);
        if let Some(failed) = failed {
            self.resume(failed);
            let class = self.env.boot_class(match reason {
                Reason::NullCheck => "java/lang/NullPointerException",
                Reason::BoundsCheck => "java/lang/ArrayIndexOutOfBoundsException",
                Reason::ClassCast => "java/lang/ClassCastException",
                Reason::ArrayStore => "java/lang/ArrayStoreException",
                Reason::DivisionByZero => "java/lang/ArithmeticException",
                _ => "java/lang/NegativeArraySizeException",
            });
            let stamp = class.map_or(Stamp::NON_NULL, Stamp::exactly);
            let exception = self.call_runtime(exception, Alias::IMMUTABLE, (Kind::Ref, stamp), arguments);
            finished(self.throw(exception))?;
        }
        self.resume(passed.ok_or(Stop::Ended)?);
        Ok(self.effect(Op::Anchor, &[]))
    }

    /// Calls the runtime for something that may be done again if the frame is deoptimized or the call throws.
    pub fn call_runtime(
        &mut self,
        entry: RuntimeCall,
        writes: Alias,
        result: (Kind, Stamp),
        arguments: &[Node],
    ) -> Node {
        let state = self.exact_checkpoint();
        let call = Call { target: CallTarget::Runtime(entry), on_exception: OnException::Deoptimize, writes };
        let node = self.call(call, result.0, result.1, arguments);
        self.graph.set_state(node, Some(state));
        self.note_effects(node);
        node
    }

    /// Checks for null, and gives the object cast to all that is known of it.
    pub fn non_null(&mut self, object: Node) -> Step<Node> {
        if !self.known(object).object().non_null {
            self.check(Test::is_null(object).negated(), Reason::NullCheck, RuntimeCall::NewNullPointerException, &[])?;
        }
        Ok(self.cast_non_null(object))
    }

    /// An object that has been tested for null, cast to all that is known of it.
    pub fn cast_non_null(&mut self, object: Node) -> Node {
        let object = self.witness(object);
        self.cast_here(object, Stamp::NON_NULL)
    }

    /// Checks an index, and gives it cast so that the access stays after the check.
    pub fn in_bounds(&mut self, index: Node, length: Node) -> Step<Node> {
        let test = Test(Cond::Below, index, length);
        let anchor = self.check(test, Reason::BoundsCheck, RuntimeCall::NewIndexException, &[index, length])?;
        let last = (self.graph.range(length).1 - 1).max(0);
        Ok(self.cast(index, anchor, Stamp::Range(0, last)))
    }

    /// Makes sure that the class is initialized, or being initialized by this thread.
    pub fn initialize(&mut self, class: ClassId) -> Step {
        let is_inside =
            |scope: &super::Scope| scope.info.holder == class && scope.info.access.contains(classfile::Access::STATIC);
        match self.env.class(class).initialization {
            Initialization::Done => Ok(()),
            Initialization::Running if self.scopes.iter().any(is_inside) => Ok(()),
            Initialization::NotStarted => self.deoptimize(Reason::Unresolved),
            Initialization::Running => {
                let (hub, done) = (self.graph.hub(class), self.graph.int(hub::INITIALIZED as i32));
                let mem = Mem::new(Access::I32, hub::STATE_OFFSET, Alias::NATIVE).ordered(Order::Acquire);
                let state = self.load(mem, Stamp::Any, hub, Node::NO_INDEX);
                let wait = |builder: &mut Self| {
                    builder.call_runtime(RuntimeCall::Initialize, Alias::ANY, (Kind::Void, Stamp::Any), &[hub]);
                    Ok(Node::NONE)
                };
                self.choose(Test(Cond::Ne, state, done), 0.1, wait, |_| Ok(Node::NONE)).map(drop)
            }
        }
    }
}
