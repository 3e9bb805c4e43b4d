//! The order of the phases.

use classfile::Access as Flags;

use crate::context::Context;
use crate::interface::{Environment, Request, Target};
use crate::ir::*;
use crate::passes::*;
use crate::{Bailout, builder, loops, remarks};

/// Each round may uncover objects that only the ones before kept alive.
const ESCAPE_ROUNDS: usize = 2;
/// Each round takes apart the values inside those of the round before.
const VALUE_ROUNDS: usize = 4;

/// A tidy graph between two phases, with what its edges imply.
pub struct Unit<'a> {
    pub cx: &'a Context<'a>,
    pub graph: Graph,
    pub cfg: Cfg,
}

impl Unit<'_> {
    /// Call this after each phase.
    pub fn finished(&self, phase: &str) {
        if self.cx.request.trace {
            crate::trace(format_args!("--- after {phase}\n{}", self.graph.named(self.cx.env)));
        }
        if let Some(observer) = self.cx.observer.filter(|observer| observer.wants_graphs()) {
            observer.graph(phase, self.graph.named(self.cx.env).to_string());
        }
        if self.cx.request.verify {
            verify::run(&self.graph, phase);
        }
    }

    pub fn simplify(&mut self) {
        simplify::run(self.cx, &mut self.graph, &mut self.cfg);
        dead_code::run(&mut self.graph, &self.cfg);
        self.finished("simplification");
    }

    fn has(&self, is_wanted: impl Fn(Op) -> bool) -> bool {
        self.cfg.order.iter().flat_map(|&block| &self.graph[block].nodes).any(|&node| is_wanted(self.graph.op(node)))
    }

    fn analyze_escapes(&mut self, rounds: usize) {
        for _ in 0..rounds {
            if !escape::run(self.cx, &mut self.graph, &self.cfg) {
                break;
            }
            self.finished("escape analysis");
            self.simplify();
        }
    }

    fn has_values(&self) -> bool {
        self.has(|op| matches!(op, Op::Value(_)))
    }

    fn split_phis(&mut self) {
        for _ in 0..VALUE_ROUNDS {
            if !self.has_values() || !values::split_phis(self.cx, &mut self.graph, &self.cfg) {
                break;
            }
            self.cfg = tidy::run(self.cx, &mut self.graph);
            self.finished("splitting phis");
            self.simplify();
        }
    }

    fn remove_allocations(&mut self) {
        self.analyze_escapes(if self.cfg.loops.is_empty() { 1 } else { ESCAPE_ROUNDS });
        self.split_phis();
        if duplication::run(self.cx, &mut self.graph, &mut self.cfg) {
            self.finished("duplication");
            self.simplify();
            self.analyze_escapes(1);
            self.split_phis();
        }
        if !self.has_values() {
            return;
        }
        dead_code::run(&mut self.graph, &self.cfg);
        values::box_where_needed(self.cx, &mut self.graph, &self.cfg);
        self.cfg = tidy::run(self.cx, &mut self.graph);
        self.finished("boxing");
        self.simplify();
    }
}

pub fn compile(env: &dyn Environment, target: &Target, request: Request) -> Result<Scheduled, Bailout> {
    let cx = &Context::new(env, target, request);
    let (mut graph, bytecodes) = builder::build(cx)?;
    let cfg = tidy::run(cx, &mut graph);
    let mut unit = Unit { cx, graph, cfg };
    unit.finished("parsing");
    if unit.cfg.loops.is_empty() {
        dead_code::run(&mut unit.graph, &unit.cfg);
    } else {
        unit.simplify();
    }
    unit.remove_allocations();
    remarks::remark_on_boxes(cx, &unit.graph, &unit.cfg);
    loops::merge_latches(&mut unit);
    if selects::run(cx, &mut unit.graph, &mut unit.cfg) {
        unit.finished("if-conversion");
        unit.simplify();
    }
    loops::optimize(&mut unit);

    let Unit { mut graph, cfg, .. } = unit;
    dot_products::run(cx, &mut graph, &cfg);
    lower::run(cx, &mut graph, &cfg);
    let mut cfg = Cfg::new(&graph);
    dead_code::run(&mut graph, &cfg);
    keep_alive::run(&mut graph, &cfg);
    if range_tests::run(&mut graph, &cfg) {
        cfg = Cfg::new(&graph);
    }
    if threading::run(&mut graph, &cfg) {
        cfg = Cfg::new(&graph);
        dead_code::run(&mut graph, &cfg);
    }
    narrow_loads::run(&mut graph, &cfg);
    schedule::run(&mut graph, &cfg);
    interleave::run(cx, &mut graph, &cfg);
    let unit = Unit { cx, graph, cfg };
    unit.finished("scheduling");

    let Unit { mut graph, cfg, .. } = unit;
    remarks::add_counters(cx, &mut graph, &cfg);
    if request.takes_each_exit {
        forced_exits::run(cx, &mut graph, &cfg);
    }
    let (use_counts, objects) = schedule::census(cx, &graph, &cfg);
    Ok(Scheduled {
        graph,
        cfg,
        use_counts,
        objects,
        parameters: parameters(cx),
        is_osr: request.osr.is_some(),
        bytecodes,
    })
}

fn parameters(cx: &Context) -> Vec<Kind> {
    if cx.request.osr.is_some() {
        return vec![Kind::Long];
    }
    let info = cx.env.method(cx.request.method);
    let receiver = (!info.access.contains(Flags::STATIC)).then_some(Kind::Ref);
    receiver.into_iter().chain(info.descriptor.parameters().map(|parameter| parameter.kind().into())).collect()
}
