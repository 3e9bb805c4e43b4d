// Hot loops whose rare calls change what the loop reads, throw, or leave it; and searches that fetch ahead.
import java.util.*;

public class Detours {
    static final class Buffer {
        int[] data = new int[4];
        int size, flushed;

        void add(int value) {
            if (size == data.length) data = Arrays.copyOf(data, size + 97);
            data[size++] = value;
        }

        synchronized void flush() {
            for (int i = 0; i < size; i++) flushed = flushed * 31 + data[i];
            size = 0;
            data = new int[1 + (flushed & 127)];
        }
    }

    static final class Node {
        final int key;
        Node left, right;

        Node(int key) { this.key = key; }
    }

    record Key(long major, int minor, char last) implements Comparable<Key> {
        public int compareTo(Key o) {
            return major != o.major ? Long.compare(major, o.major) : minor != o.minor ? Integer.compare(minor, o.minor) : last < o.last ? -1 : last > o.last ? 1 : 0;
        }
    }

    static int parse(int i) { return Integer.parseInt(i % 7 == 0 ? "x" + i : "" + i); }

    static int twoBuffers(int count) {
        Buffer one = new Buffer(), other = new Buffer();
        for (int i = 0; i < count; i++) {
            one.add(i);
            int seen = one.data.length + other.size;
            for (int j = 0; j < (i & 3); j++) seen += one.data[one.size - 1] ^ j;
            if (i % 211 == 0) one.flush();
            other.add(seen + one.data.length);
        }
        other.flush();
        return one.flushed + other.flushed;
    }

    static long handlersAndExits(Buffer buffer, int count, int stop) {
        long sum = 0;
        int restarts = 0;
        for (int i = 1; i < count; i++) {
            sum += buffer.data.length;
            if (i % 101 == 0) {
                try {
                    sum += parse(i);
                    if (i == stop) return -sum;
                } catch (NumberFormatException e) {
                    buffer.flush();
                    if (restarts++ < 2) i = 0;
                    continue;
                }
            }
            buffer.add(i);
        }
        return sum;
    }

    static int depthOf(Node node, int key) {
        int depth = 0;
        for (; node != null && node.key != key; depth++) node = key < node.key ? node.left : node.right;
        return depth;
    }

    static Node insert(Node node, int key) {
        if (node == null) return new Node(key);
        if (key < node.key) node.left = insert(node.left, key);
        else node.right = insert(node.right, key);
        return node;
    }

    static int lowerBound(int[] sorted, int key) {
        int low = 0, high = sorted.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted[middle] < key) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    static long wide(long[] words) {
        long high = 0, low = 0;
        for (int i = 1; i < words.length; i++) {
            long x = words[i - 1], y = words[i], sum = low + x * y;
            high = high + Math.unsignedMultiplyHigh(y, x) + (Long.compareUnsigned(sum, low) < 0 ? 1 : 0);
            high = high - Math.multiplyHigh(x, sum) - (Long.compareUnsigned(sum, y) < 0 ? 1 : 0);
            low = x * sum + (Integer.compareUnsigned((int) x, (int) y) > 0 ? 1 : 0);
        }
        return high * 31 + low;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long buffers = 0, exits = 0, searches = 0, orders = 0, words = 0;
        int[] sorted = random.ints(999).sorted().toArray();
        Node root = null;
        for (int round = 0; round < 60; round++) {
            buffers = buffers * 31 + twoBuffers(3000 + round);
            exits = exits * 31 + handlersAndExits(new Buffer(), 3000, round > 40 ? 101 * (round - 40) : -1);
            PriorityQueue<Key> queue = new PriorityQueue<>();
            for (int i = 0; i < 400; i++) {
                root = insert(root, random.nextInt(50_000));
                searches += depthOf(root, random.nextInt(50_000)) + lowerBound(sorted, random.nextInt());
                queue.add(new Key(random.nextLong(-40, 40) << 33, random.nextInt(-2, 2), (char) random.nextInt()));
            }
            while (!queue.isEmpty()) orders = orders * 31 + queue.poll().last();
            words = words * 31 + wide(random.longs(1000).map(x -> x % 5 == 0 ? -1 : x).toArray());
        }
        System.out.println(buffers + " " + exits + " " + searches + " " + orders + " " + words);
    }
}
