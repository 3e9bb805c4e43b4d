// flags: --enable-preview -Xmx32m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,LentValues*::far*
// Values that cross calls unboxed survive collections, exceptions, deoptimization of either side and a second writer.
import java.util.*;

public class LentValues {
    value record Pair(long a, double b) {}
    value record Tagged(Object tag, Pair pair, byte small, Object next) {}
    value record Triple(long a, long b, long c) {}
    static class Base { int step() { return 1; } }
    static class Late extends Base { int step() { return 2; } }
    interface Mixer { Pair farMix(Pair x, Pair y); }

    static Base base = new Base();
    static Object kept;

    static Tagged farWrap(Tagged inner, Pair p, int i) {
        kept = new int[40];
        if (i == 150_000) base = new Late();
        if (i % 40_000 == 39_999) throw new IllegalStateException(inner + " " + p);
        return i % 11 == 0 ? null : new Tagged("t" + i % 5, new Pair(p.a + i, p.b), (byte) i, i % 4 == 0 ? inner : null);
    }

    static long farMany(Pair a, Pair b, Pair c, Pair d, Pair e, Pair f, Pair g, Pair h, Pair i, Pair j) {
        return a.a + 2 * b.a + 3 * c.a + 4 * d.a + 5 * e.a + 6 * f.a + 7 * g.a + 8 * h.a + 9 * i.a + (j == null ? -1 : j.a);
    }

    static synchronized Pair farLocked(Pair p) { return new Pair(p.a + 1, -p.b); }
    static Pair farKeep(Pair p) { kept = p; return p; }
    static Pair farDown(Pair p, int n) { return n == 0 ? p : farDown(new Pair(p.a * 3 + n, p.b + 1), n - 1); }

    static long round(Mixer mixer, int i) {
        var p = new Pair(i, i / 2.0);
        long sum = base.step();
        try {
            Tagged t = farWrap(new Tagged(List.of(i), p, (byte) -1, null), p, i);
            sum += t == null ? 5 : t.tag.hashCode() + t.pair.a + t.small + (t.next instanceof Tagged next ? next.tag.hashCode() : 0) + base.step();
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
        Pair q = new Pair(-i, 1);
        sum += farMany(p, q, p, q, p, q, p, q, new Pair(7, 7), i % 3 == 0 ? null : q);
        sum += farLocked(p).a + farDown(q, i % 5).a + (farKeep(p) == kept ? 1 : 0);
        Pair mixed = mixer.farMix(p, i % 7 == 0 ? null : q);
        return sum + (mixed == null ? 3 : mixed.a + (long) mixed.b);
    }

    static long churn(Triple[] slots, long from) {
        long torn = 0;
        for (int i = 0; i < 300_000; i++) {
            slots[i & 3] = new Triple(from + i, from + i, from + i);
            Triple t = slots[i + 1 & 3];
            if (t != null && (t.a != t.b || t.b != t.c)) torn++;
        }
        return torn;
    }

    public static void main(String[] args) throws InterruptedException {
        Mixer[] mixers = {
            (x, y) -> y,
            new Mixer() { public Pair farMix(Pair x, Pair y) { return y == null ? null : new Pair(x.a ^ y.a, x.b); } },
            new Mixer() { public Pair farMix(Pair x, Pair y) { return x; } },
            new Mixer() { public Pair farMix(Pair x, Pair y) { return new Pair(x.a * 2, y == null ? 0 : y.b); } },
        };
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum = sum * 31 + round(mixers[i & 3], i);
        System.out.println(sum);

        var slots = new Triple[4];
        long[] torn = {churn(slots, 0) + churn(slots, 0), 0};
        Thread second = Thread.ofPlatform().start(() -> torn[1] = churn(slots, 1L << 40));
        while (second.isAlive()) torn[0] += churn(slots, 0);
        second.join();
        System.out.println("torn: " + Arrays.toString(torn));
    }
}
