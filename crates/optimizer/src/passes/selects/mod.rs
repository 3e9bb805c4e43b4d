//! Does without branches that would be hard to predict.

mod chains;
mod diamonds;
mod ways;

use self::diamonds::Diamond;
use super::tidy;
use crate::context::Context;
use crate::ir::*;

/// Turns those that only choose between cheap values into selections. Leaves the graph tidy, and says whether it changed.
pub fn convert(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for &block in cfg.order.iter().rev() {
        let second = chains::separate_short_circuit(graph, block);
        is_changed |= second.is_some();
        for top in second.into_iter().chain([block]) {
            if let Some(diamond) = Diamond::after(graph, top).filter(|diamond| diamond.is_worth_converting(graph, cfg))
            {
                diamond.convert(cx, graph);
                is_changed = true;
            }
        }
    }
    if is_changed {
        *cfg = tidy::run(cx, graph);
    }
    is_changed
}

/// Makes one branch of those of an "and" or an "or". Leaves the graph tidy, and says whether it changed.
pub fn join_tests(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for &block in &cfg.order {
        while chains::join_next_test(graph, block).is_some() {
            is_changed = true;
        }
    }
    if is_changed {
        *cfg = tidy::run(cx, graph);
    }
    is_changed
}
