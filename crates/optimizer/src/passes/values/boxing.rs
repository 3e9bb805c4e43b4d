//! Allocates the values that are needed as pointers: at each such use, or where the value is made if that is rarer.
//! The others are left only in frame states.

use super::tolls;
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;
use layout::method_cell;
use smallvec::SmallVec;

use super::allocation::allocate_unless_existing;
use super::{Parts, has_identity, has_values, images, parts};
use crate::context::Context;
use crate::edit::checkpoints::{self, Checkpoints};
use crate::edit::rewrite::{Rewrite, rewrite};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::passes::{dead_code, tidy};

/// Says whether there were any values. Leaves the graph tidy.
pub fn box_where_needed(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let had_values = has_values(graph, cfg);
    let had_tolls = !had_values && cx.target.has_value_classes && tolls::waive(cx, graph, cfg, std::iter::empty());
    if had_values {
        dead_code::run(graph, cfg);
        remove_values(cx, graph, cfg);
        *cfg = tidy::run(cx, graph);
    }
    graph.stage = Stage::Boxed;
    had_values || had_tolls
}

fn remove_values(cx: &Context, graph: &mut Graph, cfg: &Cfg) {
    let checkpoints = Checkpoints::new(graph, cfg);
    let mut early = EntitySet::new();
    let mut plan = Plan::default();
    while plan.find_early(cx, graph, cfg, &checkpoints, &mut early) {
        plan = Plan::default();
    }
    tolls::waive(cx, graph, cfg, plan.copies.keys().map(|&value| (value, plan.costs[value])));
    let contents = contents_of_new_objects(graph, cfg);
    let mut pass = Boxer {
        checkpoints,
        state: None,
        early,
        contents,
        copies: HashMap::new(),
        values: Vec::new(),
        casts: Vec::new(),
    };
    rewrite(cx, graph, cfg, &mut pass);

    for cast in pass.casts {
        graph.replace(cast, graph.input(cast, 0));
    }
    for (value, pointer) in pass.values {
        match pointer {
            Some(pointer) => graph.replace(value, pointer),
            None => make_virtual(graph, value),
        }
    }
    graph.apply_replacements();
}

/// For each new object, the values that exist before it and that its own block stores in it. Allocating those first
/// leaves no safepoint between the object and its stores, which then need neither zeroing before nor card marks after.
fn contents_of_new_objects(graph: &Graph, cfg: &Cfg) -> HashMap<Node, SmallVec<[Node; 2]>> {
    let mut contents = HashMap::<Node, SmallVec<[Node; 2]>>::new();
    for &block in &cfg.order {
        let (mut object, mut later_values) = (Node::NONE, SmallVec::<[Node; 4]>::new());
        for &node in &graph[block].nodes {
            match graph.op(node) {
                Op::New { .. } => (object, later_values) = (node, SmallVec::new()),
                Op::Value(_) => later_values.push(node),
                Op::Store(_) if graph.uncast(graph.input(node, 0)) == object => {
                    let value = as_value(graph, graph.input(node, 2)).filter(|value| !later_values.contains(value));
                    contents.entry(object).or_default().extend(value);
                }
                _ => {}
            }
        }
    }
    contents
}

/// Leaves the value as what frame states need in order to allocate it.
fn make_virtual(graph: &mut Graph, value: Node) {
    let Parts { shape, mut slots, present, .. } = parts(graph, value).expect("a value");
    let shape = Shape { nullable: present != Node::ONE, ..graph.shapes[shape].clone() };
    if shape.cache.is_none() {
        for (slot, &(_, access)) in slots.iter_mut().zip(&shape.slots) {
            *slot = unnarrowed(graph, *slot, access);
        }
    }
    if shape.nullable {
        slots.push(present);
    }
    let shape = graph.shape(shape);
    graph.set_op(value, Op::Virtual(shape));
    if graph.shapes[shape].is_union() {
        graph.set_stamp(value, graph.shapes[shape].stamp());
    }
    graph.set_inputs(value, &slots);
    graph.set_state(value, None);
}

fn as_value(graph: &Graph, node: Node) -> Option<Node> {
    (graph.kind(node) == Kind::Ref).then(|| graph.uncast(node)).filter(|&root| matches!(graph.op(root), Op::Value(_)))
}

/// Deoptimization stores only the low bytes of a part, so code need not work out the others.
fn unnarrowed(graph: &Graph, part: Node, access: Access) -> Node {
    match (graph.op(part), access) {
        (Op::Unary(UnaryOp::SignExtend8), Access::I8) | (Op::Unary(UnaryOp::SignExtend16), Access::I16) => {
            graph.input(part, 0)
        }
        _ => part,
    }
}

fn needs_pointers(op: Op) -> bool {
    !matches!(op, Op::Cast | Op::Value(_) | Op::HeapCopy | Op::Publish | Op::KeepAlive)
}

/// A dry run of allocating each value where it is needed.
#[derive(Default)]
struct Plan {
    /// The blocks that would allocate each value.
    copies: HashMap<Node, SmallVec<[Block; 2]>>,
    /// How often they would run.
    costs: SecondaryMap<Node, f32>,
}

impl Plan {
    /// Adds the values that had better be allocated where they are made, and says whether there were any.
    fn find_early(
        &mut self,
        cx: &Context,
        graph: &Graph,
        cfg: &Cfg,
        checkpoints: &Checkpoints,
        early: &mut EntitySet<Node>,
    ) -> bool {
        for &block in &cfg.order {
            let mut state = checkpoints.at_start(block);
            for node in graph[block].nodes.iter().copied().chain([graph[block].end]) {
                if early.contains(node) {
                    self.need(graph, cfg, node, block, true);
                } else if needs_pointers(graph.op(node)) {
                    self.need_inputs(cx, graph, cfg, node, state.is_some());
                }
                state = checkpoints::after(graph, node, state);
            }
            if graph[block].succs.len() == 1 {
                for value in graph.jump_values(block) {
                    self.need(graph, cfg, value, block, state.is_some());
                }
            }
        }
        let mut has_found = false;
        for &value in self.copies.keys() {
            // A test for null is often what stands between a value and its uses.
            let is_cheaper_early = self.costs[value] > cfg.frequency(graph.block_of(value)) * 1.01;
            if has_identity(graph, value) || is_cheaper_early {
                has_found |= early.insert(value);
            }
        }
        has_found
    }

    fn need_inputs(&mut self, cx: &Context, graph: &Graph, cfg: &Cfg, node: Node, has_state: bool) {
        let block = graph.block_of(node);
        // A call needs a state to fall back on boxing.
        let can_lend = has_state || graph.op(node) == Op::Return;
        for (index, &input) in graph.inputs(node).iter().enumerate() {
            let Some(value) = as_value(graph, input) else { continue };
            if can_lend && images::may_lend(cx, graph, node, index) {
                for &part in graph.inputs(value) {
                    self.need(graph, cfg, part, block, has_state);
                }
            } else {
                self.need(graph, cfg, value, block, has_state);
            }
        }
    }

    /// Takes note that `block` needs `node` as a pointer.
    fn need(&mut self, graph: &Graph, cfg: &Cfg, node: Node, block: Block, has_state: bool) {
        let Some(value) = as_value(graph, node) else { return };
        let copies = self.copies.entry(value).or_default();
        if !copies.iter().any(|&other| cfg.dominators.dominates(other, block)) {
            copies.push(block);
            self.costs[value] += if has_state { cfg.frequency(block) } else { f32::INFINITY };
            graph.inputs(value).iter().for_each(|&slot| self.need(graph, cfg, slot, block, has_state));
        }
    }
}

struct Boxer {
    checkpoints: Checkpoints,
    state: Option<State>,
    early: EntitySet<Node>,
    contents: HashMap<Node, SmallVec<[Node; 2]>>,
    /// The pointers to each value, with the blocks from which on they exist.
    copies: HashMap<Node, SmallVec<[(Block, Node); 2]>>,
    /// All values, each with the pointer that takes its place in frame states, if one does.
    values: Vec<(Node, Option<Node>)>,
    casts: Vec<Node>,
}

impl Boxer {
    /// The pointer that has been made for the value on every way here, if one has.
    fn copy(&self, e: &Emitter, value: Node) -> Option<Node> {
        self.copies.get(&value)?.iter().find(|copy| e.is_past(copy.0)).map(|copy| copy.1)
    }

    /// `node` as a pointer. If it is a value that has none yet, it is allocated here.
    fn pointer(&mut self, e: &mut Emitter, node: Node, state: Option<State>) -> Node {
        let Some(value) = as_value(e.graph, node) else { return node };
        let stamp = e.graph.stamp(node);
        let pointer = self.copy(e, value).unwrap_or_else(|| {
            let parts = self.real_parts(e, node, state);
            let pointer = allocate_unless_existing(e, &parts, state.expect("a state was planned"));
            self.copies.entry(value).or_default().push((e.block, pointer));
            pointer
        });
        if pointer == Node::NULL { pointer } else { e.cast_here(pointer, stamp) }
    }

    fn use_inputs(&mut self, e: &mut Emitter, node: Node) {
        let mut lent = SmallVec::<[(usize, Parts); 4]>::new();
        for index in 0..e.graph.inputs(node).len() {
            let input = e.graph.input(node, index);
            let is_unboxed = as_value(e.graph, input).is_some_and(|value| self.copy(e, value).is_none());
            if is_unboxed && images::may_lend(e.cx, e.graph, node, index) {
                lent.push((index, self.real_parts(e, input, self.state)));
            } else {
                e.graph.inputs_mut(node)[index] = self.pointer(e, input, self.state);
            }
        }
        match e.graph.op(node) {
            Op::Call(call) => self.lend(e, node, call, &lent),
            _ => lent.iter().for_each(|(index, parts)| e.graph.inputs_mut(node)[*index] = images::write(e, parts, 0)),
        }
    }

    /// Allocates a value where it is made, if that was planned, and decides what frame states will have of it.
    fn define(&mut self, e: &mut Emitter, value: Node) {
        let graph = &*e.graph;
        let state = graph.state(value).expect("a value has a state");
        let is_in_own_state = graph.any_state_value(state, |other| graph.uncast(graph.resolve(other)) == value);
        let is_merged = graph.inputs(value).iter().any(|&input| graph.op(input) == Op::Phi);
        let states_take_pointer = !is_in_own_state && (has_identity(graph, value) || !is_merged);
        let pointer = self.early.contains(value).then(|| self.pointer(e, value, Some(state)));
        self.values.push((value, pointer.filter(|_| states_take_pointer)));
    }

    /// Keeps what a value refers to alive, and the box that has been made for it, if one has.
    fn keep_alive(&self, e: &mut Emitter, node: Node) {
        let value = as_value(e.graph, node);
        match value.map_or(Some(node), |value| self.copy(e, value)) {
            Some(pointer) if e.graph.op(pointer).is_floating() || e.graph.kind(pointer) != Kind::Ref => {}
            Some(pointer) => {
                e.effect(Op::KeepAlive, &[pointer]);
            }
            None => {
                let Parts { slots, existing, .. } = parts(e.graph, node).expect("a value");
                slots.into_iter().chain([existing]).for_each(|part| self.keep_alive(e, part));
            }
        }
    }

    /// The parts of a value, with pointers for the values inside it.
    fn real_parts(&mut self, e: &mut Emitter, value: Node, state: Option<State>) -> Parts {
        let mut parts = parts(e.graph, value).expect("a value");
        parts.existing = self.pointer(e, parts.existing, state);
        parts.slots.iter_mut().for_each(|slot| *slot = self.pointer(e, *slot, state));
        parts
    }

    /// Lets a call go to its target's lending variant if there is one, and else boxes the values after all.
    /// No safepoint may come between the test and the call, as the variant might be freed there.
    fn lend(&mut self, e: &mut Emitter, node: Node, call: CallId, lent: &[(usize, Parts)]) {
        let CallTarget::Lending { key, .. } = e.graph.calls[call].target else { return };
        let last = e.graph.inputs(node).len() - 1;
        let cell = e.graph.input(node, last);
        let mem = Mem::new(Access::I32, method_cell::LENDING_KEY_OFFSET, Alias::THREAD).ordered(Order::Opaque);
        let found = e.pin(Op::Load(mem), Kind::Int, Stamp::Any, &[cell, Node::NO_INDEX]);
        let key = e.graph.int(key as i32);
        let [lending, boxing] = e.branch(Test(Cond::Eq, found, key), 0.999);
        e.block = boxing;
        let boxes: SmallVec<[Node; 4]> =
            lent.iter().map(|(index, _)| self.pointer(e, e.graph.input(node, *index), self.state)).collect();
        let boxing = std::mem::replace(&mut e.block, lending);
        if e.cx.target.reorders_stores {
            e.effect(Op::Fence(Fence::Acquire), &[]);
        }
        let images: SmallVec<[Node; 4]> =
            lent.iter().zip(0..).map(|((_, parts), number)| images::write(e, parts, number)).collect();
        let variant =
            e.binary_with(BinaryOp::Add, cell, (method_cell::LENDING_ENTRY_OFFSET - method_cell::ENTRY_OFFSET).into());
        let merge = e.join([lending, boxing]);
        for (((index, _), image), boxed) in lent.iter().zip(images).zip(boxes) {
            e.graph.inputs_mut(node)[*index] = e.graph.add_phi(merge, Kind::Ref, Stamp::Any, &[image, boxed]);
        }
        e.graph.inputs_mut(node)[last] = e.graph.add_phi(merge, Kind::Long, Stamp::Any, &[variant, cell]);
    }
}

impl Rewrite for Boxer {
    fn enter(&mut self, e: &mut Emitter, _: usize) {
        self.state = self.checkpoints.at_start(e.block);
    }

    fn node(&mut self, e: &mut Emitter, node: Node) {
        let value = e.graph.inputs(node).first().and_then(|&input| as_value(e.graph, input));
        match (e.graph.op(node), value) {
            (Op::Value(_), _) => self.define(e, node),
            (Op::Cast, Some(_)) => self.casts.push(node),
            (Op::Publish, Some(_)) => {}
            (Op::KeepAlive, Some(value)) => self.keep_alive(e, value),
            (Op::HeapCopy, Some(value)) => {
                let copy = self.copy(e, value).or_else(|| parts(e.graph, value).map(|parts| parts.existing));
                e.graph.replace(node, copy.filter(|&copy| as_value(e.graph, copy).is_none()).unwrap_or(Node::NULL));
            }
            (Op::HeapCopy, None) => e.graph.replace(node, e.graph.input(node, 0)),
            _ => {
                for value in self.contents.remove(&node).filter(|_| self.state.is_some()).unwrap_or_default() {
                    self.pointer(e, value, self.state);
                }
                self.use_inputs(e, node);
                e.graph.append(e.block, node);
                self.state = checkpoints::after(e.graph, node, self.state);
            }
        }
    }

    fn before_end(&mut self, e: &mut Emitter, original: Block, end: Node, succs: &[Block]) {
        self.use_inputs(e, end);
        if let [succ] = *succs {
            let index = e.graph.pred_index(succ, original);
            for phi in e.graph[succ].phis.clone() {
                e.graph.inputs_mut(phi)[index] =
                    self.pointer(e, e.graph.resolve(e.graph.input(phi, index)), self.state);
            }
        }
    }
}
