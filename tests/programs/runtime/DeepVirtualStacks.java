// flags: -Xmx128m -Xss2m -Djdk.virtualThreadScheduler.parallelism=2
// A virtual thread with a deep stack resumes with only its newest frames. The others must still take results,
// arguments on the stack and exceptions, keep their objects and locks, and show in every kind of walk.
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;

public class DeepVirtualStacks {
    static final int DEPTH = 600;
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    static <T> T virtually(Callable<T> task) throws Exception {
        var future = new FutureTask<>(task);
        Thread.startVirtualThread(future);
        return future.get();
    }

    static int everyLevel(int depth) {
        if (depth == 0) return 0;
        Thread.yield();
        int result = everyLevel(depth - 1) + 1;
        if (depth % 7 == 0) Thread.yield();
        return result;
    }

    static double doubles(int depth, double kept) { if (depth == 0) { Thread.yield(); return 0.25; } return floats(depth - 1) + kept; }
    static float floats(int depth) { return (float) doubles(depth, depth % 4); }

    static String manyArguments(int depth, long a, long b, long c, long d, long e, String f, int[] g, long h, Object i) {
        if (depth == 0) { Thread.yield(); return f; }
        String result = manyArguments(depth - 1, b, c, d, e, h, "" + depth % 10, new int[] {depth}, a, g);
        return g[0] == depth + 1 && f.length() == 1 && a + b + c + d + e + h == 21 && i != null ? result : "lost at " + depth;
    }

    static <T> T below(int depth, Callable<T> task) throws Exception {
        if (depth == 0) { Thread.yield(); return task.call(); }
        int[] kept = {depth};
        T result = below(depth - 1, task);
        if (kept[0] != depth) throw new AssertionError(depth);
        return result;
    }

    static int unwound;
    static void throwing(int depth, Object lock) {
        if (depth == 0) { Thread.yield(); throw new IllegalStateException("from the top"); }
        if (depth % 100 != 0) throwing(depth - 1, lock);
        else synchronized (lock) { try { throwing(depth - 1, lock); } finally { unwound++; } }
    }

    static long count(StackTraceElement[] trace) { return Arrays.stream(trace).filter(frame -> frame.getMethodName().equals("below")).count(); }

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { int sides() { return 4; } }
    static Shape shape = new Shape();
    static int assuming(int depth, Runnable atTop) {
        if (depth == 0) { atTop.run(); return 0; }
        return assuming(depth - 1, atTop) + shape.sides();
    }
    static class Late { static Shape make() { return new Square(); } }

    public static void main(String[] args) throws Exception {
        System.out.println("every level " + virtually(() -> everyLevel(5000)));
        System.out.println("results " + virtually(() -> {
            var seen = new TreeSet<String>();
            for (int i = 0; i < 40; i++) seen.add(doubles(DEPTH, 1) + " " + manyArguments(DEPTH, 1, 2, 3, 4, 5, "x", new int[] {DEPTH + 1}, 6, ""));
            return seen;
        }));
        System.out.println("collected " + virtually(() -> below(DEPTH, () -> { System.gc(); return "and kept"; })));
        System.out.println("exception " + virtually(() -> {
            Object lock = new Object();
            try { throwing(DEPTH, lock); } catch (IllegalStateException e) { return e.getMessage() + " " + unwound + " " + Thread.holdsLock(lock); }
            return "lost";
        }));
        System.out.println("own walks " + virtually(() -> below(DEPTH, () -> count(new Throwable().getStackTrace()) + " "
                + StackWalker.getInstance().walk(frames -> frames.filter(frame -> frame.getMethodName().equals("below")).count()))));

        AtomicBoolean isDeep = new AtomicBoolean(), isSeen = new AtomicBoolean();
        Thread busy = Thread.startVirtualThread(new FutureTask<>(() -> below(DEPTH, () -> {
            isDeep.set(true);
            while (!isSeen.get()) Thread.onSpinWait();
            try { Thread.sleep(Long.MAX_VALUE); } catch (InterruptedException expected) { }
            return null;
        })));
        while (!isDeep.get()) Thread.sleep(1);
        System.out.println("mounted " + count(busy.getStackTrace()));
        isSeen.set(true);
        while (busy.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        System.out.println("unmounted " + count(busy.getStackTrace()));
        busy.interrupt();

        // The error makes the thread forget its bindings, which it then finds in a frame that is not on the stack.
        System.out.println("scoped " + virtually(() -> ScopedValue.where(USER, "duke").call(() -> below(DEPTH, () -> {
            try { return "" + overflow(); } catch (StackOverflowError expected) { return USER.get(); }
        }))));
        System.out.println("invalidated " + virtually(() -> {
            for (int i = 0; i < 100; i++) assuming(DEPTH, Thread::yield);
            return assuming(DEPTH, () -> { Thread.yield(); shape = Late.make(); });
        }));
    }

    static int overflow() { return overflow() + 1; }
}
