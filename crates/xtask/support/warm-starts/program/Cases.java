import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

public class Cases {
    public static class Upcast implements LongSupplier {
        static long area(Shape shape) {
            return shape.area();
        }

        public long getAsLong() {
            return area(new Square()) + area(new Circle());
        }
    }

    public static class Tagging implements LongSupplier {
        static long count(Tag tag) {
            return tag == null ? 0 : 1;
        }

        public long getAsLong() {
            return count(new Label());
        }
    }

    public static class Peeking extends library.Base implements LongSupplier {
        public long getAsLong() {
            return new library.Base().size();
        }
    }

    /** It is hot, so the cache has its profile. */
    public static class Summing implements LongSupplier {
        static final boolean COIN = (System.nanoTime() >> 10 & 1) == 0;
        static boolean sameCoin = COIN;
        static long[] scratch = new long[4];
        static Object last;

        static final List<ThreadLocal<Long>> LOCALS = Stream.generate(() -> ThreadLocal.withInitial(() -> 0L)).limit(COIN ? 1 : 2).toList();
        static final ThreadLocal<Long> TOTAL = LOCALS.getLast();
        static final Object KEY = new Object();
        static final Map<Object, String> NAMES = new HashMap<>(Map.of(KEY, "key"));

        /** Has boxes, a comparison of texts, and two hashes that differ between runs. */
        static long tally(int index) {
            TOTAL.set(TOTAL.get() + index);
            return TOTAL.get() + (NAMES.get(KEY).equals(index % 2 == 0 ? new String(new char[] {'k', 'e', 'y'}) : "kex") ? 1 : 0);
        }

        static long step(long sum, int index, LongUnaryOperator mix) {
            sum += tally(index);
            Shape shape = Rates.shape(index);
            // These need a kernel, a static field, a string, an allocation and a constant that differs between runs.
            System.arraycopy(Rates.TABLE, 0, scratch, 0, 1 + index % 4);
            last = index % 3 == 0 ? "text" : new int[] {index};
            sum += scratch[index % 2] + (last instanceof CharSequence text ? text.length() : 0) + (COIN == sameCoin ? 1 : 2);
            return mix.applyAsLong(sum) + (shape == null ? -1 : shape.area()) + Rates.TABLE[index % 4] / Rates.rate(index);
        }

        public long getAsLong() {
            long sum = 0;
            for (int index = 0; index < 300_000; index++) {
                try {
                    sum = step(sum, index, value -> value * 31 + 7);
                } catch (RuntimeException e) {
                    sum ^= index;
                }
            }
            return sum;
        }
    }
}

class Shape {
    long area() {
        return 1;
    }
}

class Polygon extends Shape {}

class Square extends Polygon {
    long area() {
        return 4;
    }
}

interface Tag {}

class Label implements Tag {}

class Circle extends Shape {
    long area() {
        return 3;
    }
}

class Rates {
    static final long[] TABLE = {10, 20, 30, 40};
    static final Shape CIRCLE = new Circle();

    static Shape shape(int index) {
        return CIRCLE;
    }

    static long rate(int index) {
        return 2;
    }
}
