// flags: -agentpath:./libHeapWalks.so -Xbatch --enable-native-access=ALL-UNNAMED
import java.lang.ref.Reference;

/** Tags, and both generations of functions that walk the heap. Only what is tagged is printed, under the name of its tag. */
public class HeapWalks {
    interface Limits {
        int MOST = 9;
        String UNIT = new String("unit");
    }

    static class Base {
        static short shared = -4;
        byte small = -1;
        Object first;
    }

    static final class Node extends Base implements Limits {
        static Node root;
        boolean z = true;
        char c = 'c';
        long j = 1L << 40;
        Object second;
        float f = 0.5f;
        double d = -0.25;
    }

    static final class Unescaped {
        int width = 3;
    }

    static native void tag(Object object, String name);
    static native String tagOf(Object object);
    static native Object[] withTags(String a, String b);
    static native void follow(String title, Object from, Class<?> only, int filter, String notInto);
    static native void roots(Object global);
    static native void iterate(String title, Class<?> only, int filter);
    static native void oldWalks(Object from, Class<?> instancesOf);
    static native int tagInstances(Class<?> of, String name);
    static native void aborts();
    static native long size(Object object);
    static native int hash(Object object);

    static final int NOT_TAGGED = 4, NOT_UNTAGGED = 8, NOT_OF_UNTAGGED_CLASS = 0x20;

    static <T> T tagged(T object, String name) {
        tag(object, name);
        return object;
    }

    static void build() {
        tag(Node.class, "Node");
        tag(Base.class, "Base");
        tag(Limits.class, "Limits");
        tag(Limits.UNIT, "unit");
        tag(HeapWalks.class.getClassLoader(), "loader");
        Node a = Node.root = tagged(new Node(), "a"), b = tagged(new Node(), "b");
        a.first = b;
        a.second = tagged(new Object[] {null, tagged(new String("wide \u20ac"), "string"), tagged(new int[] {1, 2, 3}, "ints"), b}, "array");
        b.second = a;
        b.first = tagged(new double[] {0.5}, "doubles");
    }

    static void onStack(Object argument) {
        Object local = tagged(new Object(), "local");
        roots(tagged(new Object(), "global"));
        Reference.reachabilityFence(local);
        Reference.reachabilityFence(argument);
    }

    static int unescaped() {
        var object = new Unescaped();
        Hold.here();
        return object.width;
    }

    public static void main(String[] args) throws Exception {
        build();
        System.gc();
        System.out.println("tags outlive a move: " + tagOf(Node.root) + " " + tagOf(Node.root.first) + " " + tagOf(new Object()));
        System.out.println("found by tag: " + java.util.Set.of(withTags("a", "b")).equals(java.util.Set.of(Node.root, Node.root.first)));
        follow("from a", Node.root, null, NOT_UNTAGGED, "loader");
        follow("not into the array", Node.root, null, NOT_UNTAGGED | NOT_OF_UNTAGGED_CLASS, "array");
        follow("only int[]", Node.root, int[].class, NOT_UNTAGGED, "loader");
        iterate("tagged", null, NOT_UNTAGGED);
        iterate("instances of Base itself", Base.class, 0);
        iterate("untagged nodes", Node.class, NOT_TAGGED);
        oldWalks(Node.root, Base.class);
        aborts();
        onStack(tagged(new Object(), "argument"));
        Agent.start(Thread.ofVirtual(), "virtual", () -> { tag(Thread.currentThread(), "virtual"); onStack(null); }).join();

        System.out.println("tagged by a callback: " + tagInstances(Node.class, "renamed") + " " + tagOf(Node.root));
        tag(Node.root, null);
        System.out.println("untagged: " + tagOf(Node.root));
        Hold hold = Hold.spinning(Thread.ofPlatform(), HeapWalks::unescaped);
        System.gc();
        System.out.println("an object that never escapes is found: " + tagInstances(Unescaped.class, "unescaped"));
        ((Unescaped) withTags("unescaped", "unescaped")[0]).width = 30;
        System.out.println("and its frame sees a change: " + hold.finish());

        Object object = new Object();
        int hash = hash(object);
        System.gc();
        System.out.println("hashes last: " + (hash == hash(object) && hash == System.identityHashCode(object)));
        System.out.println("sizes: " + (size(new long[1000]) - size(new long[0])) + " " + (size(object) > 0) + " " + (size(Node.root) >= 32));
    }
}
