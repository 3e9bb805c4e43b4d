// flags: --enable-native-access=ALL-UNNAMED
// Native methods and JNI functions, from a C library that this program builds with the system's compiler.
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

public class NativeInterface {
    static final String SOURCE = """
        #include <jni.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <string.h>
        #define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_NativeInterface_##name(JNIEnv *e, jobject self, ##__VA_ARGS__)
        #define J(name, ...) (*e)->name(e, __VA_ARGS__)
        #define MIX "(ZBCSIJFDLjava/lang/String;DDDDDDDFIJ)Ljava/lang/String;"

        static JavaVM *vm;
        static jobject kept;
        static jweak weak;
        static jint twice(JNIEnv *e, jclass c, jint x) { return 2 * x; }

        JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loaded, void *reserved) {
            JNIEnv *e;
            JNINativeMethod method = {"registered", "(I)I", twice};
            vm = loaded;
            (*vm)->GetEnv(vm, (void **) &e, JNI_VERSION_1_8);
            J(RegisterNatives, J(FindClass, "NativeInterface"), &method, 1);
            return JNI_VERSION_1_8;
        }

        NATIVE(jstring, forward, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jstring t,
               jdouble d1, jdouble d2, jdouble d3, jdouble d4, jdouble d5, jdouble d6, jdouble d7, jfloat f2, jint i2, jlong j2) {
            jmethodID mix = J(GetStaticMethodID, self, "mix", MIX);
            return J(CallStaticObjectMethod, self, mix, z, b, c, s, i, j, f, d, t, d1, d2, d3, d4, d5, d6, d7, f2, i2, j2);
        }
        NATIVE(jbyte, narrow__I, jint x) { return (jbyte) x; }
        NATIVE(jfloat, narrow__D, jdouble x) { return (jfloat) x; }

        NATIVE(jdouble, calls, jobject target) {
            jclass base = J(GetSuperclass, J(GetObjectClass, target));
            jmethodID scale = J(GetMethodID, base, "scale", "(F)F");
            jvalue argument = {.f = 3};
            jobject fresh = J(NewObject, base, J(GetMethodID, base, "<init>", "(J)V"), (jlong) 1000);
            return J(CallFloatMethodA, target, scale, &argument) + J(CallNonvirtualFloatMethod, target, base, scale, 0.5f)
                + J(GetLongField, fresh, J(GetFieldID, base, "size", "J"));
        }

        NATIVE(void, fields, jobject target) {
            jclass c = J(GetObjectClass, target);
            jfieldID small = J(GetFieldID, c, "small", "B"), ratio = J(GetStaticFieldID, c, "ratio", "F");
            J(SetByteField, target, small, J(GetByteField, target, small) - 2);
            J(SetStaticFloatField, c, ratio, J(GetStaticFloatField, c, ratio) * 2);
            J(SetObjectField, target, J(GetFieldID, c, "label", "Ljava/lang/String;"), J(NewStringUTF, "caf\\xc3\\xa9"));
        }

        NATIVE(jstring, strings, jstring text) {
            char buffer[100], region[20];
            const char *utf = J(GetStringUTFChars, text, NULL);
            const jchar *chars = J(GetStringCritical, text, NULL);
            jchar last = chars[3];
            J(ReleaseStringCritical, text, chars);
            J(GetStringUTFRegion, text, 1, 2, region);
            sprintf(buffer, "%d %d %zu %x %zu", J(GetStringLength, text), J(GetStringUTFLength, text), strlen(utf), last, strlen(region));
            J(ReleaseStringUTFChars, text, utf);
            return J(NewStringUTF, buffer);
        }

        NATIVE(void, arrays, jintArray array) {
            jint nine = 9, *elements = J(GetIntArrayElements, array, NULL);
            elements[0] = 7;
            J(ReleaseIntArrayElements, array, elements, 0);
            elements = J(GetPrimitiveArrayCritical, array, NULL);
            elements[1] += elements[0];
            J(ReleasePrimitiveArrayCritical, array, elements, 0);
            J(SetIntArrayRegion, array, 2, 1, &nine);
            J(SetIntArrayRegion, array, 2, 2, &nine);
        }

        NATIVE(jobjectArray, manyReferences, jint count) {
            J(PushLocalFrame, 4);
            jobjectArray array = J(NewObjectArray, 2, J(FindClass, "[B"), NULL);
            for (int i = 0; i < count; i++) {
                jobject item = J(NewByteArray, i % 1000);
                J(SetObjectArrayElement, array, i % 2, item);
                J(DeleteLocalRef, item);
            }
            return J(PopLocalFrame, array);
        }

        NATIVE(jint, keep, jobject strong, jobject loose) {
            kept = J(NewGlobalRef, strong);
            weak = J(NewWeakGlobalRef, loose);
            return 100 * J(GetObjectRefType, strong) + 10 * J(GetObjectRefType, kept) + J(GetObjectRefType, weak);
        }
        NATIVE(jobject, kept) { return J(IsSameObject, weak, NULL) ? kept : NULL; }

        NATIVE(void, replaceException) {
            J(GetMethodID, self, "absent", "()V");
            jthrowable first = (*e)->ExceptionOccurred(e);
            (*e)->ExceptionClear(e);
            if (J(IsInstanceOf, first, J(FindClass, "java/lang/NoSuchMethodError")) && !(*e)->ExceptionCheck(e))
                J(ThrowNew, J(FindClass, "java/lang/IllegalStateException"), "from C");
        }

        NATIVE(jobject, reflect, jobject member, jboolean field) {
            return field ? J(ToReflectedField, self, J(FromReflectedField, member), JNI_TRUE)
                         : J(ToReflectedMethod, self, J(FromReflectedMethod, member), JNI_TRUE);
        }

        NATIVE(jobject, tail, jobject buffer) {
            return J(NewDirectByteBuffer, (char *) J(GetDirectBufferAddress, buffer) + 1, J(GetDirectBufferCapacity, buffer) - 1);
        }

        static void *attached(void *task) {
            JNIEnv *e;
            JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "from C", NULL};
            (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &e, &arguments);
            J(MonitorEnter, task);
            J(CallVoidMethod, task, J(GetMethodID, J(FindClass, "java/lang/Runnable"), "run", "()V"));
            J(MonitorExit, task);
            J(DeleteGlobalRef, task);
            (*vm)->DetachCurrentThread(vm);
            return NULL;
        }
        NATIVE(void, onNativeThread, jobject task) {
            pthread_t thread;
            pthread_create(&thread, NULL, attached, J(NewGlobalRef, task));
            pthread_join(thread, NULL);
        }
        """;

    static class Base {
        static float ratio = 1.25f;
        long size;
        byte small = 1;
        String label;

        Base(long size) { this.size = size; }
        float scale(float x) { return x * 10; }
    }

    static class Derived extends Base {
        Derived() { super(0); }
        @Override float scale(float x) { return x * 100; }
    }

    static native String forward(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t,
            double d1, double d2, double d3, double d4, double d5, double d6, double d7, float f2, int i2, long j2);
    static native int registered(int x);
    static native byte narrow(int x);
    static native float narrow(double x);
    static native double calls(Base target);
    static native void fields(Base target);
    static native String strings(String text);
    static native void arrays(int[] array);
    static native byte[][] manyReferences(int count);
    static native int keep(Object strong, Object loose);
    static native Object kept();
    static native void replaceException();
    static native Object reflect(Object member, boolean field);
    static native ByteBuffer tail(ByteBuffer buffer);
    static native void onNativeThread(Runnable task);
    static native void missing(int[] x, String y);

    static String mix(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t,
            double d1, double d2, double d3, double d4, double d5, double d6, double d7, float f2, int i2, long j2) {
        return Arrays.asList(z, b, (int) c, s, i, j, f, d, t, d1, d2, d3, d4, d5, d6, d7, f2, i2, j2).toString();
    }

    @SuppressWarnings("restricted")
    static void buildAndLoad() throws Exception {
        Path folder = Files.createTempDirectory("jni");
        Path source = Files.writeString(folder.resolve("test.c"), SOURCE), library = folder.resolve("libtest.so");
        String headers = "-I" + System.getProperty("java.home") + "/include";
        new ProcessBuilder("cc", "-shared", "-fPIC", "-pthread", headers, headers + "/linux", "-o", library.toString(), source.toString())
                .inheritIO().start().waitFor();
        System.load(library.toString());
        for (Path path : new Path[] {source, library, folder}) Files.delete(path);
    }

    static void failing(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException | LinkageError e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        buildAndLoad();
        System.out.println(forward(true, (byte) -2, '\uffff', (short) -4, 5, 1L << 40, 7.5f, 8.5, "nine", 1, 2, 3, 4, 5, 6, 7, -0.25f, -18, -19));
        System.out.println(registered(21) + " " + narrow(0x1ff) + " " + narrow(0.1) + " " + calls(new Derived()));
        Base base = new Derived();
        fields(base);
        System.out.println(base.small + " " + Base.ratio + " " + base.label.equals("caf\u00e9") + " " + strings("a\0\u00e9\u20ac"));
        int[] numbers = {1, 2, 3};
        failing(() -> arrays(numbers));
        System.out.println(Arrays.toString(numbers) + " " + manyReferences(500_000)[1].length);
        System.out.println(keep(new StringBuilder("kept"), new Object()));
        System.gc();
        System.out.println(kept());
        failing(NativeInterface::replaceException);
        failing(() -> missing(null, null));
        Field field = NativeInterface.class.getDeclaredField("SOURCE");
        Method method = NativeInterface.class.getDeclaredMethod("kept");
        System.out.println(reflect(field, true).equals(field) + " " + reflect(method, false).equals(method));
        ByteBuffer whole = ByteBuffer.allocateDirect(4).put(1, (byte) 42), tail = tail(whole);
        System.out.println(tail.get(0) + " " + tail.capacity() + " " + whole.capacity());
        Thread[] seen = new Thread[1];
        onNativeThread(() -> seen[0] = Thread.currentThread());
        System.out.println(seen[0].getName() + " " + seen[0].isDaemon() + " " + seen[0].getState());
    }
}
