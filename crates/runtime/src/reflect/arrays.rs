//! What `java.lang.reflect.Array` does.

use layout::{Primitive, Storage};

use super::{box_value, illegal_argument, unbox, widen};
use crate::{Class, Handle, JResult, Thread, Thrown, Value};

const MAX_DIMENSIONS: usize = 255;

fn element_class(t: &mut Thread, array: Handle) -> JResult<&'static Class> {
    array.class().element().ok_or_else(|| illegal_argument(t, "Argument is not an array"))
}

fn primitive_element(t: &mut Thread, array: Handle) -> JResult<Primitive> {
    match element_class(t, array)?.storage() {
        Storage::Primitive(primitive) => Ok(primitive),
        _ => Err(illegal_argument(t, "Argument is not an array of primitive type")),
    }
}

fn checked_index(t: &mut Thread, array: Handle, index: i32) -> JResult<u32> {
    let index = u32::try_from(index).ok().filter(|&index| index < array.length());
    index.ok_or_else(|| t.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))
}

fn mismatch(t: &mut Thread) -> Thrown {
    illegal_argument(t, "argument type mismatch")
}

pub fn length(t: &mut Thread, array: Handle) -> JResult<i32> {
    element_class(t, array).map(|_| array.length() as i32)
}

pub fn get(t: &mut Thread, array: Handle, index: i32) -> JResult<Option<Handle>> {
    if let Storage::Primitive(primitive) = element_class(t, array)?.storage() {
        let value = get_primitive(t, array, index, primitive)?;
        return box_value(t, primitive, value).map(Some);
    }
    let index = checked_index(t, array, index)?;
    t.load_element(array, index)
}

pub fn set(t: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> JResult<()> {
    let element = element_class(t, array)?;
    if element.is_primitive() {
        let Some(boxed) = value else { return Err(t.throw_plain("java/lang/IllegalArgumentException")) };
        let (from, value) = unbox(t, boxed).ok_or_else(|| mismatch(t))?;
        return set_primitive(t, array, index, value, from);
    }
    let index = checked_index(t, array, index)?;
    if value.is_some_and(|value| !value.is_instance_of(element)) {
        return Err(illegal_argument(t, "array element type mismatch"));
    }
    t.store_element(array, index, value)
}

/// An element, widened to `wanted`.
pub fn get_primitive(t: &mut Thread, array: Handle, index: i32, wanted: Primitive) -> JResult<Value> {
    let element = primitive_element(t, array)?;
    let index = checked_index(t, array, index)? as usize;
    let value = match element {
        Primitive::Boolean | Primitive::Byte => Value::Int(t.elements::<i8>(array)[index].into()),
        Primitive::Char => Value::Int(t.elements::<u16>(array)[index].into()),
        Primitive::Short => Value::Int(t.elements::<i16>(array)[index].into()),
        Primitive::Int => Value::Int(t.elements(array)[index]),
        Primitive::Long => Value::Long(t.elements(array)[index]),
        Primitive::Float => Value::Float(t.elements(array)[index]),
        Primitive::Double => Value::Double(t.elements(array)[index]),
    };
    widen(value, element, wanted).ok_or_else(|| mismatch(t))
}

/// Widens `value`, which is a `from`, and stores it.
pub fn set_primitive(t: &mut Thread, array: Handle, index: i32, value: Value, from: Primitive) -> JResult<()> {
    let element = primitive_element(t, array)?;
    let index = checked_index(t, array, index)? as usize;
    let bits = crate::IntoBits::into_bits(widen(value, from, element).ok_or_else(|| mismatch(t))?);
    match element.size() {
        1 => t.elements_mut(array)[index] = bits as u8,
        2 => t.elements_mut(array)[index] = bits as u16,
        4 => t.elements_mut(array)[index] = bits as u32,
        _ => t.elements_mut(array)[index] = bits,
    }
    Ok(())
}

/// An array with one dimension more than `element` for each of `lengths`.
pub fn new(t: &mut Thread, element: &'static Class, lengths: &[i32]) -> JResult<Handle> {
    if lengths.is_empty() || lengths.len() > MAX_DIMENSIONS {
        return Err(illegal_argument(t, "Wrong number of dimensions"));
    }
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(t.throw("java/lang/NegativeArraySizeException", negative.to_string()));
    }
    if element == Class::void() || element.dimensions() + lengths.len() > MAX_DIMENSIONS {
        return Err(t.throw_plain("java/lang/IllegalArgumentException"));
    }
    let class = lengths.iter().try_fold(element, |class, _| class.array_class(t))?;
    t.new_multi_array(class, lengths)
}
