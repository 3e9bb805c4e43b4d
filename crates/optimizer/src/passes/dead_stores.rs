//! Removes the store of a number that its block overwrites before anything could see it, as in the rounds of a hash
//! whose state lies in fields.

use smallvec::SmallVec;

use crate::ir::*;

/// Bounds the cost of a long run of stores.
const MOST_PLACES: usize = 32;

/// The graph must be lowered, so that no later pass can add a way out between two stores. It leaves dead nodes.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for &block in &cfg.order {
        let dead = dead_stores(graph, block);
        if !dead.is_empty() {
            let mut dead = dead.into_iter().rev().peekable();
            graph[block].nodes.retain(|node| dead.next_if_eq(node).is_none());
            is_changed = true;
        }
    }
    is_changed
}

/// From the last to the first.
fn dead_stores(graph: &Graph, block: Block) -> Vec<Node> {
    let (mut dead, mut overwritten) = (Vec::new(), SmallVec::<[(Mem, &[Node]); 8]>::new());
    for &node in graph[block].nodes.iter().rev() {
        match graph.op(node) {
            Op::Store(mem) if mem.order == Order::Plain && !matches!(mem.alias, Alias::ANY | Alias::NATIVE) => {
                let place = (mem, &graph.inputs(node)[..2]);
                let is_number = mem.access.kind().is_integer() || mem.access.kind().is_floating();
                if overwritten.contains(&place) {
                    dead.push(node);
                } else if is_number && overwritten.len() < MOST_PLACES {
                    overwritten.push(place);
                }
            }
            Op::Load(mem) if mem.is_plain() => overwritten.retain(|(stored, _)| !mem.alias.is_changed_by(stored.alias)),
            _ if graph.is_pure(node) => {}
            _ => overwritten.clear(),
        }
    }
    dead
}
