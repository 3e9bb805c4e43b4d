//! Resolves constant pool entries (JVMS 5.4.3), loading classes where it must. No function here initializes a class.
//!
//! What an entry resolves to is kept by the loader of the class that has the entry, and so is borrowed from that class.

use classfile::bytecode::InvokeKind;
use classfile::{Access, Constant, Name};
use model::resolve::{self as rules, Call, FieldAccess, access, nest};
use model::{Class, ClassVersion, Field, Method, MethodBody, RootCell, field_offset};

use crate::thread::exceptions::OrThrow;
use crate::{JResult, Thread, Thrown};

/// The class that a `Class` constant of `from` names.
pub fn class<'a>(t: &mut Thread, from: &'a ClassVersion, index: u16) -> JResult<&'a Class> {
    if let Some(class) = rules::peek_class(from, index) {
        return Ok(class);
    }
    t.scope(|t| {
        if rules::failure_of(from, index).is_none() {
            load_or_record_failure(t, from, index)?;
        }
        let outcome = rules::peek_class(from, index);
        outcome.ok_or_else(|| throw_again(t, rules::failure_of(from, index).expect("an outcome of either kind")))
    })
}

/// If another thread's outcome came first, that holds and there is no error here.
fn load_or_record_failure(t: &mut Thread, from: &ClassVersion, index: u16) -> JResult<()> {
    let loaded = t.resolve_class(from.class().loader(), from.pool().class_name(index));
    let Err(thrown) = loaded.and_then(|class| access::check_class(from.class(), class).or_throw(t)) else {
        return Ok(());
    };
    let error = t.catch_if(thrown, "java/lang/LinkageError")?;
    let root = t.new_root_of(from, Some(error));
    if rules::record_failure(from, index, root.cell()) {
        return Err(t.throw_object(error));
    }
    root.release();
    Ok(())
}

/// Throws a new error with the class, message and cause of an earlier one.
pub fn throw_again(t: &mut Thread, earlier: RootCell) -> Thrown {
    let error = t.load_root(earlier).expect("a recorded error");
    if !error.class().loader().is_boot() {
        return t.throw_object(error);
    }
    let cause = t.get_ref(error, field_offset!("java/lang/Throwable", "cause")).filter(|cause| !cause.is_same(error));
    let message = t.detail_message(error);
    t.throw_with(&error.class().name().to_str(), message.as_deref(), cause)
}

/// The cell that holds a `String` constant of `from`.
pub fn string(t: &mut Thread, from: &ClassVersion, index: u16) -> JResult<RootCell> {
    if let Some(cell) = rules::peek_string(from, index) {
        return Ok(cell);
    }
    let Constant::String { utf8_index } = from.pool().get(index) else {
        return Err(t.throw("java/lang/ClassFormatError", format!("constant {index} of {} is no string", from.class())));
    };
    t.scope(|t| {
        let string = t.intern_name(from.pool().utf8(utf8_index))?;
        let root = t.new_constant_of(from, Some(string))?;
        if !rules::record_string(from, index, root.cell()) {
            root.release();
        }
        Ok(rules::peek_string(from, index).expect("just resolved"))
    })
}

impl Thread<'_> {
    /// A class whose claim to a nest is invalid is its own host.
    pub fn nest_host<'a>(&mut self, member: &'a Class) -> JResult<&'a Class> {
        let version = member.version();
        if let (None, Some(index)) = (nest::known_host(member), nest::claimed_host(version)) {
            class_if_loadable(self, version, index)?;
        }
        // SAFETY: a class lives as long as itself.
        Ok(nest::known_host(member).unwrap_or_else(|| unsafe { nest::set_host(member, member) }))
    }
}

/// As [`class`], but only a `VirtualMachineError` is passed on.
pub fn class_if_loadable<'a>(t: &mut Thread, from: &'a ClassVersion, index: u16) -> JResult<Option<&'a Class>> {
    class(t, from, index).map(Some).or_else(|thrown| {
        let exception = t.catch(thrown);
        let is_fatal = exception.class().extends_boot_class("java/lang/VirtualMachineError");
        if is_fatal { Err(t.throw_object(exception)) } else { Ok(None) }
    })
}

/// Loads what the check of access to a member of `holder` needs to know.
fn load_nest_hosts(t: &mut Thread, from: &Class, holder: &Class, access: Access) -> JResult<()> {
    if access.contains(Access::PRIVATE) && from != holder {
        t.nest_host(from)?;
        t.nest_host(holder)?;
    }
    Ok(())
}

/// Finds a method by name through the class `referenced`, and checks that `from`, if given, may use it.
pub fn lookup_method<'a>(
    t: &mut Thread,
    from: Option<&Class>,
    referenced: &'a Class,
    name: Name,
    descriptor: Name,
    is_interface: bool,
) -> JResult<&'a Method> {
    let method = rules::find_method(referenced, name, descriptor, is_interface).or_throw(t)?;
    if let Some(from) = from {
        load_nest_hosts(t, from, method.class(), method.access)?;
        rules::check_method(from, referenced, method).or_throw(t)?;
    }
    Ok(method)
}

/// The method that a `Methodref` or `InterfaceMethodref` constant of `from` names.
pub fn method<'a>(t: &mut Thread, from: &'a ClassVersion, index: u16) -> JResult<&'a Method> {
    if let Some(method) = rules::recorded_method(from, index) {
        return Ok(method);
    }
    let member = from.pool().member_ref(index);
    let referenced = class(t, from, member.class_index)?;
    let method = lookup_method(t, Some(from.class()), referenced, member.name, member.descriptor, member.is_interface)?;
    rules::record_method(from, index, method);
    Ok(method)
}

/// Links an invoke instruction of `from`. A static call must still initialize the method's class.
pub fn call<'a>(t: &mut Thread, from: &'a ClassVersion, index: u16, kind: InvokeKind) -> JResult<Call<'a>> {
    let method = method(t, from, index)?;
    let referenced = class(t, from, from.pool().member_class(index))?;
    rules::link_call(Some(from.class()), referenced, method, kind).or_throw(t)
}

/// The field that a `Fieldref` constant of `from` names.
pub fn field<'a>(t: &mut Thread, from: &'a ClassVersion, index: u16) -> JResult<&'a Field> {
    if let Some(field) = rules::recorded_field(from, index) {
        return Ok(field);
    }
    let member = from.pool().member_ref(index);
    let referenced = class(t, from, member.class_index)?;
    let field = rules::find_field(referenced, member.name, member.descriptor).or_throw(t)?;
    load_nest_hosts(t, from.class(), field.class(), field.access)?;
    rules::check_field(from.class(), referenced, field).or_throw(t)?;
    rules::record_field(from, index, field);
    Ok(field)
}

/// The field of an instruction in `user`, checked against what the instruction does.
pub fn field_for<'a>(t: &mut Thread, user: &'a MethodBody, index: u16, access: FieldAccess) -> JResult<&'a Field> {
    let field = field(t, user.version(), index)?;
    rules::check_use(user.method(), field, access).or_throw(t)?;
    Ok(field)
}
