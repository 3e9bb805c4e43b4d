// flags: --enable-preview --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

/** What is written in one way is read in every other, cold and hot. HotSpot keeps pointers in all of these places. */
@SuppressWarnings({"removal", "unchecked"})
public class EveryWayToFlatStorage {
    value record Pair(long a, long b) implements Serializable {}

    value record Span(long from, long to, long step) implements Serializable {}

    value record Entry(String key, long count) implements Serializable {}

    static class Base implements Serializable {
        volatile Long number;
        volatile Pair pair;
    }

    static class Holder extends Base {
        volatile Span span;
        volatile Entry entry;
        volatile Instant instant;
    }

    interface Getter { Object get() throws Throwable; }

    interface Setter { void set(Object value) throws Throwable; }

    record Way(String name, Getter getter, Setter setter) {}

    static final jdk.internal.misc.Unsafe INNER = jdk.internal.misc.Unsafe.getUnsafe();
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    static sun.misc.Unsafe outer;

    static final String SOURCE = """
        #include <jni.h>
        #define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_EveryWayToFlatStorage_##name(JNIEnv *e, jclass c, __VA_ARGS__)
        NATIVE(jobject, getField, jobject o, jobject f) { return (*e)->GetObjectField(e, o, (*e)->FromReflectedField(e, f)); }
        NATIVE(void, setField, jobject o, jobject f, jobject v) { (*e)->SetObjectField(e, o, (*e)->FromReflectedField(e, f), v); }
        NATIVE(jobject, getElement, jobjectArray a, jint i) { return (*e)->GetObjectArrayElement(e, a, i); }
        NATIVE(void, setElement, jobjectArray a, jint i, jobject v) { (*e)->SetObjectArrayElement(e, a, i, v); }
        """;

    static native Object getField(Object holder, Field field);
    static native void setField(Object holder, Field field, Object value);
    static native Object getElement(Object[] array, int index);
    static native void setElement(Object[] array, int index, Object value);

    static void require(boolean holds) {
        if (!holds) throw new AssertionError();
    }

    static List<Way> byOffset(Object base, long at) {
        return List.of(
            new Way("sun.misc", () -> outer.getObject(base, at), v -> outer.putObject(base, at, v)),
            new Way("volatile", () -> outer.getObjectVolatile(base, at), v -> outer.putObjectVolatile(base, at, v)),
            new Way("swap", () -> INNER.getReferenceAcquire(base, at), v -> require(outer.compareAndSwapObject(base, at, outer.getObject(base, at), v))),
            new Way("getAndSet", () -> INNER.getReferenceOpaque(base, at), v -> require(INNER.getReference(base, at) == outer.getAndSetObject(base, at, v))),
            new Way("exchange", () -> INNER.compareAndExchangeReference(base, at, "never", null), v -> INNER.putReferenceRelease(base, at, v)));
    }

    static List<Way> toField(Holder holder, Field field) throws Exception {
        var updater = AtomicReferenceFieldUpdater.newUpdater((Class<Object>) field.getDeclaringClass(), (Class<Object>) field.getType(), field.getName());
        var lookup = MethodHandles.lookup();
        VarHandle handle = lookup.unreflectVarHandle(field);
        MethodHandle getter = lookup.unreflectGetter(field), setter = lookup.unreflectSetter(field);
        var ways = new ArrayList<>(byOffset(holder, outer.objectFieldOffset(field)));
        ways.add(new Way("reflection", () -> field.get(holder), v -> field.set(holder, v)));
        ways.add(new Way("method handle", () -> getter.invoke(holder), v -> setter.invoke(holder, v)));
        ways.add(new Way("variable handle", () -> handle.get(holder), v -> handle.set(holder, v)));
        ways.add(new Way("updater", () -> updater.get(holder), v -> updater.updateAndGet(holder, old -> v)));
        ways.add(new Way("JNI", () -> getField(holder, field), v -> setField(holder, field, v)));
        return ways;
    }

    static List<Way> toElement(Object[] array) {
        var ways = new ArrayList<>(byOffset(array, sun.misc.Unsafe.ARRAY_OBJECT_BASE_OFFSET + 2L * sun.misc.Unsafe.ARRAY_OBJECT_INDEX_SCALE));
        ways.add(new Way("bytecode", () -> array[2], v -> array[2] = v));
        ways.add(new Way("reflection", () -> Array.get(array, 2), v -> Array.set(array, 2, v)));
        ways.add(new Way("variable handle", () -> ELEMENT.getVolatile(array, 2), v -> ELEMENT.getAndSet(array, 2, v)));
        ways.add(new Way("JNI", () -> getElement(array, 2), v -> setElement(array, 2, v)));
        return ways;
    }

    static void cross(List<Way> ways, Object first, Object second) throws Throwable {
        Object[] values = {first, null, second};
        int turn = 0;
        for (int round = 0; round < 60; round++) {
            for (Way writer : ways) {
                Object value = values[turn++ % 3];
                writer.setter.set(value);
                for (Way reader : ways) {
                    if (reader.getter.get() != value) throw new AssertionError(writer.name + ", then " + reader.name + ": " + value);
                }
            }
        }
        ways.getFirst().setter.set(first);
    }

    static <T> T serialized(T object) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Throwable {
        Field instance = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        outer = (sun.misc.Unsafe) instance.get(null);
        Path include = Path.of(System.getProperty("java.home"), "include"), library = Path.of("libways.so").toAbsolutePath();
        Path source = Files.writeString(Path.of("ways.c"), SOURCE);
        require(new ProcessBuilder("cc", "-shared", "-fPIC", "-I" + include, "-I" + include.resolve("linux"), "-o", "" + library, "" + source).inheritIO().start().waitFor() == 0);
        System.load(library.toString());

        Object[][] samples = {
            {"number", 1L << 40, -5_000L}, {"pair", new Pair(1, 2), new Pair(0, 0)}, {"span", new Span(1, 2, 3), new Span(4, 5, 6)},
            {"entry", new Entry("a", 1), new Entry(null, 0)}, {"instant", Instant.ofEpochSecond(9, 9), Instant.EPOCH},
        };
        Holder holder = new Holder();
        for (Object[] sample : samples) {
            String name = (String) sample[0];
            Field field = (name.equals("number") || name.equals("pair") ? Base.class : Holder.class).getDeclaredField(name);
            Object[] array = (Object[]) Array.newInstance(field.getType(), 4);
            cross(toField(holder, field), sample[1], sample[2]);
            cross(toElement(array), sample[1], sample[2]);
            System.gc();
            System.out.println(field.get(serialized(holder)) + " " + Arrays.toString(serialized(array)));
        }
    }
}
