// flags: --enable-preview --enable-native-access=ALL-UNNAMED
// JNI compares values as == does, makes no weak reference to one, and allocates only what can be instantiated.
import java.nio.file.*;
import java.util.concurrent.Callable;

public class NativeReferences {
    static final String SOURCE = """
        #include <jni.h>
        #define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_NativeReferences_##name(JNIEnv *e, jclass c, __VA_ARGS__)
        NATIVE(jboolean, same, jobject a, jobject b) { return (*e)->IsSameObject(e, a, b); }
        NATIVE(jboolean, sameAsGlobal, jobject a, jobject b) { return (*e)->IsSameObject(e, (*e)->NewGlobalRef(e, a), b); }
        NATIVE(jobject, weakly, jobject a) { return (*e)->NewWeakGlobalRef(e, a); }
        NATIVE(jobject, allocate, jclass wanted) { return (*e)->AllocObject(e, wanted); }
        """;

    value record Point(int x, Object label) {}

    static native boolean same(Object a, Object b);
    static native boolean sameAsGlobal(Object a, Object b);
    static native Object weakly(Object a);
    static native Object allocate(Class<?> wanted);

    static void show(String title, Callable<Object> action) {
        try {
            System.out.println(title + ": " + action.call());
        } catch (Exception e) {
            System.out.println(title + ": " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        String include = System.getProperty("java.home") + "/include";
        Files.writeString(Path.of("values.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", "-I" + include, "-I" + include + "/linux", "-o", "libvalues.so", "values.c").inheritIO().start().waitFor();
        System.load(Path.of("libvalues.so").toAbsolutePath().toString());
        Object[] objects = {null, new Point(1, 1000), new Point(1, 1000), new Point(2, 1000), new Point(1, "a"), "a", new String("a"), 1000, 1000, 1000L};
        for (Object a : objects) {
            for (Object b : objects) System.out.print(same(a, b) != sameAsGlobal(a, b) ? '?' : same(a, b) ? '=' : '.');
            System.out.println();
        }
        for (Object a : new Object[] {null, "text", new Point(1, null), 1000}) show("weak " + a, () -> weakly(a));
        for (Class<?> wanted : new Class<?>[] {Class.class, Number.class, Runnable.class, int[].class, int.class, Object.class, Point.class}) {
            show("allocate " + wanted, () -> allocate(wanted).getClass());
        }
    }
}
