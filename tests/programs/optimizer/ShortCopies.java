// Short copies that fill a new byte array, and comparisons of short strings, at every length and edge.
import java.util.Arrays;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

public class ShortCopies {
    static final int[] EDGES = {Integer.MIN_VALUE, Integer.MIN_VALUE + 9, -9, -1, Integer.MAX_VALUE - 9, Integer.MAX_VALUE};

    static byte[] copy(byte[] source, int from, int length, int count) {
        byte[] target = new byte[length];
        System.arraycopy(source, from, target, 0, count);
        return target;
    }

    static int ofFixedLength(byte[] source, int from) {
        byte[] target = new byte[11];
        System.arraycopy(source, from, target, 0, 11);
        return target[0] + 3 * target[7] + 5 * target[8] + 7 * target[10];
    }

    static int ofLocalArray(int seed) {
        byte[] source = {1, 2, 3, (byte) seed, 5, 6, 7, 8, 9, (byte) ~seed, 11, 12};
        byte[] target = new byte[9];
        System.arraycopy(source, 2, target, 0, 9);
        source[3] = 0;
        return target[1] * 1000 + target[7] + target[8];
    }

    static long tried(byte[] source, int from, int length, int count) {
        try {
            return Arrays.hashCode(copy(source, from, length, count));
        } catch (IndexOutOfBoundsException e) {
            return -1;
        }
    }

    static long copies(byte[] bytes) {
        long hash = 0;
        for (int size = 0; size <= 20; size++) {
            byte[] source = Arrays.copyOfRange(bytes, size, 2 * size);
            for (int from = 0; from <= size; from++) {
                for (int count = 0; count <= size - from; count++) {
                    hash = hash * 31 + tried(source, from, count, count) + tried(source, from, count + from % 3, count);
                }
            }
            hash = hash * 31 + ofFixedLength(bytes, size) + ofLocalArray(size);
        }
        return hash;
    }

    static long comparisons(byte[] bytes) {
        long hash = 0;
        for (int length = 0; length <= 18; length++) {
            String whole = new String(bytes, 0, length, ISO_8859_1);
            for (int place = 0; place < 18; place++) {
                byte[] changed = bytes.clone();
                changed[place] ^= (byte) (0x80 >> place % 8);
                for (int other = 0; other <= 18; other += 1 + length % 2) {
                    hash = hash * 31 + whole.compareTo(new String(changed, 0, other, ISO_8859_1));
                }
            }
        }
        return hash;
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[40];
        new java.util.Random(1).nextBytes(bytes);
        bytes[2] = 0;
        long[] hashes = new long[3];
        for (int round = 0; round < 150; round++) {
            hashes[0] = hashes[0] * 7 + copies(bytes);
            hashes[1] = hashes[1] * 7 + comparisons(bytes);
        }
        for (int size : new int[] {0, 5, 12}) {
            for (int edge : EDGES) {
                byte[] source = Arrays.copyOf(bytes, size);
                hashes[2] += tried(source, edge, 16, 16) + tried(source, 0, 4, edge) + tried(source, 9, 4, 4) + tried(source, 0, 3, 4);
            }
        }
        System.out.println(Arrays.toString(hashes));
    }
}
