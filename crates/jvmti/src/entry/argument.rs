//! The parameters of JVMTI functions, each with the check that its type stands for.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use jni::Reference;
use model::{Class, Field, MethodBody};
use runtime::java_thread::{self, Status};
use runtime::{Handle, Thread, thread_control};

use super::{Answer, Call, Out};
use crate::error::{Error, Result};
use crate::method_id::MethodId;

pub(crate) trait Argument: Sized {
    type C;

    /// # Safety
    /// `value` must be what JVMTI says that it is: a live reference, a C string, a place that can be written. The
    /// result may be used only during the call.
    unsafe fn from_c(call: &Call, value: Self::C) -> Result<Self>;
}

/// A `java.lang.Thread`. Null stands for the current one.
#[derive(Clone, Copy)]
pub(crate) struct AnyThread<'s>(pub Handle<'s>);

/// One that has started and not ended.
#[derive(Clone, Copy)]
pub(crate) struct Alive<'s>(pub Handle<'s>);

/// One that is suspended, or is the current one.
#[derive(Clone, Copy)]
pub(crate) struct Suspended<'s>(pub Handle<'s>);

pub(crate) struct Group<'s>(pub Handle<'s>);

pub(crate) struct Module<'s>(pub Handle<'s>);

/// A `jint` that must not be negative.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub usize);

fn instance<'a>(object: Option<Handle<'a>>, class: &str, error: Error) -> Result<Handle<'a>> {
    object.filter(|object| object.class().extends_boot_class(class)).ok_or(error)
}

impl<'s> AnyThread<'s> {
    pub fn of(object: Option<Handle<'s>>) -> Result<Self> {
        instance(object, java_thread::CLASS, Error::InvalidThread).map(Self)
    }

    pub fn alive(self, t: &Thread) -> Result<Alive<'s>> {
        let status = java_thread::status_of(t, self.0);
        let is_alive = status != 0 && status != Status::Terminated as i32 || java_thread::is_current_of(t, t, self.0);
        Error::ThreadNotAlive.unless(is_alive).map(|()| Alive(self.0))
    }
}

impl<'s> Alive<'s> {
    pub fn suspended(self, t: &Thread) -> Result<Suspended<'s>> {
        let is_still = java_thread::is_current_of(t, t, self.0) || thread_control::is_suspended(t, self.0);
        Error::ThreadNotSuspended.unless(is_still).map(|()| Suspended(self.0))
    }
}

macro_rules! arguments {
    ($($(@[$($generic:tt)+])? $type:ty: |$call:pat_param, $value:ident: $c:ty| $convert:expr;)*) => {$(
        impl<$($($generic)+)?> Argument for $type {
            type C = $c;

            #[allow(unused_unsafe)]
            unsafe fn from_c($call: &Call, $value: $c) -> Result<Self> {
                // SAFETY: the caller vouches for the value.
                unsafe { $convert }
            }
        }
    )*};
}

arguments! {
    i32: |_, value: i32| Ok(value);
    i64: |_, value: i64| Ok(value);
    f32: |_, value: f32| Ok(value);
    f64: |_, value: f64| Ok(value);
    usize: |_, value: usize| Ok(value);
    bool: |_, value: u8| Ok(value != 0);
    Count: |_, value: i32| usize::try_from(value).map(Count).map_err(|_| Error::IllegalArgument);
    @[T] *const T: |_, value: *const T| Ok(value);
    @[T] NonNull<T>: |_, value: *mut T| NonNull::new(value).ok_or(Error::NullPointer);
    @[T: Answer] Option<Out<T>>: |call, place: *mut T::C| Ok(Out::new(call, place));
    @[T: Answer] Out<T>: |call, place: *mut T::C| Out::new(call, place).ok_or(Error::NullPointer);
    Option<&CStr>: |_, text: *const c_char| Ok((!text.is_null()).then(|| CStr::from_ptr(text)));
    &CStr: |call, text: *const c_char| Option::from_c(call, text)?.ok_or(Error::NullPointer);
    Option<Handle<'_>>: |call, value: Reference| Ok(if value.is_null() { None } else { value.resolve(call.thread()?) });
    Handle<'_>: |call, value: Reference| Option::from_c(call, value)?.ok_or(Error::InvalidObject);
    &Class: |call, value: Reference| {
        instance(Option::from_c(call, value)?, "java/lang/Class", Error::InvalidClass).map(Handle::mirrored_class)
    };
    Option<&Class>: |call, value: Reference| (!value.is_null()).then(|| <&Class>::from_c(call, value)).transpose();
    Group<'_>: |call, value: Reference| {
        instance(Option::from_c(call, value)?, "java/lang/ThreadGroup", Error::InvalidThreadGroup).map(Group)
    };
    Module<'_>: |call, value: Reference| {
        let object = Option::<Handle>::from_c(call, value)?.ok_or(Error::NullPointer)?;
        instance(Some(object), "java/lang/Module", Error::InvalidModule).map(Module)
    };
    AnyThread<'_>: |call, value: Reference| {
        AnyThread::of(if value.is_null() { call.thread()?.java_thread() } else { Option::from_c(call, value)? })
    };
    Alive<'_>: |call, value: Reference| AnyThread::from_c(call, value)?.alive(call.thread()?);
    Suspended<'_>: |call, value: Reference| Alive::from_c(call, value)?.suspended(call.thread()?);
    &MethodBody: |call, id: MethodId| id.body(call.thread()?).ok_or(Error::InvalidMethodid);
}

impl Call {
    /// Converts the items of an agent's array.
    ///
    /// # Safety
    /// There must be `count` of them, each as [`Argument::from_c`] needs it.
    pub unsafe fn each<T: Argument<C: Copy>>(&self, items: *const T::C, Count(count): Count) -> Vec<Result<T>> {
        // SAFETY: the caller's promise.
        (0..count).map(|index| unsafe { T::from_c(self, items.add(index).read()) }).collect()
    }

    /// The field that has this id, among those that `class` declares or inherits.
    pub fn field<'a>(&self, class: &'a Class, id: usize) -> Result<&'a Field> {
        let with_id = |holder: &'a Class| {
            let index = id.checked_sub(holder.fields().as_ptr().addr())? / size_of::<Field>();
            holder.fields().get(index).filter(|field| std::ptr::from_ref(*field).addr() == id)
        };
        class.ancestry().chain(class.all_interfaces()).find_map(with_id).ok_or(Error::InvalidFieldid)
    }
}
