// flags: -agentpath:./libStepping.so -Xbatch --enable-native-access=ALL-UNNAMED
import java.util.concurrent.Callable;

/** Breakpoints, single steps, and the entry and exit of methods, all turned on after the code is hot. */
public class Stepping {
    static final int STEP = 60, BREAKPOINT = 62, ENTRY = 65, EXIT = 66;
    static int seed = 2;

    static native void listen(int event, Thread thread, boolean isOn);
    static native void stepFromBreakpoints();
    static native void watchJdk(Class<?> holder, String method, String descriptor, boolean isOn);
    static native int hitsInJdk();
    static native long inC(long n);

    record Pair(int left, int right) {
        int sum() { return left + right; }
    }

    static int twice(int n) {
        return 2 * n;
    }

    static int loop() {
        int sum = 0;
        for (int i = 0; i < seed; i++) {
            sum += twice(i);
        }
        return sum;
    }

    static int varied(int n) {
        switch (n) {
            case 1 -> n += 300;
            case 2 -> n = new Pair(n, 1).sum();
            default -> n = 0;
        }
        try {
            return 1 / (n - 3);
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    static boolean aBoolean() { return true; }
    static byte aByte() { return -3; }
    static float aFloat() { return 1.5f; }
    static synchronized double aDouble() { return -2.25; }
    static int[] noArray() { return null; }
    static String aString() { return "text"; }
    static void failing() { throw new IllegalStateException(); }
    static void passing() { failing(); }
    static void empty() {}

    static Object calls() {
        aBoolean();
        aByte();
        aFloat();
        aDouble();
        noArray();
        empty();
        inC(1L << 40);
        try {
            passing();
        } catch (IllegalStateException e) {
            new Pair(1, 2).left();
        }
        return aString();
    }

    static void with(Thread.Builder kind, String title, Callable<Object> work, int... events) throws Exception {
        System.out.println(title);
        Hold.warm(work);
        Agent.start(kind, "stepped", () -> {
            for (int event : events) listen(event, Thread.currentThread(), true);
            Object result = work.call();
            for (int event : events) listen(event, Thread.currentThread(), false);
            System.out.println("gives " + result + ", and unobserved " + work.call());
        }).join();
    }

    static int afterHold() {
        Hold.here();
        return twice(seed);
    }

    /** The frame is under way in optimized code when the agent comes. */
    static void inRunningFrames(Thread.Builder kind) throws Exception {
        for (int event : new int[] {BREAKPOINT, STEP, ENTRY, EXIT}) {
            System.out.println("event " + event + " in a running frame");
            Hold hold = Hold.spinning(kind, Stepping::afterHold);
            listen(event, hold.thread, true);
            if (event == BREAKPOINT) Agent.breakpoint(Stepping.class, "afterHold", 1, true);
            System.out.println("gives " + hold.finish());
            if (event == BREAKPOINT) Agent.breakpoint(Stepping.class, "afterHold", 1, false);
        }
    }

    static void breakpoints() throws Exception {
        Hold.warm(Stepping::loop);
        listen(BREAKPOINT, null, true);
        Agent.breakpoint(Stepping.class, "twice", 0, true);
        Agent.breakpoint(Stepping.class, "loop", 4, true);
        System.out.println("two breakpoints: " + loop());
        Agent.breakpoint(Stepping.class, "twice", 0, false);
        System.out.println("one: " + loop());
        listen(BREAKPOINT, null, false);
        Hold.warm(Stepping::loop);
        listen(BREAKPOINT, null, true);
        System.out.println("hot again while the event was off: " + loop());
        Agent.breakpoint(Stepping.class, "loop", 4, false);
        System.out.println("none: " + loop());
    }

    static int magnitude() { return Integer.reverse(seed) + Integer.signum(seed); }

    static void inTheJdk() throws Exception {
        Hold.warm(Stepping::magnitude);
        watchJdk(Integer.class, "signum", "(I)I", true);
        Hold.warm(Stepping::magnitude);
        watchJdk(Integer.class, "signum", "(I)I", false);
        System.out.println("hits in a method of the JDK: " + hitsInJdk());
    }

    public static void main(String[] args) throws Exception {
        breakpoints();
        inTheJdk();
        listen(BREAKPOINT, null, false);
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- " + Agent.kind(kind));
            with(kind, "steps of a loop", Stepping::loop, STEP);
            with(kind, "steps of a switch, a constructor and an exception", () -> varied(seed), STEP);
            with(kind, "entries and exits", Stepping::calls, ENTRY, EXIT);
            Agent.breakpoint(Stepping.class, "twice", 0, true);
            with(kind, "all at one place", () -> twice(seed), STEP, BREAKPOINT, ENTRY, EXIT);
            Agent.breakpoint(Stepping.class, "twice", 0, false);
            inRunningFrames(kind);
        }
        stepFromBreakpoints();
        Agent.breakpoint(Stepping.class, "twice", 0, true);
        with(Thread.ofPlatform(), "steps from a breakpoint, out into the caller", Stepping::afterHold, BREAKPOINT);
    }
}
