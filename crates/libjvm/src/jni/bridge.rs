//! Calls from Java to native methods: finds their C functions, and converts arguments and results.

use std::ffi::{CStr, CString, c_char};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};

use classfile::{Kind, Name};
use runtime::native::{Args, Signature};
use runtime::native_libraries::{Library, jni_symbols};
use runtime::{Class, IntoBits, JResult, Method, Thread, boot, known_method};

use super::bits::value_from_c;
use super::c_memory::borrowed;
use super::checked::{self, records};
use super::references::Reference;
use crate::cpu::CCall;
use crate::entry;
use crate::entry::Status;

pub fn call_native(t: &mut Thread, method: &'static Method, signature: &Signature, args: Args) -> JResult<u64> {
    if records::is_keeping() {
        return records::in_native_method(t, |t| call::<true>(t, method, signature, args));
    }
    call::<false>(t, method, signature, args)
}

#[inline]
fn call<const IS_CHECKED: bool>(
    t: &mut Thread,
    method: &'static Method,
    signature: &Signature,
    mut args: Args,
) -> JResult<u64> {
    let function = match method.native.jni_function.load(Acquire) {
        0 => link(t, method)?,
        function => function,
    };
    let mut call = CCall::default();
    call.push(std::ptr::from_mut(t).expose_provenance() as u64, false);
    let receiver = if method.is_static() { Some(method.class.mirror()) } else { args.next_ref() };
    call.push(Reference::local(receiver).0 as u64, false);
    for &kind in &signature.parameters {
        let bits = match kind {
            Kind::Reference => Reference::local(args.next_ref()).0 as u64,
            _ => args.next_bits(kind.slots()),
        };
        call.push(bits, kind.is_floating());
    }

    t.leave_vm();
    // SAFETY: the function was found or registered for this method, and the arguments follow its descriptor.
    let result = unsafe { call.call(function) };
    t.enter_vm();

    t.check_exception()?;
    let Some(result_type) = signature.result else { return Ok(0) };
    let bits = if result_type.kind().is_floating() { result.float.to_bits() } else { result.integer };
    if IS_CHECKED && result_type.is_reference() {
        checked::check_result(t, Reference(bits as usize));
    }
    // SAFETY: a native method of a reference type returns a live reference.
    Ok(unsafe { value_from_c(t, result_type, bits) }.into_bits())
}

fn java_library() -> Library {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    *LIBRARY.get_or_init(|| Library::of_jdk("java").unwrap_or_else(|cause| boot::exit_during_start(&cause)))
}

#[cold]
fn link(t: &mut Thread, method: &'static Method) -> JResult<usize> {
    let symbols = jni_symbols(&method.class.name.to_str(), &method.name.to_str(), &method.descriptor.0.to_str());
    let in_java_library = |symbol: &String| java_library().symbol(&CString::new(symbol.as_str()).ok()?);
    let mut found = method
        .class
        .loader
        .is_boot()
        .then(|| symbols.iter().find_map(in_java_library))
        .flatten()
        .map_or(0, |address| address.as_ptr() as usize);
    for symbol in &symbols {
        if found == 0 {
            found = find_in_loader(t, method, symbol)?;
        }
    }
    if found == 0 {
        return Err(t.throw("java/lang/UnsatisfiedLinkError", format!("'{method}'")));
    }
    method.native.jni_function.store(found, Release);
    Ok(found)
}

fn find_in_loader(t: &mut Thread, method: &'static Method, symbol: &str) -> JResult<usize> {
    if !boot::library_is_ready() {
        boot::exit_during_start(&format!("java.lang.UnsatisfiedLinkError: '{method}'"));
    }
    let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
    let find_native = known_method!(t, "java/lang/ClassLoader", "findNative", descriptor)?;
    let (symbol, name) = (t.new_string(symbol)?, t.new_string_from_name(method.name)?);
    let loader = method.class.loader.object(t);
    Ok(t.call::<i64>(find_native, &[loader.into(), method.class.into(), symbol.into(), name.into()])? as usize)
}

#[repr(C)]
pub struct NativeMethod {
    name: *const c_char,
    descriptor: *const c_char,
    function: usize,
}

entry! {
    unexported

    fn RegisterNatives(t, class: &'static Class, entries: *const NativeMethod, count: i32) -> JResult<Status> {
        // SAFETY: C passes that many entries.
        for entry in unsafe { borrowed(entries, count) } {
            // SAFETY: an entry's name and descriptor are C strings.
            let [name, descriptor] = [entry.name, entry.descriptor].map(|text| Name(unsafe { CStr::from_ptr(text) }.to_bytes()));
            let message = match class.methods_in_ancestry(name, descriptor).next() {
                Some(method) if method.is_native() => {
                    method.native.jni_function.store(entry.function, Release);
                    continue;
                }
                Some(method) => format!("Method '{method}' is not declared as native"),
                None => format!("Method '{class}.{name}{descriptor}' name or signature does not match"),
            };
            return Err(t.throw("java/lang/NoSuchMethodError", message));
        }
        Ok(Status(0))
    }

    fn UnregisterNatives(_, class: &'static Class) -> JResult<Status> {
        class.methods().iter().for_each(|method| method.native.jni_function.store(0, Release));
        Ok(Status(0))
    }
}
