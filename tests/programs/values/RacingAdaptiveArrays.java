// flags: --enable-preview -Xmx48m -XX:+IgnoreUnrecognizedVMOptions -XX:+StressAdaptiveArrays
// Threads race to give an array its layout, and go on storing while another changes that. No store is lost, and no
// element is torn. The argument is the number of arrays.
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class RacingAdaptiveArrays {
    sealed interface Checked { boolean isWhole(); }
    value record Ints(int a, int b) implements Checked { public boolean isWhole() { return a == b; } }
    value record Longs(long a, long b) implements Checked { public boolean isWhole() { return a == b; } }
    value record Triple(double a, double b, double c) implements Checked { public boolean isWhole() { return a == b && b == c; } }
    record Misfit() implements Checked { public boolean isWhole() { return true; } }

    static final int LENGTH = 256, SHARED = 100, WRITERS = 2, PASSES = 30;
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    static final AtomicLong TORN = new AtomicLong(), LOST = new AtomicLong();
    static volatile Object[] current;

    /** Kind 3 is a union. */
    static Checked make(int kind, int n) {
        return switch (kind == 3 ? n % 3 : kind) {
            case 0 -> new Ints(n, n);
            case 1 -> new Longs(n * 0x1_0000_0001L, n * 0x1_0000_0001L);
            default -> new Triple(n, n, n);
        };
    }

    /** Each writer has elements of its own, and all store to one more. */
    static void write(Object[] array, int kind, int id) {
        int torn = 0, lost = 0;
        for (int pass = 1; pass <= PASSES; pass++) {
            for (int i = id; i < SHARED; i += WRITERS) {
                if (pass > 1 && array[i] != make(kind, pass - 1 + i)) lost++;
                array[i] = make(kind, pass + i);
                array[SHARED] = make(kind, pass * i + id);
            }
            VarHandle.acquireFence();
            for (int i = 0; i <= SHARED; i++) if (array[i] instanceof Checked value && !value.isWhole()) torn++;
        }
        TORN.addAndGet(torn);
        LOST.addAndGet(lost);
    }

    static void disturb(Object[] array, int kind, int round) {
        while (array[0] == null && round % 5 != 0) VarHandle.acquireFence();
        switch (round / 4 % 4) {
            case 0 -> array[LENGTH - 1] = new Misfit();
            case 1 -> ELEMENT.setVolatile(array, LENGTH - 1, make(kind, 1));
            case 2 -> System.arraycopy(new Checked[] {make(kind, 1), new Misfit()}, 0, array, LENGTH - 2, 2);
            default -> {
                for (Object value : array.clone()) if (value != null && !((Checked) value).isWhole()) TORN.incrementAndGet();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 400;
        var barrier = new CyclicBarrier(WRITERS + 1);
        for (int id = 0; id < WRITERS; id++) {
            int own = id;
            Thread.ofPlatform().start(() -> {
                try {
                    for (int round = 0; round < rounds; round++) {
                        barrier.await();
                        write(current, round % 4, own);
                        barrier.await();
                    }
                } catch (InterruptedException | BrokenBarrierException e) {
                    throw new AssertionError(e);
                }
            });
        }
        for (int round = 0; round < rounds; round++) {
            int kind = round % 4;
            Object[] array = kind == 3 ? new Checked[LENGTH] : new Object[LENGTH];
            if (round % 3 != 0) array[1] = make(kind, 0);
            current = array;
            barrier.await();
            disturb(array, kind, round);
            barrier.await();
            for (int i = 0; i < SHARED; i++) if (array[i] != make(kind, PASSES + i)) LOST.incrementAndGet();
        }
        System.out.println("torn: " + TORN + ", lost: " + LOST);
    }
}
