// What the agents of this group share. Each defines `load`, and the native methods of its program.
// Memory from JVMTI and from `text` is seldom freed: the programs are short.
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern JavaVM *vm;
// The macros use the nearest variable of this name, so a local one picks another environment.
extern jvmtiEnv *ti;
extern jvmtiEventCallbacks callbacks;

void load(const char *options);

// A call that must succeed.
#define DO(function, ...) must_succeed((*ti)->function(ti, ##__VA_ARGS__), #function, __FILE__, __LINE__)
// A call that is printed with its outcome.
#define TRY(function, ...) say("%s(%s): %s", #function, #__VA_ARGS__, error_name((*ti)->function(ti, ##__VA_ARGS__)))
// The name of a call's outcome, as a Java string.
#define OUTCOME(function, ...) string(error_name((*ti)->function(ti, ##__VA_ARGS__)))
// Prints a condition with its truth.
#define FACT(condition) say("%s: %s", #condition, truth(condition))
#define JNI(function, ...) (*jni())->function(jni(), __VA_ARGS__)
#define NEED(...) DO(AddCapabilities, &(jvmtiCapabilities) {__VA_ARGS__})
#define LISTEN(event) (callbacks.event = on_##event, DO(SetEventCallbacks, &callbacks, sizeof callbacks))
#define ENABLE(event, thread) DO(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_##event, thread)
#define DISABLE(event, thread) DO(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_##event, thread)
// The parameters that most callbacks start with.
#define IN_THREAD jvmtiEnv *ti, JNIEnv *env, jthread thread
#define COUNT(array) ((int) (sizeof(array) / sizeof *(array)))

#define SYMBOL_(holder, name) Java_##holder##_##name
#define SYMBOL(holder, name) SYMBOL_(holder, name)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL SYMBOL(PROGRAM, name)(JNIEnv *env, jclass program, ##__VA_ARGS__)

void must_succeed(jvmtiError error, const char *function, const char *file, int line);
JNIEnv *jni(void);
jvmtiEnv *new_environment(void);
jvmtiExtensionFunction extension_function(const char *name);
jint extension_event(const char *name);

void say(const char *format, ...);
char *text(const char *format, ...);
// Adds an item to a list that starts as "".
void append(const char **list, const char *item);
const char *sorted(const char **items, int count);
jstring string(const char *text);
const char *chars(jstring string);

const char *truth(int condition);
const char *error_name(jvmtiError error);
const char *state_name(jint state);
const char *class_name(jclass class);
const char *method_name(jmethodID method);
const char *thread_name(jthread thread);
const char *place(jmethodID method, jlocation location);
// These two run Java code.
const char *shown(jobject object);
const char *shown_value(char type, jvalue value);

// Whether it belongs to the test itself: not to the JDK, to `Agent` or to a lambda's class.
int is_own_class(jclass class);
int is_own_method(jmethodID method);
const char *own_frames(const jvmtiFrameInfo *frames, int count);
jmethodID method_named(jclass class, const char *name);
jfieldID field_named(jclass class, const char *name);
// Where a line of a method starts. The first line with code is 0.
jlocation line_start(jmethodID method, int line);
// Waits up to 20 seconds for a variable to leave zero.
int becomes_set(volatile int *flag);
