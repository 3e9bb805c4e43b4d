#include "agent.h"

static volatile int starts, finishes, are_paired = 1, freed, samples;
static jrawMonitorID lock;

// Raw monitors are among the few things that these three may use.
static void on_GarbageCollectionStart(jvmtiEnv *ti) {
    DO(RawMonitorEnter, lock);
    are_paired &= starts++ == finishes;
    DO(RawMonitorExit, lock);
}

static void on_GarbageCollectionFinish(jvmtiEnv *ti) { are_paired &= starts == ++finishes; }

static void on_ObjectFree(jvmtiEnv *ti, jlong tag) {
    DO(RawMonitorEnter, lock);
    freed += tag;
    DO(RawMonitorExit, lock);
}

static int is_sample(jobject object, jclass class, jlong size) {
    jlong true_size;
    DO(GetObjectSize, object, &true_size);
    return strstr(class_name(class), "$Sample") && JNI(IsSameObject, class, JNI(GetObjectClass, object)) && size == true_size;
}

static void on_SampledObjectAlloc(IN_THREAD, jobject object, jclass class, jlong size) {
    jmethodID method;
    jlocation location;
    if (!is_sample(object, class, size)) return;
    DO(GetFrameLocation, thread, 0, &method, &location);
    samples += !strcmp(method_name(method), "allocate");
}

static void on_VMObjectAlloc(IN_THREAD, jobject object, jclass class, jlong size) {
    if (is_sample(object, class, size)) say("  VMObjectAlloc of %s on %s", class_name(class), thread_name(thread));
}

static void on_ResourceExhausted(jvmtiEnv *ti, JNIEnv *env, jint flags, const void *reserved, const char *description) {
    say("ResourceExhausted with flags %d, described %s", flags, truth(description && *description));
}

void load(const char *options) {
    NEED(.can_tag_objects = 1, .can_generate_object_free_events = 1, .can_generate_garbage_collection_events = 1,
         .can_generate_sampled_object_alloc_events = 1, .can_generate_vm_object_alloc_events = 1,
         .can_generate_resource_exhaustion_heap_events = 1, .can_generate_resource_exhaustion_threads_events = 1);
    DO(CreateRawMonitor, "counts", &lock);
    LISTEN(GarbageCollectionStart), LISTEN(GarbageCollectionFinish), LISTEN(ObjectFree), LISTEN(SampledObjectAlloc);
    LISTEN(VMObjectAlloc), LISTEN(ResourceExhausted);
    ENABLE(GARBAGE_COLLECTION_START, NULL), ENABLE(GARBAGE_COLLECTION_FINISH, NULL), ENABLE(OBJECT_FREE, NULL), ENABLE(RESOURCE_EXHAUSTED, NULL);
}

NATIVE(void, collect) {
    int before = finishes;
    jobject object = string("dropped"), weak = JNI(NewWeakGlobalRef, object);
    JNI(DeleteLocalRef, object);
    DO(ForceGarbageCollection);
    FACT(finishes > before && are_paired);
    FACT(JNI(IsSameObject, weak, NULL));
}

NATIVE(void, tag, jobject object, jlong tag) { DO(SetTag, object, tag); }

NATIVE(jint, freed) { return freed; }

NATIVE(void, sample, jint interval) {
    if (interval < 0) DISABLE(SAMPLED_OBJECT_ALLOC, NULL);
    else DO(SetHeapSamplingInterval, interval), ENABLE(SAMPLED_OBJECT_ALLOC, NULL);
}

NATIVE(jint, samples) {
    int count = samples;
    samples = 0;
    return count;
}

NATIVE(void, reportVmAllocations, jboolean is_on) { DO(SetEventNotificationMode, is_on, JVMTI_EVENT_VM_OBJECT_ALLOC, NULL); }

NATIVE(void, allocateInC, jclass class) {
    JNI(AllocObject, class);
    JNI(NewObject, class, JNI(GetMethodID, class, "<init>", "()V"));
}
