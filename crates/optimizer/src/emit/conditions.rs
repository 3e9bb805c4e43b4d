//! Comparisons: their simplest form, and whether their outcome is known.

use std::cmp::Ordering;

use layout::ClassId;

use super::{Emitter, constants};
use crate::ir::{BinaryOp, Cond, Graph, Kind, Node, Op, Stamp, UnaryOp};

/// A comparison of two values of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test(pub Cond, pub Node, pub Node);

impl Test {
    const TRUE: Self = Self(Cond::Eq, Node::ZERO, Node::ZERO);

    pub fn is_null(object: Node) -> Self {
        Self(Cond::Eq, object, Node::NULL)
    }

    pub fn is_true(int: Node) -> Self {
        Self(Cond::Ne, int, Node::ZERO)
    }

    /// The test of a guard, a branch or a selection that has this condition.
    pub fn made_by(graph: &Graph, cond: Cond, node: Node) -> Self {
        Self(cond, graph.input(node, 0), graph.input(node, 1))
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        Self(self.0.swapped(), self.2, self.1)
    }

    pub fn negated(self) -> Self {
        Self(self.0.negated(), self.1, self.2)
    }

    /// The test itself, or else its negation.
    fn holding(self, holds: bool) -> Self {
        if holds { self } else { self.negated() }
    }
}

/// What is known of a test that has to hold.
pub enum Verdict {
    /// It holds, from this anchor on; `NONE` if it holds wherever its operands are available.
    Holds(Node),
    Fails,
    /// The same test in its simplest form.
    Open(Test),
}

/// A set of the ways in which two values can be ordered. For floating point, the two mixed ones mean "unordered".
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Outcomes(u8);

const EQUAL: u8 = 1;
/// Less, whether signed or not.
const LESS: u8 = 2;
/// Less if signed, and greater if not.
const LESS_ABOVE: u8 = 4;
const GREATER_BELOW: u8 = 8;
const GREATER: u8 = 16;

impl Outcomes {
    pub const ALL: Self = Self(31);

    pub fn of(cond: Cond) -> Self {
        Self(match cond {
            Cond::Eq => EQUAL,
            Cond::Lt => LESS | LESS_ABOVE,
            Cond::Gt => GREATER | GREATER_BELOW,
            Cond::Below => LESS | GREATER_BELOW,
            Cond::Above => GREATER | LESS_ABOVE,
            Cond::FLt => LESS,
            Cond::FGt => GREATER,
            Cond::FLe => LESS | EQUAL,
            Cond::FGe => GREATER | EQUAL,
            _ => Self::ALL.0 ^ Self::of(cond.negated()).0,
        })
    }

    fn of_ranges((x_min, x_max): (i64, i64), (y_min, y_max): (i64, i64)) -> Self {
        // Whether one may be less than the other and have the same sign.
        let less = |min: i64, max: i64, other_min: i64, other_max: i64| {
            let as_naturals = max >= 0 && min.max(0) < other_max;
            let as_negatives = other_min < 0 && min < other_max.min(-1);
            as_naturals || as_negatives
        };
        let possible = [
            (EQUAL, x_min <= y_max && y_min <= x_max),
            (LESS, less(x_min, x_max, y_min, y_max)),
            (GREATER, less(y_min, y_max, x_min, x_max)),
            (LESS_ABOVE, x_min < 0 && y_max >= 0),
            (GREATER_BELOW, y_min < 0 && x_max >= 0),
        ];
        Self(possible.into_iter().map(|(outcome, is_possible)| outcome * u8::from(is_possible)).sum())
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn swapped(self) -> Self {
        // The four other outcomes are numbered so that reversing their bits mirrors them.
        let mirrored = (self.0 >> 1).reverse_bits() >> 3;
        Self(self.0 & EQUAL | mirrored)
    }

    fn decide(self, cond: Cond) -> Option<bool> {
        match self.and(Self::of(cond)) {
            common if common == self => Some(true),
            Self(0) => Some(false),
            _ => None,
        }
    }
}

/// Whether the condition holds of two integers, if their ranges tell.
pub fn decide_by_ranges(cond: Cond, x: (i64, i64), y: (i64, i64)) -> Option<bool> {
    Outcomes::of_ranges(x, y).decide(cond)
}

impl Emitter<'_> {
    pub fn simplify_test(&mut self, mut test: Test) -> Test {
        while let Some(simpler) = self.simpler_test(test) {
            test = simpler;
        }
        test
    }

    fn simpler_test(&mut self, Test(cond, x, y): Test) -> Option<Test> {
        if self.graph.op(x).is_floating() {
            return (!self.graph.op(y).is_floating()).then_some(Test(cond.swapped(), y, x));
        }
        let is_equality = matches!(cond, Cond::Eq | Cond::Ne);
        if y == Node::NULL
            && !self.graph.stamp(x).object().non_null
            && let Some(present) = self.presence(x)
        {
            return Some(Test(cond, present, Node::ZERO));
        }
        if let Some(int) = self.as_widened(x) {
            let small = self.graph.as_constant(y).and_then(|constant| i32::try_from(constant).ok());
            return Some(Test(cond, int, self.as_widened(y).or_else(|| small.map(|small| self.graph.int(small)))?));
        }
        if let Some(unsigned) = self.as_unsigned_test(Test(cond, x, y)) {
            return Some(unsigned);
        }
        if is_equality && let Some(hubs) = self.as_mirror_comparison(x, y) {
            return Some(Test(cond, hubs.0, hubs.1));
        }
        let constant = self.graph.as_constant(y).filter(|_| self.graph.kind(y).is_integer())?;
        let holds = |value: i64| decide_by_ranges(cond, (value, value), (constant, constant)) == Some(true);
        match (self.graph.op(x), self.graph.inputs(x)) {
            (Op::Compare(unordered), &[a, b]) => Some(self.test_of_comparison(unordered, a, b, [-1, 0, 1].map(holds))),
            (Op::Select(inner), &[a, b, then, otherwise]) => {
                let if_true = holds(self.graph.as_constant(then)?);
                let if_false = holds(self.graph.as_constant(otherwise)?);
                let test = if if_true == if_false { Test::TRUE } else { Test(inner, a, b) };
                Some(test.holding(if_true))
            }
            _ if !is_equality => None,
            _ if constant == 1 && self.graph.stamp(x) == Stamp::BOOLEAN => {
                Some(Test(cond.negated(), x, self.graph.constant(self.graph.kind(x), 0)))
            }
            _ if constant != 0 => None,
            (Op::Binary(BinaryOp::Sub | BinaryOp::Xor), &[a, b]) => Some(Test(cond, a, b)),
            (Op::Unary(UnaryOp::Neg), &[a]) => Some(Test(cond, a, y)),
            (Op::Binary(BinaryOp::Rem), &[a, divisor]) => {
                let divisor = self.graph.as_constant(divisor).filter(|&by| by > 0 && by & (by - 1) == 0)?;
                Some(Test(cond, self.binary_with(BinaryOp::And, a, divisor - 1), y))
            }
            _ => None,
        }
    }

    /// The library compares without sign by adding the least value to both sides.
    fn as_unsigned_test(&self, Test(cond, x, y): Test) -> Option<Test> {
        let (a, a_bias) = self.as_binary_with(x, BinaryOp::Add)?;
        let (b, b_bias) = self.as_binary_with(y, BinaryOp::Add)?;
        let unsigned = match cond {
            Cond::Lt => Cond::Below,
            Cond::Le => Cond::BelowEq,
            Cond::Gt => Cond::Above,
            Cond::Ge => Cond::AboveEq,
            Cond::Eq | Cond::Ne => cond,
            _ => return None,
        };
        let kind = self.graph.kind(x);
        let least = kind.limits().0;
        (kind.is_integer() && a_bias == least && b_bias == least).then_some(Test(unsigned, a, b))
    }

    /// The test of `a` and `b` that holds for just these results of their three-way comparison.
    fn test_of_comparison(&self, unordered: i8, a: Node, b: Node, [less, equal, greater]: [bool; 3]) -> Test {
        let (is_less, is_greater) = match unordered {
            _ if !self.graph.kind(a).is_floating() => (Cond::Lt, Cond::Gt),
            ..0 => (Cond::FNotGe, Cond::FGt),
            _ => (Cond::FLt, Cond::FNotLe),
        };
        match (less == equal, greater == equal) {
            (true, true) => Test::TRUE.holding(equal),
            (false, true) => Test(is_less, a, b).holding(less),
            (true, false) => Test(is_greater, a, b).holding(greater),
            (false, false) => Test(Cond::Eq, a, b).holding(equal),
        }
    }

    /// The outcomes that the operands' stamps leave possible.
    fn possible(&self, x: Node, y: Node, stamp: impl Fn(Node) -> Stamp) -> Outcomes {
        let kind = self.graph.kind(x);
        let (x_root, y_root) = (self.graph.uncast(x), self.graph.uncast(y));
        let are_unequal = match kind {
            Kind::Float | Kind::Double => {
                let value = |node| self.graph.as_constant(node).map(|bits| constants::to_float(kind, bits));
                return value(x).zip(value(y)).map_or(Outcomes::ALL, |(x, y)| match x.partial_cmp(&y) {
                    Some(Ordering::Less) => Outcomes(LESS),
                    Some(Ordering::Equal) => Outcomes(EQUAL),
                    Some(Ordering::Greater) => Outcomes(GREATER),
                    None => Outcomes(LESS_ABOVE),
                });
            }
            _ if x_root == y_root => return Outcomes(EQUAL),
            Kind::Ref if y_root == Node::NULL => stamp(x).object().non_null,
            Kind::Ref if x_root == Node::NULL => stamp(y).object().non_null,
            Kind::Ref => self.are_distinct(x_root, y_root) || self.are_unrelated(stamp(x), stamp(y)),
            Kind::Long if self.graph.op(x) == Op::HubOf => {
                let classes = stamp(self.graph.input(x, 0)).object().class.zip(self.as_hub(y));
                classes.is_some_and(|(class, hub)| !self.cx.env.is_subtype(hub, class))
            }
            Kind::Int | Kind::Long => return Outcomes::of_ranges(stamp(x).range(kind), stamp(y).range(kind)),
            _ => false,
        };
        if are_unequal { Outcomes::of(Cond::Ne) } else { Outcomes::ALL }
    }

    /// Whether no object, nor null, has both stamps.
    fn are_unrelated(&self, a: Stamp, b: Stamp) -> bool {
        let (a, b) = (a.object(), b.object());
        let excludes = |stamp, class: Option<ClassId>| {
            class.is_some_and(|class| self.cx.is_instance(stamp, self.cx.env.class(class).type_id) == Some(false))
        };
        (a.non_null || b.non_null) && (excludes(a, b.class) || excludes(b, a.class))
    }

    /// The outcome of a test in its simplest form, if it is known here.
    pub fn decide(&self, Test(cond, x, y): Test) -> Option<bool> {
        let related = self.relation(x, y).map_or(Outcomes::ALL, |(outcomes, _)| outcomes);
        let outcome = self.possible(x, y, |node| self.known(node)).and(related).decide(cond);
        if outcome.is_some() {
            outcome
        } else if cond == Cond::Below && self.is_index_by_form(x, y) {
            Some(true)
        } else if matches!(cond, Cond::Eq | Cond::Ne) && self.is_never(x, y) {
            Some(cond == Cond::Ne)
        } else {
            None
        }
    }

    /// Whether `bits` are those of a result of arithmetic, and `constant` those of a signalling NaN, which that never
    /// is.
    fn is_never(&self, bits: Node, constant: Node) -> bool {
        use BinaryOp::{Add, Div, Mul, Sub};
        let Some((number, constant)) = self.as_unary(bits, UnaryOp::Reinterpret).zip(self.graph.as_constant(constant))
        else {
            return false;
        };
        let is_signalling = match self.graph.kind(number) {
            Kind::Float => f32::from_bits(constant as u32).is_nan() && constant & 1 << 22 == 0,
            Kind::Double => f64::from_bits(constant as u64).is_nan() && constant & 1 << 51 == 0,
            _ => false,
        };
        is_signalling && matches!(self.graph.op(number), Op::Binary(Add | Sub | Mul | Div) | Op::Fma)
    }

    /// Whether the index is in bounds by the way that it is computed from the length.
    fn is_index_by_form(&self, index: Node, length: Node) -> bool {
        let is_length = |node| self.graph.uncast(node) == self.graph.uncast(length);
        let is_last = |node| self.as_binary_with(node, BinaryOp::Add).is_some_and(|(n, k)| k == -1 && is_length(n));
        let least = |node| self.known(node).range(self.graph.kind(node)).0;
        match (self.graph.op(index), self.graph.inputs(index)) {
            (Op::Binary(BinaryOp::And), &[a, b]) => (is_last(a) || is_last(b)) && least(length) > 0,
            (Op::Binary(BinaryOp::Rem), &[a, b]) => is_length(b) && least(a) >= 0 && least(length) >= 0,
            _ => is_last(index) && least(length) > 0,
        }
    }

    /// Judges a test that a guard would make.
    pub fn judge(&mut self, test: Test) -> Verdict {
        let test @ Test(cond, x, y) = self.simplify_test(test);
        let by_stamps = self.possible(x, y, |node| self.graph.stamp(node));
        if by_stamps.decide(cond) == Some(true) {
            return Verdict::Holds(Node::NONE);
        }
        if let Some((outcomes, source)) = self.relation(x, y)
            && by_stamps.and(outcomes).decide(cond) == Some(true)
        {
            return Verdict::Holds(self.anchor(source));
        }
        match self.decide(test) {
            Some(true) => Verdict::Holds(self.effect(Op::Anchor, &[])),
            Some(false) => Verdict::Fails,
            None => Verdict::Open(test),
        }
    }
}
