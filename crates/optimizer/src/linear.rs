//! Integers as sums of multiples, in the wrapping arithmetic of their kind.

use smallvec::SmallVec;

use crate::emit::Emitter;
use crate::ir::{BinaryOp, Graph, Kind, Node, Op, UnaryOp};

/// How many operations one sum looks through.
const BUDGET: usize = 24;

/// Leaves room in a 32-bit displacement, even for an index of 8-byte elements.
const MAX_DISPLACEMENT: i64 = 1 << 27;

pub fn is_displacement(offset: i64) -> bool {
    (-MAX_DISPLACEMENT..MAX_DISPLACEMENT).contains(&offset)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linear {
    pub kind: Kind,
    /// Values without their casts, in ascending order, each with a factor that is not zero.
    pub terms: SmallVec<[(Node, i64); 3]>,
    pub constant: i64,
}

impl Linear {
    pub fn constant(kind: Kind, constant: i64) -> Self {
        Self { kind, terms: SmallVec::new(), constant: kind.wrap(constant) }
    }

    pub fn of(graph: &Graph, node: Node) -> Self {
        let mut sum = Self::constant(graph.kind(node), 0);
        sum.gather(graph, node, 1, &mut { BUDGET });
        sum
    }

    fn gather(&mut self, graph: &Graph, node: Node, factor: i64, budget: &mut usize) {
        let node = graph.uncast(node);
        let right = graph.inputs(node).get(1).and_then(|&right| graph.as_constant(graph.uncast(right)));
        let negated = factor.wrapping_neg();
        let (left_factor, right_factor) = match (graph.op(node), right) {
            (Op::Const(value), _) => return self.add_constant(value.wrapping_mul(factor)),
            _ if *budget == 0 => return self.add_term(node, factor),
            (Op::Binary(BinaryOp::Add), _) => (factor, Some(factor)),
            (Op::Binary(BinaryOp::Sub), _) => (factor, Some(negated)),
            (Op::Binary(BinaryOp::Mul), Some(by)) => (factor.wrapping_mul(by), None),
            (Op::Binary(BinaryOp::Shl), Some(count)) => (factor << (count as u32 & (self.kind.bits() - 1)), None),
            (Op::Unary(UnaryOp::Neg), _) => (negated, None),
            (Op::Unary(UnaryOp::Not), _) => {
                self.add_constant(negated);
                (negated, None)
            }
            _ => return self.add_term(node, factor),
        };
        *budget -= 1;
        self.gather(graph, graph.input(node, 0), left_factor, budget);
        if let Some(factor) = right_factor {
            self.gather(graph, graph.input(node, 1), factor, budget);
        }
    }

    fn add_constant(&mut self, constant: i64) {
        self.constant = self.kind.wrap(self.constant.wrapping_add(constant));
    }

    pub fn add_term(&mut self, node: Node, factor: i64) {
        let at = self.terms.binary_search_by_key(&node, |term| term.0).unwrap_or_else(|at| {
            self.terms.insert(at, (node, 0));
            at
        });
        self.terms[at].1 = self.kind.wrap(self.terms[at].1.wrapping_add(factor));
        if self.terms[at].1 == 0 {
            self.terms.remove(at);
        }
    }

    /// `self + factor * other`
    pub fn plus(mut self, other: &Self, factor: i64) -> Self {
        self.add_constant(other.constant.wrapping_mul(factor));
        other.terms.iter().for_each(|&(node, own)| self.add_term(node, own.wrapping_mul(factor)));
        self
    }

    pub fn offset(mut self, constant: i64) -> Self {
        self.add_constant(constant);
        self
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.kind.wrap(self.constant.wrapping_sub(other.constant)))
    }

    /// How many elements the index `self` lies past `other`, if an address mode can take that. Both must be natural ints:
    /// two of those that differ by a constant modulo 2^32 differ by just that constant, so one register serves both.
    pub fn displacement_from(&self, other: &Self) -> Option<i64> {
        self.distance_from(other).filter(|&distance| is_displacement(distance))
    }

    /// The value, if the sum is just one value and a constant.
    pub fn sole_term(&self) -> Option<Node> {
        match self.terms[..] {
            [(node, 1)] => Some(node),
            _ => None,
        }
    }

    /// The terms that `is_first` accepts, with the constant, and then the others.
    pub fn split(&self, is_first: impl Fn(Node) -> bool) -> (Self, Self) {
        let (first, second) = self.terms.iter().copied().partition(|term| is_first(term.0));
        (Self { terms: first, ..*self }, Self { terms: second, constant: 0, ..*self })
    }

    pub fn emit(&self, e: &mut Emitter) -> Node {
        let mut sum = e.graph.constant(self.kind, 0);
        let added = self.terms.iter().filter(|term| term.1 > 0);
        for &(node, factor) in added.chain(self.terms.iter().filter(|term| term.1 < 0)) {
            let multiple = e.binary_with(BinaryOp::Mul, node, factor.wrapping_abs());
            sum = e.binary(if factor > 0 { BinaryOp::Add } else { BinaryOp::Sub }, sum, multiple);
        }
        e.binary_with(BinaryOp::Add, sum, self.constant)
    }
}
