package trial;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.util.concurrent.locks.ReentrantLock;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** An outcome that is not listed is forbidden. */
public class Races {
    @JCStressTest
    @State
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class VolatileStoresPrecedeLoads {
        volatile int x, y;

        @Actor public void first(II_Result r) { x = 1; r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE)
    public static class VolatilePublishes {
        int data, early;
        volatile int ready;

        @Actor public void writer() { data = 1; ready = 1; }
        @Actor public void reader(II_Result r) { early = data; r.r1 = ready; r.r2 = data; }
    }

    @JCStressTest
    @State
    @Outcome(id = {"-1", "10"}, expect = ACCEPTABLE)
    public static class FinalFieldsAreComplete {
        static final class Holder {
            final int a, b;
            final int[] rest;

            Holder(int one) { a = one; b = 2 * one; rest = new int[] {3 * one, 4 * one}; }
        }

        int one = 1;
        Holder holder;

        @Actor public void writer() { holder = new Holder(one); }
        @Actor public void reader(I_Result r) { Holder h = holder; r.r1 = h == null ? -1 : h.a + h.b + h.rest[0] + h.rest[1]; }
    }

    @JCStressTest
    @State
    @Outcome(id = "2, 2", expect = ACCEPTABLE)
    public static class LocksExclude {
        final ReentrantLock lock = new ReentrantLock();
        int underMonitor, underLock;

        void count() {
            synchronized (this) { underMonitor++; }
            lock.lock();
            try { underLock++; } finally { lock.unlock(); }
        }

        @Actor public void first() { count(); }
        @Actor public void second() { count(); }
        @Arbiter public void check(II_Result r) { r.r1 = underMonitor; r.r2 = underLock; }
    }

    value record Two(long a, long b) {}

    value record Four(long a, long b, long c, long d) {}

    @JCStressTest
    @State
    @Outcome(id = {"2, 4", "2, 8", "4, 4", "4, 8"}, expect = ACCEPTABLE)
    public static class FlatFieldsDoNotTear {
        Two two = new Two(1, 1);
        Four four = new Four(1, 1, 1, 1);

        @Actor public void writer() { two = new Two(2, 2); four = new Four(2, 2, 2, 2); }
        @Actor public void reader(JJ_Result r) { Two t = two; Four f = four; r.r1 = t.a + t.b; r.r2 = f.a + f.b + f.c + f.d; }
    }

    @JCStressTest
    @State
    @Outcome(id = {"-1, 4", "-1, 8", "4, 4", "4, 8"}, expect = ACCEPTABLE)
    public static class FlatElementsDoNotTear {
        final Two[] twos = new Two[1];
        final Four[] fours = {new Four(1, 1, 1, 1)};

        @Actor public void writer() { twos[0] = new Two(2, 2); fours[0] = new Four(2, 2, 2, 2); }
        @Actor public void reader(JJ_Result r) { Two t = twos[0]; Four f = fours[0]; r.r1 = t == null ? -1 : t.a + t.b; r.r2 = f.a + f.b + f.c + f.d; }
    }
}
