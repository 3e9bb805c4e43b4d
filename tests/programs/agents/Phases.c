#include "agent.h"

static jvmtiEnv *early;
static jrawMonitorID held_from_load;
static int order, early_start, first_hook, usual_start, saw_object, saw_main_start;

static void say_phase(const char *title) {
    jvmtiPhase phase;
    DO(GetPhase, &phase);
    say("-- %s, in phase %d", title, phase);
}

// One function of each set of phases.
static void try_phases(void) {
    jint number;
    jlong time;
    jthread thread, *threads;
    jclass *classes;
    char *value;
    jvmtiCapabilities capabilities;
    jvmtiTimerInfo timer;
    TRY(GetVersionNumber, &number);
    TRY(GetTime, &time);
    TRY(GetCapabilities, &capabilities);
    TRY(GetPotentialCapabilities, &capabilities);
    TRY(GetSystemProperty, "given", &value);
    TRY(SetSystemProperty, "given", "set by the agent");
    TRY(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_CLASS_LOAD, NULL);
    TRY(GetCurrentThread, &thread);
    TRY(GetCurrentThreadCpuTimerInfo, &timer);
    TRY(GetAllThreads, &number, &threads);
    TRY(GetLoadedClasses, &number, &classes);
    TRY(GetFrameCount, NULL, &number);
    TRY(ForceGarbageCollection);
}

static void on_early_start(jvmtiEnv *ti, JNIEnv *env) { early_start = ++order; }

static void on_early_hook(jvmtiEnv *ti, JNIEnv *env, jclass old, jobject loader, const char *name, jobject domain,
                          jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (!first_hook) first_hook = ++order;
    saw_object |= name && !strcmp(name, "java/lang/Object");
}

static void on_VMStart(jvmtiEnv *ti, JNIEnv *env) {
    usual_start = ++order;
    say_phase("VMStart");
    try_phases();
    say("JNI works: %s", class_name(JNI(FindClass, "java/lang/String")));
}

static void on_VMInit(IN_THREAD) {
    say_phase(text("VMInit on %s", thread_name(thread)));
    FACT(0 < first_hook && first_hook < early_start && early_start < usual_start);
    FACT(saw_object);
    TRY(RawMonitorExit, held_from_load);
    TRY(RawMonitorExit, held_from_load);
    try_phases();
}

static void on_ThreadStart(IN_THREAD) {
    jvmtiThreadInfo info;
    if (!(*ti)->GetThreadInfo(ti, thread, &info) && !strcmp(info.name, "main")) saw_main_start = 1;
}

static void on_ThreadEnd(IN_THREAD) {
    if (!strcmp(thread_name(thread), "main")) say("ThreadEnd of main");
}

static void on_VMDeath(jvmtiEnv *ti, JNIEnv *env) {
    say_phase("VMDeath");
    FACT(saw_main_start);
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    say_phase("Agent_OnUnload");
    try_phases();
}

static void versions(void) {
    jint wanted[] = {JVMTI_VERSION_1_0, JVMTI_VERSION_1_1, JVMTI_VERSION_1_2, 0x30010300, 0x30020000,
                     JVMTI_VERSION_9, JVMTI_VERSION_11, JVMTI_VERSION_19, JVMTI_VERSION_21, 0x30630000};
    for (int i = 0; i < COUNT(wanted); i++) {
        jvmtiEnv *ti;
        jint result = (*vm)->GetEnv(vm, (void **) &ti, wanted[i]);
        say("GetEnv %x: %d", wanted[i], result);
        if (!result) DO(DisposeEnvironment);
    }
    jint version;
    DO(GetVersionNumber, &version);
    FACT(version >> 16 == JVMTI_VERSION >> 16);
}

// The bits that JDK 25 has, in the order of the header.
static const char *bits(jvmtiCapabilities capabilities) {
    char digits[46] = {0};
    for (int i = 0; i < 45; i++) digits[i] = '0' + (((unsigned char *) &capabilities)[i / 8] >> i % 8 & 1);
    return text("%s", digits);
}

static void properties(void) {
    jint count;
    char **names, *value;
    const char *wanted[] = {"given", "java.home", "java.class.path", "java.library.path", "java.vm.name", "java.vm.version",
                            "java.vm.vendor", "java.vm.info", "sun.boot.library.path"};
    DO(GetSystemProperties, &count, &names);
    for (int i = 0; i < COUNT(wanted); i++) {
        int is_listed = 0;
        for (int j = 0; j < count; j++) is_listed |= !strcmp(names[j], wanted[i]);
        DO(GetSystemProperty, wanted[i], &value);
        say("%s is listed: %s", wanted[i], truth(is_listed));
    }
    DO(GetSystemProperty, "given", &value);
    say("given=%s", value);
    DO(SetSystemProperty, "given", "changed");
    TRY(GetSystemProperty, "absent", &value);
    TRY(SetSystemProperty, "absent", "new");
    TRY(SetSystemProperty, "java.vm.name", "other");
}

void load(const char *options) {
    say_phase(text("Agent_OnLoad with %s", options));
    versions();
    jvmtiCapabilities capabilities;
    DO(GetPotentialCapabilities, &capabilities);
    say("potential %s", bits(capabilities));
    NEED(.can_get_current_thread_cpu_time = 1, .can_get_thread_cpu_time = 1, .can_suspend = 1);
    DO(GetCapabilities, &capabilities);
    say("possessed %s", bits(capabilities));
    properties();
    try_phases();
    DO(CreateRawMonitor, "held from load", &held_from_load);
    DO(RawMonitorEnter, held_from_load);

    LISTEN(VMStart), LISTEN(VMInit), LISTEN(VMDeath), LISTEN(ThreadStart), LISTEN(ThreadEnd);
    ENABLE(VM_START, NULL), ENABLE(VM_INIT, NULL), ENABLE(VM_DEATH, NULL), ENABLE(THREAD_START, NULL), ENABLE(THREAD_END, NULL);

    jvmtiEnv *ti = early = new_environment();
    NEED(.can_generate_early_vmstart = 1, .can_generate_early_class_hook_events = 1, .can_generate_all_class_hook_events = 1);
    DO(SetEventCallbacks, &(jvmtiEventCallbacks) {.VMStart = on_early_start, .ClassFileLoadHook = on_early_hook}, sizeof callbacks);
    ENABLE(VM_START, NULL), ENABLE(CLASS_FILE_LOAD_HOOK, NULL);
}

static void environments(void) {
    jvmtiEnv *first = ti, *ti = new_environment();
    void *stored;
    DO(SetEnvironmentLocalStorage, "mine");
    DO(GetEnvironmentLocalStorage, &stored);
    say("stored: %s", (char *) stored);
    (*first)->GetEnvironmentLocalStorage(first, &stored);
    FACT(stored == NULL);

    jvmtiCapabilities suspending = {.can_suspend = 1}, tagging = {.can_tag_objects = 1}, capabilities;
    say("one environment at a time may suspend");
    TRY(AddCapabilities, &suspending);
    (*first)->RelinquishCapabilities(first, &suspending);
    TRY(AddCapabilities, &suspending);
    DO(AddCapabilities, &tagging);
    DO(RelinquishCapabilities, &suspending);
    DO(GetCapabilities, &capabilities);
    say("possessed %s", bits(capabilities));
    DO(AddCapabilities, &suspending);
    DO(DisposeEnvironment);
    FACT((*first)->AddCapabilities(first, &suspending) == JVMTI_ERROR_NONE);
}

static void timers(void) {
    jvmtiTimerInfo info;
    DO(GetTimerInfo, &info);
    FACT(info.kind == JVMTI_TIMER_ELAPSED);
    DO(GetCurrentThreadCpuTimerInfo, &info);
    FACT(info.kind != JVMTI_TIMER_ELAPSED && info.max_value != 0);
    DO(GetThreadCpuTimerInfo, &info);
    FACT(info.kind != JVMTI_TIMER_ELAPSED && info.max_value != 0);

    jlong before, after, cpu_before, cpu_after;
    jclass system = JNI(FindClass, "java/lang/System");
    DO(GetTime, &before);
    DO(GetCurrentThreadCpuTime, &cpu_before);
    jlong nano_time = JNI(CallStaticLongMethod, system, method_named(system, "nanoTime"));
    usleep(100000);
    DO(GetThreadCpuTime, NULL, &cpu_after);
    DO(GetTime, &after);
    FACT(before <= nano_time && nano_time + 100000000 <= after);
    FACT(0 < cpu_before && cpu_before <= cpu_after && cpu_after - cpu_before < after - before);
}

static const char *parameters(jvmtiParamInfo *all, int count) {
    const char *list = "";
    for (int i = 0; i < count; i++) append(&list, text("kind %d of type %d", all[i].kind, all[i].base_type));
    return list;
}

static void extensions(void) {
    jint count;
    jvmtiExtensionFunctionInfo *functions;
    jvmtiExtensionEventInfo *events;
    const char *lines[20];
    DO(GetExtensionFunctions, &count, &functions);
    for (int i = 0; i < count; i++) lines[i] = text("\n  %s(%s)", functions[i].id, parameters(functions[i].params, functions[i].param_count));
    say("%s", sorted(lines, count));
    DO(GetExtensionEvents, &count, &events);
    for (int i = 0; i < count; i++) lines[i] = text("\n  %s(%s)", events[i].id, parameters(events[i].params, events[i].param_count));
    say("%s", sorted(lines, count));
    jboolean unloads = 0;
    FACT(extension_function("IsClassUnloadingEnabled")(ti, &unloads) == JVMTI_ERROR_NONE && unloads);
}

NATIVE(void, live) {
    environments();
    timers();
    extensions();

    unsigned char *memory;
    DO(Allocate, 1000, &memory);
    memset(memory, 1, 1000);
    DO(Deallocate, memory);
    DO(Allocate, 0, &memory);
    FACT(memory == NULL);
    DO(Deallocate, NULL);

    jint processors;
    jvmtiJlocationFormat format;
    DO(GetAvailableProcessors, &processors);
    DO(GetJLocationFormat, &format);
    FACT(processors > 0 && format == JVMTI_JLOCATION_JVMBCI);
    DO(SetVerboseFlag, JVMTI_VERBOSE_GC, JNI_FALSE);
    DO(SetVerboseFlag, JVMTI_VERBOSE_OTHER, JNI_TRUE);

    char *name;
    for (int error = 0; error <= JVMTI_ERROR_MAX + 1; error++) {
        if ((*ti)->GetErrorName(ti, error, &name) != JVMTI_ERROR_ILLEGAL_ARGUMENT) say("%d %s", error, name);
    }
    DO(GetErrorName, JVMTI_ERROR_NONE, &name);
}
