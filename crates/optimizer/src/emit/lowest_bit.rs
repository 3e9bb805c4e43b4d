//! The usual ways to find and to clear a word's lowest set bit, each brought to one form.

use super::{Emitter, Test};
use crate::ir::BinaryOp::{Add, And, Shl, Sub, Xor};
use crate::ir::UnaryOp::{BitCount, Neg, Not, TrailingZeros};
use crate::ir::{BinaryOp, Cond, Kind, Node, UnaryOp};

impl Emitter<'_> {
    /// The `word` of `word & (word - 1)`, without its casts.
    pub fn as_less_lowest_bit(&self, node: Node) -> Option<Node> {
        self.as_masked_by_itself(node, |mask| self.as_binary_with(mask, Add).filter(|it| it.1 == -1).map(|it| it.0))
    }

    /// The `word` of `word & -word`.
    fn as_lowest_bit(&self, node: Node) -> Option<Node> {
        self.as_masked_by_itself(node, |mask| self.as_unary(mask, Neg))
    }

    fn as_masked_by_itself(&self, node: Node, source_of: impl Fn(Node) -> Option<Node>) -> Option<Node> {
        let (x, y) = self.as_binary(node, And)?;
        let word_of = |(word, mask): (Node, Node)| {
            let word = self.graph.uncast(word);
            (self.graph.uncast(source_of(mask)?) == word).then_some(word)
        };
        word_of((x, y)).or_else(|| word_of((y, x)))
    }

    /// The `word` of `1 << numberOfTrailingZeros(word)`. That is its lowest bit, unless it has none.
    fn as_bit_at_lowest(&self, node: Node) -> Option<Node> {
        let (_, count) = self.as_binary(node, Shl).filter(|&(one, _)| self.graph.as_constant(one) == Some(1))?;
        self.as_unary(self.graph.uncast(count), TrailingZeros).map(|word| self.graph.uncast(word))
    }

    /// Makes `numberOfTrailingZeros(word)` of a count that is taken of the lowest bit alone.
    pub(super) fn fold_lowest_position(&mut self, op: UnaryOp, kind: Kind, x: Node) -> Option<Node> {
        let bit = match op {
            BitCount => self.as_binary_with(x, Add).filter(|&(_, by)| by == -1)?.0,
            _ => x,
        };
        self.as_lowest_bit(bit).map(|word| self.unary(TrailingZeros, kind, word))
    }

    /// Makes `word & (word - 1)` of `word op other`, if that clears the lowest bit.
    pub(super) fn fold_clearing(&mut self, op: BinaryOp, word: Node, other: Node) -> Option<Node> {
        let bit = match op {
            And => self.as_unary(other, Not)?,
            Sub | Xor => other,
            _ => return None,
        };
        let own = Some(self.graph.uncast(word));
        if self.as_lowest_bit(bit) != own {
            (self.as_bit_at_lowest(bit) == own).then_some(())?;
            let zero = self.graph.zero(self.graph.kind(word));
            (op == And || self.decide(Test(Cond::Ne, word, zero)) == Some(true)).then_some(())?;
        }
        let less = self.binary_with(Add, word, -1);
        Some(self.binary(And, word, less))
    }
}
