// flags: --enable-preview -Xbatch -XX:CompileCommand=dontinline,NodesAreNotLent::far*
// modes: default
// A value with a field of its own type crosses calls as an object, while another with the same fields is lent.
import java.lang.management.ManagementFactory;
import java.util.function.IntUnaryOperator;

public class NodesAreNotLent {
    value record Node(int item, Node next) {}
    value record Labelled(int item, String label) {}

    static int farItem(Node node) { return node.item; }
    static int farItem(Labelled labelled) { return labelled.item; }

    static boolean allocates(IntUnaryOperator call) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long bytes = 0;
        for (int round = 0; round < 100; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 10_000; i++) call.applyAsInt(i);
            bytes = threads.getCurrentThreadAllocatedBytes() - before;
        }
        return bytes >= 10_000;
    }

    public static void main(String[] args) {
        System.out.println("a node is allocated: " + allocates(i -> farItem(new Node(i, null))));
        System.out.println("another value is allocated: " + allocates(i -> farItem(new Labelled(i, null))));
    }
}
