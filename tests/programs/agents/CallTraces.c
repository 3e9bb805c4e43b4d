#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "agent.h"

typedef struct { jint bci; jmethodID method; } Frame;
typedef struct { JNIEnv *env; jint count; Frame *frames; } Trace;

enum { SAMPLES = 300, DEPTH = 8 };

static void (*get_call_trace)(Trace *, jint, void *);
static JNIEnv *target_env;
static pthread_t target;
static Frame frames[SAMPLES][DEPTH];
static Trace traces[SAMPLES];
static volatile int taken, depth;

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (taken < SAMPLES) {
        traces[taken] = (Trace) {target_env, 0, frames[taken]};
        get_call_trace(&traces[taken], depth, context);
        taken++;
    }
}

static void *interrupt(void *unused) {
    while (taken < SAMPLES) {
        usleep(200);
        pthread_kill(target, SIGPROF);
    }
    return NULL;
}

// HotSpot gives no trace unless classes are listened to, and no method that has no id yet.
static void JNICALL on_ClassLoad(IN_THREAD, jclass class) {}

void load(const char *options) {
    LISTEN(ClassLoad);
    ENABLE(CLASS_LOAD, NULL);
    get_call_trace = dlsym(RTLD_DEFAULT, "AsyncGetCallTrace");
    sigaction(SIGPROF, &(struct sigaction) {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
}

static pthread_t interrupter;

NATIVE(void, begin, jint most_frames) {
    method_named(program, "main");
    target_env = env, target = pthread_self(), depth = most_frames, taken = 0;
    pthread_create(&interrupter, NULL, interrupt, NULL);
}

NATIVE(void, spinInC) {
    while (taken < SAMPLES) {}
}

NATIVE(jboolean, isDone) {
    return taken == SAMPLES;
}

// Each trace, without the bytecode index of its newest frame unless that marks a native method.
NATIVE(jstring, traces) {
    pthread_join(interrupter, NULL);
    char *all = "";
    for (Trace *trace = traces; trace < traces + SAMPLES; trace++) {
        const char *list = "";
        for (int i = 0; i < trace->count; i++) {
            Frame frame = trace->frames[i];
            const char *name = frame.method ? method_name(frame.method) : "?";
            append(&list, i == 0 && frame.bci != -3 ? name : text("%s@%d", name, frame.bci));
        }
        all = text("%s%s\n", all, list);
    }
    return string(all);
}
