//! Turns Java's operations into the machine's: type checks into loads, references into their stored form, and stores
//! into stores with barriers.

mod division;
mod indexes;

use crate::interface::Leaf;
use hashbrown::HashMap;
use layout::Primitive::{self, Float, Short};
use layout::{array, header, hub, thread};
use smallvec::SmallVec;

use crate::context::Context;
use crate::edit::rewrite::{Rewrite, rewrite};
use crate::emit::{Emitter, Test};
use crate::ir::*;

pub fn run(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) {
    let mut pass = Lowering::default();
    rewrite(cx, graph, cfg, &mut pass);
    // Casts stay to the end, so that what follows from them is not shared with code that they do not cover.
    for cast in pass.casts {
        graph.replace(cast, graph.input(cast, 0));
    }
    graph.apply_replacements();
    graph.stage = Stage::Lowered;
    *cfg = Cfg::new(graph);
}

#[derive(Default)]
struct Lowering {
    casts: Vec<Node>,
    indexes: indexes::Indexes,
    /// The stored form of the references that this block has loaded since the last safepoint.
    narrow: HashMap<Node, Node>,
    /// The object that this block has allocated at the last safepoint.
    fresh: Node,
    /// Which bytes after its header have been written, for as long as nothing can have seen the others.
    written: Option<u128>,
}

impl Lowering {
    fn forget(&mut self) {
        self.narrow.clear();
        self.indexes.forget();
        (self.fresh, self.written) = (Node::NONE, None);
    }

    /// Whether the node might read the new object's fields, or hand it to code that does.
    fn may_see_fresh_object(&self, graph: &Graph, node: Node) -> bool {
        match graph.op(node) {
            Op::Load(_) => {
                let base = graph.uncast(graph.input(node, 0));
                base == self.fresh || graph.op(base) == Op::Phi
            }
            Op::Store(_) | Op::Checkpoint | Op::Anchor | Op::KeepAlive => false,
            op => !graph.is_pure(node) || op == Op::IsSubtype,
        }
    }

    /// Puts back a node that the machine has too, in the machine's form.
    fn keep(&mut self, e: &mut Emitter, node: Node) {
        let op = e.graph.op(node);
        let is_allocation = matches!(op, Op::New { .. } | Op::NewArray { .. });
        if is_allocation {
            Self::align(e, node);
        }
        let lowered = match op {
            Op::Guard(cond, speculation) => {
                let cond = self.test(e, node, cond);
                Self::weaken_null_check(e, node, cond, speculation.reason);
                Op::Guard(cond, speculation)
            }
            Op::Call(call) if matches!(e.graph.calls[call].target, CallTarget::Lending { .. }) => {
                Op::Call(e.graph.calls.push(Call { target: CallTarget::Cell, ..e.graph.calls[call] }))
            }
            Op::Select(cond) if e.graph.kind(e.graph.input(node, 0)).is_integer() => {
                Op::Select(self.test(e, node, cond))
            }
            Op::LoadLanes(_, mem) | Op::StoreLanes(_, mem) | Op::Prefetch(mem) | Op::Address(mem) => {
                op.with_mem(Self::address(e, node, mem))
            }
            _ => op,
        };
        e.graph.set_op(node, lowered);
        e.graph.append(e.block, node);
        if e.graph.is_safepoint(node) {
            self.forget();
        }
        if is_allocation {
            (self.fresh, self.written) = (node, Some(0));
        }
    }

    /// Gives the node's address a `Long` index, and a scale that the CPU has.
    fn address(e: &mut Emitter, node: Node, mut mem: Mem) -> Mem {
        let index = e.graph.input(node, 1);
        let mut long = e.graph.uncast(index);
        if let Some(offset) = e.constant_offset(mem, index).and_then(|offset| i32::try_from(offset).ok()) {
            (long, mem.shift, mem.offset) = (Node::NO_INDEX, 0, offset);
        } else if e.graph.kind(index) == Kind::Int {
            let op = if e.graph.range(index).0 >= 0 { UnaryOp::ZeroExtend } else { UnaryOp::Convert };
            long = e.unary(op, Kind::Long, long);
        }
        if mem.shift > 3 {
            long = e.binary_with(BinaryOp::Shl, long, mem.shift.into());
            mem.shift = 0;
        }
        e.graph.inputs_mut(node)[1] = long;
        if mem.access == Access::Reference {
            mem.access = e.cx.target.stored_reference().0;
        }
        mem
    }

    fn encode(&self, e: &mut Emitter, value: Node) -> Node {
        match self.narrow.get(&e.graph.uncast(value)) {
            Some(&narrow) => narrow,
            None if value == Node::NULL => e.graph.constant(Kind::Narrow, 0),
            None => e.pin(Op::Unary(UnaryOp::Encode), Kind::Narrow, e.graph.stamp(value), &[value]),
        }
    }

    /// Puts back a load, store or atomic update.
    fn access(&mut self, e: &mut Emitter, node: Node, original: Mem, make: impl Fn(Mem) -> Op) {
        let mem = self.indexes.share(e.graph, node, original);
        let mem = Self::address(e, node, mem);
        let stored = e.graph.inputs(node)[2..].last().copied();
        let mut inputs = SmallVec::<[Node; 4]>::from_slice(e.graph.inputs(node));
        if mem.access == Access::Narrow {
            inputs[2..].iter_mut().for_each(|value| *value = self.encode(e, *value));
        }
        if mem.access == Access::Narrow && e.graph.kind(node) == Kind::Ref {
            let stamp = e.graph.stamp(node);
            let narrow = e.pin(make(mem), Kind::Narrow, stamp, &inputs);
            e.graph.set_op(node, Op::Unary(UnaryOp::Decode));
            e.graph.set_inputs(node, &[narrow]);
            self.narrow.insert(node, narrow);
        } else {
            e.graph.set_op(node, make(mem));
            e.graph.set_inputs(node, &inputs);
        }
        e.graph.append(e.block, node);
        let may_be_in_old_object = mem.order != Order::Initializing && mem.alias != Alias::THREAD;
        if original.access == Access::Reference
            && may_be_in_old_object
            && stored.is_some_and(|value| value != Node::NULL)
        {
            e.effect(Op::CardMark(mem), &inputs[..2]);
        }
    }

    fn store(&mut self, e: &mut Emitter, node: Node, mut mem: Mem) {
        let is_fresh = e.graph.uncast(e.graph.input(node, 0)) == self.fresh;
        if mem.is_plain() {
            mem.order = if is_fresh { Order::Initializing } else { Order::Plain };
        }
        self.access(e, node, mem, Op::Store);
        let (Op::Store(mem), Op::New { class, size, is_value, .. }) = (e.graph.op(node), e.graph.op(self.fresh)) else {
            return;
        };
        self.written = self.written.filter(|_| is_fresh && e.graph.input(node, 1) == Node::NO_INDEX);
        if let Some(written) = &mut self.written {
            let bytes = mem.access.size(e.cx.target.heap.references);
            let after_header = (mem.offset as u32).wrapping_sub(header::SIZE);
            *written |= ((1u128 << bytes) - 1).checked_shl(after_header).unwrap_or(0);
            let is_filled = |word: &u32| *written >> (4 * word) & 0b1111 == 0b1111;
            let filled = (0..32).filter(is_filled).map(|word| 1 << word).sum();
            e.graph.set_op(self.fresh, Op::New { class, size, is_value, filled });
        }
    }

    /// Compares references as they were loaded, so that they need no decoding.
    fn test(&self, e: &mut Emitter, node: Node, cond: Cond) -> Cond {
        let Test(cond, x, y) = e.simplify_test(Test::made_by(e.graph, cond, node));
        let is_narrow = |value: Node| value == Node::NULL || self.narrow.contains_key(&e.graph.uncast(value));
        let operands = if is_narrow(x) && is_narrow(y) { [x, y].map(|value| self.encode(e, value)) } else { [x, y] };
        e.graph.inputs_mut(node)[..2].copy_from_slice(&operands);
        cond
    }

    /// A masked value is null if all its 128 bits are zero. A guard that may fail without cause looks at only half.
    fn weaken_null_check(e: &mut Emitter, guard: Node, cond: Cond, reason: Reason) {
        if matches!((cond, reason), (Cond::Ne, Reason::NullCheck | Reason::NullProfile))
            && e.graph.restart_state(guard).is_some()
            && e.graph.input(guard, 1) == Node::NO_INDEX
            && let Some((low, _)) = e.as_binary(e.graph.input(guard, 0), BinaryOp::Or)
        {
            e.graph.inputs_mut(guard)[0] = low;
        }
    }

    /// Moves the allocation pointer to a multiple of 16, if the object needs that. The slow path sees to it itself.
    fn align(e: &mut Emitter, allocation: Node) {
        let stamp = e.graph.stamp(allocation).object();
        if stamp.class.is_some_and(|class| e.cx.env.class(class).align_16) {
            let thread = e.value(Op::Thread, Kind::Long, &[]);
            let word = |offset| Mem::new(Access::I64, offset, Alias::THREAD).ordered(Order::Opaque);
            let [top, end] = [thread::TLAB_TOP_OFFSET, thread::TLAB_END_OFFSET]
                .map(|offset| e.pin(Op::Load(word(offset)), Kind::Long, Stamp::Any, &[thread, Node::NO_INDEX]));
            let gap = e.binary_with(BinaryOp::And, top, 8);
            let aligned = e.binary(BinaryOp::Add, top, gap);
            let inside = e.binary(BinaryOp::Min, aligned, end);
            e.effect(Op::Store(word(thread::TLAB_TOP_OFFSET)), &[thread, Node::NO_INDEX, inside]);
        }
    }

    fn is_subtype(e: &mut Emitter, hub: Node, of: Node) -> Node {
        let load = Op::Load(Mem::immutable(Access::U32, 0));
        let (found, id) = match e.as_hub(of).map(|class| e.cx.env.class(class)) {
            Some(info) if info.check_offset != 0 => {
                (e.load_fixed(Access::U32, hub, info.check_offset), e.graph.hub(info.type_id))
            }
            Some(info) => {
                let id = e.graph.hub(info.type_id);
                let (table, offset) = e.secondary_entry(hub, id);
                (e.value(load, Kind::Long, &[table, offset]), id)
            }
            None => {
                let id = e.load_fixed(Access::U32, of, hub::TYPE_ID_OFFSET);
                let check_offset = e.load_fixed(Access::U32, of, hub::CHECK_OFFSET_OFFSET);
                let [in_table, in_display] = e.branch(Test(Cond::Eq, check_offset, Node::NO_INDEX), 0.2);
                e.block = in_table;
                let (table, offset) = e.secondary_entry(hub, id);
                let secondary = e.value(load, Kind::Long, &[table, offset]);
                e.block = in_display;
                let primary = e.value(load, Kind::Long, &[hub, check_offset]);
                e.join([in_table, in_display]);
                (e.merge_values(&[secondary, primary]), id)
            }
        };
        e.truth(Test(Cond::Eq, found, id))
    }

    fn reverse_bits(e: &mut Emitter, x: Node) -> Node {
        let kind = e.graph.kind(x);
        let bytes = e.unary(UnaryOp::ReverseBytes, kind, x);
        [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().fold(bytes, |x, (distance, lower): (i64, i64)| {
            let lower = kind.wrap(lower * 0x0101_0101_0101_0101);
            let (low, shifted) = (e.binary_with(BinaryOp::And, x, lower), e.binary_with(BinaryOp::UShr, x, distance));
            let (up, down) =
                (e.binary_with(BinaryOp::Shl, low, distance), e.binary_with(BinaryOp::And, shifted, lower));
            e.binary(BinaryOp::Or, up, down)
        })
    }

    /// Converts a scalar by an operation on four lanes.
    fn in_first_lane(e: &mut Emitter, op: VectorOp, x: Node, [from, to]: [Primitive; 2]) -> Node {
        let kind = Kind::vector(4 * from.size());
        let is_first_lane = e.graph.op(x) == Op::Vector(VectorOp::Extract(from, 0));
        let source = is_first_lane.then(|| e.graph.inputs(x)[0]).filter(|&vector| e.graph.kind(vector) == kind);
        let vector = source.unwrap_or_else(|| e.value(Op::Vector(VectorOp::FromScalar(from)), kind, &[x]));
        let converted = e.value(Op::Vector(op), Kind::vector(4 * to.size()), &[vector]);
        e.value(Op::Vector(VectorOp::Extract(to, 0)), Kind::of_lane(to), &[converted])
    }

    fn compare(e: &mut Emitter, unordered: i8, x: Node, y: Node) -> Node {
        let conds = match unordered {
            _ if !e.graph.kind(x).is_floating() => [Cond::Gt, Cond::Lt],
            ..0 => [Cond::FGt, Cond::FNotGe],
            _ => [Cond::FNotLe, Cond::FLt],
        };
        let [greater, less] = conds.map(|cond| e.truth(Test(cond, x, y)));
        e.binary(BinaryOp::Sub, greater, less)
    }
}

impl Rewrite for Lowering {
    fn enter(&mut self, _: &mut Emitter, _: usize) {
        self.forget();
    }

    fn node(&mut self, e: &mut Emitter, node: Node) {
        let (op, kind) = (e.graph.op(node), e.graph.kind(node));
        let [x, y] = [0, 1].map(|index| e.graph.inputs(node).get(index).copied().unwrap_or_default());
        if self.may_see_fresh_object(e.graph, node) {
            self.written = None;
        }
        let replacement = match op {
            Op::Anchor | Op::Checkpoint | Op::Escape => return,
            Op::Cast => return self.casts.push(node),
            Op::Publish if e.cx.target.reorders_stores => e.effect(Op::Fence(Fence::StoreStore), &[]),
            Op::Publish => return,
            Op::HubOf => e.load_fixed(Access::U32, x, header::CLASS_OFFSET),
            Op::Length => {
                let load = Op::Load(Mem::immutable(Access::I32, array::LENGTH_OFFSET));
                e.stamped(load, kind, Stamp::LENGTH, &[x, Node::NO_INDEX])
            }
            Op::IsSubtype => {
                let block = e.block;
                let result = Self::is_subtype(e, x, y);
                if e.block != block {
                    self.narrow.clear();
                }
                result
            }
            Op::Compare(unordered) => Self::compare(e, unordered, x, y),
            Op::Unary(UnaryOp::ReverseBits) => Self::reverse_bits(e, x),
            Op::Unary(UnaryOp::FromHalf) => Self::in_first_lane(e, VectorOp::FromHalf, x, [Short, Float]),
            Op::Unary(UnaryOp::ToHalf) => Self::in_first_lane(e, VectorOp::ToHalf, x, [Float, Short]),
            Op::Binary(BinaryOp::Rem) if kind.is_floating() => {
                let leaf =
                    e.cx.env.leaf(if kind == Kind::Float { Leaf::FloatRemainder } else { Leaf::DoubleRemainder });
                e.call_leaf(leaf, Alias::IMMUTABLE, kind, &[x, y])
            }
            Op::Binary(op) if op.is_division() && kind.is_integer() => match division::lower(e, op, x, y) {
                Some(result) => result,
                None => return e.graph.append(e.block, node),
            },
            Op::Load(mem) => return self.access(e, node, mem, Op::Load),
            Op::Store(mem) => return self.store(e, node, mem),
            Op::Atomic(op, mem) => return self.access(e, node, mem, |mem| Op::Atomic(op, mem)),
            _ => return self.keep(e, node),
        };
        e.graph.replace(node, replacement);
    }

    fn before_end(&mut self, e: &mut Emitter, _: Block, end: Node, _: &[Block]) {
        if let Op::Branch(cond) = e.graph.op(end) {
            let cond = self.test(e, end, cond);
            e.graph.set_op(end, Op::Branch(cond));
        }
    }
}
