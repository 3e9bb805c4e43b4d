//! The order of the passes.

use classfile::Access as Flags;

use crate::census::Census;
use crate::context::Context;
use crate::interface::{Environment, Request, Target};
use crate::ir::*;
use crate::loops::{self, LoopPass};
use crate::passes::{Outcome, Pass};
use crate::unit::Unit;
use crate::{Bailout, builder, findings, intrinsics};

/// Each round may uncover objects that only the ones before kept alive.
const ESCAPE_ROUNDS: usize = 2;
/// Each round takes apart the values inside those of the round before.
const VALUE_ROUNDS: usize = 4;

pub fn compile(env: &dyn Environment, target: &Target, request: Request) -> Result<Scheduled, Bailout> {
    let cx = &Context::new(env, target, request);
    let (graph, bytecodes) = builder::build(cx, intrinsics::LIBRARY)?;
    let mut unit = Unit::new(cx, graph);
    unit.show("parsing");
    if unit.cfg.loops.is_empty() {
        unit.run(Pass::DeadCode);
    } else {
        unit.simplify();
    }
    remove_allocations(&mut unit);
    findings::remark_on_boxes(cx, &unit.graph, &unit.cfg);
    optimize_control_flow(&mut unit);
    lower(&mut unit);
    schedule(&mut unit);

    let Unit { graph, cfg, .. } = unit;
    let Census { use_counts, objects } = Census::of(env, &graph, &cfg);
    let (parameters, is_osr) = (parameters(cx), request.osr.is_some());
    Ok(Scheduled { graph, cfg, use_counts, objects, parameters, is_osr, bytecodes })
}

/// Runs a pass, and simplifies the graph after it, until it gains nothing or the rounds are over. Says whether
/// it gained anything.
fn repeat(unit: &mut Unit, pass: Pass, phase: &str, rounds: usize) -> bool {
    for round in 0..rounds {
        if unit.run(pass) != Outcome::Gained {
            return round > 0;
        }
        unit.show(phase);
        unit.simplify();
    }
    true
}

fn remove_allocations(unit: &mut Unit) {
    let take_objects_apart = |unit: &mut Unit, escape_rounds: usize| {
        repeat(unit, Pass::EscapeAnalysis, "escape analysis", escape_rounds);
        repeat(unit, Pass::PhiSplitting, "splitting phis", VALUE_ROUNDS);
    };
    let escape_rounds = if unit.cfg.loops.is_empty() { 1 } else { ESCAPE_ROUNDS };
    take_objects_apart(unit, escape_rounds);
    if repeat(unit, Pass::Duplication, "duplication", 1) {
        take_objects_apart(unit, 1);
    }
    if unit.cx.target.has_value_classes {
        repeat(unit, Pass::UnionSplitting, "making unions", 1);
    }
    // Every graph's text is checked at the end. That is slow, so only those with objects or loops are checked earlier
    // too.
    if !unit.graph.shapes.is_empty() {
        unit.verify_text();
    }
    repeat(unit, Pass::Boxing, "boxing", 1);
}

fn optimize_control_flow(unit: &mut Unit) {
    loops::merge_latches(unit);
    repeat(unit, Pass::Merges, "merging operations", 1);
    repeat(unit, Pass::IfConversion, "if-conversion", 1);
    loops::optimize(unit, LoopPass::ALL);
    repeat(unit, Pass::Melding, "melding", 1);
    if unit.run(Pass::TestJoining) == Outcome::Gained {
        unit.run(Pass::IfConversion);
        unit.show("joining tests");
    }
    repeat(unit, Pass::Prefetching, "prefetching", 1);
    repeat(unit, Pass::Lanes, "packing lanes", 1);
    unit.run(Pass::DotProducts);
    if !unit.cfg.loops.is_empty() {
        unit.verify_text();
    }
}

fn lower(unit: &mut Unit) {
    unit.run(Pass::Lowering);
    unit.run(Pass::DeadCode);
    unit.run(Pass::KeepAlive);
    unit.run(Pass::RangeTests);
    let leave_dead_nodes = [Pass::JumpThreading, Pass::CheckGroups, Pass::DeadStores, Pass::Words];
    if leave_dead_nodes.map(|pass| unit.run(pass)).contains(&Outcome::Gained) {
        unit.run(Pass::DeadCode);
    }
    unit.run(Pass::NarrowLoads);
    unit.run(Pass::KeyGuesses);
    unit.run(Pass::Regrouping);
}

fn schedule(unit: &mut Unit) {
    unit.run(Pass::Scheduling);
    unit.run(Pass::Recurrences);
    unit.run(Pass::Interleaving);
    unit.show("scheduling");
    unit.verify_text();
    if unit.cx.is_explaining() {
        unit.run(Pass::Counters);
    }
    if unit.cx.request.takes_each_exit {
        unit.run(Pass::ForcedExits);
    }
}

fn parameters(cx: &Context) -> Vec<Kind> {
    if cx.request.osr.is_some() {
        return vec![Kind::Long];
    }
    let info = cx.env.method(cx.request.method);
    let receiver = (!info.access.contains(Flags::STATIC)).then_some(Kind::Ref);
    receiver.into_iter().chain(info.descriptor.parameters().map(|parameter| parameter.kind().into())).collect()
}
