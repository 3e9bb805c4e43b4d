//! The objects at one point of the walk: their fields, their allocation, and their description in frame states.

use std::rc::Rc;

use layout::ClassId;
use smallvec::SmallVec;

use super::Analysis;
use crate::ir::*;

/// A field or element that has been written. All others are zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub offset: u32,
    /// How it was addressed.
    pub mem: Mem,
    pub index: Node,
    pub value: Node,
}

#[derive(Clone, PartialEq)]
pub struct Fields {
    /// The `New` or `NewArray` to copy when the object is needed.
    pub allocation: Node,
    pub slots: SmallVec<[Slot; 4]>,
    pub locks: u32,
}

impl Fields {
    pub fn slot(&self, offset: u32) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.offset == offset)
    }
}

#[derive(Clone, PartialEq)]
pub enum Object {
    Virtual(Rc<Fields>),
    Escaped(Node),
}

#[derive(Clone, Default)]
pub struct Flow {
    /// Each is named by its allocation, or by the phi that merges it from several.
    pub objects: Vec<(Node, Object)>,
    pub checkpoint: Option<State>,
}

impl Flow {
    pub fn get(&self, name: Node) -> Option<&Object> {
        self.objects.iter().rev().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    pub fn fields(&self, name: Node) -> Option<&Rc<Fields>> {
        if let Object::Virtual(fields) = self.get(name)? { Some(fields) } else { None }
    }

    pub fn fields_mut(&mut self, name: Node) -> &mut Fields {
        match self.objects.iter_mut().rev().find(|entry| entry.0 == name) {
            Some((_, Object::Virtual(fields))) => Rc::make_mut(fields),
            _ => unreachable!("{name} is not virtual"),
        }
    }

    pub fn set(&mut self, name: Node, object: Object) {
        self.objects.iter_mut().rev().find(|entry| entry.0 == name).expect("a known object").1 = object;
    }
}

impl Analysis<'_> {
    pub(super) fn class_and_length(&self, fields: &Fields) -> (ClassId, Option<u32>) {
        let class = self.graph.stamp(fields.allocation).object().class;
        match (self.graph.op(fields.allocation), self.graph.inputs(fields.allocation)) {
            (Op::New { class, .. }, _) => (class, None),
            (_, &[hub, length]) => {
                let hub = self.graph.as_constant(hub).and_then(|hub| ClassId::new(hub.try_into().ok()?));
                (hub.or(class).expect("a constant hub"), self.graph.as_constant(length).map(|length| length as u32))
            }
            _ => unreachable!("not an allocation"),
        }
    }

    pub(super) fn forget_snapshots(&mut self) {
        if !self.snapshots.is_empty() {
            self.snapshots.clear();
            self.virtuals.clear();
        }
    }

    pub(super) fn add(&mut self, block: Block, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Node {
        let node = self.graph.add(op, kind, stamp, inputs);
        self.drafts[block].nodes.push(node);
        node
    }

    pub(super) fn add_effect(&mut self, block: Block, op: Op, inputs: &[Node]) {
        self.add(block, op, Kind::Void, Stamp::Any, inputs);
    }

    /// What `value` is to code that needs it for real. If it is a virtual object, it is allocated last in `block`.
    pub(super) fn real(&mut self, flow: &mut Flow, block: Block, value: Node) -> Node {
        let name = self.resolve(value);
        match flow.get(name) {
            None => name,
            Some(&Object::Escaped(pointer)) => pointer,
            Some(Object::Virtual(fields)) => {
                let is_unfinished_value = self.cx.is_value_class(self.class_and_length(fields).0);
                let state = flow.checkpoint.map(|state| self.snapshot(flow, state));
                let mut cyclic = Vec::new();
                let pointer = self.allocate(flow, block, (name, state), &mut Vec::new(), &mut cyclic);
                for (holder, slot) in cyclic {
                    let value = self.real(flow, block, slot.value);
                    self.add_effect(block, Op::Store(slot.mem.ordered(Order::Plain)), &[holder, slot.index, value]);
                }
                if self.cx.target.reorders_stores {
                    // `Publish` goes away with the object, but a later round would take it for a constructor's end.
                    if is_unfinished_value {
                        self.add_effect(block, Op::Fence(Fence::StoreStore), &[]);
                    } else {
                        self.add_effect(block, Op::Publish, &[pointer]);
                    }
                }
                self.forget_snapshots();
                pointer
            }
        }
    }

    /// Allocates what the object refers to first, so that its own stores need no barrier. A store that leads back
    /// to one of the `holders`, which are still waiting for their allocation, is left in `cyclic`.
    fn allocate(
        &mut self,
        flow: &mut Flow,
        block: Block,
        (name, state): (Node, Option<State>),
        holders: &mut Vec<Node>,
        cyclic: &mut Vec<(Node, Slot)>,
    ) -> Node {
        let fields = flow.fields(name).expect("a virtual object").clone();
        if state.is_none() || fields.locks > 0 {
            self.barred.insert(name);
            self.must_restart = true;
        }
        holders.push(name);
        for slot in &fields.slots {
            let inner = self.resolve(slot.value);
            if flow.fields(inner).is_some() && !holders.contains(&inner) {
                self.allocate(flow, block, (inner, state), holders, cyclic);
            }
        }
        holders.pop();
        let pointer = self.graph.duplicate(fields.allocation);
        if let Op::NewArray { shift, .. } = self.graph.op(pointer) {
            self.graph.set_op(pointer, Op::NewArray { shift, zeroed: true });
        }
        self.graph.set_state(pointer, state);
        self.drafts[block].nodes.push(pointer);
        flow.set(name, Object::Escaped(pointer));
        for &slot in &fields.slots {
            if flow.fields(self.resolve(slot.value)).is_some() {
                cyclic.push((pointer, slot));
                continue;
            }
            let value = self.real(flow, block, slot.value);
            let store = Op::Store(slot.mem.ordered(Order::Initializing));
            self.add_effect(block, store, &[pointer, slot.index, value]);
        }
        pointer
    }

    /// `state`, with the objects as they are now.
    pub(super) fn snapshot(&mut self, flow: &Flow, state: State) -> State {
        if flow.objects.is_empty() {
            return state;
        }
        if let Some(&known) = self.snapshots.get(&state) {
            return known;
        }
        let old_caller = self.graph.states[state].caller;
        let caller = old_caller.map(|caller| self.snapshot(flow, caller));
        let is_object = |value: Node| self.graph.kind(value) == Kind::Ref && flow.get(self.resolve(value)).is_some();
        let may_change = |&value: &Node| is_object(value) || self.is_description(value);
        let mut snapshot = state;
        if caller != old_caller || self.graph.state_values(state).iter().any(may_change) {
            let mut values = SmallVec::<[Node; 16]>::from_slice(self.graph.state_values(state));
            values.iter_mut().for_each(|value| *value = self.describe(flow, *value));
            snapshot = self.graph.copy_state(state, caller, &values);
        }
        self.snapshots.insert(state, snapshot);
        snapshot
    }

    /// Whether an earlier round has made the node.
    fn is_description(&self, value: Node) -> bool {
        matches!(self.graph.op(value), Op::Virtual(_))
    }

    fn describe(&mut self, flow: &Flow, value: Node) -> Node {
        let name = self.resolve(value);
        if self.graph.kind(name) != Kind::Ref {
            return name;
        }
        if let Some(&known) = self.virtuals.get(&name) {
            return known;
        }
        let description = match flow.get(name) {
            None if self.is_description(name) => self.graph.duplicate(name),
            None => return name,
            Some(&Object::Escaped(pointer)) => return pointer,
            Some(Object::Virtual(fields)) => {
                let (class, length) = self.class_and_length(fields);
                let slots = fields.slots.iter().map(|slot| (slot.offset, slot.mem.access)).collect();
                let shape = self.graph.shape(Shape { class, length, slots, nullable: false, cache: None });
                let values: SmallVec<[Node; 8]> = fields.slots.iter().map(|slot| slot.value).collect();
                self.graph.add(Op::Virtual(shape), Kind::Ref, Stamp::exactly(class), &values)
            }
        };
        self.virtuals.insert(name, description);
        for index in 0..self.graph.inputs(description).len() {
            self.graph.inputs_mut(description)[index] = self.describe(flow, self.graph.input(description, index));
        }
        description
    }
}
