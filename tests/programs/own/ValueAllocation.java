// flags: --enable-preview -XX:CompileCommand=dontinline,ValueAllocation*::far*
// Warmed-up loops over values allocate nothing, also where calls are not inlined.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;

public class ValueAllocation {
    value record Point(int x, int y) {
        Point times(int k) { return new Point(x * k, y * k); }
        Point farTimes(int k) { return new Point(x * k, y * k); }
    }
    value record Complex(double re, double im) {
        Complex times(double k) { return new Complex(re * k, im * k); }
        Complex farTimes(double k) { return new Complex(re * k, im * k); }
        Complex plus(Complex o) { return new Complex(re + o.re, im + o.im); }
    }
    value record Vec3(double x, double y, double z) {
        Vec3 times(double k) { return new Vec3(x * k, y * k, z * k); }
        Vec3 farTimes(double k) { return new Vec3(x * k, y * k, z * k); }
    }
    value record Labelled(String label, Point at) {}
    value static class Cell {
        final int x, y;
        Cell(int x, int y) { this.x = x; this.y = y; }
    }
    interface Motion { Vec3 farApply(Vec3 v); }
    static class Body { Vec3 position = new Vec3(1, 2, 3); }

    static final int N = 1000;
    static final Point[] POINTS = new Point[N], MORE_POINTS = new Point[N], SPARSE = new Point[N];
    static final Complex[] NUMBERS = new Complex[N], MORE_NUMBERS = new Complex[N];
    static final Vec3[] VECTORS = new Vec3[N], MORE_VECTORS = new Vec3[N];
    static final Motion[] MOTIONS = {
        new Motion() { public Vec3 farApply(Vec3 v) { return v; } },
        new Motion() { public Vec3 farApply(Vec3 v) { return v.times(2); } },
        new Motion() { public Vec3 farApply(Vec3 v) { return new Vec3(v.y, v.z, v.x); } },
        new Motion() { public Vec3 farApply(Vec3 v) { return new Vec3(0, v.y, 0); } },
        new Motion() { public Vec3 farApply(Vec3 v) { return new Vec3(-v.x, v.y, v.z); } },
    };
    static final Body BODY = new Body();
    static double sink;

    static Point farNearer(Point a, Point b) { return a == null || b != null && b.x < a.x ? b : a; }
    static Labelled farMoved(Labelled l) { return new Labelled(l.label, l.at.times(3)); }

    static void check(String name, Runnable loop) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (long deadline = System.nanoTime() + 20_000_000_000L; System.nanoTime() < deadline;) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int round = 0; round < 20; round++) loop.run();
            if (threads.getCurrentThreadAllocatedBytes() == before) {
                System.out.println(name + ": nothing allocated");
                return;
            }
        }
        throw new AssertionError(name + " still allocates");
    }

    public static void main(String[] args) {
        Arrays.setAll(POINTS, i -> new Point(i, -i));
        Arrays.setAll(SPARSE, i -> i % 3 == 0 ? null : new Point(i * 7 % 100, i));
        Arrays.setAll(NUMBERS, i -> new Complex(i, -i));
        Arrays.setAll(VECTORS, i -> new Vec3(i, -i, 1));
        check("Point[]", () -> { for (int i = 0; i < N; i++) MORE_POINTS[i] = POINTS[i].times(3); });
        check("Complex[]", () -> { for (int i = 0; i < N; i++) MORE_NUMBERS[i] = NUMBERS[i].times(3); });
        check("Vec3[]", () -> { for (int i = 0; i < N; i++) MORE_VECTORS[i] = VECTORS[i].times(3); });
        check("Point[] through a call", () -> { for (int i = 0; i < N; i++) MORE_POINTS[i] = POINTS[i].farTimes(3); });
        check("Complex[] through a call", () -> { for (int i = 0; i < N; i++) MORE_NUMBERS[i] = NUMBERS[i].farTimes(3); });
        check("Vec3[] through a call", () -> { for (int i = 0; i < N; i++) MORE_VECTORS[i] = VECTORS[i].farTimes(3); });
        check("interface calls", () -> { for (int i = 0; i < N; i++) MORE_VECTORS[i] = MOTIONS[i % 5].farApply(VECTORS[i]); });
        check("a sum", () -> {
            Complex sum = new Complex(0, 0);
            for (Complex c : NUMBERS) sum = c.re % 2 == 0 ? sum.plus(c) : sum.times(0.5);
            sink = sum.re;
        });
        check("nulls", () -> {
            Point best = null;
            for (Point p : SPARSE) best = farNearer(best, p);
            sink = best.x;
        });
        check("a reference inside", () -> {
            var l = new Labelled("start", new Point(1, 1));
            for (int i = 0; i < N; i++) l = farMoved(l);
            sink = l.at.x + l.label.length();
        });
        check("a mutable field", () -> { for (int i = 0; i < N; i++) BODY.position = BODY.position.times(-1); });
        check("== and hashCode", () -> {
            int total = 0;
            for (int i = 0; i < N; i++) total += (POINTS[i] == new Point(7, -7) ? 1 : 0) + new Cell(i, i).hashCode();
            sink = total;
        });
    }
}
