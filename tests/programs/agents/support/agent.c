#include "agent.h"

#include <stdarg.h>

JavaVM *vm;
jvmtiEnv *ti;
jvmtiEventCallbacks callbacks;

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *given, char *options, void *reserved) {
    vm = given;
    ti = new_environment();
    load(options);
    // The specification leaves it to the agent which results mean failure.
    return options && !strcmp(options, "fail") ? 7 : JNI_OK;
}

static void give_up(const char *why) {
    fprintf(stderr, "%s\n", why);
    _exit(1);
}

void must_succeed(jvmtiError error, const char *function, const char *file, int line) {
    if (error) give_up(text("%s:%d: %s gave %s", file, line, function, error_name(error)));
}

JNIEnv *jni(void) {
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_21)) give_up("this thread has no JNI");
    return env;
}

jvmtiEnv *new_environment(void) {
    jvmtiEnv *fresh;
    if ((*vm)->GetEnv(vm, (void **) &fresh, JVMTI_VERSION_21)) give_up("there is no JVMTI");
    return fresh;
}

jvmtiExtensionFunction extension_function(const char *name) {
    jint count;
    jvmtiExtensionFunctionInfo *all;
    DO(GetExtensionFunctions, &count, &all);
    for (int i = 0; i < count; i++) {
        if (!strcmp(all[i].id, text("com.sun.hotspot.functions.%s", name))) return all[i].func;
    }
    give_up(text("no extension %s", name));
    return NULL;
}

jint extension_event(const char *name) {
    jint count;
    jvmtiExtensionEventInfo *all;
    DO(GetExtensionEvents, &count, &all);
    for (int i = 0; i < count; i++) {
        if (!strcmp(all[i].id, text("com.sun.hotspot.events.%s", name))) return all[i].extension_event_index;
    }
    give_up(text("no extension %s", name));
    return 0;
}

#define FORMAT_INTO(buffer) \
    char buffer[4096]; \
    va_list arguments; \
    va_start(arguments, format); \
    vsnprintf(buffer, sizeof buffer, format, arguments); \
    va_end(arguments)

void say(const char *format, ...) {
    FORMAT_INTO(line);
    printf("%s\n", line);
    fflush(stdout);
}

char *text(const char *format, ...) {
    FORMAT_INTO(result);
    return strdup(result);
}

void append(const char **list, const char *item) { *list = text("%s%s%s", *list, **list ? ", " : "", item); }

static int compare(const void *a, const void *b) { return strcmp(*(char **) a, *(char **) b); }

const char *sorted(const char **items, int count) {
    const char *list = "";
    qsort(items, count, sizeof *items, compare);
    for (int i = 0; i < count; i++) append(&list, items[i]);
    return text("[%s]", list);
}

jstring string(const char *text) { return JNI(NewStringUTF, text); }

const char *chars(jstring string) { return JNI(GetStringUTFChars, string, NULL); }

const char *truth(int condition) { return condition ? "true" : "false"; }

const char *error_name(jvmtiError error) {
    char *name;
    return (*ti)->GetErrorName(ti, error, &name) ? text("error %d", error) : name + strlen("JVMTI_ERROR_");
}

const char *state_name(jint state) {
    const char *list = "";
#define BIT(name) if (state & JVMTI_THREAD_STATE_##name) append(&list, #name)
    BIT(ALIVE); BIT(TERMINATED); BIT(RUNNABLE); BIT(BLOCKED_ON_MONITOR_ENTER); BIT(WAITING); BIT(WAITING_INDEFINITELY);
    BIT(WAITING_WITH_TIMEOUT); BIT(SLEEPING); BIT(IN_OBJECT_WAIT); BIT(PARKED); BIT(SUSPENDED); BIT(INTERRUPTED); BIT(IN_NATIVE);
    return text("[%s]", list);
}

const char *class_name(jclass class) {
    char *signature;
    if (!class) return "null";
    DO(GetClassSignature, class, &signature, NULL);
    return *signature == 'L' ? text("%.*s", (int) strlen(signature) - 2, signature + 1) : signature;
}

const char *method_name(jmethodID method) {
    char *name;
    DO(GetMethodName, method, &name, NULL, NULL);
    return name;
}

const char *thread_name(jthread thread) {
    jvmtiThreadInfo info;
    if (!thread) return "null";
    DO(GetThreadInfo, thread, &info);
    return info.name;
}

const char *place(jmethodID method, jlocation location) {
    if (!method) return "nowhere";
    return is_own_method(method) ? text("%s@%ld", method_name(method), (long) location) : "the JDK";
}

const char *shown(jobject object) {
    jclass strings = JNI(FindClass, "java/lang/String");
    jmethodID value_of = JNI(GetStaticMethodID, strings, "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;");
    jstring result = JNI(CallStaticObjectMethod, strings, value_of, object);
    if (!result) give_up("toString failed");
    return chars(result);
}

const char *shown_value(char type, jvalue value) {
    switch (type) {
    case 'V': return "void";
    case 'Z': return truth(value.z);
    case 'B': return text("%d", value.b);
    case 'C': return text("%d", value.c);
    case 'S': return text("%d", value.s);
    case 'I': return text("%d", value.i);
    case 'J': return text("%ld", (long) value.j);
    case 'F': return text("%g", value.f);
    case 'D': return text("%g", value.d);
    default: return shown(value.l);
    }
}

int is_own_class(jclass class) {
    const char *name = class_name(class);
    return !strchr(name, '/') && !strchr(name, '.') && strcmp(name, "Agent") && strcmp(name, "Hold");
}

int is_own_method(jmethodID method) {
    jclass class;
    DO(GetMethodDeclaringClass, method, &class);
    int is_own = is_own_class(class) && strncmp(method_name(method), "lambda$", 7);
    JNI(DeleteLocalRef, class);
    return is_own;
}

const char *own_frames(const jvmtiFrameInfo *frames, int count) {
    const char *list = "";
    for (int i = 0; i < count; i++) {
        if (is_own_method(frames[i].method)) append(&list, method_name(frames[i].method));
    }
    return text("[%s]", list);
}

jmethodID method_named(jclass class, const char *name) {
    jint count;
    jmethodID *methods;
    DO(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        if (!strcmp(method_name(methods[i]), name)) return methods[i];
    }
    give_up(text("no method %s", name));
    return NULL;
}

jfieldID field_named(jclass class, const char *name) {
    jint count;
    jfieldID *fields;
    DO(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        char *found;
        DO(GetFieldName, class, fields[i], &found, NULL, NULL);
        if (!strcmp(found, name)) return fields[i];
    }
    give_up(text("no field %s", name));
    return NULL;
}

jlocation line_start(jmethodID method, int line) {
    jint count;
    jvmtiLineNumberEntry *table;
    DO(GetLineNumberTable, method, &count, &table);
    for (int i = 0; i < count; i++) {
        if (table[i].line_number == table[0].line_number + line) return table[i].start_location;
    }
    give_up(text("no line %d in %s", line, method_name(method)));
    return 0;
}

int becomes_set(volatile int *flag) {
    for (int i = 0; i < 20000 && !*flag; i++) usleep(1000);
    return *flag != 0;
}

// The rest are the native methods of Agent.java.
#undef PROGRAM
#define PROGRAM Agent

NATIVE(void, suspend, jthread thread) { DO(SuspendThread, thread); }

NATIVE(void, resume, jthread thread) { DO(ResumeThread, thread); }

NATIVE(jstring, state, jthread thread) {
    jint state;
    DO(GetThreadState, thread, &state);
    return string(state_name(state));
}

NATIVE(jstring, stack, jthread thread) {
    jvmtiFrameInfo frames[100];
    jint count;
    DO(GetStackTrace, thread, 0, COUNT(frames), frames, &count);
    return string(own_frames(frames, count));
}

static int depth_of(jthread thread, const char *name, jmethodID *method, jlocation *location) {
    for (int depth = 0;; depth++) {
        DO(GetFrameLocation, thread, depth, method, location);
        if (!strcmp(method_name(*method), name)) return depth;
    }
}

NATIVE(jint, depthOf, jthread thread, jstring name) {
    jmethodID method;
    jlocation location;
    return depth_of(thread, chars(name), &method, &location);
}

NATIVE(jstring, top, jthread thread) {
    jmethodID method;
    jlocation location;
    DO(GetFrameLocation, thread, 0, &method, &location);
    return string(place(method, location));
}

NATIVE(void, breakpoint, jclass class, jstring name, jint line, jboolean is_set) {
    jmethodID method = method_named(class, chars(name));
    if (is_set) DO(SetBreakpoint, method, line_start(method, line));
    else DO(ClearBreakpoint, method, line_start(method, line));
}

static void on_Breakpoint(IN_THREAD, jmethodID method, jlocation location) { DO(SuspendThread, thread); }

NATIVE(void, suspendAtBreakpoints) {
    LISTEN(Breakpoint);
    ENABLE(BREAKPOINT, NULL);
}

static jvmtiLocalVariableEntry variable(jthread thread, jstring method_name, jstring name, int *depth) {
    jmethodID method;
    jlocation location;
    jint count;
    jvmtiLocalVariableEntry *table;
    *depth = depth_of(thread, chars(method_name), &method, &location);
    DO(GetLocalVariableTable, method, &count, &table);
    for (int i = 0; i < count; i++) {
        if (!strcmp(table[i].name, chars(name))) return table[i];
    }
    give_up(text("no variable %s", chars(name)));
    return *table;
}

static jobject boxed(const char *box, char type, jvalue value) {
    jclass class = JNI(FindClass, text("java/lang/%s", box));
    jmethodID value_of = JNI(GetStaticMethodID, class, "valueOf", text("(%c)Ljava/lang/%s;", type, box));
    return JNI(CallStaticObjectMethodA, class, value_of, &value);
}

NATIVE(jobject, local, jthread thread, jstring method, jstring name) {
    int depth;
    jvmtiLocalVariableEntry local = variable(thread, method, name, &depth);
    jvalue value;
    switch (*local.signature) {
    case 'L': case '[': DO(GetLocalObject, thread, depth, local.slot, &value.l); return value.l;
    case 'J': DO(GetLocalLong, thread, depth, local.slot, &value.j); return boxed("Long", 'J', value);
    case 'F': DO(GetLocalFloat, thread, depth, local.slot, &value.f); return boxed("Float", 'F', value);
    case 'D': DO(GetLocalDouble, thread, depth, local.slot, &value.d); return boxed("Double", 'D', value);
    default: DO(GetLocalInt, thread, depth, local.slot, &value.i); return boxed("Integer", 'I', value);
    }
}

NATIVE(void, setLocal, jthread thread, jstring method, jstring name, jobject value) {
    int depth;
    jvmtiLocalVariableEntry local = variable(thread, method, name, &depth);
#define UNBOXED(Type, getter, signature) JNI(Call##Type##Method, value, JNI(GetMethodID, JNI(GetObjectClass, value), getter, signature))
    switch (*local.signature) {
    case 'L': case '[': DO(SetLocalObject, thread, depth, local.slot, value); break;
    case 'J': DO(SetLocalLong, thread, depth, local.slot, UNBOXED(Long, "longValue", "()J")); break;
    case 'F': DO(SetLocalFloat, thread, depth, local.slot, UNBOXED(Float, "floatValue", "()F")); break;
    case 'D': DO(SetLocalDouble, thread, depth, local.slot, UNBOXED(Double, "doubleValue", "()D")); break;
    default: DO(SetLocalInt, thread, depth, local.slot, UNBOXED(Int, "intValue", "()I"));
    }
}

NATIVE(jstring, popFrame, jthread thread) { return OUTCOME(PopFrame, thread); }

NATIVE(jstring, returnObject, jthread thread, jobject value) { return OUTCOME(ForceEarlyReturnObject, thread, value); }

NATIVE(jstring, tryToRedefine, jclass class, jbyteArray bytes) {
    jbyte *content = JNI(GetByteArrayElements, bytes, NULL);
    jvmtiClassDefinition definition = {class, JNI(GetArrayLength, bytes), (unsigned char *) content};
    jvmtiError error = (*ti)->RedefineClasses(ti, 1, &definition);
    JNI(ReleaseByteArrayElements, bytes, content, JNI_ABORT);
    return error ? string(error_name(error)) : NULL;
}
