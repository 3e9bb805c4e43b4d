//! The function table behind every `jvmtiEnv*`, in the order of `jvmti.h`.

use jni::function_table::Functions;

use crate::error::Error;
use crate::functions::*;

extern "C" fn reserved() -> i32 {
    Error::NotAvailable as i32
}

// async-profiler writes functions of its own into it.
#[unsafe(link_section = ".data")]
#[rustfmt::skip]
static TABLE: Functions<156> = jni::functions![
    1;
    [SetEventNotificationMode, GetAllModules, GetAllThreads, SuspendThread, ResumeThread, StopThread],
    [InterruptThread, GetThreadInfo, GetOwnedMonitorInfo, GetCurrentContendedMonitor, RunAgentThread],
    [GetTopThreadGroups, GetThreadGroupInfo, GetThreadGroupChildren, GetFrameCount, GetThreadState],
    [GetCurrentThread, GetFrameLocation, NotifyFramePop, GetLocalObject, GetLocalInt, GetLocalLong, GetLocalFloat],
    [GetLocalDouble, SetLocalObject, SetLocalInt, SetLocalLong, SetLocalFloat, SetLocalDouble, CreateRawMonitor],
    [DestroyRawMonitor, RawMonitorEnter, RawMonitorExit, RawMonitorWait, RawMonitorNotify, RawMonitorNotifyAll],
    [SetBreakpoint, ClearBreakpoint, GetNamedModule, SetFieldAccessWatch, ClearFieldAccessWatch],
    [SetFieldModificationWatch, ClearFieldModificationWatch, IsModifiableClass, Allocate, Deallocate],
    [GetClassSignature, GetClassStatus, GetSourceFileName, GetClassModifiers, GetClassMethods, GetClassFields],
    [GetImplementedInterfaces, IsInterface, IsArrayClass, GetClassLoader, GetObjectHashCode, GetObjectMonitorUsage],
    [GetFieldName, GetFieldDeclaringClass, GetFieldModifiers, IsFieldSynthetic, GetMethodName],
    [GetMethodDeclaringClass, GetMethodModifiers, ClearAllFramePops, GetMaxLocals, GetArgumentsSize],
    [GetLineNumberTable, GetMethodLocation, GetLocalVariableTable, SetNativeMethodPrefix, SetNativeMethodPrefixes],
    [GetBytecodes, IsMethodNative, IsMethodSynthetic, GetLoadedClasses, GetClassLoaderClasses, PopFrame],
    [ForceEarlyReturnObject, ForceEarlyReturnInt, ForceEarlyReturnLong, ForceEarlyReturnFloat],
    [ForceEarlyReturnDouble, ForceEarlyReturnVoid, RedefineClasses, GetVersionNumber, GetCapabilities],
    [GetSourceDebugExtension, IsMethodObsolete, SuspendThreadList, ResumeThreadList, AddModuleReads],
    [AddModuleExports, AddModuleOpens, AddModuleUses, AddModuleProvides, IsModifiableModule, GetAllStackTraces],
    [GetThreadListStackTraces, GetThreadLocalStorage, SetThreadLocalStorage, GetStackTrace, reserved, GetTag],
    [SetTag, ForceGarbageCollection, IterateOverObjectsReachableFromObject, IterateOverReachableObjects],
    [IterateOverHeap, IterateOverInstancesOfClass, reserved, GetObjectsWithTags, FollowReferences],
    [IterateThroughHeap, reserved, SuspendAllVirtualThreads, ResumeAllVirtualThreads, SetJNIFunctionTable],
    [GetJNIFunctionTable, SetEventCallbacks, GenerateEvents, GetExtensionFunctions, GetExtensionEvents],
    [SetExtensionEventCallback, DisposeEnvironment, GetErrorName, GetJLocationFormat, GetSystemProperties],
    [GetSystemProperty, SetSystemProperty, GetPhase, GetCurrentThreadCpuTimerInfo, GetCurrentThreadCpuTime],
    [GetThreadCpuTimerInfo, GetThreadCpuTime, GetTimerInfo, GetTime, GetPotentialCapabilities, reserved],
    [AddCapabilities, RelinquishCapabilities, GetAvailableProcessors, GetClassVersionNumbers, GetConstantPool],
    [GetEnvironmentLocalStorage, SetEnvironmentLocalStorage, AddToBootstrapClassLoaderSearch, SetVerboseFlag],
    [AddToSystemClassLoaderSearch, RetransformClasses, GetOwnedMonitorStackDepthInfo, GetObjectSize],
    [GetLocalInstance, SetHeapSamplingInterval],
];

pub(crate) fn address() -> usize {
    (&raw const TABLE).expose_provenance()
}
