//! Resolves method type, method handle and dynamic constants (JVMS 5.4.3.5, 5.4.3.6).

use classfile::{Constant, DynamicRef, FieldType, MethodDescriptor, ReferenceKind};
use layout::Primitive;

use super::NATIVES;
use super::outcomes::Key;
use crate::gc::Root;
use crate::reflect::{box_value, map_to_array};
use crate::{Class, Failure, Handle, JResult, Thread, Thrown, known_method, loaded_class, resolve, threads};

/// The value of any loadable constant. Numbers are boxed.
pub fn constant(t: &mut Thread, class: &'static Class, index: u16) -> JResult<Option<Handle>> {
    let (primitive, number) = match class.file.pool.get(index) {
        Constant::Integer(value) => (Primitive::Int, value.into()),
        Constant::Long(value) => (Primitive::Long, value.into()),
        Constant::Float(value) => (Primitive::Float, value.into()),
        Constant::Double(value) => (Primitive::Double, value.into()),
        Constant::Class { .. } => return Ok(Some(resolve::class(t, class, index)?.mirror())),
        Constant::String { .. } => return Ok(resolve::string(t, class, index)?.get(t)),
        _ => return Ok(constant_root(t, class, index)?.get(t)),
    };
    box_value(t, primitive, number).map(Some)
}

/// The root that holds a method type, method handle or dynamic constant. A number is boxed.
pub fn constant_root(t: &mut Thread, class: &'static Class, index: u16) -> JResult<Root> {
    let pool = &class.file.pool;
    let attempt = |t: &mut Thread| {
        let value = match pool.get(index) {
            Constant::MethodType { descriptor_index } => {
                Some(method_type(t, class, MethodDescriptor(pool.utf8(descriptor_index)))?)
            }
            Constant::MethodHandle { kind, member_index } => method_handle(t, class, kind, member_index)?,
            _ => dynamic(t, class, pool.dynamic_ref(index)).map_err(|thrown| wrap_bootstrap_failure(t, thrown))?,
        };
        Ok((None, value))
    };
    Ok(class.invoke.outcomes.get_or_resolve(t, class, Key::Constant(index), attempt)?.object)
}

pub fn peek_constant(class: &Class, index: u16) -> Option<Root> {
    Some(class.invoke.outcomes.peek(Key::Constant(index))?.object)
}

fn accessible_type(t: &mut Thread, from: &'static Class, field_type: Option<FieldType>) -> JResult<&'static Class> {
    let class = from.loader.resolve_type(t, field_type)?;
    resolve::access::check_class(from, class).map_err(|failure| failure.throw(t))?;
    Ok(class)
}

pub(super) fn method_type(t: &mut Thread, from: &'static Class, descriptor: MethodDescriptor) -> JResult<Handle> {
    let parameters: Vec<_> = descriptor.parameters().collect();
    let parameters = map_to_array(t, loaded_class!("java/lang/Class"), &parameters, |t, &parameter| {
        Ok(accessible_type(t, from, Some(parameter))?.mirror())
    })?;
    let result = accessible_type(t, from, descriptor.result())?;
    let find = known_method!(
        t,
        NATIVES,
        "findMethodHandleType",
        "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;"
    )?;
    t.call::<Option<Handle>>(find, &[result.into(), parameters.into()])?.ok_or_else(|| t.throw_null_pointer())
}

fn method_handle(
    t: &mut Thread,
    from: &'static Class,
    kind: ReferenceKind,
    member_index: u16,
) -> JResult<Option<Handle>> {
    let member = from.file.pool.member_ref(member_index);
    let holder = resolve::class(t, from, member.class_index)?;
    // Resolving the member here gives the errors that an instruction would get.
    let member_type = if kind.is_field() {
        resolve::field(t, from, member_index)?;
        from.loader.resolve_type(t, FieldType::new(member.descriptor))?.mirror()
    } else {
        if holder.is_interface() != member.is_interface {
            let (found, wanted) = if member.is_interface {
                ("InterfaceMethodRef", "MethodRef")
            } else {
                ("MethodRef", "InterfaceMethodRef")
            };
            let signature = MethodDescriptor(member.descriptor).describe(holder.name, member.name);
            let message = format!(
                "Inconsistent constant pool data in classfile for class {}. Method '{signature}' at index {member_index} \
                 is CONSTANT_{found} and should be CONSTANT_{wanted}",
                holder.name
            );
            return Err(Failure::incompatible(message).throw(t));
        }
        let method_type = method_type(t, from, MethodDescriptor(member.descriptor))?;
        resolve::method(t, from, member_index)?;
        method_type
    };
    let name = t.intern_name(member.name)?;
    let link = known_method!(
        t,
        NATIVES,
        "linkMethodHandleConstant",
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;"
    )?;
    t.call(link, &[from.into(), (kind as i32).into(), holder.into(), name.into(), member_type.into()])
}

fn dynamic(t: &mut Thread, class: &'static Class, site: DynamicRef) -> JResult<Option<Handle>> {
    // A constant that is its own argument recurses with no Java frame in between to notice.
    threads::check_stack(t)?;
    let bootstrap = bootstrap_method(t, class, site)?;
    let name = t.intern_name(site.name)?;
    let value_type = accessible_type(t, class, Some(FieldType::new(site.descriptor)))?;
    let arguments = bootstrap_arguments(t, class, site)?;
    let link = known_method!(
        t,
        NATIVES,
        "linkDynamicConstant",
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"
    )?;
    t.call(link, &[class.into(), bootstrap.into(), name.into(), value_type.into(), arguments.into()])
}

pub(super) fn bootstrap_method(t: &mut Thread, class: &'static Class, site: DynamicRef) -> JResult<Option<Handle>> {
    constant(t, class, class.file.bootstrap_methods[usize::from(site.bootstrap)].method_handle)
}

/// An `Object[]`, or null if there are none.
pub(super) fn bootstrap_arguments(t: &mut Thread, class: &'static Class, site: DynamicRef) -> JResult<Option<Handle>> {
    let indices = &class.file.bootstrap_methods[usize::from(site.bootstrap)].arguments;
    if indices.is_empty() {
        return Ok(None);
    }
    map_to_array(t, loaded_class!("java/lang/Object"), indices, |t, &index| constant(t, class, index)).map(Some)
}

/// Lets errors pass, and wraps other exceptions in a `BootstrapMethodError`.
pub(super) fn wrap_bootstrap_failure(t: &mut Thread, thrown: Thrown) -> Thrown {
    let exception = t.catch(thrown);
    if exception.class().extends_boot_class("java/lang/Error") {
        return t.throw_object(exception);
    }
    t.throw_with("java/lang/BootstrapMethodError", Some("bootstrap method initialization exception"), Some(exception))
}
