// flags: --enable-preview
// Copies between flat arrays of one-word values and arrays of pointers keep nulls, runs and strangers in their places.
import java.util.*;

public class WordCopies {
    value record Point(int x, int y) {}
    value record Small(short x, int y) {}

    static <T> void check(String name, T[] flat, java.util.function.IntFunction<T> maker) {
        Random random = new Random(1);
        long hash = 0;
        for (int round = 0; round < 300; round++) {
            for (int i = 0; i < flat.length; i++) flat[i] = random.nextInt(5) == 0 ? null : maker.apply(random.nextInt(3) - 1);
            Object[] pointers = new Object[flat.length];
            Arrays.fill(pointers, "text");
            int from = random.nextInt(100), to = random.nextInt(100), count = random.nextInt(flat.length - 100);
            System.arraycopy(flat, from, pointers, to, count);
            if (!Arrays.equals(flat, from, from + count, pointers, to, to + count)) throw new AssertionError(name + " " + round);
            // A stranger ends the copy back, after the elements before it.
            try {
                System.arraycopy(pointers, to, flat, 0, count + round % 2);
            } catch (ArrayStoreException e) {
                hash++;
            }
            hash = hash * 31 + Arrays.toString(flat).hashCode() + Arrays.toString(pointers).hashCode();
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        check("Point", new Point[700], n -> new Point(n, n));
        check("Small", new Small[700], n -> new Small((short) n, n));
        check("Integer", new Integer[700], n -> n);
        check("Long", new Long[200], n -> (long) n);
    }
}
