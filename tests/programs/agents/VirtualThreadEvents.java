// flags: -agentpath:./libVirtualThreadEvents.so --enable-native-access=ALL-UNNAMED -Djdk.virtualThreadScheduler.parallelism=2
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** What only virtual threads have: their own events, carriers, and being suspended all at once. */
public class VirtualThreadEvents {
    static native void report(boolean isOn);
    static native boolean hasEnded();
    static native boolean isUnmounted();
    static native Thread carrierOf(Thread thread);
    static native Thread mountedOn(Thread carrier);
    static native void fromInside();
    static native void suspendAll(Thread[] except);
    static native void resumeAll(Thread[] except);
    static native void watchEntries(Thread thread);

    static void marked() {}

    static void life() throws Exception {
        var gate = new Semaphore(0);
        report(true);
        Thread thread = Agent.start(Thread.ofVirtual(), "watched", () -> {
            fromInside();
            gate.acquireUninterruptibly();
            System.out.println("woken");
        });
        Agent.await("parking", () -> thread.getState() == Thread.State.WAITING && isUnmounted());
        System.out.println("parked, on the carrier " + carrierOf(thread));
        gate.release();
        Agent.await("the end", VirtualThreadEvents::hasEnded);
        report(false);
    }

    static Object spin() {
        Hold.here();
        return "done";
    }

    static void carriers() throws Exception {
        Hold hold = Hold.suspended(Thread.ofVirtual(), VirtualThreadEvents::spin);
        Thread carrier = carrierOf(hold.thread);
        System.out.println("the carrier carries it: " + (mountedOn(carrier) == hold.thread) + ", main carries " + mountedOn(Thread.currentThread()));
        System.out.println("virtual " + Agent.state(hold.thread) + " in " + Agent.stack(hold.thread));
        System.out.println("carrier " + Agent.state(carrier) + " in " + Agent.stack(carrier));
        Agent.resume(hold.thread);
        Agent.suspend(carrier);
        long turn = Hold.turn;
        Agent.await("progress on a suspended carrier", () -> Hold.turn > turn + 1000);
        System.out.println("virtual " + Agent.state(hold.thread) + ", carrier " + Agent.state(carrier));
        Agent.resume(carrier);
        System.out.println(hold.finish());
    }

    static void allAtOnce() throws Exception {
        var gate = new Semaphore(0);
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) {
            Thread thread = threads[i] = Agent.start(Thread.ofVirtual(), "parked " + i, () -> { while (gate.availablePermits() == 0) Thread.sleep(1); });
            Agent.await("parking", () -> thread.getState() == Thread.State.TIMED_WAITING);
        }
        Runnable print = () -> System.out.println("suspended: " + java.util.Arrays.stream(threads).map(t -> Agent.state(t).contains("SUSPENDED")).toList());
        suspendAll(new Thread[] {threads[0]});
        print.run();
        Thread late = Agent.start(Thread.ofVirtual(), "late", () -> {});
        System.out.println("one that starts meanwhile ends: " + late.join(Duration.ofMillis(100)));
        Agent.resume(threads[1]);
        print.run();
        Agent.suspend(threads[0]);
        resumeAll(new Thread[] {threads[2]});
        print.run();
        gate.release();
        late.join();
        System.out.println("the last one ends: " + threads[2].join(Duration.ofMillis(50)));
        resumeAll(new Thread[0]);
        for (Thread thread : threads) thread.join();
    }

    /** An event that is enabled for one virtual thread follows it, and is not left behind on its carriers. */
    static void eventsFollowTheThread() throws Exception {
        var gate = new Semaphore(0);
        Agent.Action work = () -> {
            gate.acquire();
            for (int i = 0; i < 3; i++) {
                marked();
                Thread.sleep(2);
            }
        };
        Thread chosen = Agent.start(Thread.ofVirtual(), "chosen", work), other = Agent.start(Thread.ofVirtual(), "other", work);
        Agent.await("parking", () -> chosen.getState() == Thread.State.WAITING);
        watchEntries(chosen);
        gate.release(2);
        chosen.join();
        other.join();
    }

    public static void main(String[] args) throws Exception {
        // The first use of a class may park or block.
        Agent.start(Thread.ofVirtual(), "first", () -> { Thread.sleep(1); System.out.println("started"); }).join();
        life();
        carriers();
        allAtOnce();
        eventsFollowTheThread();
    }
}
