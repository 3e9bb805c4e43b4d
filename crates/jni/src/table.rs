//! The function table behind every `JNIEnv*`, in the order of `jni.h`.

use crate::function_table::Functions;
use crate::functions;
use crate::functions::arrays::*;
use crate::functions::calls::*;
use crate::functions::classes::*;
use crate::functions::exceptions::*;
use crate::functions::fields::*;
use crate::functions::references::*;
use crate::functions::registration::*;
use crate::functions::strings::*;
use crate::java_vm::{GetJavaVM, GetVersion};

pub(crate) const SLOTS: usize = 237;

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

pub(crate) fn address() -> usize {
    (&raw const TABLE).expose_provenance()
}

pub(crate) fn function_at(slot: usize) -> usize {
    TABLE.0[slot].expose_provenance()
}
