//! The place before a loop, and the speculations that can be made there.

use super::body::{Body, test_before};
use crate::edit::copier::Copier;
use crate::emit::{Emitter, Test, Verdict};
use crate::ir::*;

/// How many blocks a search for the tests that lead to the loop goes back.
const LOOKBACK: usize = 3;

pub struct Entry {
    pub block: Block,
    header: Block,
    /// The header's state, if all its values are known before the loop.
    header_state: Option<State>,
    /// The same for the first trip, once it has been needed.
    first_state: Option<State>,
    /// Only a warm loop repays a speculation.
    is_warm: bool,
}

impl Entry {
    pub fn of(graph: &Graph, body: &Body) -> Self {
        let is_known_before = |value: Node| {
            let value = graph.uncast(value);
            body.is_invariant(graph, value) || graph.op(value) == Op::Phi
        };
        let mut before_effects = graph[body.header].nodes.iter().take_while(|&&node| !graph.has_side_effect(node));
        let first_mark = before_effects.find(|&&node| matches!(graph.op(node), Op::Checkpoint | Op::Poll));
        let state = first_mark.and_then(|&node| graph.state(node));
        Self {
            block: body.preheader(graph),
            header: body.header,
            header_state: state.filter(|&state| !graph.any_state_value(state, |value| !is_known_before(value))),
            first_state: None,
            is_warm: body.is_warm(),
        }
    }

    pub fn has_state(&self) -> bool {
        self.header_state.is_some()
    }

    /// A state that runs the present trip from its start.
    pub fn header_state(&self) -> Option<State> {
        self.header_state
    }

    /// A state that runs the loop from its start.
    pub fn state(&mut self, graph: &mut Graph) -> State {
        *self.first_state.get_or_insert_with(|| {
            let mut copier = Copier::entering(graph, self.header, &graph.phi_inputs(self.header, 0));
            for &cast in graph[self.header].nodes.iter().filter(|&&node| graph.op(node) == Op::Cast) {
                copier.insert(cast, copier.get(graph.uncast(cast)));
            }
            copier.state(graph, self.header_state.expect("the loop has a state"))
        })
    }

    /// The speculation with this reason, unless the loop is cold or it has failed there before.
    pub fn speculation(&self, e: &Emitter, reason: Reason) -> Option<Speculation> {
        let speculation = e.graph.speculation_at(self.header_state?, reason);
        (self.is_warm && !e.cx.env.has_failed(speculation)).then_some(speculation)
    }

    /// The tests that are known to hold here, the nearest first.
    pub fn known_tests<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Test> + use<'g> {
        let single_pred = |&block: &Block| (graph[block].preds.len() == 1).then(|| graph[block].preds[0]);
        let chain = std::iter::successors(Some(self.block), single_pred).take(LOOKBACK);
        chain.filter_map(|block| test_before(graph, block))
    }

    /// Makes sure of all the tests, with guards for those that are open. It adds no guard and gives false if a test is
    /// sure to fail, or if one is open and there is no speculation.
    pub fn require(&mut self, e: &mut Emitter, tests: &[Test], speculation: Option<Speculation>) -> bool {
        for &test in tests {
            match e.judge(test) {
                Verdict::Holds(_) => {}
                Verdict::Open(_) if speculation.is_some() => {}
                Verdict::Open(_) | Verdict::Fails => return false,
            }
        }
        for &test in tests {
            let test @ Test(cond, x, y) = e.simplify_test(test);
            if e.decide(test) == Some(true) {
                continue;
            }
            let Some(speculation) = speculation else { return false };
            let guard = e.effect(Op::Guard(cond, speculation), &[x, y]);
            let state = self.state(e.graph);
            e.graph.set_state(guard, Some(state));
            e.assume(test, guard);
        }
        true
    }
}
