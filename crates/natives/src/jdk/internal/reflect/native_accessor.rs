//! Reflective calls, for the `NativeAccessor`s that the library uses where it cannot use method handles, as early in
//! start-up.

use layout::{Primitive, Storage};
use model::Method;
use runtime::boxes::{box_value, unbox, widen};
use runtime::{Handle, JResult, Thread, Thrown, Value, known_method};

use crate::java::lang::reflect::executable;

/// `Method.invoke`, after the access check.
pub fn invoke<'s>(
    t: &mut Thread<'s>,
    reflected: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> JResult<Option<Handle<'s>>> {
    let method = executable::of(t, reflected);
    t.initialize(method.class())?;
    let mut values = Vec::new();
    if !method.is_static() {
        let receiver = receiver.ok_or_else(|| t.throw_null_pointer())?;
        if !receiver.is_instance_of(method.class()) {
            return Err(t.throw_illegal_argument("object is not an instance of declaring class"));
        }
        values.push(t.local(receiver).into());
    }
    convert_arguments(t, method, arguments, &mut values)?;
    let target = if method.is_static() { Ok(method) } else { t.select(method, &values) };
    let result =
        target.and_then(|target| t.call_any(target, &values)).map_err(|thrown| wrap_target_exception(t, thrown))?;
    let primitive = method.descriptor().result().and_then(|result| Primitive::from_letter(result.letter()));
    match (result, primitive) {
        (Value::Ref(object), _) => Ok(object),
        (_, Some(primitive)) => box_value(t, primitive, result).map(Some),
        (_, None) => Ok(None),
    }
}

/// `Constructor.newInstance`, after the access check.
pub fn construct<'s>(t: &mut Thread<'s>, reflected: Handle, arguments: Option<Handle>) -> JResult<Handle<'s>> {
    let constructor = executable::of(t, reflected);
    let object = t.allocate_reflectively(constructor.class())?;
    let mut values = vec![object.into()];
    convert_arguments(t, constructor, arguments, &mut values)?;
    t.call::<()>(constructor, &values).map_err(|thrown| wrap_target_exception(t, thrown))?;
    Ok(object)
}

fn convert_arguments<'s>(
    t: &mut Thread<'s>,
    method: &Method,
    arguments: Option<Handle>,
    values: &mut Vec<Value<'s>>,
) -> JResult<()> {
    let (given, expected) = (arguments.map_or(0, Handle::length), method.descriptor().parameters().count());
    if given as usize != expected {
        return Err(t.throw_illegal_argument(format!("wrong number of arguments: {given} expected: {expected}")));
    }
    let Some(arguments) = arguments else { return Ok(()) };
    for (index, parameter) in (0..).zip(method.descriptor().parameters()) {
        let class = t.resolve_type(method.class().loader(), parameter)?;
        let value = match (class.storage(), t.load_element(arguments, index)?) {
            (Storage::Primitive(_), None) => return Err(t.throw_plain("java/lang/IllegalArgumentException")),
            (Storage::Primitive(to), Some(boxed)) => unbox(t, boxed).and_then(|(from, value)| widen(value, from, to)),
            (_, argument) => argument.is_none_or(|argument| argument.is_instance_of(class)).then_some(argument.into()),
        };
        values.push(value.ok_or_else(|| t.throw_illegal_argument("argument type mismatch"))?);
    }
    Ok(())
}

fn wrap_target_exception(t: &mut Thread, thrown: Thrown) -> Thrown {
    let exception = t.catch(thrown);
    let wrapped = known_method!(t, "java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V")
        .and_then(|constructor| t.construct(constructor, &[exception.into()]));
    wrapped.map_or_else(|thrown| thrown, |wrapper| t.throw_object(wrapper))
}
