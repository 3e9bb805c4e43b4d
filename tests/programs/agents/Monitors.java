// flags: -agentpath:./libMonitors.so -Xbatch --enable-native-access=ALL-UNNAMED
// record with: -Xint
/** Who owns and who awaits a monitor, the events of contention and waiting, and raw monitors. */
public class Monitors {
    static final class Lock {
        final String name;
        boolean isSignalled;

        Lock(String name) { this.name = name; }

        @Override
        public String toString() { return name; }

        synchronized void holding(Lock next) {
            synchronized (next) {
                synchronized (this) {
                    Hold.here();
                }
            }
        }
    }

    static final Lock FIRST = new Lock("first"), SECOND = new Lock("second");

    static native void owned(Thread thread);
    static native void usage(Object object);
    static native void report(Class<?> ofLocks);
    static native int events();
    static native void enterFromC(Object object);
    static native void rawAlone();
    static native void rawWait();
    static native void rawNotify(int waiting, boolean all);

    /** A compiler may leave out the lock on the object that never escapes. */
    static Object nested() {
        synchronized (FIRST) {
            new Lock("local").holding(SECOND);
        }
        return "done";
    }

    static void ownership(Thread.Builder kind) throws Exception {
        Hold hold = Hold.suspended(kind, Monitors::nested);
        owned(hold.thread);
        usage(FIRST);
        Thread blocked = Agent.start(kind, "blocked", () -> { synchronized (new Lock("its own")) { synchronized (SECOND) { SECOND.isSignalled = true; } } });
        Agent.awaitState(blocked, "BLOCKED");
        owned(blocked);
        usage(SECOND);
        System.out.println(hold.finish());
        blocked.join();
        usage(SECOND);

        var lock = new Lock("awaited");
        Thread waiting = Agent.start(kind, "waiting", () -> { synchronized (FIRST) { synchronized (lock) { while (!lock.isSignalled) lock.wait(); } } });
        Agent.await("waiting", () -> waiting.getState() == Thread.State.WAITING);
        owned(waiting);
        usage(lock);
        synchronized (lock) {
            lock.isSignalled = true;
            lock.notify();
            Agent.awaitState(waiting, "BLOCKED");
            usage(lock);
        }
        waiting.join();
    }

    static void events(Thread.Builder kind) throws Exception {
        var lock = new Lock("contended");
        int before = events();
        Thread thread;
        synchronized (lock) {
            thread = Agent.start(kind, "contender", () -> {
                synchronized (lock) {
                    lock.wait(5);
                    lock.wait();
                }
            });
            Agent.await("contention", () -> events() > before);
        }
        Agent.await("the second wait", () -> events() == before + 5 && thread.getState() == Thread.State.WAITING);
        thread.interrupt();
        thread.join();
    }

    static void raw() throws Exception {
        rawAlone();
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) threads[i] = Agent.start(Thread.ofPlatform(), "raw", Monitors::rawWait);
        rawNotify(3, false);
        rawNotify(2, true);
        for (Thread thread : threads) thread.join();
        Thread interrupted = Agent.start(Thread.ofPlatform(), "raw", () -> { rawWait(); System.out.println("still interrupted: " + Thread.interrupted()); });
        rawNotify(-1, false);
        interrupted.interrupt();
        interrupted.join();
    }

    public static void main(String[] args) throws Exception {
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- " + Agent.kind(kind));
            ownership(kind);
        }
        enterFromC(FIRST);
        report(Lock.class);
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- events, " + Agent.kind(kind));
            events(kind);
        }
        System.out.println("-- raw");
        raw();
    }
}
