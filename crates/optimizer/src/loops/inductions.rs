//! How a loop's integers move from trip to trip, modulo the width of their kind.

use smallvec::SmallVec;

use super::body::Body;
use crate::emit::Emitter;
use crate::ir::*;
use crate::linear::Linear;

/// Larger steps are not worth reasoning about. With at most 2^31 trips, a long never moves by 2^63.
pub const MAX_STEP: i64 = 1 << 30;

/// A value that is `first + step * trip`.
#[derive(Clone, Debug)]
pub struct Motion {
    pub first: Linear,
    pub step: Linear,
}

impl Motion {
    fn plus(self, other: &Self, factor: i64) -> Self {
        Self { first: self.first.plus(&other.first, factor), step: self.step.plus(&other.step, factor) }
    }

    /// The value that a trip before the first would have had.
    pub fn before_first(&self) -> Linear {
        self.first.clone().plus(&self.step, -1)
    }

    pub fn constant_step(&self) -> Option<i64> {
        self.step.as_constant().filter(|step| (-MAX_STEP..=MAX_STEP).contains(step))
    }
}

/// The phis that grow by the same amount in each trip.
#[derive(Clone)]
pub struct Inductions(pub SmallVec<[(Node, Motion); 2]>);

impl Inductions {
    pub fn of(graph: &Graph, body: &Body) -> Self {
        let phis = graph[body.header].phis.iter();
        Self(phis.filter_map(|&phi| Some((phi, Self::motion_of_phi(graph, body, phi)?))).collect())
    }

    fn motion_of_phi(graph: &Graph, body: &Body, phi: Node) -> Option<Motion> {
        if !graph.kind(phi).is_integer() {
            return None;
        }
        let mut next_values = graph.inputs(phi)[1..].iter().map(|&next| Linear::of(graph, next));
        let mut step = next_values.next()?;
        if !next_values.all(|other| other == step) {
            return None;
        }
        step.add_term(phi, -1);
        let is_steady = step.terms.iter().all(|&(term, _)| body.is_invariant(graph, term));
        is_steady.then(|| Motion { first: Linear::of(graph, graph.input(phi, 0)), step })
    }

    pub fn get(&self, phi: Node) -> Option<&Motion> {
        self.0.iter().find(|known| known.0 == phi).map(|known| &known.1)
    }

    /// How `node` moves, provided that the ints added to `naturals` are never negative. Code goes before the loop.
    pub fn motion(&self, e: &mut Emitter, body: &Body, node: Node, naturals: &mut Vec<Motion>) -> Option<Motion> {
        let (fixed, moving) = Linear::of(e.graph, node).split(|term| body.is_invariant(e.graph, term));
        let mut sum = Motion { step: Linear::constant(fixed.kind, 0), first: fixed };
        for (term, factor) in moving.terms {
            sum = sum.plus(&self.motion_of_term(e, body, term, naturals)?, factor);
        }
        Some(sum)
    }

    fn motion_of_term(&self, e: &mut Emitter, body: &Body, term: Node, naturals: &mut Vec<Motion>) -> Option<Motion> {
        let (op, kind) = (e.graph.op(term), e.graph.kind(term));
        // The term's own operation, on the first value or on the step of its operand.
        let through = |e: &mut Emitter, part: &Linear, other: Option<Node>| {
            let inputs: SmallVec<[Node; 2]> = [part.emit(e)].into_iter().chain(other).collect();
            let value = e.value(op, kind, &inputs);
            Linear::of(e.graph, value)
        };
        match op {
            Op::Phi => self.get(term).cloned(),
            Op::Binary(binary @ (BinaryOp::Mul | BinaryOp::Shl)) => {
                let [mut x, mut y] = [0, 1].map(|index| e.graph.uncast(e.graph.input(term, index)));
                if binary == BinaryOp::Mul && body.is_invariant(e.graph, x) {
                    (x, y) = (y, x);
                }
                if !body.is_invariant(e.graph, y) {
                    return None;
                }
                let Motion { first, step } = self.motion(e, body, x, naturals)?;
                Some(Motion { first: through(e, &first, Some(y)), step: through(e, &step, Some(y)) })
            }
            Op::Unary(UnaryOp::Convert | UnaryOp::ZeroExtend) => {
                let source = e.graph.uncast(e.graph.input(term, 0));
                if !e.graph.kind(source).is_integer() {
                    return None;
                }
                let inner = self.motion(e, body, source, naturals)?;
                let first = through(e, &inner.first, None);
                if kind == Kind::Int {
                    return Some(Motion { first, step: through(e, &inner.step, None) });
                }
                let step = Linear::constant(kind, inner.constant_step()?);
                let extends_sign = op == Op::Unary(UnaryOp::Convert);
                let keeps_value = exact_range(e.graph, body, source).is_some_and(|(min, _)| extends_sign || min >= 0);
                if !keeps_value {
                    naturals.push(inner);
                }
                Some(Motion { first, step })
            }
            _ => None,
        }
    }
}

/// Whether the stamp of an integer is too narrow for a step to wrap it around.
pub fn is_exact(graph: &Graph, node: Node) -> bool {
    let ((min, max), (least, greatest)) = (graph.range(node), graph.kind(node).limits());
    i128::from(max) - i128::from(min) < i128::from(greatest) - i128::from(least) - i128::from(MAX_STEP)
}

/// The bounds of a moving integer, if the stamps of its inductions show that it wraps around in no trip. Its own stamp
/// may hold only in the trips that compute it.
pub fn exact_range(graph: &Graph, body: &Body, node: Node) -> Option<(i128, i128)> {
    let sum = Linear::of(graph, node);
    let (mut min, mut max) = (i128::from(sum.constant), i128::from(sum.constant));
    for (term, factor) in sum.terms {
        let is_steady = body.is_invariant(graph, term) || graph.op(term) == Op::Phi && is_exact(graph, term);
        if !is_steady || !(-MAX_STEP..MAX_STEP).contains(&factor) {
            return None;
        }
        let [a, b] = <[i64; 2]>::from(graph.range(term)).map(|end| i128::from(end) * i128::from(factor));
        (min, max) = (min + a.min(b), max + a.max(b));
    }
    let (least, greatest) = sum.kind.limits();
    (min >= least.into() && max <= greatest.into()).then_some((min, max))
}

/// Adds bounds to what is known of `node`, if they fit its kind.
pub fn narrow(e: &mut Emitter, node: Node, min: i128, max: i128) {
    let (least, greatest) = e.graph.kind(node).limits();
    if i128::from(least) <= min && min <= max && max <= greatest.into() {
        e.graph.set_stamp(node, e.cx.both(e.graph.stamp(node), Stamp::Range(min as i64, max as i64)));
    }
}
