// modes: default
// flags: --enable-native-access=ALL-UNNAMED -Xmx64m
// Deleted local references are used again wherever they lie, but only within their frame, and global ones have no limit.
import java.lang.ref.WeakReference;
import java.nio.file.*;

public class ManyNativeReferences {
    static final String SOURCE = """
        #include <jni.h>
        #include <stdlib.h>
        #define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_ManyNativeReferences_##name(JNIEnv *e, jclass self, ##__VA_ARGS__)
        #define J(name, ...) (*e)->name(e, __VA_ARGS__)
        #define CALL(type, name, descriptor) J(CallStatic##type##Method, self, J(GetStaticMethodID, self, name, descriptor))

        NATIVE(jlong, growthFromWalking, jobject start, jint steps) {
            jfieldID next = J(GetFieldID, self, "next", "LManyNativeReferences;");
            jlong before = CALL(Long, "resident", "()J");
            jobject node = J(NewLocalRef, start);
            while (steps--) {
                jobject after = J(GetObjectField, node, next);
                J(DeleteLocalRef, node);
                node = after;
            }
            return J(IsSameObject, node, start) ? CALL(Long, "resident", "()J") - before : 1L << 40;
        }

        NATIVE(jboolean, framesStayApart, jobject kept) {
            jobject first = J(NewLocalRef, kept), second = J(NewLocalRef, kept), third = J(NewLocalRef, kept);
            J(DeleteLocalRef, first);
            J(PushLocalFrame, 4);
            J(DeleteLocalRef, third);
            CALL(Object, "watched", "()Ljava/lang/Object;");
            J(PopLocalFrame, NULL);
            return CALL(Boolean, "isWatchedGone", "()Z") && J(IsSameObject, second, kept);
        }

        NATIVE(jint, globals, jobjectArray objects, jint count, jboolean weak) {
            jobject *all = malloc(count * sizeof *all), pair[] = {J(GetObjectArrayElement, objects, 0), J(GetObjectArrayElement, objects, 1)};
            jint same = 0;
            for (jint i = 0; i < count; i++) all[i] = weak ? J(NewWeakGlobalRef, pair[i % 2]) : J(NewGlobalRef, pair[i % 2]);
            CALL(Boolean, "isWatchedGone", "()Z");
            for (jint i = 0; i < count; i += 999) same += J(IsSameObject, all[i], pair[i % 2]);
            for (jint i = count - 1000; i < count; i++) weak ? J(DeleteWeakGlobalRef, all[i]) : J(DeleteGlobalRef, all[i]);
            free(all);
            return same;
        }
        """;

    static native long growthFromWalking(ManyNativeReferences start, int steps);
    static native boolean framesStayApart(Object kept);
    static native int globals(Object[] pair, int count, boolean weak);

    ManyNativeReferences next;
    static WeakReference<Object> watch;

    static Object watched() {
        Object object = new Object();
        watch = new WeakReference<>(object);
        return object;
    }

    static boolean isWatchedGone() {
        System.gc();
        return watch.refersTo(null);
    }

    static long resident() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("jni");
        Path source = Files.writeString(folder.resolve("test.c"), SOURCE), library = folder.resolve("libtest.so");
        String headers = "-I" + System.getProperty("java.home") + "/include";
        new ProcessBuilder("cc", "-shared", "-fPIC", headers, headers + "/linux", "-o", library.toString(), source.toString()).inheritIO().start().waitFor();
        System.load(library.toString());
        for (Path path : new Path[] {source, library, folder}) Files.delete(path);

        ManyNativeReferences ring = new ManyNativeReferences();
        (ring.next = new ManyNativeReferences()).next = ring;
        resident();
        System.out.println("walking a list takes no memory: " + (growthFromWalking(ring, 4_000_000) < 12 << 20));
        System.out.println("a popped frame keeps nothing: " + framesStayApart(ring));
        for (boolean weak : new boolean[] {false, true}) {
            System.out.println(globals(new Object[] {new Object(), new Object()}, 6_500_000, weak) + (weak ? " weak" : " strong") + " samples are right");
        }
    }
}
