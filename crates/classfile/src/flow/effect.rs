//! What each instruction does to the operand stack.

use crate::bytecode::{Insn, InvokeKind, StackOp};
use crate::{Constant, ConstantPool, FieldType, Kind, MethodDescriptor, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackEffect {
    /// Pops that many slots, then pushes at most one value.
    Replace(usize, Option<Kind>),
    Shuffle(StackOp),
}

impl StackEffect {
    /// The instruction must be from verified code that uses this pool.
    pub fn of(insn: &Insn, pool: &ConstantPool) -> Self {
        use Kind::{Double, Float, Int, Long, Reference};
        let field = |index| FieldType::new(pool.member_ref(index).descriptor).kind();
        let call = |descriptor: Name, receiver_slots: usize| {
            let descriptor = MethodDescriptor::new(descriptor);
            (receiver_slots + descriptor.parameter_slots(), descriptor.result().map(FieldType::kind))
        };
        let (popped, pushed) = match *insn {
            Insn::Stack(op) => return StackEffect::Shuffle(op),
            Insn::Nop | Insn::Increment(..) | Insn::Goto(_) | Insn::Ret(_) | Insn::Return(None) => (0, None),
            Insn::NullConst | Insn::New(_) | Insn::Jsr(_) => (0, Some(Reference)),
            Insn::IntConst(_) => (0, Some(Int)),
            Insn::LongConst(_) => (0, Some(Long)),
            Insn::FloatConst(_) => (0, Some(Float)),
            Insn::DoubleConst(_) => (0, Some(Double)),
            Insn::Ldc(index) => (0, Some(pool.loaded_kind(index))),
            Insn::Load(kind, _) => (0, Some(kind)),
            Insn::Store(kind, _) | Insn::Return(Some(kind)) => (kind.slots(), None),
            Insn::ArrayLoad(element) => (2, Some(element.kind())),
            Insn::ArrayStore(element) => (2 + element.kind().slots(), None),
            Insn::Binary(op, kind) => (kind.slots() + if op.is_shift() { 1 } else { kind.slots() }, Some(kind)),
            Insn::Negate(kind) => (kind.slots(), Some(kind)),
            Insn::Convert(from, to) => (from.slots(), Some(to)),
            Insn::Narrow(_) | Insn::ArrayLength | Insn::InstanceOf(_) => (1, Some(Int)),
            Insn::Compare(kind, _) => (2 * kind.slots(), Some(Int)),
            Insn::If(..)
            | Insn::IfNull(..)
            | Insn::Switch(_)
            | Insn::Throw
            | Insn::MonitorEnter
            | Insn::MonitorExit => (1, None),
            Insn::IfInts(..) | Insn::IfReferences(..) => (2, None),
            Insn::GetStatic(index) => (0, Some(field(index))),
            Insn::PutStatic(index) => (field(index).slots(), None),
            Insn::GetField(index) => (1, Some(field(index))),
            Insn::PutField(index) => (1 + field(index).slots(), None),
            Insn::Invoke(kind, index) => {
                call(pool.member_ref(index).descriptor, usize::from(kind != InvokeKind::Static))
            }
            Insn::InvokeDynamic(index) => call(pool.dynamic_ref(index).descriptor, 0),
            Insn::NewArray(_) | Insn::NewReferenceArray(_) | Insn::CheckCast(_) => (1, Some(Reference)),
            Insn::NewMultiArray(_, dimensions) => (dimensions.into(), Some(Reference)),
        };
        StackEffect::Replace(popped, pushed)
    }

    /// The stack's depth afterwards, in slots.
    pub fn depth_after(self, depth: usize) -> usize {
        match self {
            StackEffect::Replace(popped, pushed) => depth - popped + pushed.map_or(0, Kind::slots),
            StackEffect::Shuffle(op) => depth - op.shuffle().0 + op.shuffle().1.len(),
        }
    }
}

impl ConstantPool<'_> {
    /// What an `ldc` of this loadable constant pushes.
    pub fn loaded_kind(&self, index: u16) -> Kind {
        match self.get(index) {
            Constant::Integer(_) => Kind::Int,
            Constant::Long(_) => Kind::Long,
            Constant::Float(_) => Kind::Float,
            Constant::Double(_) => Kind::Double,
            Constant::Dynamic { .. } => FieldType::new(self.dynamic_ref(index).descriptor).kind(),
            _ => Kind::Reference,
        }
    }
}
