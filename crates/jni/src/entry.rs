//! The way from C into the VM: the thread's transition, handles, exceptions, and the guard against panics.

use model::later::Loans;

use std::ffi::{CStr, c_char};

use classfile::Name;
use layout::Bits;
use model::{Class, Field, Method};
pub use os::abort_on_panic as guard;
pub use runtime::Thread;
use runtime::{Handle, HandleMark, IntoBits, JResult, Mirrored, Ref};

use crate::{Reference, records};

/// Defines exported C functions whose first parameter is a `JNIEnv*`.
///
/// The body gets the thread, and parameters of any [`Argument`] type. It returns a `JResult` of any [`Outcome`] type;
/// after an `Err`, C sees zero and the pending exception. `'s` is the scope of the call. With a leading `unexported`,
/// the functions are for a table.
#[macro_export]
macro_rules! entry {
    (unexported $($functions:tt)*) => {
        $crate::entry!(@each [allow(non_snake_case)] $($functions)*);
    };
    (@each $linkage:tt $(
        $(#[$attribute:meta])*
        fn $name:ident($t:pat_param $(, $parameter:ident: $type:ty)* $(,)?) -> $result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #$linkage
        #[allow(clippy::too_many_arguments)]
        pub(crate) unsafe extern "C" fn $name<'s>(
            env: *mut $crate::entry::Thread<'s>,
            $($parameter: <$type as $crate::entry::Argument>::C),*
        ) -> <$result as $crate::entry::Outcome>::C {
            #[allow(clippy::needless_lifetimes, clippy::extra_unused_lifetimes)]
            fn body<'s>($t: &mut $crate::entry::Thread<'s>, $($parameter: $type),*) -> $result $body
            // SAFETY: C passes its own thread's environment, and arguments of the declared types.
            unsafe {
                $crate::entry::run(env, |t| {
                    $(let $parameter = <$type as $crate::entry::Argument>::from_c(t, $parameter)?;)*
                    body(t, $($parameter),*)
                })
            }
        }
    )*};
    ($($functions:tt)*) => {
        $crate::entry!(@each [unsafe(no_mangle)] $($functions)*);
    };
}

/// # Safety
/// `env` must be the current thread's, and the thread must be running native code. Nothing of `'s` may
/// outlast the call.
#[inline]
pub unsafe fn run<'s, R: Outcome>(env: *mut Thread<'s>, body: impl FnOnce(&mut Thread<'s>) -> JResult<R>) -> R::C {
    // SAFETY: a `JNIEnv*` is its thread's address, and the Rust frames below lent the thread to native code.
    let t = unsafe { &mut *env };
    guard(|| {
        t.enter_vm();
        t.obey_suspension();
        let (mark, loans) = (t.handles.mark(), Loans::so_far());
        // SAFETY: the scope of `body` ends here, and the thread goes back to C.
        unsafe {
            let result = body(t).into_c(t, mark);
            loans.end_later_ones();
            t.leave_vm();
            result
        }
    })
}

/// As [`entry!`], for a function that is given no `JNIEnv*`. The thread must be attached.
pub fn with_current_thread<R: Outcome>(body: impl FnOnce(&mut Thread) -> JResult<R>) -> R::C {
    let env = guard(|| runtime::thread::current().expect("the calling thread is attached to the VM"));
    // SAFETY: the environment is this thread's, and only native code calls exported functions.
    unsafe { run(env.as_ptr(), body) }
}

/// A parameter of an entry point. Types that cannot be null throw `NullPointerException` for it.
pub trait Argument: Sized {
    type C;

    /// # Safety
    /// `value` must be what JNI says that it is: a live reference, an id from this VM, a C string. The result may be
    /// used only during the call.
    unsafe fn from_c(t: &mut Thread, value: Self::C) -> JResult<Self>;
}

/// A result of an entry point.
pub trait Outcome {
    type C;
    const ON_EXCEPTION: Self::C;

    /// Also frees the handles made since `mark`, but for the result's.
    ///
    /// # Safety
    /// None of them may be used again.
    unsafe fn into_c(self, t: &mut Thread, mark: HandleMark) -> Self::C;
}

impl<R: Outcome> Outcome for JResult<R> {
    type C = R::C;
    const ON_EXCEPTION: R::C = R::ON_EXCEPTION;

    #[inline]
    unsafe fn into_c(self, t: &mut Thread, mark: HandleMark) -> R::C {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Ok(value) => value.into_c(t, mark),
                Err(_) => {
                    t.handles.release_to(mark);
                    R::ON_EXCEPTION
                }
            }
        }
    }
}

/// JNI's usual result: zero for success, or -1 with an exception.
pub struct Status(pub i32);

macro_rules! arguments {
    ($($(@$generic:ident)? $type:ty: |$t:pat_param, $value:ident: $c:ty| $convert:expr;)*) => {$(
        impl<$($generic)?> Argument for $type {
            type C = $c;

            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn from_c($t: &mut Thread, $value: $c) -> JResult<Self> {
                // SAFETY: the caller vouches for the value.
                unsafe { $convert }
            }
        }
    )*};
}

macro_rules! outcomes {
    ($($(@$generic:ident)? $type:ty => $c:ty, $failed:expr, |$value:pat_param| $convert:expr;)*) => {$(
        impl<$($generic)?> Outcome for $type {
            type C = $c;
            const ON_EXCEPTION: $c = $failed;

            #[inline]
            unsafe fn into_c(self, t: &mut Thread, mark: HandleMark) -> $c {
                // SAFETY: the caller's promise.
                unsafe { t.handles.release_to(mark) };
                let $value = self;
                $convert
            }
        }
    )*};
}

macro_rules! numbers {
    ($($type:ty),*) => {
        arguments!($($type: |_, value: $type| Ok(value);)*);
        outcomes!($($type => $type, 0 as $type, |value| value;)*);
    };
}
numbers!(u8, i8, u16, i16, i32, u32, i64, u64, usize, f32, f64);

fn not_null<T>(t: &mut Thread, value: Option<T>) -> JResult<T> {
    value.ok_or_else(|| t.throw_null_pointer())
}

arguments! {
    bool: |_, value: u8| Ok(value != 0);
    @T *const T: |_, value: *const T| Ok(value);
    @T *mut T: |_, value: *mut T| Ok(value);
    Bits: |_, value: Bits| Ok(value);
    Option<Name<'_>>: |t, value: *const c_char| {
        Ok(Option::<&CStr>::from_c(t, value)?.map(|text| Name(text.to_bytes())))
    };
    Name<'_>: |t, value: *const c_char| Option::from_c(t, value).and_then(|name| not_null(t, name));
    Reference: |_, value: Reference| Ok(value);
    Option<Handle<'_>>: |t, value: Reference| Ok(value.resolve(t));
     Handle<'_>: |t, value: Reference| not_null(t, value.resolve(t));
    Option<&Class>: |t, value: Reference| Ok(value.resolve(t).map(Handle::mirrored_class));
    &Class: |t, value: Reference| Handle::from_c(t, value).map(Handle::mirrored_class);
    &Method: |t, value: *const Method| {
        not_null(t, value.map_addr(|id| id & ((1 << crate::METHOD_ADDRESS_BITS) - 1)).as_ref())
    };
    &Field: |t, value: *const Field| not_null(t, value.as_ref());
    @T Option<&mut T>: |_, value: *mut T| Ok(value.as_mut());
    Option<&CStr>: |_, value: *const c_char| Ok((!value.is_null()).then(|| CStr::from_ptr(value)));
    &CStr: |t, value: *const c_char| Option::from_c(t, value).and_then(|text| not_null(t, text));
}

outcomes! {
    () => (), (), |()| {};
    bool => u8, 0, |value| value.into();
    Status => i32, -1, |Status(code)| code;
    Bits => Bits, Bits(0), |value| value;
    Reference => Reference, Reference::NULL, |value| value;
    @T *const T => *const T, std::ptr::null(), |value| value;
    @T *mut T => *mut T, std::ptr::null_mut(), |value| value;
    &Method => *const Method, std::ptr::null(), |value| value;
    &Field => *const Field, std::ptr::null(), |value| value;
}

macro_rules! reference_outcomes {
    ($($type:ty: |$value:ident| $handle:expr;)*) => {$(
        impl Outcome for $type {
            type C = Reference;
            const ON_EXCEPTION: Reference = Reference::NULL;

            #[inline]
            unsafe fn into_c(self, t: &mut Thread, mark: HandleMark) -> Reference {
                let $value = self;
                // SAFETY: nothing collects before the object is in its new handle, and the caller vouches for the rest.
                unsafe {
                    let object = Ref::or_null(Option::<Handle>::into_bits($handle).to_object());
                    t.handles.release_to(mark);
                    records::local(object.map(|object| t.native_handle(object)))
                }
            }
        }
    )*};
}

reference_outcomes! {
    Option<Handle<'_>>: |value| value;
     Handle<'_>: |value| Some(value);
    Option<&Class>: |value| value.map(Mirrored::mirror);
    &Class: |value| Some(value.mirror());
}
