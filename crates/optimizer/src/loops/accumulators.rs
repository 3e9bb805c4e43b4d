//! Keeps a sum such as `c[i][j] += a[i][k] * b[k][j]` in a register for the whole inner loop, and stores it once.
//!
//! Guards make sure that nothing else in the loop reads that place. The loop then has no effect until it ends, so
//! whatever leaves it early can have baseline code run it again from its start.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::body::{Body, ExitTest, fork};
use super::entry::Entry;
use super::promotion::{is_at_fixed_place, move_stores_behind};
use crate::emit::{Emitter, Test};
use crate::ir::*;

const MOST_SUMS: usize = 4;
/// Running a longer loop again would take noticeable time.
const MOST_TRIPS: f32 = 100_000.0;

type Nodes = SmallVec<[Node; MOST_SUMS]>;

/// The loop must be closed and innermost. Says whether it was changed.
pub fn run(e: &mut Emitter, body: &Body) -> bool {
    let mut entry = Entry::of(e.graph, body);
    let Some((exit, loads)) = find_sums(e.graph, body) else { return false };
    let Some(tests) = tests_of_separation(e, body, &loads) else { return false };
    // Register promotion does as well with the rest.
    let is_plain = tests.is_empty() && body.is_straight(e.graph);
    let is_needed = !is_plain || loads.iter().any(|&load| e.graph.kind(load).is_floating());
    let Some(speculation) = entry.speculation(e, Reason::LoopAliases).filter(|_| is_needed) else { return false };

    let (state, graph) = (entry.state(e.graph), &mut *e.graph);
    for node in body.nodes(graph).filter(|&node| graph.state(node).is_some()).collect::<Vec<_>>() {
        graph.set_state(node, Some(state));
    }
    for (access, Test(cond, x, y)) in tests {
        let (guard, block) =
            (graph.add(Op::Guard(cond, speculation), Kind::Void, Stamp::Any, &[x, y]), graph.block_of(access));
        graph.set_state(guard, Some(state));
        graph.set_block(guard, block);
        let place = graph[block].nodes.iter().position(|&node| node == access).expect("a node of its block");
        graph[block].nodes.insert(place, guard);
    }
    let sums: SmallVec<[Sum; MOST_SUMS]> = loads.iter().map(|&load| Sum::keep_in_phi(graph, body, load)).collect();
    let behind = move_stores_behind(graph, exit, &sums.iter().map(|sum| sum.store).collect::<Nodes>());
    sums.iter().filter(|sum| !sum.is_always_stored).for_each(|sum| sum.store_only_if_changed(e, behind));
    e.graph.apply_replacements();
    true
}

fn is_same_place(graph: &Graph, a: Node, b: Node) -> bool {
    let operand = |node: Node, index: usize| graph.uncast(graph.input(node, index));
    graph.op(a).mem() == graph.op(b).mem() && (0..2).all(|index| operand(a, index) == operand(b, index))
}

/// The only exit, and the first load of each place. `None` unless the loop stores to nothing but fixed places that it
/// has read.
fn find_sums(graph: &Graph, body: &Body) -> Option<(Block, Nodes)> {
    let is_inner = body.cfg.loops[body.id].parent.is_some() && body.trips() < MOST_TRIPS;
    let ExitTest { stay, leave: exit, .. } = body.closing_test(graph).filter(|_| is_inner)?;
    graph[stay].nodes.iter().all(|&node| graph.op(node).mem().is_none()).then_some(())?;
    let (mut fixed_loads, mut sums) = (Vec::new(), Nodes::new());
    for node in body.nodes(graph) {
        match graph.op(node) {
            Op::Load(mem) if mem.is_plain() => fixed_loads.extend(is_at_fixed_place(graph, body, node).then_some(node)),
            Op::Store(_) if graph.inputs(node)[..2].iter().all(|&input| body.is_invariant(graph, input)) => {
                let load = *fixed_loads.iter().find(|&&load| is_same_place(graph, load, node))?;
                sums.extend((!sums.contains(&load)).then_some(load));
            }
            Op::Guard(..) | Op::Poll | Op::Checkpoint | Op::Anchor | Op::Binary(_) => {}
            _ => graph.is_pure(node).then_some(())?,
        }
    }
    ((1..=MOST_SUMS).contains(&sums.len()) && body.exits(graph).len() == 1).then_some((exit, sums))
}

/// For each load that might read one of the places, a test that it does not.
fn tests_of_separation(e: &Emitter, body: &Body, sums: &[Node]) -> Option<Vec<(Node, Test)>> {
    let (graph, mut tests) = (&*e.graph, Vec::new());
    for &sum in sums {
        let own = graph.op(sum).mem()?;
        for load in body.nodes(graph).filter(|&node| matches!(graph.op(node), Op::Load(_))) {
            let (mem, [base, own_base]) = (graph.op(load).mem()?, [load, sum].map(|it| graph.input(it, 0)));
            let is_apart =
                !mem.alias.is_changed_by(own.alias) || e.are_distinct(graph.uncast(base), graph.uncast(own_base));
            if is_apart || is_same_place(graph, load, sum) {
                continue;
            }
            let [index, own_index] = [load, sum].map(|it| graph.input(it, 1));
            let (operands, kind) = match graph.uncast(base) == graph.uncast(own_base) {
                true if mem == own => ([index, own_index], Kind::Int),
                false if mem.alias == own.alias => ([base, own_base], Kind::Ref),
                _ => return None,
            };
            operands.iter().all(|&operand| graph.kind(operand) == kind).then_some(())?;
            tests.push((load, Test(Cond::Ne, operands[0], operands[1])));
        }
    }
    Some(tests)
}

struct Sum {
    /// What the place held before the loop.
    first: Node,
    /// The one store that is left. It takes the value at the end of a trip.
    store: Node,
    is_always_stored: bool,
}

impl Sum {
    /// Replaces the accesses to the place that `load` reads.
    fn keep_in_phi(graph: &mut Graph, body: &Body, load: Node) -> Self {
        let (kind, first) = (graph.kind(load), graph.duplicate(load));
        graph.append(body.preheader(graph), first);
        let phi = graph.add_phi(body.header, kind, Stamp::Any, &[first]);
        let mut sum = Self { first, store: Node::NONE, is_always_stored: false };
        let mut at_end = SecondaryMap::<Block, Node>::new();
        for &block in body.blocks() {
            let incoming: Nodes = graph[block].preds.iter().map(|&pred| at_end[pred]).collect();
            at_end[block] = match incoming[0] {
                _ if block == body.header => phi,
                value if incoming.iter().all(|&other| other == value) => value,
                _ => graph.add_phi(block, kind, Stamp::Any, &incoming),
            };
            for node in std::mem::take(&mut graph[block].nodes) {
                match graph.op(node) {
                    _ if !is_same_place(graph, first, node) => graph.append(block, node),
                    Op::Store(_) => {
                        (sum.store, at_end[block]) = (node, graph.input(node, 2));
                        sum.is_always_stored |= body.always_passes(graph, block);
                    }
                    _ => graph.replace(node, at_end[block]),
                }
            }
        }
        let last = at_end[body.latch(graph).expect("one latch")];
        graph.push_input(phi, last);
        graph.inputs_mut(sum.store)[2] = last;
        sum
    }

    /// Another thread may own the place in a run in which the loop does not store to it.
    fn store_only_if_changed(&self, e: &mut Emitter, block: Block) {
        let (kind, rest) = (e.graph.kind(self.first), e.graph.add_block());
        e.graph[block].nodes.retain(|node| *node != self.store);
        e.graph.move_end(block, rest);
        e.block = block;
        let bits = if matches!(kind, Kind::Int | Kind::Float) { Kind::Int } else { Kind::Long };
        let [before, after] = [self.first, e.graph.input(self.store, 2)].map(|value| match kind.is_floating() {
            true => e.pin(Op::Unary(UnaryOp::Reinterpret), bits, Stamp::Any, &[value]),
            false => value,
        });
        let [changed, same] = fork(e, Test(Cond::Ne, before, after), 0.9);
        e.graph.append(changed, self.store);
        e.graph.jump(changed, rest);
        e.graph.jump(same, rest);
    }
}
