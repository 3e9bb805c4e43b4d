/** Barriers, type checks and divisions as the back end gets them. */
public class Lowering {
    static class Link {
        Object item;
        Link next;

        Link(Object item, Link next) { this.item = item; this.next = next; }
    }

    // snapshot: scheduling
    // final: 1 New, no CardMark
    static Link newObject(Object item, Link next) {
        return new Link(item, next);
    }

    // snapshot: scheduling
    // final: 1 CardMark
    static void oldObject(Link link, Object item) {
        link.item = item;
    }

    // final: 1 Store, no CardMark
    static void storeOfNull(Link link) {
        link.next = null;
    }

    // snapshot: scheduling
    // final: no Div
    static int constantDivisor(int x) {
        return x / 7;
    }

    // final: no Rem, no Div
    static long constantModulus(long x) {
        return x % 1000;
    }

    // final: no Call, no IsSubtype
    static boolean typeCheck(Object object) {
        return object instanceof Comparable;
    }

    public static void main(String[] args) {
        Object[] objects = { "text", 1, 2L, new Object(), args };
        for (int i = 0; i < 1000; i++) {
            Link link = newObject(args, null);
            oldObject(link, args);
            storeOfNull(link);
            constantDivisor(i);
            constantModulus(i);
            typeCheck(objects[i % 5]);
        }
    }
}
