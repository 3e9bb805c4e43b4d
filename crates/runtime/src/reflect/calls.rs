//! Reflective calls, for when the library does not use method handles: early in start-up, and for native accessors.

use classfile::Kind;
use layout::{Primitive, Storage};

use super::{box_value, illegal_argument, unbox, widen};
use crate::{Class, Handle, JResult, Method, Thread, Thrown, Value, known_method};

/// `Method.invoke`, after the access check.
pub fn invoke(
    t: &mut Thread,
    method: &'static Method,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> JResult<Option<Handle>> {
    method.class.initialize(t)?;
    let mut values = Vec::new();
    if !method.is_static() {
        let receiver = receiver.ok_or_else(|| t.throw_null_pointer())?;
        if !receiver.is_instance_of(method.class) {
            return Err(illegal_argument(t, "object is not an instance of declaring class"));
        }
        values.push(receiver.into());
    }
    convert_arguments(t, method, arguments, &mut values)?;
    let bits: JResult<u64> = if method.is_static() { t.call(method, &values) } else { t.call_virtual(method, &values) };
    let bits = bits.map_err(|thrown| wrap_target_exception(t, thrown))?;
    let Some(result) = method.descriptor.result() else { return Ok(None) };
    match Primitive::from_letter(result.letter()) {
        Some(primitive) => box_value(t, primitive, Value::from_bits(t, result.kind(), bits)).map(Some),
        None => {
            debug_assert_eq!(result.kind(), Kind::Reference);
            Ok(t.handle(bits as usize))
        }
    }
}

/// `Constructor.newInstance`, after the access check.
pub fn construct(t: &mut Thread, constructor: &'static Method, arguments: Option<Handle>) -> JResult<Handle> {
    let object = allocate(t, constructor.class)?;
    let mut values = vec![object.into()];
    convert_arguments(t, constructor, arguments, &mut values)?;
    t.call::<()>(constructor, &values).map_err(|thrown| wrap_target_exception(t, thrown))?;
    Ok(object)
}

/// A zeroed instance, as `Unsafe.allocateInstance` gives.
pub fn allocate(t: &mut Thread, class: &'static Class) -> JResult<Handle> {
    if !class.is_instantiable() {
        return Err(t.throw("java/lang/InstantiationException", class.to_string()));
    }
    if class == crate::loaded_class!("java/lang/Class") {
        return Err(t.throw("java/lang/IllegalAccessException", class.to_string()));
    }
    t.new_instance(class)
}

fn convert_arguments(
    t: &mut Thread,
    method: &Method,
    arguments: Option<Handle>,
    values: &mut Vec<Value>,
) -> JResult<()> {
    let (given, expected) = (arguments.map_or(0, Handle::length), method.descriptor.parameters().count());
    if given as usize != expected {
        return Err(illegal_argument(t, format!("wrong number of arguments: {given} expected: {expected}")));
    }
    let Some(arguments) = arguments else { return Ok(()) };
    for (index, parameter) in (0..).zip(method.descriptor.parameters()) {
        let class = method.class.loader.resolve_type(t, parameter)?;
        let value = match (class.storage(), t.load_element(arguments, index)?) {
            (Storage::Primitive(_), None) => return Err(t.throw_plain("java/lang/IllegalArgumentException")),
            (Storage::Primitive(to), Some(boxed)) => unbox(t, boxed).and_then(|(from, value)| widen(value, from, to)),
            (_, argument) => argument.is_none_or(|argument| argument.is_instance_of(class)).then_some(argument.into()),
        };
        values.push(value.ok_or_else(|| illegal_argument(t, "argument type mismatch"))?);
    }
    Ok(())
}

fn wrap_target_exception(t: &mut Thread, thrown: Thrown) -> Thrown {
    let exception = t.catch(thrown);
    let wrapped = known_method!(t, "java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V")
        .and_then(|constructor| t.construct(constructor, &[exception.into()]));
    wrapped.map_or_else(|thrown| thrown, |wrapper| t.throw_object(wrapper))
}
