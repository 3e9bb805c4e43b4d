//! Masked loads and stores, gathers and scatters. NEON has none, so they go lane by lane.

use asm::aarch64::*;
use optimizer::ir::{Node, Op, Selection};

use super::{Selector, size};
use crate::aarch64::TEMP;
use crate::aarch64::emit::at;
use crate::backend::mir::{InstKind, Rep, Role};

impl Selector<'_> {
    pub(in super::super) fn select_lanes_access(&mut self, node: Node, selection: Selection) {
        let (graph, inputs) = (self.graph, self.graph.inputs(node));
        let stored = matches!(graph.op(node), Op::StoreLanes(..)).then(|| inputs[2]);
        let (element, lane, indexes) = match selection {
            Selection::Masked(element) => (size(element), size(element), None),
            Selection::Indexed(element) => {
                (size(element), size(element).max(S32), Some(self.late_input(inputs[inputs.len() - 2])))
            }
        };
        let count = graph.kind(stored.unwrap_or(node)).vector_bytes() / lane.bytes();
        let (place, mask) = (self.address(node, Role::Use), self.late_input(inputs[inputs.len() - 1]));
        let base = self.temp(Rep::Int64);
        let data = match stored {
            Some(value) => self.input(value),
            None => self.result(node),
        };
        self.finish(if stored.is_some() { InstKind::Effect } else { InstKind::Pure }, move |e| {
            let (data, base) = (e.vr(data), e.asm.address_in(e.gpr(base), e.mem(place)));
            if stored.is_none() {
                e.asm.zero_vector(data);
            }
            for index in 0..count as u8 {
                let skip = e.asm.new_label();
                e.asm.extract_lane(false, lane, TEMP, e.vr(mask), index);
                e.asm.cbz(S32, TEMP, skip);
                let address = indexes.map_or(at(base, u32::from(index) * element.bytes()), |indexes| {
                    e.asm.extract_lane(false, S32, SCRATCH, e.vr(indexes), index);
                    Mem::indexed(base, SCRATCH, Extend::Sxtw, element as u8, 0)
                });
                if stored.is_some() {
                    e.asm.extract_lane(false, lane, TEMP, data, index);
                    e.asm.store(element, TEMP, address);
                } else {
                    e.asm.load(element, TEMP, address);
                    e.asm.insert(lane, data, index, TEMP);
                }
                e.asm.bind(skip);
            }
        });
    }
}
