//! Vectorizes a loop that goes through the set bits of a word, as when a bitmap is turned into a list.
//!
//! ```text
//! for (; word != 0; word &= word - 1) out[count++] = base + Long.numberOfTrailingZeros(word);
//! ```
//!
//! Such a loop is short, and the CPU cannot foresee its end. One masked step makes up to 32 trips with no branch, and
//! does no harm for a word with no bits. The original loop stays for a word whose trips would fail a check.

use smallvec::SmallVec;

use super::plan::{Course, Plan};
use super::vectorizer::Vectorizer;
use crate::edit::checkpoints;
use crate::edit::copier::{Copier, Values, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::loops::body::{Body, fork, test_before};
use crate::loops::inductions::Inductions;

/// A step's mask is made by a shift of a long, which cannot give all 64 bits.
const MOST_LANES: u32 = 32;

/// A range check of an index that rises by one: its value in the first trip, and the length.
type Room = (Node, Node);

/// The loop must be closed and innermost, and have one latch. Says whether it has been vectorized.
pub fn run(e: &mut Emitter, body: &Body) -> bool {
    let target = e.cx.target;
    let has_instructions = target.has_mask_registers && target.vector_bytes == 64 && target.least_compressed_lane == 1;
    has_instructions && body.poll(e.graph).is_none() && vectorize(e, body).is_some()
}

fn vectorize(e: &mut Emitter, body: &Body) -> Option<()> {
    let exit = body.closing_test(e.graph).filter(|exit| body.ends_trip(e.graph, exit))?;
    let bits = word_that_runs_out(e, body, exit.test)?;

    let mut passed = Values::from_slice(&[e.graph[e.graph[exit.stay].preds[0]].end]);
    let (inductions, mut rooms) = (Inductions::of(e.graph, body), SmallVec::<[Room; 2]>::new());
    e.block = body.preheader(e.graph);
    for node in body.nodes(e.graph).collect::<Values>() {
        if let Some(room) = room_for(e, body, &inductions, node) {
            passed.push(node);
            rooms.push(room);
        }
    }
    let plan = Plan::new(e, body, Course { inductions: &inductions, passed: &passed, checked: &[], bits }).ok()?;
    let mut vectorizer = Vectorizer::new(e, body, plan);
    (vectorizer.plan.always_goes_through() && vectorizer.can_leave_by(exit.leave)).then_some(())?;
    let (widest, _) = vectorizer.dry_run().ok()?;
    vectorizer.lanes = MOST_LANES.min(vectorizer.e.cx.target.vector_bytes / widest);
    let tests = vectorizer.plan.overlap_tests(vectorizer.e, vectorizer.lanes).ok()?;
    vectorizer.build_for_bits(bits, exit.leave, &tests, &rooms);
    Some(())
}

/// The phi that loses its lowest bit in each trip, if the loop goes on while it has another.
fn word_that_runs_out(e: &Emitter, body: &Body, Test(cond, tested, zero): Test) -> Option<Node> {
    let (graph, tested) = (&*e.graph, e.graph.uncast(tested));
    let word = e.as_less_lowest_bit(tested).filter(|_| cond == Cond::Ne && graph.as_constant(zero) == Some(0))?;
    (graph[body.header].phis.contains(&word) && graph.uncast(graph.input(word, 1)) == tested).then_some(word)
}

fn room_for(e: &mut Emitter, body: &Body, inductions: &Inductions, node: Node) -> Option<Room> {
    let (Op::Guard(Cond::Below, _), &[index, length]) = (e.graph.op(node), e.graph.inputs(node)) else { return None };
    let is_regular = body.always_passes(e.graph, e.graph.block_of(node)) && body.is_invariant(e.graph, length);
    (is_regular && e.graph.kind(index) == Kind::Int).then_some(())?;
    let mut naturals = Vec::new();
    let motion = inductions.motion(e, body, index, &mut naturals)?;
    (naturals.is_empty() && motion.constant_step() == Some(1)).then(|| (motion.first.emit(e), length))
}

/// The branch that skips the loop for an empty word.
struct EntryTest {
    block: Block,
    /// For the guards that are moved before it.
    state: State,
    /// The last block on the way from the loop's exit to where the skipping way joins it.
    last_of_exit: Block,
}

impl Vectorizer<'_, '_> {
    fn build_for_bits(&mut self, bits: Node, exit: Block, tests: &[Test], rooms: &[Room]) {
        let (preheader, word) = (self.body.preheader(self.e.graph), self.e.graph.input(bits, 0));
        let first = self.e.graph.phi_inputs(self.body.header, 0);
        let mut needs = SmallVec::<[Test; 4]>::from_slice(tests);
        let (start, last_of_exit) = match self.needless_test(word, &first, exit) {
            Some(test) => {
                move_before(self.e.graph, preheader, &test);
                (test.block, test.last_of_exit)
            }
            None => {
                // The loop may be one that makes a trip for an empty word too.
                needs.push(Test(Cond::Ne, word, self.e.graph.zero(self.e.graph.kind(word))));
                (preheader, exit)
            }
        };
        let scalar = self.e.graph.add_block();
        self.e.graph.move_end(start, scalar);
        self.e.block = start;
        self.keep_alive();

        let count = self.e.unary(UnaryOp::BitCount, Kind::Int, word);
        for &(index, length) in rooms {
            let left = self.e.binary(BinaryOp::Sub, length, index);
            needs.extend([Test(Cond::Below, index, length), Test(Cond::BelowEq, count, left)]);
        }
        for test in needs {
            let [passed, failed] = fork(self.e, test, 0.999);
            self.e.graph.jump(failed, scalar);
            self.e.block = passed;
        }
        let last = self.step_through_bits(&first, count);
        self.passing_on(&last, exit, last_of_exit).leave(self.e.graph, self.e.block, last_of_exit);
    }

    /// As `leaving_with`, and further through the phis of the blocks from `exit` to `last`.
    fn passing_on(&self, values: &[Node], mut exit: Block, last: Block) -> Copier {
        let (graph, mut copier) = (&*self.e.graph, self.leaving_with(values));
        while exit != last {
            exit = graph[exit].succs[0];
            graph[exit].phis.iter().for_each(|&phi| copier.insert(phi, copier.get(graph.input(phi, 0))));
        }
        copier
    }

    /// `None` unless steps can be made before that test, and would give what skipping the loop does.
    fn needless_test(&self, word: Node, first: &[Node], exit: Block) -> Option<EntryTest> {
        let (graph, preheader) = (&*self.e.graph, self.body.preheader(self.e.graph));
        let Test(Cond::Ne, tested, zero) = test_before(graph, preheader)? else { return None };
        (tested == word && graph.as_constant(zero) == Some(0) && graph[preheader].phis.is_empty()).then_some(())?;
        let is_movable = |&node: &Node| match graph.op(node) {
            Op::Anchor => false,
            Op::Guard(..) | Op::Checkpoint => true,
            Op::Load(mem) => mem.is_plain(),
            _ => graph.is_pure(node),
        };
        graph[preheader].nodes.iter().all(is_movable).then_some(())?;

        let block = graph[preheader].preds[0];
        let state = graph[block].nodes.iter().fold(None, |state, &node| checkpoints::after(graph, node, state))?;
        let next = |from: Block| Some(*graph[from].succs.first()?).filter(|_| is_passage(graph, from));
        let skip = *graph[block].succs.iter().find(|&&succ| succ != preheader)?;
        let merge = next(skip)?;
        let last_of_exit = std::iter::successors(Some(exit), |&from| next(from)).find(|&it| next(it) == Some(merge))?;
        let after_no_trips = self.passing_on(first, exit, last_of_exit);
        let has_same_values =
            after_no_trips.phi_inputs(graph, merge, graph.pred_index(merge, last_of_exit)) == graph.jump_values(skip);
        has_same_values.then_some(EntryTest { block, state, last_of_exit })
    }

    /// Makes all `count` trips from these values of the phis, and gives their values then.
    fn step_through_bits(&mut self, first: &[Node], count: Node) -> Values {
        let mut progress = self.start(first);
        progress.push(count);
        let (lanes, last) = (self.e.graph.int(self.lanes as i32), first.len());
        let share_of_long = (self.body.trips() / self.lanes as f32 / 2.0).clamp(0.01, 0.9);
        let [long, short] = fork(self.e, Test(Cond::Gt, count, lanes), share_of_long);

        let before = self.merge(&[(long, progress.clone())]);
        let header = self.e.block;
        let after = self.step(&before, None, lanes);
        let [again, done] = fork(self.e, Test(Cond::Gt, after[last], lanes), 0.5);
        jump_with(self.e.graph, again, header, &after);

        let rest = self.merge(&[(short, progress), (done, after)]);
        let end = self.partial_step(&rest, rest[last]);
        self.finish(first, &end[..last])
    }
}

/// Whether the block does nothing but lead from one other to a third.
fn is_passage(graph: &Graph, block: Block) -> bool {
    graph[block].nodes.is_empty() && graph[block].preds.len() == 1 && graph[block].succs.len() == 1
}

/// A guard may now fail for an empty word. That only costs a compilation, as with any other speculation.
fn move_before(graph: &mut Graph, preheader: Block, test: &EntryTest) {
    for node in std::mem::take(&mut graph[preheader].nodes) {
        if graph.state(node).is_some() {
            graph.set_state(node, Some(test.state));
        }
        graph.append(test.block, node);
    }
}
