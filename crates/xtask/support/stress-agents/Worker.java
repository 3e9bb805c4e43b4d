import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** Does {@link Work} over and over, and checks it. The debugger never pops these frames. */
final class Worker implements Runnable {
    static final LongSupplier VERSIONED = new Work.Versioned();
    static final MethodHandle VERSION;
    /** There a handle stays with an old version of a method that is redefined again and again. */
    static final boolean IS_HOTSPOT = !System.getProperty("java.vm.name").startsWith("Sleipnir");
    /** Guarded by {@link Work#SHARED}. */
    static long allRounds;

    static {
        try {
            VERSION = MethodHandles.lookup().findStatic(Work.class, "version", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private final long[] expected;
    private int newestVersion;
    long rounds;
    long gifts;

    Worker(long[] expected) {
        this.expected = expected;
    }

    /** The compiler takes {@code gift} for zero. The debugger raises it during the call, and knows by how much. */
    private long withGift(int seed) {
        int gift = 0;
        long result = Work.all(seed);
        gifts += gift;
        return result;
    }

    private void checkVersion() throws Throwable {
        int oldestAllowed = Math.max(Debuggee.installedVersion, newestVersion);
        int direct = Work.version();
        int byHandle = IS_HOTSPOT ? direct : (int) VERSION.invokeExact();
        int byInterface = (int) VERSIONED.getAsLong();
        if (direct < oldestAllowed || byHandle < direct || byInterface < byHandle) {
            throw new AssertionError("after version " + oldestAllowed + " came " + direct + ", " + byHandle + " and " + byInterface);
        }
        newestVersion = byInterface;
    }

    private void round(int seed) throws Throwable {
        long result = withGift(seed);
        if (result != expected[seed]) {
            throw new AssertionError("seed " + seed + " gave " + result + " instead of " + expected[seed]);
        }
        if (Thread.holdsLock(Work.SHARED) || Thread.holdsLock(Work.class)) {
            throw new AssertionError("a lock is still held");
        }
        checkVersion();
        synchronized (Work.SHARED) {
            allRounds++;
        }
    }

    @Override
    public void run() {
        try {
            for (; !Debuggee.isOver; rounds++) {
                round((int) (rounds % expected.length));
                // Leaves the debugger and the compiler some time on a small machine.
                if (rounds % 512 == 511) {
                    LockSupport.parkNanos(500_000);
                }
            }
        } catch (Throwable e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
