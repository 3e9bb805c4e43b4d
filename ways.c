#include <jni.h>
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_EveryWayToFlatStorage_##name(JNIEnv *e, jclass c, __VA_ARGS__)
NATIVE(jobject, getField, jobject o, jobject f) { return (*e)->GetObjectField(e, o, (*e)->FromReflectedField(e, f)); }
NATIVE(void, setField, jobject o, jobject f, jobject v) { (*e)->SetObjectField(e, o, (*e)->FromReflectedField(e, f), v); }
NATIVE(jobject, getElement, jobjectArray a, jint i) { return (*e)->GetObjectArrayElement(e, a, i); }
NATIVE(void, setElement, jobjectArray a, jint i, jobject v) { (*e)->SetObjectArrayElement(e, a, i, v); }
