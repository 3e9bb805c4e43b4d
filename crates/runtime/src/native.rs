//! Runs methods that have no bytecode: the VM's own natives, JNI functions, and methods that only throw.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use classfile::{Access, FieldType, Kind, Name};
use hashbrown::HashMap;
use once_cell::race::OnceBox;

use crate::handle::HandleMark;
use crate::{Class, Failure, FromBits, Handle, IntoBits, JResult, Method, Thread, Thrown, Value};

/// A cursor over the arguments, which lie in the locals of the method's frame.
#[derive(Clone, Copy)]
pub struct Args {
    next: *mut u64,
    stride: isize,
}

impl Args {
    /// # Safety
    /// The arguments must lie `stride` bytes apart from `first_local` on, in slots that the collector updates.
    #[inline]
    pub unsafe fn new(first_local: usize, stride: isize) -> Self {
        Self { next: first_local as *mut u64, stride }
    }

    #[inline]
    fn advance(&mut self, slots: usize) -> *mut u64 {
        let slot = self.next;
        self.next = slot.wrapping_byte_offset(self.stride * slots as isize);
        slot
    }

    #[inline]
    pub fn next_bits(&mut self, slots: usize) -> u64 {
        // SAFETY: callers follow the method's descriptor, so the slot is an argument.
        unsafe { self.advance(slots).read() }
    }

    #[inline]
    pub fn next_ref(&mut self) -> Option<Handle> {
        // SAFETY: the frame's slot is a root for as long as the call lasts.
        unsafe { Handle::from_slot(self.advance(1).cast()) }
    }

    pub fn next_value(&mut self, t: &Thread, kind: Kind) -> Value {
        match kind {
            Kind::Reference => Value::Ref(self.next_ref()),
            _ => Value::from_bits(t, kind, self.next_bits(kind.slots())),
        }
    }
}

/// A parameter type of a VM native. `Handle` and `&Class` throw `NullPointerException` for null.
pub trait Parameter: Sized {
    fn take(t: &mut Thread, args: &mut Args) -> JResult<Self>;
}

macro_rules! primitive_parameters {
    ($($type:ty: $slots:literal),*) => {$(
        impl Parameter for $type {
            #[inline]
            fn take(t: &mut Thread, args: &mut Args) -> JResult<Self> {
                Ok(FromBits::from_bits(t, args.next_bits($slots)))
            }
        }
    )*};
}
primitive_parameters!(bool: 1, i8: 1, u16: 1, i16: 1, i32: 1, f32: 1, i64: 2, f64: 2);

impl Parameter for Option<Handle> {
    #[inline]
    fn take(_: &mut Thread, args: &mut Args) -> JResult<Self> {
        Ok(args.next_ref())
    }
}

impl Parameter for Handle {
    #[inline]
    fn take(t: &mut Thread, args: &mut Args) -> JResult<Self> {
        args.next_ref().ok_or_else(|| t.throw_null_pointer())
    }
}

impl Parameter for &'static Class {
    #[inline]
    fn take(t: &mut Thread, args: &mut Args) -> JResult<Self> {
        Handle::take(t, args).map(Class::of_mirror)
    }
}

type VmNative = dyn Fn(&mut Thread, Args) -> JResult<u64> + Send + Sync;

/// A Rust function `fn(&mut Thread, parameters...) -> JResult<R>`. An instance method's receiver is its first
/// parameter; a static method is not given its class.
pub trait NativeFunction<Parameters> {
    fn erase(self) -> Box<VmNative>;
}

macro_rules! native_functions {
    ($(($($parameter:ident)*))*) => {$(
        impl<Function, R: IntoBits, $($parameter: Parameter),*> NativeFunction<fn($($parameter),*) -> R> for Function
        where
            Function: Fn(&mut Thread, $($parameter),*) -> JResult<R> + Send + Sync + 'static,
        {
            #[allow(non_snake_case, unused_mut, unused_variables)]
            fn erase(self) -> Box<VmNative> {
                Box::new(move |t, mut args| {
                    $(let $parameter = $parameter::take(t, &mut args)?;)*
                    self(t, $($parameter),*).map(IntoBits::into_bits)
                })
            }
        }
    )*};
}
native_functions!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H)
    (A B C D E F G H I) (A B C D E F G H I J));

/// The natives of boot classes that the VM runs itself, with no JNI transition. They win over JNI functions.
#[derive(Default)]
pub struct Natives {
    by_class: HashMap<Name<'static>, HashMap<&'static [u8], Box<VmNative>>>,
}

impl Natives {
    /// `method` is a name, followed by the descriptor where there are overloads: `"hashCode"`, `"sleep(J)V"`.
    pub fn add<S>(&mut self, class: &'static str, method: &'static str, function: impl NativeFunction<S>) {
        self.insert(class, method, function.erase());
    }

    fn insert(&mut self, class: &'static str, method: &'static str, function: Box<VmNative>) {
        self.by_class.entry(Name::new(class)).or_default().insert(method.as_bytes(), function);
    }

    /// Makes these the VM's natives. Call it once, before Java code runs.
    pub fn install(self) {
        assert!(NATIVES.set(self).is_ok(), "natives are installed once");
    }
}

static NATIVES: OnceLock<Natives> = OnceLock::new();

/// Finds and calls a method's JNI function.
pub type JniBridge = fn(&mut Thread, &'static Method, &Signature, Args) -> JResult<u64>;

static JNI_BRIDGE: OnceLock<JniBridge> = OnceLock::new();

pub fn set_jni_bridge(bridge: JniBridge) {
    JNI_BRIDGE.get_or_init(|| bridge);
}

/// What native code has begun through JNI and not yet ended.
#[derive(Default)]
pub struct ThreadState {
    pub local_frames: Vec<HandleMark>,
    /// Where the handles of the innermost native method start.
    call_frame: HandleMark,
    pub(crate) float_mode: crate::process::float_mode::ForeignMode,
}

impl Thread {
    /// A local reference in native code's innermost frame, for the object at `address`; `None` for zero.
    #[inline]
    pub fn native_handle(&self, address: usize) -> Option<Handle> {
        let ThreadState { local_frames, call_frame, .. } = &self.native;
        let frame = local_frames.last().map_or(*call_frame, |pushed| *pushed.max(call_frame));
        NonZeroUsize::new(address).map(|address| self.handles.push_reusing(address, frame))
    }
}

#[inline]
fn call_jni(t: &mut Thread, method: &'static Method, signature: &Signature, args: Args) -> JResult<u64> {
    let (outer, pushed) = (std::mem::replace(&mut t.native.call_frame, t.handles.mark()), t.native.local_frames.len());
    t.native.float_mode.before_call();
    let result = JNI_BRIDGE.get().expect("a JNI bridge")(t, method, signature, args);
    t.native.float_mode.after_call();
    t.native.call_frame = outer;
    // Returning pops the frames that native code has left.
    t.native.local_frames.truncate(pushed);
    result
}

#[derive(Default)]
pub struct MethodState {
    binding: OnceBox<Binding>,
    /// The JNI function, once found or registered.
    pub jni_function: AtomicUsize,
}

enum Binding {
    Vm(&'static VmNative),
    Jni(Signature),
    Missing,
}

/// A descriptor, read once.
pub struct Signature {
    pub parameters: Box<[Kind]>,
    pub result: Option<FieldType<'static>>,
}

#[cold]
fn bind(method: &Method) -> Box<Binding> {
    Box::new(match find_vm_native(method) {
        Some(function) => Binding::Vm(function),
        None if method.is_native() && method.failure.is_none() => Binding::Jni(Signature {
            parameters: method.descriptor.parameters().map(FieldType::kind).collect(),
            result: method.descriptor.result(),
        }),
        None => Binding::Missing,
    })
}

fn find_vm_native(method: &Method) -> Option<&'static VmNative> {
    let natives = NATIVES.get()?.by_class.get(&method.class.name).filter(|_| method.class.loader.is_boot())?;
    let find = |key: &[u8]| natives.get(key).map(|function| &**function);
    find(&[method.name.0, method.descriptor.0.0].concat()).or_else(|| find(method.name.0))
}

/// Runs `method`, and returns the bits of its result.
#[inline]
pub fn call(t: &mut Thread, method: &'static Method, args: Args) -> JResult<u64> {
    t.scope(|t| match method.native.binding.get_or_init(|| bind(method)) {
        Binding::Vm(function) => function(t, args),
        Binding::Jni(signature) => call_jni(t, method, signature, args),
        Binding::Missing => Err(throw_for_missing_body(t, method, args)),
    })
}

#[cold]
fn throw_for_missing_body(t: &mut Thread, method: &'static Method, mut args: Args) -> Thrown {
    if let Some(failure) = &method.failure {
        return failure.throw(t);
    }
    let receiver = args.next_ref().map_or(method.class, Handle::class);
    let kind = if method.class.is_interface() {
        "interface"
    } else if method.class.access.contains(Access::ABSTRACT) {
        "abstract class"
    } else {
        "class"
    };
    let signature = method.to_string().replacen(&format!("{}.", method.class), "", 1);
    let message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
         'abstract {signature}' of {kind} {}.",
        method.class
    );
    Failure::new("java/lang/AbstractMethodError", message).throw(t)
}
