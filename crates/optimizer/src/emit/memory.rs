//! The values that changeable memory is known to hold at one point, so that loads need not be repeated.

use smallvec::SmallVec;

use super::Emitter;
use crate::ir::{Access, Alias, Kind, Mem, Node, Op, Order, Stamp};

/// Older knowledge is dropped, which bounds both the cost of a merge and the registers that it ties up.
const CAPACITY: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Location {
    base: Node,
    index: Node,
    offset: i32,
    shift: u8,
    access: Access,
}

#[derive(Clone, Copy)]
struct Entry {
    location: Location,
    alias: Alias,
    value: Node,
}

#[derive(Clone, Default)]
pub struct KnownMemory(Vec<Entry>);

impl KnownMemory {
    fn get(&self, location: Location) -> Option<Node> {
        self.0.iter().rev().find(|entry| entry.location == location).map(|entry| entry.value)
    }

    fn insert(&mut self, location: Location, alias: Alias, value: Node) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push(Entry { location, alias, value });
    }

    pub fn forget(&mut self, written: Alias) {
        if written != Alias::IMMUTABLE {
            self.0.retain(|entry| !entry.alias.is_changed_by(written));
        }
    }
}

impl Emitter<'_> {
    fn location(&self, mem: Mem, base: Node, index: Node) -> Location {
        let (base, access) = (self.graph.uncast(base), mem.access);
        match self.constant_offset(mem, index).and_then(|offset| i32::try_from(offset).ok()) {
            Some(offset) => Location { base, index: Node::NO_INDEX, offset, shift: 0, access },
            None => Location { base, index: self.graph.uncast(index), offset: mem.offset, shift: mem.shift, access },
        }
    }

    /// For two locations of one alias class.
    fn are_apart(&self, a: Location, b: Location) -> bool {
        let split = |index| self.as_binary_with(index, crate::ir::BinaryOp::Add).unwrap_or((index, 0));
        let ((a_index, a_step), (b_index, b_step)) = (split(a.index), split(b.index));
        let is_comparable = a.access == b.access && a.shift == b.shift && a_index == b_index;
        // If both the offsets and the steps differ, they might cancel out.
        let differ_in_one_way = (a.offset == b.offset) != (a_step == b_step);
        self.are_distinct(a.base, b.base) || is_comparable && differ_in_one_way
    }

    /// Whether an access is of a whole field or element, so that it overlaps another wholly or not at all.
    fn is_tracked(&self, mem: Mem, index: Node) -> bool {
        let is_whole = match mem.alias {
            Alias::ANY | Alias::NATIVE => false,
            alias if alias.is_element() => alias == Alias::element(mem.access) && self.is_element_index(index),
            _ => true,
        };
        let spans_elements = index != Node::NO_INDEX && mem.access.kind().vector_bytes() > 1 << mem.shift;
        is_whole && mem.is_plain() && !spans_elements
    }

    /// `Unsafe` gives byte offsets, as longs.
    fn is_element_index(&self, index: Node) -> bool {
        self.graph.kind(index) == Kind::Int
    }

    /// The result of a load. `original` is the node to put back if the load must stay.
    pub fn load(
        &mut self,
        memory: &mut KnownMemory,
        (mem, kind, stamp): (Mem, Kind, Stamp),
        [base, index]: [Node; 2],
        original: Option<Node>,
    ) -> Node {
        let location = self.is_tracked(mem, index).then(|| self.location(mem, base, index));
        if let Some(value) = location.and_then(|location| memory.get(location)) {
            let value = self.narrow(mem.access, self.graph.resolve(value));
            return if kind == Kind::Ref && value != Node::NULL { self.cast_here(value, stamp) } else { value };
        }
        if mem.alias == Alias::IMMUTABLE {
            return self.simplest(Op::Load(mem), kind, stamp, &[base, index], original);
        }
        if mem.order != Order::Volatile
            && let Some(value) = self.fold_load(mem, base, index)
        {
            return value;
        }
        let stamp = self.cx.both(stamp, mem.access.stamp());
        let node = original.unwrap_or_else(|| self.graph.add(Op::Load(mem), kind, stamp, &[base, index]));
        self.graph.set_stamp(node, stamp);
        self.graph.append(self.block, node);
        memory.forget(self.graph.writes(node));
        if let Some(location) = location {
            memory.insert(location, mem.alias, node);
        }
        node
    }

    /// Takes note of a store. The result is false if the place already holds the value.
    pub fn note_store(&self, memory: &mut KnownMemory, mem: Mem, [base, index, value]: [Node; 3]) -> bool {
        if !self.is_tracked(mem, index) {
            memory.forget(if mem.order == Order::Volatile { Alias::ANY } else { mem.alias });
            return true;
        }
        let location = self.location(mem, base, index);
        if memory.get(location) == Some(value) {
            return false;
        }
        memory.0.retain(|entry| {
            entry.location != location && (entry.alias != mem.alias || self.are_apart(entry.location, location))
        });
        memory.insert(location, mem.alias, value);
        true
    }

    /// What is known at the start of the current block, given what its predecessors knew. With `make_phis`, a place
    /// whose values differ is known too.
    pub fn merge_memory(&mut self, incoming: &[&KnownMemory], make_phis: bool) -> KnownMemory {
        let mut merged = KnownMemory::default();
        for entry in &incoming[0].0 {
            let values: SmallVec<[Node; 4]> = incoming.iter().map_while(|memory| memory.get(entry.location)).collect();
            if values.len() == incoming.len() && (make_phis || values.iter().all(|&value| value == entry.value)) {
                merged.0.push(Entry { value: self.merge_values(&values), ..*entry });
            }
        }
        merged
    }
}
