// Loops that are rotated, peeled, unswitched, unrolled or vectorized give the plain result at every length, when their
// arrays are the same or too short, and when they throw half-way.
import java.lang.foreign.*;
import java.util.*;

public class LoopShapes {
    static final int SIZE = 330;

    static class Data {
        byte[] b = new byte[SIZE];
        short[] s = new short[SIZE];
        char[] c = new char[SIZE];
        int[] i = new int[SIZE];
        long[] l = new long[SIZE];
        float[] f = new float[SIZE];
        double[] d = new double[SIZE];
        Object[] o = new Object[SIZE];
        MemorySegment m = MemorySegment.ofArray(i);
        java.nio.ByteBuffer buffer = java.nio.ByteBuffer.wrap(b);
        long result;
        int count;

        Data(long seed) {
            for (int k = 0; k < SIZE; k++) {
                seed = seed * 6364136223846793005L + 1442695040888963407L;
                l[k] = seed ^ seed >>> 29;
                i[k] = (int) (seed >> 32);
                s[k] = (short) i[k];
                c[k] = (char) (i[k] >> 8);
                b[k] = (byte) (i[k] >> 16);
                f[k] = k % 61 == 60 ? Float.NaN : i[k] / 4096f;
                d[k] = l[k] / 3e12;
                o[k] = k % 3 == 0 ? "text" : null;
            }
        }

        int hash() {
            return Arrays.deepHashCode(new Object[] {b, s, c, i, l, f, d, o, result, count});
        }
    }

    interface Kernel {
        void run(Data x, Data y, int p, int n);
    }

    static int attempt(Kernel kernel, Data x, Data y, int p, int n) {
        try {
            kernel.run(x, y, p, n);
            return y.hash();
        } catch (RuntimeException e) {
            return y.hash() + e.getClass().getName().hashCode();
        }
    }

    static void check(String name, Kernel kernel) {
        var line = new StringBuilder(name + ":");
        // The second round runs the code that is compiled after the bets of the first have been lost.
        for (int round = 0; round < 2; round++) {
            Data x = new Data(1), y = new Data(2);
            for (int k = 0; k < 3000; k++) kernel.run(x, y, 1 + (k & 1) * 4, 300);
            int fitting = 0, failing = 0;
            for (int n = 0; n <= 300; n += n < 20 ? 1 : 11) {
                fitting = fitting * 31 + attempt(kernel, new Data(n), new Data(3), 1 + n % 5, n);
                fitting = fitting * 31 + attempt(kernel, y = new Data(n), y, 1 + n % 19, n);
            }
            for (int[] edge : new int[][] {{0, 0}, {40, 300}, {-1, 300}, {1, SIZE + 1}, {Integer.MAX_VALUE, 100}}) {
                failing = failing * 31 + attempt(kernel, new Data(4), new Data(5), edge[0], edge[1]);
            }
            failing = failing * 31 + attempt(kernel, null, new Data(6), 1, 0) + attempt(kernel, null, new Data(7), 1, 50);
            line.append(' ').append(fitting).append(' ').append(failing);
        }
        System.out.println(line);
    }

    static synchronized void bump(Data data) {
        data.count++;
    }

    static void scalarShapes() {
        check("fields", (x, y, p, n) -> { for (int k = 0; k < n; k++) y.result = y.result * 3 + x.i[k + p] / p; });
        check("field counter", (x, y, p, n) -> { for (y.count = 0; y.count < n; y.count++) y.i[y.count] ^= x.count + p; });
        check("field sum", (x, y, p, n) -> { for (int k = 0; k < n; k++) y.count += x.i[k + p]; });
        check("field of either", (x, y, p, n) -> { for (int k = 0; k < n; k++) { if (x.b[k] == 9) bump(x); y.count += x.count + k; } });
        check("element sum", (x, y, p, n) -> { for (int k = 0; k < n; k++) y.d[p] += x.d[k]; });
        check("buffer", (x, y, p, n) -> { var in = y.buffer.limit(n).position(p - 1); int sum = 0; try { while (in.hasRemaining()) sum += in.getInt(); } finally { y.count = sum + in.position(); } });
        check("two counters", (x, y, p, n) -> { for (int k = 0, j = n - 1; k < j; k++, j--) { int t = y.i[k]; y.i[k] = x.i[j + p]; y.i[j] = t; } });
        check("fixed test", (x, y, p, n) -> { for (int k = 0; k < n; k++) { if (p <= 2) y.o[k] = x.o[k + 1]; else y.i[k] /= x.i[k] | 1; } });
        check("constant trips", (x, y, p, n) -> { for (int k = 0; k < n; k++) { long v = x.l[k]; for (int by = 1; by < 64; by *= 2) v ^= v << by; y.l[k] = v; } });
        check("only counting", (x, y, p, n) -> { int k = p; long w = 1; for (; k < n; k += 3) w += 0x1234_5678_9abcL * p; y.result = w + k; });
        check("ranges", (x, y, p, n) -> { for (int k = 0; k < n; k++) { int v = x.b[k]; if (v >= 'a' && v <= 'z') y.o[k] = null; if (v < 0 || v >= x.b.length - 300) continue; y.count /= 2; if (x.l[k] > Long.MIN_VALUE && x.l[k] < 5) y.count += 77; } });
        check("bits", (x, y, p, n) -> { for (int k = 0; k < n; k++) { for (int v = x.s[k]; v != 0; v /= 10) y.count++; for (int v = x.c[k]; v > 0; v &= v - 1) y.result += v; } });
        check("stride", (x, y, p, n) -> { for (int k = p; k < n && p > 0; k += p) y.b[k]++; });
        check("columns", (x, y, p, n) -> { for (int r = 0; r < n / 25; r++) for (int k = 0; k < 12; k++) y.d[r] += x.d[k * (p + 20) + r]; });
        check("continue", (x, y, p, n) -> { int k = 0; while (k < n) { int v = x.i[k++]; if (v < 0) continue; y.i[k + p] = v; } y.count = k; });
        check("two exits", (x, y, p, n) -> { int k = 0, v = 0; for (; k < n; k++) { v = x.b[k + p]; y.s[k] += v; if (v == 77) break; } y.count = k * v; });
        check("caught", (x, y, p, n) -> { for (int k = 0; k < n; k++) try { y.i[k] = x.i[k + p] / (x.b[k] & 63); } catch (ArithmeticException e) { y.count++; } });
        check("unescaped", (x, y, p, n) -> { int[] sums = new int[2]; try { for (int k = 0; k < n; k++) { sums[0] += x.i[k + p]; sums[1] ^= sums[0]; } } finally { y.count = sums[1]; } });
        check("segment", (x, y, p, n) -> { for (long k = 0; k < n; k++) y.m.setAtIndex(ValueLayout.JAVA_INT, k + p, x.m.getAtIndex(ValueLayout.JAVA_INT, k) + 1); });
    }

    static void vectorShapes() {
        check("stencil", (x, y, p, n) -> { for (int k = p; k < n; k++) y.f[k] = (x.f[k - 1] + x.f[k] + x.f[k + 1]) / 3; });
        check("downwards", (x, y, p, n) -> { for (int k = n - 1; k >= 0; k--) y.s[k + p] = (short) (x.s[k] * 3 + k); });
        check("last value", (x, y, p, n) -> { int v = 0; for (int k = 0; k < n; k++) y.i[k] = (v = x.i[k + p]) + 1; y.count = v; });
        check("unsigned bytes", (x, y, p, n) -> { for (int k = 0; k < n; k++) y.b[k] = (byte) (((x.b[k + p] & 255) * 77 + (y.b[k] & 255) * 179) >> 8); });
        check("clamp", (x, y, p, n) -> { for (int k = 0; k < n; k++) y.c[k] = (char) Math.max(Math.min(x.s[k + p] + x.b[k], 1000), -1000); });
        check("shifts", (x, y, p, n) -> { for (int k = 0; k < n; k++) { y.l[k] = x.l[k] >>> x.b[k] ^ Long.rotateLeft(x.l[k], p); y.c[k] = (char) (x.c[k] >> (k & 7)); } });
        check("nested conditions", (x, y, p, n) -> { for (int k = 0; k < n; k++) { if (x.b[k] > 0) { if (x.f[k + p] < 0) y.d[k] = x.i[k]; } else y.d[k] *= 2; } });
        check("count", (x, y, p, n) -> { int count = p; for (int k = 0; k < n; k++) if (x.c[k + p] > 'z' << 8 || x.b[k] == 5) count++; y.count = count; });
        check("extremes", (x, y, p, n) -> { int max = p; float min = 0; long all = -1; for (int k = 0; k < n; k++) { if (x.i[k] > max) max = x.i[k]; min = Math.min(min, x.f[k + p]); all &= x.l[k] | ~(1L << k); } y.count = max; y.f[0] = min; y.result = all; });
        check("product", (x, y, p, n) -> { int product = p, rest = 7; for (int k = 0; k < n; k++) { product *= x.i[k] | 1; rest -= x.s[k + p]; } y.count = product ^ rest; });
        check("hash", (x, y, p, n) -> { long h = p; for (int k = 0; k < n; k++) h = h * 31 + x.c[k + p] - 2L * x.b[k] + 5; y.result = h; });
        check("search", (x, y, p, n) -> { int k = 0, sum = 0; while (k < n && x.b[k + p] != -128) sum += x.i[k++]; y.count = k + sum; });
        check("checked copy", (x, y, p, n) -> { for (int k = 0; k < n; k++) { if (x.i[k] == 0) throw new IllegalStateException(); y.l[k + p] = x.i[k]; } });
    }

    /** Longer than a loop may run without polling. */
    static void longRuns() {
        int[] big = new int[3_000_017];
        long sum = 0;
        for (int round = 0; round < 12; round++) sum += longRun(big, round < 8 ? 100_000 : big.length - round);
        System.out.println("long runs: " + sum);
    }

    static int longRun(int[] a, int n) {
        int sum = 0;
        for (int k = 0; k < n; k++) sum += a[k] += k;
        for (int k = 0; k < n; k++) sum = (sum ^ a[k]) * 5;
        return sum;
    }

    public static void main(String[] args) {
        scalarShapes();
        vectorShapes();
        longRuns();
    }
}
