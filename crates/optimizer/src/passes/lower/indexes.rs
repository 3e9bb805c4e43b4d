//! Lets the accesses to `a[i]`, `a[i + 1]` and `b[i + 2]` in one block use one register.

use smallvec::SmallVec;

use crate::ir::*;
use crate::linear::Linear;

/// Each ties up a register.
const MOST_INDEXES: usize = 4;

/// The natural indexes that have been used since the last safepoint.
#[derive(Default)]
pub(super) struct Indexes(SmallVec<[(Node, Linear); MOST_INDEXES]>);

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
        let sum = Linear::of(graph, index);
        if sum.as_constant().is_some() {
            return mem;
        }
        let near = |(earlier, other): &(Node, Linear)| {
            Some((*earlier, mem.offset.checked_add((sum.displacement_from(other)? << mem.shift) as i32)?))
        };
        match self.0.iter().find_map(near) {
            Some(shared) => (graph.inputs_mut(access)[1], mem.offset) = shared,
            None => {
                self.0.truncate(MOST_INDEXES - 1);
                self.0.insert(0, (index, sum));
            }
        }
        mem
    }
}
