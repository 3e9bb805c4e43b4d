//! Strings, as UTF-16 or modified UTF-8.

use std::ffi::CStr;

use classfile::Name;
use runtime::{Handle, JResult, Text, Thread};

use crate::c_memory::{borrowed, free, lend, lent};
use crate::{Reference, entry};

fn length(text: Text) -> usize {
    match text {
        Text::Latin1(bytes) => bytes.len(),
        Text::Utf16(units) => units.len(),
    }
}

fn region(t: &mut Thread, string: Handle, start: i32, count: i32) -> JResult<Vec<u16>> {
    let range = start as usize..(start as usize).wrapping_add(count as usize);
    let part = match t.text(string) {
        Text::Latin1(bytes) => bytes.get(range).map(Text::Latin1),
        Text::Utf16(units) => units.get(range).map(Text::Utf16),
    };
    part.map(Text::to_utf16).ok_or_else(|| t.throw_plain("java/lang/StringIndexOutOfBoundsException"))
}

entry! {
    unexported


    fn NewString(t, units: *const u16, length: i32) -> JResult<Handle<'s>> {
        // SAFETY: C passes that many units.
        t.new_string_from_utf16(unsafe { borrowed(units, length) })
    }

    fn NewStringUTF(t, text: Option<&CStr>) -> JResult<Option<Handle<'s>>> {
        text.map(|text| t.new_string_from_name(Name(text.to_bytes()))).transpose()
    }

    fn GetStringLength(t, string: Handle) -> JResult<i32> {
        Ok(length(t.text(string)) as i32)
    }

    fn GetStringUTFLength(t, string: Handle) -> JResult<i32> {
        Ok(t.read_name(string).len().try_into().unwrap_or(i32::MAX))
    }

    fn GetStringUTFLengthAsLong(t, string: Handle) -> JResult<i64> {
        Ok(t.read_name(string).len() as i64)
    }

    /// Serves for `GetStringCritical` too.
    fn GetStringChars(t, string: Handle, is_copy: Option<&mut u8>) -> JResult<*mut u16> {
        let copy = lend(&t.text(string).to_utf16());
        lent(t, copy, is_copy)
    }

    fn GetStringUTFChars(t, string: Handle, is_copy: Option<&mut u8>) -> JResult<*mut u8> {
        let copy = lend(&t.read_name(string));
        lent(t, copy, is_copy)
    }

    /// Serves for both encodings.
    fn ReleaseStringChars(_, _string: Reference, copy: *mut u8) -> JResult<()> {
        // SAFETY: C gives back what one of the functions above lent.
        unsafe { free(copy) };
        Ok(())
    }

    fn GetStringRegion(t, string: Handle, start: i32, count: i32, buffer: *mut u16) -> JResult<()> {
        let units = region(t, string, start, count)?;
        // SAFETY: C's buffer has room for the region.
        unsafe { buffer.copy_from_nonoverlapping(units.as_ptr(), units.len()) };
        Ok(())
    }

    fn GetStringUTFRegion(t, string: Handle, start: i32, count: i32, buffer: *mut u8) -> JResult<()> {
        let mut bytes = classfile::utf16_to_modified_utf8(&region(t, string, start, count)?);
        bytes.extend((!buffer.is_null()).then_some(0));
        // SAFETY: C's buffer has room for the region and, as HotSpot has taught its callers, a terminator.
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}
