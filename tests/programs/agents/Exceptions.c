#include "agent.h"

static const char *any_place(jmethodID method, jlocation location) {
    jclass class;
    if (!method) return "nowhere";
    DO(GetMethodDeclaringClass, method, &class);
    return is_own_class(class) && !is_own_method(method) ? "a lambda" : place(method, location);
}

static void on_Exception(IN_THREAD, jmethodID method, jlocation location, jobject exception, jmethodID catcher, jlocation handler) {
    // The exception must survive what the agent does meanwhile, which includes running Java code.
    DO(ForceGarbageCollection);
    say("  %s is thrown in %s, to be caught in %s", shown(JNI(GetObjectClass, exception)), any_place(method, location), any_place(catcher, handler));
}

static void on_ExceptionCatch(IN_THREAD, jmethodID method, jlocation location, jobject exception) {
    jmethodID top;
    jlocation at;
    DO(GetFrameLocation, thread, 0, &top, &at);
    say("  %s is caught in %s, on top %d", class_name(JNI(GetObjectClass, exception)), any_place(method, location), top == method);
}

void load(const char *options) {
    NEED(.can_generate_exception_events = 1, .can_support_virtual_threads = 1);
    LISTEN(Exception), LISTEN(ExceptionCatch);
}

NATIVE(void, report, jthread thread, jboolean is_on) {
    if (is_on) ENABLE(EXCEPTION, thread), ENABLE(EXCEPTION_CATCH, thread);
    else DISABLE(EXCEPTION, thread), DISABLE(EXCEPTION_CATCH, thread);
}

NATIVE(void, throwFromC) { JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "planted"); }

NATIVE(void, callAndClear) {
    JNI(CallStaticIntMethod, program, JNI(GetStaticMethodID, program, "thrower", "()I"));
    (*env)->ExceptionClear(env);
}
