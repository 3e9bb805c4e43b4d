//! Walks a method's blocks, and builds its branches, loops and returns.

use classfile::bytecode::{self, Condition, Insn};
use classfile::{Access as Flags, FieldType};
use smallvec::SmallVec;

use super::{Builder, Path, Step, Stop, finished};
use crate::Bailout;
use crate::emit::{KnownMemory, Test};
use crate::ir::*;

const MAX_NODES: usize = 400_000;
/// A branch or switch must have run this often before a way that it never took is left out.
pub(super) const MATURE_COUNT: u64 = 8;
const LEAST_PROBABILITY: f32 = 1e-5;
/// For loops without a profile.
const GUESSED_TRIPS: f32 = 8.0;

pub struct OpenLoop {
    part: u32,
    header: Block,
    poll: Node,
    /// The frame slot of each of the header's phis.
    slots: SmallVec<[u16; 8]>,
    /// The slots that are assumed to hold vectors of one class on every trip.
    vectors: Vec<(u16, layout::ClassId)>,
    locks: usize,
    /// The phi that counts trips, if there is one, and what it is on the next.
    counter: Option<(Node, Node)>,
    /// The builder's count of such calls at the header.
    open_calls: u32,
}

pub(super) fn cond_of(condition: Condition) -> Cond {
    match condition {
        Condition::Eq => Cond::Eq,
        Condition::Ne => Cond::Ne,
        Condition::Lt => Cond::Lt,
        Condition::Ge => Cond::Ge,
        Condition::Gt => Cond::Gt,
        Condition::Le => Cond::Le,
    }
}

impl Builder<'_> {
    /// Parses the current scope's method, which the current path enters.
    pub(super) fn parse_body(&mut self) -> Step {
        let entry = self.suspend();
        self.scope_mut().waiting[0].push(entry);
        let map = self.scope().map.clone();
        for &part in &map.order {
            let paths = std::mem::take(&mut self.scope_mut().waiting[part as usize]);
            if paths.is_empty() {
                continue;
            }
            if self.graph.node_count() > MAX_NODES {
                return Err(Stop::Bailout(Bailout::TooLarge));
            }
            let block = map.parts[part as usize].block;
            (self.scope_mut().part, self.scope_mut().bci) = (part, map.blocks[block].start);
            self.forks = paths;
            if let Some(assigned) = map.assigned_in_loop(block) {
                self.merge_forks()?;
                if self.is_loop_without_profile() {
                    finished(self.deoptimize(Reason::Unreached))?;
                    continue;
                }
                self.open_loop(assigned)?;
            }
            self.charge(map.blocks[block].end - map.blocks[block].start);
            finished(self.parse_block(map.blocks[block].end))?;
        }
        self.drop_idle_polls();
        self.stop_idle_counters();
        Ok(())
    }

    /// A loop that is never gone round, like that of most pattern switches, needs no poll.
    fn drop_idle_polls(&mut self) {
        let graph = &mut *self.emitter.graph;
        for open in &self.scopes.last().expect("a method is being parsed").loops {
            if graph[open.header].preds.len() == 1 {
                graph.set_op(open.poll, Op::Checkpoint);
            }
        }
    }

    /// A loop whose calls have all been inlined for one class each has nothing to gain from tailoring.
    fn stop_idle_counters(&mut self) {
        let graph = &mut *self.emitter.graph;
        let loops = self.scopes.last().expect("a method is being parsed").loops.iter();
        for (trips, _) in loops.filter(|open| open.open_calls == self.open_calls).filter_map(|open| open.counter) {
            graph.inputs_mut(trips).fill(Node::ZERO);
        }
    }

    fn parse_block(&mut self, end: u32) -> Step {
        let code = self.scope().code;
        while self.scope().bci < end {
            let (insn, next) = bytecode::decode(&code.bytecode, self.scope().bci);
            self.note_origin();
            if self.forks.len() > 1 && self.steer_forks(insn, next)? {
                self.scope_mut().bci = next;
                continue;
            }
            if !self.forks.is_empty() {
                self.merge_forks()?;
            }
            if self.cx.request.fails_guards {
                self.fail_at_random()?;
            }
            self.parse_instruction(insn, next)?;
            self.scope_mut().bci = next;
        }
        if self.forks.is_empty() {
            return self.goto(end);
        }
        self.for_each_fork(|builder| builder.goto(end))
    }

    pub(super) fn merge_forks(&mut self) -> Step {
        let mut paths = std::mem::take(&mut self.forks);
        let is_merge = paths.len() > 1;
        for path in paths.iter_mut().filter(|path| is_merge && path.checkpoint.is_none()) {
            self.resume(std::mem::take(path));
            self.prepare_escape();
            *path = self.suspend();
        }
        self.merge(paths)?;
        if is_merge {
            self.path.checkpoint = None;
            self.prepare_escape();
        }
        Ok(())
    }

    fn for_each_fork(&mut self, mut run: impl FnMut(&mut Self) -> Step) -> Step {
        for path in std::mem::take(&mut self.forks) {
            self.resume(path);
            finished(run(self))?;
        }
        Err(Stop::Ended)
    }

    /// Sends on, unmerged, each path for which the instruction needs no code. So a method that returns `true` or
    /// `false` jumps straight to where its caller's test leads. Says whether the instruction is done for all paths.
    fn steer_forks(&mut self, insn: Insn, next: u32) -> Step<bool> {
        match insn {
            Insn::Goto(target) if target > self.scope().bci => self.for_each_fork(|builder| builder.goto(target)),
            Insn::Return(_) if self.scopes.len() > 1 && !self.scope().info.access.contains(Flags::SYNCHRONIZED) => {
                self.for_each_fork(|builder| builder.parse_instruction(insn, next))
            }
            Insn::Load(..) | Insn::Store(..) if self.scope().is_forced() => {
                for path in std::mem::take(&mut self.forks) {
                    self.resume(path);
                    self.parse_instruction(insn, next)?;
                    let path = self.suspend();
                    self.forks.push(path);
                }
                return Ok(true);
            }
            Insn::If(..) | Insn::IfNull(..) | Insn::Switch(_) => {
                let mut undecided = Vec::new();
                for path in std::mem::take(&mut self.forks) {
                    self.resume(path);
                    match self.is_decided(insn) {
                        true => finished(self.parse_instruction(insn, next))?,
                        false => undecided.push(self.suspend()),
                    }
                }
                self.forks = undecided;
                if self.forks.is_empty() { Err(Stop::Ended) } else { Ok(()) }
            }
            _ => Ok(()),
        }
        .map(|()| false)
    }

    /// Whether it is known where a branch or a switch leads.
    fn is_decided(&mut self, insn: Insn) -> bool {
        if let Insn::Switch(_) = insn {
            return self.graph.as_constant(self.peek(1)).is_some();
        }
        let test = self.branch_test(insn);
        let test = self.simplify_test(test);
        self.decide(test).is_some()
    }

    /// Hands the current path to the block at `bci`.
    pub(super) fn goto(&mut self, bci: u32) -> Step {
        let part = self.scope().map.target(self.scope().part, bci);
        let open = self.scope().loops.iter().find(|open| open.part == part);
        if let Some(vectors) = open.map(|open| open.vectors.clone()) {
            let from = std::mem::replace(&mut self.scope_mut().bci, bci);
            let kept = vectors.into_iter().try_for_each(|(slot, class)| self.keep_vector_class(slot.into(), class));
            if kept.is_ok() {
                self.prepare_escape();
            }
            self.scope_mut().bci = from;
            kept?;
        }
        let mut path = self.suspend();
        let scope = self.scopes.last_mut().expect("a method is being parsed");
        if let Some(open) = scope.loops.iter().find(|open| open.part == part) {
            if open.locks != path.frame.locks.len() {
                return Err(Stop::Bailout(Bailout::Unsupported("a loop changes how many locks are held")));
            }
            let graph = &mut *self.emitter.graph;
            graph.jump(path.block, open.header);
            for (index, &slot) in open.slots.iter().enumerate() {
                let (phi, value) = (graph[open.header].phis[index], path.frame.values[usize::from(slot)]);
                graph.push_input(phi, if graph.kind(value) == graph.kind(phi) { value } else { phi });
            }
            open.counter.inspect(|&(phi, next)| graph.push_input(phi, next));
            return Err(Stop::Ended);
        }
        let live = scope.map.liveness.live_in(scope.map.parts[part as usize].block);
        for (local, value) in path.frame.values[..scope.code.max_locals.into()].iter_mut().enumerate() {
            if !live.contains(local) {
                *value = Node::NONE;
            }
        }
        scope.waiting[part as usize].push(path);
        Err(Stop::Ended)
    }

    /// How often the current block has run, if it ends in a branch.
    fn count_of_block(&self) -> Option<u64> {
        let scope = self.scope();
        let (bci, insn) =
            scope.map.blocks[scope.map.parts[scope.part as usize].block].instructions(scope.code).last()?;
        let is_branch = matches!(insn, Insn::If(..) | Insn::IfNull(..) | Insn::IfInts(..) | Insn::IfReferences(..));
        let (taken, not_taken) = self.env.branch_profile(scope.method, bci).unwrap_or((0, 0));
        is_branch.then(|| u64::from(taken) + u64::from(not_taken))
    }

    /// A loop that an inlined iterator ends seems to have been left, even if it never has. What follows it would then
    /// be compiled with no profile, and never get one.
    fn is_loop_without_profile(&self) -> bool {
        let follows_busy_loop =
            self.scopes.len() == 1 && !self.scope().loops.is_empty() && self.peak_frequency > GUESSED_TRIPS;
        follows_busy_loop && self.count_of_block() == Some(0) && self.may_speculate(Reason::Unreached)
    }

    /// The block before a loop ends with a checkpoint at the header, for checks that are moved out of the loop.
    fn open_loop(&mut self, assigned: &[bool]) -> Step {
        self.exact_checkpoint();
        let counts_trips = self.may_want_tailoring();
        let preheader = self.block;
        let header = self.join([preheader]);
        let (mut slots, mut vectors) = (SmallVec::new(), Vec::new());
        for slot in 0..self.path.frame.values.len() {
            let value = self.path.frame.values[slot];
            let is_operand = slot >= assigned.len();
            if value != Node::NONE && (is_operand || assigned[slot]) {
                let kind = self.graph.kind(value);
                let class = self.lasting_vector_class(value);
                vectors.extend(class.map(|class| (slot as u16, class)));
                let stamp = class.map_or(Stamp::Any, Stamp::exactly);
                self.path.frame.values[slot] = self.graph.add_phi(header, kind, stamp, &[value]);
                slots.push(slot as u16);
                // A later turn may bring a value that was never allocated.
                self.has_allocated |= kind == Kind::Ref;
            }
        }
        let trips = counts_trips.then(|| self.graph.add_phi(header, Kind::Int, Stamp::Any, &[Node::ZERO]));
        self.path.memory = KnownMemory::default();
        self.path.frequency *= GUESSED_TRIPS;
        self.count_of_block().inspect(|&count| self.calibrate(count));
        let state = self.exact_checkpoint();
        let poll = self.effect(Op::Poll, &[]);
        self.graph.set_state(poll, Some(state));
        let counter = trips.map(|trips| Ok((trips, self.leave_if_long(trips)?))).transpose()?;
        let open = OpenLoop {
            part: self.scope().part,
            header,
            poll,
            slots,
            vectors,
            locks: self.path.frame.locks.len(),
            counter,
            open_calls: self.open_calls,
        };
        self.scope_mut().loops.push(open);
        Ok(())
    }

    fn branch_test(&mut self, insn: Insn) -> Test {
        match insn {
            Insn::If(condition, _) => Test(cond_of(condition), self.peek(1), Node::ZERO),
            Insn::IfNull(condition, _) => Test(cond_of(condition), self.peek(1), Node::NULL),
            Insn::IfInts(condition, _) | Insn::IfReferences(condition, _) => {
                Test(cond_of(condition), self.peek(2), self.peek(1))
            }
            _ => unreachable!("not a branch"),
        }
    }

    /// Inside a loop, counts give frequencies more exactly than a chain of probabilities does.
    pub(super) fn calibrate(&mut self, count: u64) {
        let scope = self.scope();
        if count > 0 && scope.map.is_in_loop(scope.map.parts[scope.part as usize].block) {
            self.path.frequency = scope.frequency * count as f32 / self.env.invocations(scope.method).max(1) as f32;
            self.peak_frequency = self.peak_frequency.max(self.path.frequency);
        }
    }

    pub(super) fn parse_branch(&mut self, insn: Insn, target: u32, next: u32) -> Step {
        let operands = if matches!(insn, Insn::If(..) | Insn::IfNull(..)) { 1 } else { 2 };
        let test @ Test(cond, a, b) = self.branch_test(insn);
        if !matches!(insn, Insn::IfReferences(..)) || !self.may_both_be_values(a, b) {
            return self.branch_on(test, operands, target, next);
        }
        let (method, bci) = self.place();
        let (taken, not_taken) = self.env.branch_profile(method, bci).unwrap_or((0, 0));
        let (equal, unequal) = if cond == Cond::Eq { (taken, not_taken) } else { (not_taken, taken) };
        let is_mature = u64::from(equal) + u64::from(unequal) >= MATURE_COUNT && self.may_speculate(Reason::Unreached);
        let share = (equal as f32 + 0.1) / (equal as f32 + unequal as f32 + 0.2);
        let exits = self.compare_paths(a, b, share.clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY))?;
        let is_forked = exits.len() > 1;
        for (path, same) in exits {
            self.resume(path);
            let is_unseen = matches!((same, equal, unequal), (Node::ONE, 0, _) | (Node::ZERO, _, 0));
            if is_unseen && is_mature && is_forked {
                finished(self.deoptimize(Reason::Unreached))?;
            } else {
                finished(self.branch_on(Test(cond.negated(), same, Node::ZERO), operands, target, next))?;
            }
        }
        Err(Stop::Ended)
    }

    fn branch_on(&mut self, test: Test, operands: usize, target: u32, next: u32) -> Step {
        let test = self.simplify_test(test);
        let (method, bci) = self.place();
        let (taken, not_taken) = self.env.branch_profile(method, bci).unwrap_or((0, 0));
        let total = u64::from(taken) + u64::from(not_taken);
        let is_one_way = total >= MATURE_COUNT && (taken == 0 || not_taken == 0);
        let mut outcome = self.decide(test);
        if outcome.is_none() {
            self.calibrate(total);
            if is_one_way && self.may_speculate(Reason::Unreached) {
                self.guard(if taken == 0 { test.negated() } else { test }, Reason::Unreached)?;
                outcome = Some(taken != 0);
            }
        }
        // A state from before the branch would keep a merged result alive that is otherwise only tested.
        if operands == 1 && outcome.is_none() && self.graph.op(self.peek(1)) == Op::Phi && self.has_checkpoint_here() {
            self.path.checkpoint = None;
        }
        self.drop_slots(operands);
        if let Some(is_taken) = outcome {
            return self.goto(if is_taken { target } else { next });
        }
        let probability = match total {
            0 if target <= bci => 0.9,
            0 => 0.5,
            _ => ((taken as f32 + 0.1) / (total as f32 + 0.2)).clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY),
        };
        for (path, bci) in self.split(test, probability).into_iter().zip([target, next]) {
            if let Some(path) = path {
                self.resume(path);
                finished(self.goto(bci))?;
            }
        }
        Err(Stop::Ended)
    }

    pub(super) fn parse_return(&mut self, kind: Option<classfile::Kind>) -> Step {
        let info = self.scope().info;
        let is_synchronized = info.access.contains(Flags::SYNCHRONIZED);
        if self.path.frame.locks.len() != usize::from(is_synchronized) {
            return self.deoptimize(Reason::Unhandled);
        }
        let is_root = self.scopes.len() == 1;
        let mut result = kind.map_or(Node::NONE, |kind| self.peek(kind.slots()));
        result = match info.descriptor.result() {
            Some(FieldType::Boolean) => self.binary_with(BinaryOp::And, result, 1),
            Some(FieldType::Byte) => self.narrow(Access::I8, result),
            Some(FieldType::Char) => self.narrow(Access::U16, result),
            Some(FieldType::Short) => self.narrow(Access::I16, result),
            _ => result,
        };
        if is_root && self.graph.kind(result) == Kind::Ref {
            self.prepare_escape();
        }
        if is_synchronized {
            self.unlock();
        }
        let mut path = self.suspend();
        if is_root {
            self.graph.set_end(path.block, Op::Return, kind.map(|_| result).as_slice());
        } else {
            // A callee's state would keep its dead locals alive.
            path.checkpoint = path.checkpoint.filter(|_| !self.has_own_checkpoint(&path));
            self.scope_mut().returned.push((path, result));
        }
        Err(Stop::Ended)
    }

    /// Continues after the current instruction on each of the paths, with `slots` operands replaced by its value.
    pub(super) fn finish_with(&mut self, slots: usize, exits: Vec<(Path, Node)>) -> Step {
        for (path, value) in exits {
            self.resume(path);
            self.drop_slots(slots);
            self.push(value);
            let path = self.suspend();
            self.forks.push(path);
        }
        if self.forks.is_empty() { Err(Stop::Ended) } else { Ok(()) }
    }
}
