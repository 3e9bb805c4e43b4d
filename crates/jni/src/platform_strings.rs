//! Strings in the platform's encoding.

use std::ffi::{CString, c_char};

use model::loaded_class;
use runtime::{Handle, JResult, Thread, vm};

use crate::Reference;

/// Decodes bytes from the command line or the environment, as the library decodes file names.
pub fn platform_string<'s>(t: &mut Thread<'s>, bytes: &[u8]) -> JResult<Option<Handle<'s>>> {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.is_ascii()) {
        return t.new_string(text).map(Some);
    }
    type Decode = unsafe extern "C" fn(*mut Thread, *const c_char) -> Reference;
    // SAFETY: that is the function's signature.
    let decode = vm().jdk.library("java").and_then(|java| unsafe { java.function::<Decode>(c"JNU_NewStringPlatform") });
    let decode = decode.map_err(|cause| t.throw("java/lang/InternalError", cause))?;
    let text = CString::new(bytes).unwrap_or_default();
    // SAFETY: the thread is its own `JNIEnv`, and is in the state in which native code runs.
    let string = unsafe {
        t.leave_vm();
        decode(t, text.as_ptr())
    };
    t.enter_vm();
    // SAFETY: the function returns a local reference or null.
    t.check_exception().map(|()| unsafe { string.resolve(t) })
}

pub fn platform_string_array<'s>(
    t: &mut Thread<'s>,
    texts: impl IntoIterator<Item: AsRef<[u8]>>,
) -> JResult<Handle<'s>> {
    let strings = texts.into_iter().map(|text| platform_string(t, text.as_ref())).collect::<JResult<Vec<_>>>()?;
    t.new_object_array(loaded_class!("java/lang/String"), &strings)
}
