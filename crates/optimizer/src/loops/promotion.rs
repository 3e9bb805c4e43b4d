//! Keeps in a register what a loop stores to a fixed place and loads again in the next trip, as in `this.sum += x`.
//!
//! The loads become a phi, which may then be seen to count. The store stays until nothing in the loop can tell.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::body::Body;
use crate::edit::copier::{block_like, jump_with};
use crate::edit::speculable::is_guarded_by_casts;
use crate::emit::Emitter;
use crate::ir::*;

/// For each of the two kinds of registers.
const MAX_PLACES: usize = 3;
/// A load must run in this share of the trips.
const FREQUENT: f32 = 0.5;
/// What may change the place in an unknown way must run in less than this share. The place is loaded again after it.
const RARE: f32 = 0.05;

#[derive(PartialEq)]
enum Effect {
    None,
    Loads,
    Stores,
    MayChange,
}

/// The loop must be innermost. Says whether any load was replaced.
pub fn run(e: &mut Emitter, body: &Body) -> bool {
    let graph = &*e.graph;
    let mut places = SmallVec::<[Node; MAX_PLACES]>::new();
    let frequent = body.blocks().iter().filter(|&&block| body.share(block) >= FREQUENT);
    for &load in frequent.flat_map(|&block| &graph[block].nodes) {
        let is_alike = |&&place: &&Node| graph.kind(place).is_floating() == graph.kind(load).is_floating();
        if !is_at_fixed_place(graph, body, load) || places.iter().filter(is_alike).count() == MAX_PLACES {
            continue;
        }
        let is_known = places.iter().any(|&place| effect(e, place, load) == Effect::Loads);
        if !is_known && body.nodes(graph).all(|node| is_harmless(e, body, load, node)) {
            places.push(load);
        }
    }
    places.iter().for_each(|&load| promote(e, body, load));
    !places.is_empty()
}

/// Whether the node loads a number from the same place in every trip, and could do so before the loop.
pub fn is_at_fixed_place(graph: &Graph, body: &Body, node: Node) -> bool {
    let Op::Load(mem) = graph.op(node) else { return false };
    let is_number = matches!(mem.access, Access::I32 | Access::I64 | Access::F32 | Access::F64);
    let is_fixed = graph.inputs(node).iter().all(|&input| body.is_invariant(graph, input));
    is_number && mem.is_plain() && is_fixed && is_guarded_by_casts(graph, node, mem)
}

/// Whether `node` makes no unknown change to the place, or else is rare and leaves room to load it again.
fn is_harmless(e: &Emitter, body: &Body, load: Node, node: Node) -> bool {
    let block = e.graph.block_of(node);
    let can_reload = || body.share(block) < RARE && e.graph.op(e.graph[block].end) != Op::Catch;
    effect(e, load, node) != Effect::MayChange || can_reload()
}

/// What `node` does to the place that `load` reads.
fn effect(e: &Emitter, load: Node, node: Node) -> Effect {
    let graph = &*e.graph;
    let mem = graph.op(load).mem().expect("a load");
    let operand = |node: Node, index: usize| graph.uncast(graph.input(node, index));
    let is_same = || (0..2).all(|index| operand(load, index) == operand(node, index));
    match graph.op(node) {
        Op::Load(own) if own == mem && is_same() => Effect::Loads,
        // The only writer of a version word stores it opaquely, for the sake of readers.
        Op::Store(own) if [mem, mem.ordered(Order::Opaque)].contains(&own) && is_same() => Effect::Stores,
        Op::Store(own) if is_same() && is_beside(mem, own) => Effect::None,
        Op::Store(own) if own.is_plain() && e.are_distinct(operand(load, 0), operand(node, 0)) => Effect::None,
        _ if mem.alias.is_changed_by(graph.writes(node)) => Effect::MayChange,
        _ => Effect::None,
    }
}

/// For two accesses with one base and index, such as those to the parts of a flat value.
fn is_beside(load: Mem, store: Mem) -> bool {
    let size = |mem: Mem| mem.access.size(layout::RefEncoding::Wide) as i32;
    let are_apart = load.offset + size(load) <= store.offset || store.offset + size(store) <= load.offset;
    are_apart && load.shift == store.shift && matches!(store.order, Order::Plain | Order::Opaque)
}

fn promote(e: &mut Emitter, body: &Body, load: Node) {
    let (kind, first) = (e.graph.kind(load), e.graph.duplicate(load));
    e.graph.append(body.preheader(e.graph), first);
    let phi = e.graph.add_phi(body.header, kind, Stamp::Any, &[first]);
    let mut at_end = SecondaryMap::<Block, Node>::new();
    for &block in body.blocks() {
        let incoming: SmallVec<[Node; 4]> = e.graph[block].preds.iter().map(|&pred| at_end[pred]).collect();
        let mut value = match incoming[0] {
            _ if block == body.header => phi,
            value if incoming.iter().all(|&other| other == value) => value,
            _ => e.graph.add_phi(block, kind, Stamp::Any, &incoming),
        };
        for node in std::mem::take(&mut e.graph[block].nodes) {
            let effect = effect(e, first, node);
            if effect == Effect::Loads {
                e.graph.replace(node, value);
                continue;
            }
            e.graph.append(block, node);
            if effect == Effect::Stores {
                value = e.graph.input(node, 2);
            } else if effect == Effect::MayChange {
                value = e.graph.duplicate(first);
                e.graph.append(block, value);
            }
        }
        at_end[block] = value;
    }
    for latch in e.graph[body.header].preds.clone().into_iter().skip(1) {
        e.graph.push_input(phi, at_end[latch]);
    }
}

/// Makes the stores to fixed places after the loop, if it neither reads those nor can be left before its trips are
/// over. The loop must be closed, and `exit` must be taken at the end of a trip.
pub fn sink_stores(graph: &mut Graph, body: &Body, exit: Block) {
    let is_quiet = |node: Node| match graph.op(node) {
        Op::Load(mem) | Op::Store(mem) => mem.is_plain(),
        op => graph.is_pure(node) || op.is_mark() || matches!(op, Op::Binary(_)),
    };
    let is_sinkable = |&store: &Node| {
        let Op::Store(mem) = graph.op(store) else { return false };
        let is_apart = |node: Node| graph.op(node).mem().is_none_or(|other| !other.alias.is_changed_by(mem.alias));
        // Those go after the loop together, in their order.
        let place = |node: Node| (graph.op(node), graph.block_of(node), graph.inputs(node).get(..2));
        graph.inputs(store)[..2].iter().all(|&input| body.is_invariant(graph, input))
            && body.always_passes(graph, graph.block_of(store))
            && body.nodes(graph).all(|node| place(node) == place(store) || is_apart(node))
    };
    if body.exits(graph)[..] != [exit] || !body.nodes(graph).all(is_quiet) {
        return;
    }
    let stores: SmallVec<[Node; 4]> = body.nodes(graph).filter(is_sinkable).collect();
    if !stores.is_empty() {
        move_stores_behind(graph, exit, &stores);
    }
}

/// `exit` is the only one of a closed loop, and the stores are to fixed places. Gives their new block.
pub fn move_stores_behind(graph: &mut Graph, exit: Block, stores: &[Node]) -> Block {
    // The exit gets a merge of its own again, which leads to the old one.
    let after = graph[exit].succs[0];
    let index = graph.pred_index(after, exit);
    let mut values = graph.phi_inputs(after, index);
    let merge = block_like(graph, after);
    graph.remove_pred(after, index);
    let phis = graph[merge].phis.clone();
    jump_with(graph, merge, after, &phis);
    for &store in stores {
        let (block, value) = (graph.block_of(store), graph.input(store, 2));
        graph[block].nodes.retain(|node| *node != store);
        graph.inputs_mut(store)[2] = graph.add_phi(merge, graph.kind(value), graph.stamp(value), &[]);
        graph.append(merge, store);
        values.push(value);
    }
    graph[exit].succs.clear();
    jump_with(graph, exit, merge, &values);
    merge
}
