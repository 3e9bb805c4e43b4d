//! Runs `tests/verifier`, which has a file for each rule, and breaks graphs in the ways that no text can.

use optimizer::ir::{Cfg, Graph, Node};
use optimizer::text::{Names, Printer};
use optimizer::verify::{self, Fault, KeptAlive, Rule};

use crate::cases::{self, Case};
use crate::world::{self, World};

#[test]
fn each_rule_rejects_and_accepts_as_its_file_says() {
    let subjects = Rule::ALL.map(|rule| format!("{rule:?}"));
    cases::run_folder("verifier", &subjects, ["rejects", "accepts"], run_case);
}

fn run_case(rule: &str, case: &Case) -> cases::Outcome {
    let (mut graph, mut names) = world::parse(&case.graph())?;
    let dropped: Vec<Node> = case.option("drop").iter().map(|name| names.node(name).expect("a node")).collect();
    let Err(fault) = check(&mut graph, &dropped) else {
        return if case.claim == "accepts" { Ok(String::new()) } else { Err("it is accepted".into()) };
    };
    let message = fault.describe(&mut Printer::new(&graph, &World::default(), &mut names));
    if case.claim == "rejects" && format!("{:?}", fault.rule) == rule { Ok(message) } else { Err(message) }
}

/// Checks the graph, and then a pass that removes these nodes.
fn check(graph: &mut Graph, dropped: &[Node]) -> Result<(), Fault> {
    verify::check(graph)?;
    let cfg = Cfg::new(graph);
    let kept_alive = KeptAlive::of(graph, &cfg);
    for &block in &cfg.order {
        graph[block].nodes.retain(|node| !dropped.contains(node));
    }
    kept_alive.map_or(Ok(()), |before| before.check(graph, &cfg))
}

fn fault_after(damage: impl FnOnce(&mut Graph, &Names)) -> &'static str {
    let (mut graph, names) = world::parse("entry:\nx: Int = Add 1 2\nJump -> last\nlast:\nReturn x").unwrap();
    verify::check(&graph).unwrap();
    damage(&mut graph, &names);
    verify::check(&graph).unwrap_err().what
}

#[test]
fn a_node_in_two_blocks_is_rejected() {
    let fault = fault_after(|graph, names| graph[names.block("last").unwrap()].nodes.extend(names.node("x")));
    assert_eq!(fault, "a node is in two places");
}

#[test]
fn a_node_that_names_another_block_is_rejected() {
    let fault = fault_after(|graph, names| graph.set_block(names.node("x").unwrap(), names.block("last").unwrap()));
    assert_eq!(fault, "a node names another block than its own");
}

#[test]
fn a_constant_in_a_block_is_rejected() {
    let fault = fault_after(|graph, names| graph.append(names.block("last").unwrap(), Node::ONE));
    assert_eq!(fault, "a constant is in a block");
}

#[test]
fn an_end_in_the_middle_is_rejected() {
    let fault = fault_after(|graph, names| graph.set_op(names.node("x").unwrap(), optimizer::ir::Op::Jump));
    assert_eq!(fault, "an end is in the middle of a block");
}
