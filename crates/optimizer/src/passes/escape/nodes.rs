//! What each node does to virtual objects.

use std::rc::Rc;

use layout::{array, header};
use smallvec::SmallVec;

use super::objects::{Fields, Flow, Object, Slot};
use super::{Analysis, is_candidate};
use crate::edit::checkpoints;
use crate::ir::*;

impl Analysis<'_> {
    /// Says whether the node stays.
    pub(super) fn visit(&mut self, flow: &mut Flow, block: Block, node: Node) -> bool {
        let stays = if is_candidate(self.cx, self.graph, node) && !self.barred.contains(node) {
            let fields = Fields { allocation: node, slots: SmallVec::new(), locks: 0 };
            flow.objects.push((node, Object::Virtual(Rc::new(fields))));
            false
        } else if flow.objects.is_empty() {
            true
        } else if self.absorb(flow, block, node).is_some() {
            false
        } else {
            self.keep(flow, block, node);
            true
        };
        flow.checkpoint = checkpoints::after(self.graph, node, flow.checkpoint);
        stays
    }

    /// Allocates the objects that a node which stays takes, and describes the others in its state.
    fn keep(&mut self, flow: &mut Flow, block: Block, node: Node) {
        let settled_inputs = if self.compare(flow, block, node) { 2 } else { 0 };
        for index in settled_inputs..self.graph.inputs(node).len() {
            let input = self.graph.input(node, index);
            if self.graph.kind(input) == Kind::Ref && flow.get(self.resolve(input)).is_some() {
                let pointer = self.real(flow, block, input);
                self.drafts[block].inputs.push((node, index, pointer));
            }
        }
        if let Some(state) = self.graph.state(node) {
            let snapshot = self.snapshot(flow, state);
            if snapshot != state {
                self.drafts[block].states.push((node, snapshot));
            }
        }
        // What is allocated in its own block has that one address in all later code.
        flow.objects.retain(|&(name, ref object)| match *object {
            Object::Escaped(pointer) if self.graph.block_of(name) == block && self.graph.op(name) != Op::Phi => {
                self.aliases[name] = pointer;
                false
            }
            _ => true,
        });
    }

    /// Settles a comparison with a virtual object, which equals only itself.
    fn compare(&mut self, flow: &Flow, block: Block, node: Node) -> bool {
        if !matches!(self.graph.op(node), Op::Guard(..) | Op::Branch(_) | Op::Select(_)) {
            return false;
        }
        let [x, y] = [0, 1].map(|index| self.resolve(self.graph.input(node, index)));
        let is_settled = self.graph.kind(x) == Kind::Ref && (flow.fields(x).is_some() || flow.fields(y).is_some());
        if is_settled {
            self.has_gained = true;
            let other = if x == y { Node::ZERO } else { Node::ONE };
            self.drafts[block].inputs.extend([(node, 0, Node::ZERO), (node, 1, other)]);
        }
        is_settled
    }

    /// Carries out the node, if it works on a virtual object.
    fn absorb(&mut self, flow: &mut Flow, block: Block, node: Node) -> Option<()> {
        let name = self.resolve(*self.graph.inputs(node).first()?);
        if self.graph.kind(name) != Kind::Ref {
            return None;
        }
        let fields = flow.fields(name)?.clone();
        let (class, length) = self.class_and_length(&fields);
        let result = match self.graph.op(node) {
            Op::Cast => name,
            Op::HubOf => self.graph.hub(class),
            Op::Length => self.graph.int(length? as i32),
            Op::Load(mem) if mem == Mem::immutable(Access::I32, header::STATUS_OFFSET) => {
                self.graph.int(header::initial(class, self.cx.is_value_class(class)) as i32)
            }
            Op::Load(mem) => {
                self.read(block, &fields, node, mem).or_else(|| self.pick_element(flow, block, &fields, node, mem))?
            }
            Op::Store(mem) => {
                let (index, value) = (self.resolve(self.graph.input(node, 1)), self.resolve(self.graph.input(node, 2)));
                let offset = self.offset(&fields, node, mem, self.graph.kind(value))?;
                // So that the write need not copy them.
                drop(fields);
                self.write(flow, name, Slot { offset, mem, index: self.graph.uncast(index), value });
                return Some(());
            }
            Op::Atomic(AtomicOp::CompareAndExchange, mem) if mem.access == Access::I64 => {
                let offset = self.offset(&fields, node, mem, Kind::Long)?;
                let old = fields.slot(offset).map_or(Node::NO_INDEX, |slot| slot.value);
                let [index, expected, new] = [1, 2, 3].map(|index| self.resolve(self.graph.input(node, index)));
                let value = self.add(block, Op::Select(Cond::Eq), Kind::Long, Stamp::Any, &[old, expected, new, old]);
                self.write(flow, name, Slot { offset, mem, index: self.graph.uncast(index), value });
                old
            }
            Op::Lock => {
                flow.fields_mut(name).locks += 1;
                return Some(());
            }
            Op::Unlock => {
                flow.fields_mut(name).locks = fields.locks.checked_sub(1)?;
                return Some(());
            }
            Op::Publish if self.cx.is_value_class(class) => return self.finish_value(flow, block, name, &fields),
            Op::Publish => return Some(()),
            Op::KeepAlive => {
                self.keep_alive(flow, block, name, &mut Vec::new());
                return Some(());
            }
            _ => return None,
        };
        self.has_gained = true;
        self.aliases[node] = result;
        Some(())
    }

    /// Keeps the real objects alive that `value` is or leads to through virtual ones.
    fn keep_alive(&mut self, flow: &Flow, block: Block, value: Node, seen: &mut Vec<Node>) {
        let name = self.resolve(value);
        if self.graph.kind(name) != Kind::Ref || self.graph.op(name).is_floating() || seen.contains(&name) {
            return;
        }
        seen.push(name);
        match flow.get(name) {
            Some(Object::Virtual(fields)) => {
                fields.slots.iter().for_each(|slot| self.keep_alive(flow, block, slot.value, seen));
            }
            Some(&Object::Escaped(pointer)) => self.add_effect(block, Op::KeepAlive, &[pointer]),
            None => self.add_effect(block, Op::KeepAlive, &[name]),
        }
    }

    /// What a load finds in a virtual object.
    fn read(&mut self, block: Block, fields: &Fields, load: Node, mem: Mem) -> Option<Node> {
        let kind = self.graph.kind(load);
        let offset = self.offset(fields, load, mem, kind)?;
        Some(match fields.slot(offset) {
            Some(slot) => self.narrow(block, mem.access, slot.value),
            None => self.graph.zero(kind),
        })
    }

    /// The same for any element of a short array that has just been filled, as in `values()[index]`. One that is made
    /// further away may serve many loads, and is better kept in memory.
    fn pick_element(&mut self, flow: &Flow, block: Block, fields: &Fields, load: Node, mem: Mem) -> Option<Node> {
        const MOST_CHOICES: u32 = 8;
        let Op::NewArray { shift, .. } = self.graph.op(fields.allocation) else { return None };
        let length = self.class_and_length(fields).1.filter(|length| (2..=MOST_CHOICES).contains(length))?;
        let (kind, stamp, index) =
            (self.graph.kind(load), self.graph.stamp(load), self.resolve(self.graph.input(load, 1)));
        let is_element = (mem.offset, mem.shift) == (array::BASE_OFFSET as i32, shift)
            && mem.access.size(self.cx.target.heap.references) == 1 << shift;
        let element = |at: u32| {
            let slot = fields.slot(array::BASE_OFFSET + (at << shift)).filter(|slot| slot.mem.access == mem.access)?;
            Some(self.resolve(slot.value)).filter(|&value| self.graph.kind(value) == kind && flow.get(value).is_none())
        };
        let elements: SmallVec<[Node; 8]> = (0..length).map(element).collect::<Option<_>>()?;
        let is_value =
            kind == Kind::Ref && elements.iter().any(|&it| self.cx.may_be_value(self.graph.stamp(it).object()));
        if !is_element || is_value || kind.has_lanes() || self.graph.block_of(fields.allocation) != block {
            return None;
        }
        let mut picked = elements[0];
        for (at, &element) in elements.iter().enumerate().skip(1) {
            let at = self.graph.constant(self.graph.kind(index), at as i64);
            let stamp = if kind == Kind::Ref { stamp } else { Stamp::Any };
            picked = self.add(block, Op::Select(Cond::Eq), kind, stamp, &[index, at, element, picked]);
        }
        Some(self.narrow(block, mem.access, picked))
    }

    fn write(&mut self, flow: &mut Flow, name: Node, slot: Slot) {
        let slots = &mut flow.fields_mut(name).slots;
        slots.retain(|other| other.offset != slot.offset);
        slots.push(slot);
        self.forget_snapshots();
    }

    /// The place that an access names, unless it is unknown or overlaps another in part.
    fn offset(&self, fields: &Fields, node: Node, mem: Mem, kind: Kind) -> Option<u32> {
        let index = self.graph.as_constant(self.graph.uncast(self.resolve(self.graph.input(node, 1))))?;
        let offset = u32::try_from(index.checked_mul(1 << mem.shift)?.checked_add(mem.offset.into())?).ok()?;
        let references = self.cx.target.heap.references;
        let end = offset.checked_add(mem.access.size(references))?;
        let (start, size) = match (self.graph.op(fields.allocation), self.class_and_length(fields).1) {
            (Op::NewArray { shift, .. }, Some(length)) => (array::BASE_OFFSET, array::BASE_OFFSET + (length << shift)),
            (Op::New { size, .. }, _) => (header::SIZE, size),
            _ => return None,
        };
        let fits = |slot: &Slot| {
            let slot_kind = self.graph.kind(slot.value);
            let slot_end = slot.offset + slot.mem.access.size(references);
            slot_end <= offset || end <= slot.offset || (slot.offset, slot_end, slot_kind) == (offset, end, kind)
        };
        (start <= offset && end <= size && fields.slots.iter().all(fits)).then_some(offset)
    }

    /// `value` as a load would give it back after a store with this access.
    fn narrow(&mut self, block: Block, access: Access, value: Node) -> Node {
        let (op, mask) = match access {
            _ if self.cx.implies(self.graph.stamp(value), access.stamp()) => return value,
            Access::I8 => (Op::Unary(UnaryOp::SignExtend8), None),
            Access::I16 => (Op::Unary(UnaryOp::SignExtend16), None),
            _ => (Op::Binary(BinaryOp::And), Some(access.stamp().range(access.kind()).1)),
        };
        let mask = mask.map(|mask| self.graph.constant(access.kind(), mask));
        let inputs: SmallVec<[Node; 2]> = [value].into_iter().chain(mask).collect();
        self.add(block, op, access.kind(), access.stamp(), &inputs)
    }

    /// From here on the object is a value, which has no identity to keep.
    fn finish_value(&mut self, flow: &mut Flow, block: Block, name: Node, fields: &Fields) -> Option<()> {
        let shape = self.cx.value_shape(self.class_and_length(fields).0);
        let is_part = |slot: &Slot| shape.slots.contains(&(slot.offset, slot.mem.access));
        let checkpoint = flow.checkpoint.filter(|_| fields.slots.iter().all(is_part))?;
        let mut inputs = SmallVec::<[Node; 8]>::new();
        for &(offset, access) in &shape.slots {
            let value = fields.slot(offset).map_or_else(|| self.graph.zero(access.kind()), |slot| slot.value);
            let value = self.real(flow, block, value);
            inputs.push(self.narrow(block, access, value));
        }
        // One of its fields may have led back to it.
        flow.fields(name)?;
        inputs.extend([Node::ONE, Node::NULL]);
        let (stamp, state) = (Stamp::exactly(shape.class), self.snapshot(flow, checkpoint));
        let shape = self.graph.shape(shape);
        let value = self.add(block, Op::Value(shape), Kind::Ref, stamp, &inputs);
        self.graph.set_state(value, Some(state));
        flow.set(name, Object::Escaped(value));
        self.forget_snapshots();
        self.has_gained = true;
        Some(())
    }
}
