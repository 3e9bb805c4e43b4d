#include "agent.h"

#include <pthread.h>

static volatile int may_leave;

void load(const char *options) {
    NEED(.can_suspend = 1, .can_signal_thread = 1, .can_support_virtual_threads = 1, .can_generate_breakpoint_events = 1, .can_get_line_numbers = 1);
}

static const char *group_name(jthreadGroup group) {
    jvmtiThreadGroupInfo info;
    if (!group) return "null";
    DO(GetThreadGroupInfo, group, &info);
    return info.name;
}

static int is_listed(jthread thread) {
    jint count, found = 0;
    jthread *all;
    DO(GetAllThreads, &count, &all);
    for (int i = 0; i < count; i++) found += JNI(IsSameObject, all[i], thread);
    return found;
}

NATIVE(void, info, jthread thread) {
    jvmtiThreadInfo info;
    DO(GetThreadInfo, thread, &info);
    if (!thread) DO(GetCurrentThread, &thread);
    say("%s has priority %d, daemon %d, group %s, a loader %d, listed %d", info.name, info.priority, info.is_daemon,
        group_name(info.thread_group), info.context_class_loader != NULL, is_listed(thread));
}

NATIVE(void, traces, jthread thread) {
    jvmtiFrameInfo all[100], part[100];
    jint depth, count;
    DO(GetFrameCount, thread, &depth);
    DO(GetStackTrace, thread, 0, COUNT(all), all, &count);
    FACT(count == depth);
    for (int i = 0; i < depth; i++) {
        jvmtiFrameInfo frame;
        jboolean is_native;
        DO(GetFrameLocation, thread, i, &frame.method, &frame.location);
        DO(IsMethodNative, frame.method, &is_native);
        if (frame.method != all[i].method || frame.location != all[i].location || is_native != (frame.location == -1)) say("frame %d is wrong", i);
        if (is_own_method(frame.method)) say("  %s", place(frame.method, frame.location));
    }
    DO(GetStackTrace, thread, 1, 2, part, &count);
    FACT(count == 2 && !memcmp(part, all + 1, 2 * sizeof *all));
    // HotSpot crashes if this is asked of a virtual thread that is not mounted.
    if (!JNI(IsVirtualThread, thread)) {
        DO(GetStackTrace, thread, -3, 100, part, &count);
        FACT(count == 3 && !memcmp(part, all + depth - 3, 3 * sizeof *all));
    }
    DO(GetStackTrace, thread, 0, 0, part, &count);
    FACT(count == 0);

    jvmtiStackInfo *stacks;
    jthread both[2] = {thread};
    DO(GetCurrentThread, &both[1]);
    DO(GetThreadListStackTraces, 2, both, 100, &stacks);
    for (int i = 0; i < 2; i++) {
        say("of a list: %s %s %s", thread_name(stacks[i].thread), state_name(stacks[i].state & ~JVMTI_THREAD_STATE_IN_NATIVE),
            own_frames(stacks[i].frame_buffer, stacks[i].frame_count));
    }
    DO(Deallocate, (unsigned char *) stacks);
    DO(GetThreadListStackTraces, 1, both, 2, &stacks);
    FACT(stacks->frame_count == 2);
    DO(GetAllStackTraces, 100, &stacks, &count);
    for (int i = 0; i < count; i++) {
        if (JNI(IsSameObject, stacks[i].thread, thread)) say("of all: %s %s", state_name(stacks[i].state), own_frames(stacks[i].frame_buffer, stacks[i].frame_count));
    }
    DO(Deallocate, (unsigned char *) stacks);
}

NATIVE(void, groups, jthreadGroup group) {
    jvmtiThreadGroupInfo info;
    jint thread_count, group_count;
    jthread *threads;
    jthreadGroup *groups;
    DO(GetThreadGroupInfo, group, &info);
    say("%s is in %s, with priorities up to %d", info.name, group_name(info.parent), info.max_priority);
    DO(GetThreadGroupChildren, group, &thread_count, &threads, &group_count, &groups);
    for (int i = 0; i < thread_count; i++) say("  has the thread %s", thread_name(threads[i]));
    for (int i = 0; i < group_count; i++) say("  has the group %s", group_name(groups[i]));
    DO(GetTopThreadGroups, &group_count, &groups);
    say("  %d at the top: %s", group_count, group_name(*groups));
}

NATIVE(void, storage, jthread other) {
    void *fresh, *own, *others, *elsewhere;
    DO(GetThreadLocalStorage, other, &fresh);
    DO(SetThreadLocalStorage, NULL, "own");
    DO(SetThreadLocalStorage, other, "other's");
    DO(GetThreadLocalStorage, NULL, &own);
    DO(GetThreadLocalStorage, other, &others);
    jvmtiEnv *ti = new_environment();
    DO(GetThreadLocalStorage, other, &elsewhere);
    say("stored %s and %s, and nothing before or elsewhere: %s", (char *) own, (char *) others, truth(!fresh && !elsewhere));
}

// Leaves the first two suspended.
NATIVE(void, suspendTogether, jthread a, jthread b, jthread ended) {
    jthread list[] = {a, b, ended, program};
    jvmtiError results[4];
#define SAY_RESULTS(title) say(title ": %s %s %s %s", error_name(results[0]), error_name(results[1]), error_name(results[2]), error_name(results[3]))
    DO(SuspendThread, a);
    TRY(SuspendThread, a);
    DO(SuspendThreadList, 4, list, results);
    SAY_RESULTS("suspended");
    DO(ResumeThread, b);
    DO(ResumeThreadList, 4, list, results);
    SAY_RESULTS("resumed");
    DO(SuspendThreadList, 2, list, results);
}

NATIVE(void, interrupt, jthread thread) { DO(InterruptThread, thread); }

NATIVE(jstring, stop, jthread thread, jthrowable exception) {
    jthread current;
    DO(GetCurrentThread, &current);
    if (!JNI(IsSameObject, thread, current)) return OUTCOME(StopThread, thread, exception);
    DO(StopThread, thread, exception);
    return NULL;
}

NATIVE(void, stayInC) {
    becomes_set(&may_leave);
    may_leave = 0;
}

NATIVE(void, leaveC) { may_leave = 1; }

static void in_agent_thread(jvmtiEnv *given, JNIEnv *env, void *argument) {
    jthread thread;
    jint frames;
    DO(GetCurrentThread, &thread);
    DO(GetFrameCount, NULL, &frames);
    say("the agent's thread got %s and its environment %d, and has %d frames", (char *) argument, given == ti, frames);
    Java_Threads_info(env, NULL, thread);
}

NATIVE(void, runAgentThread, jthread thread) { DO(RunAgentThread, thread, in_agent_thread, "an argument", JVMTI_THREAD_MIN_PRIORITY); }

static void *attach_and_detach(void *argument) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, &(JavaVMAttachArgs) {JNI_VERSION_21, "attached life", NULL});
    say("attached");
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, attachFromC) {
    pthread_t thread;
    pthread_create(&thread, NULL, attach_and_detach, NULL);
    pthread_join(thread, NULL);
}

static void on_ThreadStart(IN_THREAD) {
    if (!strstr(thread_name(thread), "life")) return;
    say("ThreadStart of %s", thread_name(thread));
    DO(SetThreadLocalStorage, NULL, "what was stored at its start");
}

static void on_ThreadEnd(IN_THREAD) {
    void *stored;
    if (!strstr(thread_name(thread), "life")) return;
    DO(GetThreadLocalStorage, thread, &stored);
    say("ThreadEnd of %s, with %s", thread_name(thread), (char *) stored);
}

NATIVE(void, reportLives, jboolean is_on) {
    LISTEN(ThreadStart), LISTEN(ThreadEnd);
    if (is_on) ENABLE(THREAD_START, NULL), ENABLE(THREAD_END, NULL);
    else DISABLE(THREAD_START, NULL), DISABLE(THREAD_END, NULL);
}
