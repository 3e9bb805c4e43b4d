// flags: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED -Xbatch -XX:CompileThreshold=100
// Unsafe gets and puts every lane of a multifield in optimized code, in objects that escape and in those that do not,
// and the code is deoptimized while the lanes are live. A second VM does the same without vector support.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.constant.ClassDesc;
import java.lang.invoke.*;
import java.util.List;
import jdk.internal.misc.Unsafe;

public class MultiFields {
    static final Unsafe U = Unsafe.getUnsafe();
    static final int BYTES = 5, INTS = 8, DOUBLES = 3;
    static final Class<?> HOLDER = define();
    static final long BYTE = offset("bytes"), INT = offset("ints"), DOUBLE = offset("doubles"), PLAIN = offset("plain");
    static final MethodHandle NEW, FIRST_INT;
    static Object escaped;

    static {
        try {
            NEW = MethodHandles.lookup().findConstructor(HOLDER, MethodType.methodType(void.class)).asType(MethodType.methodType(Object.class));
            FIRST_INT = MethodHandles.lookup().findGetter(HOLDER, "ints", int.class).asType(MethodType.methodType(int.class, Object.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long offset(String field) { return U.objectFieldOffset(HOLDER, field); }

    /** The JDK does not ship the annotation, so javac cannot make this class. */
    static Class<?> define() {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Holder"), holder -> {
            multiField(holder, "bytes", CD_byte, BYTES);
            holder.withField("plain", CD_int, 0);
            multiField(holder, "ints", CD_int, INTS);
            multiField(holder, "doubles", CD_double, DOUBLES);
            holder.withMethodBody(INIT_NAME, MTD_void, 0, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
        });
        try {
            return MethodHandles.lookup().defineClass(bytes);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    static void multiField(ClassBuilder holder, String name, ClassDesc type, int lanes) {
        var annotation = Annotation.of(ClassDesc.of("jdk.internal.vm.annotation.MultiField"), AnnotationElement.ofInt("value", lanes));
        holder.withField(name, type, field -> field.with(RuntimeVisibleAnnotationsAttribute.of(annotation)));
    }

    static void fill(Object o, int n) {
        U.putInt(o, PLAIN, ~n);
        U.putByte(o, BYTE, (byte) n); U.putByte(o, BYTE + 1, (byte) (n + 1)); U.putByte(o, BYTE + 2, (byte) (n + 2));
        U.putByte(o, BYTE + 3, (byte) (n + 3)); U.putByte(o, BYTE + 4, (byte) (n + 4));
        U.putInt(o, INT, n); U.putInt(o, INT + 4, 2 * n); U.putInt(o, INT + 8, 3 * n); U.putInt(o, INT + 12, 4 * n);
        U.putInt(o, INT + 16, 5 * n); U.putInt(o, INT + 20, 6 * n); U.putInt(o, INT + 24, 7 * n); U.putInt(o, INT + 28, 8 * n);
        U.putDouble(o, DOUBLE, n); U.putDouble(o, DOUBLE + 8, n + 0.5); U.putDouble(o, DOUBLE + 16, n + 1);
    }

    static void verify(Object o, int n) throws Throwable {
        boolean isRight = U.getInt(o, PLAIN) == ~n && (int) FIRST_INT.invokeExact(o) == n;
        for (int lane = 0; lane < BYTES; lane++) isRight &= U.getByte(o, BYTE + lane) == (byte) (n + lane);
        for (int lane = 0; lane < INTS; lane++) isRight &= U.getInt(o, INT + 4 * lane) == n * (lane + 1);
        for (int lane = 0; lane < DOUBLES; lane++) isRight &= U.getDouble(o, DOUBLE + 8 * lane) == n + lane / 2.0;
        if (!isRight) throw new AssertionError("wrong lanes for " + n);
    }

    /** The branch has never been taken when this is compiled, so taking it rebuilds the object. */
    static double local(int n, boolean surprise) throws Throwable {
        Object o = (Object) NEW.invokeExact();
        fill(o, n);
        if (surprise) verify(o, n);
        return U.getByte(o, BYTE + 4) + U.getInt(o, INT + 28) + U.getDouble(o, DOUBLE + 8);
    }

    static void shared(Object o, int n) throws Throwable {
        fill(o, n);
        verify(o, n);
        // A store to a lane that varies may hit the one that bytecode sees.
        int lane = n % INTS;
        U.putInt(o, INT + 4 * lane, -1);
        if ((int) FIRST_INT.invokeExact(o) != (lane == 0 ? -1 : n) || U.getInt(o, INT + 4) != (lane == 1 ? -1 : 2 * n)) throw new AssertionError(n);
    }

    public static void main(String[] args) throws Throwable {
        escaped = (Object) NEW.invokeExact();
        for (int n = 0; n < 5000; n++) {
            if (local(n, n == 4000) != (byte) (n + 4) + 9 * n + 0.5) throw new AssertionError("wrong sum for " + n);
            shared(escaped, n);
        }
        fill(escaped, 77);
        System.gc();
        verify(escaped, 77);
        System.out.println((args.length == 0 ? "with" : "without") + " vector support: every lane is right");
        if (args.length == 0) {
            var command = List.of(System.getProperty("java.home") + "/bin/java", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "-Xbatch",
                    "-XX:CompileThreshold=100", "-XX:-EnableVectorSupport", "-cp", System.getProperty("java.class.path"), "MultiFields", "again");
            System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
        }
    }
}
