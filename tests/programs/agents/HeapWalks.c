#include "agent.h"

// A tag is an index here.
static const char *names[100] = {"untagged"};
static int name_count = 1;
// The order of a walk is the VM's choice, so its lines are sorted.
static const char *lines[1000];
static int line_count;
static jlong not_into;

void load(const char *options) { NEED(.can_tag_objects = 1, .can_support_virtual_threads = 1); }

static jlong tag_named(const char *name) {
    for (int i = 0; i < name_count; i++) {
        if (!strcmp(names[i], name)) return i;
    }
    names[name_count] = name;
    return name_count++;
}

#define NOTE(...) (lines[line_count++] = text(__VA_ARGS__))

static void print_notes(const char *title) {
    say("-- %s", title);
    sorted(lines, line_count);
    for (int i = 0; i < line_count; i++) say("%s", lines[i]);
    line_count = 0;
}

NATIVE(void, tag, jobject object, jstring name) { DO(SetTag, object, name ? tag_named(chars(name)) : 0); }

NATIVE(jstring, tagOf, jobject object) {
    jlong tag;
    DO(GetTag, object, &tag);
    return string(names[tag]);
}

NATIVE(jobjectArray, withTags, jstring a, jstring b) {
    jlong wanted[] = {tag_named(chars(a)), tag_named(chars(b))}, *tags, tag;
    jint count;
    jobject *objects;
    DO(GetObjectsWithTags, wanted[0] == wanted[1] ? 1 : 2, wanted, &count, &objects, &tags);
    jobjectArray array = JNI(NewObjectArray, count, JNI(FindClass, "java/lang/Object"), NULL);
    for (int i = 0; i < count; i++) {
        DO(GetTag, objects[i], &tag);
        if (tag == tags[i]) JNI(SetObjectArrayElement, array, i, objects[i]);
    }
    return array;
}

static jint on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong referrer_class_tag,
                         jlong size, jlong *tag, jlong *referrer_tag, jint length, void *data) {
    int has_index = kind == JVMTI_HEAP_REFERENCE_FIELD || kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD || kind == JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT;
    // Which constants are resolved is the VM's choice.
    if (kind == JVMTI_HEAP_REFERENCE_CONSTANT_POOL) return 0;
    if (*referrer_tag) {
        NOTE("%s of class %s refers to %s of class %s, kind %d, index %d, length %d", names[*referrer_tag], names[referrer_class_tag], names[*tag],
             names[class_tag], kind, has_index ? info->field.index : -1, length);
    }
    return *tag == not_into || *tag == tag_named("loader") ? 0 : JVMTI_VISIT_OBJECTS;
}

static jint on_object(jlong class_tag, jlong size, jlong *tag, jint length, void *data) {
    NOTE("%s of class %s, length %d", names[*tag], names[class_tag], length);
    return 0;
}

static jint on_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong *tag, jvalue value,
                     jvmtiPrimitiveType type, void *data) {
    int is_own = *tag == tag_named("a") || (kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD && *tag);
    if (is_own) NOTE("%s has %c %s, kind %d, index %d", names[*tag], type, shown_value(type, value), kind, info->field.index);
    return 0;
}

static jint on_array(jlong class_tag, jlong size, jlong *tag, jint count, jvmtiPrimitiveType type, const void *elements, void *data) {
    NOTE("%s has %d of %c, the last %g", names[*tag], count, type, type == 'I' ? ((jint *) elements)[count - 1] : ((jdouble *) elements)[count - 1]);
    return 0;
}

static jint on_string(jlong class_tag, jlong size, jlong *tag, const jchar *value, jint length, void *data) {
    NOTE("%s has %d characters, from %x to %x", names[*tag], length, value[0], value[length - 1]);
    return 0;
}

static const jvmtiHeapCallbacks NOTING = {on_object, on_reference, on_field, on_array, on_string};

NATIVE(void, follow, jstring title, jobject from, jclass only, jint filter, jstring stop) {
    not_into = tag_named(chars(stop));
    DO(FollowReferences, filter, only, from, &NOTING, NULL);
    print_notes(chars(title));
}

NATIVE(void, iterate, jstring title, jclass only, jint filter) {
    DO(IterateThroughHeap, filter, only, &NOTING, NULL);
    print_notes(chars(title));
}

static int is_root_sample(jlong tag) { return tag == tag_named("local") || tag == tag_named("argument") || tag == tag_named("global"); }

static jmethodID on_stack;

static jint on_root(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong referrer_class_tag,
                    jlong size, jlong *tag, jlong *referrer_tag, jint length, void *data) {
    if (kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL && is_root_sample(*tag) && info->stack_local.method == on_stack && info->stack_local.slot < 2) {
        NOTE("%s is in slot %d at depth %d of the thread %s", names[*tag], info->stack_local.slot, info->stack_local.depth, names[info->stack_local.thread_tag]);
    }
    if (kind == JVMTI_HEAP_REFERENCE_JNI_GLOBAL && is_root_sample(*tag)) NOTE("%s is a JNI global", names[*tag]);
    if (kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL && *tag == tag_named("made in C")) NOTE("%s is a JNI local of the thread %s", names[*tag], names[info->jni_local.thread_tag]);
    if (kind == JVMTI_HEAP_REFERENCE_THREAD && *tag == tag_named("main")) NOTE("main is a thread");
    if (kind == JVMTI_HEAP_REFERENCE_SYSTEM_CLASS && *tag == tag_named("Object")) NOTE("Object is a system class");
    return JVMTI_VISIT_OBJECTS;
}

static jvmtiIterationControl on_old_root(jvmtiHeapRootKind kind, jlong class_tag, jlong size, jlong *tag, void *data) {
    if (kind == JVMTI_HEAP_ROOT_JNI_GLOBAL && is_root_sample(*tag)) NOTE("%s is a JNI global, the old way", names[*tag]);
    return JVMTI_ITERATION_CONTINUE;
}

static jvmtiIterationControl on_old_local(jvmtiHeapRootKind kind, jlong class_tag, jlong size, jlong *tag, jlong thread_tag, jint depth,
                                          jmethodID method, jint slot, void *data) {
    if (is_root_sample(*tag) && method == on_stack && slot < 2) NOTE("%s is in slot %d of the thread %s, the old way", names[*tag], slot, names[thread_tag]);
    return JVMTI_ITERATION_CONTINUE;
}

NATIVE(void, roots, jobject object) {
    jthread thread;
    DO(GetCurrentThread, &thread);
    if (!JNI(IsVirtualThread, thread)) DO(SetTag, thread, tag_named("main"));
    on_stack = method_named(program, "onStack");
    jobject global = JNI(NewGlobalRef, object);
    DO(SetTag, string("new"), tag_named("made in C"));
    DO(SetTag, JNI(FindClass, "java/lang/Object"), tag_named("Object"));
    DO(FollowReferences, JVMTI_HEAP_FILTER_UNTAGGED, NULL, NULL, &(jvmtiHeapCallbacks) {.heap_reference_callback = on_root}, NULL);
    DO(IterateOverReachableObjects, on_old_root, on_old_local, NULL, NULL);
    JNI(DeleteGlobalRef, global);
    print_notes("roots");
}

static jvmtiIterationControl on_old_reference(jvmtiObjectReferenceKind kind, jlong class_tag, jlong size, jlong *tag, jlong referrer_tag,
                                              jint index, void *data) {
    if (!*tag || kind == JVMTI_REFERENCE_CONSTANT_POOL) return JVMTI_ITERATION_IGNORE;
    NOTE("%s refers to %s, kind %d, index %d", names[referrer_tag], names[*tag], kind, index);
    return *tag == tag_named("loader") ? JVMTI_ITERATION_IGNORE : JVMTI_ITERATION_CONTINUE;
}

static jvmtiIterationControl on_old_object(jlong class_tag, jlong size, jlong *tag, void *data) {
    NOTE("%s of class %s, with %s", names[*tag], names[class_tag], (char *) data);
    return JVMTI_ITERATION_CONTINUE;
}

NATIVE(void, oldWalks, jobject from, jclass class) {
    DO(IterateOverObjectsReachableFromObject, from, on_old_reference, NULL);
    print_notes("reachable, the old way");
    DO(IterateOverHeap, JVMTI_HEAP_OBJECT_TAGGED, on_old_object, "data");
    print_notes("tagged, the old way");
    DO(IterateOverInstancesOfClass, class, JVMTI_HEAP_OBJECT_EITHER, on_old_object, "data");
    print_notes("instances, with those of subclasses");
}

static jint retag(jlong class_tag, jlong size, jlong *tag, jint length, void *data) {
    *tag = tag_named(data);
    line_count++;
    return 0;
}

NATIVE(jint, tagInstances, jclass class, jstring name) {
    DO(IterateThroughHeap, 0, class, &(jvmtiHeapCallbacks) {retag}, chars(name));
    int count = line_count;
    line_count = 0;
    return count;
}

static jint abort_iterating(jlong class_tag, jlong size, jlong *tag, jint length, void *calls) { return ++*(int *) calls, JVMTI_VISIT_ABORT; }

static jint abort_following(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong referrer_class_tag,
                            jlong size, jlong *tag, jlong *referrer_tag, jint length, void *calls) {
    return ++*(int *) calls, JVMTI_VISIT_ABORT;
}

static jvmtiIterationControl abort_old(jlong class_tag, jlong size, jlong *tag, void *calls) { return ++*(int *) calls, JVMTI_ITERATION_ABORT; }

NATIVE(void, aborts) {
    int calls = 0;
    jvmtiHeapCallbacks aborting = {abort_iterating, abort_following};
    DO(IterateThroughHeap, 0, NULL, &aborting, &calls);
    DO(FollowReferences, 0, NULL, NULL, &aborting, &calls);
    DO(IterateOverHeap, JVMTI_HEAP_OBJECT_EITHER, abort_old, &calls);
    say("three walks that abort make %d calls", calls);
}

NATIVE(jlong, size, jobject object) {
    jlong size;
    DO(GetObjectSize, object, &size);
    return size;
}

NATIVE(jint, hash, jobject object) {
    jint hash;
    DO(GetObjectHashCode, object, &hash);
    return hash;
}
