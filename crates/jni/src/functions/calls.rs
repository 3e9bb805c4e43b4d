//! Calls from C to Java methods and constructors, with arguments in an array, a `va_list`, or variadic.

use std::ffi::CStr;

use classfile::{FieldType, Name};
use layout::Bits;
use model::{Class, Method};
use runtime::{Handle, JResult, Thread, Value};
use smallvec::SmallVec;

use crate::bits::{Floating, Integral, value_from_c};
use crate::cpu::VaList;
use crate::entry::Argument;
use crate::{Reference, entry, variadic};

/// A method's arguments as C passed them. Only [`Argument::from_c`] makes one, on C's word that they fit the method.
pub trait Arguments {
    fn next_bits(&mut self, field_type: FieldType) -> Bits;
}

pub struct InArray(*const u64);
pub struct InList(VaList);

impl Argument for InArray {
    type C = *const u64;

    unsafe fn from_c(_: &mut Thread, values: *const u64) -> JResult<Self> {
        Ok(Self(values))
    }
}

impl Argument for InList {
    type C = *const VaList;

    unsafe fn from_c(_: &mut Thread, list: *const VaList) -> JResult<Self> {
        // SAFETY: the caller vouches for the list. Reading a copy leaves the caller's as it was.
        Ok(Self(unsafe { *list }))
    }
}

impl Arguments for InArray {
    fn next_bits(&mut self, _: FieldType) -> Bits {
        self.0 = self.0.wrapping_add(1);
        // SAFETY: the array has a `jvalue` for each parameter.
        Bits(unsafe { self.0.sub(1).read() })
    }
}

impl Arguments for InList {
    fn next_bits(&mut self, field_type: FieldType) -> Bits {
        // SAFETY: the list has an argument for each parameter.
        let bits = unsafe { self.0.next(field_type.kind().is_floating()) };
        // C widens a variadic `float` to `double`.
        Bits(if field_type == FieldType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits })
    }
}

fn collect<'a>(
    t: &Thread,
    receiver: Option<Handle<'a>>,
    method: &Method,
    source: &mut dyn Arguments,
) -> SmallVec<[Value<'a>; 8]> {
    // SAFETY: C passed a live reference for each parameter of a reference type.
    let values = method.descriptor().parameters().map(|each| unsafe { value_from_c(t, each, source.next_bits(each)) });
    receiver.map(Value::from).into_iter().chain(values).collect()
}

fn call_exactly<'s>(
    t: &mut Thread<'s>,
    receiver: Option<Handle>,
    method: &Method,
    source: &mut dyn Arguments,
) -> JResult<Value<'s>> {
    let arguments = collect(t, receiver, method, source);
    t.call_any(method, &arguments)
}

fn call_virtual<'s>(
    t: &mut Thread<'s>,
    receiver: Handle,
    method: &Method,
    source: &mut dyn Arguments,
) -> JResult<Value<'s>> {
    let arguments = collect(t, Some(receiver), method, source);
    let selected = t.select(method, &arguments)?;
    t.call_any(selected, &arguments)
}

fn new_object<'s>(
    t: &mut Thread<'s>,
    class: &Class,
    constructor: &Method,
    source: &mut dyn Arguments,
) -> JResult<Handle<'s>> {
    let object = t.allocate_reflectively(class)?;
    call_exactly(t, Some(object), constructor, source)?;
    Ok(object)
}

macro_rules! call_functions {
    ($($result:ident, $arguments:ident: $virtual:ident $nonvirtual:ident $static:ident;)*) => {$(entry! {
        unexported

        fn $virtual(t, receiver: Handle, method: &Method, arguments: $arguments) -> JResult<$result<'s>> {
            call_virtual(t, receiver, method, &mut { arguments }).map($result)
        }

        fn $nonvirtual(t, receiver: Handle, _class: Reference, method: &Method, arguments: $arguments) -> JResult<$result<'s>> {
            call_exactly(t, Some(receiver), method, &mut { arguments }).map($result)
        }

        fn $static(t, _class: Reference, method: &Method, arguments: $arguments) -> JResult<$result<'s>> {
            call_exactly(t, None, method, &mut { arguments }).map($result)
        }
    })*};
}

call_functions! {
    Integral, InList: CallIntegralV CallNonvirtualIntegralV CallStaticIntegralV;
    Integral, InArray: CallIntegralA CallNonvirtualIntegralA CallStaticIntegralA;
    Floating, InList: CallFloatingV CallNonvirtualFloatingV CallStaticFloatingV;
    Floating, InArray: CallFloatingA CallNonvirtualFloatingA CallStaticFloatingA;
}

variadic!(CallIntegral(3) => CallIntegralV);
variadic!(CallFloating(3) => CallFloatingV);
variadic!(CallNonvirtualIntegral(4) => CallNonvirtualIntegralV);
variadic!(CallNonvirtualFloating(4) => CallNonvirtualFloatingV);
variadic!(CallStaticIntegral(3) => CallStaticIntegralV);
variadic!(CallStaticFloating(3) => CallStaticFloatingV);
variadic!(NewObject(3) => NewObjectV);

fn find_method<'a>(
    t: &mut Thread,
    class: &'a Class,
    name: &[u8],
    descriptor: &[u8],
    is_static: bool,
) -> JResult<&'a Method> {
    t.initialize(class)?;
    let (name, descriptor) = (Name(name), Name(descriptor));
    let found = match name.0.first() {
        Some(b'<') => class.declared_method(name, descriptor),
        _ => class.find_method(name, descriptor),
    };
    found.filter(|method| method.is_static() == is_static).ok_or_else(|| {
        let prefix = if is_static { "static " } else { "" };
        t.throw("java/lang/NoSuchMethodError", format!("{prefix}{}.{name}{descriptor}", Name(&class.descriptor())))
    })
}

entry! {
    unexported


    fn GetMethodID(t, class: &'s Class, name: &CStr, descriptor: &CStr) -> JResult<&'s Method> {
        find_method(t, class, name.to_bytes(), descriptor.to_bytes(), false)
    }

    fn GetStaticMethodID(t, class: &'s Class, name: &CStr, descriptor: &CStr) -> JResult<&'s Method> {
        find_method(t, class, name.to_bytes(), descriptor.to_bytes(), true)
    }

    fn AllocObject(t, class: &'s Class) -> JResult<Handle<'s>> {
        t.allocate_reflectively(class)
    }

    fn NewObjectV(t, class: &'s Class, constructor: &'s Method, arguments: InList) -> JResult<Handle<'s>> {
        new_object(t, class, constructor, &mut { arguments })
    }

    fn NewObjectA(t, class: &'s Class, constructor: &'s Method, arguments: InArray) -> JResult<Handle<'s>> {
        new_object(t, class, constructor, &mut { arguments })
    }
}
