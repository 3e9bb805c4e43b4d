//! Writes vector instructions one after another, each giving a new virtual register.

use asm::x64::*;
use layout::Primitive;
use optimizer::ir::Node;

use super::super::Emitter;
use super::super::address::Source;
use crate::backend::mir::{Constant, Constraint, Rep, Role, VReg};
use crate::backend::selection::Opd;
use crate::x64::backend::Selector;

/// An operand. A node that is a load may be carried out by the instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum In {
    Node(Node),
    Register(VReg),
}

impl From<Node> for In {
    fn from(node: Node) -> In {
        In::Node(node)
    }
}

impl From<VReg> for In {
    fn from(vreg: VReg) -> In {
        In::Register(vreg)
    }
}

/// `op(left, right, imm)`, under a mask register.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub op: VecOp,
    pub left: Option<In>,
    pub right: In,
    pub imm: Option<u8>,
    /// Lanes outside it are those of `initial`, or zero if `zeroing`.
    pub mask: Option<VReg>,
    pub zeroing: bool,
    /// What the result's register holds beforehand.
    pub initial: Option<In>,
}

impl Instruction {
    pub fn unary(op: VecOp, x: impl Into<In>) -> Self {
        Self { op, left: None, right: x.into(), imm: None, mask: None, zeroing: false, initial: None }
    }

    pub fn binary(op: VecOp, x: impl Into<In>, y: impl Into<In>) -> Self {
        Self { left: Some(x.into()), ..Self::unary(op, y) }
    }

    pub fn imm(self, imm: u8) -> Self {
        Self { imm: Some(imm), ..self }
    }

    pub fn zeroing(self, mask: VReg) -> Self {
        Self { mask: Some(mask), zeroing: true, ..self }
    }

    pub fn merging(self, mask: VReg, initial: impl Into<In>) -> Self {
        Self { mask: Some(mask), initial: Some(initial.into()), ..self }
    }
}

pub struct Sequence<'s, 'a> {
    pub selector: &'s mut Selector<'a>,
    /// The size of the vectors.
    pub bytes: u32,
    pub features: CpuFeatures,
    pub is_avx512: bool,
}

impl<'s, 'a> Sequence<'s, 'a> {
    pub fn new(selector: &'s mut Selector<'a>, bytes: u32) -> Self {
        let features = selector.out.context.features;
        Self { selector, bytes, features, is_avx512: features.has_mask_registers() }
    }

    /// Goes on with vectors of another size.
    pub fn at(&mut self, bytes: u32) -> Sequence<'_, 'a> {
        Sequence::new(self.selector, bytes.max(8))
    }

    pub fn len(&self) -> VecLen {
        VecLen::holding(self.bytes)
    }

    pub fn rep(&mut self) -> Rep {
        self.selector.vector_rep(self.bytes)
    }

    pub fn register(&mut self, value: impl Into<In>) -> VReg {
        match value.into() {
            In::Node(node) => self.selector.vreg(node),
            In::Register(vreg) => vreg,
        }
    }

    /// Whether the value is best read from memory by its user.
    pub fn is_in_memory(&self, value: In) -> bool {
        match value {
            In::Node(node) => self.selector.is_foldable(node) || self.selector.graph.op(node).is_floating(),
            In::Register(vreg) => self.selector.out.function.is_constant(vreg),
        }
    }

    /// A constant whose lane `i` is `value(i)`.
    pub fn lanes(&mut self, lane: Primitive, value: impl Fn(u32) -> i64) -> VReg {
        let size = lane.size();
        let bytes: Vec<u8> = (0..self.bytes.max(16)).map(|at| (value(at / size) >> (at % size * 8)) as u8).collect();
        self.selector.constant_bytes(&bytes)
    }

    pub fn splat(&mut self, lane: Primitive, value: i64) -> VReg {
        self.lanes(lane, |_| value)
    }

    pub fn zero(&mut self) -> VReg {
        self.splat(Primitive::Long, 0)
    }

    pub fn scalar_constant(&mut self, rep: Rep, bits: i64) -> VReg {
        self.selector.constant(rep, Constant::Bits(bits))
    }

    /// An operand in a register that `op` can name.
    pub fn operand(&mut self, op: VecOp, value: impl Into<In>, role: Role) -> Opd {
        let vreg = self.register(value);
        let constraint = if op.allows_evex() { Constraint::Register } else { Constraint::Restricted };
        self.selector.operand_of(vreg, role, constraint)
    }

    /// The operand of `op` that may be in memory.
    pub fn source(&mut self, op: VecOp, value: In, role: Role) -> Source {
        if let In::Node(node) = value
            && self.selector.is_foldable(node)
            && self.selector.graph.kind(node).vector_bytes() >= op.memory_bytes(self.len())
        {
            return Source::Load(self.selector.address(node, role));
        }
        // Shifts by an immediate read memory only in their EVEX form.
        if op.has_digit() || !op.allows_evex() && self.is_avx512 {
            return Source::Value(self.operand(op, value, role));
        }
        let vreg = self.register(value);
        Source::Value(self.selector.operand_of(vreg, role, Constraint::RegisterOrMemory))
    }

    /// Ends an instruction whose operands have been named. `emit` receives the result.
    pub fn finish(
        &mut self,
        (op, rep, role): (VecOp, Rep, Role),
        emit: impl Fn(&mut Emitter, Opd) + Copy + 'static,
    ) -> VReg {
        let vreg = self.selector.out.function.new_vreg(rep);
        let dst = self.operand(op, vreg, role);
        self.selector.pure(move |e| emit(e, dst));
        vreg
    }

    pub fn emit(&mut self, instruction: Instruction) -> VReg {
        let rep = self.rep();
        self.emit_as(rep, instruction)
    }

    pub fn emit_as(&mut self, rep: Rep, instruction: Instruction) -> VReg {
        let Instruction { op, left, right, imm, mask, zeroing, initial } = instruction;
        let right = if op.has_digit() { self.register(right).into() } else { right };
        let (len, role) = (self.len(), if initial.is_some() { Role::LateUse } else { Role::Use });
        // An operand that is also the initial value is read from the result's register.
        let initial_vreg = initial.map(|initial| self.register(initial));
        let left = left.map(|left| {
            let is_initial = Some(self.register(left)) == initial_vreg;
            (!is_initial).then(|| self.operand(op, left, role))
        });
        let right_is_initial = Some(self.register(right)) == initial_vreg;
        let right = (!right_is_initial).then(|| self.source(op, right, role));
        let initial = initial.map(|initial| self.operand(op, initial, Role::Use));
        let mask = mask.map(|mask| self.operand(op, mask, Role::Use));
        let result_role = if initial.is_some() { Role::TiedDef } else { Role::Def };
        self.finish((op, rep, result_role), move |e, dst| {
            if let Some(initial) = initial {
                e.move_vector(len.bytes(), e.xmm(dst), e.xmm(initial));
            }
            let left = left.map_or(AnyReg(0), |left| e.any_register(left.unwrap_or(dst)));
            let right = right.map_or(e.rm(dst), |right| e.source(right));
            let evex = Evex { mask: mask.map_or(KReg(0), |mask| e.mask(mask)), zeroing, broadcast: false };
            e.asm.vop(op, len, [e.any_register(dst), left], right, imm, evex);
        })
    }

    pub fn op1(&mut self, op: VecOp, x: impl Into<In>) -> VReg {
        self.emit(Instruction::unary(op, x))
    }

    pub fn op1_imm(&mut self, op: VecOp, x: impl Into<In>, imm: u8) -> VReg {
        self.emit(Instruction::unary(op, x).imm(imm))
    }

    pub fn op2(&mut self, op: VecOp, x: impl Into<In>, y: impl Into<In>) -> VReg {
        self.emit(Instruction::binary(op, x, y))
    }

    pub fn op2_imm(&mut self, op: VecOp, x: impl Into<In>, y: impl Into<In>, imm: u8) -> VReg {
        self.emit(Instruction::binary(op, x, y).imm(imm))
    }

    /// `x op value`, with the same value in every lane.
    pub fn op_with(&mut self, op: VecOp, x: impl Into<In>, (lane, value): (Primitive, i64)) -> VReg {
        let constant = self.splat(lane, value);
        self.op2(op, x, constant)
    }

    /// An instruction whose only source must be a register.
    pub fn of_register(&mut self, rep: Rep, op: VecOp, x: impl Into<In>) -> VReg {
        let (len, src) = (self.len(), self.operand(op, x, Role::Use));
        self.finish((op, rep, Role::Def), move |e, dst| e.asm.vop2(op, len, e.any_register(dst), e.rm(src)))
    }

    /// An instruction that writes its ModRM operand.
    pub fn store_form(&mut self, rep: Rep, Instruction { op, right, imm, mask, zeroing, .. }: Instruction) -> VReg {
        let (len, src) = (self.len(), self.operand(op, right, Role::Use));
        let mask = mask.map(|mask| self.operand(op, mask, Role::Use));
        self.finish((op, rep, Role::Def), move |e, dst| {
            let evex = Evex { mask: mask.map_or(KReg(0), |mask| e.mask(mask)), zeroing, broadcast: false };
            e.asm.vop(op, len, [e.any_register(src), AnyReg(0)], e.rm(dst), imm, evex);
        })
    }

    /// Code on general registers: `emit(assembler, result, x, y)`. The result may be in the register of either.
    pub fn general(
        &mut self,
        rep: Rep,
        [x, y]: [VReg; 2],
        emit: impl Fn(&mut Assembler, Gpr, Gpr, Gpr) + Copy + 'static,
    ) -> VReg {
        let [x, y] = [x, y].map(|input| self.operand(ops::MOVD, input, Role::Use));
        self.finish((ops::MOVD, rep, Role::Def), move |e, dst| {
            let (dst, x, y) = (e.gpr(dst), e.gpr(x), e.gpr(y));
            emit(&mut e.asm, dst, x, y);
        })
    }

    /// Makes `value` the result of `node`.
    pub fn define(&mut self, node: Node, value: VReg) {
        let rep = self.selector.rep(self.selector.graph.kind(node));
        let function = &self.selector.out.function;
        if function.rep(value) == rep && !function.is_constant(value) {
            return self.selector.alias(node, value);
        }
        let src = self.operand(ops::MOVAPS, value, Role::Use);
        let dst = self.selector.tied_result(node);
        self.selector.pure(move |e| e.move_vector(rep.bytes(), e.xmm(dst), e.xmm(src)));
    }
}
