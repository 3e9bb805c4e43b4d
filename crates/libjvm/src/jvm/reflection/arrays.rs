//! The natives of `java.lang.reflect.Array`.

use classfile::FieldType;
use layout::Primitive;
use runtime::native::Natives;
use runtime::reflect::arrays;
use runtime::{Class, Handle, IntoBits, JResult, Thread};

use crate::jni::bits::value_from_c;

pub(super) fn register(natives: &mut Natives) {
    const ARRAY: &str = "java/lang/reflect/Array";
    natives.add(ARRAY, "getLength", arrays::length);
    natives.add(ARRAY, "get", arrays::get);
    natives.add(ARRAY, "set", arrays::set);
    natives.add(ARRAY, "newArray", |t: &mut Thread, element: &'static Class, length: i32| {
        arrays::new(t, element, &[length])
    });
}

/// Decodes the numbers that `newarray` gives the types.
fn primitive(t: &mut Thread, code: u8) -> JResult<Primitive> {
    use Primitive::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    let primitive =
        [Boolean, Char, Float, Double, Byte, Short, Int, Long].get(usize::from(code.wrapping_sub(4))).copied();
    primitive
        .ok_or_else(|| t.throw("java/lang/IllegalArgumentException", format!("{code} is no primitive type's code")))
}

crate::entry! {
    fn JVM_GetArrayLength(t, array: Handle) -> JResult<i32> {
        arrays::length(t, array)
    }

    fn JVM_GetArrayElement(t, array: Handle, index: i32) -> JResult<Option<Handle>> {
        arrays::get(t, array, index)
    }

    fn JVM_SetArrayElement(t, array: Handle, index: i32, value: Option<Handle>) -> JResult<()> {
        arrays::set(t, array, index, value)
    }

    /// The result is a `jvalue`, which travels as an integer.
    fn JVM_GetPrimitiveArrayElement(t, array: Handle, index: i32, code: u8) -> JResult<u64> {
        let wanted = primitive(t, code)?;
        arrays::get_primitive(t, array, index, wanted).map(IntoBits::into_bits)
    }

    fn JVM_SetPrimitiveArrayElement(t, array: Handle, index: i32, bits: u64, code: u8) -> JResult<()> {
        let from = primitive(t, code)?;
        // SAFETY: the type is no reference.
        let value = unsafe { value_from_c(t, FieldType::primitive(from.letter()).expect("a primitive"), bits) };
        arrays::set_primitive(t, array, index, value, from)
    }

    fn JVM_NewArray(t, element: &'static Class, length: i32) -> JResult<Handle> {
        arrays::new(t, element, &[length])
    }

    fn JVM_NewMultiArray(t, element: &'static Class, lengths: Handle) -> JResult<Handle> {
        let lengths = t.elements::<i32>(lengths).to_vec();
        arrays::new(t, element, &lengths)
    }
}
