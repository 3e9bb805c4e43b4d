//! Moves between lanes, scalars and the bits of a mask.

use asm::aarch64::neon::*;
use asm::aarch64::*;
use layout::Primitive::{self, Byte, Long, Short};
use optimizer::ir::{LaneOp, Node};

use super::{Selector, is_floating, lanes, size};
use crate::backend::mir::{Constraint, Role, VReg};

impl Selector<'_> {
    pub(super) fn broadcast(&mut self, lane: Primitive, scalar: VReg) -> VReg {
        self.step([scalar], false, move |a, dst, [src]| match is_floating(lane) {
            true => a.broadcast_lane(lanes(lane), dst, Vr(src), 0),
            false => a.broadcast(lanes(lane), dst, Gpr(src)),
        })
    }

    pub(super) fn insert(&mut self, lane: Primitive, x: VReg, scalar: VReg, index: u8) -> VReg {
        self.step([x, scalar], true, move |a, dst, [_, src]| match is_floating(lane) {
            true => a.insert_lane(size(lane), dst, index, Vr(src), 0),
            false => a.insert(size(lane), dst, index, Gpr(src)),
        })
    }

    /// Makes a lane the result of `node`.
    pub(super) fn extract(&mut self, node: Node, is_signed: bool, lane: Primitive, x: VReg, index: u8) {
        let (src, dst) = (self.operand_of(x, Role::Use, Constraint::Register), self.result(node));
        self.pure(move |e| match is_floating(lane) {
            true => e.asm.broadcast_lane(lanes(lane), e.vr(dst), e.vr(src), index),
            false => e.asm.extract_lane(is_signed, size(lane), e.gpr(dst), e.vr(src), index),
        });
    }

    pub(super) fn slide(&mut self, bytes: u32, x: VReg, y: VReg, offset: u8) -> VReg {
        self.step([x, y], false, move |a, dst, [x, y]| a.slide(bytes, dst, Vr(x), Vr(y), offset))
    }

    /// Each lane's bit within its byte of a mask's bits, and zero past `bytes`.
    fn weights(&mut self, lane: Primitive, bytes: u32) -> VReg {
        self.lane_constant(lane, |index| i64::from(index < bytes / lane.size()) << (index % 8))
    }

    pub(super) fn mask_bits(&mut self, node: Node, lane: Primitive, mask: VReg, bytes: u32) {
        let lane = Primitive::integer(lane.size());
        let weights = self.weights(lane, bytes);
        let bits = self.op2(AND, Byte, mask, weights);
        let sums = match lane {
            Byte => (0..3).fold(bits, |bits, _| self.op2(ADDP, Byte, bits, bits)),
            Long => self.op2(ADDP, Long, bits, bits),
            _ => self.op1(ADDV, lane, bits),
        };
        self.extract(node, false, Short, sums, 0);
    }

    pub(super) fn mask_from_bits(&mut self, lane: Primitive, bits: VReg) -> VReg {
        let mut spread = self.broadcast(Short, bits);
        if lane == Byte {
            let halves = self.lane_constant(Byte, |index| (index / 8).into());
            spread = self.op2(TBL, Byte, spread, halves);
        }
        let weights = self.weights(lane, super::BYTES);
        let own = self.op2(AND, Byte, spread, weights);
        self.op2(CMEQ, lane, own, weights)
    }

    pub(super) fn permute(&mut self, lane: Primitive, table: VReg, indexes: VReg, bytes: u32) -> VReg {
        let width = lane.size();
        let last = self.lane_constant(Byte, |_| (bytes / width - 1).into());
        let mut indexes = self.op2(AND, Byte, indexes, last);
        if width > 1 {
            let low_bytes = self.lane_constant(Byte, |index| (index - index % width).into());
            let within = self.lane_constant(Byte, |index| (index % width).into());
            let spread = self.op2(TBL, Byte, indexes, low_bytes);
            let starts = self.shift_lanes(LaneOp::Shl, Byte, spread, width.ilog2());
            indexes = self.op2(ORR, Byte, starts, within);
        }
        self.op2(TBL, Byte, table, indexes)
    }
}
