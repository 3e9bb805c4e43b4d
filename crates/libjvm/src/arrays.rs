//! The exports for arrays.

use classfile::FieldType;
use jni::bits::value_from_c;
use jni::{Reference, entry};
use layout::Bits;
use model::Class;
use natives::java::lang::reflect::array;
use natives::jdk::internal::value::value_class;
use runtime::{Handle, IntoBits, JResult, copying};

entry! {
    fn JVM_GetArrayLength(t, array: Handle) -> JResult<i32> {
        array::length(t, array)
    }

    fn JVM_GetArrayElement(t, array: Handle<'s>, index: i32) -> JResult<Option<Handle<'s>>> {
        array::get(t, array, index)
    }

    fn JVM_SetArrayElement(t, array: Handle, index: i32, value: Option<Handle>) -> JResult<()> {
        array::set(t, array, index, value)
    }

    fn JVM_NewArray(t, element: &'s Class, length: i32) -> JResult<Handle<'s>> {
        array::new_of_one_dimension(t, element, length)
    }

    fn JVM_NewMultiArray(t, element: &'s Class, lengths: Handle<'s>) -> JResult<Handle<'s>> {
        array::new_of_dimensions(t, element, lengths)
    }

    /// The result is a `jvalue`, which travels as an integer.
    fn JVM_GetPrimitiveArrayElement(t, array: Handle, index: i32, code: u8) -> JResult<Bits> {
        let wanted = array::primitive_with_code(t, code)?;
        array::get_primitive(t, array, index, wanted).map(IntoBits::into_bits)
    }

    fn JVM_SetPrimitiveArrayElement(t, array: Handle, index: i32, bits: Bits, code: u8) -> JResult<()> {
        let from = array::primitive_with_code(t, code)?;
        // SAFETY: the type is no reference.
        let value = unsafe { value_from_c(t, FieldType::primitive(from.letter()).expect("a primitive"), bits) };
        array::set_primitive(t, array, index, value, from)
    }

    fn JVM_ArrayCopy(
        t,
        _class: Reference,
        source: Handle,
        from: i32,
        target: Handle,
        to: i32,
        count: i32,
    ) -> JResult<()> {
        copying::array_copy(t, source, from, target, to, count)
    }

    fn JVM_NewNullRestrictedAtomicArray(
        t,
        element: &'s Class,
        length: i32,
        value: Handle<'s>,
    ) -> JResult<Handle<'s>> {
        value_class::new_null_restricted_atomic_array(t, element, length, value)
    }

    fn JVM_NewNullRestrictedNonAtomicArray(
        t,
        element: &'s Class,
        length: i32,
        value: Handle<'s>,
    ) -> JResult<Handle<'s>> {
        value_class::new_null_restricted_non_atomic_array(t, element, length, value)
    }

    fn JVM_NewNullableAtomicArray(t, element: &'s Class, length: i32) -> JResult<Handle<'s>> {
        value_class::new_nullable_atomic_array(t, element, length)
    }

    fn JVM_NewReferenceArray(t, element: &'s Class, length: i32) -> JResult<Handle<'s>> {
        value_class::new_reference_array(t, element, length)
    }

    fn JVM_CopyOfSpecialArray(t, original: Handle<'s>, from: i32, to: i32) -> JResult<Handle<'s>> {
        value_class::copy_of_special_array(t, original, from, to)
    }

    fn JVM_IsAtomicArray(t, array: Handle) -> JResult<bool> {
        value_class::is_atomic_array(t, array)
    }

    fn JVM_IsFlatArray(_, array: Handle) -> JResult<bool> {
        Ok(array.hub().flat.is_some())
    }

    fn JVM_IsNullRestrictedArray(_, array: Handle) -> JResult<bool> {
        Ok(array.is_null_restricted_array())
    }
}
