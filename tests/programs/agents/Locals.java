// flags: -agentpath:./libLocals.so -Xbatch --add-modules=jdk.incubator.vector --enable-native-access=ALL-UNNAMED
// record with: -Xint
import java.util.concurrent.Semaphore;
import jdk.incubator.vector.IntVector;

/** Reading and setting the locals of frames that were hot: inlined, with objects and vectors that were never allocated. */
public class Locals {
    static final class Box {
        int width;
        Box next;

        Box(int width) { this.width = width; }

        int widen(int by) {
            Hold.here();
            return width += by;
        }

        @Override
        public String toString() { return "Box " + width; }
    }

    static int seed = 5;

    static native Object instance(Thread thread, int depth);
    static native void refusals(Thread thread, int depth);
    static native void changeCaller();

    static double primitives(int i, long j, float f, double d, boolean z, char c) {
        int unusedLater = i * 3;
        Hold.here();
        return i + j + f + d + (z ? c : 0);
    }

    static Object callPrimitives() {
        String label = "sum ";
        double sum = primitives(seed, seed * 10_000_000_000L, seed / 2f, seed / 4d, seed > 0, 'a');
        return label.concat(Long.toString((long) (sum * 4)));
    }

    static void primitives(Thread.Builder kind) throws Exception {
        Hold hold = Hold.suspended(kind, Locals::callPrimitives);
        Thread thread = hold.thread;
        System.out.println(Agent.stack(thread) + " " + Agent.locals(thread, "primitives", "i", "j", "f", "d", "z", "c", "unusedLater"));
        refusals(thread, Agent.depthOf(thread, "primitives"));
        if (!thread.isVirtual()) {
            Agent.setLocal(thread, "primitives", "i", -1);
            Agent.setLocal(thread, "primitives", "j", -1L << 33);
            Agent.setLocal(thread, "primitives", "f", 0.25f);
            Agent.setLocal(thread, "primitives", "d", 100.5);
            Agent.setLocal(thread, "primitives", "z", 0);
            Agent.setLocal(thread, "callPrimitives", "label", new String("changed "));
            System.gc();
            System.out.println("set to " + Agent.locals(thread, "primitives", "i", "j", "f", "d", "z") + Agent.locals(thread, "callPrimitives", "label"));
        }
        System.out.println(hold.finish());
    }

    static int unescaped() {
        Box box = new Box(seed), alias = box;
        box.next = new Box(2 * seed);
        box.next.next = box;
        int[] pair = {seed, 7};
        Box neverUsed = new Box(3);
        int widened = box.widen(1);
        return widened + 1000 * alias.next.width + 1_000_000 * pair[1];
    }

    static void objects(Thread.Builder kind) throws Exception {
        Hold hold = Hold.suspended(kind, Locals::unescaped);
        Thread thread = hold.thread;
        var box = (Box) Agent.local(thread, "unescaped", "box");
        System.gc();
        System.out.println(Agent.locals(thread, "unescaped", "box", "neverUsed") + ", then " + box.next);
        System.out.println("one object: " + (box == Agent.local(thread, "unescaped", "alias")) + " " + (box == box.next.next)
                + " " + (box == instance(thread, Agent.depthOf(thread, "widen"))) + " " + (box == Agent.local(thread, "widen", "this")));
        System.out.println("a static method's instance: " + instance(thread, Agent.depthOf(thread, "unescaped")));
        box.width = 40;
        box.next.width = 33;
        ((int[]) Agent.local(thread, "unescaped", "pair"))[1] = 9;
        System.out.println("the frames see changes to them: " + hold.finish());
    }

    static int vectors() {
        IntVector base = IntVector.broadcast(IntVector.SPECIES_128, seed).addIndex(1);
        IntVector squares = base.mul(base);
        Hold.here();
        return squares.add(base).lane(3);
    }

    static void vectors(Thread.Builder kind) throws Exception {
        Hold hold = Hold.suspended(kind, Locals::vectors);
        System.out.println(Agent.locals(hold.thread, "vectors", "base", "squares"));
        if (!hold.thread.isVirtual()) Agent.setLocal(hold.thread, "vectors", "base", IntVector.broadcast(IntVector.SPECIES_128, 1000));
        System.out.println(hold.finish());
    }

    static int leaf(int n, Box box) {
        int doubled = 2 * n;
        return doubled + box.width;
    }

    static int callLeaf() {
        Box box = new Box(seed);
        return leaf(seed, box) + box.width;
    }

    /** Here a virtual thread's locals can be set as well. */
    static void atBreakpoint(Thread.Builder kind) throws Exception {
        Hold hold = Hold.atBreakpoint(kind, Locals.class, "leaf", 1, Locals::callLeaf);
        System.out.println(Agent.top(hold.thread) + " " + Agent.locals(hold.thread, "leaf", "n", "box", "doubled"));
        Agent.setLocal(hold.thread, "leaf", "doubled", 700);
        Agent.setLocal(hold.thread, "leaf", "box", new Box(80));
        System.out.println(hold.finish());
    }

    static int awaiting(Semaphore gate) {
        Box box = new Box(seed);
        long wide = seed * 3L;
        gate.acquireUninterruptibly();
        return box.width + (int) wide;
    }

    /** A virtual thread's frames are then on the heap. */
    static void parked(Thread.Builder kind) throws Exception {
        var gate = new Semaphore(30_000);
        while (gate.availablePermits() > 0) awaiting(gate);
        Thread thread = Agent.start(kind, "parked", () -> System.out.println(awaiting(gate)));
        Agent.await("parking", () -> thread.getState() == Thread.State.WAITING);
        Agent.suspend(thread);
        System.gc();
        System.out.println("parked with " + Agent.locals(thread, "awaiting", "box", "wide"));
        ((Box) Agent.local(thread, "awaiting", "box")).width = 500;
        Agent.resume(thread);
        gate.release();
        thread.join();
    }

    /** It is called once, so its loop is entered from a running frame. Nothing reads the variables again. */
    static void looping(String label, long wide) {
        double half = wide / 2.0;
        for (long i = 0; i < Hold.turns; i++) Hold.turn = i;
    }

    static void enteredInLoop() throws Exception {
        Hold.turn = 0;
        Hold.turns = Long.MAX_VALUE;
        Thread thread = Agent.start(Thread.ofPlatform(), "looping", () -> looping("label", 7L << 40));
        Agent.await("the loop", () -> Hold.turn > 3_000_000);
        Agent.suspend(thread);
        System.gc();
        System.out.println("in a long loop " + Agent.locals(thread, "looping", "label", "wide", "half"));
        Hold.turns = 0;
        Agent.resume(thread);
        thread.join();
    }

    static int changedFromC(int n, boolean isChanged) {
        Box box = new Box(n);
        if (isChanged) changeCaller();
        return n + box.width;
    }

    public static void main(String[] args) throws Exception {
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- " + Agent.kind(kind));
            primitives(kind);
            objects(kind);
            vectors(kind);
            atBreakpoint(kind);
            parked(kind);
        }
        enteredInLoop();
        long sum = 0;
        for (int i = 1; i <= 30_000; i++) sum += changedFromC(1, i % 1000 == 0);
        System.out.println("a thread changes its own frame: " + sum);
    }
}
