//! Makes the code count how often each remark applies. It runs last, so that no optimization sees the counters.

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use crate::context::Context;
use crate::ir::*;
use crate::remarks::Remark;

pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) {
    let Some(observer) = cx.observer else { return };
    // For each node, those that are left of it and its copies.
    let mut survivors = HashMap::<usize, Vec<Node>>::new();
    for &node in cfg.order.iter().flat_map(|&block| &graph[block].nodes) {
        graph.lineage(node).for_each(|original| survivors.entry(original.index()).or_default().push(node));
    }
    let mut counts = HashMap::<Block, Vec<(u64, i64, bool)>>::new();
    for (nodes, place, remark) in cx.remarks.made.take() {
        let bears_cost = |copies: &&Vec<Node>| match graph.op(copies[0]) {
            Op::Call(_) => true,
            Op::New { .. } | Op::NewArray { .. } | Op::Store(_) => !matches!(remark, Remark::NotInlined(..)),
            _ => matches!(remark, Remark::ScalarLoop(_)),
        };
        let Some(copies) = nodes.filter_map(|number| survivors.get(&number)).find(bears_cost) else { continue };
        let Some(counter) = observer.counter(&place, remark) else { continue };
        for &copy in copies {
            let in_block = counts.entry(graph.block_of(copy)).or_default();
            match in_block.iter_mut().find(|(other, ..)| *other == counter) {
                Some((_, times, _)) => *times += 1,
                None => in_block.push((counter, 1, matches!(remark, Remark::ScalarLoop(_)))),
            }
        }
    }
    for &block in &cfg.order {
        for (counter, times, is_for_loop) in counts.remove(&block).into_iter().flatten() {
            let times = graph.long(times);
            match cfg.loop_of(block).filter(|_| is_for_loop) {
                Some(id) => raise_on_leaving(graph, cfg, id, counter, times),
                None => raise(graph, block, counter, times),
            }
        }
    }
}

/// Counts trips in a register, as a chain of stores would slow a tight loop down.
fn raise_on_leaving(graph: &mut Graph, cfg: &Cfg, id: Loop, counter: u64, times: Node) {
    let (header, zero) = (cfg.blocks_of(id)[0], graph.long(0));
    let before = graph.add_phi(header, Kind::Long, Stamp::Any, &[]);
    let after = graph.add(Op::Binary(BinaryOp::Add), Kind::Long, Stamp::Any, &[before, times]);
    prepend(graph, header, &[after]);
    for pred in graph[header].preds.clone() {
        graph.push_input(before, if cfg.contains(id, pred) { after } else { zero });
    }
    let successors = cfg.blocks_of(id).iter().flat_map(|&block| graph[block].succs.clone());
    for exit in successors.filter(|&block| !cfg.contains(id, block)).collect::<Vec<_>>() {
        raise(graph, exit, counter, after);
    }
}

/// Threads that race may lose counts, which is cheaper than a locked instruction.
fn raise(graph: &mut Graph, block: Block, counter: u64, times: Node) {
    let (mem, address) = (Mem::new(Access::I64, 0, Alias::NATIVE), graph.long(counter as i64));
    let old = graph.add(Op::Load(mem), Kind::Long, Stamp::Any, &[address, Node::NO_INDEX]);
    let new = graph.add(Op::Binary(BinaryOp::Add), Kind::Long, Stamp::Any, &[old, times]);
    let store = graph.add(Op::Store(mem), Kind::Void, Stamp::Any, &[address, Node::NO_INDEX, new]);
    prepend(graph, block, &[old, new, store]);
}

fn prepend(graph: &mut Graph, block: Block, nodes: &[Node]) {
    nodes.iter().for_each(|&node| graph.set_block(node, block));
    let is_first = |&&node: &&Node| matches!(graph.op(node), Op::Parameter(_) | Op::Exception);
    let start = graph[block].nodes.iter().take_while(is_first).count();
    graph[block].nodes.insert_from_slice(start, nodes);
}
