// modes: default
// flags: -Xmx128m -Xmn4m -XX:+UseSerialGC
// Each round leaves a few large arrays and classes behind, with gaps too short for the next round's. Free memory is free
// wherever it lies, so no round fails.
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.util.*;

public class ScatteredLargeArrays extends ClassLoader {
    static final int MB = 1 << 20;
    static final byte[] EMPTY_CLASS = ClassFile.of().build(ClassDesc.of("Empty"), c -> {});
    static final List<Object[]> kept = new ArrayList<>();
    static final List<Class<?>> classes = new ArrayList<>();

    static void round(int length, int bytes) {
        List<Object[]> all = new ArrayList<>();
        for (int i = 0; i < bytes / 8 / length; i++) {
            Object[] array = new Object[length];
            array[0] = array[length - 1] = "array " + array.hashCode();
            all.add(array);
            all.add(new Object[length]);
            if (i % 64 == 0) classes.add(new ScatteredLargeArrays().defineClass(null, EMPTY_CLASS, 0, EMPTY_CLASS.length));
        }
        System.gc();
        for (int i = 0; i < all.size(); i += 8) kept.add(all.get(i));
    }

    public static void main(String[] args) {
        int bytes = 54 * MB;
        for (int length = 2100; length < 2 * MB; length *= 8, bytes -= bytes / 8) round(length, 2 * bytes);
        byte[] last = new byte[60 * MB];
        long intact = kept.stream().filter(array -> array[0].equals("array " + array.hashCode()) && array[0] == array[array.length - 1]).count();
        System.out.println(intact + " of " + kept.size() + " intact beside " + last.length / MB + " MB and " + classes.size() + " classes");
    }
}
