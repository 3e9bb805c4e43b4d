//! `-XX:+DeoptimizeEach`: leaves the finished code by each of its frame states in turn, so that a wrong one shows.

use smallvec::SmallVec;

use crate::context::Context;
use crate::ir::*;

pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) {
    for &block in &cfg.order {
        let mut nodes = SmallVec::new();
        for node in std::mem::take(&mut graph[block].nodes) {
            if let Some(state) = graph.restart_state(node) {
                nodes.extend(exit(graph, state, cx.env.new_counter()));
            }
            nodes.push(node);
        }
        nodes.iter().for_each(|&node| graph.set_block(node, block));
        graph[block].nodes = nodes;
    }
}

/// Deoptimizes the first time that it is reached, and then at each power of two.
fn exit(graph: &mut Graph, state: State, counter: u64) -> [Node; 5] {
    let mem = Mem::new(Access::I64, 0, Alias::NATIVE);
    let (address, zero, one) = (graph.long(counter as i64), graph.long(0), graph.long(1));
    let old = graph.add(Op::Load(mem), Kind::Long, Stamp::Any, &[address, Node::NO_INDEX]);
    let new = graph.add(Op::Binary(BinaryOp::Add), Kind::Long, Stamp::Any, &[old, one]);
    let store = graph.add(Op::Store(mem), Kind::Void, Stamp::Any, &[address, Node::NO_INDEX, new]);
    let shared_bits = graph.add(Op::Binary(BinaryOp::And), Kind::Long, Stamp::Any, &[old, new]);
    let speculation = graph.speculation_at(state, Reason::Unhandled);
    let guard = graph.add(Op::Guard(Cond::Ne, speculation), Kind::Void, Stamp::Any, &[shared_bits, zero]);
    graph.set_state(guard, Some(state));
    [old, new, store, shared_bits, guard]
}
