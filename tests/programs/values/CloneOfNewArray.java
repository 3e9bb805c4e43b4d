// flags: --enable-preview
// jdk: 28
// The optimizer knows the layout of an array that it has just made, and so needs only one way to clone it.
public class CloneOfNewArray {
    value record Pair(short low, short high) {}

    static int flat(int n) {
        Pair[] pairs = new Pair[n & 7 | 1];
        pairs[0] = new Pair((short) n, (short) 1);
        return pairs.clone()[0].low;
    }

    static int pointers(int n) {
        Object[] objects = new Object[n & 7 | 1];
        objects[0] = new Pair((short) 2, (short) n);
        return ((Pair) objects.clone()[0]).high;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum = sum * 31 + flat(i) + pointers(i);
        System.out.println(sum);
    }
}
