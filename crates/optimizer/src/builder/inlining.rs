//! Decides which calls to inline, and parses their targets in place.

use crate::ir::Op;
use std::rc::Rc;

use classfile::bytecode::{self, Insn::*};
use classfile::{Access as Flags, Code, VmAnnotations};

use super::block_map::BlockMap;
use super::invoke::Exits;
use super::{Builder, Invocation, Scope, Step, finished, refusals};
use crate::ir::*;
use crate::remarks::{Inlining, Remark, Why};

/// Sizes are in bytes of bytecode. A method this small is no larger than the call.
const TRIVIAL_SIZE: usize = 12;
const SMALL_SIZE: usize = 35;
const HOT_SIZE: usize = 325;
const HIGHER_ORDER_SIZE: usize = 500;
/// Up to this size, what counts is the part that has run.
const MOSTLY_UNUSED_SIZE: usize = 1000;
const LAMBDA_MARK: &[u8] = b"$$Lambda";
/// Frequencies are per entry to the root method.
const SMALL_FREQUENCY: f32 = 0.004;
const HOT_FREQUENCY: f32 = 0.2;
const LOOP_FREQUENCY: f32 = 4.0;
/// Shares are relative to the frequency of the busiest loop.
const BUSIEST_SHARE: f32 = 0.25;
const SIDELINE_SHARE: f32 = 0.01;
/// A callee whose own optimized code has more bytes than this gains little from being copied.
const LARGE_CODE: u32 = 2500;
/// How much bytecode one compilation parses by choice.
const BUDGET: u32 = 6000;
/// A method that takes or returns vectors is inlined up to this size, while the graph has fewer nodes than this.
const VECTOR_HELPER_SIZE: usize = 4000;
const VECTOR_HELPER_NODES: usize = 40_000;
/// Calling a method of a value class moves all its parts twice, so up to this size it is inlined past the budget.
const VALUE_METHOD_SIZE: usize = 100;
const MAX_DEPTH: usize = 16;
/// These two hold even for methods that ask to be inlined.
const MAX_FORCED_DEPTH: usize = 120;
const MAX_FORCED_NODES: usize = 150_000;

const ALWAYS: VmAnnotations = VmAnnotations::FORCE_INLINE.union(VmAnnotations::LAMBDA_FORM_COMPILED);

impl Scope<'_> {
    pub(super) fn is_forced(&self) -> bool {
        self.info.annotations.intersects(ALWAYS)
    }
}

impl Builder<'_> {
    /// Counts parsed bytecode against the budget.
    pub(super) fn charge(&mut self, bytes: u32) {
        if self.scopes.len() > 1 && !self.scope().is_forced() {
            self.spent += bytes;
        }
    }

    /// How often the root's busiest loop has turned for each call, and at least 1.
    pub(super) fn busiest_loop(&self) -> f32 {
        let Scope { method, code, map, .. } = self.scope();
        let in_loops = (0..map.blocks.len()).filter(|&block| map.is_in_loop(block));
        let ends = in_loops.filter_map(|block| map.blocks[block].instructions(code).last());
        let counts = ends.filter_map(|(bci, _)| self.env.branch_profile(*method, bci));
        let most = counts.map(|(taken, not_taken)| taken as f32 + not_taken as f32).fold(0.0, f32::max);
        (most / self.env.invocations(*method).max(1) as f32).max(1.0)
    }

    /// The largest method to inline at this frequency.
    fn size_limit(&self, frequency: f32) -> usize {
        // Calls are met in program order, so those far from the busiest loop must leave it some of the budget.
        let share = frequency / self.peak_frequency;
        let is_busiest = share >= BUSIEST_SHARE && frequency >= LOOP_FREQUENCY;
        let extra_budget = if is_busiest { 1.5 } else { 1.0 };
        let used = self.spent as f32 / BUDGET as f32 / extra_budget;
        let is_crowding = share < SIDELINE_SHARE && frequency < LOOP_FREQUENCY && used >= 0.4;
        match used {
            ..1.0 if frequency >= HOT_FREQUENCY * (1.0 + 4.0 * used) && !is_crowding => HOT_SIZE,
            ..1.5 if frequency >= SMALL_FREQUENCY => SMALL_SIZE,
            _ => TRIVIAL_SIZE,
        }
    }

    /// Whether testing for a receiver class with this share of the calls would let `target` be inlined.
    pub(super) fn is_worth_a_test(&self, target: MethodId, share: f32) -> bool {
        let size = self.env.method(target).code.map_or(usize::MAX, |code| code.bytecode.len());
        share > 0.9 || size <= self.size_limit(self.path.frequency * share)
    }

    /// Whether the callee would learn something that it cannot know when compiled alone.
    fn has_telling_argument(&self, invocation: &Invocation) -> bool {
        let is_unboxed = |argument: Node| {
            let is_apart = matches!(self.graph.op(self.graph.uncast(argument)), Op::Value(_) | Op::Phi);
            is_apart && self.value_class_of(argument).is_some() || self.is_union(argument)
        };
        let is_new = |&argument: &Node| self.is_new(argument) || is_unboxed(argument);
        invocation.arguments.iter().any(is_new)
    }

    /// Whether an argument is a known lambda. Compiled alone, the callee would see those of all its callers.
    pub(super) fn passes_lambda(&self, arguments: &[Node]) -> bool {
        self.lambda_among(arguments).is_some()
    }

    pub(super) fn lambda_among(&self, arguments: &[Node]) -> Option<layout::ClassId> {
        let mut classes = arguments.iter().filter_map(|&argument| self.graph.stamp(argument).object().exact_class());
        classes.find(|&class| self.is_lambda(class))
    }

    fn is_lambda(&self, class: layout::ClassId) -> bool {
        self.env.class(class).name.0.windows(LAMBDA_MARK.len()).any(|part| part == LAMBDA_MARK)
    }

    /// Whether a call that is too rare to inline would gain much by it, should it become frequent.
    pub(super) fn is_worth_watching(&self, invocation: &Invocation) -> bool {
        let is_value =
            |&argument: &Node| self.graph.stamp(argument).object().class.is_some_and(|it| self.cx.is_value_class(it));
        let allocates = self.has_telling_argument(invocation) || invocation.arguments.iter().any(is_value);
        self.spent < BUDGET && (allocates || self.passes_lambda(&invocation.arguments))
    }

    /// The callee's blocks, or the reason not to inline it.
    pub(super) fn inlining_plan(&mut self, invocation: &Invocation) -> Result<Rc<BlockMap>, Why> {
        let method = invocation.method;
        let info = self.env.method(method);
        let code = info.code.ok_or(refusals::NO_BYTECODE)?;
        let barred =
            VmAnnotations::DONT_INLINE | VmAnnotations::CHANGES_CURRENT_THREAD | VmAnnotations::JVMTI_MOUNT_TRANSITION;
        if info.never_inline || info.annotations.intersects(barred) {
            return Err(refusals::NOT_ALLOWED);
        }
        if self.scopes.len() > MAX_FORCED_DEPTH || self.graph.node_count() > MAX_FORCED_NODES {
            return Err(refusals::GRAPH_TOO_LARGE);
        }
        let size = code.bytecode.len();
        let copies = self.allowed_recursion(invocation, size)?;
        if !info.annotations.intersects(ALWAYS) && !self.is_needed_by_vectors(invocation, size) {
            self.weigh(invocation, size, copies)?;
        }
        if let Some(map) = self.maps.get(&method) {
            return Ok(map.clone());
        }
        let map = Rc::new(BlockMap::new(code, 0).map_err(|_| refusals::TANGLED)?);
        self.maps.insert(method, map.clone());
        Ok(map)
    }

    /// How many copies of the callee are being parsed already, if there may be one more.
    fn allowed_recursion(&self, invocation: &Invocation, size: usize) -> Result<usize, Why> {
        // Method handle code is shared, so it is recursive only if it runs on the same handle.
        let receiver = invocation.arguments.first().map_or(Node::NONE, |&first| self.graph.uncast(first));
        let is_shared = self.env.method(invocation.method).annotations.intersects(ALWAYS)
            || self.is_new(receiver)
            || self.is_particular_to_caller(receiver);
        let same_method = || self.scopes.iter().filter(|scope| scope.method == invocation.method);
        // Nor is it recursion to go on with the next part of a constant, or with another lambda.
        let is_told_apart = is_shared || self.graph.as_object(receiver).is_some();
        let lambda = self.lambda_among(&invocation.arguments);
        let has_other_lambda = |scope: &Scope| scope.lambda.zip(lambda).is_some_and(|(theirs, own)| theirs != own);
        let is_copy = |scope: &&Scope| (!is_told_apart || scope.receiver == receiver) && !has_other_lambda(scope);
        let copies = same_method().filter(is_copy).count();
        // A copy of the method itself must leave enough of the budget for what it calls.
        let most_copies = if is_shared {
            1
        } else if size <= SMALL_SIZE && self.spent < BUDGET / 32 {
            2
        } else {
            usize::from(self.spent < BUDGET / 16)
        };
        if copies > most_copies || same_method().count() > MAX_DEPTH { Err(refusals::RECURSIVE) } else { Ok(copies) }
    }

    /// Whether a call would box vectors, or hide a constant that the Vector API needs.
    fn is_needed_by_vectors(&self, invocation: &Invocation, size: usize) -> bool {
        let has_room = size <= VECTOR_HELPER_SIZE && self.graph.node_count() < VECTOR_HELPER_NODES;
        let saves_boxing = has_room && self.path.frequency >= SMALL_FREQUENCY && self.passes_vectors(invocation.method);
        saves_boxing || size <= HOT_SIZE / 2 && self.is_vector_plumbing(invocation)
    }

    /// The size of the bytecode that the branches have led to so far, handlers aside.
    fn bytes_that_ran(&self, method: MethodId, code: &Code) -> usize {
        let (mut is_seen, mut pending, mut bytes) = (vec![false; code.bytecode.len()], vec![0], 0);
        while let Some(bci) = pending.pop() {
            if is_seen.get_mut(bci as usize).is_none_or(|is_seen| std::mem::replace(is_seen, true)) {
                continue;
            }
            let (instruction, next) = bytecode::decode(&code.bytecode, bci);
            bytes += (next - bci) as usize;
            let is_test = matches!(instruction, If(..) | IfInts(..) | IfReferences(..) | IfNull(..));
            let counts = is_test.then(|| self.env.branch_profile(method, bci)).flatten();
            let (taken, not_taken) = counts.filter(|&counts| counts != (0, 0)).unwrap_or((1, 1));
            instruction.for_each_target(|target| pending.extend((taken != 0).then_some(target)));
            pending.extend((not_taken != 0 && instruction.falls_through()).then_some(next));
        }
        bytes
    }

    /// Decides on a callee that is inlined only by choice.
    fn weigh(&self, invocation: &Invocation, size: usize, copies: usize) -> Result<(), Why> {
        let info = self.env.method(invocation.method);
        let passes_lambda = size > TRIVIAL_SIZE && self.passes_lambda(&invocation.arguments);
        let is_particular = invocation.arguments.iter().any(|&argument| self.is_particular_to_caller(argument));
        let is_telling = passes_lambda || is_particular || self.has_telling_argument(invocation);
        let frequency = self.path.frequency * if is_telling { 4.0 } else { 1.0 };
        let size_limit = match self.size_limit(frequency) {
            HOT_SIZE if passes_lambda || invocation.arguments.iter().any(|&it| self.is_union(it)) => HIGHER_ORDER_SIZE,
            limit => limit,
        };
        // Assertions and cases that have never come up will not be parsed, so the callee is not charged for them.
        let may_shrink = size_limit >= SMALL_SIZE && (size_limit + 1..=MOSTLY_UNUSED_SIZE).contains(&size);
        let size = info.code.filter(|_| may_shrink).map_or(size, |code| self.bytes_that_ran(invocation.method, code));
        let is_value_method = size <= VALUE_METHOD_SIZE && copies == 0 && self.cx.is_value_class(info.holder);
        let may_exceed_limit = is_value_method && frequency >= 4.0 * SMALL_FREQUENCY && self.spent < 2 * BUDGET;
        if size > size_limit && !may_exceed_limit {
            return Err(if size > HOT_SIZE { refusals::TOO_LARGE } else { refusals::TOO_COLD });
        }
        let depth_limit = match size {
            // The stages of a stream in a stream lie that deep.
            ..=SMALL_SIZE if self.path.frequency >= LOOP_FREQUENCY => 3 * MAX_DEPTH,
            _ if size <= TRIVIAL_SIZE || is_telling => 2 * MAX_DEPTH,
            _ => MAX_DEPTH,
        };
        if self.scopes.iter().filter(|scope| !scope.is_forced()).count() > depth_limit {
            return Err(refusals::TOO_DEEP);
        }
        if size > SMALL_SIZE && self.env.invocations(invocation.method) == 0 && info.optimized_size.is_none() {
            return Err(refusals::NEVER_RAN);
        }
        let code_limit = if is_telling { 3 * LARGE_CODE } else { LARGE_CODE };
        let has_large_code = size > TRIVIAL_SIZE && info.optimized_size.is_some_and(|size| size > code_limit);
        if has_large_code && !self.is_one_of_many_lambdas(invocation, size) {
            return Err(refusals::LARGE_CODE);
        }
        Ok(())
    }

    /// Whether the callee is a constant lambda or the short body of any, as those that combine functions have. Its own
    /// code is for all instances, and says little of what this one comes to.
    fn is_one_of_many_lambdas(&self, invocation: &Invocation, size: usize) -> bool {
        let is_constant_lambda =
            |&first: &Node| self.graph.as_object(self.graph.uncast(first)).is_some() && self.passes_lambda(&[first]);
        let is_body = self.is_lambda(self.scope().info.holder);
        let is_call_on_lambda = self.is_lambda(self.env.method(invocation.method).holder);
        invocation.arguments.first().is_some_and(is_constant_lambda)
            || size <= SMALL_SIZE && (is_body || is_call_on_lambda)
    }

    pub(super) fn inline(&mut self, invocation: &Invocation, map: Rc<BlockMap>, exits: &mut Exits) -> Step {
        if self.env.method(invocation.method).access.contains(Flags::SYNCHRONIZED) {
            self.prepare_escape();
        }
        let frame = std::mem::take(&mut self.path.frame);
        let mut suspended = frame.clone();
        suspended.values.truncate(frame.values.len() - invocation.slots);
        (self.scope_mut().suspended, self.scope_mut().suspended_state) = (suspended, None);

        let (frequency, first_exit) = (self.path.frequency, exits.len());
        self.push_scope(invocation.method, map);
        self.enter_method(&invocation.arguments);
        self.parse_body_for_each_species()?;
        let callee = self.scopes.pop().expect("the callee's scope");

        for (path, exception) in callee.thrown {
            self.resume(super::Path { frame: self.scope().suspended.clone(), ..path });
            finished(self.throw(exception))?;
        }
        // A method handle may drop its target's result.
        let result = |value| if invocation.result == Kind::Void { Node::NONE } else { value };
        let total: f32 = callee.returned.iter().map(|(path, _)| path.frequency).sum();
        exits.extend(callee.returned.into_iter().map(|(path, value)| (path, result(value))));
        for (path, _) in &mut exits[first_exit..] {
            path.frame = frame.clone();
            path.frequency *= frequency / total.max(f32::MIN_POSITIVE);
        }
        Ok(())
    }

    /// Builds a call that is not inlined, and tells of the reason.
    pub(super) fn call_because(
        &mut self,
        method: MethodId,
        why: Why,
        call: impl FnOnce(&mut Self) -> Step<Node>,
    ) -> Step<Node> {
        self.open_calls += 1;
        self.trace_inlining(method, Inlining::Refused(why));
        self.remarking(Remark::NotInlined(method, why), call)
    }

    /// Remarks on the nodes that `build` makes.
    pub fn remarking<T>(&mut self, remark: Remark, build: impl FnOnce(&mut Self) -> T) -> T {
        let (place, first) = (self.cx.is_explaining().then(|| self.full_place()), self.graph.node_count());
        let built = build(self);
        if let Some(place) = place {
            self.cx.remark_at(place, first..self.graph.node_count(), remark);
        }
        built
    }

    pub(super) fn trace_inlining(&self, method: MethodId, outcome: Inlining) {
        if let Some(observer) = self.cx.observer {
            observer.call(&self.full_place(), method, self.path.frequency, outcome);
        }
        if self.cx.request.trace_inlining {
            let outcome = match outcome {
                Inlining::Inlined => "inlined",
                Inlining::Intrinsic => "intrinsic",
                Inlining::Refused(why) => why.cause,
            };
            let info = self.env.method(method);
            let (holder, size) = (self.env.class(info.holder).name, info.code.map_or(0, |code| code.bytecode.len()));
            let (indent, bci, frequency) = (2 * self.scopes.len(), self.scope().bci, self.path.frequency);
            let name = format!("{}.{}", holder.dotted(), info.name.to_str());
            crate::trace(format_args!(
                "{:indent$}@{bci} {name} {:#x} ({size} bytes, x{frequency:.3}): {outcome}",
                "", method.0
            ));
        }
    }
}
