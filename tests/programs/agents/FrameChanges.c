#include "agent.h"

static void on_FramePop(IN_THREAD, jmethodID method, jboolean by_exception) {
    jmethodID top;
    jlocation location;
    DO(GetFrameLocation, thread, 0, &top, &location);
    say("  FramePop of %s, by an exception %d, on top %d", method_name(method), by_exception, top == method);
}

static void on_MethodExit(IN_THREAD, jmethodID method, jboolean by_exception, jvalue value) {
    say("  MethodExit of %s with %ld", method_name(method), (long) value.j);
    DISABLE(METHOD_EXIT, thread);
}

static void on_SingleStep(IN_THREAD, jmethodID method, jlocation location) {
    DISABLE(SINGLE_STEP, thread);
    DO(SuspendThread, thread);
}

void load(const char *options) {
    NEED(.can_suspend = 1, .can_support_virtual_threads = 1, .can_access_local_variables = 1, .can_get_line_numbers = 1,
         .can_generate_breakpoint_events = 1, .can_pop_frame = 1, .can_force_early_return = 1, .can_generate_frame_pop_events = 1,
         .can_generate_method_exit_events = 1, .can_generate_single_step_events = 1);
    LISTEN(FramePop), LISTEN(MethodExit), LISTEN(SingleStep);
    ENABLE(FRAME_POP, NULL);
}

NATIVE(jstring, forceReturn, jthread thread, jchar type) {
    switch (type) {
    case 'I': return OUTCOME(ForceEarlyReturnInt, thread, 101);
    case 'J': return OUTCOME(ForceEarlyReturnLong, thread, 1L << 40);
    case 'F': return OUTCOME(ForceEarlyReturnFloat, thread, 0.5f);
    case 'D': return OUTCOME(ForceEarlyReturnDouble, thread, 0.25);
    case 'L': return OUTCOME(ForceEarlyReturnObject, thread, string("forced"));
    default: return OUTCOME(ForceEarlyReturnVoid, thread);
    }
}

NATIVE(jstring, notifyPop, jthread thread, jint depth) { return OUTCOME(NotifyFramePop, thread, depth); }

NATIVE(void, clearPops, jthread thread) { DO(ClearAllFramePops, thread); }

NATIVE(void, reportExits, jthread thread) { ENABLE(METHOD_EXIT, thread); }

NATIVE(void, stopAtNextStep, jthread thread) { ENABLE(SINGLE_STEP, thread); }

static void on_Breakpoint(IN_THREAD, jmethodID method, jlocation location) { DO(ForceEarlyReturnInt, thread, 77); }

NATIVE(void, returnAtBreakpoints) { LISTEN(Breakpoint); }
