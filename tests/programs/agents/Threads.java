// flags: -agentpath:./libThreads.so --enable-native-access=ALL-UNNAMED
import java.util.concurrent.locks.LockSupport;

/** Platform and virtual threads in each state: looking at them, suspending, interrupting and stopping them. */
public class Threads {
    static final Object LOCK = new Object(), SIGNAL = new Object();
    static volatile boolean isReleased;

    static native void info(Thread thread);
    static native void traces(Thread thread);
    static native void groups(ThreadGroup group);
    static native void storage(Thread other);
    static native void suspendTogether(Thread a, Thread b, Thread ended);
    static native void interrupt(Thread thread);
    static native String stop(Thread thread, Throwable exception);
    static native void runAgentThread(Thread thread);
    static native void stayInC();
    static native void leaveC();
    static native void attachFromC();
    static native void reportLives(boolean isOn);

    static void inner(Agent.Action action) throws Exception { action.run(); }

    static void outer(Agent.Action action) throws Exception { inner(action); }

    static Thread reaching(Thread.Builder kind, String name, Thread.State state, Agent.Action action) {
        Thread thread = Agent.start(kind, name, () -> outer(action));
        Agent.await(name, () -> thread.getState() == state);
        return thread;
    }

    static void park() {
        while (!isReleased) LockSupport.park();
    }

    static void look(Thread thread) {
        System.out.println(thread.getName() + " " + Agent.state(thread) + " in " + Agent.stack(thread));
        Agent.suspend(thread);
        System.out.println("  suspended " + Agent.state(thread));
        Agent.resume(thread);
    }

    static void states(Thread.Builder kind) throws Exception {
        isReleased = false;
        Thread[] interruptible = {
            reaching(kind, "sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(100_000)),
            reaching(kind, "waiting", Thread.State.WAITING, () -> { synchronized (SIGNAL) { SIGNAL.wait(); } }),
            reaching(kind, "waiting a while", Thread.State.TIMED_WAITING, () -> { synchronized (SIGNAL) { SIGNAL.wait(100_000); } }),
            reaching(kind, "parked a while", Thread.State.TIMED_WAITING, () -> { while (!Thread.interrupted()) LockSupport.parkNanos(1L << 40); }),
        };
        for (Thread thread : interruptible) {
            look(thread);
            interrupt(thread);
            thread.join();
        }
        Thread blocked;
        synchronized (LOCK) {
            look(blocked = reaching(kind, "blocked", Thread.State.BLOCKED, () -> { synchronized (LOCK) { isReleased = false; } }));
        }
        blocked.join();
        System.out.println("ended " + Agent.state(blocked) + ", unstarted " + Agent.state(kind.unstarted(() -> {})));
        info(blocked);

        Thread inC = Agent.start(kind, "in C", () -> outer(Threads::stayInC));
        Agent.await("C", () -> Agent.stack(inC).contains("stayInC") && Agent.state(inC).contains("IN_NATIVE"));
        look(inC);
        Agent.suspend(inC);
        leaveC();
        System.out.println("a suspended thread gets back from C: " + inC.join(java.time.Duration.ofMillis(50)));
        Agent.resume(inC);
        inC.join();

        Thread parked = reaching(kind, "parked", Thread.State.WAITING, Threads::park);
        look(parked);
        info(parked);
        traces(parked);
        storage(parked);
        Hold hold = Hold.spinning(kind, () -> { outer(Hold::here); return "done"; });
        interrupt(hold.thread);
        look(hold.thread);
        suspendTogether(parked, hold.thread, blocked);
        isReleased = true;
        LockSupport.unpark(parked);
        long turn = Hold.turn;
        System.out.println("suspended threads move: " + (parked.join(java.time.Duration.ofMillis(50)) || Hold.turn != turn));
        Agent.resume(parked);
        parked.join();
        System.out.println(hold.finish());
    }

    static Object guarded() {
        try {
            synchronized (LOCK) {
                Hold.here();
            }
            return "not stopped";
        } catch (IllegalStateException e) {
            return "caught " + e.getMessage() + ", holds the lock: " + Thread.holdsLock(LOCK);
        }
    }

    static void stopping(Thread.Builder kind) throws Exception {
        var planted = new IllegalStateException("planted");
        Agent.start(kind, "stopping itself", () -> stop(Thread.currentThread(), planted)).join();
        Hold hold = Hold.atBreakpoint(kind, Threads.class, "guarded", 1, Threads::guarded);
        System.out.println("stop at a breakpoint: " + stop(hold.thread, planted) + ", " + hold.finish());
        hold = Hold.spinning(kind, Threads::guarded);
        String outcome = stop(hold.thread, planted);
        if (outcome.equals("NONE")) hold.thread.join();
        System.out.println("stop when running: " + outcome + ", " + hold.finish());
        // A VM may refuse the rest for a virtual thread.
        if (hold.thread.isVirtual()) return;
        hold = Hold.suspended(kind, Threads::guarded);
        System.out.println("stop when suspended: " + stop(hold.thread, planted) + ", " + hold.finish());
        Thread sleeping = reaching(kind, "sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(100_000));
        stop(sleeping, planted);
        sleeping.join();
    }

    public static void main(String[] args) throws Exception {
        info(null);
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- " + Agent.kind(kind));
            states(kind);
            stopping(kind);
        }

        System.out.println("-- groups");
        isReleased = false;
        ThreadGroup group = new ThreadGroup("family"), child = new ThreadGroup(group, "child");
        group.setMaxPriority(7);
        Thread member = reaching(Thread.ofPlatform().group(group).priority(3), "member", Thread.State.WAITING, Threads::park);
        info(member);
        groups(group);
        groups(child);

        System.out.println("-- lives");
        reportLives(true);
        Agent.start(Thread.ofPlatform(), "short life", () -> System.out.println("running")).join();
        var forAgent = new Thread(() -> System.out.println("the agent's thread ran Java's task"), "agent's life");
        runAgentThread(forAgent);
        forAgent.join();
        attachFromC();
        reportLives(false);
    }
}
