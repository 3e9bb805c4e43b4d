#include "agent.h"

static jniNativeInterface *original;

static jint replacement(JNIEnv *env, jclass class) { return 42; }

NATIVE(jint, boundPlainly) { return 1; }
NATIVE(jint, boundElsewhere) { return 2; }
NATIVE(jint, once) { return 3; }
NATIVE(jint, twice) { return 4; }
NATIVE(jint, alone) { return 5; }

static void on_NativeMethodBind(IN_THREAD, jmethodID method, void *address, void **new_address) {
    char *name;
    // The first ones come before a method can be asked for its name.
    if (!env || (*ti)->GetMethodName(ti, method, &name, NULL, NULL) || strncmp(name, "bound", 5)) return;
    say("  NativeMethodBind of %s on %s, to %s", name, thread_name(thread),
        address == replacement ? "what was registered" : address == Java_NativeMethods_boundPlainly ? "its function" : "another");
    if (!strcmp(name, "boundElsewhere")) *new_address = replacement;
}

void load(const char *options) {
    NEED(.can_generate_native_method_bind_events = 1, .can_set_native_method_prefix = 1);
    LISTEN(NativeMethodBind);
    ENABLE(NATIVE_METHOD_BIND, NULL);
}

NATIVE(void, register, jstring name) { JNI(RegisterNatives, program, &(JNINativeMethod) {(char *) chars(name), "()I", replacement}, 1); }

NATIVE(void, unregister) { JNI(UnregisterNatives, program); }

NATIVE(void, setPrefixes) {
    DO(SetNativeMethodPrefix, "first_");
    jvmtiEnv *ti = new_environment();
    NEED(.can_set_native_method_prefix = 1);
    DO(SetNativeMethodPrefixes, 2, (char *[]) {"unused_", "second_"});
}

static jint intercepting(JNIEnv *env, jobject object, jfieldID field) { return 1000 + original->GetIntField(env, object, field); }

NATIVE(void, intercept, jboolean is_on) {
    jniNativeInterface *table;
    if (is_on) DO(GetJNIFunctionTable, &original);
    DO(GetJNIFunctionTable, &table);
    FACT(table->GetIntField == intercepting);
    table->GetIntField = is_on ? intercepting : original->GetIntField;
    DO(SetJNIFunctionTable, table);
    // The VM has its own copy.
    memset(table, 0, sizeof *table);
    DO(Deallocate, (unsigned char *) table);
}

NATIVE(jint, readField, jobject object) { return (*env)->GetIntField(env, object, JNI(GetFieldID, program, "field", "I")); }
