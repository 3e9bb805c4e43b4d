//! Runs methods that have no bytecode: the VM's own natives, JNI functions, and methods that only throw.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use classfile::Access;
use layout::Bits;
use model::{Class, Failure, Method, NativeBinding, Signature};

use crate::{Handle, JResult, Thread, Thrown, vm};

mod arguments;

pub use arguments::{Args, NativeFunction, Parameter};

pub type VmNative = for<'s> fn(&mut Thread<'s>, Args<'s>) -> JResult<Bits>;

/// The natives of one boot class that the VM runs itself, with no JNI transition. They win over JNI functions.
pub struct ClassNatives {
    pub class: &'static str,
    /// By name, followed by the descriptor where there are overloads: `"hashCode"`, `"sleep(J)V"`.
    pub methods: &'static [(&'static str, VmNative)],
    /// By name, functions that do the usual cases of a native with no frame. They take and return objects as `Ref`s,
    /// and return zero to leave the work to the native itself.
    pub quick: &'static [(&'static str, QuickNative)],
}

#[derive(Clone, Copy)]
pub enum QuickNative {
    /// The address of a C function.
    Function(*const ()),
    /// There is nothing to do while this flag is clear.
    IdleUnless(fn() -> &'static AtomicBool),
}

// SAFETY: it is the address of a function.
unsafe impl Sync for QuickNative {}

/// Defines a [`ClassNatives`]: `class_natives!("java/lang/Object", { "clone" => clone }, quick { "clone" => quick_clone
/// })`.
#[macro_export]
macro_rules! class_natives {
    ($class:expr, { $($name:expr => $function:expr),* $(,)? } $(, quick { $($quick_name:literal => $quick:expr),* $(,)? })?) => {
        $crate::native::ClassNatives {
            class: $class,
            methods: &[$(($name, |t, args| $crate::native::NativeFunction::call_with($function, t, args))),*],
            quick: &[$($(($quick_name, $crate::native::QuickNative::Function($quick as *const ()))),*)?],
        }
    };
}

/// Finds and calls a method's JNI function.
pub type JniBridge = for<'s> fn(&mut Thread<'s>, &Method, &Signature, Args<'s>) -> JResult<Bits>;

/// How methods without bytecode are run.
pub struct Natives {
    pub classes: Vec<&'static ClassNatives>,
    pub jni_bridge: JniBridge,
}

static NATIVES: OnceLock<Natives> = OnceLock::new();

pub(crate) fn install(natives: Natives) {
    NATIVES.get_or_init(|| natives);
}

#[inline]
fn natives() -> &'static Natives {
    NATIVES.get().expect("start-up installs the natives")
}

/// With its index.
fn natives_of(class: &Class) -> Option<(usize, &'static ClassNatives)> {
    natives().classes.iter().copied().enumerate().find(|(_, natives)| class.is_boot_class(natives.class))
}

pub(crate) fn quick_function(method: &Method) -> Option<QuickNative> {
    natives_of(method.class())?.1.quick.iter().find(|(name, _)| method.name() == *name).map(|entry| entry.1)
}

fn find_vm_native(method: &Method) -> Option<NativeBinding> {
    let (class, natives) = natives_of(method.class())?;
    let is_for_method = |key: &str| {
        let descriptor = key.as_bytes().strip_prefix(method.name().0);
        descriptor.is_some_and(|descriptor| descriptor.is_empty() || descriptor == method.descriptor().0.0)
    };
    let index = natives.methods.iter().position(|(key, _)| is_for_method(key))?;
    Some(NativeBinding::Vm { class: class as u16, index: index as u16 })
}

#[cold]
fn bind(method: &Method) -> Box<NativeBinding> {
    let has_jni_function =
        (method.is_native() || method.was_redefined() && !method.is_abstract()) && method.failure.is_none();
    let other = || if has_jni_function { NativeBinding::Jni(Signature::of(method)) } else { NativeBinding::Missing };
    Box::new(find_vm_native(method).unwrap_or_else(other))
}

/// Runs `method`, and returns the bits of its result.
#[inline]
pub(crate) fn call<'s>(t: &mut Thread<'s>, method: &Method, args: Args<'s>) -> JResult<Bits> {
    match method.binding.get_or_init(|| bind(method)) {
        &NativeBinding::Vm { class, index } => {
            natives().classes[usize::from(class)].methods[usize::from(index)].1(t, args)
        }
        NativeBinding::Jni(signature) => call_jni(t, method, signature, args),
        NativeBinding::Missing => Err(throw_for_missing_body(t, method, args)),
    }
}

#[inline]
fn call_jni<'s>(t: &mut Thread<'s>, method: &Method, signature: &Signature, args: Args<'s>) -> JResult<Bits> {
    in_native_frame(t, |t| (natives().jni_bridge)(t, method, signature, args))
}

/// Surrounds a call of C code that has local references and a floating-point mode of its own.
#[inline]
pub fn in_native_frame<'s, R>(t: &mut Thread<'s>, call: impl FnOnce(&mut Thread<'s>) -> R) -> R {
    let (outer, pushed) = (std::mem::replace(&mut t.native.call_frame, t.handles.mark()), t.native.local_frames.len());
    t.native.float_mode.before_call();
    let result = call(t);
    t.native.float_mode.after_call(|| vm().options.restores_float_mode());
    t.native.call_frame = outer;
    // Returning pops the frames that native code has left.
    t.native.local_frames.truncate(pushed);
    result
}

#[cold]
fn throw_for_missing_body(t: &mut Thread, method: &Method, mut args: Args) -> Thrown {
    if let Some(failure) = &method.failure {
        return t.throw_failure(Failure::clone(failure));
    }
    let receiver = args.next_ref().map_or(method.class(), Handle::class);
    let kind = if method.class().is_interface() {
        "interface"
    } else if method.class().access.contains(Access::ABSTRACT) {
        "abstract class"
    } else {
        "class"
    };
    let signature = method.to_string().replacen(&format!("{}.", method.class()), "", 1);
    let message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
         'abstract {signature}' of {kind} {}.",
        method.class()
    );
    t.throw("java/lang/AbstractMethodError", message)
}
