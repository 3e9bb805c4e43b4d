//! The VM's side of `java.lang.reflect.Array`.

use crate::support::{announce, must_announce};

use layout::hub::flags;
use layout::{Bits, Primitive, Storage};
use model::Class;
use runtime::boxes::{box_value, unbox, widen};
use runtime::native::ClassNatives;
use runtime::values::adaptive;
use runtime::{Handle, IntoBits, JResult, Ref, Thread, Thrown, Value, class_natives, gc};

use crate::support::QuickInt;

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/reflect/Array", {
    "getLength" => length,
    "get" => get,
    "set" => set,
    "newArray" => new_of_one_dimension,
}, quick {
    "getLength" => quick_length,
    "newArray" => quick_new,
});

const MAX_DIMENSIONS: usize = 255;

fn element_class<'a>(t: &mut Thread, array: Handle<'a>) -> JResult<&'a Class> {
    array.class().element().ok_or_else(|| t.throw_illegal_argument("Argument is not an array"))
}

fn primitive_element(t: &mut Thread, array: Handle) -> JResult<Primitive> {
    match element_class(t, array)?.storage() {
        Storage::Primitive(primitive) => Ok(primitive),
        _ => Err(t.throw_illegal_argument("Argument is not an array of primitive type")),
    }
}

fn checked_index(t: &mut Thread, array: Handle, index: i32) -> JResult<u32> {
    let index = u32::try_from(index).ok().filter(|&index| index < array.length());
    index.ok_or_else(|| t.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))
}

fn mismatch(t: &mut Thread) -> Thrown {
    t.throw_illegal_argument("argument type mismatch")
}

pub fn length(t: &mut Thread, array: Handle) -> JResult<i32> {
    element_class(t, array).map(|_| array.length() as i32)
}

pub fn get<'s>(t: &mut Thread<'s>, array: Handle, index: i32) -> JResult<Option<Handle<'s>>> {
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
        return Err(t.throw_illegal_argument("array element type mismatch"));
    }
    t.store_element(array, index, value)
}

/// An element, widened to `wanted`.
pub fn get_primitive<'s>(t: &mut Thread<'s>, array: Handle, index: i32, wanted: Primitive) -> JResult<Value<'s>> {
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
    let Bits(bits) = widen(value, from, element).ok_or_else(|| mismatch(t))?.into_bits();
    match element.size() {
        1 => t.elements_mut(array)[index] = bits as u8,
        2 => t.elements_mut(array)[index] = bits as u16,
        4 => t.elements_mut(array)[index] = bits as u32,
        _ => t.elements_mut(array)[index] = bits,
    }
    Ok(())
}

/// An array with one dimension more than `element` for each of `lengths`.
pub fn new<'s>(t: &mut Thread<'s>, element: &Class, lengths: &[i32]) -> JResult<Handle<'s>> {
    if lengths.is_empty() || lengths.len() > MAX_DIMENSIONS {
        return Err(t.throw_illegal_argument("Wrong number of dimensions"));
    }
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(t.throw("java/lang/NegativeArraySizeException", negative.to_string()));
    }
    if element == Class::void() || element.dimensions() + lengths.len() > MAX_DIMENSIONS {
        return Err(t.throw_plain("java/lang/IllegalArgumentException"));
    }
    let class = lengths.iter().try_fold(element, |class, _| t.array_class(class))?;
    adaptive::new_multi_array(t, class, lengths)
}
/// Decodes the numbers that `newarray` gives the types.
pub fn primitive_with_code(t: &mut Thread, code: u8) -> JResult<Primitive> {
    use Primitive::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    let primitive =
        [Boolean, Char, Float, Double, Byte, Short, Int, Long].get(usize::from(code.wrapping_sub(4))).copied();
    primitive.ok_or_else(|| t.throw_illegal_argument(format!("{code} is no primitive type's code")))
}

pub fn new_of_one_dimension<'s>(t: &mut Thread<'s>, element: &Class, length: i32) -> JResult<Handle<'s>> {
    new(t, element, &[length]).map(|array| announce(t, array))
}

extern "C" fn quick_length(array: Option<Ref>) -> QuickInt {
    array.filter(|array| array.hub().flags & flags::ARRAY != 0).map(|array| array.length() as i32).into()
}

extern "C" fn quick_new(element: Option<Ref<'_>>, length: i32) -> Option<Ref<'_>> {
    let element = element.filter(|_| !must_announce());
    let class =
        element?.mirrored_class().known_array_class().filter(|class| !adaptive::is_long_enough(class, length))?;
    let (element, hub, length) = (element?, class.instance_hub(), length.try_into().ok()?);
    gc::allocate_in_buffer(element.thread(), hub, layout::array::size_in_bytes(length, hub.shape.element_shift), length)
}

pub fn new_of_dimensions<'s>(t: &mut Thread<'s>, element: &Class, lengths: Handle) -> JResult<Handle<'s>> {
    let lengths = t.elements::<i32>(lengths).to_vec();
    new(t, element, &lengths).map(|array| announce(t, array))
}
