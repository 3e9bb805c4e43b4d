#include "agent.h"

void load(const char *options) {
    NEED(.can_suspend = 1, .can_support_virtual_threads = 1, .can_access_local_variables = 1, .can_get_line_numbers = 1,
         .can_generate_breakpoint_events = 1);
}

NATIVE(jobject, instance, jthread thread, jint depth) {
    jobject instance;
    if ((*ti)->GetLocalInstance(ti, thread, depth, &instance)) return OUTCOME(GetLocalInstance, thread, depth, &instance);
    DO(GetLocalInstance, thread, depth, &instance);
    return instance;
}

// The frame has an int, a long, a float and a double. Its caller has a string, and a double that is not yet set.
NATIVE(void, refusals, jthread thread, jint depth) {
    jvalue v;
    TRY(GetLocalInt, thread, depth, -1, &v.i); TRY(GetLocalInt, thread, depth, 99, &v.i); TRY(GetLocalInt, thread, -1, 0, &v.i);
    TRY(GetLocalInt, thread, 99, 0, &v.i); TRY(GetLocalObject, thread, depth, 0, &v.l); TRY(GetLocalFloat, thread, depth, 0, &v.f);
    TRY(GetLocalInt, thread, depth, 1, &v.i); TRY(GetLocalInt, thread, depth, 2, &v.i); TRY(GetLocalLong, thread, depth, 4, &v.j);
    TRY(GetLocalInt, thread, depth + 1, 0, &v.i); TRY(GetLocalDouble, thread, depth + 1, 1, &v.d);
    TRY(GetLocalInt, NULL, 0, 0, &v.i); TRY(SetLocalInt, NULL, 0, 0, 1);
    if (JNI(IsVirtualThread, thread)) return;
    TRY(SetLocalObject, thread, depth, 0, program); TRY(SetLocalInt, thread, depth + 1, 0, 1);
    TRY(SetLocalObject, thread, depth + 1, 0, program); TRY(SetLocalLong, thread, depth, 8, 1);
}

NATIVE(void, changeCaller) {
    jobject box;
    DO(SetLocalInt, NULL, 1, 0, 1000);
    DO(GetLocalObject, NULL, 1, 2, &box);
    JNI(SetIntField, box, JNI(GetFieldID, JNI(GetObjectClass, box), "width", "I"), 1000000);
}
