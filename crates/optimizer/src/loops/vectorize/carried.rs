//! What the phis of a loop's header carry from trip to trip, and whether vectors can carry that too.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::Refusal;
use crate::ir::*;
use crate::linear::Linear;
use crate::loops::body::Body;

pub const CHAINED: Refusal = "each trip needs a result of the trip before";
pub const ORDERED: Refusal = "a floating-point sum depends on its order";

/// What a phi of the header does from trip to trip.
#[derive(Clone)]
pub enum Carried {
    Induction(Linear),
    /// It loses its lowest bit. Steps carry the positions of its bits instead, as a vector of bytes.
    Bits,
    /// It holds what the trip before has computed from its own data, as `previous = a[i]` does.
    Previous,
    /// It gathers this integer by this operation, and each trip uses what it has so far, as in a prefix sum.
    Running(BinaryOp, Node),
    /// It is the plan's cursor.
    Cursor,
    /// It gathers values by an operation whose order does not matter.
    Reduction(BinaryOp),
    /// It is multiplied by a constant and this sum is added, as for a hash code.
    Polynomial(i64, Linear),
    /// It is a floating-point number to which these operations are applied in turn. Only their operands can be vectors.
    InOrder(SmallVec<[(BinaryOp, Node); 2]>),
}

/// The operations that lead from `phi` to `next`, if there is no choice among them.
fn operations_in_order(graph: &Graph, phi: Node, mut next: Node, dependent: &HashSet<Node>) -> Option<Carried> {
    let mut operations = SmallVec::new();
    while next != phi {
        let (Op::Binary(op), &[x, y]) = (graph.op(next), graph.inputs(next)) else { return None };
        let operand;
        (next, operand) = if dependent.contains(&x) { (x, y) } else { (y, x) };
        operations.insert(0, (op, operand));
    }
    Some(Carried::InOrder(operations))
}

/// The phis, besides the known ones, whose values a step can work out for all its trips at once.
pub fn foreseeable(graph: &Graph, body: &Body, is_known: impl Fn(Node) -> bool) -> SmallVec<[(Node, Carried); 2]> {
    let dependent = dependent_nodes(graph, body, &is_known);
    let carried = |phi: Node| match dependent.contains(&graph.input(phi, 1)) {
        true => running_total(graph, body, phi, &dependent),
        false => Some(Carried::Previous),
    };
    let unknown = graph[body.header].phis.iter().filter(|&&phi| !is_known(phi));
    unknown.filter_map(|&phi| Some((phi, carried(phi)?))).collect()
}

/// `None` also if only the end result is used, since a reduction costs less.
fn running_total(graph: &Graph, body: &Body, phi: Node, dependent: &HashSet<Node>) -> Option<Carried> {
    use BinaryOp::*;
    let next = graph.input(phi, 1);
    let (Op::Binary(op @ (Add | Or | Xor | Min | Max)), &[x, y]) = (graph.op(next), graph.inputs(next)) else {
        return None;
    };
    let (_, term) = [(x, y), (y, x)].into_iter().find(|&(own, term)| own == phi && !dependent.contains(&term))?;
    let own = dependent_nodes(graph, body, |other| other != phi);
    let is_stored = |node: Node| matches!(graph.op(node), Op::Store(_)) && own.contains(&graph.input(node, 2));
    let feeds = |&other: &Node| other != phi && own.contains(&graph.input(other, 1));
    let is_used = body.nodes(graph).any(is_stored) || graph[body.header].phis.iter().any(feeds);
    (is_used && graph.kind(phi).is_integer()).then_some(Carried::Running(op, term))
}

/// A phi that only gathers, whose other uses have been ruled out.
pub fn reduction(
    graph: &Graph,
    body: &Body,
    phi: Node,
    dependent: &HashSet<Node>,
    is_descending: bool,
) -> Result<Carried, Refusal> {
    let (next, kind) = (graph.input(phi, 1), graph.kind(phi));
    let mut chain = Chain { graph, body, phi, dependent, op: None, budget: 64 };
    if chain.reaches_phi(next)
        && let Some(op) = chain.op
    {
        return match op {
            BinaryOp::Add | BinaryOp::Mul if kind.is_floating() => {
                operations_in_order(graph, phi, next, dependent).ok_or(ORDERED)
            }
            _ => Ok(Carried::Reduction(op)),
        };
    }
    if kind.is_integer() && !is_descending {
        let (rest, own) = Linear::of(graph, next).split(|term| !dependent.contains(&term));
        if let [(term, factor)] = own.terms[..]
            && term == phi
        {
            return Ok(Carried::Polynomial(factor, rest));
        }
    }
    Err(CHAINED)
}

/// The phis of the header but the known ones, and all that is computed from them.
pub fn dependent_nodes(graph: &Graph, body: &Body, is_known: impl Fn(Node) -> bool) -> HashSet<Node> {
    let mut dependent = HashSet::new();
    for node in body.blocks().iter().flat_map(|&block| graph.all_nodes(block)) {
        let is_header_phi = graph.op(node) == Op::Phi && graph.block_of(node) == body.header;
        let is_dependent = if is_header_phi {
            !is_known(node)
        } else {
            graph.inputs(node).iter().any(|input| dependent.contains(input))
        };
        if is_dependent {
            dependent.insert(node);
        }
    }
    dependent
}

/// Follows a phi's next value back to the phi.
struct Chain<'g> {
    graph: &'g Graph,
    body: &'g Body<'g>,
    phi: Node,
    dependent: &'g HashSet<Node>,
    op: Option<BinaryOp>,
    budget: u32,
}

impl Chain<'_> {
    /// Whether `node` is the phi, combined on every way with other values by one operation.
    fn reaches_phi(&mut self, node: Node) -> bool {
        use BinaryOp::*;
        let (graph, dependent) = (self.graph, self.dependent);
        let node = graph.uncast(node);
        self.budget = self.budget.saturating_sub(1);
        let is_free = |value: Node| !dependent.contains(&value);
        match (graph.op(node), graph.inputs(node)) {
            _ if node == self.phi => true,
            _ if self.budget == 0 || is_free(node) => false,
            (Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Min | Max)), &[x, y]) => {
                let family = if op == Sub { Add } else { op };
                if *self.op.get_or_insert(family) != family {
                    return false;
                }
                let is_on_left = is_free(y) && self.reaches_phi(x);
                is_on_left || op != Sub && is_free(x) && self.reaches_phi(y)
            }
            (Op::Select(_), &[x, y, then, otherwise]) => {
                is_free(x) && is_free(y) && self.reaches_phi(then) && self.reaches_phi(otherwise)
            }
            (Op::Phi, values) if graph.block_of(node) != self.body.header => {
                values.iter().all(|&value| self.reaches_phi(value))
            }
            _ => false,
        }
    }
}
