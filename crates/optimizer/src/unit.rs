//! A graph on its way through the passes.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use crate::context::Context;
use crate::ir::*;
use crate::passes::{self, Outcome, Pass};
use crate::text::{Names, Printer};
use crate::verify::{self, Fault, KeptAlive};

/// A tidy graph between two passes, with what its edges imply.
pub struct Unit<'a> {
    pub cx: &'a Context<'a>,
    pub graph: Graph,
    pub cfg: Cfg,
}

impl<'a> Unit<'a> {
    /// Takes the builder's graph.
    pub(crate) fn new(cx: &'a Context<'a>, mut graph: Graph) -> Self {
        let cfg = passes::first_tidying(cx, &mut graph);
        verify_after(cx, &graph, format_args!("parsing"));
        Self { cx, graph, cfg }
    }

    pub fn run(&mut self, pass: Pass) -> Outcome {
        self.require_stage(pass, pass.stages());
        if !self.cx.request.verify {
            return pass.run(self.cx, &mut self.graph, &mut self.cfg);
        }
        let kept_alive = KeptAlive::of(&self.graph, &self.cfg);
        let outcome = pass.run(self.cx, &mut self.graph, &mut self.cfg);
        if outcome != Outcome::Untouched {
            verify_after(self.cx, &self.graph, pass);
        }
        if let Some(Err(fault)) = kept_alive.map(|before| before.check(&self.graph, &self.cfg)) {
            report(self.cx, &self.graph, pass, fault);
        }
        outcome
    }

    pub(crate) fn require_stage(&self, pass: impl Debug, stages: RangeInclusive<Stage>) {
        let stage = self.graph.stage;
        assert!(stages.contains(&stage), "{pass:?} cannot run on a graph at the stage {stage:?}");
    }

    pub(crate) fn simplify(&mut self) {
        self.run(Pass::Simplification);
        self.run(Pass::DeadCode);
        self.show("simplification");
    }

    /// Shows the graph to the user, if an option asks for it.
    pub(crate) fn show(&self, phase: &str) {
        let text = || Printer::new(&self.graph, self.cx.env, &mut Names::default()).whole_graph();
        if self.cx.request.trace {
            crate::trace(format_args!("--- after {phase}\n{}", text()));
        }
        if let Some(observer) = self.cx.observer.filter(|observer| observer.wants_graphs()) {
            observer.graph(phase, text());
        }
    }

    /// As a part of verification, makes sure that the graph's text holds all of it.
    pub(crate) fn verify_text(&self) {
        if self.cx.request.verify
            && let Err(loss) = verify::round_trip(&self.graph, self.cx.env)
        {
            panic!("a graph at the stage {:?} does not come back from its text: {loss}", self.graph.stage);
        }
    }
}

/// Panics if verification is on and the graph breaks a rule.
pub(crate) fn verify_after(cx: &Context, graph: &Graph, pass: impl Debug) {
    if cx.request.verify
        && let Err(fault) = verify::check(graph)
    {
        report(cx, graph, pass, fault);
    }
}

fn report(cx: &Context, graph: &Graph, pass: impl Debug, fault: Fault) -> ! {
    let fault = fault.describe(&mut Printer::new(graph, cx.env, &mut Names::default()));
    panic!("the graph is broken after {pass:?}: {fault}");
}
