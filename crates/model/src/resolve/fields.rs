//! Resolves field references (JVMS 5.4.3.2).

use classfile::bytecode::Insn;
use classfile::{FieldType, Name};

use crate::class::version::resolved::Resolved;
use crate::resolve::constants::record_member;
use crate::resolve::{members, peek_class};
use crate::{Class, ClassVersion, Failure, Field, Method, MethodBody, constraints};

/// What an instruction does with its field.
#[derive(Clone, Copy, Debug)]
pub struct FieldAccess {
    pub is_static: bool,
    pub is_store: bool,
}

impl FieldAccess {
    /// The constant that a field instruction names, and what it does.
    pub fn of(insn: &Insn) -> Option<(u16, Self)> {
        let (index, is_static, is_store) = match *insn {
            Insn::GetStatic(index) => (index, true, false),
            Insn::PutStatic(index) => (index, true, true),
            Insn::GetField(index) => (index, false, false),
            Insn::PutField(index) => (index, false, true),
            _ => return None,
        };
        Some((index, Self { is_static, is_store }))
    }
}

pub fn find_field<'a>(referenced: &'a Class, name: Name, descriptor: Name) -> Result<&'a Field, Failure> {
    referenced.find_field(name, descriptor).ok_or_else(|| {
        let field_type =
            FieldType::parse(descriptor).map_or_else(|| descriptor.to_string(), |parsed| parsed.to_string());
        let message = format!("Class {referenced} does not have member field '{field_type} {name}'");
        Failure::new("java/lang/NoSuchFieldError", message)
    })
}

pub fn check_field(from: &Class, referenced: &Class, field: &Field) -> Result<(), Failure> {
    if !members::allows_member(from, referenced, field.class(), field.access) {
        return Err(members::refusal(from, field.class(), field.access, &format!("field {field}")));
    }
    constraints::require(field.descriptor(), from.loader(), field.class().loader(), || {
        format!("when resolving field {field}")
    })
}

/// The field that a `Fieldref` constant has resolved to.
#[inline]
pub fn recorded_field(from: &ClassVersion, index: u16) -> Option<&Field> {
    if let Resolved::Field(field) = from.entry(index).get()? { Some(field) } else { None }
}

pub fn record_field(from: &ClassVersion, index: u16, field: &Field) {
    record_member(from, index, field.class(), Resolved::Field(field));
}

fn peek_field(from: &ClassVersion, index: u16) -> Option<&Field> {
    recorded_field(from, index).or_else(|| {
        let referenced = peek_class(from, from.pool().member_class(index))?;
        let member = from.pool().member_ref(index);
        let field = referenced.find_field(member.name, member.descriptor)?;
        check_field(from.class(), referenced, field).ok()?;
        record_field(from, index, field);
        Some(field)
    })
}

pub fn peek_field_for(user: &MethodBody, index: u16, access: FieldAccess) -> Option<&Field> {
    peek_field(user.version(), index).filter(|field| check_use(user.method(), field, access).is_ok())
}

/// Checks a field against what an instruction of `method` does with it.
pub fn check_use(method: &Method, field: &Field, access: FieldAccess) -> Result<(), Failure> {
    /// From this class file version on, only an initializer may write a final field.
    const JAVA_9: u16 = 53;
    let (kind, initializer) = if access.is_static { ("static", Name::CLINIT) } else { ("non-static", Name::INIT) };
    if field.is_static() != access.is_static {
        return Err(Failure::incompatible(format!("Expected {kind} field {field}")));
    }
    let culprit = match method.class() {
        _ if !access.is_store || !field.is_final() => return Ok(()),
        class if class != field.class() => format!("class ({class}) than the field's declaring class"),
        class if class.file().version.major >= JAVA_9 && method.name() != initializer => {
            format!("method ({}) than the initializer method {initializer} ", method.name())
        }
        _ => return Ok(()),
    };
    Err(Failure::illegal_access(format!("Update to {kind} final field {field} attempted from a different {culprit}")))
}
