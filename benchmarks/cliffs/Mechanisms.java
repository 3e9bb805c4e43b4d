// Exceptions, copies of flat arrays, and linking.
import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.util.*;
import java.util.function.IntSupplier;

public final class Mechanisms {
    private value record Point(int x, int y) {}

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    private static final Point[] POINTS = new Point[1000], FEW = {new Point(1, 2), new Point(3, 4), new Point(5, 6)};
    private static final Object[] OBJECTS = new Object[POINTS.length];
    private static final Point[][] KEPT = new Point[64][];
    private static final String[] WORDS = {"12", "x", "345", null};
    private static final List<byte[]> CHAIN = new ArrayList<>();

    static {
        Arrays.setAll(POINTS, i -> new Point(i, -i));
        Arrays.setAll(OBJECTS, i -> new Point(i, -i));
        ClassDesc last = ClassDesc.of("java.util.function.IntSupplier");
        for (int i = 0; i < 300; i++) {
            ClassDesc above = last;
            int level = i;
            CHAIN.add(ClassFile.of().build(last = ClassDesc.of("I" + i), c -> c.withFlags(0x601).withInterfaceSymbols(above)
                    .withMethodBody("getAsInt", MethodTypeDesc.of(ConstantDescs.CD_int), 1, b -> b.loadConstant(level).ireturn())));
        }
        ClassDesc lowest = last;
        CHAIN.add(ClassFile.of().build(ClassDesc.of("Leaf"), c -> c.withFlags(1).withInterfaceSymbols(lowest).withMethodBody("<init>",
                ConstantDescs.MTD_void, 1, b -> b.aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_())));
    }

    private static int failAt(int depth) {
        if (depth == 0) throw new IllegalStateException("at the bottom");
        return failAt(depth - 1) + 1;
    }

    public static long throwThroughFrames() {
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            try {
                sum += failAt(i % 20);
            } catch (IllegalStateException e) {
                sum += e.getMessage().length();
            }
        }
        return sum;
    }

    public static long throwFromLibrary() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            try {
                sum += Integer.parseInt(WORDS[i % 4]);
            } catch (NumberFormatException e) {
                sum++;
            }
        }
        return sum;
    }

    public static long throwFromChecks() {
        long sum = 0;
        for (int i = 0; i < 10_000; i++) {
            try {
                sum += WORDS[i % 5].length();
            } catch (NullPointerException | ArrayIndexOutOfBoundsException e) {
                sum++;
            }
        }
        return sum;
    }

    public static long flatToPointers() {
        for (int i = 0; i < 50; i++) System.arraycopy(POINTS, 0, OBJECTS, 0, POINTS.length);
        return ((Point) OBJECTS[7]).x();
    }

    public static long pointersToFlat() {
        for (int i = 0; i < 50; i++) System.arraycopy(OBJECTS, 0, POINTS, 0, POINTS.length);
        return POINTS[7].x();
    }

    public static long cloneSmallFlat() {
        for (int i = 0; i < 10_000; i++) KEPT[i % 64] = i % 2 == 0 ? FEW.clone() : Arrays.copyOf(FEW, 4);
        return KEPT[5][1].y();
    }

    public static long deepInterfaceChain() throws Exception {
        Loader loader = new Loader();
        Class<?> last = null;
        for (byte[] bytes : CHAIN) last = loader.define(bytes);
        return ((IntSupplier) last.getConstructor().newInstance()).getAsInt();
    }
}
