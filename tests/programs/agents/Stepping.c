#include "agent.h"

static jmethodID in_jdk;
static int hits_in_jdk, steps_from_breakpoints;

static void check_top(jthread thread, jmethodID method, jlocation location) {
    jmethodID top;
    jlocation at;
    DO(GetFrameLocation, thread, 0, &top, &at);
    if (top != method || at != location) say("  but the top frame is %s", place(top, at));
}

static void on_Breakpoint(IN_THREAD, jmethodID method, jlocation location) {
    if (method == in_jdk) {
        hits_in_jdk += !strcmp(thread_name(thread), "main");
        return;
    }
    say("  Breakpoint %s", place(method, location));
    check_top(thread, method, location);
    if (steps_from_breakpoints) ENABLE(SINGLE_STEP, thread);
}

static void on_SingleStep(IN_THREAD, jmethodID method, jlocation location) {
    if (!is_own_method(method)) {
        if (steps_from_breakpoints) DISABLE(SINGLE_STEP, thread);
        return;
    }
    say("  SingleStep %s", place(method, location));
    check_top(thread, method, location);
}

static int is_reported(jmethodID method) { return is_own_method(method) && strcmp(method_name(method), "listen"); }

static void on_MethodEntry(IN_THREAD, jmethodID method) {
    jboolean is_native;
    if (!is_reported(method)) return;
    say("  MethodEntry %s", method_name(method));
    DO(IsMethodNative, method, &is_native);
    check_top(thread, method, is_native ? -1 : 0);
}

static void on_MethodExit(IN_THREAD, jmethodID method, jboolean by_exception, jvalue value) {
    char *signature;
    jmethodID top;
    jlocation location;
    if (!is_reported(method)) return;
    DO(GetMethodName, method, NULL, &signature, NULL);
    DO(GetFrameLocation, thread, 0, &top, &location);
    char type = strchr(signature, ')')[1];
    // The result must survive what the agent does meanwhile.
    if (type == 'L') DO(ForceGarbageCollection);
    say("  MethodExit %s at %s with %s", method_name(method), place(top, location), by_exception ? "an exception" : shown_value(type, value));
}

void load(const char *options) {
    NEED(.can_support_virtual_threads = 1, .can_get_line_numbers = 1, .can_generate_breakpoint_events = 1,
         .can_generate_method_entry_events = 1, .can_generate_method_exit_events = 1, .can_generate_single_step_events = 1);
    LISTEN(Breakpoint), LISTEN(SingleStep), LISTEN(MethodEntry), LISTEN(MethodExit);
}

NATIVE(void, listen, jint event, jthread thread, jboolean is_on) { DO(SetEventNotificationMode, is_on, event, thread); }

NATIVE(void, watchJdk, jclass class, jstring name, jstring descriptor, jboolean is_on) {
    in_jdk = JNI(GetStaticMethodID, class, chars(name), chars(descriptor));
    if (is_on) {
        DO(SetBreakpoint, in_jdk, 0);
        TRY(SetBreakpoint, in_jdk, 0);
    } else {
        DO(ClearBreakpoint, in_jdk, 0);
        TRY(ClearBreakpoint, in_jdk, 0);
    }
}

NATIVE(jint, hitsInJdk) { return hits_in_jdk; }

NATIVE(void, stepFromBreakpoints) { steps_from_breakpoints = 1; }

NATIVE(jlong, inC, jlong n) { return n + 1; }
