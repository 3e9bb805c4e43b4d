#include "agent.h"

static const char *volatile unloaded;
static int hidden_events;

static int is_watched(const char *name) { return name && strstr(name, "Seen"); }

// Without what follows the dot in a hidden class's name.
static const char *stable_name(jclass class) {
    const char *name = class_name(class);
    return text("%.*s", (int) strcspn(name, "."), name);
}

static void on_ClassFileLoadHook(jvmtiEnv *hooked, JNIEnv *env, jclass old, jobject loader, const char *name, jobject domain,
                                 jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (!is_watched(name)) return;
    say("hook of the %s environment for %s, redefining %s, loader %s, domain %s", hooked == ti ? "first" : "second", name,
        class_name(old), truth(loader != NULL), truth(domain != NULL));
    for (int i = 0; i + 8 <= length; i++) {
        if (memcmp(bytes + i, "marker ", 7)) continue;
        DO(Allocate, length, new_bytes);
        memcpy(*new_bytes, bytes, *new_length = length);
        say("  it sees marker %c", (*new_bytes)[i + 7]++);
    }
}

static void report(const char *event, jthread thread, jclass class) {
    jint status;
    if (!is_watched(class_name(class))) return;
    DO(GetClassStatus, class, &status);
    // HotSpot prepares a hidden class before it tells of its loading, and tells of a class again for each loader that asks for it.
    if (strchr(class_name(class), '.')) hidden_events++;
    else if (!(status & JVMTI_CLASS_STATUS_INITIALIZED)) say("%s %s on %s, status %d", event, class_name(class), thread_name(thread), status);
}

NATIVE(jint, hiddenEvents) { return hidden_events; }

static void on_ClassLoad(IN_THREAD, jclass class) { report("ClassLoad", thread, class); }

static void on_ClassPrepare(IN_THREAD, jclass class) { report("ClassPrepare", thread, class); }

static void on_unload(jvmtiEnv *ti, JNIEnv *env, const char *name) {
    if (is_watched(name)) unloaded = text("%s", name);
}

void load(const char *options) {
    LISTEN(ClassFileLoadHook), LISTEN(ClassLoad), LISTEN(ClassPrepare);
    ENABLE(CLASS_FILE_LOAD_HOOK, NULL), ENABLE(CLASS_LOAD, NULL), ENABLE(CLASS_PREPARE, NULL);
    DO(SetExtensionEventCallback, extension_event("ClassUnload"), (jvmtiExtensionEvent) on_unload);
    DO(SetEventNotificationMode, JVMTI_ENABLE, extension_event("ClassUnload"), NULL);
    jvmtiEnv *ti = new_environment();
    DO(SetEventCallbacks, &callbacks, sizeof callbacks);
    ENABLE(CLASS_FILE_LOAD_HOOK, NULL);
}

NATIVE(jstring, unloaded) { return unloaded ? string(unloaded) : NULL; }

NATIVE(void, listed, jstring title, jobject loader, jboolean of_all_loaders) {
    jint count, found = 0;
    jclass *classes;
    const char *names[100];
    if (of_all_loaders) DO(GetLoadedClasses, &count, &classes);
    else DO(GetClassLoaderClasses, loader, &count, &classes);
    for (int i = 0; i < count; i++) {
        const char *name = stable_name(classes[i]);
        int is_primitive = !name[1], is_sample = !strcmp(name, "java/lang/Object") || (!loader && !strcmp(name, "[[I"));
        if (is_watched(name) || is_primitive || is_sample) names[found++] = name;
    }
    say("%s %s", chars(title), sorted(names, found));
}

NATIVE(void, search, jstring boot_jar, jstring system_jar) {
    JNI(FindClass, "[[I");
    DO(AddToBootstrapClassLoaderSearch, chars(boot_jar));
    DO(AddToSystemClassLoaderSearch, chars(system_jar));
}
