//! Makes `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects, and finds what they stand for.
//!
//! An object's `slot` is the member's index in its class.

use classfile::{Access, FieldType, Name, RecordComponent};

use super::{illegal_argument, map_to_array, optional_bytes, optional_string};
use crate::{Class, Field, Handle, JResult, Method, Thread, field_offset, known_class, loaded_class, resolve, vm};

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const PARAMETER: &str = "java/lang/reflect/Parameter";
const RECORD_COMPONENT: &str = "java/lang/reflect/RecordComponent";

/// Sets reference fields of `$object`, an instance of `$class`, by name.
macro_rules! set_references {
    ($t:ident, $object:ident, $class:expr, { $($name:literal: $value:expr),* $(,)? }) => {$(
        let value = $value;
        $t.set_ref($object, field_offset!($class, $name), value);
    )*};
}

pub fn method_modifiers(method: &Method) -> i32 {
    const RECOGNIZED: u16 = 0x1dff;
    (method.access.bits() & RECOGNIZED).into()
}

pub fn field_modifiers(field: &Field) -> i32 {
    const RECOGNIZED: u16 = 0x58df;
    (field.access.bits() & RECOGNIZED).into()
}

/// The field that a `java.lang.reflect.Field` stands for.
pub fn field_of(t: &Thread, object: Handle) -> &'static Field {
    let holder = t.get_ref(object, field_offset!(FIELD, "clazz")).expect("a declaring class");
    &Class::of_mirror(holder).fields()[object.get::<u32>(field_offset!(FIELD, "slot")) as usize]
}

/// The method that a `Method` or `Constructor` stands for.
pub fn method_of(t: &Thread, object: Handle) -> &'static Method {
    let (holder, slot) = if object.class().name == METHOD {
        (field_offset!(METHOD, "clazz"), field_offset!(METHOD, "slot"))
    } else {
        (field_offset!(CONSTRUCTOR, "clazz"), field_offset!(CONSTRUCTOR, "slot"))
    };
    let holder = t.get_ref(object, holder).expect("a declaring class");
    &Class::of_mirror(holder).methods()[object.get::<u32>(slot) as usize]
}

pub fn field_object(t: &mut Thread, field: &'static Field) -> JResult<Handle> {
    let class = known_class!(t, FIELD)?;
    let object = t.new_instance(class)?;
    set_references!(t, object, FIELD, {
        "clazz": field.class.mirror(),
        "name": t.intern_name(field.name)?,
        "type": field.class.loader.resolve_type(t, field.field_type())?.mirror(),
        "signature": optional_string(t, field.info.signature)?,
        "annotations": optional_bytes(t, field.info.annotations.visible)?,
    });
    object.set(field_offset!(FIELD, "slot"), i32::from(field.index));
    object.set(field_offset!(FIELD, "modifiers"), field_modifiers(field));
    if vm().jdk >= 28 {
        let flags = i32::from(field.is_trusted_final()) << 4 | i32::from(field.slot.null_restricted) << 5;
        object.set(field_offset!(FIELD, "flags"), flags);
    } else {
        object.set(field_offset!(FIELD, "trustedFinal"), u8::from(field.is_trusted_final()));
    }
    Ok(object)
}

/// A `Method`, or a `Constructor` if `method` is one.
pub fn method_object(t: &mut Thread, method: &'static Method) -> JResult<Handle> {
    let (holder, info) = (method.class, method.details());
    // The two classes declare these fields alike, but each on its own.
    macro_rules! executable {
        ($class:expr) => {{
            let class = known_class!(t, $class)?;
            let object = t.new_instance(class)?;
            set_references!(t, object, $class, {
                "clazz": holder.mirror(),
                "parameterTypes": parameter_types(t, method)?,
                "exceptionTypes": exception_types(t, holder, &info.exceptions)?,
                "signature": optional_string(t, info.signature)?,
                "annotations": optional_bytes(t, info.annotations.visible)?,
                "parameterAnnotations": optional_bytes(t, info.parameter_annotations)?,
            });
            object.set(field_offset!($class, "slot"), i32::from(method.index));
            object.set(field_offset!($class, "modifiers"), method_modifiers(method));
            object
        }};
    }
    if method.is_constructor() {
        return Ok(executable!(CONSTRUCTOR));
    }
    let object = executable!(METHOD);
    set_references!(t, object, METHOD, {
        "name": t.intern_name(method.name)?,
        "returnType": holder.loader.resolve_type(t, method.descriptor.result())?.mirror(),
        "annotationDefault": optional_bytes(t, info.annotation_default)?,
    });
    Ok(object)
}

fn parameter_types(t: &mut Thread, method: &Method) -> JResult<Handle> {
    let parameters: Vec<_> = method.descriptor.parameters().collect();
    map_to_array(t, loaded_class!("java/lang/Class"), &parameters, |t, &parameter| {
        Ok(method.class.loader.resolve_type(t, parameter)?.mirror())
    })
}

fn exception_types(t: &mut Thread, holder: &'static Class, indices: &[u16]) -> JResult<Handle> {
    map_to_array(t, loaded_class!("java/lang/Class"), indices, |t, &index| {
        Ok(resolve::class(t, holder, index)?.mirror())
    })
}

pub fn declared_fields(t: &mut Thread, class: &'static Class, public_only: bool) -> JResult<Handle> {
    class.link(t)?;
    let is_wanted = |field: &&Field| !field.injected && (!public_only || field.access.contains(Access::PUBLIC));
    let fields: Vec<_> = class.fields().iter().filter(is_wanted).collect();
    let element = known_class!(t, FIELD)?;
    map_to_array(t, element, &fields, |t, field| field_object(t, field))
}

pub fn declared_methods(t: &mut Thread, class: &'static Class, public_only: bool) -> JResult<Handle> {
    let element = known_class!(t, METHOD)?;
    executables(t, class, element, public_only, |method| !method.is_constructor() && method.name != Name::CLINIT)
}

pub fn declared_constructors(t: &mut Thread, class: &'static Class, public_only: bool) -> JResult<Handle> {
    let element = known_class!(t, CONSTRUCTOR)?;
    executables(t, class, element, public_only, Method::is_constructor)
}

fn executables(
    t: &mut Thread,
    class: &'static Class,
    element: &'static Class,
    public_only: bool,
    is_wanted: fn(&Method) -> bool,
) -> JResult<Handle> {
    class.link(t)?;
    let methods: Vec<_> =
        class.methods().iter().filter(|method| is_wanted(method) && (!public_only || method.is_public())).collect();
    map_to_array(t, element, &methods, |t, method| method_object(t, method))
}

/// The `Parameter[]` of a `Method` or `Constructor`; null if its class file names none.
pub fn parameters(t: &mut Thread, executable: Handle) -> JResult<Option<Handle>> {
    let method = method_of(t, executable);
    let Some(parameters) = &method.details().parameters else { return Ok(None) };
    let pool = &method.class.file.pool;
    let class = known_class!(t, PARAMETER)?;
    let numbered: Vec<_> = (0i32..).zip(parameters).collect();
    let array = map_to_array(t, class, &numbered, |t, &(index, parameter)| {
        let name = match (parameter.name_index, pool.try_utf8(parameter.name_index)) {
            (0, name) | (_, name @ Some(_)) => name,
            (bad, None) if usize::from(bad) >= pool.len() => {
                return Err(illegal_argument(t, "Constant pool index out of bounds"));
            }
            _ => return Err(illegal_argument(t, "Wrong type at constant pool index")),
        };
        let object = t.new_instance(class)?;
        set_references!(t, object, PARAMETER, { "name": optional_string(t, name)?, "executable": executable });
        object.set(field_offset!(PARAMETER, "modifiers"), i32::from(parameter.access.bits()));
        object.set(field_offset!(PARAMETER, "index"), index);
        Ok(object)
    })?;
    Ok(Some(array))
}

/// Null for a class with no `Record` attribute.
pub fn record_components(t: &mut Thread, record: &'static Class) -> JResult<Option<Handle>> {
    let Some(components) = &record.file.record_components else { return Ok(None) };
    let class = known_class!(t, RECORD_COMPONENT)?;
    let array = map_to_array(t, class, components, |t, component: &RecordComponent| {
        let accessor = record.find_method(component.name, Name(&[b"()", component.descriptor.0].concat()));
        let object = t.new_instance(class)?;
        set_references!(t, object, RECORD_COMPONENT, {
            "clazz": record.mirror(),
            "name": t.intern_name(component.name)?,
            "type": record.loader.resolve_type(t, FieldType::new(component.descriptor))?.mirror(),
            "accessor": accessor.map(|accessor| method_object(t, accessor)).transpose()?,
            "signature": optional_string(t, component.signature)?,
            "annotations": optional_bytes(t, component.annotations.visible)?,
            "typeAnnotations": optional_bytes(t, component.annotations.types)?,
        });
        Ok(object)
    })?;
    Ok(Some(array))
}
