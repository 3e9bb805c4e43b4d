//! The static constraints on code (JVMS 4.9.1), which hold for unreachable instructions too.
//! Once they pass, the code can be decoded and its constants read without further checks.

use super::{Hierarchy, Outcome, Type, Verifier};
use crate::bytecode::{Insn, InvokeKind, Switch, switch_padding, try_decode};
use crate::error::{ClassFileError, Result, ensure, require};
use crate::format::MAX_DIMENSIONS;
use crate::reader::rows;
use crate::{Constant, FieldType, Name};

const LDC2_W: u8 = 20;
const NEW: u8 = 187;

/// The analyses in `flow` keep a frame for each block, and a block for each handler that covers it.
/// This limits branches times slots, and branches times handlers, to keep those tables small.
const MAX_FLOW_CELLS: usize = 1 << 27;

/// Which bytes of a method start an instruction.
pub(super) struct Starts(Vec<bool>);

impl Starts {
    pub fn contains(&self, bci: u32) -> bool {
        self.0.get(bci as usize) == Some(&true)
    }

    fn is_boundary(&self, bci: u32) -> bool {
        self.contains(bci) || bci as usize == self.0.len()
    }
}

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    pub(super) fn check_structure(&mut self) -> Result<Starts> {
        let code = self.code;
        let mut starts = Starts(vec![false; code.bytecode.len()]);
        let mut branches = Vec::new();
        let mut exits = 0;
        self.bci = 0;
        while (self.bci as usize) < code.bytecode.len() {
            let bad = || ClassFileError::verify("Bad instruction");
            let (insn, next) = try_decode(&code.bytecode, self.bci).ok_or_else(bad)?;
            starts.0[self.bci as usize] = true;
            self.check_operands(insn, &code.bytecode[self.bci as usize..next as usize])?;
            insn.for_each_target(|target| branches.push((self.bci, target)));
            exits += usize::from(!insn.falls_through());
            self.bci = next;
        }
        let branch_count = branches.len() + exits + code.handlers.len();
        for (bci, target) in branches {
            self.bci = bci;
            ensure!(starts.contains(target), "Illegal target of jump or branch");
        }
        self.bci = 0;
        for handler in &code.handlers {
            require!(
                starts.contains(handler.start) && starts.is_boundary(handler.end),
                "Illegal exception table range"
            );
            require!(starts.contains(handler.target), "Illegal exception table handler");
        }
        let width = usize::from(code.max_locals) + usize::from(code.max_stack) + code.handlers.len();
        ensure!(branch_count * width <= MAX_FLOW_CELLS, "Method is too complex to verify");
        Ok(starts)
    }

    pub(super) fn check_variable_ranges(&self, starts: &Starts) -> Result<()> {
        for [start, length, _, _, _] in rows(&self.code.variable_table) {
            let (start, end) = (u32::from(start), u32::from(start) + u32::from(length));
            require!(starts.contains(start) && starts.is_boundary(end), "Illegal local variable table range");
        }
        Ok(())
    }

    /// What each entry of the exception table catches.
    pub(super) fn catch_types(&mut self) -> Outcome<Vec<Type>, H::Error> {
        let code = self.code;
        let caught = code.handlers.iter().map(|handler| {
            let throwable = self.types.named("java/lang/Throwable");
            let caught = handler.catch_type.map_or(throwable, |index| self.types.at(index));
            let is_throwable = self.types.is_assignable(caught, throwable)?;
            ensure!(is_throwable, "Catch type is not a subclass of Throwable in exception handler {}", handler.target);
            ensure!(code.max_stack >= 1, "Operand stack overflow");
            Ok(caught)
        });
        caught.collect()
    }

    /// The class that the `new` at `bci` makes, if there is one.
    pub(super) fn class_created_at(&self, bci: u16) -> Option<u16> {
        let &[NEW, high, low, ..] = self.code.bytecode.get(usize::from(bci)..)? else { return None };
        Some(u16::from_be_bytes([high, low]))
    }

    #[inline]
    fn check_operands(&mut self, insn: Insn, bytes: &[u8]) -> Result<()> {
        let pool = &self.class.pool;
        match insn {
            Insn::Load(kind, local) | Insn::Store(kind, local) => self.check_local(local, kind.slots())?,
            Insn::Increment(local, _) | Insn::Ret(local) => self.check_local(local, 1)?,
            Insn::Ldc(index) => {
                let constant = pool.get(index);
                let is_too_new = matches!(constant, Constant::Class { .. }) && self.class.version.major < 49;
                ensure!(constant.is_loadable() && !is_too_new, "{}", bad_constant(index));
                ensure!(pool.loaded_kind(index).is_wide() == (bytes[0] == LDC2_W), "{}", bad_constant(index));
            }
            Insn::Switch(switch) => self.check_switch(switch, bytes)?,
            Insn::GetStatic(index) | Insn::PutStatic(index) | Insn::GetField(index) | Insn::PutField(index) => {
                let Constant::FieldRef { class_index, .. } = pool.get(index) else { return Err(bad_constant(index)) };
                let is_static = matches!(insn, Insn::GetStatic(_) | Insn::PutStatic(_));
                ensure!(
                    is_static || !self.types.at(class_index).is_array(),
                    "Expecting reference to class at index {index}"
                );
            }
            Insn::Invoke(kind, index) => self.check_invoke(kind, index, bytes)?,
            Insn::InvokeDynamic(index) => {
                ensure!(matches!(pool.get(index), Constant::InvokeDynamic { .. }), "{}", bad_constant(index));
                ensure!(bytes[3..] == [0, 0], "Third and fourth operand bytes of invokedynamic must be zero");
                ensure!(!pool.dynamic_ref(index).name.0.starts_with(b"<"), "Illegal call to internal method");
            }
            Insn::New(index) => ensure!(self.dimensions(index)? == 0, "Illegal use of new on an array class"),
            Insn::NewReferenceArray(index) => {
                ensure!(self.dimensions(index)? < MAX_DIMENSIONS, "Array with too many dimensions")
            }
            Insn::NewMultiArray(index, lengths) => {
                ensure!(
                    (1..=self.dimensions(index)?).contains(&lengths.into()),
                    "Illegal dimension in multianewarray instruction"
                )
            }
            Insn::CheckCast(index) | Insn::InstanceOf(index) => drop(self.dimensions(index)?),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn check_local(&self, local: u16, slots: usize) -> Result<()> {
        ensure!(usize::from(local) + slots <= self.code.max_locals.into(), "Illegal local variable number {local}");
        Ok(())
    }

    /// Fails unless the index is of a `Class` constant.
    fn dimensions(&self, index: u16) -> Result<usize> {
        let name = self.class.pool.try_class_name(index).ok_or_else(|| bad_constant(index))?;
        Ok(FieldType::of_class(name).dimensions())
    }

    fn check_switch(&self, switch: Switch, bytes: &[u8]) -> Result<()> {
        let is_padded_with_zeros = bytes[1..=switch_padding(self.bci)].iter().all(|&byte| byte == 0);
        ensure!(
            self.class.version.major >= 51 || is_padded_with_zeros,
            "Nonzero padding byte in lookupswitch or tableswitch"
        );
        ensure!(switch.cases().is_sorted_by(|first, second| first.0 < second.0), "Bad lookupswitch instruction");
        Ok(())
    }

    fn check_invoke(&mut self, kind: InvokeKind, index: u16, bytes: &[u8]) -> Result<()> {
        let pool = &self.class.pool;
        let (fits, name_and_type) = match pool.get(index) {
            Constant::MethodRef { name_and_type, .. } => (kind != InvokeKind::Interface, name_and_type),
            Constant::InterfaceMethodRef { name_and_type, .. } if kind == InvokeKind::Interface => {
                (true, name_and_type)
            }
            Constant::InterfaceMethodRef { name_and_type, .. } => {
                (kind != InvokeKind::Virtual && self.class.version.major >= 52, name_and_type)
            }
            _ => (false, 0),
        };
        ensure!(fits, "{}", bad_constant(index));
        let callee = self.members.describe(name_and_type, self.types);
        let is_constructor_call = kind == InvokeKind::Special && callee.name == Name::INIT;
        ensure!(is_constructor_call || !callee.name.0.starts_with(b"<"), "Illegal call to internal method");
        if kind == InvokeKind::Interface {
            let slots = callee.signature.parameter_slots + 1;
            ensure!(u32::from(bytes[3]) == slots, "Inconsistent args count operand in invokeinterface");
            ensure!(bytes[4] == 0, "Fourth operand byte of invokeinterface must be zero");
        }
        Ok(())
    }
}

#[cold]
fn bad_constant(index: u16) -> ClassFileError {
    ClassFileError::verify(format!("Illegal type at constant pool entry {index}"))
}
