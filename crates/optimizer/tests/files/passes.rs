//! Runs `tests/passes`, which has a file for each pass. A case `fires` if its graph is another with the pass than
//! without.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

use optimizer::context::Context;
use optimizer::ir::{Cfg, Graph, MethodId, Reason, Stage};
use optimizer::loops::{self, LoopPass};
use optimizer::passes::{Outcome, Pass};
use optimizer::remarks::{Remark, Why};
use optimizer::text::{Names, Printer};
use optimizer::unit::Unit;
use optimizer::verify;

use crate::cases::{self, Case};
use crate::world::{self, World};

#[test]
fn each_pass_fires_and_stays_as_its_file_says() {
    let whole = Pass::ALL.iter().map(|pass| format!("{pass:?}"));
    let subjects: Vec<String> = whole.chain(LoopPass::ALL.iter().map(|pass| format!("{pass:?}"))).collect();
    cases::run_folder("passes", &subjects, ["fires", "stays"], run_case);
}

#[test]
fn a_pass_refuses_a_graph_at_another_stage() {
    let world = World::default();
    let cx = &world.context();
    let refusal = |stage: Stage, run: &dyn Fn(&mut Unit)| {
        let (graph, _) = world::parse(&format!("stage {stage:?}\nentry:\nReturn")).unwrap();
        let panic = panic::catch_unwind(AssertUnwindSafe(|| run(&mut unit_of(cx, graph)))).err()?;
        Some(*panic.downcast::<String>().unwrap())
    };
    for stage in [Stage::Parsed, Stage::Boxed, Stage::Lowered, Stage::Scheduled] {
        for &pass in Pass::ALL {
            let message = format!("{pass:?} cannot run on a graph at the stage {stage:?}");
            let expected = (!pass.stages().contains(&stage)).then_some(message);
            assert_eq!(refusal(stage, &|unit| _ = unit.run(pass)), expected);
        }
        assert_eq!(refusal(stage, &loops::merge_latches).is_none(), stage == Stage::Boxed);
        assert_eq!(refusal(stage, &|unit| loops::optimize(unit, LoopPass::ALL)).is_none(), stage == Stage::Boxed);
    }
    assert!(refusal(Stage::Boxed, &|unit| _ = [Pass::Lowering; 2].map(|pass| unit.run(pass))).is_some());
}

#[test]
#[should_panic(expected = "the graph is broken after DeadCode: Types")]
fn the_verifier_runs_after_a_pass() {
    let world = World::default();
    let (graph, _) = world::parse("entry:\nx: Int = Add 1 2L\nReturn x").unwrap();
    unit_of(&world.context(), graph).run(Pass::DeadCode);
}

fn unit_of<'a>(cx: &'a Context<'a>, graph: Graph) -> Unit<'a> {
    Unit { cx, cfg: Cfg::new(&graph), graph }
}

fn find<T: Copy + Debug>(all: &[T], name: &str) -> Option<T> {
    all.iter().copied().find(|it| format!("{it:?}") == name)
}

fn find_all<T: Copy + Debug>(all: &[T], names: &[&str]) -> Vec<T> {
    names.iter().map(|name| find(all, name).unwrap_or_else(|| panic!("`{name}` is not one of {all:?}"))).collect()
}

fn world_for(case: &Case) -> World {
    let mut world = World::default();
    world.failed = find_all(Reason::ALL, &case.option("failed"));
    for feature in case.option("cpu") {
        match feature {
            "masks" => world.target.has_mask_registers = true,
            "avx512" => {
                (world.target.has_mask_registers, world.target.vector_bytes, world.target.least_compressed_lane) =
                    (true, 64, 1)
            }
            "reorders-stores" => world.target.reorders_stores = true,
            "no-pair-products" => world.target.has_pair_products = false,
            _ => panic!("`{feature}` is no feature"),
        }
    }
    world
}

/// Gives the graph after the pass if that fires, and else what it tells `--explain`.
fn run_case(subject: &str, case: &Case) -> cases::Outcome {
    let world = world_for(case);
    let (input, mut names) = world::parse(&case.graph())?;
    verify::check(&input).map_err(|fault| fault.describe(&mut Printer::new(&input, &world, &mut names)))?;

    let (without, _) = optimize(&world, case, (&input, &names), subject, false);
    let (with, remarks) = optimize(&world, case, (&input, &names), subject, true);
    verify::round_trip(&with, &world)?;
    let text = world.print(&with, &mut names);
    match (case.claim, differ(&without, &with)) {
        ("fires", true) => Ok(text),
        ("stays", false) => Ok(remarks),
        _ => Err(format!("the claim `{}` is wrong, as the pass leaves\n{text}{remarks}", case.claim)),
    }
}

/// Runs the passes of the case's options, with `subject` or without it.
fn optimize(
    world: &World,
    case: &Case,
    (input, names): (&Graph, &Names),
    subject: &str,
    runs: bool,
) -> (Graph, String) {
    let cx = &world.context();
    let mut unit = unit_of(cx, input.clone());
    cx.note_origin(&Graph::default(), Some([(MethodId(0), 0)].into()));
    for name in case.option("remark") {
        let remark = Remark::NotInlined(MethodId(0), Why { cause: "", advice: "" });
        cx.remark(input, names.node(name).expect("a node to remark on"), remark);
    }
    if let Some(pass) = find(LoopPass::ALL, subject) {
        let mut enabled = find_all(LoopPass::ALL, &case.option("with"));
        enabled.extend(runs.then_some(pass));
        if enabled.contains(&LoopPass::LatchMerging) {
            loops::merge_latches(&mut unit);
        }
        loops::optimize(&mut unit, &enabled);
    } else if runs {
        let outcome = unit.run(find(Pass::ALL, subject).unwrap());
        assert!(outcome != Outcome::Untouched || !differ(input, &unit.graph), "the pass hides an edit");
    }
    for pass in find_all(Pass::ALL, &case.option("then")) {
        unit.run(pass);
    }
    (unit.graph, scalar_loops(cx))
}

/// In more than their stages.
fn differ(before: &Graph, after: &Graph) -> bool {
    let mut before = before.clone();
    before.stage = after.stage;
    verify::first_difference(&before, after).is_some()
}

fn scalar_loops(cx: &Context) -> String {
    let cause = |(_, _, remark): (_, _, Remark)| match remark {
        Remark::ScalarLoop(why) => Some(format!("The loop stays scalar because {}.\n", why.cause)),
        _ => None,
    };
    cx.remarks.made.take().into_iter().filter_map(cause).collect()
}
