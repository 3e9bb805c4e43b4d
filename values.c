#include <jni.h>
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_NativeReferences_##name(JNIEnv *e, jclass c, __VA_ARGS__)
NATIVE(jboolean, same, jobject a, jobject b) { return (*e)->IsSameObject(e, a, b); }
NATIVE(jboolean, sameAsGlobal, jobject a, jobject b) { return (*e)->IsSameObject(e, (*e)->NewGlobalRef(e, a), b); }
NATIVE(jobject, weakly, jobject a) { return (*e)->NewWeakGlobalRef(e, a); }
NATIVE(jobject, allocate, jclass wanted) { return (*e)->AllocObject(e, wanted); }
