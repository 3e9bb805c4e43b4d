//! Comparisons, fused with the branches, guards and selections that use them.

use asm::Label;
use asm::x64::*;
use optimizer::ir::{self, Access, BinaryOp, Kind, Node, Op, UnaryOp};

use super::Selector;
use super::address::Source;
use super::{Emitter, precision_of, size_of};
use crate::backend::mir::{Rep, Role, Site, SiteKind};
use crate::backend::selection::{Handler, Opd};

/// What the flags must say.
#[derive(Clone, Copy)]
pub enum Flags {
    Plain(Cond),
    /// Zero and no parity.
    FloatEqual,
    FloatUnequal,
}

impl Flags {
    fn negate(self) -> Flags {
        match self {
            Flags::Plain(cond) => Flags::Plain(cond.negate()),
            Flags::FloatEqual => Flags::FloatUnequal,
            Flags::FloatUnequal => Flags::FloatEqual,
        }
    }
}

/// How two integers or references are to be compared.
struct Plan {
    cond: Cond,
    size: Size,
    left: Node,
    right: Right<Node>,
    /// `test` instead of `cmp`.
    is_test: bool,
    /// The instruction carries out the load that `left` is.
    folds_left: bool,
}

#[derive(Clone, Copy)]
enum Right<T> {
    Immediate(i32),
    Register(T),
}

#[derive(Clone, Copy)]
enum Instruction {
    Integer {
        size: Size,
        left: Source,
        right: Right<Opd>,
        is_test: bool,
    },
    Float {
        precision: Precision,
        left: Opd,
        right: Source,
    },
    /// Whether a mask register is zero.
    Mask(Opd),
    /// Does the operation again, for its overflow flag.
    Overflow {
        op: BinaryOp,
        size: Size,
        operands: [Opd; 2],
        temp: Opd,
    },
}

#[derive(Clone, Copy)]
struct Comparison {
    instruction: Instruction,
    flags: Flags,
    /// The folded load stands for this null check.
    null_check: Option<Site>,
}

pub(super) fn integer_condition(cond: ir::Cond) -> Cond {
    match cond {
        ir::Cond::Eq => Cond::Equal,
        ir::Cond::Ne => Cond::NotEqual,
        ir::Cond::Lt => Cond::Less,
        ir::Cond::Ge => Cond::GreaterEqual,
        ir::Cond::Gt => Cond::Greater,
        ir::Cond::Le => Cond::LessEqual,
        ir::Cond::Below => Cond::Below,
        ir::Cond::AboveEq => Cond::AboveEqual,
        ir::Cond::Above => Cond::Above,
        ir::Cond::BelowEq => Cond::BelowEqual,
        _ => unreachable!("{cond:?} is for floating point"),
    }
}

fn unsigned(cond: Cond) -> Cond {
    match cond {
        Cond::Less => Cond::Below,
        Cond::GreaterEqual => Cond::AboveEqual,
        Cond::Greater => Cond::Above,
        Cond::LessEqual => Cond::BelowEqual,
        other => other,
    }
}

impl Selector<'_> {
    /// The stored form of a reference, if nothing else needs it decoded.
    fn undecoded(&self, node: Node) -> Option<Node> {
        let is_decoded = self.graph.op(node) == Op::Unary(UnaryOp::Decode) && self.owns_undisturbed(node);
        if is_decoded { Some(self.graph.input(node, 0)) } else { (node == Node::NULL).then_some(node) }
    }

    /// Whether a `Long` has nothing in its upper half.
    fn fits_32_bits(&self, node: Node) -> bool {
        let (min, max) = self.graph.range(node);
        min >= 0 && max <= u32::MAX.into() || matches!(self.graph.op(node), Op::Load(mem) if mem.access == Access::U32)
    }

    fn plan(&self, cond: ir::Cond, mut x: Node, mut y: Node) -> Plan {
        let (mut cond, mut size) = (integer_condition(cond), size_of(self.graph.kind(x)));
        if let (Some(narrow_x), Some(narrow_y)) = (self.undecoded(x), self.undecoded(y)) {
            (x, y, size) = (narrow_x, narrow_y, S32);
        } else if self.graph.inputs(self.last_decoded) == [x]
            && self.graph.block_of(self.last_decoded) == self.block
            && self.graph.as_constant(y) == Some(0)
        {
            // Then the stored form need not outlive its decoding.
            (x, size) = (self.last_decoded, S64);
        } else if self.graph.kind(x) == Kind::Long && self.fits_32_bits(x) && self.fits_32_bits(y) {
            (cond, size) = (unsigned(cond), S32);
        }
        let folds = |node: Node, size: Size| match self.foldable_load(node) {
            Some(Access::I32 | Access::U32 | Access::Narrow) => size == S32,
            Some(Access::I64 | Access::Address) => true,
            _ => false,
        };
        let Some(value) = self.immediate(y) else {
            // The left operand may be in memory, and the right one is best a value that is in a register anyway.
            if !folds(x, size) {
                (x, y, cond) = (y, x, cond.swap());
            }
            return Plan { cond, size, left: x, right: Right::Register(y), is_test: false, folds_left: folds(x, size) };
        };

        let mut plan =
            Plan { cond, size, left: x, right: Right::Immediate(value), is_test: false, folds_left: folds(x, size) };
        let is_equality = matches!(cond, Cond::Equal | Cond::NotEqual);
        if value == 0 && is_equality && self.graph.op(x) == Op::Binary(BinaryOp::And) && self.owns(x) {
            let (left, mask) = (self.graph.input(x, 0), self.graph.input(x, 1));
            let right = self.immediate(mask).map_or(Right::Register(mask), Right::Immediate);
            plan = Plan { left, right, is_test: true, folds_left: folds(left, size), ..plan };
            if let Right::Immediate(0..=0xff) = right {
                (plan.size, plan.folds_left) = (S8, self.foldable_load(left).is_some());
            }
            return plan;
        }
        // A 16-bit immediate would stall the decoder.
        match (self.foldable_load(x), value) {
            (Some(Access::I8), -128..=127) => Plan { size: S8, folds_left: true, ..plan },
            (Some(Access::U8), 0..=255) => Plan { size: S8, cond: unsigned(cond), folds_left: true, ..plan },
            (Some(Access::I16), -128..=127) => Plan { size: S16, folds_left: true, ..plan },
            (Some(Access::U16), 0..=127) => Plan { size: S16, cond: unsigned(cond), folds_left: true, ..plan },
            _ => plan,
        }
    }

    /// Whether `user` is a guard or branch whose comparison will carry out `load`.
    pub(super) fn compares_in_memory(&self, user: Node, load: Node) -> bool {
        let (Op::Guard(cond, _) | Op::Branch(cond)) = self.graph.op(user) else { return false };
        let (x, y) = (self.graph.input(user, 0), self.graph.input(user, 1));
        !self.graph.kind(x).is_floating()
            && matches!(self.plan(cond, x, y), Plan { left, folds_left: true, .. } if left == load)
    }

    fn operands_of(&self, node: Node, op: BinaryOp) -> Option<[Node; 2]> {
        (self.graph.op(node) == Op::Binary(op)).then(|| [0, 1].map(|index| self.graph.input(node, index)))
    }

    /// The operation whose overflow this comparison asks about, in the way of the library's exact arithmetic, and what
    /// the flags must then say.
    fn overflow_test(&self, cond: ir::Cond, x: Node, y: Node) -> Option<(Node, Cond)> {
        use BinaryOp::*;
        let is_of =
            |node: Node, op, [a, b]: [Node; 2]| [Some([a, b]), Some([b, a])].contains(&self.operands_of(node, op));
        let of_product = |(high, sign): (Node, Node)| {
            let (low, count) = self.with_constant(sign, Shr)?;
            (count == 63 && is_of(low, Mul, self.operands_of(high, MulHigh)?)).then_some(low)
        };
        let of_sum = |(first, second): (Node, Node)| {
            self.operands_of(second, Xor)?.into_iter().find(|&result| match self.graph.inputs(result) {
                &[a, b] if is_of(second, Xor, [a, result]) => match self.graph.op(result) {
                    Op::Binary(Add) => is_of(first, Xor, [b, result]),
                    Op::Binary(Sub) => is_of(first, Xor, [a, b]),
                    _ => false,
                },
                _ => false,
            })
        };
        let operation = match cond {
            ir::Cond::Eq | ir::Cond::Ne => of_product((x, y)).or(of_product((y, x)))?,
            ir::Cond::Ge | ir::Cond::Lt if self.graph.as_constant(y) == Some(0) => {
                let [first, second] = self.operands_of(x, And)?;
                of_sum((first, second)).or(of_sum((second, first)))?
            }
            _ => return None,
        };
        Some((operation, if matches!(cond, ir::Cond::Eq | ir::Cond::Ge) { Cond::NoOverflow } else { Cond::Overflow }))
    }

    /// Compares the first two inputs of `node`.
    fn comparison(&mut self, node: Node, cond: ir::Cond) -> Comparison {
        let (x, y) = (self.graph.input(node, 0), self.graph.input(node, 1));
        if self.graph.kind(x).is_floating() {
            return self.float_comparison(cond, x, y);
        }
        if let (Op::Vector(ir::VectorOp::MaskBits(_)), &[mask]) = (self.graph.op(x), self.graph.inputs(x))
            && self.graph.kind(mask) == Kind::Mask
            && self.immediate(y) == Some(0)
            && matches!(cond, ir::Cond::Eq | ir::Cond::Ne)
        {
            let (instruction, flags) = (Instruction::Mask(self.input(mask)), Flags::Plain(integer_condition(cond)));
            return Comparison { instruction, flags, null_check: None };
        }
        if let Some((operation, flags)) = self.overflow_test(cond, x, y)
            && let (Op::Binary(op), &[a, b]) = (self.graph.op(operation), self.graph.inputs(operation))
        {
            let (operands, temp) = ([self.input(a), self.late_input(b)], self.temp(Rep::Int64));
            let instruction = Instruction::Overflow { op, size: size_of(self.graph.kind(a)), operands, temp };
            return Comparison { instruction, flags: Flags::Plain(flags), null_check: None };
        }
        let Plan { cond, size, left, right, is_test, folds_left } = self.plan(cond, x, y);
        let null_check = if folds_left { self.null_check_site(left) } else { None };
        let left = if folds_left {
            Source::Load(self.address(left, Role::Use))
        } else {
            Source::Value(self.value(left, Role::Use))
        };
        let right = match right {
            Right::Immediate(value) => Right::Immediate(value),
            Right::Register(right) => Right::Register(self.input(right)),
        };
        Comparison {
            instruction: Instruction::Integer { size, left, right, is_test },
            flags: Flags::Plain(cond),
            null_check,
        }
    }

    fn float_comparison(&mut self, cond: ir::Cond, x: Node, y: Node) -> Comparison {
        use ir::Cond::*;
        // NaN looks like "below", so each test is turned into one for "above".
        let (cond, x, y) =
            if matches!(cond, FLt | FNotLt | FLe | FNotLe) { (cond.swapped(), y, x) } else { (cond, x, y) };
        let flags = match cond {
            Eq | Ne if x == y => Flags::Plain(if cond == Eq { Cond::NoParity } else { Cond::Parity }),
            Eq => Flags::FloatEqual,
            Ne => Flags::FloatUnequal,
            FGt => Flags::Plain(Cond::Above),
            FNotGt => Flags::Plain(Cond::BelowEqual),
            FGe => Flags::Plain(Cond::AboveEqual),
            FNotGe => Flags::Plain(Cond::Below),
            _ => unreachable!("{cond:?} is for integers"),
        };
        let (left, right) = (self.input(x), self.source(y, Role::Use));
        let instruction = Instruction::Float { precision: precision_of(self.graph.kind(x)), left, right };
        Comparison { instruction, flags, null_check: None }
    }

    pub(super) fn select_branch(&mut self, node: Node, cond: ir::Cond) {
        let comparison = self.comparison(node, cond);
        comparison.null_check.inspect(|&site| self.attach(site));
        let (then, otherwise) = (self.successor(0), self.successor(1));
        self.effect(move |e| {
            let flags = e.compare(comparison);
            let flags_for = |holds| if holds { flags } else { flags.negate() };
            e.branch(then, otherwise, |e, holds, target| e.jump_if(flags_for(holds), target));
        });
    }

    pub(super) fn select_guard(&mut self, node: Node, cond: ir::Cond) {
        if self.defer_null_check(node, cond) {
            return;
        }
        let comparison = self.comparison(node, cond);
        let site = self.site(node, SiteKind::Exits, Handler::Deoptimize);
        self.effect(move |e| {
            let (flags, exit) = (e.compare(comparison), e.exit(site));
            e.jump_if(flags.negate(), exit);
        });
        if let Some(site) = comparison.null_check {
            // An instruction has one site. Nothing moves between the comparison and this empty one.
            self.attach(site);
            self.effect(|_| {});
        }
    }

    /// Gives `truth`. Since it branches, what follows need not wait for that while `guess` is right.
    fn select_guess(&mut self, node: Node, guess: Node, truth: Node) {
        let size = size_of(self.graph.kind(node));
        let (guess, truth, dst) = (self.input(guess), self.late_input(truth), self.tied_result(node));
        self.pure(move |e| {
            let (dst, truth) = (e.gpr(dst), e.gpr(truth));
            let (correct, done) = e.slow_path(move |e| e.asm.mov(size, dst, truth));
            e.mov(size, dst, e.gpr(guess));
            e.asm.cmp(size, dst, truth);
            e.asm.jcc(Cond::NotEqual, correct);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_choice(&mut self, node: Node, cond: ir::Cond) {
        let kind = self.graph.kind(node);
        let (then, otherwise) = (self.graph.input(node, 2), self.graph.input(node, 3));
        if kind.is_floating() && self.select_float_choice(node, cond) {
            return;
        }
        if cond == ir::Cond::Eq && kind.is_integer() && self.graph.inputs(node)[..2] == [then, otherwise] {
            return self.select_guess(node, then, otherwise);
        }
        let comparison = self.comparison(node, cond);
        if let (Some(a), Some(b), Flags::Plain(flags)) =
            (self.immediate(then), self.immediate(otherwise), comparison.flags)
            && a.abs_diff(b) == 1
        {
            let (cond, least) = if a > b { (flags, b) } else { (flags.negate(), a) };
            let (dst, size) = (self.result(node), size_of(kind));
            return self.pure(move |e| {
                e.compare(comparison);
                e.asm.setcc(cond, e.gpr(dst));
                e.asm.movzx(S8, e.gpr(dst), e.gpr(dst));
                if least != 0 {
                    e.asm.add_imm(size, e.gpr(dst), least);
                }
            });
        }

        // Only "or" can be had from two conditional moves, so the value for equality must not be overwritten by them.
        let (flags, then, otherwise) = match comparison.flags {
            Flags::FloatEqual => (Flags::FloatUnequal, otherwise, then),
            flags => (flags, then, otherwise),
        };
        let otherwise = self.input(otherwise);
        let then = if matches!(flags, Flags::Plain(_)) { self.input(then) } else { self.late_input(then) };
        let (dst, size) = (self.tied_result(node), size_of(kind));
        self.pure(move |e| {
            e.compare(comparison);
            let in_place = e.rm(dst) == e.rm(then);
            let (flags, kept, moved) =
                if in_place { (flags.negate(), then, otherwise) } else { (flags, otherwise, then) };
            if kind.is_floating() {
                let done = e.asm.new_label();
                e.asm.move_xmm(e.xmm(dst), e.xmm(kept));
                e.jump_if(flags.negate(), done);
                e.asm.move_xmm(e.xmm(dst), e.xmm(moved));
                return e.asm.bind(done);
            }
            e.mov(size, e.gpr(dst), e.gpr(kept));
            if let Flags::Plain(cond) = flags {
                return e.asm.cmov(cond, size, e.gpr(dst), e.gpr(moved));
            }
            e.asm.cmov(Cond::NotEqual, size, e.gpr(dst), e.gpr(moved));
            e.asm.cmov(Cond::Parity, size, e.gpr(dst), e.gpr(moved));
        });
    }
}

impl Emitter<'_> {
    fn compare(&mut self, comparison: Comparison) -> Flags {
        self.may_fault(comparison.null_check);
        match comparison.instruction {
            Instruction::Mask(mask) => self.asm.vop2(ops::KORTESTQ, VecLen::L128, self.mask(mask), self.mask(mask)),
            Instruction::Overflow { op, size, operands: [left, right], temp } => {
                let (temp, right) = (self.gpr(temp), self.gpr(right));
                self.asm.mov(size, temp, self.gpr(left));
                match op {
                    BinaryOp::Add => self.asm.add(size, temp, right),
                    BinaryOp::Sub => self.asm.sub(size, temp, right),
                    _ => self.asm.imul(size, temp, right),
                }
            }
            Instruction::Float { precision, left, right } => {
                self.asm.compare_float(precision, self.xmm(left), self.source(right))
            }
            Instruction::Integer { size, left, right, is_test } => match (self.source(left), right, is_test) {
                (left, Right::Immediate(mask), true) => self.asm.test_imm(size, left, mask),
                (left, Right::Register(mask), true) => self.asm.test(size, left, self.gpr(mask)),
                (Rm::Reg(left), Right::Immediate(0), false) => self.asm.test(size, Gpr(left), Gpr(left)),
                (left, Right::Immediate(value), false) => self.asm.cmp_imm(size, left, value),
                (Rm::Reg(left), Right::Register(right), false) => self.asm.cmp(size, Gpr(left), self.gpr(right)),
                (Rm::Mem(left), Right::Register(right), false) => {
                    self.asm.alu_store(Alu::Cmp, size, left, self.gpr(right))
                }
            },
        }
        comparison.flags
    }

    fn jump_if(&mut self, flags: Flags, target: Label) {
        match flags {
            Flags::Plain(cond) => self.asm.jcc(cond, target),
            Flags::FloatUnequal => {
                self.asm.jcc(Cond::NotEqual, target);
                self.asm.jcc(Cond::Parity, target);
            }
            Flags::FloatEqual => {
                let unordered = self.asm.new_label();
                self.asm.jcc(Cond::Parity, unordered);
                self.asm.jcc(Cond::Equal, target);
                self.asm.bind(unordered);
            }
        }
    }
}
