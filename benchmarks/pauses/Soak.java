import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** Runs {@link MixedLifetimes} at a steady rate, and fails if the whole heap is ever collected in one pause. */
public final class Soak {
    private static final int REQUESTS_IN_BURST = 100, BURSTS_A_SECOND = 100;

    public static void main(String[] args) throws InterruptedException {
        var workload = new MixedLifetimes(Integer.parseInt(args[0]));
        GarbageCollectorMXBean full = ManagementFactory.getGarbageCollectorMXBeans().stream()
            .filter(collector -> collector.getName().endsWith("Old Generation")).findFirst().orElseThrow();
        long whileSmall = full.getCollectionCount(), request = 0, longest = 0;
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1_000_000_000;
        for (long burst = 1; System.nanoTime() < end; burst++) {
            long started = System.nanoTime();
            for (int i = 0; i < REQUESTS_IN_BURST; i++) workload.applyAsLong(request++);
            long taken = System.nanoTime() - started;
            longest = Math.max(longest, taken);
            if (full.getCollectionCount() != whileSmall) throw new AssertionError("a full collection after " + request + " requests");
            if (burst % (60 * BURSTS_A_SECOND) == 0) {
                long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
                System.out.printf("%,d requests, %d MB in use, longest burst %d ms%n", request, used >> 20, longest / 1_000_000);
                longest = 0;
            }
            Thread.sleep(java.time.Duration.ofNanos(Math.max(0, 1_000_000_000 / BURSTS_A_SECOND - taken)));
        }
        System.out.println("no full collection");
    }
}
