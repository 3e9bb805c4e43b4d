// A virtual thread that keeps yielding in one place leaves its older frames in the heap. It must find them as they were.
import java.util.Arrays;

public class YieldsInOnePlace {
    static final Object LOCK = new Object();

    static long stay(int yields, boolean fails) {
        int[] counted = new int[1];
        for (int i = 0; i < yields; i++) {
            Thread.yield();
            counted[0] += i;
            if (i % 97 == 96) counted = counted.clone();
        }
        if (yields % 4 == 0) counted[0] += StackWalker.getInstance().walk(frames -> frames.filter(f -> f.getMethodName().equals("descend")).count());
        if (fails) throw new IllegalStateException();
        return counted[0];
    }

    static double withManyArguments(int depth, long a, long b, String c, long d, long e, int[] f, long g, String h, int yields) {
        double result = descend(depth, yields) / 4.0;
        return result + stay(yields / 8, false) + a + b + c.length() + d + e + f[0] + g + h.length();
    }

    static long descend(int depth, int yields) {
        String own = "level " + depth;
        long result = switch (depth == 0 ? -1 : depth % 3) {
            case -1 -> stay(yields, yields % 5 == 1);
            case 0 -> (long) withManyArguments(depth - 1, 1, 2, own, 3, 4, new int[] {depth}, 5, own + "!", yields);
            case 1 -> {
                synchronized (depth % 2 == 0 ? LOCK : own) {
                    yield descend(depth - 1, yields) + (Thread.holdsLock(LOCK) ? 1 : 0);
                }
            }
            default -> {
                try {
                    yield descend(depth - 1, yields);
                } catch (IllegalStateException e) {
                    yield Arrays.stream(e.getStackTrace()).filter(frame -> frame.getMethodName().equals("descend")).count();
                }
            }
        };
        return result + own.length();
    }

    public static void main(String[] args) throws Exception {
        long[] digests = new long[3];
        Thread[] threads = new Thread[digests.length];
        Arrays.setAll(threads, index -> Thread.startVirtualThread(() -> {
            for (int round = 0; round < 40; round++) {
                digests[index] = digests[index] * 31 + descend(2 + round % 7 * (1 + 4 * index), 11 * round + index);
            }
        }));
        for (Thread thread : threads) thread.join();
        System.out.println(Arrays.toString(digests));
    }
}
