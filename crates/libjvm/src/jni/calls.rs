//! Calls from C to Java methods and constructors, with arguments in an array, a `va_list`, or variadic.

use std::ffi::CStr;

use classfile::{FieldType, Name};
use runtime::{Class, Handle, JResult, Method, Thread, Value, reflect};
use smallvec::SmallVec;

use super::bits::{Floating, Integral, value_from_c};
use super::references::Reference;
use crate::cpu::{VaList, variadic};
use crate::entry;
use crate::entry::Argument;

/// A method's arguments as C passed them. Only [`Argument::from_c`] makes one, on C's word that they fit the method.
pub trait Arguments {
    fn next_bits(&mut self, field_type: FieldType) -> u64;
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
    fn next_bits(&mut self, _: FieldType) -> u64 {
        self.0 = self.0.wrapping_add(1);
        // SAFETY: the array has a `jvalue` for each parameter.
        unsafe { self.0.sub(1).read() }
    }
}

impl Arguments for InList {
    fn next_bits(&mut self, field_type: FieldType) -> u64 {
        // SAFETY: the list has an argument for each parameter.
        let bits = unsafe { self.0.next(field_type.kind().is_floating()) };
        // C widens a variadic `float` to `double`.
        if field_type == FieldType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
    }
}

fn collect(t: &Thread, receiver: Option<Handle>, method: &Method, source: &mut dyn Arguments) -> SmallVec<[Value; 8]> {
    // SAFETY: C passed a live reference for each parameter of a reference type.
    let values = method.descriptor.parameters().map(|each| unsafe { value_from_c(t, each, source.next_bits(each)) });
    receiver.map(Value::from).into_iter().chain(values).collect()
}

fn result_of(t: &Thread, method: &Method, bits: u64) -> Value {
    method.descriptor.result().map_or(Value::Int(0), |result| Value::from_bits(t, result.kind(), bits))
}

fn call_exactly(
    t: &mut Thread,
    receiver: Option<Handle>,
    method: &'static Method,
    source: &mut dyn Arguments,
) -> JResult<Value> {
    let arguments = collect(t, receiver, method, source);
    let bits = t.call(method, &arguments)?;
    Ok(result_of(t, method, bits))
}

fn call_virtual(
    t: &mut Thread,
    receiver: Handle,
    method: &'static Method,
    source: &mut dyn Arguments,
) -> JResult<Value> {
    let arguments = collect(t, Some(receiver), method, source);
    let bits = t.call_virtual(method, &arguments)?;
    Ok(result_of(t, method, bits))
}

fn new_object(
    t: &mut Thread,
    class: &'static Class,
    constructor: &'static Method,
    source: &mut dyn Arguments,
) -> JResult<Handle> {
    let object = reflect::allocate(t, class)?;
    call_exactly(t, Some(object), constructor, source)?;
    Ok(object)
}

macro_rules! call_functions {
    ($($result:ident, $arguments:ident: $virtual:ident $nonvirtual:ident $static:ident;)*) => {$(entry! {
        unexported

        fn $virtual(t, receiver: Handle, method: &'static Method, arguments: $arguments) -> JResult<$result> {
            call_virtual(t, receiver, method, &mut { arguments }).map($result)
        }

        fn $nonvirtual(t, receiver: Handle, _class: Reference, method: &'static Method, arguments: $arguments) -> JResult<$result> {
            call_exactly(t, Some(receiver), method, &mut { arguments }).map($result)
        }

        fn $static(t, _class: Reference, method: &'static Method, arguments: $arguments) -> JResult<$result> {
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

fn find_method(
    t: &mut Thread,
    class: &'static Class,
    name: &[u8],
    descriptor: &[u8],
    is_static: bool,
) -> JResult<&'static Method> {
    class.initialize(t)?;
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

    fn GetMethodID(t, class: &'static Class, name: &CStr, descriptor: &CStr) -> JResult<&'static Method> {
        find_method(t, class, name.to_bytes(), descriptor.to_bytes(), false)
    }

    fn GetStaticMethodID(t, class: &'static Class, name: &CStr, descriptor: &CStr) -> JResult<&'static Method> {
        find_method(t, class, name.to_bytes(), descriptor.to_bytes(), true)
    }

    fn AllocObject(t, class: &'static Class) -> JResult<Handle> {
        reflect::allocate(t, class)
    }

    fn NewObjectV(t, class: &'static Class, constructor: &'static Method, arguments: InList) -> JResult<Handle> {
        new_object(t, class, constructor, &mut { arguments })
    }

    fn NewObjectA(t, class: &'static Class, constructor: &'static Method, arguments: InArray) -> JResult<Handle> {
        new_object(t, class, constructor, &mut { arguments })
    }
}
