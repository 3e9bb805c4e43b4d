import java.util.Arrays;

/** Runs the workers until the debugger has had enough. Its arguments are the right result for each seed. */
final class Debuggee {
    static final int PLATFORM_THREADS = 2, VIRTUAL_THREADS = 3;
    static final Thread[] THREADS = new Thread[PLATFORM_THREADS + VIRTUAL_THREADS];

    // The debugger writes these.
    static volatile int installedVersion;
    static volatile long giftsGiven;
    static volatile boolean isOver;

    /** The debugger begins here. */
    static void ready() {}

    public static void main(String[] args) throws InterruptedException {
        long[] expected = Arrays.stream(args).mapToLong(Long::parseLong).toArray();
        // Loads and links all that the work needs, which would be slow to step through.
        for (int seed = 0; seed < expected.length; seed++) {
            Work.all(seed);
        }
        var workers = new Worker[THREADS.length];
        for (int i = 0; i < THREADS.length; i++) {
            workers[i] = new Worker(expected);
            Thread.Builder builder = i < PLATFORM_THREADS ? Thread.ofPlatform().name("platform-" + i) : Thread.ofVirtual().name("virtual-" + i);
            THREADS[i] = builder.start(workers[i]);
        }
        ready();
        long rounds = 0, gifts = 0;
        for (int i = 0; i < THREADS.length; i++) {
            THREADS[i].join();
            rounds += workers[i].rounds;
            gifts += workers[i].gifts;
        }
        if (rounds != Worker.allRounds || gifts != giftsGiven) {
            throw new AssertionError(Worker.allRounds + " of " + rounds + " rounds were counted, and " + gifts + " of " + giftsGiven + " gifts");
        }
        System.out.println(rounds + " right results");
    }
}
