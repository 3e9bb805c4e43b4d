//! What passed guards and taken branches say about values. A fact holds in the blocks that its own block dominates.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::HashMap;

use super::conditions::Outcomes;
use super::{Emitter, SEARCH_LIMIT, Test};
use crate::ir::{Block, Cond, Kind, Node, Op, Stamp};

/// Where a fact was learnt: at a guard or anchor, or else on entering the block.
#[derive(Clone, Copy)]
pub(super) struct Source {
    block: Block,
    guard: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct FactId(u32);
entity_impl!(FactId);

#[derive(Clone, Copy)]
struct Fact {
    source: Source,
    /// All that is known from here on.
    stamp: Stamp,
    /// The value, with the casts that it had when the fact was learnt.
    subject: Node,
    /// The fact that held before.
    basis: Option<FactId>,
    /// The previous fact about the value, in any block.
    older: PackedOption<FactId>,
}

#[derive(Clone, Copy)]
struct Relation {
    source: Source,
    outcomes: Outcomes,
    older: Option<u32>,
}

#[derive(Default)]
pub(super) struct Facts {
    stamps: PrimaryMap<FactId, Fact>,
    newest: SecondaryMap<Node, PackedOption<FactId>>,
    relations: Vec<Relation>,
    newest_relation: HashMap<(Node, Node), u32>,
    /// The anchor that stands for entering each block, once there is one.
    anchors: SecondaryMap<Block, Node>,
}

impl Emitter<'_> {
    fn fact(&self, value: Node, block: Block) -> Option<FactId> {
        let stamps = &self.facts.stamps;
        std::iter::successors(self.facts.newest[self.graph.uncast(value)].expand(), |&id| stamps[id].older.expand())
            .take(4 * SEARCH_LIMIT)
            .find(|&id| self.dominators.dominates(stamps[id].source.block, block))
    }

    /// All that is known of `value` here. What relies on more than its own stamp must use its
    /// [`witness`](Self::witness).
    pub fn known(&self, value: Node) -> Stamp {
        self.known_in(value, self.block)
    }

    pub fn known_in(&self, value: Node, block: Block) -> Stamp {
        let own = self.graph.stamp(value);
        self.fact(value, block).map_or(own, |id| self.cx.both(self.facts.stamps[id].stamp, own))
    }

    /// `value`, cast to all that is known of it here.
    pub fn witness(&mut self, value: Node) -> Node {
        let Some(id) = self.fact(value, self.block) else { return value };
        let (own, known) = (self.graph.stamp(value), self.facts.stamps[id].stamp);
        if self.cx.implies(own, known) {
            return value;
        }
        // The casts that the fact started from may say less than those of `value`.
        let start = (!self.cx.implies(known, own)).then_some(value);
        self.cast_by(id, start)
    }

    fn cast_by(&mut self, id: FactId, start: Option<Node>) -> Node {
        let Fact { source, stamp, subject, basis, .. } = self.facts.stamps[id];
        let subject = start.unwrap_or(subject);
        let input = match basis {
            Some(basis) if !self.cx.implies(self.graph.stamp(subject), self.facts.stamps[basis].stamp) => {
                self.cast_by(basis, Some(subject))
            }
            _ => subject,
        };
        let anchor = self.anchor(source);
        self.cast(input, anchor, stamp)
    }

    pub(super) fn anchor(&mut self, Source { block, guard }: Source) -> Node {
        if guard != Node::NONE {
            return guard;
        }
        if self.facts.anchors[block] == Node::NONE {
            let anchor = self.graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]);
            self.graph.set_block(anchor, block);
            self.graph[block].nodes.insert(0, anchor);
            self.facts.anchors[block] = anchor;
        }
        self.facts.anchors[block]
    }

    /// `value`, as it is once `anchor` has been passed.
    pub fn cast(&mut self, value: Node, anchor: Node, stamp: Stamp) -> Node {
        self.stamped(Op::Cast, self.graph.kind(value), stamp, &[value, anchor])
    }

    /// `value`, which is known to have `stamp` at this place.
    pub fn cast_here(&mut self, value: Node, stamp: Stamp) -> Node {
        if self.graph.kind(value) == Kind::Ref && self.cx.implies(self.graph.stamp(value), stamp) {
            return value;
        }
        let anchor = self.effect(Op::Anchor, &[]);
        self.cast(value, anchor, stamp)
    }

    pub(super) fn fold_cast(&mut self, value: Node, anchor: Node, stamp: Stamp) -> Option<Node> {
        if self.graph.kind(value) != Kind::Ref {
            // An index's cast ties the access to the bounds check, whatever the stamps.
            return (anchor == Node::NONE).then_some(value);
        }
        if value == Node::NULL || self.cx.implies(self.graph.stamp(value), stamp) {
            return Some(value);
        }
        if anchor != Node::NONE {
            return None;
        }
        let witness = self.witness(value);
        Some(self.cast_here(witness, stamp))
    }

    /// Records that `value` has `stamp` after `guard`, or in the current block if that is `NONE`.
    pub fn learn(&mut self, value: Node, stamp: Stamp, guard: Node) {
        let (root, basis) = (self.graph.uncast(value), self.fact(value, self.block));
        let own = self.graph.stamp(value);
        let known = basis.map_or(own, |id| self.cx.both(self.facts.stamps[id].stamp, own));
        if self.graph.op(root).is_floating() || self.cx.implies(known, stamp) {
            return;
        }
        let source = Source { block: self.block, guard };
        let fact =
            Fact { source, stamp: self.cx.both(known, stamp), subject: value, basis, older: self.facts.newest[root] };
        self.facts.newest[root] = self.facts.stamps.push(fact).into();
    }

    /// How `x` is known to compare with `y`, and since when.
    pub(super) fn relation(&self, x: Node, y: Node) -> Option<(Outcomes, Source)> {
        let (x, y) = (self.graph.uncast(x), self.graph.uncast(y));
        let relations = &self.facts.relations;
        let newest = self.facts.newest_relation.get(&(x.min(y), x.max(y))).copied();
        let found = std::iter::successors(newest, |&index| relations[index as usize].older)
            .take(2 * SEARCH_LIMIT)
            .map(|index| relations[index as usize])
            .find(|relation| self.is_past(relation.source.block))?;
        Some((if x <= y { found.outcomes } else { found.outcomes.swapped() }, found.source))
    }

    /// Records that a test holds after `guard`, or in the current block if that is `NONE`.
    pub fn assume(&mut self, test @ Test(cond, x, y): Test, guard: Node) {
        self.relate(test, guard);
        match (self.graph.kind(x), self.graph.op(x), cond) {
            (Kind::Ref, _, Cond::Ne) if y == Node::NULL => self.learn(x, Stamp::NON_NULL, guard),
            (Kind::Ref, _, Cond::Eq) if self.graph.as_object(y).is_some() => self.learn(x, self.graph.stamp(y), guard),
            (_, Op::HubOf, Cond::Eq) => {
                if let Some(hub) = self.as_hub(y) {
                    self.learn(self.graph.input(x, 0), Stamp::exactly(hub), guard);
                }
            }
            (_, Op::IsSubtype, Cond::Ne) if y == Node::ZERO => {
                let (hub, class) = (self.graph.input(x, 0), self.graph.input(x, 1));
                if let (Op::HubOf, Some(class)) = (self.graph.op(hub), self.as_hub(class)) {
                    self.learn(self.graph.input(hub, 0), Stamp::Object(self.cx.instance_of(class)), guard);
                }
            }
            (Kind::Int | Kind::Long, ..) => {
                self.narrow_range(cond, x, y, guard);
                self.narrow_range(cond.swapped(), y, x, guard);
            }
            _ => {}
        }
    }

    fn relate(&mut self, Test(cond, x, y): Test, guard: Node) {
        let mut source = Source { block: self.block, guard };
        let mut outcomes = Outcomes::of(cond);
        if let Some((earlier, _)) = self.relation(x, y)
            && earlier.and(outcomes) != outcomes
        {
            // It takes both tests to know this much, and the guard alone may move above the other.
            outcomes = earlier.and(outcomes);
            if guard != Node::NONE {
                source.guard = self.effect(Op::Anchor, &[]);
            }
        }
        let (x, y) = (self.graph.uncast(x), self.graph.uncast(y));
        let older = self.facts.newest_relation.insert((x.min(y), x.max(y)), self.facts.relations.len() as u32);
        self.facts.relations.push(Relation {
            source,
            outcomes: if x <= y { outcomes } else { outcomes.swapped() },
            older,
        });
    }

    fn narrow_range(&mut self, cond: Cond, x: Node, y: Node, guard: Node) {
        if self.graph.op(x).is_floating() {
            return;
        }
        let kind = self.graph.kind(x);
        let ((min, max), (low, high)) = (self.known(x).range(kind), self.graph.range(y));
        let (min, max) = match cond {
            Cond::Eq => (low, high),
            Cond::Ne if low == high && low == min => (min.saturating_add(1), max),
            Cond::Ne if low == high && low == max => (min, max.saturating_sub(1)),
            Cond::Lt => (min, high.saturating_sub(1)),
            Cond::Le => (min, high),
            Cond::Gt => (low.saturating_add(1), max),
            Cond::Ge => (low, max),
            Cond::Below if low >= 0 => (0, high - 1),
            Cond::BelowEq if low >= 0 => (0, high),
            Cond::Above if min >= 0 => (low.max(0).saturating_add(1), max),
            _ => return,
        };
        if min <= max && (min, max) != kind.limits() {
            self.learn(x, Stamp::Range(min, max), guard);
        }
    }
}
