//! Keeps value objects as their parts: through merges and loops, and until something needs a pointer.
//!
//! A value has no identity, so it may be allocated late, twice or never.

mod allocation;
mod boxing;
mod images;
mod phis;
mod tolls;

pub use boxing::box_where_needed;
pub use phis::{Merging, split_phis};

use crate::ir::*;

fn has_values(graph: &Graph, cfg: &Cfg) -> bool {
    cfg.order.iter().flat_map(|&block| &graph[block].nodes).any(|&node| matches!(graph.op(node), Op::Value(_)))
}

/// Whether the value is a box such as an `Integer` that is no value object, and so must not be made twice.
fn has_identity(graph: &Graph, value: Node) -> bool {
    matches!(graph.op(value), Op::Value(shape) if graph.shapes[shape].cache.is_some())
}

/// The inputs of an [`Op::Value`].
struct Parts {
    shape: ShapeId,
    slots: smallvec::SmallVec<[Node; 8]>,
    present: Node,
    existing: Node,
}

/// The parts of what `node` is a cast of.
fn parts(graph: &Graph, node: Node) -> Option<Parts> {
    let value = graph.uncast(node);
    let (Op::Value(shape), [slots @ .., present, existing]) = (graph.op(value), graph.inputs(value)) else {
        return None;
    };
    let present = if graph.stamp(node).object().non_null { Node::ONE } else { graph.resolve(*present) };
    Some(Parts {
        shape,
        slots: slots.iter().map(|&slot| graph.resolve(slot)).collect(),
        present,
        existing: graph.resolve(*existing),
    })
}
