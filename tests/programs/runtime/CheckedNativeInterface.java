// -Xcheck:jni lets right code run, warns about calls at the wrong time, and ends the VM before a mistake corrupts it.
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

public class CheckedNativeInterface {
    static final String SOURCE = """
        #include <jni.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <string.h>
        #include <sys/resource.h>
        #define J(name, ...) (*e)->name(e, __VA_ARGS__)
        #define CASE(name) if (!strcmp(mistake, name))

        static void *borrow(void *e) { (*(JNIEnv *) e)->FindClass(e, "java/lang/String"); return NULL; }

        static void behave(JNIEnv *e, jclass c, jobject it, jintArray ints, jmethodID half, jmethodID twice, jfieldID count) {
            jvalue argument = {.d = 5};
            double sum = J(CallDoubleMethod, it, half, 3.0);
            (*e)->ExceptionCheck(e);
            sum += J(CallNonvirtualDoubleMethodA, it, c, half, &argument);
            (*e)->ExceptionCheck(e);
            J(SetIntField, it, count, J(GetIntField, it, count) + 1);
            jfieldID ratio = J(GetStaticFieldID, c, "ratio", "F");
            J(SetStaticFloatField, c, ratio, J(GetStaticFloatField, c, ratio) * 3);
            jint *elements = J(GetIntArrayElements, ints, NULL);
            elements[2] = 9;
            J(ReleaseIntArrayElements, ints, elements, JNI_COMMIT);
            elements[0] = 9;
            J(ReleaseIntArrayElements, ints, elements, JNI_ABORT);
            elements = J(GetPrimitiveArrayCritical, ints, NULL);
            elements[1] = (jint) sum;
            J(ReleasePrimitiveArrayCritical, ints, elements, 0);
            J(PushLocalFrame, 4);
            jobject made = J(PopLocalFrame, J(NewObject, c, J(GetMethodID, c, "<init>", "()V")));
            jobject global = J(NewGlobalRef, made), weak = J(NewWeakGlobalRef, made);
            J(DeleteLocalRef, made);
            jint doubled = J(CallStaticIntMethod, c, twice, weak, J(GetIntField, it, count));
            if (!(*e)->ExceptionCheck(e)) J(SetIntField, it, count, doubled);
            J(DeleteWeakGlobalRef, weak);
            J(DeleteGlobalRef, global);
        }

        JNIEXPORT void JNICALL Java_CheckedNativeInterface_make(JNIEnv *e, jclass c, jstring name, jobject it, jintArray ints) {
            struct rlimit no_core = {0, 0};
            setrlimit(RLIMIT_CORE, &no_core);
            char mistake[40];
            const char *text = J(GetStringUTFChars, name, NULL);
            strcpy(mistake, text);
            J(ReleaseStringUTFChars, name, text);
            jmethodID half = J(GetMethodID, c, "half", "(D)D"), twice = J(GetStaticMethodID, c, "twice", "(Ljava/lang/Object;I)I");
            jfieldID count = J(GetFieldID, c, "count", "I");
            CASE("none") behave(e, c, it, ints, half, twice, count);
            CASE("pending-exception") { J(FindClass, "Missing"); J(GetObjectClass, it); (*e)->ExceptionClear(e); }
            CASE("unchecked-call") { J(CallDoubleMethod, it, half, 1.0); J(GetObjectClass, it); }
            CASE("null-object") J(GetIntField, NULL, count);
            CASE("no-class") J(GetSuperclass, it);
            CASE("no-string") J(GetStringLength, it);
            CASE("no-array") J(GetArrayLength, it);
            CASE("no-throwable") J(ThrowNew, c, "message");
            CASE("array-type") J(GetLongArrayElements, ints, NULL);
            CASE("field-type") J(GetLongField, it, count);
            CASE("field-kind") J(GetStaticIntField, c, count);
            CASE("receiver") J(CallDoubleMethod, name, half, 1.0);
            CASE("deleted-local") { jobject local = J(NewLocalRef, it); J(DeleteLocalRef, local); J(GetObjectClass, local); }
            CASE("deleted-global") { jobject global = J(NewGlobalRef, it); J(DeleteGlobalRef, global); J(DeleteGlobalRef, global); }
            CASE("local-as-global") J(DeleteGlobalRef, it);
            CASE("overrun") { jint *elements = J(GetIntArrayElements, ints, NULL); elements[3] = 1; J(ReleaseIntArrayElements, ints, elements, 0); }
            CASE("other-thread") { pthread_t thread; pthread_create(&thread, NULL, borrow, e); pthread_join(thread, NULL); }
        }
        """;
    static final String MISTAKES = """
        none pending-exception unchecked-call null-object no-class no-string no-array no-throwable array-type field-type
        field-kind receiver deleted-local deleted-global local-as-global overrun other-thread""";

    static float ratio = 0.5f;
    int count;
    double half(double x) { return x / 2; }
    static int twice(Object any, int x) { return any == null ? -1 : 2 * x; }
    static native void make(String mistake, CheckedNativeInterface it, int[] ints);

    static String outcome(String mistake) throws Exception {
        Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-Xcheck:jni", "--enable-native-access=ALL-UNNAMED",
                "-cp", System.getProperty("java.class.path"), "CheckedNativeInterface", mistake).redirectErrorStream(true).start();
        var lines = child.inputReader().lines().filter(line -> line.matches("(WARNING|FATAL ERROR) in native method.*|done.*"));
        return mistake + ": " + lines.map(line -> line.replaceAll(" in native.*", "")).toList() + (child.waitFor() == 0 ? "" : ", failed");
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.load(Path.of("libchecked.so").toAbsolutePath().toString());
            var it = new CheckedNativeInterface();
            int[] ints = {1, 2, 3};
            make(args[0], it, ints);
            System.out.println("done ".concat(List.of(it.count, ratio, Arrays.toString(ints)).toString()));
            return;
        }
        String include = System.getProperty("java.home") + "/include";
        Files.writeString(Path.of("checked.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", "-I" + include, "-I" + include + "/linux", "-o", "libchecked.so", "checked.c").inheritIO().start().waitFor();
        var outcomes = new ArrayList<Future<String>>();
        try (var pool = Executors.newFixedThreadPool(2)) {
            for (String mistake : MISTAKES.split("\\s+")) outcomes.add(pool.submit(() -> outcome(mistake)));
        }
        for (var outcome : outcomes) System.out.println(outcome.get());
    }
}
