//! Folds arithmetic into address modes, and loads into the instructions that use them.

use crate::backend::portable;
use asm::x64::{Mem, Rm};
use optimizer::ir::{self, Access, BinaryOp, Kind, Node, Op, UnaryOp};

use super::Emitter;
use super::Selector;
use crate::backend::mir::{Constraint, Role};
use crate::backend::selection::Opd;
use crate::x64::THREAD;

#[derive(Clone, Copy)]
enum Base {
    None,
    Thread,
    Register(Opd),
}

#[derive(Clone, Copy)]
pub struct Address {
    base: Base,
    index: Option<Opd>,
    shift: u8,
    displacement: i32,
}

/// The last operand of an instruction that can read memory.
#[derive(Clone, Copy)]
pub enum Source {
    /// In a register, a slot or the constant pool.
    Value(Opd),
    Load(Address),
}

/// `base + (index << shift) + displacement`, while it is being matched.
struct Sum {
    base: Option<Node>,
    index: Option<Node>,
    shift: u8,
    displacement: i32,
}

impl Sum {
    /// Adds `constant << shift` if the displacement can hold it.
    fn absorb(&mut self, constant: i64, shift: u8) -> bool {
        let sum = constant.checked_mul(1 << shift).and_then(|scaled| scaled.checked_add(self.displacement.into()));
        // Some room is left for offsets within the access.
        let Some(sum) = sum.filter(|sum| sum.unsigned_abs() < (1 << 31) - 64) else { return false };
        self.displacement = sum as i32;
        true
    }
}

impl Selector<'_> {
    /// The address that `access`, a load, store, atomic or card mark, names.
    pub(super) fn address(&mut self, access: Node, role: Role) -> Address {
        let mem = self.graph.op(access).mem().expect("the node names an address");
        let (base, index) = (self.graph.input(access, 0), self.graph.input(access, 1));
        let mut sum = Sum { base: Some(base), index: Some(index), shift: mem.shift, displacement: mem.offset };
        self.fold_index(&mut sum, &mem);
        self.fold_base(&mut sum, &mem, self.graph.block_of(access));
        let is_at_least = |limit: u32| sum.base.is_none() || sum.displacement.unsigned_abs() >= limit;
        if matches!(self.graph.op(access), Op::LoadLanes(..) | Op::StoreLanes(..)) {
            // These may add to the displacement.
            self.out.displacements.has_unlisted |= is_at_least(portable::LARGE / 2);
        } else if is_at_least(portable::LARGE) {
            // A base that is reached through a sum is not named, which keeps the code from being saved.
            let base = self.fixed_bits(base).filter(|_| sum.base.is_none());
            self.out.displacements.listed.push((sum.displacement, base));
        }
        let base = match sum.base {
            None => Base::None,
            Some(base) if self.graph.op(base) == Op::Thread => Base::Thread,
            Some(base) => Base::Register(self.zero_extended_input(base, role)),
        };
        let index = sum.index.map(|index| self.zero_extended_input(index, role));
        Address { base, index, shift: sum.shift, displacement: sum.displacement }
    }

    /// Leaves a `Long` as the index, or an `Int` that is to be extended with zeros.
    fn fold_index(&self, sum: &mut Sum, mem: &ir::Mem) {
        let graph = self.graph;
        let Some(mut index) = sum.index else { return };
        if graph.as_constant(index).is_some_and(|constant| sum.absorb(constant, sum.shift)) {
            return sum.index = None;
        }
        let whole = index;
        loop {
            if let Some((rest, constant)) = self.with_constant(index, BinaryOp::Add)
                && sum.absorb(constant, sum.shift)
            {
                index = rest;
            } else if let Some((rest, count @ 1..=3)) = self.with_constant(index, BinaryOp::Shl)
                && sum.shift + count as u8 <= 3
            {
                (index, sum.shift) = (rest, sum.shift + count as u8);
            } else {
                break;
            }
        }
        sum.index = Some(index);

        let Op::Unary(op @ (UnaryOp::ZeroExtend | UnaryOp::Convert)) = graph.op(index) else { return };
        let int = graph.input(index, 0);
        if graph.kind(int) != Kind::Int {
            return;
        }
        let is_element_index =
            index == whole && mem.alias.is_element() && mem.offset == layout::array::BASE_OFFSET as i32;
        let is_natural = graph.range(int).0 >= 0 || is_element_index;
        if !is_natural && op == UnaryOp::Convert {
            return;
        }
        sum.index = Some(int);
        // Unsigned, the sum does not wrap if a natural number grows, or if the result is natural and has shrunk.
        let cannot_wrap = |rest, constant: i64| if constant > 0 { graph.range(rest).0 >= 0 } else { is_natural };
        if let Some((rest, constant)) = self.with_constant(int, BinaryOp::Add)
            && self.out.scheduled.use_counts[int] == 1
            && cannot_wrap(rest, constant)
            && sum.absorb(constant, sum.shift)
        {
            sum.index = Some(rest);
        }
    }

    fn fold_base(&self, sum: &mut Sum, mem: &ir::Mem, block: ir::Block) {
        let graph = self.graph;
        let Some(mut base) = sum.base else { return };
        while let Some((rest, constant)) = self.with_constant(base, BinaryOp::Add)
            && sum.absorb(constant, 0)
        {
            base = rest;
        }
        sum.base = Some(base);
        let constant = self.fixed_bits(base).and_then(|address| self.narrowed(address));
        if constant.is_some_and(|address| sum.absorb(address.into(), 0)) {
            sum.base = None;
        } else if graph.op(base) == Op::Unary(UnaryOp::Decode)
            && !self.narrow_is_address()
            && self.owns_undisturbed(base)
        {
            if sum.index.is_none() || sum.shift == 0 {
                let shift = self.out.context.heap.references.address_shift();
                (sum.base, sum.index, sum.shift) = (sum.index, Some(graph.input(base, 0)), shift);
            }
        } else if graph.op(base) == Op::Binary(BinaryOp::Add) && sum.index.is_none() && graph.block_of(base) == block {
            (sum.base, sum.index, sum.shift) = (Some(graph.input(base, 0)), Some(graph.input(base, 1)), 0);
            self.fold_index(sum, &ir::Mem { alias: ir::Alias::ANY, ..*mem });
        }
    }

    /// How `node` reads memory, if it is a load that the current instruction may carry out instead.
    pub(super) fn foldable_load(&self, node: Node) -> Option<Access> {
        match self.graph.op(node) {
            Op::Load(mem) if self.owns_undisturbed(node) => Some(mem.access),
            _ => None,
        }
    }

    /// Whether `node` is such a load, and as wide as its value.
    pub(super) fn is_foldable(&self, node: Node) -> bool {
        use Access::*;
        matches!(self.foldable_load(node), Some(I32 | I64 | F32 | F64 | Narrow | Address | Vector(_)))
    }

    pub(super) fn source(&mut self, node: Node, role: Role) -> Source {
        if self.is_foldable(node) {
            Source::Load(self.address(node, role))
        } else {
            Source::Value(self.value(node, role))
        }
    }

    /// `node` wherever it is. An integer constant is cheaper to make than to load.
    pub(super) fn value(&mut self, node: Node, role: Role) -> Opd {
        let vreg = self.vreg(node);
        let is_made = self.out.function.is_constant(vreg)
            && self.out.function.rep(vreg).class() == crate::backend::mir::Class::General
            && !matches!(self.out.function.constant(vreg), crate::backend::mir::Constant::Root(_));
        self.operand_of(vreg, role, if is_made { Constraint::Register } else { Constraint::RegisterOrMemory })
    }
}

impl Emitter<'_> {
    #[inline]
    pub fn mem(&self, Address { base, index, shift, displacement }: Address) -> Mem {
        let base = match base {
            Base::None => None,
            Base::Thread => Some(THREAD),
            Base::Register(base) => Some(self.gpr(base)),
        };
        match (base, index) {
            (Some(base), None) => Mem::base(base, displacement),
            (Some(base), Some(index)) => Mem::indexed(base, self.gpr(index), 1 << shift, displacement),
            (None, Some(index)) if shift == 0 => Mem::base(self.gpr(index), displacement),
            (None, Some(index)) => Mem::scaled(self.gpr(index), 1 << shift, displacement),
            (None, None) => Mem::displacement(displacement),
        }
    }

    #[inline]
    pub fn source(&self, source: Source) -> Rm {
        match source {
            Source::Value(value) => self.rm(value),
            Source::Load(address) => self.mem(address).into(),
        }
    }
}
