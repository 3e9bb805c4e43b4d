//! Calls from Java to native methods: finds their C functions, and converts arguments and results.

use std::ffi::CString;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};

use classfile::Kind;
use layout::Bits;
use model::{Method, Signature};
use os::library::Library;
use runtime::native::Args;
use runtime::{IntoBits, JResult, Mirrored, Thread, exit, known_method, vm};

use crate::bits::value_from_c;
use crate::cpu::CCall;
use crate::symbols::jni_symbols;
use crate::{Reference, checked, records};

pub fn call_native<'s>(t: &mut Thread<'s>, method: &Method, signature: &Signature, args: Args<'s>) -> JResult<Bits> {
    if records::is_keeping() {
        return records::in_native_method(t, |t| call::<true>(t, method, signature, args));
    }
    call::<false>(t, method, signature, args)
}

#[inline]
fn call<const IS_CHECKED: bool>(
    t: &mut Thread,
    method: &Method,
    signature: &Signature,
    mut args: Args,
) -> JResult<Bits> {
    let function = match method.jni_function.load(Acquire) {
        0 => link(t, method)?,
        function => function,
    };
    let mut call = CCall::default();
    call.push(std::ptr::from_mut(t).expose_provenance() as u64, false);
    let receiver = if method.is_static() { Some(method.class().mirror()) } else { args.next_ref() };
    call.push(records::local(receiver).0 as u64, false);
    for &kind in &signature.parameters {
        let bits = match kind {
            Kind::Reference => records::local(args.next_ref()).0 as u64,
            _ => args.next_bits(kind.slots()).0,
        };
        call.push(bits, kind.is_floating());
    }

    // SAFETY: the thread runs C code until it enters again, and C has only references.
    unsafe { t.leave_vm() };
    // SAFETY: the function was found or registered for this method, and the arguments follow its descriptor.
    let result = unsafe { call.call(function) };
    t.enter_vm();

    t.check_exception()?;
    let Some(result_type) = signature.result else { return Ok(Bits(0)) };
    let bits = if result_type.kind().is_floating() { result.float.to_bits() } else { result.integer };
    if IS_CHECKED && result_type.is_reference() {
        checked::check_result(t, Reference(bits as usize));
    }
    // SAFETY: a native method of a reference type returns a live reference.
    Ok(unsafe { value_from_c(t, result_type, Bits(bits)) }.into_bits())
}

fn java_library() -> Library {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    *LIBRARY.get_or_init(|| vm().jdk.library("java").unwrap_or_else(|cause| exit::during_start(&cause)))
}

#[cold]
fn link(t: &mut Thread, method: &Method) -> JResult<usize> {
    let symbols =
        jni_symbols(&method.class().name().to_str(), &method.name().to_str(), &method.descriptor().0.to_str());
    let in_java_library = |symbol: &String| java_library().symbol(&CString::new(symbol.as_str()).ok()?);
    let mut found = method
        .class()
        .loader()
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
    method.jni_function.store(found, Release);
    Ok(found)
}

fn find_in_loader(t: &mut Thread, method: &Method, symbol: &str) -> JResult<usize> {
    if !vm().is_library_ready() {
        exit::during_start(&format!("java.lang.UnsatisfiedLinkError: '{method}'"));
    }
    let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
    let find_native = known_method!(t, "java/lang/ClassLoader", "findNative", descriptor)?;
    let (symbol, name) = (t.new_string(symbol)?, t.new_string_from_name(method.name())?);
    let loader = t.loader_object(method.class().loader());
    Ok(t.call::<i64>(find_native, &[loader.into(), method.class().into(), symbol.into(), name.into()])? as usize)
}
