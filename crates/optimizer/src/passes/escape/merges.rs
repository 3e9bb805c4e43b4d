//! Objects at merges and loop headers. One stays virtual, with phis for its fields, if it is so on every way in.

use std::rc::Rc;

use smallvec::SmallVec;

use super::objects::{Fields, Flow, Object, Slot};
use super::{Analysis, Draft};
use crate::ir::*;

/// What one name or field is on each way into a merge.
type Column = SmallVec<[Node; 4]>;

/// What the walk has learnt that a loop does to the objects that enter it.
#[derive(Clone, Default)]
pub struct LoopPlan {
    /// These are allocated before the loop.
    escaping: Vec<Node>,
    /// These fields, each with its object, get a phi.
    changing: Vec<(Node, Slot, Kind)>,
}

pub struct LoopEntry {
    pub flow: Flow,
    /// The phi of each changing field, with its object and offset.
    phis: Vec<(Node, u32, Node)>,
}

fn are_all_same(values: &[Node]) -> bool {
    values.iter().all(|&value| value == values[0])
}

impl Analysis<'_> {
    fn is_virtual_at(&self, pred: Block, value: Node) -> bool {
        self.graph.kind(value) == Kind::Ref && self.exits[pred].fields(self.resolve(value)).is_some()
    }

    /// `value`, for real, at the end of `pred`.
    fn real_at(&mut self, pred: Block, value: Node) -> Node {
        if self.graph.kind(value) != Kind::Ref {
            return self.resolve(value);
        }
        self.forget_snapshots();
        let mut flow = std::mem::take(&mut self.exits[pred]);
        let real = self.real(&mut flow, pred, value);
        self.exits[pred] = flow;
        real
    }

    fn value_in(&mut self, fields: &Fields, offset: u32, kind: Kind) -> Node {
        match fields.slot(offset) {
            Some(slot) => self.resolve(slot.value),
            None => self.graph.zero(kind),
        }
    }

    fn add_phi(&mut self, block: Block, kind: Kind, stamp: Stamp, values: &[Node]) -> Node {
        let phi = self.graph.add(Op::Phi, kind, stamp, values);
        self.drafts[block].phis.push(phi);
        phi
    }

    fn keep_phi(&mut self, block: Block, phi: Node) {
        for (index, pred) in self.graph[block].preds.clone().into_iter().enumerate() {
            let input = self.graph.input(phi, index);
            let real = self.real_at(pred, input);
            if real != input {
                self.drafts[block].inputs.push((phi, index, real));
            }
        }
        self.drafts[block].phis.push(phi);
    }

    /// The slots that any of the objects has, each with all their values; `None` if the objects are not alike.
    fn columns(&mut self, preds: &[Block], names: &[Node]) -> Option<Vec<(Slot, Column)>> {
        let all = preds.iter().zip(names).map(|(&pred, &name)| self.exits[pred].fields(name).cloned());
        let all: SmallVec<[Rc<Fields>; 4]> = all.collect::<Option<_>>()?;
        let is_alike = |fields: &Rc<Fields>| {
            fields.locks == all[0].locks && self.class_and_length(fields) == self.class_and_length(&all[0])
        };
        if !all.iter().all(is_alike) {
            return None;
        }
        let mut columns: Vec<(Slot, Column)> = Vec::new();
        for slot in all.iter().flat_map(|fields| &fields.slots) {
            let kind = self.graph.kind(slot.value);
            match columns.iter().find(|(other, _)| self.overlap(slot, other)) {
                Some((other, _)) if self.is_same_place(slot, other) => {}
                Some(_) => return None,
                None => {
                    columns.push((*slot, all.iter().map(|fields| self.value_in(fields, slot.offset, kind)).collect()))
                }
            }
        }
        Some(columns)
    }

    fn is_same_place(&self, a: &Slot, b: &Slot) -> bool {
        (a.offset, a.mem.access, self.graph.kind(a.value)) == (b.offset, b.mem.access, self.graph.kind(b.value))
    }

    fn overlap(&self, a: &Slot, b: &Slot) -> bool {
        let end = |slot: &Slot| slot.offset + slot.mem.access.size(self.cx.target.heap.references);
        a.offset < end(b) && b.offset < end(a)
    }

    /// Whether the phi's inputs are objects that nothing else can reach after the merge, so that they can become one.
    fn joins_objects(&self, block: Block, phi: Node, shared: &[Node]) -> bool {
        let preds = &self.graph[block].preds;
        let is_private = |(index, &pred): (usize, &Block)| {
            let name = self.resolve(self.graph.input(phi, index));
            let is_in_phi = |&other: &Node| other != phi && self.resolve(self.graph.input(other, index)) == name;
            let is_in_object = |(_, object): &(Node, Object)| self.refers_to(object, name);
            let is_unlocked = self.exits[pred].fields(name).is_some_and(|fields| fields.locks == 0);
            is_unlocked
                && !shared.contains(&name)
                && !self.graph[block].phis.iter().any(is_in_phi)
                && !self.exits[pred].objects.iter().any(is_in_object)
        };
        !self.barred.contains(phi) && preds.iter().enumerate().all(is_private)
    }

    fn refers_to(&self, object: &Object, name: Node) -> bool {
        let Object::Virtual(fields) = object else { return false };
        fields.slots.iter().any(|slot| self.resolve(slot.value) == name)
    }

    /// The objects at the start of a block that heads no loop.
    pub(super) fn enter(&mut self, block: Block) -> Flow {
        self.drafts[block] = Draft::default();
        let (preds, phis) = (self.graph[block].preds.clone(), self.graph[block].phis.clone());
        phis.iter().for_each(|&phi| self.aliases[phi] = Node::NONE);
        let Some(&first) = preds.first() else { return Flow::default() };
        let is_everywhere = |&name: &Node| preds.iter().all(|&pred| self.exits[pred].get(name).is_some());
        if preds.len() == 1 && phis.is_empty() {
            return self.exits[first].clone();
        }
        let shared: Vec<Node> = self.exits[first].objects.iter().map(|entry| entry.0).filter(is_everywhere).collect();

        // Each object after the merge, with its name on each way in.
        let mut merged: Vec<(Node, Column)> =
            shared.iter().map(|&name| (name, vec![name; preds.len()].into())).collect();
        for &phi in &phis {
            let names: Column = self.graph.inputs(phi).iter().map(|&input| self.resolve(input)).collect();
            if shared.contains(&names[0]) && names.iter().all(|&name| name == names[0]) {
                self.aliases[phi] = names[0];
            } else if self.graph.kind(phi) == Kind::Ref && self.joins_objects(block, phi, &shared) {
                merged.push((phi, names));
            } else {
                self.keep_phi(block, phi);
            }
        }
        // Allocating one object allocates those that it refers to, so go on until nothing changes.
        let mut has_allocated = true;
        while std::mem::take(&mut has_allocated) {
            for (_, names) in &merged {
                has_allocated |= self.settle(&preds, names);
            }
        }

        let checkpoint = self.exits[first].checkpoint;
        let checkpoint = checkpoint.filter(|_| preds.iter().all(|&pred| self.exits[pred].checkpoint == checkpoint));
        let objects =
            merged.into_iter().filter_map(|(name, names)| Some((name, self.merge(block, &preds, name, &names)?)));
        Flow { objects: objects.collect(), checkpoint }
    }

    /// Whether it is one object, and the same on every way in.
    fn is_untouched(&self, preds: &[Block], names: &[Node]) -> bool {
        let first = self.exits[preds[0]].get(names[0]);
        preds.iter().zip(names).all(|(&pred, &name)| name == names[0] && self.exits[pred].get(name) == first)
    }

    /// Allocates what keeps an object from merging as it is, and says whether there was anything.
    fn settle(&mut self, preds: &[Block], names: &[Node]) -> bool {
        if self.is_untouched(preds, names) {
            return false;
        }
        let mut needed = Vec::new();
        match self.columns(preds, names) {
            None => needed.extend(preds.iter().copied().zip(names.iter().copied())),
            Some(columns) => {
                // A phi can merge only real objects.
                for (_, values) in columns.iter().filter(|(_, values)| !are_all_same(values)) {
                    needed.extend(preds.iter().copied().zip(values.iter().copied()));
                }
            }
        }
        needed.retain(|&(pred, value)| self.is_virtual_at(pred, value));
        for &(pred, value) in &needed {
            self.real_at(pred, value);
        }
        !needed.is_empty()
    }

    fn merge_column(&mut self, block: Block, preds: &[Block], values: &[Node]) -> Node {
        let values: Column = preds.iter().zip(values).map(|(&pred, &value)| self.real_at(pred, value)).collect();
        let stamp = self.cx.any_of(values.iter().map(|&value| (value != Node::NULL).then(|| self.graph.stamp(value))));
        self.add_phi(block, self.graph.kind(values[0]), stamp, &values)
    }

    fn merge(&mut self, block: Block, preds: &[Block], name: Node, names: &[Node]) -> Option<Object> {
        if self.is_untouched(preds, names) {
            return self.exits[preds[0]].get(name).cloned();
        }
        let Some(columns) = self.columns(preds, names) else {
            if name != names[0] {
                self.keep_phi(block, name);
                return None;
            }
            return Some(Object::Escaped(self.merge_column(block, preds, names)));
        };
        self.has_gained = true;
        let mut fields = Fields::clone(self.exits[preds[0]].fields(names[0])?);
        fields.slots.clear();
        for (slot, values) in columns {
            let value = if are_all_same(&values) { values[0] } else { self.merge_column(block, preds, &values) };
            fields.slots.push(Slot { value, ..slot });
        }
        Some(Object::Virtual(Rc::new(fields)))
    }

    /// The objects at a loop's header, if the loop does no more than is known so far.
    pub(super) fn enter_loop(&mut self, id: Loop) -> LoopEntry {
        let header = self.cfg.loops[id].header;
        let preheader = self.graph[header].preds[0];
        self.drafts[header] = Draft::default();
        let plan = self.plans[id].clone();
        let entering = self.graph[header].phis.iter().map(|&phi| self.graph.input(phi, 0));
        for value in entering.chain(plan.escaping).collect::<Vec<_>>() {
            self.real_at(preheader, value);
        }
        let mut first_values = Vec::new();
        for &(name, slot, kind) in &plan.changing {
            if let Some(fields) = self.exits[preheader].fields(name).cloned() {
                let value = self.value_in(&fields, slot.offset, kind);
                first_values.push((name, slot, self.real_at(preheader, value)));
            }
        }
        let mut entry =
            LoopEntry { flow: Flow { checkpoint: None, ..self.exits[preheader].clone() }, phis: Vec::new() };
        for (name, slot, first) in first_values {
            if entry.flow.fields(name).is_some() {
                let phi = self.add_phi(header, self.graph.kind(first), Stamp::Any, &[first]);
                let slots = &mut entry.flow.fields_mut(name).slots;
                slots.retain(|other| other.offset != slot.offset);
                slots.push(Slot { value: phi, ..slot });
                entry.phis.push((name, slot.offset, phi));
            }
        }
        entry
    }

    /// Gives the header's phis their later values. False if the loop does more than was known, and must be walked
    /// again.
    pub(super) fn close_loop(&mut self, id: Loop, entry: LoopEntry) -> bool {
        let header = self.cfg.loops[id].header;
        self.graph[header].phis.clone().into_iter().for_each(|phi| self.keep_phi(header, phi));
        let latches = self.graph[header].preds[1..].to_vec();
        for &latch in &latches {
            for &(name, offset, phi) in &entry.phis {
                let slot = self.exits[latch].fields(name).and_then(|fields| fields.slot(offset));
                let value = self.real_at(latch, slot.map_or(phi, |slot| slot.value));
                self.graph.push_input(phi, value);
            }
        }
        let mut plan = std::mem::take(&mut self.plans[id]);
        let known = (plan.escaping.len(), plan.changing.len());
        for &(name, _) in &entry.flow.objects {
            let Some(before) = entry.flow.fields(name) else { continue };
            for &latch in &latches {
                self.learn_from_trip(&mut plan, name, before, &self.exits[latch]);
            }
        }
        let is_settled = known == (plan.escaping.len(), plan.changing.len());
        self.plans[id] = plan;
        is_settled
    }

    /// Adds to the plan what a trip that ends with `at_latch` has done to an object.
    fn learn_from_trip(&self, plan: &mut LoopPlan, name: Node, before: &Fields, at_latch: &Flow) {
        let Some(after) = at_latch.fields(name).filter(|after| after.locks == before.locks) else {
            return plan.escaping.push(name);
        };
        for slot in &after.slots {
            let planned = || plan.changing.iter().filter(|change| change.0 == name).map(|change| &change.1);
            let clashes = |other: &Slot| self.overlap(slot, other) && !self.is_same_place(slot, other);
            if before.slots.iter().chain(planned()).any(clashes) {
                plan.escaping.push(name);
                continue;
            }
            let old = before.slot(slot.offset).map(|old| self.resolve(old.value));
            let is_planned = planned().any(|other| other.offset == slot.offset);
            if old != Some(self.resolve(slot.value)) && !is_planned {
                plan.changing.push((name, *slot, self.graph.kind(slot.value)));
            }
        }
    }
}
