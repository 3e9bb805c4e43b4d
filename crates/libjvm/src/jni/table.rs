//! The function table behind every `JNIEnv*`, in the order of `jni.h`.

use super::arrays::*;
use super::bridge::{RegisterNatives, UnregisterNatives};
use super::calls::*;
use super::classes::*;
use super::exceptions::*;
use super::fields::*;
use super::invocation::{GetJavaVM, GetVersion};
use super::references::*;
use super::strings::*;

/// A table of C functions of various types.
#[repr(transparent)]
pub struct Functions<const N: usize>(pub [*const (); N]);

// SAFETY: the entries are the addresses of functions, or null.
unsafe impl<const N: usize> Sync for Functions<N> {}

/// Lists functions in groups, after the given number of reserved entries. `[a, b; 2]` is `a, b, a, b`.
macro_rules! functions {
    ($reserved:literal; $([$($function:path),+ $(; $times:literal)?]),* $(,)?) => {
        $crate::jni::table::Functions::new($reserved, &[$((&[$($function as *const ()),+], [$($times,)? 1][0])),*])
    };
}
pub(crate) use functions;

impl<const N: usize> Functions<N> {
    pub const fn new(reserved: usize, mut groups: &[(&[*const ()], usize)]) -> Self {
        let (mut entries, mut start) = ([std::ptr::null(); N], reserved);
        while let [(group, times), rest @ ..] = groups {
            let mut index = 0;
            while index < group.len() * *times {
                entries[start + index] = group[index % group.len()];
                index += 1;
            }
            (start, groups) = (start + index, rest);
        }
        assert!(start == N);
        Self(entries)
    }
}

pub(super) const SLOTS: usize = 237;

/// Families list their types in this order: Object, Boolean, Byte, Char, Short, Int, Long, Float, Double, Void.
#[rustfmt::skip]
static TABLE: Functions<SLOTS> = functions![
    4;
    [GetVersion, DefineClass, FindClass, FromReflectedMethod, FromReflectedField, ToReflectedMethod],
    [GetSuperclass, IsAssignableFrom, ToReflectedField],
    [Throw, ThrowNew, ExceptionOccurred, ExceptionDescribe, ExceptionClear, FatalError],
    [PushLocalFrame, PopLocalFrame, NewGlobalRef, DeleteGlobalRef, DeleteLocalRef, IsSameObject, NewLocalRef],
    [EnsureLocalCapacity, AllocObject, NewObject, NewObjectV, NewObjectA, GetObjectClass, IsInstanceOf],

    [GetMethodID],
    [CallIntegral, CallIntegralV, CallIntegralA; 7],
    [CallFloating, CallFloatingV, CallFloatingA; 2],
    [CallIntegral, CallIntegralV, CallIntegralA],
    [CallNonvirtualIntegral, CallNonvirtualIntegralV, CallNonvirtualIntegralA; 7],
    [CallNonvirtualFloating, CallNonvirtualFloatingV, CallNonvirtualFloatingA; 2],
    [CallNonvirtualIntegral, CallNonvirtualIntegralV, CallNonvirtualIntegralA],
    [GetFieldID], [GetIntegralField; 7], [GetFloatingField; 2], [SetIntegralField; 7], [SetFloatingField; 2],

    [GetStaticMethodID],
    [CallStaticIntegral, CallStaticIntegralV, CallStaticIntegralA; 7],
    [CallStaticFloating, CallStaticFloatingV, CallStaticFloatingA; 2],
    [CallStaticIntegral, CallStaticIntegralV, CallStaticIntegralA],
    [GetStaticFieldID], [GetStaticIntegralField; 7], [GetStaticFloatingField; 2],
    [SetStaticIntegralField; 7], [SetStaticFloatingField; 2],

    [NewString, GetStringLength, GetStringChars, ReleaseStringChars],
    [NewStringUTF, GetStringUTFLength, GetStringUTFChars, ReleaseStringChars],

    [GetArrayLength, NewObjectArray, GetObjectArrayElement, SetObjectArrayElement],
    [NewPrimitiveArray::<0>, NewPrimitiveArray::<1>, NewPrimitiveArray::<2>, NewPrimitiveArray::<3>],
    [NewPrimitiveArray::<4>, NewPrimitiveArray::<5>, NewPrimitiveArray::<6>, NewPrimitiveArray::<7>],
    [GetArrayElements; 8], [ReleaseArrayElements; 8], [GetArrayRegion; 8], [SetArrayRegion; 8],

    [RegisterNatives, UnregisterNatives, MonitorEnter, MonitorExit, GetJavaVM, GetStringRegion, GetStringUTFRegion],
    [GetPrimitiveArrayCritical, ReleasePrimitiveArrayCritical, GetStringChars, ReleaseStringChars],
    [NewWeakGlobalRef, DeleteGlobalRef, ExceptionCheck],
    [NewDirectByteBuffer, GetDirectBufferAddress, GetDirectBufferCapacity],
    [GetObjectRefType, GetModule, IsVirtualThread, GetStringUTFLengthAsLong, HasIdentity],
];

pub fn address(is_checked: bool) -> usize {
    if is_checked { super::checked::enable() } else { (&raw const TABLE).expose_provenance() }
}

pub(super) fn function_at(slot: usize) -> usize {
    TABLE.0[slot].expose_provenance()
}
