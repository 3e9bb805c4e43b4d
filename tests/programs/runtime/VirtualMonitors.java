// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// Virtual threads share monitors with platform threads and with pinned virtual threads; waits time out, are
// interrupted and notified; recursion counts and many held locks survive unmounting and collections.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class VirtualMonitors {
    interface Task { void run(int id) throws Exception; }
    static List<Thread> start(Thread.Builder builder, int count, Task task) {
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < count; i++) {
            int id = i;
            threads.add(builder.start(() -> { try { task.run(id); } catch (Exception e) { System.out.println(e); } }));
        }
        return threads;
    }
    static void join(List<Thread> threads) throws Exception { for (Thread t : threads) t.join(); }
    static void await(List<Thread> threads, Thread.State state) throws Exception {
        for (Thread t : threads) while (t.getState() != state) Thread.sleep(1);
    }

    long total;
    synchronized double add(long amount, double kept, String text) {
        long seen = total;
        if (amount % 64 == 0) Thread.yield();
        total = seen + amount + text.length();
        return kept + 1;
    }
    void mixed() throws Exception {
        Task task = id -> {
            double kept = id;
            for (int i = 0; i < 4000; i++) kept = add(i, kept, "" + id % 10);
            if (kept != id + 4000) System.out.println("lost a register: " + kept);
        };
        var threads = start(Thread.ofVirtual(), 30, task);
        threads.addAll(start(Thread.ofPlatform(), 2, task));
        System.gc();
        join(threads);
        System.out.println("mixed " + total);
    }

    static int nest(Object[] locks, int index, Callable<Integer> innermost) throws Exception {
        if (index == locks.length) return innermost.call();
        synchronized (locks[index]) { return nest(locks, index + 1, innermost) + (Thread.holdsLock(locks[index]) ? 1 : 0); }
    }
    static void manyLocks() throws Exception {
        var sum = new AtomicInteger();
        Object shared = new Object();
        boolean[] go = {false};
        var threads = start(Thread.ofVirtual(), 40, id -> {
            Object[] locks = new Object[id + 3];
            Arrays.setAll(locks, i -> i < id ? new Object() : shared);
            sum.addAndGet(nest(locks, 0, () -> { while (!go[0]) shared.wait(); return 1000; }));
            if (Thread.holdsLock(shared)) System.out.println("still locked");
        });
        await(threads, Thread.State.WAITING);
        System.gc();
        synchronized (shared) { go[0] = true; shared.notifyAll(); await(threads, Thread.State.BLOCKED); }
        join(threads);
        System.out.println("many locks " + sum);
    }

    static void waits() throws Exception {
        Object lock = new Object();
        var outcomes = new ConcurrentSkipListMap<String, Integer>();
        var threads = start(Thread.ofVirtual(), 300, id -> {
            synchronized (lock) {
                String outcome = "returned";
                try { lock.wait(id % 3 == 0 ? 1 + id % 7 : 0); } catch (InterruptedException e) { outcome = "interrupted in " + e.getStackTrace()[0].getMethodName(); }
                outcomes.merge(id % 3 + " " + outcome + " " + Thread.holdsLock(lock) + " " + Thread.interrupted(), 1, Integer::sum);
            }
        });
        for (int i = 0; i < 300; i++) if (i % 3 == 0) threads.get(i).join(); else await(List.of(threads.get(i)), Thread.State.WAITING);
        for (int i = 298; i > 0; i -= 3) { threads.get(i).interrupt(); threads.get(i).join(); }
        for (int i = 0; i < 100; i++) synchronized (lock) { lock.notify(); }
        join(threads);
        System.out.println("waits " + outcomes);
    }

    static void notifiedThenInterrupted() throws Exception {
        Object lock = new Object();
        var threads = start(Thread.ofVirtual(), 1, id -> { synchronized (lock) { lock.wait(); } System.out.println("notified, interrupt kept " + Thread.interrupted()); });
        await(threads, Thread.State.WAITING);
        synchronized (lock) { lock.notify(); threads.get(0).interrupt(); }
        join(threads);
    }

    static void handOff() throws Exception {
        var slot = new ArrayDeque<Integer>();
        var sum = new AtomicLong();
        var threads = start(Thread.ofVirtual(), 8, id -> {
            for (int i = 0; i < 300; i++) synchronized (slot) {
                while (slot.isEmpty() == (id % 2 == 0)) slot.wait(i % 2);
                if (id % 2 == 0) sum.addAndGet(slot.remove()); else slot.add(i);
                slot.notifyAll();
            }
        });
        join(threads);
        System.out.println("hand-off " + sum);
    }

    static final Object GATE = new Object();
    static class PinnedA { static { synchronized (GATE) { Thread.yield(); } } static void touch() {} }
    static class PinnedB { static { synchronized (GATE) { Thread.yield(); } } static void touch() {} }
    // Both carriers block on the monitor inside class initializers, behind unmounted threads that then have no carrier.
    static void pinned() throws Exception {
        List<Thread> threads;
        synchronized (GATE) {
            threads = start(Thread.ofVirtual(), 5, id -> { synchronized (GATE) { Thread.yield(); } });
            await(threads, Thread.State.BLOCKED);
            threads.addAll(start(Thread.ofVirtual(), 2, id -> { if (id == 0) PinnedA.touch(); else PinnedB.touch(); }));
            await(threads, Thread.State.BLOCKED);
        }
        join(threads);
        System.out.println("pinned threads got through");
    }

    public static void main(String[] args) throws Exception {
        new VirtualMonitors().mixed();
        manyLocks();
        waits();
        notifiedThenInterrupted();
        handOff();
        pinned();
    }
}
