// A million virtual threads start, all wait on one latch, and end.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

public final class WaitingThreads implements LongSupplier {
    private static final int THREADS = 1_000_000;

    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public long getAsLong() {
        var started = new CountDownLatch(THREADS);
        var gate = new CountDownLatch(1);
        var ended = new CountDownLatch(THREADS);
        var sum = new LongAdder();
        for (int i = 0; i < THREADS; i++) {
            int number = i;
            Thread.startVirtualThread(() -> {
                started.countDown();
                await(gate);
                sum.add(number);
                ended.countDown();
            });
        }
        await(started);
        gate.countDown();
        await(ended);
        return sum.sum();
    }
}
