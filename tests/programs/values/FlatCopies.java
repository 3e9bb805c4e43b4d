// flags: --enable-preview
// Hot copies within and between layouts: clones, ranges, padding, nulls, and elements that do not fit.
import java.lang.reflect.Array;
import java.util.*;

public class FlatCopies {
    value record Small(short a) {}
    value record Point(int x, int y) {}
    value record Complex(double re, double im) {}
    value record Triple(long a, long b, long c) {}
    value record Named(String name, int number) {}

    static <T> long digest(T[] array) {
        return Arrays.hashCode(array) + 31L * array.getClass().getName().length();
    }

    static <T> long copies(T[] array, int round) {
        long sum = digest(array.clone()) + digest(Arrays.copyOf(array, round % 13));
        try {
            sum += digest(Arrays.copyOfRange(array, round % 12 - 1, round % 14));
        } catch (IllegalArgumentException | ArrayIndexOutOfBoundsException e) {
            sum += e.getClass().getName().length();
        }
        Object[] boxes = Arrays.copyOf(array, array.length, Object[].class);
        if (round % 50 == 0) boxes[round % 7] = "no value";
        Object[] back = (Object[]) Array.newInstance(array.getClass().getComponentType(), array.length + 1);
        try {
            System.arraycopy(boxes, 0, back, 1, boxes.length);
        } catch (ArrayStoreException e) {
            sum += 17;
        }
        System.arraycopy(back, round % 3, back, 1, 6);
        return sum + digest(back) + digest(boxes);
    }

    static long ofKnownClass(Point[] points, int round) {
        Point[] made = (Point[]) Array.newInstance(Point.class, round % 4);
        Point[] copy = points.clone();
        copy[0] = new Point(round, 1);
        return digest(made) + digest(Arrays.copyOf(copy, round % 12)) + digest(points);
    }

    static <T> T[] filled(T[] array, java.util.function.IntFunction<T> make) {
        Arrays.setAll(array, i -> i % 4 == 3 ? null : make.apply(i));
        return array;
    }

    public static void main(String[] args) {
        Point[] points = filled(new Point[9], i -> new Point(i, -i));
        List<Object[]> arrays = List.of(points, filled(new Small[9], i -> new Small((short) i)),
            filled(new Complex[9], i -> new Complex(i, 0)), filled(new Triple[9], i -> new Triple(i, 0, -i)),
            filled(new Named[9], i -> new Named("n" + i, i)), filled(new String[9], i -> "s" + i));
        for (Object[] array : arrays) {
            long sum = 0;
            for (int round = 0; round < 20_000; round++) sum = 31 * sum + copies(array, round) + ofKnownClass(points, round);
            System.out.println(array.getClass().getSimpleName() + " " + sum);
        }
    }
}
