//! Resolves field references (JVMS 5.4.3.2).

use classfile::{FieldType, Name};

use super::{Resolved, access, entry};
use crate::loader::constraints;
use crate::{Class, Failure, Field, JResult, Method, Thread};

/// What an instruction does with its field.
#[derive(Clone, Copy, Debug)]
pub struct FieldAccess {
    pub is_static: bool,
    pub is_store: bool,
}

/// Finds a field by name through the class `referenced`, and checks that `from`, if given, may use it.
pub fn lookup_field(
    t: &mut Thread,
    from: Option<&'static Class>,
    referenced: &'static Class,
    name: Name,
    descriptor: Name,
) -> JResult<&'static Field> {
    let Some(field) = referenced.find_field(name, descriptor) else {
        let field_type =
            FieldType::parse(descriptor).map_or_else(|| descriptor.to_string(), |parsed| parsed.to_string());
        let message = format!("Class {referenced} does not have member field '{field_type} {name}'");
        return Err(t.throw("java/lang/NoSuchFieldError", message));
    };
    if let Some(from) = from {
        access::load_nest_hosts(t, from, field.class, field.access)?;
        check(from, referenced, field).map_err(|failure| failure.throw(t))?;
    }
    Ok(field)
}

fn check(from: &'static Class, referenced: &'static Class, field: &'static Field) -> Result<(), Failure> {
    if !access::allows_member(from, referenced, field.class, field.access) {
        return Err(access::refusal(from, field.class, field.access, &format!("field {field}")));
    }
    constraints::require(field.descriptor, from.loader, field.class.loader, || format!("when resolving field {field}"))
}

/// The field that a `Fieldref` constant of `from` names.
pub fn field(t: &mut Thread, from: &'static Class, index: u16) -> JResult<&'static Field> {
    if let Some(Resolved::Field(field)) = entry(from, index).get() {
        return Ok(field);
    }
    let member = from.file.pool.member_ref(index);
    let referenced = super::class(t, from, member.class_index)?;
    let field = lookup_field(t, Some(from), referenced, member.name, member.descriptor)?;
    entry(from, index).settle(Resolved::Field(field));
    Ok(field)
}

fn peek_field(from: &'static Class, index: u16) -> Option<&'static Field> {
    if let Some(Resolved::Field(field)) = entry(from, index).get() {
        return Some(field);
    }
    let referenced = super::peek_class(from, from.file.pool.member_class(index))?;
    let member = from.file.pool.member_ref(index);
    let field = referenced.find_field(member.name, member.descriptor)?;
    check(from, referenced, field).ok()?;
    entry(from, index).settle(Resolved::Field(field));
    Some(field)
}

/// The field of an instruction in `method`, checked against what the instruction does.
pub fn field_for(t: &mut Thread, method: &Method, index: u16, access: FieldAccess) -> JResult<&'static Field> {
    let field = field(t, method.class, index)?;
    check_use(method, field, access).map_err(|failure| failure.throw(t))?;
    Ok(field)
}

pub fn peek_field_for(method: &Method, index: u16, access: FieldAccess) -> Option<&'static Field> {
    peek_field(method.class, index).filter(|field| check_use(method, field, access).is_ok())
}

fn check_use(method: &Method, field: &Field, access: FieldAccess) -> Result<(), Failure> {
    /// From this class file version on, only an initializer may write a final field.
    const JAVA_9: u16 = 53;
    let (kind, initializer) = if access.is_static { ("static", Name::CLINIT) } else { ("non-static", Name::INIT) };
    if field.is_static() != access.is_static {
        return Err(Failure::incompatible(format!("Expected {kind} field {field}")));
    }
    let culprit = match method.class {
        _ if !access.is_store || !field.is_final() => return Ok(()),
        class if class != field.class => format!("class ({class}) than the field's declaring class"),
        class if class.file.version.major >= JAVA_9 && method.name != initializer => {
            format!("method ({}) than the initializer method {initializer} ", method.name)
        }
        _ => return Ok(()),
    };
    Err(Failure::illegal_access(format!("Update to {kind} final field {field} attempted from a different {culprit}")))
}
