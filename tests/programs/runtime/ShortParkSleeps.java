// An idle consumer that backs off with a very short park or sleep counts on giving up its processor.
import java.nio.file.*;
import java.util.concurrent.locks.LockSupport;

public class ShortParkSleeps {
    static final int TIMES = 200;

    static long timesAsleep() throws Exception {
        for (String line : Files.readAllLines(Path.of("/proc/thread-self/status"))) {
            if (line.startsWith("voluntary_ctxt_switches:")) return Long.parseLong(line.replaceAll("\\D", ""));
        }
        throw new AssertionError("the kernel does not count switches");
    }

    public static void main(String[] args) throws Exception {
        for (int nanos : new int[] {1, 100, 1_000, 10_000}) {
            long start = timesAsleep();
            for (int i = 0; i < TIMES; i++) LockSupport.parkNanos(nanos);
            long parked = timesAsleep();
            for (int i = 0; i < TIMES; i++) Thread.sleep(0, nanos);
            System.out.println(nanos + " ns: park " + (parked - start > TIMES / 4) + ", sleep " + (timesAsleep() - parked > TIMES / 4));
        }
    }
}
