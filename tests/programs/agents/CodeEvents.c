#include "agent.h"

#include <fcntl.h>
#include <jvmticmlr.h>
#include <signal.h>

static volatile int stubs, loads, unloads, are_sound = 1, dumps, replayed_stubs, replayed_loads;
static jmethodID profiled;
static const void *addresses[100];

static int is_profiled(jmethodID method) {
    jclass class;
    return !(*ti)->GetMethodDeclaringClass(ti, method, &class) && !strcmp(class_name(class), "CodeEvents$Work") && *method_name(method) != '<';
}

static void on_CompiledMethodLoad(jvmtiEnv *ti, jmethodID method, jint size, const void *code, jint length, const jvmtiAddrLocationMap *map,
                                  const void *info) {
    if (!is_profiled(method)) return;
    jlocation start, end;
    DO(GetMethodLocation, method, &start, &end);
    are_sound &= size > 0 && code != NULL;
    for (int i = 0; i < length; i++) {
        are_sound &= map[i].start_address >= code && (char *) map[i].start_address <= (char *) code + size && map[i].location <= end;
    }
    const jvmtiCompiledMethodLoadInlineRecord *record = info;
    are_sound &= length > 0 && record->header.kind == JVMTI_CMLR_INLINE_INFO && record->numpcs > 0;
    for (int i = 0; i < record->numpcs; i++) {
        are_sound &= record->pcinfo[i].methods[record->pcinfo[i].numstackframes - 1] == method;
    }
    profiled = method;
    addresses[loads] = code;
    loads++;
}

static void on_CompiledMethodUnload(jvmtiEnv *ti, jmethodID method, const void *code) {
    for (int i = 0; i < loads; i++) {
        if (method == profiled && addresses[i] == code) addresses[i] = NULL, unloads++;
    }
}

static void on_DynamicCodeGenerated(jvmtiEnv *ti, const char *name, const void *address, jint length) { stubs += *name && address && length > 0; }

static void on_DataDumpRequest(jvmtiEnv *ti) { dumps++; }

void load(const char *options) {
    NEED(.can_generate_compiled_method_load_events = 1);
    LISTEN(CompiledMethodLoad), LISTEN(CompiledMethodUnload), LISTEN(DynamicCodeGenerated), LISTEN(DataDumpRequest);
    ENABLE(COMPILED_METHOD_LOAD, NULL), ENABLE(COMPILED_METHOD_UNLOAD, NULL), ENABLE(DYNAMIC_CODE_GENERATED, NULL), ENABLE(DATA_DUMP_REQUEST, NULL);
}

NATIVE(jboolean, isLoaded) { return loads > 0; }

NATIVE(jboolean, isUnloaded) { return unloads == loads; }

static void on_replayed_load(jvmtiEnv *ti, jmethodID method, jint size, const void *code, jint length, const jvmtiAddrLocationMap *map,
                             const void *info) {
    replayed_loads += method == profiled;
}

static void on_replayed_stub(jvmtiEnv *ti, const char *name, const void *address, jint length) { replayed_stubs++; }

NATIVE(void, replay) {
    FACT(are_sound);
    FACT(stubs > 0);
    jvmtiEnv *ti = new_environment();
    NEED(.can_generate_compiled_method_load_events = 1);
    DO(SetEventCallbacks, &(jvmtiEventCallbacks) {.CompiledMethodLoad = on_replayed_load, .DynamicCodeGenerated = on_replayed_stub}, sizeof callbacks);
    ENABLE(COMPILED_METHOD_LOAD, NULL), ENABLE(DYNAMIC_CODE_GENERATED, NULL);
    DO(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    DO(GenerateEvents, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    FACT(replayed_loads > 0);
    FACT(replayed_stubs > 0);
    DO(DisposeEnvironment);
}

NATIVE(void, requestDump) {
    // The VM prints its threads as well.
    int output = dup(1);
    dup2(open("threads.txt", O_WRONLY | O_CREAT, 0600), 1);
    kill(getpid(), SIGQUIT);
    becomes_set(&dumps);
    dup2(output, 1);
    FACT(dumps == 1);
}
