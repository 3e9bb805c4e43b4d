#include "agent.h"

enum { PASS, INCREMENT, GARBAGE };

// The first may not retransform, and the second may. The second is the older one, and is still asked last.
static jvmtiEnv *hooking[2];
static int modes[2];
static jmethodID remembered;

static void on_ClassFileLoadHook(jvmtiEnv *ti, JNIEnv *env, jclass old, jobject loader, const char *name, jobject domain,
                                 jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    int retransforms = ti == hooking[1];
    if (!name || !strstr(name, "$Hooked")) return;
    for (int i = 0; i + 8 <= length; i++) {
        if (memcmp(bytes + i, "marker ", 7)) continue;
        say("  the hook that %s retransform sees marker %c, redefining %s", retransforms ? "may" : "may not", bytes[i + 7], class_name(old));
        if (modes[retransforms] == PASS) return;
        DO(Allocate, length, new_bytes);
        memcpy(*new_bytes, bytes, *new_length = length);
        (*new_bytes)[modes[retransforms] == GARBAGE ? 0 : i + 7]++;
    }
}

void load(const char *options) {
    NEED(.can_redefine_classes = 1, .can_suspend = 1, .can_support_virtual_threads = 1, .can_pop_frame = 1, .can_get_line_numbers = 1,
         .can_generate_breakpoint_events = 1);
    for (int retransforms = 1; retransforms >= 0; retransforms--) {
        jvmtiEnv *ti = hooking[retransforms] = new_environment();
        NEED(.can_retransform_classes = retransforms);
        DO(SetEventCallbacks, &(jvmtiEventCallbacks) {.ClassFileLoadHook = on_ClassFileLoadHook}, sizeof callbacks);
    }
}

NATIVE(void, hook, jboolean retransforms, jint mode) {
    jvmtiEnv *ti = hooking[retransforms];
    modes[retransforms] = mode;
    ENABLE(CLASS_FILE_LOAD_HOOK, NULL);
    if (!retransforms) TRY(AddCapabilities, &(jvmtiCapabilities) {.can_retransform_classes = 1});
}

NATIVE(jstring, retransform, jclass class) {
    jvmtiEnv *ti = hooking[1];
    return OUTCOME(RetransformClasses, 1, &class);
}

static jvmtiClassDefinition definition(jclass class, jbyteArray bytes) {
    return (jvmtiClassDefinition) {class, JNI(GetArrayLength, bytes), (unsigned char *) JNI(GetByteArrayElements, bytes, NULL)};
}

NATIVE(jstring, redefineBoth, jclass a, jbyteArray for_a, jclass b, jbyteArray for_b) {
    jvmtiClassDefinition both[] = {definition(a, for_a), definition(b, for_b)};
    return OUTCOME(RedefineClasses, 2, both);
}

NATIVE(void, remember, jclass class) { remembered = method_named(class, "held"); }

NATIVE(jobject, callRemembered, jclass class) { return JNI(CallStaticObjectMethod, class, remembered); }

NATIVE(void, frame, jthread thread, jint depth, jclass class) {
    jmethodID method;
    jlocation location;
    jboolean is_obsolete, is_remembered_obsolete;
    DO(GetFrameLocation, thread, depth, &method, &location);
    DO(IsMethodObsolete, method, &is_obsolete);
    DO(IsMethodObsolete, remembered, &is_remembered_obsolete);
    say("the frame of %s is obsolete %d, has the first id %d, which is obsolete %d and the class's %d", place(method, location), is_obsolete,
        method == remembered, is_remembered_obsolete, remembered == method_named(class, "held"));
}

static void on_Breakpoint(IN_THREAD, jmethodID method, jlocation location) { say("  Breakpoint %s", place(method, location)); }

NATIVE(void, reportBreakpoints) { LISTEN(Breakpoint); }
