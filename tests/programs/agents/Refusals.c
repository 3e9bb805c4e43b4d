#include "agent.h"

#include <pthread.h>

// Places for results.
static jint n;
static jlong j;
static jfloat f;
static jdouble d;
static jboolean z;
static jobject o;
static char *s;
static jmethodID m;
static jvmtiError e;
static jlong big[32];
#define OUT ((void *) big)

static jthread current, unstarted, ended, running;
static jobject object;
static jclass class, primitive, array;
static jmethodID method, native;
static jfieldID field;

void load(const char *options) {
    jvmtiCapabilities all;
    DO(GetPotentialCapabilities, &all);
    DO(AddCapabilities, &all);
}

static void without_capabilities(void) {
    jvmtiEnv *ti = new_environment();
    jvmtiHeapCallbacks none = {0};
    TRY(SuspendThread, running); TRY(ResumeThread, running);
    TRY(SuspendThreadList, 1, &running, &e); TRY(ResumeThreadList, 1, &running, &e);
    TRY(SuspendAllVirtualThreads, 0, &running); TRY(ResumeAllVirtualThreads, 0, &running);
    TRY(StopThread, running, object); TRY(InterruptThread, running);
    TRY(GetOwnedMonitorInfo, current, &n, OUT); TRY(GetOwnedMonitorStackDepthInfo, current, &n, OUT);
    TRY(GetCurrentContendedMonitor, current, &o); TRY(GetObjectMonitorUsage, object, OUT);
    TRY(PopFrame, running); TRY(NotifyFramePop, current, 1); TRY(ClearAllFramePops, current);
    TRY(ForceEarlyReturnObject, running, NULL); TRY(ForceEarlyReturnInt, running, 0); TRY(ForceEarlyReturnLong, running, 0);
    TRY(ForceEarlyReturnFloat, running, 0); TRY(ForceEarlyReturnDouble, running, 0); TRY(ForceEarlyReturnVoid, running);
    TRY(GetTag, object, &j); TRY(SetTag, object, 1); TRY(GetObjectsWithTags, 1, &j, &n, NULL, NULL);
    TRY(FollowReferences, 0, NULL, NULL, &none, NULL); TRY(IterateThroughHeap, 0, NULL, &none, NULL);
    TRY(IterateOverObjectsReachableFromObject, object, OUT, NULL); TRY(IterateOverReachableObjects, NULL, NULL, NULL, NULL);
    TRY(IterateOverHeap, JVMTI_HEAP_OBJECT_TAGGED, OUT, NULL); TRY(IterateOverInstancesOfClass, class, JVMTI_HEAP_OBJECT_TAGGED, OUT, NULL);
    TRY(GetLocalObject, current, 1, 0, &o); TRY(GetLocalInstance, current, 1, &o); TRY(GetLocalInt, current, 1, 0, &n);
    TRY(GetLocalLong, current, 1, 0, &j); TRY(GetLocalFloat, current, 1, 0, &f); TRY(GetLocalDouble, current, 1, 0, &d);
    TRY(SetLocalObject, current, 1, 0, NULL); TRY(SetLocalInt, current, 1, 0, 0); TRY(SetLocalLong, current, 1, 0, 0);
    TRY(SetLocalFloat, current, 1, 0, 0); TRY(SetLocalDouble, current, 1, 0, 0);
    TRY(SetBreakpoint, method, 0); TRY(ClearBreakpoint, method, 0);
    TRY(SetFieldAccessWatch, class, field); TRY(ClearFieldAccessWatch, class, field);
    TRY(SetFieldModificationWatch, class, field); TRY(ClearFieldModificationWatch, class, field);
    TRY(GetSourceFileName, class, &s); TRY(GetSourceDebugExtension, class, &s); TRY(GetConstantPool, class, &n, &n, OUT);
    TRY(RetransformClasses, 1, &class); TRY(RedefineClasses, 0, OUT);
    TRY(IsFieldSynthetic, class, field, &z); TRY(IsMethodSynthetic, method, &z); TRY(IsMethodObsolete, method, &z);
    TRY(GetLineNumberTable, method, &n, OUT); TRY(GetLocalVariableTable, method, &n, OUT); TRY(GetBytecodes, method, &n, OUT);
    TRY(SetNativeMethodPrefix, "p"); TRY(SetNativeMethodPrefixes, 0, &s);
    TRY(GetCurrentThreadCpuTimerInfo, OUT); TRY(GetCurrentThreadCpuTime, &j); TRY(GetThreadCpuTimerInfo, OUT); TRY(GetThreadCpuTime, current, &j);
    TRY(SetHeapSamplingInterval, 1); TRY(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    say("GetVirtualThread: %s", error_name(extension_function("GetVirtualThread")(ti, current, &o)));
    say("GetCarrierThread: %s", error_name(extension_function("GetCarrierThread")(ti, current, &o)));
}

// Prints the events by what enabling them gives. The numbers that no event has are left out.
static void enable_each(jvmtiEnv *ti, jthread thread) {
    const char *by_outcome[JVMTI_ERROR_MAX + 1] = {0};
    for (int event = JVMTI_MIN_EVENT_TYPE_VAL; event <= JVMTI_MAX_EVENT_TYPE_VAL; event++) {
        if (event == 72 || (event >= 77 && event <= 79) || event == 85) continue;
        jvmtiError error = (*ti)->SetEventNotificationMode(ti, JVMTI_ENABLE, event, thread);
        if (!error) DO(SetEventNotificationMode, JVMTI_DISABLE, event, thread);
        if (!by_outcome[error]) by_outcome[error] = "";
        append(&by_outcome[error], text("%d", event));
    }
    for (int error = 0; error <= JVMTI_ERROR_MAX; error++) {
        if (by_outcome[error]) say("%s: %s", error_name(error), by_outcome[error]);
    }
}

static void null_pointers(void) {
    TRY(Allocate, 1, NULL); TRY(GetThreadState, current, NULL); TRY(GetCurrentThread, NULL);
    TRY(GetAllThreads, NULL, OUT); TRY(GetAllThreads, &n, NULL); TRY(SuspendThreadList, 1, NULL, &e); TRY(ResumeThreadList, 1, &running, NULL);
    TRY(GetThreadInfo, current, NULL); TRY(GetOwnedMonitorInfo, current, NULL, OUT); TRY(GetCurrentContendedMonitor, current, NULL);
    TRY(RunAgentThread, unstarted, NULL, NULL, 5); TRY(GetThreadLocalStorage, current, NULL); TRY(GetTopThreadGroups, &n, NULL);
    TRY(GetStackTrace, current, 0, 1, NULL, &n); TRY(GetAllStackTraces, 1, NULL, &n); TRY(GetThreadListStackTraces, 1, NULL, 1, OUT);
    TRY(GetFrameCount, current, NULL); TRY(GetFrameLocation, current, 0, NULL, &j); TRY(GetLocalObject, current, 1, 0, NULL);
    TRY(GetTag, object, NULL); TRY(GetObjectsWithTags, 1, NULL, &n, NULL, NULL); TRY(FollowReferences, 0, NULL, NULL, NULL, NULL);
    TRY(IterateThroughHeap, 0, NULL, NULL, NULL); TRY(IterateOverHeap, JVMTI_HEAP_OBJECT_TAGGED, NULL, NULL);
    TRY(GetAllModules, &n, NULL); TRY(GetNamedModule, NULL, NULL, &o); TRY(GetLoadedClasses, NULL, OUT); TRY(GetClassLoaderClasses, NULL, &n, NULL);
    TRY(GetClassSignature, class, NULL, NULL); TRY(GetClassStatus, class, NULL); TRY(GetClassMethods, class, &n, NULL); TRY(GetClassLoader, class, NULL);
    TRY(RetransformClasses, 1, NULL); TRY(RedefineClasses, 1, NULL); TRY(RedefineClasses, 1, &(jvmtiClassDefinition) {class, 9, NULL});
    TRY(GetObjectSize, object, NULL); TRY(GetObjectHashCode, object, NULL); TRY(GetObjectMonitorUsage, object, NULL);
    TRY(GetFieldName, class, field, NULL, NULL, NULL); TRY(GetFieldModifiers, class, field, NULL);
    TRY(GetMethodName, method, NULL, NULL, NULL); TRY(GetMaxLocals, method, NULL); TRY(GetLineNumberTable, method, &n, NULL);
    TRY(CreateRawMonitor, NULL, OUT); TRY(CreateRawMonitor, "name", NULL); TRY(SetJNIFunctionTable, NULL); TRY(GetJNIFunctionTable, NULL);
    TRY(GetExtensionFunctions, &n, NULL); TRY(GetPotentialCapabilities, NULL); TRY(AddCapabilities, NULL); TRY(GetTime, NULL);
    TRY(AddToBootstrapClassLoaderSearch, NULL); TRY(AddToSystemClassLoaderSearch, NULL); TRY(GetSystemProperty, NULL, &s);
    TRY(GetPhase, NULL); TRY(GetVersionNumber, NULL); TRY(GetErrorName, 0, NULL); TRY(GetEnvironmentLocalStorage, NULL);
}

static void on_thread(const char *title, jthread thread) {
    say("-- a thread that is %s", title);
    TRY(GetThreadState, thread, &n); TRY(GetThreadInfo, thread, OUT); TRY(ResumeThread, thread);
    TRY(GetFrameCount, thread, &n); TRY(GetStackTrace, thread, 0, 1, OUT, &n); TRY(GetFrameLocation, thread, 0, &m, &j);
    TRY(GetOwnedMonitorInfo, thread, &n, OUT); TRY(GetOwnedMonitorStackDepthInfo, thread, &n, OUT); TRY(GetCurrentContendedMonitor, thread, &o);
    TRY(SetThreadLocalStorage, thread, NULL); TRY(GetThreadLocalStorage, thread, OUT); TRY(GetThreadCpuTime, thread, &j);
    TRY(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_SINGLE_STEP, thread);
    TRY(PopFrame, thread); TRY(ForceEarlyReturnVoid, thread); TRY(NotifyFramePop, thread, 0); TRY(ClearAllFramePops, thread);
    TRY(GetLocalLong, thread, 0, 0, &j); TRY(SetLocalLong, thread, 0, 0, 0);
    if (thread == running) return;
    TRY(SuspendThread, thread); TRY(InterruptThread, thread); TRY(StopThread, thread, object);
}

static void on_class(const char *title, jclass class) {
    say("-- a class that is %s", title);
    TRY(GetClassSignature, class, &s, NULL); TRY(GetClassStatus, class, &n); TRY(GetSourceFileName, class, &s); TRY(GetClassModifiers, class, &n);
    TRY(GetClassMethods, class, &n, OUT); TRY(GetClassFields, class, &n, OUT); TRY(GetImplementedInterfaces, class, &n, OUT);
    TRY(GetClassVersionNumbers, class, &n, &n); TRY(GetConstantPool, class, &n, &n, OUT); TRY(IsInterface, class, &z); TRY(IsArrayClass, class, &z);
    TRY(IsModifiableClass, class, &z); TRY(GetClassLoader, class, &o); TRY(GetSourceDebugExtension, class, &s); TRY(RetransformClasses, 1, &class);
}

static void on_method(const char *title, jmethodID method) {
    say("-- a method that is %s", title);
    TRY(GetMethodName, method, &s, NULL, NULL); TRY(GetMethodDeclaringClass, method, &o); TRY(GetMethodModifiers, method, &n);
    TRY(GetMaxLocals, method, &n); TRY(GetArgumentsSize, method, &n); TRY(GetLineNumberTable, method, &n, OUT); TRY(GetMethodLocation, method, &j, &j);
    TRY(GetLocalVariableTable, method, &n, OUT); TRY(GetBytecodes, method, &n, OUT); TRY(IsMethodNative, method, &z);
    TRY(IsMethodSynthetic, method, &z); TRY(IsMethodObsolete, method, &z); TRY(ClearBreakpoint, method, 0);
}

static void never_runs(jvmtiEnv *ti, JNIEnv *env, void *argument) { say("an agent thread was started"); }

static void wrong_arguments(void) {
    TRY(Allocate, -1, OUT); TRY(Allocate, 1L << 62, OUT);
    TRY(SuspendThreadList, -1, &running, &e); TRY(SuspendAllVirtualThreads, -1, &running); TRY(SuspendAllVirtualThreads, 1, &running);
    TRY(RunAgentThread, unstarted, never_runs, NULL, 11); TRY(RunAgentThread, object, never_runs, NULL, 5);
    TRY(GetThreadGroupInfo, NULL, OUT); TRY(GetThreadGroupChildren, NULL, &n, OUT, &n, OUT);
    TRY(GetStackTrace, current, 0, -1, OUT, &n); TRY(GetStackTrace, current, 2, 1, OUT, &n); TRY(GetStackTrace, current, -3, 1, OUT, &n);
    TRY(GetAllStackTraces, -1, OUT, &n); TRY(GetThreadListStackTraces, 1, &object, 1, OUT); TRY(GetThreadListStackTraces, -1, &current, 1, OUT);
    TRY(GetFrameLocation, current, -1, &m, &j); TRY(GetFrameLocation, current, 2, &m, &j);
    TRY(NotifyFramePop, current, -1); TRY(NotifyFramePop, current, 0); TRY(NotifyFramePop, current, 2);
    TRY(ForceEarlyReturnVoid, current);
    TRY(GetTag, NULL, &j); TRY(SetTag, NULL, 1); TRY(GetObjectsWithTags, -1, &j, &n, NULL, NULL);
    TRY(IterateOverObjectsReachableFromObject, NULL, OUT, NULL);
    TRY(GetObjectSize, NULL, &j); TRY(GetObjectHashCode, NULL, &n); TRY(GetObjectMonitorUsage, NULL, OUT);
    TRY(SetBreakpoint, method, -1); TRY(SetBreakpoint, method, 9999); TRY(SetBreakpoint, native, 0); TRY(SetBreakpoint, NULL, 0);
    TRY(GetFieldName, class, NULL, &s, NULL, NULL); TRY(GetFieldName, NULL, field, &s, NULL, NULL); TRY(GetFieldModifiers, object, field, &n);
    TRY(SetFieldAccessWatch, class, NULL); TRY(ClearFieldAccessWatch, class, field); TRY(ClearFieldModificationWatch, class, field);
    TRY(RetransformClasses, -1, &class); TRY(RedefineClasses, -1, OUT); TRY(RedefineClasses, 1, &(jvmtiClassDefinition) {NULL, 9, OUT});
    TRY(RawMonitorEnter, NULL); TRY(RawMonitorExit, NULL); TRY(DestroyRawMonitor, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, 999, NULL); TRY(SetEventNotificationMode, JVMTI_ENABLE, 3, NULL);
    TRY(SetEventCallbacks, &callbacks, -1); TRY(SetEventCallbacks, NULL, 0); TRY(SetExtensionEventCallback, 999, NULL);
    TRY(GenerateEvents, JVMTI_EVENT_VM_INIT); TRY(SetVerboseFlag, 99, JNI_FALSE); TRY(SetHeapSamplingInterval, -1);
    TRY(SetNativeMethodPrefixes, -1, &s); TRY(AddToBootstrapClassLoaderSearch, "absent.jar"); TRY(AddToSystemClassLoaderSearch, "absent.jar");
}

// In numbers, since names are not to be had on this thread.
#undef TRY
#define TRY(function, ...) say(#function ": %d", (*ti)->function(ti, __VA_ARGS__))

static void *unattached(void *argument) {
    jrawMonitorID monitor;
    TRY(GetTime, &j); TRY(Allocate, 1, OUT); TRY(GetCurrentThread, &o); TRY(GetLoadedClasses, &n, OUT);
    TRY(GetMethodName, method, &s, NULL, NULL); TRY(CreateRawMonitor, "unattached", &monitor); TRY(RawMonitorEnter, monitor);
    TRY(RawMonitorExit, monitor);
    return NULL;
}

NATIVE(void, check, jthread a, jthread b, jthread c, jthread spinning, jobject plain, jclass int_class) {
    current = a, unstarted = b, ended = c, running = spinning, object = plain, primitive = int_class;
    class = program, array = JNI(FindClass, "[LRefusals;");
    method = method_named(class, "main"), native = method_named(class, "check"), field = field_named(class, "field");

    say("-- without capabilities");
    without_capabilities();
    enable_each(new_environment(), NULL);
    say("-- events for one thread");
    enable_each(ti, current);
    say("-- null pointers");
    null_pointers();
    on_thread("none", object), on_thread("unstarted", unstarted), on_thread("ended", ended), on_thread("running", running);
    on_class("null", NULL), on_class("none", object), on_class("primitive", primitive), on_class("an array", array);
    on_method("null", NULL), on_method("native", native);
    say("-- wrong arguments");
    wrong_arguments();
    say("-- on a thread that the VM does not know");
    pthread_t other;
    pthread_create(&other, NULL, unattached, NULL);
    pthread_join(other, NULL);
}
