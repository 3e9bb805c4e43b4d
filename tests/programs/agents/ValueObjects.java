// flags: -agentpath:./libValueObjects.so --enable-preview -Xbatch --enable-native-access=ALL-UNNAMED
// record with: -Xint
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;

/** An agent meets value objects: in hot frames that hold only their fields, flat in other objects, and under construction. */
public class ValueObjects {
    value record Point(short x, short y) {
        Point moved(int by) {
            for (long i = 0; i < Hold.turns; i++) Hold.turn = i;
            return new Point((short) (x + by), y);
        }

        int scale() { return 1000; }
    }

    value record Label(Point at, String text) {}

    static value class Span {
        int from, to;

        Span(int from, int to) {
            this.from = from;
            this.to = to;
            super();
        }

        @Override
        public String toString() { return from + " to " + to; }
    }

    static final class Holder {
        Point point = point(1);
        int after = 9;

        @Override
        public String toString() { return "a holder"; }
    }

    static int seed = 5;

    static native void describe(Class<?> described, Object instance);
    static native void tag(Object object, long tag);
    static native long tagOf(Object object);
    static native Object[] withTag(long tag);
    static native void follow(Object from);
    static native int hash(Object object);
    static native void watch(Class<?> holder, String field, boolean isOn);
    static native void reportExit(Thread thread);
    static native int samples(Class<?> of, boolean supportsValues, Runnable action);

    static Point point(int n) { return new Point((short) n, (short) (2 * n)); }

    static int work() {
        Point start = point(seed);
        Label label = new Label(start, "label");
        Integer boxed = seed * 1000;
        Point end = start.moved(1);
        return end.x() + 100 * label.at().y() + 10_000 * start.x() + 1000 * boxed;
    }

    static void frames(Thread.Builder kind) throws Exception {
        Hold hold = Hold.suspended(kind, ValueObjects::work);
        System.out.println(Agent.locals(hold.thread, "work", "start", "label", "boxed") + Agent.locals(hold.thread, "moved", "this"));
        if (!hold.thread.isVirtual()) {
            Agent.setLocal(hold.thread, "work", "start", point(7));
            Agent.setLocal(hold.thread, "work", "label", new Label(point(1), "other"));
        }
        System.out.println(hold.finish());

        hold = Hold.suspended(kind, ValueObjects::work);
        System.out.println("return another class: " + Agent.returnObject(hold.thread, 1) + ", a point: " + Agent.returnObject(hold.thread, point(40)));
        System.out.println(hold.finish());
        hold = Hold.suspended(kind, ValueObjects::work);
        System.out.println("pop: " + Agent.popFrame(hold.thread) + ", " + hold.finish());
        hold = Hold.suspended(kind, ValueObjects::work);
        reportExit(hold.thread);
        System.out.println(hold.finish());
    }

    static Object construct() { return new Span(seed, 8); }

    static void construction() throws Exception {
        Hold hold = Hold.atBreakpoint(Thread.ofPlatform(), Span.class, "<init>", 1, ValueObjects::construct);
        Object early = Agent.local(hold.thread, "<init>", "this");
        System.out.println("under construction: " + early + ", pop " + Agent.popFrame(hold.thread));
        System.out.println("finished: " + hold.finish() + ", and what was taken earlier: " + early);
    }

    static final Holder HOLDER = new Holder();

    static Object flatAccess() {
        HOLDER.point = point(seed);
        return HOLDER.point.y();
    }

    static void watches() throws Exception {
        Hold.warm(ValueObjects::flatAccess);
        for (boolean isOn : new boolean[] {true, false}) {
            watch(Holder.class, "point", isOn);
            watch(Point.class, "y", isOn);
            System.out.println("gives " + flatAccess());
        }
    }

    static void tags() {
        tag(point(1), 1);
        tag(new Label(point(2), "text"), 2);
        System.gc();
        System.out.println("equal values have one tag: " + tagOf(point(1)) + " " + tagOf(point(3)) + " " + tagOf(new Label(point(2), "text"))
                + " " + tagOf(new Label(point(2), new String("text"))) + " " + java.util.List.of(withTag(1)));
        System.out.println("and one hash: " + (hash(point(1)) == hash(point(1))));
        tag(point(4), 4);
        follow(new Holder());
        follow(new Point[] {point(4), null, point(1)});
    }

    static volatile Object sink;

    static void redefinition() throws Exception {
        Hold hold = Hold.spinning(Thread.ofPlatform(), () -> { Hold.here(); return HOLDER.point.scale(); });
        Agent.redefine(Point.class, ClassBytes.edited(Point.class, ClassBytes.replacing(1000, 2000)));
        System.out.println("redefined: " + hold.finish() + " " + HOLDER.point);
        var identity = ClassTransform.endHandler(c -> c.withFlags(ClassFile.ACC_FINAL | ClassFile.ACC_SUPER));
        System.out.println("given identity: " + Agent.tryToRedefine(Span.class, ClassBytes.edited(Span.class, identity)));
    }

    public static void main(String[] args) throws Exception {
        describe(Point.class, point(1));
        describe(Holder.class, HOLDER);
        for (Thread.Builder kind : Agent.bothKinds()) frames(kind);
        construction();
        watches();
        tags();
        redefinition();
        Runnable allocating = () -> { for (int i = 0; i < 300_000; i++) sink = new Span(i, i); };
        for (boolean supports : new boolean[] {false, true}) System.out.println("supports values " + supports + ", samples " + (samples(Span.class, supports, allocating) > 0));
    }
}
