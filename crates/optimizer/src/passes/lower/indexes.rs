//! Lets the accesses to `a[i]`, `a[i + 1]` and `b[i + 2]` in one block use one register.
//!
//! Two ints that are natural and differ by a constant modulo 2^32 differ by just that constant.

use smallvec::SmallVec;

use crate::ir::*;

const MOST_DISTANCE: u32 = 1 << 16;
/// Each ties up a register.
const MOST_INDEXES: usize = 4;

/// The natural indexes that have been used since the last safepoint, each with what [`Graph::split_constant`] gives.
#[derive(Default)]
pub(super) struct Indexes(SmallVec<[(Node, Node, i32); MOST_INDEXES]>);

impl Indexes {
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Gives the access the index of an earlier one, if that is near.
    pub fn share(&mut self, graph: &mut Graph, access: Node, mut mem: Mem) -> Mem {
        let index = graph.input(access, 1);
        if graph.kind(index) != Kind::Int || graph.range(index).0 < 0 || mem.shift > 3 {
            return mem;
        }
        let (root, constant) = graph.split_constant(index);
        if root == Node::ZERO {
            return mem;
        }
        let near = |&(earlier, own_root, own_constant): &(Node, Node, i32)| {
            let distance = constant.wrapping_sub(own_constant);
            let is_near = own_root == root && distance.unsigned_abs() < MOST_DISTANCE;
            Some((earlier, mem.offset.checked_add(is_near.then_some(distance)? << mem.shift)?))
        };
        match self.0.iter().find_map(near) {
            Some(shared) => (graph.inputs_mut(access)[1], mem.offset) = shared,
            None => {
                self.0.truncate(MOST_INDEXES - 1);
                self.0.insert(0, (index, root, constant));
            }
        }
        mem
    }
}
