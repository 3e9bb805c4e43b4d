// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// jdk: 28
// Virtual threads that wait for another thread's class initializer leave their carriers to the thread that it waits for.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

public class VirtualThreadsAwaitInitializer {
    static final Semaphore entered = new Semaphore(0), proceed = new Semaphore(0);

    static int pause(int result) {
        entered.release();
        proceed.acquireUninterruptibly();
        return result;
    }

    static class Read { static int port = pause(1); }
    static class Written { static long port = pause(0); }
    static class Called { static int port = pause(3); static int add(int a, double b, String c) { return port + a + (int) b + c.length(); } }
    static class Made { static int port = pause(4); int own = port; }
    static class Broken { static int port = 1 / pause(0); }
    /** Its initializer makes `read` hot, which is then optimized with a check of the class's state. */
    static class Hot {
        static int port = 6;
        static { for (int i = 0; i < 50_000; i++) read(); pause(0); }
    }
    static int read() { return Hot.port; }

    static void check(String title, IntSupplier use) throws Exception {
        var outcomes = new ConcurrentSkipListMap<String, Integer>();
        var started = new AtomicInteger();
        Runnable task = () -> {
            Object lock = new Object();
            String outcome;
            synchronized (lock) {
                started.incrementAndGet();
                try { outcome = "" + use.getAsInt(); } catch (LinkageError error) { outcome = error.getClass().getSimpleName(); }
            }
            outcomes.merge(outcome + (Thread.interrupted() ? " interrupted" : ""), 1, Integer::sum);
        };
        var threads = new ArrayList<>(List.of(Thread.startVirtualThread(task)));
        entered.acquire();
        for (int i = 0; i < 20; i++) threads.add(Thread.startVirtualThread(task));
        for (Thread thread : threads) while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        threads.get(5).interrupt();
        System.gc();
        Thread.startVirtualThread(proceed::release).join();
        for (Thread thread : threads) thread.join();
        System.out.println(title + " " + started + " " + outcomes);
    }

    public static void main(String[] args) throws Exception {
        check("getstatic", () -> Read.port);
        check("putstatic", () -> (int) (Written.port = 2));
        check("invokestatic", () -> Called.add(10, 20.5, "four"));
        check("new", () -> new Made().own);
        check("failure", () -> Broken.port);
        check("optimized", () -> read());
    }
}
