//! Checks only the least and the greatest of the neighbouring indexes that a block uses, and both where the first is.
//!
//! If those two are within a length, nothing between them has wrapped around.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::context::Context;
use crate::ir::*;

const MOST_DISTANCE: u32 = 1 << 16;

/// Guards against one length, each with how much greater its index is than the first's.
type Group = SmallVec<[(Node, i32); 4]>;

/// The graph must be lowered, so that no access names its guard.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for &block in &cfg.order {
        let mut stand_ins = HashMap::new();
        for group in groups_in(cx, graph, block).into_iter().filter(|group| group.len() > 1) {
            stand_ins.extend(group.iter().map(|&(guard, _)| (guard, Vec::new())));
            stand_ins.insert(group[0].0, check_ends(graph, &group));
        }
        if !stand_ins.is_empty() {
            for node in std::mem::take(&mut graph[block].nodes) {
                let nodes = stand_ins.get(&node).map_or(std::slice::from_ref(&node), Vec::as_slice);
                nodes.iter().for_each(|&node| graph.append(block, node));
            }
            is_changed = true;
        }
    }
    is_changed
}

/// For a bounds check: what the checks that it makes early would speculate on.
fn speculation_of(graph: &Graph, node: Node) -> Option<Speculation> {
    let Op::Guard(Cond::Below | Cond::Above, own) = graph.op(node) else { return None };
    let (index, length) = operands(graph, node);
    let is_bounds_check =
        own.reason == Reason::BoundsCheck && graph.kind(index) == Kind::Int && graph.range(length).0 >= 0;
    is_bounds_check.then_some(Speculation { reason: Reason::NextChecks, ..own })
}

/// The index and the length.
fn operands(graph: &Graph, guard: Node) -> (Node, Node) {
    let (x, y) = (graph.input(guard, 0), graph.input(guard, 1));
    if matches!(graph.op(guard), Op::Guard(Cond::Below, _)) { (x, y) } else { (y, x) }
}

fn groups_in(cx: &Context, graph: &Graph, block: Block) -> Vec<Group> {
    let (mut groups, mut open) = (Vec::<Group>::new(), HashMap::<(Node, Node), (usize, i32)>::new());
    for &node in &graph[block].nodes {
        let Some(speculation) = speculation_of(graph, node) else { continue };
        let (index, length) = operands(graph, node);
        let (root, constant) = graph.split_constant(index);
        let joined = open.get(&(root, length)).map(|&(group, first)| (group, constant.wrapping_sub(first)));
        if let Some((group, distance)) = joined.filter(|(_, distance)| distance.unsigned_abs() < MOST_DISTANCE) {
            groups[group].push((node, distance));
        } else if graph.restart_state(node).is_some() && !cx.env.has_failed(speculation) {
            open.insert((root, length), (groups.len(), constant));
            groups.push(SmallVec::from_slice(&[(node, 0)]));
        }
    }
    groups
}

/// The nodes that take the place of the group's first guard.
fn check_ends(graph: &mut Graph, group: &Group) -> Vec<Node> {
    let first = group[0].0;
    let (index, length) = operands(graph, first);
    let (root, constant) = graph.split_constant(index);
    let (least, greatest) = group.iter().fold((0, 0), |(low, high), &(_, it)| (it.min(low), it.max(high)));
    let is_least_natural = graph.range(index).0 + i64::from(least) >= 0;
    let ends = [(least < greatest && !is_least_natural).then_some(least), Some(greatest)];

    let (speculation, mut nodes) = (speculation_of(graph, first).expect("a bounds check"), Vec::new());
    graph.current_position = graph.position(first);
    for distance in ends.into_iter().flatten() {
        if distance == 0 {
            nodes.push(first);
            continue;
        }
        let mut end = graph.int(constant.wrapping_add(distance));
        if root != Node::ZERO {
            end = graph.add(Op::Binary(BinaryOp::Add), Kind::Int, Stamp::Any, &[root, end]);
            nodes.push(end);
        }
        let guard = graph.duplicate(first);
        graph.redefine(guard, Op::Guard(Cond::Above, speculation), Kind::Void, Stamp::Any, &[length, end]);
        nodes.push(guard);
    }
    graph.current_position = Position::UNKNOWN;
    nodes
}
