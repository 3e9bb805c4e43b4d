//! Implicit null checks: an access that would fault on null stands for the guard before it.

use optimizer::ir::{self, Kind, Node, Op, UnaryOp};

use super::Machine;
use super::mir::{Site, SiteKind};
use super::select::Selector;
use super::selection::Handler;

/// An access this close to null faults.
const PROTECTED_BYTES: i32 = 4096;
/// How many pure nodes may lie between a null check and the access that takes it over.
const LOOKAHEAD: usize = 12;

impl<C: Machine> Selector<'_, C> {
    /// The next node of the block that is not pure and makes code, or its end.
    pub fn next_pinned(&self) -> Option<Node> {
        let nodes = self.following.iter().copied().chain([self.graph[self.block].end]);
        nodes.take(LOOKAHEAD).find(|&node| !self.graph.is_pure(node) && !self.graph.op(node).is_mark())
    }

    /// If `guard` checks for null and the next access would fault on it, leaves the check to that access.
    pub fn defer_null_check(&mut self, guard: Node, cond: ir::Cond) -> bool {
        let graph = self.graph;
        let object = graph.input(guard, 0);
        let is_null_check = cond == ir::Cond::Ne
            && matches!(graph.kind(object), Kind::Ref | Kind::Narrow)
            && graph.as_constant(graph.input(guard, 1)) == Some(0);
        if !is_null_check || self.implicit_check.is_some() {
            return false;
        }
        let Some(access) = self.next_pinned() else { return false };
        let (Op::Load(mem) | Op::Store(mem)) = graph.op(access) else { return false };
        let base = graph.input(access, 0);
        let same_object =
            base == object || graph.op(base) == Op::Unary(UnaryOp::Decode) && graph.input(base, 0) == object;
        if same_object && graph.input(access, 1) == Node::NO_INDEX && (0..PROTECTED_BYTES).contains(&mem.offset) {
            self.implicit_check = Some((access, guard));
        }
        self.implicit_check.is_some()
    }

    /// The site of the null check that was left to `access`, if one was.
    pub fn null_check_site(&mut self, access: Node) -> Option<Site> {
        let (_, guard) = self.implicit_check.take_if(|check| check.0 == access)?;
        Some(self.new_site(guard, SiteKind::Exits, Handler::Deoptimize))
    }

    pub fn attach_null_check(&mut self, access: Node) -> Option<Site> {
        self.null_check_site(access).inspect(|&site| self.attach(site))
    }
}
