//! The rules for field accesses and calls: argument types, constructors, strict fields and protected members.

use super::frame::FieldSet;
use super::{Hierarchy, Outcome, Type, Types, Verifier};
use crate::bytecode::{Insn, InvokeKind};
use crate::error::ensure;
use crate::{Access, ClassFile, Constant, FieldType, MethodDescriptor, Name};
use hashbrown::HashMap;

/// A descriptor in verification types. A field's type is its result.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// Where its parameters start and end in `Members::parameters`.
    parameters: (u32, u32),
    pub parameter_slots: u32,
    result: Option<Type>,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub name: Name<'a>,
    descriptor: Name<'a>,
    pub signature: Signature,
}

#[derive(Clone, Copy)]
struct StrictField {
    number: usize,
    is_final: bool,
}

/// What is known of the members that a class declares and refers to.
pub(super) struct Members<'a> {
    class: &'a ClassFile<'a>,
    /// For each `Utf8` constant, one more than the index of its signature; 0 until it is needed.
    signature_numbers: Vec<u16>,
    signatures: Vec<Signature>,
    parameters: Vec<Type>,
    strict_fields: HashMap<(Name<'a>, Name<'a>), StrictField>,
    all_strict_fields: FieldSet,
    /// Whether each member reference seen so far is to a protected member of a superclass in another package.
    is_protected: HashMap<u16, bool>,
}

impl<'a> Members<'a> {
    pub fn new(class: &'a ClassFile<'a>) -> Self {
        let (mut strict_fields, mut all_strict_fields) = (HashMap::new(), FieldSet::default());
        let strict =
            class.fields.iter().filter(|field| field.access.contains(Access::STRICT_INIT) && !field.is_static());
        for (number, field) in strict.enumerate() {
            strict_fields.insert(
                (field.name, field.descriptor),
                StrictField { number, is_final: field.access.contains(Access::FINAL) },
            );
            all_strict_fields.insert(number);
        }
        Members {
            class,
            signature_numbers: vec![0; class.pool.len()],
            signatures: Vec::new(),
            parameters: Vec::new(),
            strict_fields,
            all_strict_fields,
            is_protected: HashMap::new(),
        }
    }

    pub fn all_strict_fields(&self) -> FieldSet {
        self.all_strict_fields.clone()
    }

    pub fn strict_field_number(&self, name: Name<'a>, descriptor: Name<'a>) -> Option<usize> {
        self.strict_fields.get(&(name, descriptor)).map(|field| field.number)
    }

    /// Reads a `NameAndType` constant.
    pub fn describe<H: Hierarchy<'a>>(&mut self, index: u16, types: &mut Types<'_, 'a, H>) -> Member<'a> {
        let pool = &self.class.pool;
        let Constant::NameAndType { name_index, descriptor_index } = pool.get(index) else {
            unreachable!("the format checks passed")
        };
        let (descriptor, slot) = (pool.utf8(descriptor_index), usize::from(descriptor_index));
        if self.signature_numbers[slot] == 0 {
            let signature = self.read_signature(descriptor, types);
            self.signatures.push(signature);
            self.signature_numbers[slot] = self.signatures.len() as u16;
        }
        let signature = self.signatures[usize::from(self.signature_numbers[slot] - 1)];
        Member { name: pool.utf8(name_index), descriptor, signature }
    }

    fn read_signature<H: Hierarchy<'a>>(&mut self, descriptor: Name<'a>, types: &mut Types<'_, 'a, H>) -> Signature {
        if !descriptor.0.starts_with(b"(") {
            return Signature {
                parameters: (0, 0),
                parameter_slots: 0,
                result: Some(types.of(FieldType::new(descriptor))),
            };
        }
        let (descriptor, start, mut parameter_slots) = (MethodDescriptor::new(descriptor), self.parameters.len(), 0);
        for parameter in descriptor.parameters() {
            self.parameters.push(types.of(parameter));
            parameter_slots += parameter.slots() as u32;
        }
        let result = descriptor.result().map(|result| types.of(result));
        Signature { parameters: (start as u32, self.parameters.len() as u32), parameter_slots, result }
    }
}

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    /// The `Class` constant and the member of a field or method reference.
    fn member(&mut self, index: u16) -> (u16, Member<'a>) {
        let (Constant::FieldRef { class_index, name_and_type }
        | Constant::MethodRef { class_index, name_and_type }
        | Constant::InterfaceMethodRef { class_index, name_and_type }) = self.class.pool.get(index)
        else {
            unreachable!("the structure checks passed")
        };
        (class_index, self.members.describe(name_and_type, self.types))
    }

    pub(super) fn access_field(&mut self, insn: Insn, index: u16) -> Outcome<(), H::Error> {
        let (class_index, field) = self.member(index);
        let value = field.signature.result.unwrap_or(Type::Top);
        let is_write = matches!(insn, Insn::PutStatic(_) | Insn::PutField(_));
        if is_write {
            self.pop(value)?;
        }
        if matches!(insn, Insn::GetField(_) | Insn::PutField(_)) {
            let holder = self.types.at(class_index);
            if !(is_write && holder == self.types.current && self.write_own_field(field)?) {
                let object = self.pop(holder)?;
                self.check_protected(index, object)?;
            }
        }
        Ok(if is_write { Ok(()) } else { self.push(value) }?)
    }

    /// A constructor may set its class's fields before `this` is initialized. Returns whether this is such a write.
    fn write_own_field(&mut self, field: Member<'a>) -> Outcome<bool, H::Error> {
        let strict = self.members.strict_fields.get(&(field.name, field.descriptor)).copied();
        if self.frame.stack.last() != Some(&Type::UninitializedThis) {
            ensure!(!strict.is_some_and(|strict| strict.is_final), "Illegal use of putfield on a strict final field");
            return Ok(false);
        }
        match strict {
            Some(strict) => self.frame.unset_fields.remove(strict.number),
            None => {
                self.spend(self.class.fields.len())?;
                if self.class.field(field.name, field.descriptor).is_none() {
                    return Ok(false);
                }
            }
        }
        self.frame.stack.pop();
        Ok(true)
    }

    fn pop_arguments(&mut self, signature: Signature) -> Outcome<(), H::Error> {
        let (start, end) = signature.parameters;
        (start..end).rev().try_for_each(|index| self.pop(self.members.parameters[index as usize]).map(drop))
    }

    fn push_result(&mut self, signature: Signature) -> Outcome<(), H::Error> {
        Ok(signature.result.map_or(Ok(()), |result| self.push(result))?)
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Outcome<(), H::Error> {
        let Constant::InvokeDynamic { name_and_type, .. } = self.class.pool.get(index) else {
            unreachable!("the structure checks passed")
        };
        let signature = self.members.describe(name_and_type, self.types).signature;
        self.pop_arguments(signature)?;
        self.push_result(signature)
    }

    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Outcome<(), H::Error> {
        let (class_index, callee) = self.member(index);
        self.pop_arguments(callee.signature)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if callee.name == Name::INIT => self.construct(index, class_index)?,
            InvokeKind::Special => {
                self.check_special_holder(index, class_index)?;
                self.pop(self.types.current)?;
            }
            InvokeKind::Virtual | InvokeKind::Interface => {
                let holder = self.types.at(class_index);
                let receiver = self.pop(holder)?;
                let clones_an_array = holder == Type::OBJECT && receiver.is_array() && callee.name == "clone";
                if kind == InvokeKind::Virtual && !clones_an_array {
                    self.check_protected(index, receiver)?;
                }
            }
        }
        self.push_result(callee.signature)
    }

    fn check_special_holder(&mut self, index: u16, class_index: u16) -> Outcome<(), H::Error> {
        let (class, name) = (self.class, self.class.pool.class_name(class_index));
        self.spend(class.interfaces.len())?;
        let holder = self.types.at(class_index);
        if holder == self.types.current || Some(name) == class.super_name || class.interfaces.contains(&name) {
            return Ok(());
        }
        ensure!(
            self.types.is_assignable(self.types.current, holder)?,
            "Bad invokespecial instruction: current class isn't assignable to reference class."
        );
        ensure!(
            !class.pool.member_ref(index).is_interface,
            "Bad invokespecial instruction: interface method reference is in an indirect superinterface."
        );
        Ok(())
    }

    fn construct(&mut self, index: u16, class_index: u16) -> Outcome<(), H::Error> {
        let (holder, object) = (self.types.at(class_index), self.pop_reference()?);
        let initialized = match object {
            Type::UninitializedThis => {
                if holder != self.types.current {
                    let is_superclass = Some(self.class.pool.class_name(class_index)) == self.class.super_name;
                    ensure!(is_superclass, "Bad <init> method call\nIt is of neither this class nor its superclass");
                    ensure!(self.frame.unset_fields.is_empty(), "All strict fields must be initialized before super()");
                }
                self.frame.is_this_uninitialized = false;
                self.frame.unset_fields = FieldSet::default();
                self.types.current
            }
            Type::Uninitialized(bci) => {
                let created = self.class_created_at(bci).map(|index| self.types.at(index));
                ensure!(created == Some(holder), "Call to wrong <init> method");
                self.check_protected(index, holder)?;
                holder
            }
            _ => {
                return Err(self
                    .mismatch("Bad operand type when invoking <init>", object, "an uninitialized type")
                    .into());
            }
        };
        self.spend(self.frame.size())?;
        self.frame.replace(object, initialized);
        self.have_locals_changed = true;
        Ok(())
    }

    /// A protected member of a superclass in another package may be used only on the current class (JVMS 4.10.1.8).
    fn check_protected(&mut self, index: u16, object: Type) -> Outcome<(), H::Error> {
        if object == self.types.current {
            return Ok(());
        }
        let is_protected = || is_protected_elsewhere(self.class, self.types, index);
        if !*self.members.is_protected.entry(index).or_insert_with(is_protected) {
            return Ok(());
        }
        // Anything passes for an interface, but an interface has no claim to `Object`'s protected methods.
        if object != Type::OBJECT && self.types.is_assignable(object, self.types.current)? {
            return Ok(());
        }
        let error = self.mismatch("Bad access to protected data", object, &self.types.describe(self.types.current));
        Err(error.into())
    }
}

fn is_protected_elsewhere<'a, H: Hierarchy<'a>>(class: &ClassFile, types: &Types<'_, 'a, H>, index: u16) -> bool {
    let (hierarchy, member) = (&types.hierarchy, class.pool.member_ref(index));
    let holder_name = class.pool.class_name(member.class_index);
    let declared_access = |candidate: H::Class| {
        let file = hierarchy.file(candidate);
        let access = match member.descriptor.0 {
            [b'(', ..] => file.method(member.name, member.descriptor)?.access,
            _ => file.field(member.name, member.descriptor)?.access,
        };
        Some((candidate, access))
    };
    let superclasses = types.lineage(hierarchy.current()).skip(1);
    let declaration =
        superclasses.skip_while(|&above| hierarchy.file(above).name != holder_name).find_map(declared_access);
    declaration
        .is_some_and(|(holder, access)| access.contains(Access::PROTECTED) && !hierarchy.is_in_current_package(holder))
}
