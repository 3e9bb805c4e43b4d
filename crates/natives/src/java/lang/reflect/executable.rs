//! Makes `Method`, `Constructor` and `Parameter` objects, and finds what they stand for. The `slot` of one is its index
//! in its class.

use classfile::AnnotationForm;

use model::{ClassVersion, Method, field_offset};
use runtime::classes::resolve;
use runtime::{Handle, JResult, Mirrored, Thread, known_class};

use crate::support::{annotations, optional_string, set_references};

pub const METHOD: &str = "java/lang/reflect/Method";

pub const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";

const PARAMETER: &str = "java/lang/reflect/Parameter";

pub fn modifiers(method: &Method) -> i32 {
    const RECOGNIZED: u16 = 0x1dff;
    (method.current_access().bits() & RECOGNIZED).into()
}

/// The method that a `Method` or `Constructor` stands for.
pub fn of<'s>(t: &Thread<'s>, object: Handle) -> &'s Method {
    let (holder, slot) = if object.class().name() == METHOD {
        (field_offset!(METHOD, "clazz"), field_offset!(METHOD, "slot"))
    } else {
        (field_offset!(CONSTRUCTOR, "clazz"), field_offset!(CONSTRUCTOR, "slot"))
    };
    let holder = t.get_ref(object, holder).expect("a declaring class");
    &holder.mirrored_class().methods()[object.get::<u32>(slot) as usize]
}

/// A `Method`, or a `Constructor` if `method` is one.
pub fn object_for<'s>(t: &mut Thread<'s>, method: &Method) -> JResult<Handle<'s>> {
    let (holder, body) = (method.class(), method.body());
    let info = body.details();
    // The two classes declare these fields alike, but each on its own.
    macro_rules! executable {
        ($class:expr) => {{
            let class = known_class!(t, $class)?;
            let object = t.new_instance(class)?;
            set_references!(t, object, $class, {
                "clazz": holder.mirror(),
                "parameterTypes": parameter_types(t, method)?,
                "exceptionTypes": exception_types(t, body.version(), &info.exceptions)?,
                "signature": optional_string(t, info.signature)?,
                "annotations": annotations(t, body.version(), info.annotations.visible, AnnotationForm::List)?,
                "parameterAnnotations": annotations(t, body.version(), info.parameter_annotations, AnnotationForm::OfParameters)?,
            });
            object.set(field_offset!($class, "slot"), i32::from(method.index));
            object.set(field_offset!($class, "modifiers"), modifiers(method));
            object
        }};
    }
    if method.is_constructor() {
        return Ok(executable!(CONSTRUCTOR));
    }
    let object = executable!(METHOD);
    set_references!(t, object, METHOD, {
        "name": t.intern_name(method.name())?,
        "returnType": t.resolve_type(holder.loader(), method.descriptor().result())?.mirror(),
        "annotationDefault": annotations(t, body.version(), info.annotation_default, AnnotationForm::Value)?,
    });
    Ok(object)
}

fn parameter_types<'s>(t: &mut Thread<'s>, method: &Method) -> JResult<Handle<'s>> {
    let classes = method.descriptor().parameters().map(|parameter| t.resolve_type(method.class().loader(), parameter));
    let classes = classes.collect::<JResult<Vec<_>>>()?;
    t.new_class_array(&classes)
}

fn exception_types<'s>(t: &mut Thread<'s>, from: &ClassVersion, indices: &[u16]) -> JResult<Handle<'s>> {
    let classes = indices.iter().map(|&index| resolve::class(t, from, index)).collect::<JResult<Vec<_>>>()?;
    t.new_class_array(&classes)
}

/// The `Parameter[]` of a `Method` or `Constructor`; null if its class file names none.
pub fn parameters<'s>(t: &mut Thread<'s>, executable: Handle) -> JResult<Option<Handle<'s>>> {
    let body = of(t, executable).body();
    let Some(parameters) = &body.details().parameters else { return Ok(None) };
    let pool = body.version().pool();
    let class = known_class!(t, PARAMETER)?;
    let numbered: Vec<_> = (0i32..).zip(parameters).collect();
    let array = t.map_to_array(class, &numbered, |t, &(index, parameter)| {
        let name = match (parameter.name_index, pool.try_utf8(parameter.name_index)) {
            (0, name) | (_, name @ Some(_)) => name,
            (bad, None) if usize::from(bad) >= pool.len() => {
                return Err(t.throw_illegal_argument("Constant pool index out of bounds"));
            }
            _ => return Err(t.throw_illegal_argument("Wrong type at constant pool index")),
        };
        let object = t.new_instance(class)?;
        set_references!(t, object, PARAMETER, { "name": optional_string(t, name)?, "executable": executable });
        object.set(field_offset!(PARAMETER, "modifiers"), i32::from(parameter.access.bits()));
        object.set(field_offset!(PARAMETER, "index"), index);
        Ok(Some(object))
    })?;
    Ok(Some(array))
}

pub fn type_annotations<'s>(t: &mut Thread<'s>, executable: Handle) -> JResult<Option<Handle<'s>>> {
    let body = of(t, executable).body();
    annotations(t, body.version(), body.details().annotations.types, AnnotationForm::OfTypes)
}
