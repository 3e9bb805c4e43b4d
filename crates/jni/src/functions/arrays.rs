//! Arrays and direct buffers. An array tells its own element size, so one function serves for all primitive types.

use std::ops::Range;

use layout::Primitive;
use model::{Class, field_offset};
use natives::java::nio::direct_byte_buffer;
use runtime::{Handle, JResult, Thread, gc, known_class};

use crate::c_memory::{free, lend, lent};
use crate::{Reference, entry};

pub(crate) const COMMIT: i32 = 1;
pub(crate) const ABORT: i32 = 2;

fn checked_index(t: &mut Thread, array: Handle, index: i32) -> JResult<u32> {
    let length = array.length();
    if (index as u32) < length { Ok(index as u32) } else { Err(t.throw_index_out_of_bounds(index, length as i32)) }
}

fn byte_range(t: &mut Thread, array: Handle, start: i32, count: i32) -> JResult<Range<usize>> {
    let (length, end, shift) = (array.length(), i64::from(start) + i64::from(count), array.hub().shape.element_shift);
    let message = match () {
        _ if count < 0 => format!("Length {count} is negative"),
        _ if start < 0 || end > length.into() => {
            format!("Array region {start}..{end} out of bounds for length {length}")
        }
        _ => return Ok((start as usize) << shift..(end as usize) << shift),
    };
    Err(t.throw("java/lang/ArrayIndexOutOfBoundsException", message))
}

/// `TYPE` is an index into `Primitive::ALL`, whose order is JNI's.
#[allow(non_snake_case)]
pub(crate) unsafe extern "C" fn NewPrimitiveArray<const TYPE: usize>(env: *mut Thread, length: i32) -> Reference {
    // SAFETY: C passes its own thread's environment.
    unsafe { crate::entry::run(env, |t| t.new_array(Class::primitive_array(Primitive::ALL[TYPE]), length)) }
}

fn direct_buffer<'a>(t: &mut Thread, object: Option<Handle<'a>>) -> JResult<Option<Handle<'a>>> {
    let (buffer, direct) = (known_class!(t, "java/nio/Buffer")?, known_class!(t, "sun/nio/ch/DirectBuffer")?);
    Ok(object.filter(|object| object.is_instance_of(buffer) && object.is_instance_of(direct)))
}

entry! {
    unexported


    fn GetArrayLength(_, array: Handle) -> JResult<u32> {
        Ok(array.length())
    }

    fn NewObjectArray(t, length: i32, element: &'s Class, initial: Option<Handle<'s>>) -> JResult<Handle<'s>> {
        let class = t.array_class(element)?;
        let array = t.new_array(class, length)?;
        if initial.is_some() {
            (0..array.length()).try_for_each(|index| t.store_element(array, index, initial))?;
        }
        Ok(array)
    }

    fn GetObjectArrayElement(t, array: Handle<'s>, index: i32) -> JResult<Option<Handle<'s>>> {
        let index = checked_index(t, array, index)?;
        t.load_element(array, index)
    }

    fn SetObjectArrayElement(t, array: Handle, index: i32, value: Option<Handle>) -> JResult<()> {
        let index = checked_index(t, array, index)?;
        if let Some((value, element)) = value.zip(array.class().element())
            && !value.is_instance_of(element)
        {
            let (class, rest) = (value.class(), "[]".repeat(element.dimensions()));
            let message = format!("type mismatch: can not store {class} to {}[{index}]{rest}", element.innermost());
            return Err(t.throw("java/lang/ArrayStoreException", message));
        }
        t.store_element(array, index, value)
    }

    fn GetArrayElements(t, array: Handle, is_copy: Option<&mut u8>) -> JResult<*mut u8> {
        let copy = lend(t.elements(array));
        lent(t, copy, is_copy)
    }

    fn ReleaseArrayElements(t, array: Handle, copy: *mut u8, mode: i32) -> JResult<()> {
        let bytes = t.elements_mut::<u8>(array);
        // SAFETY: C gives back the copy that `GetArrayElements` made of this array.
        unsafe {
            if mode != ABORT {
                copy.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len());
            }
            if mode != COMMIT {
                free(copy);
            }
        }
        Ok(())
    }

    fn GetArrayRegion(t, array: Handle, start: i32, count: i32, buffer: *mut u8) -> JResult<()> {
        let range = byte_range(t, array, start, count)?;
        let bytes = &t.elements::<u8>(array)[range];
        // SAFETY: C's buffer has room for the region.
        unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn SetArrayRegion(t, array: Handle, start: i32, count: i32, buffer: *const u8) -> JResult<()> {
        let range = byte_range(t, array, start, count)?;
        let bytes = &mut t.elements_mut::<u8>(array)[range];
        // SAFETY: C's buffer holds the region.
        unsafe { buffer.copy_to(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    fn GetPrimitiveArrayCritical(t, array: Handle, is_copy: Option<&mut u8>) -> JResult<*mut u8> {
        is_copy.into_iter().for_each(|flag| *flag = 0);
        gc::pin(t.raw(array));
        Ok(t.elements_mut::<u8>(array).as_mut_ptr())
    }

    fn ReleasePrimitiveArrayCritical(t, array: Handle, _elements: *mut u8, _mode: i32) -> JResult<()> {
        gc::unpin(t.raw(array));
        Ok(())
    }

    fn NewDirectByteBuffer(t, address: i64, capacity: i64) -> JResult<Handle<'s>> {
        direct_byte_buffer::new(t, address, capacity)
    }

    fn GetDirectBufferAddress(t, object: Option<Handle>) -> JResult<usize> {
        Ok(direct_buffer(t, object)?.map_or(0, |buffer| buffer.get(field_offset!("java/nio/Buffer", "address"))))
    }

    fn GetDirectBufferCapacity(t, object: Option<Handle>) -> JResult<i64> {
        let buffer = direct_buffer(t, object)?;
        Ok(buffer.map_or(-1, |buffer| buffer.get::<i32>(field_offset!("java/nio/Buffer", "capacity")).into()))
    }
}
