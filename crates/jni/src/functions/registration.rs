//! Binds native methods to C functions that a library names itself.

use crate::binding;

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Release;

use classfile::Name;
use model::Class;
use runtime::JResult;

use crate::c_memory::borrowed;
use crate::entry;
use crate::entry::Status;

#[repr(C)]
pub struct NativeMethod {
    name: *const c_char,
    descriptor: *const c_char,
    function: usize,
}

fn native_to_register<'a>(class: &'a Class, name: Name, descriptor: Name) -> Result<&'a model::Method, String> {
    let method = class.methods_in_ancestry(name, descriptor).next();
    let method =
        method.ok_or_else(|| format!("Method '{class}.{name}{descriptor}' name or signature does not match"))?;
    let native = if method.is_native() { Some(method) } else { binding::wrapped_native(class, method) };
    native.ok_or_else(|| format!("Method '{method}' is not declared as native"))
}

entry! {
    unexported


    fn RegisterNatives(t, class: &Class, entries: *const NativeMethod, count: i32) -> JResult<Status> {
        // SAFETY: C passes that many entries.
        for entry in unsafe { borrowed(entries, count) } {
            // SAFETY: an entry's name and descriptor are C strings.
            let [name, descriptor] =
                [entry.name, entry.descriptor].map(|text| Name(unsafe { CStr::from_ptr(text) }.to_bytes()));
            let native = native_to_register(class, name, descriptor);
            let native = native.map_err(|message| t.throw("java/lang/NoSuchMethodError", message))?;
            binding::bind(t, native, entry.function);
        }
        Ok(Status(0))
    }

    fn UnregisterNatives(_, class: &Class) -> JResult<Status> {
        class.methods().iter().for_each(|method| method.jni_function.store(0, Release));
        Ok(Status(0))
    }
}
