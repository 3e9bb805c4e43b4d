// Threads that meet: at locks, at queues, and at a scheduler.
import java.lang.foreign.Arena;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;

public final class Threads {
    static {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
    }

    private interface Task {
        void run() throws Exception;
    }

    private static long counter;
    private static boolean hasIdlers;

    private static Thread start(Thread.Builder builder, Task task) {
        return builder.start(() -> {
            try {
                task.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
    }

    private static long both(Task one, Task other) throws Exception {
        counter = 0;
        Thread second = start(Thread.ofPlatform(), other);
        one.run();
        second.join();
        return counter;
    }

    private static long handOff(BlockingQueue<Integer> queue, int count) throws Exception {
        return both(() -> { for (int i = 0; i < count; i++) queue.put(i); }, () -> { for (int i = 0; i < count; i++) counter += queue.take(); });
    }

    private static int descend(int depth, Task atBottom) throws Exception {
        if (depth > 0) return descend(depth - 1, atBottom) + 1;
        atBottom.run();
        return 0;
    }

    private static int descendYielding(int depth) {
        Thread.yield();
        return depth == 0 ? 0 : descendYielding(depth - 1) + 1;
    }

    private static long onVirtualThread(Task task) throws Exception {
        counter = 0;
        start(Thread.ofVirtual(), task).join();
        return counter;
    }

    private static void yieldOften() {
        for (; counter < 20_000; counter++) Thread.yield();
    }

    public static long arrayQueue() throws Exception { return handOff(new ArrayBlockingQueue<>(64), 50_000); }
    public static long linkedQueue() throws Exception { return handOff(new LinkedBlockingQueue<>(1024), 50_000); }
    public static long synchronousQueue() throws Exception { return handOff(new SynchronousQueue<>(), 5_000); }
    public static long yieldShallow() throws Exception { return onVirtualThread(Threads::yieldOften); }
    public static long yieldDeep() throws Exception { return onVirtualThread(() -> descend(1000, Threads::yieldOften)); }
    public static long yieldInRecursion() throws Exception { return onVirtualThread(() -> counter = descendYielding(4000)); }

    public static long contendedMonitor() throws Exception {
        Object lock = new Object();
        Task count = () -> { for (int i = 0; i < 200_000; i++) synchronized (lock) { counter++; } };
        return both(count, count);
    }

    public static long contendedLock() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        Task count = () -> {
            for (int i = 0; i < 200_000; i++) {
                lock.lock();
                counter++;
                lock.unlock();
            }
        };
        return both(count, count);
    }

    public static long sharedArenas() throws Exception {
        for (int i = 0; i < 200 && !hasIdlers; i++) start(Thread.ofPlatform().daemon(), () -> descend(1000, () -> Thread.sleep(Long.MAX_VALUE)));
        hasIdlers = true;
        long bytes = 0;
        for (int i = 0; i < 20; i++) {
            try (Arena arena = Arena.ofShared()) {
                bytes += arena.allocate(64).byteSize();
            }
        }
        return bytes;
    }
}
