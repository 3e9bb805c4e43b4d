// flags: --enable-preview
// Variable handles and field updaters, once hot, compare as == does, meet nulls and other layouts, and lose no update.
import java.lang.invoke.*;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

public class HotHandlesOnFlatStorage {
    value record Point(int x, int y) {}
    value record Gapped(byte low, short high) {}
    value record Wide(double low, long high) {}
    value record Marked(long low, byte high) {}
    value record Nested(Gapped inner, byte tag) {}

    volatile Point point = new Point(0, 0);
    volatile Gapped gapped;
    volatile Nested nested;
    volatile Float number = 0f;
    volatile Wide wide;
    volatile Marked marked;

    static final HotHandlesOnFlatStorage IT = new HotHandlesOnFlatStorage();
    static final VarHandle POINT = field("point", Point.class), GAPPED = field("gapped", Gapped.class), NESTED = field("nested", Nested.class);
    static final VarHandle WIDE = field("wide", Wide.class), MARKED = field("marked", Marked.class), WIDES = MethodHandles.arrayElementVarHandle(Wide[].class);
    static final VarHandle INTEGERS = MethodHandles.arrayElementVarHandle(Integer[].class), POINTS = MethodHandles.arrayElementVarHandle(Point[].class);
    @SuppressWarnings("rawtypes")
    static final AtomicReferenceFieldUpdater NUMBER = AtomicReferenceFieldUpdater.newUpdater(HotHandlesOnFlatStorage.class, Float.class, "number");

    static VarHandle field(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(HotHandlesOnFlatStorage.class, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    interface Case { Object run(int n, boolean late); }

    static void check(String name, Case body) {
        int hash = 0;
        for (int n = 0; n < 30_000; n++) {
            try {
                hash = hash * 31 + String.valueOf(body.run(n, n > 20_000 && n % 7 == 0)).hashCode();
            } catch (RuntimeException e) {
                hash = hash * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    static Gapped gapped(int n) { return n % 5 == 0 ? null : new Gapped((byte) -(n % 2), (short) -(n % 3)); }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        check("point", (n, late) -> POINT.compareAndSet(IT, late ? null : new Point(n % 3, 0), late && n % 2 == 0 ? null : new Point(n % 4 % 3, 0)) + " " + POINT.getVolatile(IT));
        check("gapped", (n, late) -> GAPPED.compareAndSet(IT, gapped(n), gapped(n / 3)) + " " + GAPPED.getAcquire(IT));
        check("nested", (n, late) -> {
            if (n % 4 == 0) NESTED.setRelease(IT, new Nested(gapped(n / 4), (byte) -1));
            return NESTED.compareAndSet(IT, new Nested(gapped(n), (byte) -1), new Nested(gapped(n / 2), (byte) -1)) + " " + IT.nested;
        });
        check("wide", (n, late) -> WIDE.compareAndSet(IT, n % 5 == 0 ? null : new Wide(n % 2, n % 3), n % 17 == 0 ? null : new Wide(n / 2 % 2, n / 5 % 3)) + " " + IT.wide);
        check("marked", (n, late) -> {
            if (n % 9 == 0) IT.marked = new Marked(0, (byte) -1);
            return MARKED.compareAndSet(IT, n % 5 == 0 ? null : new Marked(n % 2, (byte) -(n % 3)), late ? null : new Marked(n / 2 % 2, (byte) 0)) + " " + MARKED.getVolatile(IT);
        });
        Wide[] wides = new Wide[3];
        check("wides", (n, late) -> WIDES.compareAndSet(wides, n % 3, n % 4 == 0 ? null : new Wide(1, n % 2), n % 5 == 0 ? null : new Wide(1, n / 7 % 2)) + Arrays.toString(wides));
        float[] floats = {0f, -0f, Float.NaN, 1.5f};
        check("updater", (n, late) -> {
            if (n % 11 == 0) NUMBER.lazySet(IT, late ? null : floats[n % 4]);
            if (n % 13 == 0) NUMBER.set(IT, late ? "text" : floats[n % 3]);
            return NUMBER.compareAndSet(IT, late ? (Object) 0 : (Object) floats[n % 4], floats[n / 3 % 4]) + " " + NUMBER.get(IT);
        });
        Integer[] integers = new Integer[9];
        check("integers", (n, late) -> {
            INTEGERS.setVolatile(integers, n % 9, late ? null : (Integer) (n % 3));
            return INTEGERS.compareAndSet(integers, n % (late ? 10 : 8), (Integer) 1, (Integer) n) + " " + INTEGERS.getAndSet(integers, 2, (Integer) 1) + Arrays.toString(integers);
        });
        Point[] points = new Point[4];
        check("points", (n, late) -> {
            POINTS.setRelease(late && n % 2 == 0 ? null : points, n % 4, new Point(n % 2, -1));
            return POINTS.weakCompareAndSet(points, n % 3, new Point(-7, -7), null) + " " + POINTS.getVolatile(points, late ? -1 : n / 2 % 4);
        });

        IT.point = points[0] = new Point(0, 0);
        Runnable count = () -> {
            for (int n = 0; n < 100_000; n++) {
                Point seen;
                do seen = IT.point; while (!POINT.compareAndSet(IT, seen, new Point(seen.x + 1, seen.y - 1)));
                do seen = (Point) POINTS.getVolatile(points, 0); while (!POINTS.compareAndSet(points, 0, seen, new Point(seen.x + 2, n & 0)));
            }
        };
        Thread other = Thread.ofPlatform().start(count);
        count.run();
        other.join();
        System.out.println(IT.point + " " + points[0]);
    }
}
