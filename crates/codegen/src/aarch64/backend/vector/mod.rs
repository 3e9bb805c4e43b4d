//! Vector operations. What NEON lacks becomes a sequence of instructions, each with registers of its own.
//!
//! Instructions work on whole registers; the upper half of an 8-byte vector is undefined. A mask is a vector.

mod arithmetic;
mod memory;
mod shuffle;

use asm::aarch64::*;
use layout::Primitive;
use optimizer::ir::{Node, Reduction, VectorOp};

use super::Selector;
use crate::backend::mir::{Constraint, Role, VReg};

const BYTES: u32 = 16;

fn size(lane: Primitive) -> Size {
    Size::of_bytes(lane.size())
}

fn lanes(lane: Primitive) -> Lanes {
    Lanes::of(size(lane), BYTES)
}

fn is_floating(lane: Primitive) -> bool {
    matches!(lane, Primitive::Float | Primitive::Double)
}

impl Selector<'_> {
    pub(super) fn select_vector(&mut self, node: Node, op: VectorOp) {
        let graph = self.graph;
        let (inputs, bytes) = (graph.inputs(node), graph.kind(node).vector_bytes());
        let [x, y, z] = [0, 1, 2].map(|index| self.vreg(inputs[index.min(inputs.len() - 1)]));
        let input_bytes = graph.kind(inputs[0]).vector_bytes();
        let result = match op {
            VectorOp::Extract(lane, index) => return self.extract(node, true, lane, x, index),
            VectorOp::Reduce(reduction, lane) => {
                let mut partial = x;
                for offset in (lane.size().ilog2()..input_bytes.ilog2()).rev().map(|log| 1 << log) {
                    let upper = self.slide(BYTES, partial, partial, offset);
                    partial = match reduction {
                        Reduction::Lanewise(op) => self.binary(op, lane, partial, upper),
                        Reduction::Bitwise(op) => self.bitwise(op, partial, upper),
                    };
                }
                return self.extract(node, true, lane, partial, 0);
            }
            VectorOp::MaskBits(lane) => return self.mask_bits(node, lane, x, input_bytes),
            VectorOp::Broadcast(lane) | VectorOp::FromScalar(lane) => self.broadcast(lane, x),
            VectorOp::Insert(lane, index) => self.insert(lane, x, y, index),
            VectorOp::Bitwise(op) => self.bitwise(op, x, y),
            VectorOp::Lanewise(op, lane) => match inputs.len() {
                1 => self.unary(op, lane, x),
                2 => self.binary(op, lane, x, y),
                _ => self.accumulate(neon::FMLA, lane, z, x, y),
            },
            VectorOp::ShiftAll(op, lane) => match graph.as_constant(inputs[1]) {
                Some(count) => self.shift_lanes(op, lane, x, count as u32),
                None => {
                    let counts = self.broadcast(Primitive::Byte, y);
                    self.binary(op, lane, x, counts)
                }
            },
            VectorOp::Compare(cond, lane) => self.compare_lanes(cond, lane, x, y),
            VectorOp::Blend(lane) => self.accumulate(neon::BIT, lane, x, y, z),
            VectorOp::MaskFromBits(lane) => self.mask_from_bits(lane, x),
            VectorOp::Permute(lane) => self.permute(lane, x, y, bytes),
            VectorOp::Slide(offset) => self.slide(bytes, x, y, offset),
            VectorOp::Lower => x,
            VectorOp::Upper => self.slide(BYTES, x, x, 8),
            VectorOp::Concat => self.op2(neon::ZIP1, Primitive::Long, x, y),
            VectorOp::Convert(from, to) => self.convert(from, to, true, x),
            VectorOp::ZeroExtend(from, to) => self.convert(from, to, false, x),
            VectorOp::FromHalf => self.resize(neon::FCVTL, S32, x),
            VectorOp::ToHalf => self.resize(neon::FCVTN, S32, x),
            _ => unreachable!("{op:?} has no selection on AArch64"),
        };
        if bytes == BYTES && !inputs.iter().any(|&input| self.vreg(input) == result) {
            return self.alias(node, result);
        }
        let (src, dst) = (self.operand_of(result, Role::Use, Constraint::Register), self.tied_result(node));
        self.pure(move |e| e.asm.move_vector(e.vr(dst), e.vr(src)));
    }

    /// An instruction with a new result. If it is `tied`, only the first input may share the result's register.
    fn step<const N: usize>(
        &mut self,
        inputs: [VReg; N],
        tied: bool,
        emit: impl Fn(&mut Assembler, Vr, [u8; N]) + Copy + 'static,
    ) -> VReg {
        let role = |index: usize| if tied && index > 0 { Role::LateUse } else { Role::Use };
        let operands: [_; N] =
            std::array::from_fn(|index| self.operand_of(inputs[index], role(index), Constraint::Register));
        let rep = self.vector_rep(BYTES);
        let result = self.out.function.new_vreg(rep);
        let dst = self.operand_of(result, if tied { Role::TiedDef } else { Role::Def }, Constraint::Register);
        self.pure(move |e| {
            let (dst, numbers) = (e.vr(dst), operands.map(|operand| e.reg(operand) % super::FIRST_VECTOR));
            if tied {
                e.asm.move_vector(dst, Vr(numbers[0]));
            }
            emit(&mut e.asm, dst, numbers);
        });
        result
    }

    fn op1(&mut self, op: neon::Op, lane: Primitive, x: VReg) -> VReg {
        self.step([x], false, move |a, dst, [x]| a.neon2(op, lanes(lane), dst, Vr(x)))
    }

    fn op2(&mut self, op: neon::Op, lane: Primitive, x: VReg, y: VReg) -> VReg {
        self.step([x, y], false, move |a, dst, [x, y]| a.neon3(op, lanes(lane), dst, Vr(x), Vr(y)))
    }

    /// An instruction that also reads its result register, which starts as `old`.
    fn accumulate(&mut self, op: neon::Op, lane: Primitive, old: VReg, x: VReg, y: VReg) -> VReg {
        self.step([old, x, y], true, move |a, dst, [_, x, y]| a.neon3(op, lanes(lane), dst, Vr(x), Vr(y)))
    }

    /// A constant with `value(i)` in lane `i`.
    fn lane_constant(&mut self, lane: Primitive, value: impl Fn(u32) -> i64) -> VReg {
        let bytes = |index| value(index).to_le_bytes().into_iter().take(lane.size() as usize);
        self.constant_bytes(&(0..BYTES / lane.size()).flat_map(bytes).collect::<Vec<_>>())
    }
}
