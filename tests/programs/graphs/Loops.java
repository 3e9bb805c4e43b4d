import java.util.Objects;

/** The passes on loops. Loops over `SHORT` are warm, and those over `LONG` are hot. */
public class Loops {
    static final int SHORT = 6, LONG = 300;

    static class Holder {
        int[] values = new int[LONG];
        int sum;
    }

    // snapshot: loop optimization
    // final: no Guard(Below
    static int wholeArray(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i];
        return sum;
    }

    // snapshot: widening indexes
    // final: 1 Guard(Below, 1 Poll
    static int neighbours(Holder holder, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++) sum += holder.values[i - 1] ^ holder.values[i + 1];
        return sum;
    }

    // final: no Guard(Below
    static int downwards(int[] a) {
        int sum = 0;
        for (int i = a.length - 1; i >= 0; i--) sum = sum * 3 ^ a[i];
        return sum;
    }

    // final: 1 Guard(Below, 1 Poll
    static long longIndex(long count, long length) {
        long sum = 0;
        for (long i = 0; i < count; i++) sum ^= Objects.checkIndex(4 * i, length);
        return sum;
    }

    // final: 2 Poll
    static int uncountedPolls(int x) {
        while (x != 1) x = (x >> 1) + (x & 1);
        return x;
    }

    // final: no Branch, no Phi
    static long constantTrips(long bits) {
        for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
        return bits;
    }

    // final: 1 Poll, 1 Phi
    static int onlyCounting(int n) {
        int i = 0;
        while (i < n) i += 3;
        return i;
    }

    // final: 9 Load(F32
    static float unrolled(float[] a) {
        float sum = 0;
        for (float x : a) sum += x;
        return sum;
    }

    // final: some Store(Vector, no Select
    static void unswitched(int[] a, int[] b, int mode) {
        for (int i = 0; i < a.length; i++) {
            if (mode == 0) a[i] += 1;
            else a[i] /= b[i] | 1;
        }
    }

    // final: some Store(Vector, some Select
    static void mayOverlap(int[] a, int[] b, int distance, int n) {
        for (int i = 0; i < n; i++) a[i + distance] = b[i] * 3;
    }

    // final: no Vector
    static void dependent(int[] a) {
        for (int i = 1; i < a.length; i++) a[i] = a[i - 1] * 3 + i;
    }

    // final: some Vector(Reduce
    static void fieldSum(Holder holder, int[] a) {
        for (int x : a) holder.sum += x;
    }

    // final: some Vector(Lanewise(Add, no Vector(Convert
    static void narrowLanes(byte[] a) {
        for (int i = 0; i < a.length; i++) a[i] += 5;
    }

    // final: some Vector(MaskBits
    static int search(int[] a) {
        for (int i = 0; i < a.length; i++) if (a[i] == -77) return i;
        return -1;
    }

    // final: some Vector(Permute, some Store(Vector
    static void strided(byte[] pairs) {
        for (int i = 0; i < pairs.length - 1; i += 2) {
            byte left = pairs[i], right = pairs[i + 1];
            pairs[i] = (byte) Math.min(Math.max(left + right, -100), 100);
            pairs[i + 1] = (byte) Math.min(Math.max(left - right, -100), 100);
        }
    }

    // final: some Vector(Permute, some Vector(Reduce
    static int changes(int[] a) {
        int count = 0, previous = 0;
        for (int x : a) {
            if (x != previous) count++;
            previous = x;
        }
        return count;
    }

    // final: some Vector(Lanewise(Max
    static void knapsack(int[] best, int[] next, int weight) {
        for (int room = 0; room < next.length; room++) {
            next[room] = room >= weight ? Math.max(best[room], best[room - weight] + 9) : best[room];
        }
    }

    // final: 1 Branch
    static void oneRangeTest(Holder holder, int letter) {
        if (letter >= 'a' && letter <= 'z') holder.sum++;
    }

    public static void main(String[] args) {
        Holder holder = new Holder();
        int[] few = new int[SHORT], many = new int[LONG], others = new int[LONG], zeros = new int[LONG];
        for (int i = 0; i < 1000; i++) {
            wholeArray(few);
            neighbours(holder, 1, SHORT);
            downwards(few);
            longIndex(SHORT, 100);
            uncountedPolls(50);
            constantTrips(i);
            onlyCounting(LONG);
            unrolled(new float[LONG]);
            unswitched(many, others, i & 1);
            mayOverlap(many, others, 2, LONG - 2);
            dependent(many);
            fieldSum(holder, many);
            narrowLanes(new byte[LONG]);
            search(zeros);
            changes(java.util.stream.IntStream.range(0, LONG).map(at -> at / 3).toArray());
            knapsack(many, others, 20 + i % 50);
            strided(new byte[LONG]);
            oneRangeTest(holder, i * 37 & 127);
        }
    }
}
