//! Gives a native of the VM its arguments as Rust values.

use std::marker::PhantomData;

use layout::Bits;
use model::Class;

use crate::{Handle, IntoBits, JResult, Thread};

/// A cursor over the arguments, which lie in the locals of the method's frame.
#[derive(Clone, Copy)]
pub struct Args<'s> {
    next: *mut u64,
    frame: PhantomData<Handle<'s>>,
}

impl<'s> Args<'s> {
    /// # Safety
    /// The arguments must lie from `first_local` down, in slots that the collector updates during `'s`. They must be
    /// taken as the method's descriptor has them.
    #[inline]
    pub(crate) unsafe fn new(first_local: usize) -> Self {
        Self { next: first_local as *mut u64, frame: PhantomData }
    }

    #[inline]
    fn advance(&mut self, slots: usize) -> *mut u64 {
        let slot = self.next;
        self.next = slot.wrapping_sub(slots);
        slot
    }

    /// Of a primitive.
    #[inline]
    pub fn next_bits(&mut self, slots: usize) -> Bits {
        // SAFETY: `new` was promised that the slot is an argument.
        Bits(unsafe { self.advance(slots).read() })
    }

    #[inline]
    pub fn next_ref(&mut self) -> Option<Handle<'s>> {
        // SAFETY: likewise, and the frame's slot is a root for as long as the call lasts.
        unsafe { Handle::of_root(&*self.advance(1).cast()) }
    }
}

/// A parameter type of a VM native. `Handle` and `&Class` throw `NullPointerException` for null.
pub trait Parameter<'s>: Sized {
    fn take(t: &mut Thread<'s>, args: &mut Args<'s>) -> JResult<Self>;
}

macro_rules! parameters {
    ($($type:ty: |$t:pat_param, $args:ident| $take:expr;)*) => {$(
        impl<'s> Parameter<'s> for $type {
            #[inline]
            fn take($t: &mut Thread<'s>, $args: &mut Args<'s>) -> JResult<Self> {
                $take
            }
        }
    )*};
}

parameters! {
    bool: |_, args| Ok(args.next_bits(1).0 as u8 != 0);
    i8: |_, args| Ok(args.next_bits(1).0 as i8);
    u16: |_, args| Ok(args.next_bits(1).0 as u16);
    i16: |_, args| Ok(args.next_bits(1).0 as i16);
    i32: |_, args| Ok(args.next_bits(1).0 as i32);
    i64: |_, args| Ok(args.next_bits(2).0 as i64);
    f32: |_, args| Ok(f32::from_bits(args.next_bits(1).0 as u32));
    f64: |_, args| Ok(f64::from_bits(args.next_bits(2).0));
    Option<Handle<'s>>: |_, args| Ok(args.next_ref());
    Handle<'s>: |t, args| args.next_ref().ok_or_else(|| t.throw_null_pointer());
    &'s Class: |t, args| Handle::take(t, args).map(Handle::mirrored_class);
}

/// A result of a VM native, which need not be a `JResult` if it cannot throw.
pub trait Returned {
    fn into_result(self) -> JResult<Bits>;
}

impl<T: IntoBits> Returned for T {
    #[inline]
    fn into_result(self) -> JResult<Bits> {
        Ok(self.into_bits())
    }
}

impl<T: IntoBits> Returned for JResult<T> {
    #[inline]
    fn into_result(self) -> JResult<Bits> {
        self.map(IntoBits::into_bits)
    }
}

/// A Rust function `fn(&mut Thread, parameters...) -> R`. An instance method's receiver is its first parameter; a
/// static method is not given its class. Parameters at the end may be left out.
pub trait NativeFunction<'s, Parameters> {
    fn call_with(self, t: &mut Thread<'s>, args: Args<'s>) -> JResult<Bits>;
}

macro_rules! native_functions {
    ($(($($parameter:ident)*))*) => {$(
        impl<'s, Function, R: Returned, $($parameter: Parameter<'s>),*> NativeFunction<'s, fn($($parameter),*) -> R> for Function
        where
            Function: FnOnce(&mut Thread<'s>, $($parameter),*) -> R,
        {
            #[allow(non_snake_case, unused_mut, unused_variables)]
            #[inline]
            fn call_with(self, t: &mut Thread<'s>, mut args: Args<'s>) -> JResult<Bits> {
                $(let $parameter = $parameter::take(t, &mut args)?;)*
                self(t, $($parameter),*).into_result()
            }
        }
    )*};
}

native_functions!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
