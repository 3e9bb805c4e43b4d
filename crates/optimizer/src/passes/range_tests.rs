//! Makes one unsigned comparison of `low <= x && x < high`, so that there is one branch to predict.
//!
//! It runs after lowering, when nothing relies on the separate tests any more.

use crate::edit::forks::{self, Fork};
use crate::emit::Test;
use crate::ir::*;

/// Says whether any edge changed.
pub fn run(graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for &block in &cfg.order {
        is_changed |= merge(graph, block).is_some();
    }
    if is_changed {
        *cfg = Cfg::new(graph);
    }
    is_changed
}

/// The lower and the upper bound, if two branches with nothing between them keep one value within such.
fn bounds(graph: &Graph, (first, second): (Fork, Fork)) -> Option<(Test, Test)> {
    let is_direct = graph[first.inside].nodes.is_empty() && graph[first.inside].phis.is_empty();
    match (first.test.0, second.test.0) {
        _ if !is_direct || first.test.1 != second.test.1 => None,
        (Cond::Gt | Cond::Ge, Cond::Lt | Cond::Le) => Some((first.test, second.test)),
        (Cond::Lt | Cond::Le, Cond::Gt | Cond::Ge) => Some((second.test, first.test)),
        _ => None,
    }
}

/// Makes one of the branch at the end of `block` and that of a successor. Gives `None` if it cannot.
fn merge(graph: &mut Graph, block: Block) -> Option<()> {
    let (pair, (Test(above, value, low), Test(below, _, high))) =
        forks::pairs(graph, block).find_map(|pair| Some((pair, bounds(graph, pair)?)))?;
    let kind = graph.kind(value);
    let low = graph.as_constant(low)?.checked_add((above == Cond::Gt).into())?;
    let (value, bound) = match graph.as_constant(high) {
        _ if low == 0 && graph.range(high).0 >= 0 => (value, high),
        Some(high) if low <= high => {
            let shift = graph.constant(kind, kind.wrap(low.wrapping_neg()));
            let shifted = graph.add(Op::Binary(BinaryOp::Add), kind, Stamp::Any, &[value, shift]);
            graph.append(block, shifted);
            (shifted, graph.constant(kind, kind.wrap(high.wrapping_sub(low))))
        }
        _ => return None,
    };
    let cond = if below == Cond::Lt { Cond::Below } else { Cond::BelowEq };
    forks::join(graph, block, pair, Test(cond, value, bound));
    Some(())
}
