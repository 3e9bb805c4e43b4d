//! The `JVM_*` functions that are not implemented. The JDK's libraries load only if all are exported; calling one throws.

use crate::entry::with_current_thread;

macro_rules! missing {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            let message = concat!("Sleipnir does not implement ", stringify!($name));
            with_current_thread::<usize>(|t| Err(t.throw("java/lang/UnsupportedOperationException", message)))
        }
    )*};
}

missing! {
    JVM_ActiveProcessorCount
    JVM_CopyOfSpecialArray
    JVM_CreateThreadSnapshot
    JVM_CurrentCarrierThread
    JVM_CurrentThread
    JVM_EnsureMaterializedForStackWalk_func
    JVM_FindClassFromClass
    JVM_FindScopedValueBindings
    JVM_FreeMemory
    JVM_GC
    JVM_GetAllThreads
    JVM_GetAndClearReferencePendingList
    JVM_GetCPClassNameUTF
    JVM_GetCPFieldClassNameUTF
    JVM_GetCPFieldModifiers
    JVM_GetCPFieldSignatureUTF
    JVM_GetCPMethodClassNameUTF
    JVM_GetCPMethodModifiers
    JVM_GetCPMethodNameUTF
    JVM_GetCPMethodSignatureUTF
    JVM_GetClassCPEntriesCount
    JVM_GetClassCPTypes
    JVM_GetClassFieldsCount
    JVM_GetClassMethodsCount
    JVM_GetClassNameUTF
    JVM_GetFieldIxModifiers
    JVM_GetManagement
    JVM_GetMethodIxArgsSize
    JVM_GetMethodIxByteCode
    JVM_GetMethodIxByteCodeLength
    JVM_GetMethodIxExceptionIndexes
    JVM_GetMethodIxExceptionTableEntry
    JVM_GetMethodIxExceptionTableLength
    JVM_GetMethodIxExceptionsCount
    JVM_GetMethodIxLocalsCount
    JVM_GetMethodIxMaxStack
    JVM_GetMethodIxModifiers
    JVM_GetMethodIxNameUTF
    JVM_GetMethodIxSignatureUTF
    JVM_GetNextThreadIdOffset
    JVM_HasReferencePendingList
    JVM_HoldsLock
    JVM_IHashCode
    JVM_Interrupt
    JVM_IsAtomicArray
    JVM_IsConstructorIx
    JVM_IsContainerized
    JVM_IsContinuationsSupported
    JVM_IsFlatArray
    JVM_IsForeignLinkerSupported
    JVM_IsNullRestrictedArray
    JVM_IsSameClassPackage
    JVM_IsVMGeneratedMethodIx
    JVM_MaxMemory
    JVM_MaxObjectInspectionAge
    JVM_NewNullRestrictedAtomicArray
    JVM_NewNullRestrictedNonAtomicArray
    JVM_NewNullableAtomicArray
    JVM_NewReferenceArray
    JVM_PhantomReferenceRefersTo
    JVM_PrintWarningAtDynamicAgentLoad
    JVM_ReferenceClear
    JVM_ReferenceGet
    JVM_ReferenceRefersTo
    JVM_RegisterContinuationMethods
    JVM_ReleaseUTF
    JVM_ReportFinalizationComplete
    JVM_ScopedValueCache
    JVM_SetCurrentThread
    JVM_SetNativeThreadName
    JVM_SetScopedValueCache
    JVM_SetStackWalkContinuation
    JVM_SetThreadPriority
    JVM_SleepNanos
    JVM_StartThread
    JVM_TakeVirtualThreadListToUnblock
    JVM_TotalMemory
    JVM_VirtualThreadDisableSuspend
    JVM_VirtualThreadEnd
    JVM_VirtualThreadEndFirstTransition
    JVM_VirtualThreadEndTransition
    JVM_VirtualThreadMount
    JVM_VirtualThreadPinnedEvent
    JVM_VirtualThreadStart
    JVM_VirtualThreadStartFinalTransition
    JVM_VirtualThreadStartTransition
    JVM_VirtualThreadUnmount
    JVM_WaitForReferencePendingList
    JVM_Yield
}
