//! The place before a loop, and the bets that can be made there.

use super::body::{Body, test_before};
use crate::edit::copier::Copier;
use crate::emit::{Emitter, Test, Verdict};
use crate::ir::*;

/// How many blocks a search for the tests that lead to the loop goes back.
const LOOKBACK: usize = 3;

pub struct Entry {
    pub block: Block,
    /// The header's own state, and once it has been needed, the same for the first trip.
    states: Option<(State, Option<State>)>,
    header: Block,
}

impl Entry {
    pub fn of(graph: &Graph, body: &Body) -> Self {
        let is_known_before = |value: Node| {
            let value = graph.uncast(value);
            body.is_invariant(graph, value) || graph.op(value) == Op::Phi
        };
        let early = graph[body.header].nodes.iter().take_while(|&&node| !graph.has_side_effect(node));
        let mut marks = early.filter(|&&node| matches!(graph.op(node), Op::Checkpoint | Op::Poll));
        let state = marks.next().and_then(|&node| graph.state(node)).filter(|&state| {
            let mut is_usable = true;
            graph.for_each_state_value(state, |value| is_usable &= is_known_before(value));
            is_usable
        });
        Self { block: body.preheader(graph), states: state.map(|state| (state, None)), header: body.header }
    }

    pub fn has_state(&self) -> bool {
        self.states.is_some()
    }

    /// A state that runs the loop from its start.
    pub fn state(&mut self, graph: &mut Graph) -> State {
        let (general, first) = self.states.as_mut().expect("the loop has a state");
        *first.get_or_insert_with(|| {
            let values = Copier::default().phi_inputs(graph, self.header, 0);
            let mut copier = Copier::entering(graph, self.header, &values);
            for &cast in graph[self.header].nodes.iter().filter(|&&node| graph.op(node) == Op::Cast) {
                copier.insert(cast, copier.get(graph.uncast(cast)));
            }
            copier.state(graph, *general)
        })
    }

    /// The bet with this reason, unless it has been lost at this loop before.
    pub fn bet(&self, e: &Emitter, reason: Reason) -> Option<Speculation> {
        let StateData { method, bci, .. } = e.graph.states[self.states?.0];
        Some(Speculation { method, bci: bci as u16, reason }).filter(|&bet| !e.cx.env.has_failed(bet))
    }

    /// The tests that are known to hold here, the nearest first.
    pub fn known_tests<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Test> + use<'g> {
        let single_pred = |&block: &Block| (graph[block].preds.len() == 1).then(|| graph[block].preds[0]);
        let chain = std::iter::successors(Some(self.block), single_pred).take(LOOKBACK);
        chain.filter_map(|block| test_before(graph, block))
    }

    /// Makes sure of all the tests, with guards for those that are open. If that takes a bet and there is none, or a
    /// test is sure to fail, it adds no guard and gives `None`.
    pub fn require(&mut self, e: &mut Emitter, tests: &[Test], bet: Option<Speculation>) -> Option<()> {
        for &test in tests {
            match e.judge(test) {
                Verdict::Holds(_) => {}
                Verdict::Open(_) => _ = bet?,
                Verdict::Fails => return None,
            }
        }
        for &test in tests {
            let test = e.simplify_test(test);
            if e.decide(test) != Some(true) {
                let guard = e.effect(Op::Guard(test.0, bet?), &[test.1, test.2]);
                let state = self.state(e.graph);
                e.graph.set_state(guard, Some(state));
                e.assume(test, guard);
            }
        }
        Some(())
    }
}
