//! What the collector cannot see or update does not live across a safepoint: a narrow reference, an address that is
//! derived from an object's, and the address of a lent value.

use cranelift_entity::EntitySet;
use hashbrown::HashSet;
use layout::thread::{LENT_IMAGES, LENT_OFFSET};

use super::places::Places;
use super::{Checked, Rule};
use crate::ir::*;

pub fn check(graph: &Graph, cfg: &Cfg, places: &Places) -> Checked {
    let checker = Checker { graph, places };
    let images = flowing_from(graph, cfg, |node| is_image(graph, node));
    let derived = flowing_from(graph, cfg, |node| is_address_of_object(graph, node));
    for node in cfg.nodes(graph) {
        for (number, &input) in graph.inputs(node).iter().enumerate() {
            if graph.kind(input) == Kind::Narrow {
                checker.check_use(node, number, "a narrow reference lives across a safepoint")?;
            } else if images.contains(input) || may_take_image(graph, node, number) {
                checker.check_origins(node, number, &images, "the address of a lent value lives across a safepoint")?;
            } else if derived.contains(input) && takes_address(graph, node, number) {
                checker.check_origins(node, number, &derived, "a derived reference lives across a safepoint")?;
            }
        }
        checker.check_state(node, &images)?;
        checker.check_initializing_store(node)?;
    }
    Ok(())
}

/// Whether the node loads the address at which the thread writes a value that it lends.
fn is_image(graph: &Graph, node: Node) -> bool {
    let Op::Load(mem @ Mem { access: Access::Address, alias: Alias::THREAD, .. }) = graph.op(node) else {
        return false;
    };
    let offsets = LENT_OFFSET..LENT_OFFSET + 8 * LENT_IMAGES as u32;
    graph.op(graph.input(node, 0)) == Op::Thread && offsets.contains(&(mem.offset as u32))
}

/// Whether this input is a parameter or a result that may be lent: the node reads it, or tells it from a real object.
fn may_take_image(graph: &Graph, node: Node, number: usize) -> bool {
    let reads_image = |load: Node| {
        let is_opaque = matches!(graph.op(load), Op::Load(Mem { alias: Alias::THREAD, order: Order::Opaque, .. }));
        is_opaque && graph.kind(graph.input(load, 0)) == Kind::Ref
    };
    match graph.op(node) {
        Op::Select(_) => {
            let tested = graph.input(node, 0);
            reads_image(tested) && graph.uncast(graph.input(tested, 0)) == graph.uncast(graph.input(node, number))
        }
        _ => number == 0 && reads_image(node),
    }
}

fn is_address_of_object(graph: &Graph, node: Node) -> bool {
    graph.op(node) == Op::Unary(UnaryOp::Reinterpret) && graph.kind(graph.input(node, 0)) == Kind::Ref
}

/// Other uses of an address, such as a look at its alignment, do no harm if it is stale.
fn takes_address(graph: &Graph, node: Node, number: usize) -> bool {
    matches!(graph.op(node), Op::Call(_)) || graph.op(node).mem().is_some() && number < 2
}

/// The inputs whose values the node may give as they are, or with an offset.
fn passed_on(graph: &Graph, node: Node) -> &[Node] {
    match graph.op(node) {
        Op::Phi | Op::Binary(_) => graph.inputs(node),
        Op::Cast => &graph.inputs(node)[..1],
        Op::Select(_) => &graph.inputs(node)[2..],
        _ => &[],
    }
}

/// The nodes that `is_source` accepts, and all that they are passed on to.
fn flowing_from(graph: &Graph, cfg: &Cfg, is_source: impl Fn(Node) -> bool) -> EntitySet<Node> {
    let (mut found, mut is_growing) = (EntitySet::new(), false);
    for node in cfg.nodes(graph).filter(|&node| is_source(node)) {
        is_growing |= found.insert(node);
    }
    while std::mem::take(&mut is_growing) {
        for node in cfg.nodes(graph) {
            if passed_on(graph, node).iter().any(|&input| found.contains(input)) {
                is_growing |= found.insert(node);
            }
        }
    }
    found
}

struct Checker<'a> {
    graph: &'a Graph,
    places: &'a Places,
}

impl Checker<'_> {
    /// No safepoint may come between the input with this number and `user`.
    fn check_use(&self, user: Node, number: usize, what: &'static str) -> Checked {
        let (graph, value) = (self.graph, self.graph.input(user, number));
        if graph.op(value).is_floating() {
            return Ok(());
        }
        let (mut next, mut pending) = (Some(self.places.of_use(graph, user, number)), Vec::new());
        let mut entered = HashSet::new();
        while let Some((block, index)) = next.take().or_else(|| pending.pop()) {
            let data = &graph[block];
            let mut earlier = data.nodes[..index - data.phis.len()].iter().rev();
            if let Some(&last) = earlier.find(|&&node| node == value || graph.is_safepoint(node)) {
                Rule::Safepoints.require(last == value, what, (user, value))?;
            } else if graph.block_of(value) != block && entered.insert(block) {
                pending.extend(data.preds.iter().map(|&pred| self.places.of(graph[pred].end)));
            }
        }
        Ok(())
    }

    /// The same, and also for the casts and the members of `family` that the input comes from.
    fn check_origins(&self, user: Node, number: usize, family: &EntitySet<Node>, what: &'static str) -> Checked {
        let (mut pending, mut seen) = (vec![(user, number)], HashSet::new());
        while let Some((user, number)) = pending.pop() {
            self.check_use(user, number, what)?;
            let value = self.graph.input(user, number);
            if self.graph.op(value) == Op::Cast {
                pending.push((value, 0));
            } else if seen.insert(value) {
                let inputs = self.graph.inputs(value).iter().enumerate();
                pending.extend(inputs.filter(|(_, input)| family.contains(**input)).map(|(number, _)| (value, number)));
            }
        }
        Ok(())
    }

    fn check_state(&self, node: Node, images: &EntitySet<Node>) -> Checked {
        let Some(state) = self.graph.state(node).filter(|_| !images.is_empty()) else { return Ok(()) };
        let has_image = self.graph.any_state_value(state, |value| images.contains(value));
        Rule::Safepoints.require(!has_image, "the address of a lent value is in a state", node)
    }

    /// It has no card mark, and at a safepoint its object may grow old. Lowering decides anew which stores these are.
    fn check_initializing_store(&self, node: Node) -> Checked {
        let graph = self.graph;
        let is_initializing = matches!(graph.op(node), Op::Store(Mem { order: Order::Initializing, .. }));
        if !is_initializing || graph.stage < Stage::Lowered {
            return Ok(());
        }
        let what = "a store initializes an object that is older than the last safepoint";
        let is_new = matches!(graph.op(graph.input(node, 0)), Op::New { .. } | Op::NewArray { .. });
        Rule::Safepoints.require(is_new, what, node)?;
        self.check_use(node, 0, what)
    }
}
