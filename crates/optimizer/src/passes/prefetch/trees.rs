//! Fetches both children of a tree's node as soon as a search has reached the node.

use smallvec::SmallVec;

use crate::context::Context;
use crate::ir::*;

/// A link must be followed from this share of the visits to its node.
const LEAST_SHARE: f32 = 0.2;

/// The loads of links to objects of their holder's own type, and how often each field is loaded.
type Links = SmallVec<[(Node, f32); 4]>;

/// Says whether there was any search.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    let is_self_call = |node| match graph.op(node) {
        Op::Call(call) => graph.calls[call].target == CallTarget::Method(cx.request.method),
        _ => false,
    };
    let is_recursive = cfg.nodes(graph).any(is_self_call);
    let moves = |node: Node| graph.op(node) == Op::Phi && cfg.loop_at(graph.block_of(node)).is_some();
    let mut visited = Vec::<(Node, Links)>::new();
    for load in cfg.nodes(graph).filter(|&node| is_link(cx, graph, node)) {
        let (holder, frequency) = (graph.input(load, 0), cfg.frequency(graph.block_of(load)));
        if !is_recursive && !moves(graph.uncast(holder)) {
            continue;
        }
        let known = visited.iter().rposition(|(other, _)| *other == holder).unwrap_or_else(|| {
            visited.push((holder, Links::new()));
            visited.len() - 1
        });
        let links = &mut visited[known].1;
        match links.iter_mut().find(|(other, _)| graph.op(*other) == graph.op(load)) {
            Some((_, total)) => *total += frequency,
            None => links.push((load, frequency)),
        }
    }
    let mut is_changed = false;
    for (holder, mut links) in visited {
        links.retain(|&mut (_, frequency)| frequency >= LEAST_SHARE * cfg.frequency(graph.block_of(holder)));
        if let [(one, _), (other, _)] = links[..] {
            is_changed |= fetch_early(graph, holder, [one, other]);
        }
    }
    is_changed
}

fn is_link(cx: &Context, graph: &Graph, node: Node) -> bool {
    let Op::Load(mem) = graph.op(node) else { return false };
    let is_field = mem.order == Order::Plain && mem.alias != Alias::ANY && graph.input(node, 1) == Node::NO_INDEX;
    if mem.access != Access::Reference || !is_field || mem.alias.is_element() {
        return false;
    }
    let [own, holder] = [node, graph.input(node, 0)].map(|node| graph.stamp(node).object().class);
    own.is_some_and(|own| own != cx.object_class) && own == holder
}

/// Says whether the block that gets `holder` also reads it, so that the links are at hand there.
fn fetch_early(graph: &mut Graph, holder: Node, links: [Node; 2]) -> bool {
    let block = graph.block_of(holder);
    let reads = |&node: &Node| matches!(graph.op(node), Op::Load(_)) && graph.input(node, 0) == holder;
    let Some(first_read) = graph[block].nodes.iter().position(reads) else { return false };
    for link in links {
        let (child, offset) = (graph.duplicate(link), graph.op(link).mem().expect("a load").offset);
        let own_link = Mem::new(Access::I8, offset as u32, Alias::ANY);
        let fetch = graph.add(Op::Prefetch(own_link), Kind::Void, Stamp::Any, &[child, Node::NO_INDEX]);
        [child, fetch].into_iter().for_each(|node| graph.set_block(node, block));
        graph[block].nodes.insert_from_slice(first_read + 1, &[child, fetch]);
    }
    true
}
