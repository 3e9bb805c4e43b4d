// The helpful NullPointerException text for operands that are harder to trace: reassigned parameters, loops,
// handlers, casts, long chains and nested indices.
import java.util.function.Supplier;

public class NullMessages {
    interface Body { void run() throws Exception; }
    NullMessages next;
    NullMessages[] all;
    int number;
    long wide;
    static int[] indices = {0};
    static Object sink;

    static void show(Body body) {
        try { body.run(); System.out.println("no exception"); } catch (Exception e) { System.out.println(e.getMessage()); }
    }

    static void reassigned(NullMessages n) { n = n.next; n.number = 1; }
    static void reassignedOnOnePath(NullMessages n, boolean b) { if (b) n = new NullMessages(); n.wide = 1; }
    static void reassignedLater(NullMessages n) { while (true) { sink = null; n.number++; n = n.next; } }
    static void reassignedInLoop(NullMessages n) { for (int i = 0; i < 9; i++) n = n.next; }
    static void afterLoop(NullMessages n, int k) { while (k-- > 0) n = null; n.number = 1; }
    static void inHandler(NullMessages n) { n = null; try { sink = 1 / indices[0]; } catch (ArithmeticException e) { n.number = 1; } }
    static void incremented(NullMessages[] a, int i) { i++; a[i].number = 1; }
    void builder(StringBuilder b, Object[] o, String[][] s, java.util.Map.Entry<?, ?> e, double d) {}
    static int zero() { return 0; }

    public static void main(String[] args) {
        NullMessages n = new NullMessages(), ring = new NullMessages();
        ring.next = ring;
        n.all = new NullMessages[300];
        show(() -> reassigned(n));
        show(() -> reassignedOnOnePath(null, false));
        show(() -> reassignedLater(n));
        show(() -> reassignedInLoop(n));
        show(() -> afterLoop(n, 1));
        show(() -> inHandler(n));
        show(() -> incremented(n.all, 0));
        show(() -> n.next.builder(null, null, null, null, 0));
        show(() -> ((StringBuilder) (Object) n.next).append("x"));
        show(() -> ((String) null).length());
        show(() -> ((int[]) (Object) n.next).clone());
        show(() -> ((byte[]) null)[0]++);
        show(() -> ((double[]) null)[0] = 1);
        show(() -> ring.next.next.next.next.next.next.all[0].number = 1);
        show(() -> n.all[indices[indices[indices[indices[indices[indices[0]]]]]]].number = 1);
        show(() -> n.all[200].number = 1);
        show(() -> n.all[zero()].number = 1);
        show(() -> n.all[n.number + 1].number = 1);
        show(() -> n.all[(new byte[1])[0]].number = 1);
        show(() -> (new NullMessages[1])[0].number = 1);
        show(() -> new NullMessages().next.number = 1);
        show(() -> (n.next = null).number = 1);
        show(() -> ((Supplier<NullMessages>) () -> n).get().next.number = 1);
        show(() -> ((Supplier<NullMessages>) () -> null).get().number = 1);
    }
}
