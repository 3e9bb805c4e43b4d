#include "agent.h"

void load(const char *options) {}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *given, char *options, void *reserved) {
    jvmtiPhase phase;
    jint count;
    jclass *classes;
    vm = given;
    ti = new_environment();
    DO(GetPhase, &phase);
    // What profilers and mocking libraries need must be there late as well.
    NEED(.can_tag_objects = 1, .can_retransform_classes = 1, .can_redefine_classes = 1, .can_get_line_numbers = 1, .can_suspend = !strcmp(options, "first"),
         .can_generate_compiled_method_load_events = 1, .can_generate_sampled_object_alloc_events = !strcmp(options, "first"));
    DO(GetLoadedClasses, &count, &classes);
    say("Agent_OnAttach with '%s' in phase %d, JNI finds %s", options, phase, class_name(JNI(FindClass, "java/lang/String")));
    return strcmp(options, "fail") ? JNI_OK : 7;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) { say("Agent_OnUnload"); }
