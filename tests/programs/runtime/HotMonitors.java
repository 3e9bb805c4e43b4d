// Hot code takes inflated locks: recursively, under contention, around waits, while collections deflate them, and on
// more objects at once than generated code can look up.
import java.util.concurrent.atomic.AtomicInteger;

public class HotMonitors {
    static final class Counter {
        long value;

        synchronized void add(int depth) {
            if (depth > 0) other.bump(this, depth);
            value++;
        }
    }

    static final class Other {
        void bump(Counter counter, int depth) {
            // Another lock between two entries makes a thin lock inflate.
            synchronized (new int[1]) { counter.add(depth - 1); }
        }
    }

    static final Other other = new Other();

    public static void main(String[] args) throws Exception {
        var shared = new Counter();
        var wrong = new AtomicInteger();
        var threads = new Thread[4];
        for (int id = 0; id < threads.length; id++) {
            var builder = id < 3 ? Thread.ofPlatform() : Thread.ofVirtual();
            threads[id] = builder.start(() -> {
                for (int i = 0; i < 300_000; i++) {
                    shared.add(i % 3);
                    if (Thread.holdsLock(shared)) wrong.incrementAndGet();
                    if (i % 50_000 == 0) {
                        synchronized (shared) {
                            try { shared.wait(1); } catch (InterruptedException e) { wrong.incrementAndGet(); }
                        }
                    }
                }
            });
        }
        for (int i = 0; i < 5; i++) { Thread.sleep(10); System.gc(); }
        for (Thread thread : threads) thread.join();
        System.out.println("shared " + shared.value + ", wrong " + wrong);

        var many = new Counter[80_000];
        for (int i = 0; i < many.length; i++) many[i] = new Counter();
        System.gc();
        long sum = 0;
        for (int round = 0; round < 2; round++) {
            for (Counter counter : many) {
                synchronized (counter) { synchronized (many) { counter.add(0); } }
                sum += counter.value + (Thread.holdsLock(counter) ? 1000 : 0);
            }
        }
        System.out.println("many " + sum);
    }
}
