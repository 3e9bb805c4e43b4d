//! One way through the code: its frame, its states, and how ways split and merge.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Builder, Step, Stop};
use crate::Bailout;
use crate::emit::{KnownMemory, Test};
use crate::ir::*;

#[derive(Clone, Default)]
pub struct Frame {
    /// The locals, then the operand stack. The second slot of a `long` or `double` is `NONE`.
    pub values: SmallVec<[Node; 16]>,
    pub locks: SmallVec<[Node; 2]>,
}

/// Unless it is the current one, its block has no end yet.
#[derive(Clone, Default)]
pub struct Path {
    pub(super) block: Block,
    pub(super) frame: Frame,
    pub(super) memory: KnownMemory,
    /// A state to run again from: there has been no side effect since.
    pub(super) checkpoint: Option<State>,
    /// How often it is taken for each entry to the root method.
    pub(super) frequency: f32,
}

impl Path {
    pub(super) fn at_entry() -> Self {
        Self { frequency: 1.0, ..Self::default() }
    }
}

impl Builder<'_> {
    /// Pushes nothing for `NONE`.
    pub(super) fn push(&mut self, value: Node) {
        let slots = self.graph.kind(value).slots();
        self.path.frame.values.extend_from_slice(&[value, Node::NONE][..slots]);
    }

    /// Pops a value that takes `slots` slots.
    pub(super) fn pop(&mut self, slots: usize) -> Node {
        let value = self.peek(slots);
        self.drop_slots(slots);
        value
    }

    /// The value that starts `slots` slots below the top.
    pub(super) fn peek(&self, slots: usize) -> Node {
        self.path.frame.values[self.path.frame.values.len() - slots]
    }

    pub(super) fn drop_slots(&mut self, slots: usize) {
        self.path.frame.values.truncate(self.path.frame.values.len() - slots);
    }

    /// Puts the current path aside.
    pub fn suspend(&mut self) -> Path {
        Path { block: self.block, ..std::mem::take(&mut self.path) }
    }

    pub fn resume(&mut self, path: Path) {
        self.block = path.block;
        self.path = path;
    }

    /// A copy of `path` in a new successor of its block.
    pub(super) fn fork(&mut self, path: &Path, probability: f32) -> Path {
        let block = self.add_successor(path.block, probability);
        Path { block, frequency: path.frequency * probability, ..path.clone() }
    }

    /// Ends the current path, and gives the paths on which the test holds and fails. One may be impossible.
    pub fn split(&mut self, test: Test, probability: f32) -> [Option<Path>; 2] {
        let test = self.simplify_test(test);
        let outcome = self.decide(test);
        let path = self.suspend();
        match outcome {
            Some(true) => [Some(path), None],
            Some(false) => [None, Some(path)],
            None => {
                let [then, otherwise] = self.branch(test, probability);
                for (block, test) in [(then, test), (otherwise, test.negated())] {
                    self.block = block;
                    self.assume(test, Node::NONE);
                }
                let then = Path { block: then, frequency: path.frequency * probability, ..path.clone() };
                [Some(then), Some(Path { block: otherwise, frequency: path.frequency * (1.0 - probability), ..path })]
            }
        }
    }

    /// Runs `arm` on `path`, and adds the path to `exits` with the result, unless it ends.
    pub fn run_arm(
        &mut self,
        path: Option<Path>,
        exits: &mut Vec<(Path, Node)>,
        arm: impl FnOnce(&mut Self) -> Step<Node>,
    ) -> Step {
        let Some(path) = path else { return Ok(()) };
        self.resume(path);
        super::finished(arm(self).map(|value| exits.push((self.suspend(), value))))
    }

    /// Where the test holds, adds an exit with `value`. Parsing goes on where it does not.
    pub fn exit_if(&mut self, test: Test, probability: f32, value: Node, exits: &mut Vec<(Path, Node)>) -> Step {
        let [then, otherwise] = self.split(test, probability);
        exits.extend(then.map(|path| (path, value)));
        self.resume(otherwise.ok_or(Stop::Ended)?);
        Ok(())
    }

    /// Builds `if (test) then else otherwise`. An arm without a result gives `NONE`.
    pub fn choose(
        &mut self,
        test: Test,
        probability: f32,
        then: impl FnOnce(&mut Self) -> Step<Node>,
        otherwise: impl FnOnce(&mut Self) -> Step<Node>,
    ) -> Step<Node> {
        self.prepare_escape();
        let [first, second] = self.split(test, probability);
        let mut exits = Vec::new();
        self.run_arm(first, &mut exits, then)?;
        self.run_arm(second, &mut exits, otherwise)?;
        self.merge_exits(exits)
    }

    /// Makes the paths one, which becomes the current path, and gives the merged value.
    pub fn merge_exits(&mut self, exits: Vec<(Path, Node)>) -> Step<Node> {
        let with_value = exits.into_iter().map(|(mut path, value)| {
            path.frame.values.push(value);
            path
        });
        self.merge(with_value.collect())?;
        Ok(self.pop(1))
    }

    /// Makes the paths one, which becomes the current path.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Step {
        if paths.len() <= 1 {
            self.resume(paths.pop().ok_or(Stop::Ended)?);
            return Ok(());
        }
        let (mut frame, checkpoint) = (paths[0].frame.clone(), paths[0].checkpoint);
        if paths.iter().any(|path| path.frame.locks.len() != frame.locks.len()) {
            return Err(Stop::Bailout(Bailout::Unsupported("paths that hold different locks meet")));
        }
        let block = self.join(paths.iter().map(|path| path.block));
        let mut column = SmallVec::<[Node; 8]>::new();
        let mut merge_slot = |builder: &mut Self, slot: &dyn Fn(&Frame) -> Node| {
            column.clear();
            column.extend(paths.iter().map(|path| slot(&path.frame)));
            let kind = builder.graph.kind(column[0]);
            let is_usable = column.iter().all(|&value| builder.graph.kind(value) == kind);
            if is_usable { builder.merge_values(&column) } else { Node::NONE }
        };
        for (index, value) in frame.values.iter_mut().enumerate() {
            *value = merge_slot(self, &|frame| frame.values[index]);
        }
        for (index, lock) in frame.locks.iter_mut().enumerate() {
            *lock = merge_slot(self, &|frame| frame.locks[index]);
        }
        let memories: SmallVec<[&KnownMemory; 4]> = paths.iter().map(|path| &path.memory).collect();
        self.path = Path {
            block,
            frame,
            memory: self.merge_memory(&memories, false),
            checkpoint: checkpoint.filter(|_| paths.iter().all(|path| path.checkpoint == checkpoint)),
            frequency: paths.iter().map(|path| path.frequency).sum(),
        };
        Ok(())
    }

    /// A state that a guard may use here.
    pub fn checkpoint(&mut self) -> State {
        self.path.checkpoint.unwrap_or_else(|| self.exact_checkpoint())
    }

    /// A state that runs the current instruction again.
    pub(super) fn exact_checkpoint(&mut self) -> State {
        let state = self.frame_state(Resume::Before);
        let node = self.effect(Op::Checkpoint, &[]);
        self.graph.set_state(node, Some(state));
        self.path.checkpoint = Some(state);
        state
    }

    /// Call this before something that may let an object escape, so that it can be allocated just there.
    pub fn prepare_escape(&mut self) {
        if self.has_allocated {
            self.checkpoint();
        }
    }

    /// Whether the path's checkpoint was made in the current method or in one that it called.
    pub(super) fn has_own_checkpoint(&self, path: &Path) -> bool {
        path.checkpoint.is_some_and(|state| state.index() >= self.scope().first_state)
    }

    /// Whether the path's checkpoint runs the current instruction again.
    pub(super) fn has_checkpoint_here(&self) -> bool {
        let place = self.path.checkpoint.map(|state| (self.graph.states[state].method, self.graph.states[state].bci));
        place == Some(self.place())
    }

    /// Takes note of what a node that was just added may have changed.
    pub fn note_effects(&mut self, node: Node) {
        self.path.memory.forget(self.emitter.graph.writes(node));
        if self.graph.has_side_effect(node) {
            self.path.checkpoint = None;
        }
    }

    pub(super) fn frame_state(&mut self, resume: Resume) -> State {
        self.state_of(self.scopes.len() - 1, self.path.frame.clone(), resume)
    }

    fn state_of(&mut self, depth: usize, Frame { mut values, locks }: Frame, resume: Resume) -> State {
        let caller = depth.checked_sub(1).map(|above| {
            self.scopes[above].suspended_state.unwrap_or_else(|| {
                let state = self.state_of(above, self.scopes[above].suspended.clone(), Resume::During);
                *self.scopes[above].suspended_state.insert(state)
            })
        });
        let scope = &self.scopes[depth];
        let live = scope.map.liveness.at(&scope.map.blocks, scope.bci);
        let locals = usize::from(scope.code.max_locals);
        let sizes = (locals, values.len() - locals);
        values.extend_from_slice(&locks);
        for (slot, value) in values.iter_mut().enumerate() {
            *value = if slot >= locals || live.contains(slot) { self.emitter.graph.uncast(*value) } else { Node::NONE };
        }
        self.emitter.graph.add_state((scope.method, scope.bci, resume), caller, sizes, &values)
    }
}
