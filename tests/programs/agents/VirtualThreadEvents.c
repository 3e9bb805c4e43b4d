#include "agent.h"

static volatile int has_ended, is_unmounted;

void load(const char *options) { NEED(.can_suspend = 1, .can_support_virtual_threads = 1, .can_generate_method_entry_events = 1); }

static int reports(const char *event, jthread thread) {
    jthread current;
    if (strcmp(thread_name(thread), "watched")) return 0;
    DO(GetCurrentThread, &current);
    say("%s, which is the current thread: %s", event, truth(JNI(IsSameObject, current, thread)));
    return 1;
}

static void on_VirtualThreadStart(IN_THREAD) {
    if (reports("VirtualThreadStart", thread)) DO(SetThreadLocalStorage, NULL, "what was stored at its start");
}

static void on_VirtualThreadEnd(IN_THREAD) {
    void *stored;
    if (!reports("VirtualThreadEnd", thread)) return;
    DO(GetThreadLocalStorage, NULL, &stored);
    say("  with %s", (char *) stored);
    has_ended = 1;
}

static void on_mount(IN_THREAD) { reports("VirtualThreadMount", thread); }

static void on_unmount(IN_THREAD) {
    if (reports("VirtualThreadUnmount", thread)) is_unmounted = 1;
}

static void on_ThreadStart(IN_THREAD) { reports("ThreadStart", thread); }

NATIVE(void, report, jboolean is_on) {
    jvmtiEventMode mode = is_on ? JVMTI_ENABLE : JVMTI_DISABLE;
    jint mount = extension_event("VirtualThreadMount"), unmount = extension_event("VirtualThreadUnmount");
    LISTEN(VirtualThreadStart), LISTEN(VirtualThreadEnd), LISTEN(ThreadStart);
    DO(SetExtensionEventCallback, mount, (jvmtiExtensionEvent) on_mount);
    DO(SetExtensionEventCallback, unmount, (jvmtiExtensionEvent) on_unmount);
    jint events[] = {JVMTI_EVENT_VIRTUAL_THREAD_START, JVMTI_EVENT_VIRTUAL_THREAD_END, JVMTI_EVENT_THREAD_START, mount, unmount};
    for (int i = 0; i < COUNT(events); i++) DO(SetEventNotificationMode, mode, events[i], NULL);
}

NATIVE(jboolean, hasEnded) { return has_ended; }

NATIVE(jboolean, isUnmounted) { return is_unmounted; }

static jthread related(const char *function, jthread thread) {
    jthread other;
    must_succeed(extension_function(function)(ti, thread, &other), function, __FILE__, __LINE__);
    return other;
}

NATIVE(jthread, carrierOf, jthread thread) { return related("GetCarrierThread", thread); }

NATIVE(jthread, mountedOn, jthread carrier) { return related("GetVirtualThread", carrier); }

static void never_runs(jvmtiEnv *ti, JNIEnv *env, void *argument) { say("a virtual agent thread was started"); }

NATIVE(void, fromInside) {
    jthread thread, other;
    jlong time;
    DO(GetCurrentThread, &thread);
    jthread carrier = related("GetCarrierThread", thread);
    FACT(JNI(IsSameObject, related("GetVirtualThread", carrier), thread));
    say("the carrier of a carrier: %s", error_name(extension_function("GetCarrierThread")(ti, carrier, &other)));
    say("mounted on a virtual thread: %s", error_name(extension_function("GetVirtualThread")(ti, thread, &other)));
    NEED(.can_get_thread_cpu_time = 1, .can_get_current_thread_cpu_time = 1);
    TRY(GetThreadCpuTime, thread, &time);
    TRY(GetCurrentThreadCpuTime, &time);
    TRY(RunAgentThread, thread, never_runs, NULL, 5);
}

static jint unpack(jobjectArray array, jthread *threads) {
    jint count = JNI(GetArrayLength, array);
    for (int i = 0; i < count; i++) threads[i] = JNI(GetObjectArrayElement, array, i);
    return count;
}

NATIVE(void, suspendAll, jobjectArray except) {
    jthread threads[4];
    DO(SuspendAllVirtualThreads, unpack(except, threads), threads);
}

NATIVE(void, resumeAll, jobjectArray except) {
    jthread threads[4];
    DO(ResumeAllVirtualThreads, unpack(except, threads), threads);
}

static void on_MethodEntry(IN_THREAD, jmethodID method) {
    if (is_own_method(method)) say("%s enters %s", thread_name(thread), method_name(method));
}

NATIVE(void, watchEntries, jthread thread) {
    LISTEN(MethodEntry);
    ENABLE(METHOD_ENTRY, thread);
}
