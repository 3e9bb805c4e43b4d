#include "agent.h"

// Showing a value reads its fields.
static int is_showing;

static const char *quietly_shown(jobject object) {
    is_showing = 1;
    const char *result = shown(object);
    is_showing = 0;
    return result;
}

static void on_FieldAccess(IN_THREAD, jmethodID method, jlocation location, jclass class, jobject object, jfieldID field) {
    if (!is_showing) say("  %s reads from %s", place(method, location), quietly_shown(object));
}

static void on_FieldModification(IN_THREAD, jmethodID method, jlocation location, jclass class, jobject object, jfieldID field,
                                 char type, jvalue value) {
    say("  %s writes %s to %s", place(method, location), type == 'L' ? quietly_shown(value.l) : shown_value(type, value), quietly_shown(object));
}

static void on_MethodExit(IN_THREAD, jmethodID method, jboolean by_exception, jvalue value) {
    if (strcmp(method_name(method), "moved")) return;
    DISABLE(METHOD_EXIT, thread);
    say("  MethodExit with %s", shown(value.l));
}

void load(const char *options) {
    NEED(.can_suspend = 1, .can_support_virtual_threads = 1, .can_access_local_variables = 1, .can_get_line_numbers = 1, .can_tag_objects = 1,
         .can_generate_breakpoint_events = 1, .can_pop_frame = 1, .can_force_early_return = 1, .can_generate_method_exit_events = 1,
         .can_generate_field_access_events = 1, .can_generate_field_modification_events = 1, .can_redefine_classes = 1, .can_get_monitor_info = 1,
         .can_generate_sampled_object_alloc_events = 1);
    LISTEN(FieldAccess), LISTEN(FieldModification), LISTEN(MethodExit);
    ENABLE(FIELD_ACCESS, NULL), ENABLE(FIELD_MODIFICATION, NULL);
}

NATIVE(void, describe, jclass class, jobject instance) {
    jint modifiers, count;
    jlong size;
    jfieldID *fields;
    jvmtiMonitorUsage usage;
    DO(GetClassModifiers, class, &modifiers);
    DO(GetObjectSize, instance, &size);
    DO(GetObjectMonitorUsage, instance, &usage);
    say("%s has modifiers %x, a size %d, and the owner %s", class_name(class), modifiers, size > 0, thread_name(usage.owner));
    DO(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        char *name, *signature;
        DO(GetFieldName, class, fields[i], &name, &signature, NULL);
        DO(GetFieldModifiers, class, fields[i], &modifiers);
        say("  %s %s, modifiers %x", name, signature, modifiers);
    }
}

NATIVE(void, tag, jobject object, jlong tag) { DO(SetTag, object, tag); }

NATIVE(jlong, tagOf, jobject object) {
    jlong tag;
    DO(GetTag, object, &tag);
    return tag;
}

NATIVE(jobjectArray, withTag, jlong tag) {
    jint count;
    jobject *objects;
    DO(GetObjectsWithTags, 1, &tag, &count, &objects, NULL);
    return JNI(NewObjectArray, count, JNI(FindClass, "java/lang/Object"), count ? *objects : NULL);
}

static const char *notes[20];
static int note_count;

static jint on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong referrer_class_tag,
                         jlong size, jlong *tag, jlong *referrer_tag, jint length, void *data) {
    if (kind == JVMTI_HEAP_REFERENCE_CLASS) return 0;
    notes[note_count++] = text("kind %d index %d to tag %ld", kind, info->field.index, (long) *tag);
    return JVMTI_VISIT_OBJECTS;
}

static jint on_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong *tag, jvalue value,
                     jvmtiPrimitiveType type, void *data) {
    notes[note_count++] = text("tag %ld has %s at %d", (long) *tag, shown_value(type, value), info->field.index);
    return 0;
}

NATIVE(void, follow, jobject from) {
    note_count = 0;
    DO(FollowReferences, 0, NULL, from, &(jvmtiHeapCallbacks) {NULL, on_reference, on_field}, NULL);
    say("%s", sorted(notes, note_count));
}

NATIVE(jint, hash, jobject object) {
    jint hash;
    DO(GetObjectHashCode, object, &hash);
    return hash;
}

NATIVE(void, watch, jclass class, jstring name, jboolean is_on) {
    jfieldID field = field_named(class, chars(name));
    if (is_on) DO(SetFieldAccessWatch, class, field), DO(SetFieldModificationWatch, class, field);
    else DO(ClearFieldAccessWatch, class, field), DO(ClearFieldModificationWatch, class, field);
}

NATIVE(void, reportExit, jthread thread) { ENABLE(METHOD_EXIT, thread); }

static jclass sampled;
static int samples;

static void on_SampledObjectAlloc(IN_THREAD, jobject object, jclass class, jlong size) { samples += JNI(IsSameObject, class, sampled); }

NATIVE(jint, samples, jclass class, jboolean supports_values, jobject action) {
    sampled = JNI(NewGlobalRef, class);
    samples = 0;
    NEED(.can_support_value_objects = supports_values);
    LISTEN(SampledObjectAlloc);
    DO(SetHeapSamplingInterval, 4096);
    ENABLE(SAMPLED_OBJECT_ALLOC, NULL);
    JNI(CallVoidMethod, action, method_named(JNI(FindClass, "java/lang/Runnable"), "run"));
    DISABLE(SAMPLED_OBJECT_ALLOC, NULL);
    return samples;
}
