//! Resolves method type, method handle and dynamic constants (JVMS 5.4.3.5, 5.4.3.6).

use classfile::{Constant, DynamicRef, FieldType, MethodDescriptor, ReferenceKind};
use layout::Primitive;
use model::dynamic::Key;
use model::{Class, ClassVersion, Failure, RootCell, loaded_class};

use crate::boxes::box_value;
use crate::classes::resolve;
use crate::invoke::{NATIVES, outcomes};
use crate::object::handle::Mirrored;
use crate::thread::exceptions::OrThrow;
use crate::{Handle, JResult, Thread, Thrown, known_method, thread};

/// The value of any loadable constant. Numbers are boxed.
pub fn constant<'s>(t: &mut Thread<'s>, from: &ClassVersion, index: u16) -> JResult<Option<Handle<'s>>> {
    let (primitive, number) = match from.pool().get(index) {
        Constant::Integer(value) => (Primitive::Int, value.into()),
        Constant::Long(value) => (Primitive::Long, value.into()),
        Constant::Float(value) => (Primitive::Float, value.into()),
        Constant::Double(value) => (Primitive::Double, value.into()),
        Constant::Class { .. } => return resolve::class(t, from, index).map(|class| Some(t.local(class.mirror()))),
        Constant::String { .. } => return resolve::string(t, from, index).map(|cell| t.load_root(cell)),
        _ => return constant_root(t, from, index).map(|cell| t.load_root(cell)),
    };
    box_value(t, primitive, number).map(Some)
}

/// The root that holds a method type, method handle or dynamic constant. A number is boxed.
pub fn constant_root(t: &mut Thread, from: &ClassVersion, index: u16) -> JResult<RootCell> {
    let pool = from.pool();
    let outcome = outcomes::get_or_resolve(t, from, Key::Constant(index), |t| {
        let value = match pool.get(index) {
            Constant::MethodType { descriptor_index } => {
                Some(method_type(t, from.class(), MethodDescriptor(pool.utf8(descriptor_index)))?)
            }
            Constant::MethodHandle { kind, member_index } => method_handle(t, from, kind, member_index)?,
            _ => dynamic(t, from, pool.dynamic_ref(index)).map_err(|thrown| wrap_bootstrap_failure(t, thrown))?,
        };
        Ok((None, value))
    });
    Ok(outcome?.object)
}

pub fn peek_constant(from: &ClassVersion, index: u16) -> Option<RootCell> {
    Some(outcomes::peek(from, Key::Constant(index))?.object)
}

fn accessible_type<'a>(t: &mut Thread, from: &'a Class, field_type: Option<FieldType>) -> JResult<&'a Class> {
    let class = t.resolve_type(from.loader(), field_type)?;
    model::resolve::access::check_class(from, class).or_throw(t)?;
    Ok(class)
}

pub(super) fn method_type<'s>(t: &mut Thread<'s>, from: &Class, descriptor: MethodDescriptor) -> JResult<Handle<'s>> {
    let parameters = descriptor.parameters().map(|parameter| accessible_type(t, from, Some(parameter)));
    let parameters = parameters.collect::<JResult<Vec<_>>>()?;
    let parameters = t.new_class_array(&parameters)?;
    let result = accessible_type(t, from, descriptor.result())?;
    let find = known_method!(
        t,
        NATIVES,
        "findMethodHandleType",
        "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;"
    )?;
    t.call::<Option<Handle>>(find, &[result.into(), parameters.into()])?.ok_or_else(|| t.throw_null_pointer())
}

fn method_handle<'s>(
    t: &mut Thread<'s>,
    from: &ClassVersion,
    kind: ReferenceKind,
    member_index: u16,
) -> JResult<Option<Handle<'s>>> {
    let member = from.pool().member_ref(member_index);
    let holder = resolve::class(t, from, member.class_index)?;
    // Resolving the member here gives the errors that an instruction would get.
    let member_type = if kind.is_field() {
        resolve::field(t, from, member_index)?;
        t.resolve_type(from.class().loader(), FieldType::new(member.descriptor))?.mirror()
    } else {
        if holder.is_interface() != member.is_interface {
            let (found, wanted) = if member.is_interface {
                ("InterfaceMethodRef", "MethodRef")
            } else {
                ("MethodRef", "InterfaceMethodRef")
            };
            let signature = MethodDescriptor(member.descriptor).describe(holder.name(), member.name);
            let message = format!(
                "Inconsistent constant pool data in classfile for class {}. Method '{signature}' at index {member_index} \
                 is CONSTANT_{found} and should be CONSTANT_{wanted}",
                holder.name()
            );
            return Err(t.throw_failure(Failure::incompatible(message)));
        }
        let method_type = method_type(t, from.class(), MethodDescriptor(member.descriptor))?;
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
    t.call(link, &[from.class().into(), (kind as i32).into(), holder.into(), name.into(), member_type.into()])
}

fn dynamic<'s>(t: &mut Thread<'s>, from: &ClassVersion, site: DynamicRef) -> JResult<Option<Handle<'s>>> {
    // A constant that is its own argument recurses with no Java frame in between to notice.
    thread::check_stack(t)?;
    let bootstrap = bootstrap_method(t, from, site)?;
    let name = t.intern_name(site.name)?;
    let value_type = accessible_type(t, from.class(), Some(FieldType::new(site.descriptor)))?;
    let arguments = bootstrap_arguments(t, from, site)?;
    let link = known_method!(
        t,
        NATIVES,
        "linkDynamicConstant",
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"
    )?;
    t.call(link, &[from.class().into(), bootstrap.into(), name.into(), value_type.into(), arguments.into()])
}

pub(super) fn bootstrap_method<'s>(
    t: &mut Thread<'s>,
    from: &ClassVersion,
    site: DynamicRef,
) -> JResult<Option<Handle<'s>>> {
    constant(t, from, from.file().bootstrap_methods[usize::from(site.bootstrap)].method_handle)
}

/// An `Object[]`, or null if there are none.
pub(super) fn bootstrap_arguments<'s>(
    t: &mut Thread<'s>,
    from: &ClassVersion,
    site: DynamicRef,
) -> JResult<Option<Handle<'s>>> {
    let indices = &from.file().bootstrap_methods[usize::from(site.bootstrap)].arguments;
    if indices.is_empty() {
        return Ok(None);
    }
    t.map_to_array(loaded_class!("java/lang/Object"), indices, |t, &index| constant(t, from, index)).map(Some)
}

/// Lets errors pass, and wraps other exceptions in a `BootstrapMethodError`.
pub(super) fn wrap_bootstrap_failure(t: &mut Thread, thrown: Thrown) -> Thrown {
    let exception = t.catch(thrown);
    if exception.class().extends_boot_class("java/lang/Error") {
        return t.throw_object(exception);
    }
    t.throw_with("java/lang/BootstrapMethodError", Some("bootstrap method initialization exception"), Some(exception))
}
