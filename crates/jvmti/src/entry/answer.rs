//! The results of JVMTI functions, and the places where agents want them.

use std::ffi::c_char;
use std::ptr::NonNull;

use jni::Reference;
use model::{Class, Field};
use runtime::{Handle, Mirrored};

use super::Call;
use crate::capability::{Bitfields, Capabilities};
use crate::error::Result;
use crate::memory;
use crate::method_id::MethodId;

pub(crate) trait Answer {
    type C: Copy;

    fn into_c(self, call: &Call) -> Result<Self::C>;
}

/// It becomes a new C string.
pub(crate) struct Text(pub Vec<u8>);

impl Text {
    pub fn of(name: classfile::Name) -> Self {
        Self(name.0.to_vec())
    }
}

macro_rules! answers {
    ($($type:ty => $c:ty, |$value:pat_param, $call:pat_param| $convert:expr;)*) => {$(
        impl Answer for $type {
            type C = $c;

            fn into_c(self, $call: &Call) -> Result<$c> {
                let $value = self;
                Ok($convert)
            }
        }
    )*};
}

answers! {
    u8 => u8, |value, _| value;
    i32 => i32, |value, _| value;
    i64 => i64, |value, _| value;
    f32 => f32, |value, _| value;
    f64 => f64, |value, _| value;
    usize => usize, |value, _| value;
    bool => u8, |value, _| value.into();
    MethodId => MethodId, |id, _| id;
    &Field => *const Field, |field, _| field;
    Capabilities => Bitfields, |set, _| set.to_c();
    Text => *mut c_char, |Text(bytes), _| memory::text(&bytes)?;
    Option<Text> => *mut c_char, |text, call| text.map_or(Ok(std::ptr::null_mut()), |text| text.into_c(call))?;
    Handle<'_> => Reference, |object, call| call.give(object);
    Option<Handle<'_>> => Reference, |object, call| call.give(object);
    &Class => Reference, |class, call| call.give(class.mirror());
}

/// Lets structures that are laid out for C be results as they are.
macro_rules! c_structures {
    ($($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub(crate) struct $name { $($field: $type),* }

        impl $crate::entry::Answer for $name {
            type C = Self;

            fn into_c(self, _: &$crate::entry::Call) -> $crate::error::Result<Self> { Ok(self) }
        }
    )*};
}

pub(crate) use c_structures;

impl<T: Answer> Answer for Vec<T> {
    type C = *mut T::C;

    fn into_c(self, call: &Call) -> Result<Self::C> {
        memory::array(&self.into_iter().map(|item| item.into_c(call)).collect::<Result<Vec<_>>>()?)
    }
}

/// A place in the agent's memory.
pub(crate) struct Out<T: Answer> {
    place: NonNull<T::C>,
    call: NonNull<Call>,
}

impl<T: Answer> Out<T> {
    /// # Safety
    /// The place must be writable, and this must not outlast the call.
    pub(super) unsafe fn new(call: &Call, place: *mut T::C) -> Option<Self> {
        Some(Self { place: NonNull::new(place)?, call: call.into() })
    }

    pub fn set(self, value: T) -> Result {
        // SAFETY: `new` was promised both.
        unsafe { value.into_c(self.call.as_ref()).map(|value| self.place.write(value)) }
    }

    /// For a result that the agent need not ask for.
    pub fn set_if_asked(place: Option<Self>, value: T) -> Result {
        place.map_or(Ok(()), |place| place.set(value))
    }

    /// Fills the agent's array that starts here.
    ///
    /// # Safety
    /// It must have room for all.
    pub unsafe fn fill(self, values: impl IntoIterator<Item = T>) -> Result {
        // SAFETY: the caller's promise.
        let at = |index| Self { place: unsafe { self.place.add(index) }, call: self.call };
        values.into_iter().enumerate().try_for_each(|(index, value)| at(index).set(value))
    }
}

impl<T: Answer> Out<Vec<T>> {
    pub fn set_with_count(self, items: Vec<T>, count: Out<i32>) -> Result {
        count.set(items.len() as i32).and_then(|()| self.set(items))
    }
}
