//! Turns a phi of values into a value of phis, where that saves allocations.

use crate::ir::BinaryOp;
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use layout::hub::{self, flags};
use smallvec::SmallVec;

use super::{has_identity, has_values, images, parts};
use crate::context::Context;
use crate::edit::checkpoints::Checkpoints;
use crate::edit::escapes::count_escapes;
use crate::emit::{Emitter, Test};
use crate::interface::Constant;
use crate::ir::*;
use crate::passes::tidy;

/// An object of unknown class is tested and taken apart only on a way that is this rare, such as into a loop.
const RARE_WAY: f32 = 0.3;

#[derive(Clone, Copy, Default, PartialEq)]
enum Verdict {
    #[default]
    NoValue,
    /// The values that reach the phi have the shape of this one.
    Like(Node),
    Pointer,
}

/// Which values may meet in a phi that is split.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    OneClass,
    /// Those of different classes become a union.
    Unions,
}

struct Splitter<'a> {
    /// A union that is in no block, if phis may become such.
    union: Option<Node>,
    cx: &'a Context<'a>,
    cfg: &'a Cfg,
    checkpoints: Checkpoints,
    verdicts: SecondaryMap<Node, Verdict>,
    phis: Vec<Node>,
}

/// Says whether it changed the graph. Leaves it tidy.
pub fn split_phis(cx: &Context, graph: &mut Graph, cfg: &mut Cfg, merging: Merging) -> bool {
    let is_changed = has_values(graph, cfg) && split_chosen_phis(cx, graph, cfg, merging);
    if is_changed {
        *cfg = tidy::run(cx, graph);
    }
    is_changed
}

fn union_model(cx: &Context, graph: &mut Graph) -> Node {
    let shape = graph.shape(Shape::union(cx.object_class));
    let word = Node::NO_INDEX;
    graph.add(Op::Value(shape), Kind::Ref, Stamp::Any, &[word, word, word, word, Node::ONE, Node::NULL])
}

fn split_chosen_phis(cx: &Context, graph: &mut Graph, cfg: &Cfg, merging: Merging) -> bool {
    let union = (merging == Merging::Unions).then(|| union_model(cx, graph));
    let phis =
        cfg.order.iter().flat_map(|&block| &graph[block].phis).copied().filter(|&phi| graph.kind(phi) == Kind::Ref);
    let mut splitter = Splitter {
        union,
        cx,
        cfg,
        checkpoints: Checkpoints::new(graph, cfg),
        verdicts: SecondaryMap::new(),
        phis: phis.collect(),
    };
    while splitter.propagate(graph) {}
    while splitter.rule_out_impossible(graph) || splitter.rule_out_costly(graph) {}
    let chosen: Vec<(Node, Node)> = splitter.phis.iter().filter_map(|&phi| Some((phi, splitter.model(phi)?))).collect();
    let values: Vec<Node> = chosen.iter().map(|&(phi, model)| splitter.split(graph, phi, model)).collect();
    let mut e = Emitter::new(cx, graph);
    e.dominators = cfg.dominators.clone();
    // Taking an object apart may add blocks to a predecessor, so the states are found by the first edges.
    let states_before = |&(phi, _): &(Node, Node)| -> Vec<Option<State>> {
        let preds = &e.graph[e.graph.block_of(phi)].preds;
        preds.iter().map(|&pred| splitter.checkpoints.at_end(pred)).collect()
    };
    let states: Vec<_> = chosen.iter().map(states_before).collect();
    for ((&(phi, _), value), states) in chosen.iter().zip(values).zip(states) {
        fill(&mut e, phi, value, &states);
    }
    graph.apply_replacements();
    !chosen.is_empty()
}

fn shape_of(graph: &Graph, value: Node) -> &Shape {
    let Op::Value(shape) = graph.op(value) else { unreachable!("not a value") };
    &graph.shapes[shape]
}

/// Allocations for each call of the method, if a group of phis is split.
#[derive(Clone, Copy, Default)]
struct Balance {
    saved: f32,
    spent: f32,
}

/// Sets of connected phis, as a union-find forest. A leader has no parent.
#[derive(Default)]
struct Groups {
    parents: SecondaryMap<Node, Node>,
}

impl Groups {
    fn leader(&self, mut phi: Node) -> Node {
        while self.parents[phi] != Node::NONE {
            phi = self.parents[phi];
        }
        phi
    }

    fn join(&mut self, a: Node, b: Node) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a != b {
            self.parents[a.max(b)] = a.min(b);
        }
    }
}

impl Splitter<'_> {
    /// A value that has the shape which the phi will get, if it is still to be split.
    fn model(&self, phi: Node) -> Option<Node> {
        if let Verdict::Like(model) = self.verdicts[phi] { Some(model) } else { None }
    }

    fn fits_union(&self, shape: &Shape) -> bool {
        shape.is_union() || self.cx.env.class(shape.class).has(flags::TAGGABLE)
    }

    /// Passes the shapes of values on to the phis that they reach, and says whether any was news.
    fn propagate(&mut self, graph: &Graph) -> bool {
        let mut is_changed = false;
        for &phi in &self.phis {
            let mut verdict = self.verdicts[phi];
            for input in graph.inputs(phi).iter().map(|&input| graph.uncast(input)) {
                let is_value = matches!(graph.op(input), Op::Value(_));
                let model = if is_value { Some(input) } else { self.model(input) };
                let Some(model) = model else { continue };
                verdict = match verdict {
                    Verdict::NoValue => Verdict::Like(model),
                    Verdict::Like(other) if graph.op(other) == graph.op(model) => verdict,
                    Verdict::Like(other) if [other, model].iter().all(|&it| self.fits_union(shape_of(graph, it))) => {
                        self.union.map_or(Verdict::Pointer, Verdict::Like)
                    }
                    _ => Verdict::Pointer,
                };
            }
            is_changed |= std::mem::replace(&mut self.verdicts[phi], verdict) != verdict;
        }
        is_changed
    }

    /// Rules out the phis with an input that cannot be taken apart.
    fn rule_out_impossible(&mut self, graph: &Graph) -> bool {
        let mut is_changed = false;
        for &phi in &self.phis {
            let Some(model) = self.model(phi) else { continue };
            let (block, shape) = (graph.block_of(phi), shape_of(graph, model));
            let mut ways = graph.inputs(phi).iter().zip(&graph[block].preds);
            let has_state = self.checkpoints.at_start(block).is_some();
            if !has_state || !ways.all(|(&input, &pred)| self.can_take_apart(graph, input, shape, [pred, block])) {
                self.verdicts[phi] = Verdict::Pointer;
                is_changed = true;
            }
        }
        is_changed
    }

    /// Whether what a phi takes on the edge from `pred` to `block` can be given by parts of this shape.
    fn can_take_apart(&self, graph: &Graph, input: Node, shape: &Shape, [pred, block]: [Block; 2]) -> bool {
        let (root, stamp) = (graph.uncast(input), graph.stamp(input).object());
        if root == Node::NULL || matches!(graph.op(root), Op::Value(_)) || self.model(root).is_some() {
            return true;
        }
        // Deoptimization would rebuild a box with identity as another object.
        if let Some(cache) = shape.cache {
            return graph.as_object(root).is_some_and(|object| self.is_cached(object, shape, cache));
        }
        if is_known_to_fit(self.cx, stamp, shape) {
            return true;
        }
        let may_fit = match shape.is_union() {
            true => !stamp.exact && self.cx.may_be_value(stamp),
            false => self.cx.is_instance(stamp, shape.class) != Some(false),
        };
        let is_rare = self.cfg.frequency(pred) <= RARE_WAY * self.cfg.frequency(block);
        let may_guard = |state| !self.cx.env.has_failed(graph.speculation_at(state, Reason::ValueObject));
        may_fit && is_rare && self.checkpoints.at_end(pred).is_some_and(may_guard)
    }

    /// Whether the object is the box that `valueOf` gives for its number.
    fn is_cached(&self, object: ObjectId, shape: &Shape, cache: BoxCache) -> bool {
        let (env, (offset, access)) = (self.cx.env, shape.slots[0]);
        let index = match (env.class_of(object) == shape.class).then(|| env.read(object, offset, access)) {
            Some(Constant::Int(number)) => i64::from(number) - i64::from(cache.low),
            Some(Constant::Long(number)) => number.wrapping_sub(cache.low.into()),
            _ => return false,
        };
        let element =
            || layout::array::element_offset(index as u32, self.cx.target.heap.references.size_shift()) as u32;
        (0..cache.length.into()).contains(&index)
            && env.read(cache.array, element(), Access::Reference) == Constant::Object(object)
    }

    /// Rules out each group of connected phis that would be boxed more often than their inputs are now.
    fn rule_out_costly(&mut self, graph: &Graph) -> bool {
        let chosen: Vec<Node> = self.phis.iter().copied().filter(|&phi| self.model(phi).is_some()).collect();
        let mut groups = Groups::default();
        for &phi in &chosen {
            let inputs = graph.inputs(phi).iter().map(|&input| graph.uncast(input));
            for input in inputs.filter(|&input| self.model(input).is_some()) {
                groups.join(phi, input);
            }
        }
        let escapes = self.escapes(graph);
        let mut balances = HashMap::<Node, Balance>::new();
        for &phi in &chosen {
            self.add_to_balance(graph, phi, &escapes, balances.entry(groups.leader(phi)).or_default());
        }
        let is_costly = |&phi: &Node| {
            let Balance { saved, spent } = balances[&groups.leader(phi)];
            let has_identity = self.model(phi).is_some_and(|model| has_identity(graph, model));
            saved <= spent * 1.05 || has_identity && spent > 0.0
        };
        let costly: Vec<Node> = chosen.into_iter().filter(is_costly).collect();
        costly.iter().for_each(|&phi| self.verdicts[phi] = Verdict::Pointer);
        !costly.is_empty()
    }

    fn add_to_balance(&self, graph: &Graph, phi: Node, escapes: &SecondaryMap<Node, f32>, balance: &mut Balance) {
        let made = |value: Node| self.cfg.frequency(graph.block_of(value));
        let boxed = |value: Node| escapes[value].min(made(value));
        balance.spent += boxed(phi);
        for (&input, &pred) in graph.inputs(phi).iter().zip(&graph[graph.block_of(phi)].preds) {
            let input = graph.uncast(input);
            if has_identity(graph, input) {
                balance.spent += escapes[input];
            }
            if matches!(graph.op(input), Op::Value(_)) {
                balance.saved += (made(input) - boxed(input)).min(self.cfg.frequency(pred));
            }
        }
    }

    /// How often each object is needed as a pointer.
    fn escapes(&self, graph: &Graph) -> SecondaryMap<Node, f32> {
        count_escapes(graph, self.cfg, |node, index| match graph.op(node) {
            Op::Phi => self.model(node).is_some(),
            Op::Cast | Op::HubOf | Op::HeapCopy | Op::KeepAlive | Op::Value(_) | Op::Load(_) => true,
            _ => images::may_lend(self.cx, graph, node, index),
        })
    }

    /// Replaces the phi with a value whose phis have no inputs yet.
    fn split(&self, graph: &mut Graph, phi: Node, model: Node) -> Node {
        let block = graph.block_of(phi);
        graph[block].phis.retain(|other| *other != phi);
        let kinds: SmallVec<[Kind; 8]> = graph.inputs(model).iter().map(|&input| graph.kind(input)).collect();
        let shape = shape_of(graph, model).clone();
        let stamps = shape.slots.iter().map(|&(_, access)| access.stamp()).chain([Stamp::Any; 2]);
        let inputs: SmallVec<[Node; 8]> =
            kinds.into_iter().zip(stamps).map(|(kind, stamp)| graph.add_phi(block, kind, stamp, &[])).collect();
        let stamp = match (graph.stamp(phi).object(), shape.is_union()) {
            (own, true) => own,
            (own, false) => ObjectStamp { non_null: own.non_null, ..shape.stamp().object() },
        };
        // Tolls know a value by where it was loaded.
        let outer = graph.current_position;
        graph.current_position = graph.position(model);
        let value = graph.add(graph.op(model), Kind::Ref, Stamp::Object(stamp), &inputs);
        graph.current_position = outer;
        graph.set_state(value, self.checkpoints.at_start(block));
        graph.set_block(value, block);
        graph[block].nodes.insert(0, value);
        graph.replace(phi, value);
        value
    }
}

/// Gives the phis of `value` the parts of the old phi's inputs.
fn fill(e: &mut Emitter, phi: Node, value: Node, states: &[Option<State>]) {
    let block = e.graph.block_of(value);
    let phis = SmallVec::<[Node; 8]>::from_slice(e.graph.inputs(value));
    for (index, &state) in states.iter().enumerate() {
        let input = e.graph.resolve(e.graph.input(phi, index));
        e.block = e.graph[block].preds[index];
        let values: SmallVec<[Node; 8]> = match parts(e.graph, input) {
            Some(parts) => {
                let copy = e.pin(Op::HeapCopy, Kind::Ref, Stamp::Any, &[input]);
                let is_alike = e.graph.op(value) == Op::Value(parts.shape);
                let slots = if is_alike { parts.slots } else { SmallVec::from_slice(&e.union_slots(input)) };
                slots.into_iter().chain([parts.present, copy]).collect()
            }
            None if e.graph.uncast(input) == Node::NULL => {
                phis.iter().map(|&phi| e.graph.zero(e.graph.kind(phi))).collect()
            }
            None => take_apart(e, input, value, state),
        };
        phis.iter().zip(values).for_each(|(&phi, value)| e.graph.push_input(phi, value));
    }
}

/// The inputs of a value like `model` that stands for the object. The current block already has its jump.
fn take_apart(e: &mut Emitter, object: Node, model: Node, state: Option<State>) -> SmallVec<[Node; 8]> {
    let shape = shape_of(e.graph, model).clone();
    let kinds: SmallVec<[Kind; 8]> = e.graph.inputs(model).iter().map(|&input| e.graph.kind(input)).collect();
    let stamp = e.graph.stamp(object).object();
    let is_known = is_known_to_fit(e.cx, stamp, &shape);
    let load = |e: &mut Emitter| -> SmallVec<[Node; 8]> {
        let mut base = e.cast_here(object, Stamp::NON_NULL);
        if let Some(state) = state.filter(|_| !is_known) {
            let operands = fitness(e, base, &shape);
            let guard = e.effect(Op::Guard(Cond::Eq, e.graph.speculation_at(state, Reason::ValueObject)), &operands);
            e.graph.set_state(guard, Some(state));
            base = e.pin(Op::Cast, Kind::Ref, shape.stamp(), &[base, guard]);
        }
        let loads = shape.slots.iter().zip(&kinds).map(|(&(offset, access), &kind)| {
            let stamp = e.part_stamp(shape.class, offset, access);
            e.pin(Op::Load(Mem::immutable(access, offset)), kind, stamp, &[base, Node::NO_INDEX])
        });
        let slots: SmallVec<[Node; 8]> = loads.collect();
        // The object may be a phi that a later round splits, and that must then not be allocated for this use.
        let existing = e.pin(Op::HeapCopy, Kind::Ref, Stamp::Any, &[object]);
        slots.into_iter().chain([Node::ONE, existing]).collect()
    };
    if stamp.non_null {
        return load(e);
    }
    let (pred, merge) = (e.block, e.graph.add_block());
    e.graph.move_end(pred, merge);
    e.dominators.insert(merge, pred);
    let [null, present] = e.branch(Test::is_null(object), 0.01);
    e.block = present;
    let loaded = load(e);
    [null, present].into_iter().for_each(|arm| e.graph.jump(arm, merge));
    let merged = loaded.into_iter().map(|value| {
        let (kind, zero) = (e.graph.kind(value), e.graph.zero(e.graph.kind(value)));
        let stamp = e.cx.any_of([e.own_stamp(zero), e.own_stamp(value)]);
        e.graph.add_phi(merge, kind, stamp, &[zero, value])
    });
    merged.collect()
}

fn is_known_to_fit(cx: &Context, stamp: ObjectStamp, shape: &Shape) -> bool {
    let fits = |class| if shape.is_union() { cx.env.class(class).has(flags::TAGGABLE) } else { class == shape.class };
    stamp.exact_class().is_some_and(fits)
}

/// Two numbers that are equal if the object, which is cast to not null, can be given by parts of this shape.
fn fitness(e: &mut Emitter, object: Node, shape: &Shape) -> [Node; 2] {
    let hub = e.pin(Op::HubOf, Kind::Long, Stamp::Any, &[object]);
    if !shape.is_union() {
        return [hub, e.graph.hub(shape.class)];
    }
    // A class id in a register keeps no class loaded.
    let all =
        e.pin(Op::Load(Mem::immutable(Access::I32, hub::FLAGS_OFFSET)), Kind::Int, Stamp::Any, &[hub, Node::NO_INDEX]);
    [
        e.binary_with(BinaryOp::And, all, (flags::TAGGABLE | flags::UNLOADABLE).into()),
        e.graph.int(flags::TAGGABLE as i32),
    ]
}
