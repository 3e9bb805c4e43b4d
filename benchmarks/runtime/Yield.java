// A virtual thread yields a million times, on one carrier and near the bottom of its stack.
import java.util.function.LongSupplier;

public final class Yield implements LongSupplier {
    static {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
    }

    private long sum;

    private void yieldOften() {
        for (int i = 0; i < 1_000_000; i++) {
            Thread.yield();
            sum += i;
        }
    }

    @Override
    public long getAsLong() {
        sum = 0;
        try {
            Thread.startVirtualThread(this::yieldOften).join();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return sum;
    }
}
