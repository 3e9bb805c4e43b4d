//! Calls from Java to native methods: converts arguments and results.

use crate::binding;

use std::sync::atomic::Ordering::Acquire;

use classfile::Kind;
use layout::Bits;
use model::{Method, Signature};
use runtime::native::Args;
use runtime::{IntoBits, JResult, Mirrored, Thread};

use crate::bits::value_from_c;
use crate::cpu::CCall;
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
        0 => binding::link(t, method)?,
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
    t.return_from_c();

    t.check_exception()?;
    let Some(result_type) = signature.result else { return Ok(Bits(0)) };
    let bits = if result_type.kind().is_floating() { result.float.to_bits() } else { result.integer };
    if IS_CHECKED && result_type.is_reference() {
        checked::check_result(t, Reference(bits as usize));
    }
    // SAFETY: a native method of a reference type returns a live reference.
    Ok(unsafe { value_from_c(t, result_type, Bits(bits)) }.into_bits())
}
