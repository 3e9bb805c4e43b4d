// flags: -agentpath:./libFrameChanges.so -Xbatch --enable-native-access=ALL-UNNAMED
import java.util.concurrent.Callable;

/** Dropping a frame, making it return early, and hearing of its end. Each frame was hot and inlined first. */
public class FrameChanges {
    static final Object LOCK = new Object();
    static int entries, finallies, seed = 5;

    static native String forceReturn(Thread thread, char type);
    static native String notifyPop(Thread thread, int depth);
    static native void clearPops(Thread thread);
    static native void reportExits(Thread thread);
    static native void stopAtNextStep(Thread thread);
    static native void returnAtBreakpoints();

    static final class Counter {
        int count;

        synchronized long add(long amount, String label) {
            entries++;
            count++;
            for (long i = 0; i < Hold.turns; i++) Hold.turn = i;
            return amount + label.length();
        }
    }

    static long middle(int n) {
        entries += 100;
        var counter = new Counter();
        long sum = 1000 * n + counter.add(n, "ab");
        return sum + 1_000_000L * counter.count + (Thread.holdsLock(counter) ? -1 : 0);
    }

    static Object outer() {
        entries = 0;
        return middle(seed);
    }

    static void pop(Thread.Builder kind) throws Exception {
        Hold hold = Hold.suspended(kind, FrameChanges::outer);
        System.out.println("pop " + Agent.stack(hold.thread) + ": " + Agent.popFrame(hold.thread));
        System.out.println("  it is called again: " + hold.finish() + ", " + entries + " entries");

        hold = Hold.atBreakpoint(kind, Counter.class, "add", 3, FrameChanges::outer);
        Agent.setLocal(hold.thread, "add", "amount", 70L);
        stopAtNextStep(hold.thread);
        System.out.println("pop at a breakpoint: " + Agent.popFrame(hold.thread));
        step(hold);
        System.out.println("  with the changed argument: " + hold.finish() + ", " + entries + " entries");

        // This is how a debugger drops several frames.
        hold = Hold.atBreakpoint(kind, Counter.class, "add", 1, FrameChanges::outer);
        for (int i = 0; i < 2; i++) {
            stopAtNextStep(hold.thread);
            System.out.println("pop one of two: " + Agent.popFrame(hold.thread));
            step(hold);
        }
        System.out.println("  " + hold.finish() + ", " + entries + " entries");
    }

    static void step(Hold hold) {
        Agent.resume(hold.thread);
        Agent.awaitState(hold.thread, "SUSPENDED");
        System.out.println("  the next step is " + Agent.top(hold.thread) + " in " + Agent.stack(hold.thread));
    }

    static int anInt() { for (long i = 0; i < Hold.turns; i++) Hold.turn = i; return 1; }
    static boolean aBoolean() { for (long i = 0; i < Hold.turns; i++) Hold.turn = i; return false; }
    static long aLong() { for (long i = 0; i < Hold.turns; i++) Hold.turn = i; return 1; }
    static float aFloat() { for (long i = 0; i < Hold.turns; i++) Hold.turn = i; return 1; }
    static double aDouble() { for (long i = 0; i < Hold.turns; i++) Hold.turn = i; return 1; }
    static String aString() { for (long i = 0; i < Hold.turns; i++) Hold.turn = i; return "usual"; }

    static void locked() {
        finallies = 0;
        synchronized (LOCK) {
            try {
                for (long i = 0; i < Hold.turns; i++) Hold.turn = i;
            } finally {
                finallies++;
            }
        }
    }

    static void force(Thread.Builder kind, char type, char wrongType, Callable<Object> work) throws Exception {
        Hold hold = Hold.suspended(kind, work);
        System.out.println("return from " + Agent.stack(hold.thread) + " as " + wrongType + ": " + forceReturn(hold.thread, wrongType)
                + ", as " + type + ": " + forceReturn(hold.thread, type) + ", gives " + hold.finish());
    }

    static void force(Thread.Builder kind) throws Exception {
        force(kind, 'I', 'J', () -> seed + anInt());
        force(kind, 'I', 'V', FrameChanges::aBoolean);
        force(kind, 'J', 'D', () -> seed + aLong());
        force(kind, 'F', 'I', () -> seed + aFloat());
        force(kind, 'D', 'F', () -> seed + aDouble());
        force(kind, 'L', 'I', () -> aString().toUpperCase());
        force(kind, 'V', 'L', () -> { locked(); return finallies + 10 * (Thread.holdsLock(LOCK) ? 1 : 0); });
        force(kind, 'J', 'L', FrameChanges::outer);

        Hold hold = Hold.suspended(kind, () -> aString());
        System.out.println("an object of another class: " + Agent.returnObject(hold.thread, LOCK) + ", null: " + Agent.returnObject(hold.thread, null)
                + ", gives " + hold.finish());
        hold = Hold.atBreakpoint(kind, Counter.class, "add", 1, FrameChanges::outer);
        notifyPop(hold.thread, 0);
        reportExits(hold.thread);
        System.out.println("at a breakpoint, with events: " + forceReturn(hold.thread, 'J'));
        System.out.println(hold.finish());
    }

    static int thrower(boolean throwsNow) {
        Hold.here();
        if (throwsNow) throw new IllegalStateException();
        return 1;
    }

    static int passing(boolean throwsNow) { return thrower(throwsNow) + 1; }

    static int catching() {
        try {
            return passing(Hold.turns > 2);
        } catch (IllegalStateException e) {
            return -1;
        }
    }

    static int returning() { return passing(false); }

    static void notifications(Thread.Builder kind) throws Exception {
        for (Callable<Object> work : java.util.List.<Callable<Object>>of(FrameChanges::returning, FrameChanges::catching)) {
            Hold hold = Hold.suspended(kind, work);
            int depth = Agent.depthOf(hold.thread, "thrower");
            System.out.println("notify " + notifyPop(hold.thread, depth) + " " + notifyPop(hold.thread, depth + 2) + ", again " + notifyPop(hold.thread, depth));
            System.out.println(hold.finish());
        }
        Hold hold = Hold.suspended(kind, FrameChanges::returning);
        notifyPop(hold.thread, Agent.depthOf(hold.thread, "thrower"));
        clearPops(hold.thread);
        System.out.println("after clearing, one more: " + notifyPop(hold.thread, Agent.depthOf(hold.thread, "passing")));
        System.out.println(hold.finish());

        Thread sleeper = Agent.start(kind, "sleeper", FrameChanges::sleeping);
        Agent.await("sleep", () -> sleeper.getState() == Thread.State.TIMED_WAITING);
        Agent.suspend(sleeper);
        System.out.println("asleep: notify " + notifyPop(sleeper, Agent.depthOf(sleeper, "sleeping")) + ", pop " + Agent.popFrame(sleeper)
                + ", return " + forceReturn(sleeper, 'V'));
        Agent.resume(sleeper);
        sleeper.interrupt();
        sleeper.join();
    }

    static void sleeping() {
        while (!Thread.interrupted()) java.util.concurrent.locks.LockSupport.parkNanos(1L << 40);
    }

    public static void main(String[] args) throws Exception {
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- " + Agent.kind(kind));
            pop(kind);
            force(kind);
            notifications(kind);
        }
        returnAtBreakpoints();
        Agent.breakpoint(FrameChanges.class, "anInt", 0, true);
        System.out.println("a thread makes its own frame return: " + anInt());
    }
}
