#include "agent.h"

static jclass lock_class;
static volatile int events;

void load(const char *options) {
    NEED(.can_suspend = 1, .can_support_virtual_threads = 1, .can_get_owned_monitor_info = 1, .can_get_monitor_info = 1,
         .can_get_owned_monitor_stack_depth_info = 1, .can_get_current_contended_monitor = 1, .can_generate_monitor_events = 1);
}

// It runs no Java code, since a virtual thread's callback may be in the middle of a switch.
static const char *lock_name(jobject lock) {
    return lock ? chars(JNI(GetObjectField, lock, field_named(JNI(GetObjectClass, lock), "name"))) : "null";
}

NATIVE(void, owned, jthread thread) {
    jint count;
    jobject *monitors, contended;
    jvmtiMonitorStackDepthInfo *depths;
    const char *names[10];
    DO(GetOwnedMonitorInfo, thread, &count, &monitors);
    for (int i = 0; i < count; i++) names[i] = lock_name(monitors[i]);
    DO(GetCurrentContendedMonitor, thread, &contended);
    say("%s owns %s, and contends for %s", thread_name(thread), sorted(names, count), lock_name(contended));
    DO(GetOwnedMonitorStackDepthInfo, thread, &count, &depths);
    for (int i = 0; i < count; i++) {
        jmethodID method = NULL;
        jlocation location;
        if (depths[i].stack_depth != -1) DO(GetFrameLocation, thread, depths[i].stack_depth, &method, &location);
        names[i] = text("%s in %s", lock_name(depths[i].monitor), !method ? "no frame" : is_own_method(method) ? method_name(method) : "a lambda");
    }
    say("  %s", sorted(names, count));
}

static const char *thread_names(jthread *threads, int count) {
    const char *names[10];
    for (int i = 0; i < count; i++) names[i] = thread_name(threads[i]);
    return sorted(names, count);
}

NATIVE(void, usage, jobject object) {
    jvmtiMonitorUsage usage;
    DO(GetObjectMonitorUsage, object, &usage);
    say("%s is owned by %s %d times, wanted by %s, awaited by %s", lock_name(object), thread_name(usage.owner), usage.entry_count,
        thread_names(usage.waiters, usage.waiter_count), thread_names(usage.notify_waiters, usage.notify_waiter_count));
}

NATIVE(void, enterFromC, jobject object) {
    jthread thread;
    DO(GetCurrentThread, &thread);
    JNI(MonitorEnter, object), JNI(MonitorEnter, object);
    Java_Monitors_owned(env, program, thread);
    JNI(MonitorExit, object), JNI(MonitorExit, object);
}

static void report(const char *event, jthread thread, jobject object) {
    if (!JNI(IsInstanceOf, object, lock_class)) return;
    say("%s: %s, %s", event, thread_name(thread), lock_name(object));
    events++;
}

static void on_MonitorContendedEnter(IN_THREAD, jobject object) { report("MonitorContendedEnter", thread, object); }

static void on_MonitorContendedEntered(IN_THREAD, jobject object) { report("MonitorContendedEntered", thread, object); }

static void on_MonitorWait(IN_THREAD, jobject object, jlong timeout) { report(text("MonitorWait for %ld", (long) timeout), thread, object); }

static void on_MonitorWaited(IN_THREAD, jobject object, jboolean timed_out) { report(text("MonitorWaited, timed out %d", timed_out), thread, object); }

NATIVE(void, report, jclass of_locks) {
    lock_class = JNI(NewGlobalRef, of_locks);
    LISTEN(MonitorContendedEnter), LISTEN(MonitorContendedEntered), LISTEN(MonitorWait), LISTEN(MonitorWaited);
    ENABLE(MONITOR_CONTENDED_ENTER, NULL), ENABLE(MONITOR_CONTENDED_ENTERED, NULL), ENABLE(MONITOR_WAIT, NULL), ENABLE(MONITOR_WAITED, NULL);
}

NATIVE(jint, events) { return events; }

static jrawMonitorID raw;
// Guarded by `raw`.
static int waiting;

NATIVE(void, rawAlone) {
    DO(CreateRawMonitor, "alone", &raw);
    TRY(RawMonitorExit, raw); TRY(RawMonitorWait, raw, 1); TRY(RawMonitorNotify, raw); TRY(RawMonitorNotifyAll, raw);
    DO(RawMonitorEnter, raw), DO(RawMonitorEnter, raw);
    DO(RawMonitorWait, raw, 5);
    TRY(RawMonitorExit, raw); TRY(RawMonitorExit, raw); TRY(RawMonitorExit, raw);
    DO(RawMonitorEnter, raw);
    DO(DestroyRawMonitor, raw);
    DO(CreateRawMonitor, "shared", &raw);
}

NATIVE(void, rawWait) {
    DO(RawMonitorEnter, raw), DO(RawMonitorEnter, raw);
    waiting++;
    say("a raw wait ends with %s", error_name((*ti)->RawMonitorWait(ti, raw, 0)));
    waiting--;
    DO(RawMonitorExit, raw), DO(RawMonitorExit, raw);
}

// Once that many threads wait. With a negative number it notifies none.
NATIVE(void, rawNotify, jint wanted, jboolean all) {
    for (DO(RawMonitorEnter, raw); waiting != abs(wanted); DO(RawMonitorEnter, raw)) {
        DO(RawMonitorExit, raw);
        usleep(1000);
    }
    // Threads that wait in C must not hold up a collection.
    DO(ForceGarbageCollection);
    say("%d wait", waiting);
    if (all) DO(RawMonitorNotifyAll, raw);
    else if (wanted > 0) DO(RawMonitorNotify, raw);
    DO(RawMonitorExit, raw);
}
