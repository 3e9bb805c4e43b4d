#include "agent.h"

void load(const char *options) { NEED(.can_redefine_classes = 1, .can_suspend = 1, .can_support_virtual_threads = 1, .can_retransform_classes = 1); }

static void on_ClassFileLoadHook(jvmtiEnv *ti, JNIEnv *env, jclass old, jobject loader, const char *name, jobject domain,
                                 jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (!old) return;
    DO(Allocate, length, new_bytes);
    memcpy(*new_bytes, bytes, *new_length = length);
}

// Replaces each class by a copy of what the VM says that it is.
NATIVE(void, retransform, jobjectArray array) {
    jclass classes[20];
    jint count = JNI(GetArrayLength, array);
    for (int i = 0; i < count; i++) classes[i] = JNI(GetObjectArrayElement, array, i);
    LISTEN(ClassFileLoadHook);
    ENABLE(CLASS_FILE_LOAD_HOOK, NULL);
    DO(RetransformClasses, count, classes);
    DISABLE(CLASS_FILE_LOAD_HOOK, NULL);
}
