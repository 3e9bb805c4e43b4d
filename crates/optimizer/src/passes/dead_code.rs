//! Removes the nodes whose results nothing needs.

use cranelift_entity::EntitySet;

use crate::ir::*;

fn is_removable(graph: &Graph, node: Node) -> bool {
    match graph.op(node) {
        Op::Load(mem) => mem.is_plain() || mem.order == Order::Opaque,
        Op::LoadLanes(..) => true,
        Op::KeepAlive => graph.op(graph.uncast(graph.input(node, 0))).is_floating(),
        Op::Call(call) => matches!(graph.calls[call].target, CallTarget::Runtime(entry) if entry.makes_exception()),
        Op::Phi | Op::Anchor | Op::Binary(_) | Op::Value(_) | Op::HeapCopy | Op::New { .. } => true,
        Op::NewArray { .. } => graph.range(graph.input(node, 1)).1 <= 1 << 16,
        _ => graph.is_pure(node),
    }
}

/// The new object that the node only fills in.
fn initialized_object(graph: &Graph, node: Node) -> Option<Node> {
    match graph.op(node) {
        Op::Store(mem) if mem.order == Order::Initializing => Some(graph.uncast(graph.input(node, 0))),
        Op::Publish => Some(graph.uncast(graph.input(node, 0))),
        _ => None,
    }
}

pub fn run(graph: &mut Graph, cfg: &Cfg) {
    let mut live = EntitySet::<Node>::with_capacity(graph.node_count());
    let mut live_states = EntitySet::<State>::with_capacity(graph.states.len());
    let (mut pending, mut initializers) = (Vec::new(), Vec::new());
    for &block in &cfg.order {
        for node in graph[block].nodes.iter().copied().chain([graph[block].end]) {
            match initialized_object(graph, node) {
                Some(object) if matches!(graph.op(object), Op::New { .. } | Op::NewArray { .. }) => {
                    initializers.push((node, object));
                }
                _ if is_removable(graph, node) => {}
                _ => {
                    live.insert(node);
                    pending.push(node);
                }
            }
        }
    }
    while !pending.is_empty() {
        while let Some(node) = pending.pop() {
            pending.extend(graph.inputs(node).iter().filter(|&&input| live.insert(input)));
            for frame in graph.state(node).into_iter().flat_map(|state| graph.frames(state)) {
                if !live_states.insert(frame) {
                    break;
                }
                pending.extend(graph.state_values(frame).iter().filter(|&&value| live.insert(value)));
            }
        }
        // The stores into a new object are needed only if the object is.
        for &(node, object) in initializers.iter().rev() {
            if live.contains(object) && live.insert(node) {
                pending.push(node);
            }
        }
    }
    for &block in &cfg.order {
        graph[block].phis.retain(|phi| live.contains(*phi));
        graph[block].nodes.retain(|node| live.contains(*node));
    }
}
