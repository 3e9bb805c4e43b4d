//! `==` and the identity hash of objects that may be values.

use crate::interface::Leaf;
use layout::flat::hash;
use layout::{ClassId, header};
use smallvec::SmallVec;

use super::checks::RARELY;
use super::invoke::Exits;
use super::{Builder, Step, Stop, finished};
use crate::emit::Test;
use crate::interface::TypeProfile;
use crate::ir::*;

/// How deep `==` compares nested values in line.
const NESTED_COMPARISONS: u32 = 2;
/// How many value classes one `==` tests for.
const MOST_CLASSES: usize = 2;

impl Builder<'_> {
    /// Whether an object that is cast to not null is a value object.
    pub fn value_test(&mut self, object: Node) -> Test {
        // The rest of the status word changes, but this bit does not.
        let status = self.load_fixed(Access::I32, object, header::STATUS_OFFSET);
        Test::is_true(self.binary_with(BinaryOp::And, status, header::VALUE_BIT.into()))
    }

    pub(super) fn may_both_be_values(&self, a: Node, b: Node) -> bool {
        [a, b].into_iter().all(|object| object != Node::NULL && self.cx.may_be_value(self.known(object).object()))
    }

    /// The paths of the current instruction's `a == b`, each with 1 or 0. `equal` is how often it holds.
    pub(super) fn compare_paths(&mut self, a: Node, b: Node, equal: f32) -> Step<Exits> {
        self.prepare_escape();
        self.comparison_paths([a, b], equal, NESTED_COMPARISONS)
    }

    fn comparison_paths(&mut self, objects: [Node; 2], equal: f32, depth: u32) -> Step<Exits> {
        let mut exits = Vec::new();
        let last = self.compare_objects(objects, equal, depth, &mut exits);
        finished(last.map(|same| exits.push((self.suspend(), same))))?;
        Ok(exits)
    }

    /// Adds the ways that are decided early to `exits`, and gives the outcome of the one that is left.
    fn compare_objects(&mut self, [a, b]: [Node; 2], equal: f32, depth: u32, exits: &mut Exits) -> Step<Node> {
        let exact_class = |object| self.known(object).object().exact_class();
        let known = exact_class(a).or(exact_class(b)).filter(|_| depth > 0);
        let profile = self.profile_of(a).filter(|_| depth == NESTED_COMPARISONS && known.is_none());
        let seen = profile.iter().flat_map(|profile| &profile.classes).map(|&(class, _)| class);
        let seen_values = seen.filter(|&class| self.cx.is_value_class(class));
        let classes: SmallVec<[ClassId; 2]> = known.into_iter().chain(seen_values).take(MOST_CLASSES).collect();
        if known.is_none() {
            let identical = if classes.is_empty() { equal } else { equal / 2.0 };
            self.exit_if(Test(Cond::Eq, a, b), identical, Node::ONE, exits)?;
        }
        let both_null = if known.is_some() { self.truth(Test::is_null(b)) } else { Node::ZERO };
        if profile.as_ref().is_some_and(TypeProfile::is_never_null) && self.may_speculate(Reason::NullProfile) {
            self.guard(Test::is_null(a).negated(), Reason::NullProfile)?;
        }
        self.exit_if(Test::is_null(a), 0.05, both_null, exits)?;
        let a = self.cast_non_null(a);
        if known.is_none() {
            let is_value = self.value_test(a);
            if classes.is_empty() && self.may_speculate(Reason::ValueObject) {
                self.guard(is_value.negated(), Reason::ValueObject)?;
                return Ok(Node::ZERO);
            }
            self.exit_if(is_value.negated(), if classes.is_empty() { 0.9 } else { 0.3 }, Node::ZERO, exits)?;
        }
        self.exit_if(Test::is_null(b), RARELY, Node::ZERO, exits)?;
        let b = self.cast_non_null(b);
        let hubs_differ = Test(Cond::Ne, self.hub_of(a), self.hub_of(b));
        self.exit_if(hubs_differ, 0.1, Node::ZERO, exits)?;
        if let Some(class) = known {
            return self.compare_parts([a, b], class, depth);
        }
        // A full profile may have had no room for boxes, and the parts of a value have none.
        let is_in_doubt = profile.is_none_or(|profile| profile.others > 0);
        let boxes = self.usual_keys().into_iter().filter(|class| is_in_doubt && !classes.contains(class));
        for class in classes.iter().copied().chain(boxes) {
            let test = self.class_test(a, class);
            let [matched, other] = self.split(test, 0.95);
            self.run_arm(matched, exits, |builder| builder.compare_parts([a, b], class, depth))?;
            self.resume(other.ok_or(Stop::Ended)?);
        }
        let leaf = self.env.leaf(Leaf::Substitutable);
        let same = self.call_leaf(leaf, Alias::IMMUTABLE, Kind::Int, &[a, b]);
        self.graph.set_stamp(same, Stamp::BOOLEAN);
        Ok(same)
    }

    /// 1 if two objects of this value class are `==`, else 0.
    fn compare_parts(&mut self, objects: [Node; 2], class: ClassId, depth: u32) -> Step<Node> {
        let shape = self.cx.value_shape(class);
        let [first, second] = objects.map(|object| self.read_parts(object, &shape, Order::Plain));
        let (mut difference, mut references) = (Node::NO_INDEX, Vec::new());
        for ((&(_, access), x), y) in shape.slots.iter().zip(first).zip(second) {
            if access == Access::Reference {
                references.push([x, y]);
                continue;
            }
            let [x, y] = [x, y].map(|part| self.bits_of(part, access, access.kind().as_integer()));
            let bits = self.binary(BinaryOp::Xor, x, y);
            let word = if access.kind().bits() == 32 { Access::I32 } else { Access::I64 };
            let bits = self.bits_of(bits, word, Kind::Long);
            difference = self.binary(BinaryOp::Or, bits, difference);
        }
        let mut same = self.truth(Test(Cond::Eq, difference, Node::NO_INDEX));
        for [x, y] in references {
            let equal = if self.may_both_be_values(x, y) {
                let exits = self.comparison_paths([x, y], 0.5, depth - 1)?;
                self.merge_exits(exits)?
            } else {
                self.truth(Test(Cond::Eq, x, y))
            };
            same = self.binary(BinaryOp::And, equal, same);
        }
        Ok(same)
    }

    /// The object's class, if that is known, and is a value class that holds only primitives.
    pub fn class_hashed_in_line(&self, object: Node) -> Option<ClassId> {
        let stamp = self.known(object).object();
        let class = stamp.class.filter(|&class| stamp.exact && self.cx.is_value_class(class))?;
        self.cx.value_shape(class).slots.iter().all(|slot| slot.1 != Access::Reference).then_some(class)
    }

    /// The identity hash of an object of such a class, which has been tested for null.
    pub fn value_hash(&mut self, object: Node, class: ClassId) -> Node {
        let shape = self.cx.value_shape(class);
        let mut state = self.graph.long(hash::step(0, class.get().into()) as i64);
        for (&(_, access), part) in shape.slots.iter().zip(self.read_parts(object, &shape, Order::Plain)) {
            let turned = self.binary_with(BinaryOp::RotateLeft, state, hash::ROTATION.into());
            let word = self.bits_of(part, access, Kind::Long);
            let mixed = self.binary(BinaryOp::Xor, turned, word);
            state = self.binary_with(BinaryOp::Mul, mixed, hash::MULTIPLIER as i64);
        }
        let top = self.binary_with(BinaryOp::UShr, state, (64 - header::HASH_BITS).into());
        let top = self.convert(top, Kind::Int);
        let stored = self.binary_with(BinaryOp::Or, top, 1 << (header::HASH_BITS - 1));
        let spread = self.binary_with(BinaryOp::Mul, stored, header::HASH_SPREAD.into());
        self.binary_with(BinaryOp::And, spread, i32::MAX.into())
    }
}
