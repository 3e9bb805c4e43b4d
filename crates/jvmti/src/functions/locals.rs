//! Local variables.

use classfile::{FieldType, Kind};
use layout::Bits;
use model::Class;
use runtime::debugging::{self, Position};
use runtime::frames::JavaFrame;
use runtime::values::DetachedValue;
use runtime::{Handle, IntoBits, Thread, Value};

use super::stacks::activation_at;
use crate::entry::{Count, Suspended, functions};
use crate::error::{Error, Result};

/// Loads no class: the loader may need a lock that a suspended thread holds.
pub(super) fn is_assignable(object: Handle, declared: FieldType, user: &Class) -> bool {
    let by_name = || {
        object
            .class()
            .ancestry()
            .chain(object.class().all_interfaces())
            .any(|class| Some(class.name()) == declared.class_name())
    };
    user.loader().peek_type(declared).map_or_else(by_name, |class| object.is_instance_of(class))
}

/// Checks that the local can hold this kind, and gives its type if the method has a table of variables.
fn declared_type(activation: JavaFrame<'_>, local: i32, kind: Kind) -> Result<Option<FieldType<'_>>> {
    let code = activation.body.code().ok_or(Error::OpaqueFrame)?;
    Error::InvalidSlot.unless((0..=i32::from(code.max_locals) - kind.slots() as i32).contains(&local))?;
    let (bci, mut variables) =
        (code.original_bci(activation.bci), code.local_variables(activation.body.version().pool()).peekable());
    if variables.peek().is_none() {
        return Ok(None);
    }
    // HotSpot also takes the index just past a variable's scope.
    let in_scope = variables
        .filter(|variable| i32::from(variable.slot) == local && (variable.start..=variable.end).contains(&bci));
    let variable = in_scope.max_by_key(|variable| variable.end).ok_or(Error::InvalidSlot)?;
    let declared = FieldType::parse(variable.descriptor).filter(|declared| declared.kind() == kind);
    declared.map(Some).ok_or(Error::TypeMismatch)
}

fn get<'s>(
    t: &mut Thread<'s>,
    Suspended(thread): Suspended,
    Count(depth): Count,
    local: i32,
    kind: Kind,
) -> Result<Value<'s>> {
    let is_declared = declared_type(activation_at(t, thread, depth)?, local, kind)?.is_some();
    match debugging::contents_at(t, thread, Position::Depth(depth))?.locals.get(local as usize).copied().flatten() {
        Some(value) if value.kind() == kind => Ok(value),
        _ if is_declared => Ok(Value::primitive(kind, Bits(0)).unwrap_or(Value::Ref(None))),
        Some(_) => Err(Error::TypeMismatch),
        None => Err(Error::InvalidSlot),
    }
}

fn get_bits(t: &mut Thread, thread: Suspended, depth: Count, local: i32, kind: Kind) -> Result<u64> {
    Ok(get(t, thread, depth, local, kind)?.into_bits().0)
}

fn object_in(value: Option<Value>) -> Option<Handle> {
    if let Some(Value::Ref(object)) = value { object } else { None }
}

/// A value may be under construction, and none that an agent has may change. So it gets a copy.
fn unchanging<'s>(t: &mut Thread<'s>, object: Option<Handle<'s>>) -> Result<Option<Handle<'s>>> {
    let Some(value) = object.filter(|object| object.is_value()) else { return Ok(object) };
    let copy = DetachedValue::copy_of(t, t.raw(value)).keep(t);
    copy.allocate(t).map(Some).map_err(|_| Error::OutOfMemory)
}

fn set(t: &mut Thread, Suspended(thread): Suspended, Count(depth): Count, local: i32, value: Value) -> Result {
    let activation = activation_at(t, thread, depth)?;
    if let (Some(declared), Value::Ref(Some(object))) = (declared_type(activation, local, value.kind())?, value) {
        Error::TypeMismatch.unless(is_assignable(object, declared, activation.class()))?;
    }
    Ok(debugging::set_local(t, thread, Position::Depth(depth), local as u16, value)?)
}

functions! {
    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalObject(t, _, thread: Suspended, depth: Count, local: i32) -> Option<Handle<'s>> {
        let object = object_in(Some(get(t, thread, depth, local, Kind::Reference)?));
        unchanging(t, object)
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalInstance(t, _, thread: Suspended, depth: Count) -> Option<Handle<'s>> {
        Error::InvalidSlot.unless(!activation_at(t, thread.0, depth.0)?.method().is_static())?;
        let receiver = object_in(debugging::contents_at(t, thread.0, Position::Depth(depth.0))?.locals[0]);
        unchanging(t, receiver)
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalInt(t, _, thread: Suspended, depth: Count, local: i32) -> i32 {
        Ok(get_bits(t, thread, depth, local, Kind::Int)? as i32)
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalLong(t, _, thread: Suspended, depth: Count, local: i32) -> i64 {
        Ok(get_bits(t, thread, depth, local, Kind::Long)? as i64)
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalFloat(t, _, thread: Suspended, depth: Count, local: i32) -> f32 {
        Ok(f32::from_bits(get_bits(t, thread, depth, local, Kind::Float)? as u32))
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn GetLocalDouble(t, _, thread: Suspended, depth: Count, local: i32) -> f64 {
        Ok(f64::from_bits(get_bits(t, thread, depth, local, Kind::Double)?))
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn SetLocalObject(t, _, thread: Suspended, depth: Count, local: i32, value: Option<Handle>) {
        set(t, thread, depth, local, value.into())
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn SetLocalInt(t, _, thread: Suspended, depth: Count, local: i32, value: i32) {
        set(t, thread, depth, local, value.into())
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn SetLocalLong(t, _, thread: Suspended, depth: Count, local: i32, value: i64) {
        set(t, thread, depth, local, value.into())
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn SetLocalFloat(t, _, thread: Suspended, depth: Count, local: i32, value: f32) {
        set(t, thread, depth, local, value.into())
    }

    #[in_vm(LIVE, AccessLocalVariables)]
    fn SetLocalDouble(t, _, thread: Suspended, depth: Count, local: i32, value: f64) {
        set(t, thread, depth, local, value.into())
    }
}
