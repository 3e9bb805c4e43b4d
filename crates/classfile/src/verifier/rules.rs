//! What each instruction needs of the frame, and what it does to it. Where control goes next is for the caller.

use super::{Hierarchy, Outcome, Type, Verifier};
use crate::bytecode::{Element, Insn, StackOp};
use crate::error::{ClassFileError, Result, ensure};
use crate::{Constant, FieldType, Kind};

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    #[inline]
    pub(super) fn execute(&mut self, insn: Insn) -> Outcome<(), H::Error> {
        match insn {
            Insn::Nop | Insn::Goto(_) => {}
            Insn::NullConst => self.push(Type::Null)?,
            Insn::IntConst(_) => self.push(Type::Int)?,
            Insn::LongConst(_) => self.push(Type::Long)?,
            Insn::FloatConst(_) => self.push(Type::Float)?,
            Insn::DoubleConst(_) => self.push(Type::Double)?,
            Insn::Ldc(index) => self.load_constant(index)?,
            Insn::Load(kind, local) => self.push(self.local(kind, local)?)?,
            Insn::Store(kind, local) => self.store(kind, local)?,
            Insn::Increment(local, _) => drop(self.local(Kind::Int, local)?),
            Insn::ArrayLoad(element) => {
                self.pop(Type::Int)?;
                let component = self.pop_array(element)?;
                self.push(component)?;
            }
            Insn::ArrayStore(element) => {
                self.pop(Type::of_kind(element.kind()))?;
                self.pop(Type::Int)?;
                self.pop_array(element)?;
            }
            Insn::Stack(op) => self.shuffle(op)?,
            Insn::Binary(op, kind) => {
                self.operate(&[kind, if op.is_shift() { Kind::Int } else { kind }], Some(kind))?
            }
            Insn::Negate(kind) => self.operate(&[kind], Some(kind))?,
            Insn::Convert(from, to) => self.operate(&[from], Some(to))?,
            Insn::Narrow(_) => self.operate(&[Kind::Int], Some(Kind::Int))?,
            Insn::Compare(kind, _) => self.operate(&[kind, kind], Some(Kind::Int))?,
            Insn::If(..) | Insn::Switch(_) => self.operate(&[Kind::Int], None)?,
            Insn::IfInts(..) => self.operate(&[Kind::Int, Kind::Int], None)?,
            Insn::IfReferences(..) => {
                self.pop_reference()?;
                self.pop_reference()?;
            }
            Insn::IfNull(..) | Insn::MonitorEnter | Insn::MonitorExit => drop(self.pop_reference()?),
            Insn::Jsr(_) | Insn::Ret(_) => {
                return Err(
                    ClassFileError::verify("Bad instruction\nSubroutines need a class file version below 51").into()
                );
            }
            Insn::Return(kind) => self.return_from_method(kind)?,
            Insn::GetStatic(index) | Insn::PutStatic(index) | Insn::GetField(index) | Insn::PutField(index) => {
                self.access_field(insn, index)?
            }
            Insn::Invoke(kind, index) => self.invoke(kind, index)?,
            Insn::InvokeDynamic(index) => self.invoke_dynamic(index)?,
            Insn::New(_) => self.new_object()?,
            Insn::NewArray(element) => {
                self.pop(Type::Int)?;
                self.push(Type::array_of(element))?;
            }
            Insn::NewReferenceArray(index) => {
                self.pop(Type::Int)?;
                if let Type::Reference(dimensions, symbol) = self.types.at(index) {
                    self.push(Type::Reference(dimensions + 1, symbol))?;
                }
            }
            Insn::NewMultiArray(index, lengths) => {
                (0..lengths).try_for_each(|_| self.pop(Type::Int).map(drop))?;
                self.push_class(index)?;
            }
            Insn::ArrayLength => {
                self.pop_if(|array| array == Type::Null || array.is_array(), "an array")?;
                self.push(Type::Int)?;
            }
            Insn::Throw => {
                let throwable = self.types.named("java/lang/Throwable");
                self.pop(throwable)?;
            }
            Insn::CheckCast(index) => {
                self.pop(Type::OBJECT)?;
                self.push_class(index)?;
            }
            Insn::InstanceOf(_) => self.operate(&[Kind::Reference], Some(Kind::Int))?,
        }
        Ok(())
    }

    #[inline]
    pub(super) fn push(&mut self, value: Type) -> Result<()> {
        value.append_to(&mut self.frame.stack, Type::SecondHalf);
        self.check_depth()
    }

    fn push_class(&mut self, index: u16) -> Result<()> {
        let class = self.types.at(index);
        self.push(class)
    }

    #[inline]
    fn check_depth(&self) -> Result<()> {
        ensure!(self.frame.stack.len() <= self.code.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    /// Pops a whole value, of one slot or two.
    #[inline]
    fn pop_any(&mut self) -> Result<Type> {
        let stack = &mut self.frame.stack;
        stack.pop_if(|top| *top == Type::SecondHalf);
        stack.pop().ok_or_else(|| ClassFileError::verify("Operand stack underflow"))
    }

    #[inline]
    pub(super) fn pop(&mut self, expected: Type) -> Outcome<Type, H::Error> {
        let actual = self.pop_any()?;
        if self.types.is_assignable(actual, expected)? {
            return Ok(actual);
        }
        Err(self.mismatch("Bad type on operand stack", actual, &self.types.describe(expected)).into())
    }

    #[inline]
    fn pop_if(&mut self, fits: impl Fn(Type) -> bool, expected: &str) -> Result<Type> {
        let actual = self.pop_any()?;
        if fits(actual) { Ok(actual) } else { Err(self.mismatch("Bad type on operand stack", actual, expected)) }
    }

    pub(super) fn pop_reference(&mut self) -> Result<Type> {
        self.pop_if(Type::is_reference, "reference type")
    }

    #[cold]
    pub(super) fn mismatch(&self, what: &str, actual: Type, expected: &str) -> ClassFileError {
        ClassFileError::verify(format!("{what}\nType {} is not assignable to {expected}", self.types.describe(actual)))
    }

    #[inline]
    fn operate(&mut self, operands: &[Kind], result: Option<Kind>) -> Outcome<(), H::Error> {
        for &kind in operands.iter().rev() {
            self.pop(Type::of_kind(kind))?;
        }
        Ok(result.map_or(Ok(()), |kind| self.push(Type::of_kind(kind)))?)
    }

    /// Returns the type of its elements.
    fn pop_array(&mut self, element: Element) -> Result<Type> {
        let fits = |array: Type| match element {
            _ if array == Type::Null => true,
            Element::Reference => array.reference_component().is_some(),
            Element::Byte => array == Type::array_of(Element::Byte) || array == Type::array_of(Element::Boolean),
            _ => array == Type::array_of(element),
        };
        let array = self.pop_if(fits, "the array type that the instruction needs")?;
        Ok(match element {
            Element::Reference => array.reference_component().unwrap_or(Type::Null),
            _ => Type::of_kind(element.kind()),
        })
    }

    #[inline]
    fn local(&self, kind: Kind, local: u16) -> Result<Type> {
        let (actual, expected) = (self.frame.local(local.into()), Type::of_kind(kind));
        if actual == expected || (kind == Kind::Reference && actual.is_reference()) {
            return Ok(actual);
        }
        Err(self.mismatch("Bad local variable type", actual, &self.types.describe(expected)))
    }

    fn store(&mut self, kind: Kind, local: u16) -> Outcome<(), H::Error> {
        let value = match kind {
            Kind::Reference => {
                self.pop_if(|value| value.is_reference() || matches!(value, Type::ReturnAddress(_)), "reference type")?
            }
            _ => self.pop(Type::of_kind(kind))?,
        };
        let local = usize::from(local);
        if self.frame.local(local) != value {
            self.spend(local.saturating_sub(self.frame.locals.len()))?;
            self.frame.set_local(local, value);
            self.have_locals_changed = true;
        }
        Ok(())
    }

    fn load_constant(&mut self, index: u16) -> Result<()> {
        let pool = &self.class.pool;
        let constant = match pool.get(index) {
            Constant::String { .. } => self.types.named("java/lang/String"),
            Constant::Class { .. } => self.types.named("java/lang/Class"),
            Constant::MethodHandle { .. } => self.types.named("java/lang/invoke/MethodHandle"),
            Constant::MethodType { .. } => self.types.named("java/lang/invoke/MethodType"),
            Constant::Dynamic { .. } => self.types.of(FieldType::new(pool.dynamic_ref(index).descriptor)),
            _ => Type::of_kind(pool.loaded_kind(index)),
        };
        self.push(constant)
    }

    fn shuffle(&mut self, op: StackOp) -> Result<()> {
        let (stack, (popped, pushed)) = (&mut self.frame.stack, op.shuffle());
        ensure!(stack.len() >= popped, "Operand stack underflow");
        // It cuts the stack below the popped slots, and below the first that it pushes.
        let base = stack.len() - popped;
        let splits_a_value = [0, *pushed.first().unwrap_or(&0)].iter().any(|cut| stack[base + cut] == Type::SecondHalf);
        ensure!(!splits_a_value, "Bad type on operand stack\nThe instruction would split a long or double");
        op.apply(stack);
        self.check_depth()
    }

    fn return_from_method(&mut self, kind: Option<Kind>) -> Outcome<(), H::Error> {
        match (kind, self.result) {
            (None, None) => {
                ensure!(!self.frame.is_this_uninitialized, "Constructor must call super() or this() before return")
            }
            (None, Some(_)) => return Err(ClassFileError::verify("Method expects a return value").into()),
            (Some(_), None) => return Err(ClassFileError::verify("Method does not expect a return value").into()),
            (Some(kind), Some(result)) => {
                let actual = self.pop(Type::of_kind(kind))?;
                if !self.types.is_assignable(actual, result)? {
                    return Err(self.mismatch("Bad return type", actual, &self.types.describe(result)).into());
                }
            }
        }
        Ok(())
    }

    fn new_object(&mut self) -> Result<()> {
        // An object from an earlier run of this instruction must not pass for initialized when the new one is.
        let object = Type::Uninitialized(self.bci as u16);
        self.spend(self.frame.size())?;
        ensure!(!self.frame.stack.contains(&object), "Uninitialized object exists on backward branch");
        if self.frame.locals.contains(&object) {
            self.frame.replace(object, Type::Top);
            self.have_locals_changed = true;
        }
        self.push(object)
    }
}
