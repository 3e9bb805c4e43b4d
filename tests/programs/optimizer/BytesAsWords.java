// Numbers that are put together from bytes, or taken apart into them, also where an array ends in the middle of one.
import java.util.*;

public class BytesAsWords {
    interface Access { long at(byte[] b, int i, long x); }

    static int position;

    static void check(String name, Access access) {
        var random = new Random(name.hashCode());
        long hash = 0;
        for (int n = 0; n < 30_000; n++) {
            byte[] bytes = new byte[24];
            random.nextBytes(bytes);
            int index = n < 20_000 ? 4 + n % 12 : n % 50 == 0 ? Integer.MAX_VALUE - n % 3 : n % 32 - 5;
            try {
                hash = hash * 31 + access.at(bytes, index, random.nextLong());
            } catch (ArrayIndexOutOfBoundsException e) {
                hash = hash * 37 + position;
            }
            hash = hash * 31 + Arrays.hashCode(bytes);
        }
        System.out.println(name + " " + hash);
    }

    static int littleInt(byte[] b, int i) { return b[i] & 255 | (b[i + 1] & 255) << 8 | (b[i + 2] & 255) << 16 | b[i + 3] << 24; }
    static int next(byte[] b) { return b[position++] & 255; }

    public static void main(String[] args) {
        check("short", (b, i, x) -> b[i] << 8 | b[i + 1] & 255);
        check("cast short", (b, i, x) -> (short) ((b[i] & 255) + ((b[i + 1] & 255) << 8)));
        check("char", (b, i, x) -> (b[i] & 255) << 8 ^ b[i + 1] & 255);
        check("long of a short", (b, i, x) -> (long) b[i + 1] << 8 | b[i] & 255L);
        check("int", (b, i, x) -> littleInt(b, i));
        check("unsigned int", (b, i, x) -> (b[i] & 255L) << 24 | (b[i + 1] & 255L) << 16 | (b[i + 2] & 255L) << 8 | b[i + 3] & 255L);
        check("signed int", (b, i, x) -> (long) b[i] << 24 | (b[i + 1] & 255) << 16 | (b[i + 2] & 255) << 8 | b[i + 3] & 255);
        check("two ints", (b, i, x) -> littleInt(b, i) & 0xffffffffL | (long) littleInt(b, i + 4) << 32);
        check("the low int's sign spreads", (b, i, x) -> littleInt(b, i) | (long) littleInt(b, i + 4) << 32);
        check("a carry", (b, i, x) -> (b[i] << 8) + b[i + 1]);
        check("backwards", (b, i, x) -> b[i] & 255 | (b[i - 1] & 255) << 8 | (b[i - 2] & 255) << 16 | b[i - 3] << 24);
        check("out of order", (b, i, x) -> b[i + 1] & 255 | (b[i] & 255) << 8 | (b[i + 2] & 255) << 16 | b[i + 3] << 24);
        check("seven bits", (b, i, x) -> b[i] & 127 | (b[i + 1] & 127) << 8);
        check("in a loop", (b, i, x) -> { for (int k = 0; k < 8; k++) x = x << 8 | b[i + k] & 255; return x; });
        check("by a cursor", (b, i, x) -> { position = i; return next(b) << 24 | next(b) << 16 | next(b) << 8 | next(b); });
        check("changed between", (b, i, x) -> { int low = b[i] & 255; b[(int) x & 15] = 1; return low | b[i + 1] << 8; });
        check("store long", (b, i, x) -> { for (int k = 0; k < 8; k++) b[i + k] = (byte) (x >>> 56 - 8 * k); return 0; });
        check("store high half", (b, i, x) -> { for (int k = 0; k < 4; k++) b[i + k] = (byte) (x >> 32 + 8 * k); return 0; });
        check("store with a sign", (b, i, x) -> { for (int k = 0; k < 4; k++) b[i + k] = (byte) ((int) x >> 8 >> 8 * k); return 0; });
        check("store three", (b, i, x) -> { int v = (int) x; b[i + 2] = (byte) v; b[i + 1] = (byte) (v >> 8); b[i] = (byte) (v >> 16 & 255); return 0; });
        check("store masked", (b, i, x) -> { int v = (int) x; b[i] = (byte) (v & 127); b[i + 1] = (byte) (v >> 8); return 0; });
        check("store constants", (b, i, x) -> { position = i; b[position++] = 'n'; b[position++] = -1; b[position++] = 0; b[position++] = -128; return 0; });
        check("read between", (b, i, x) -> { b[i] = (byte) x; int seen = b[(int) x >> 8 & 15]; b[i + 1] = (byte) (x >> 8); return seen; });
        check("fixed places", (b, i, x) -> { byte[] c = i < 4 ? Arrays.copyOf(b, 2) : b; c[0] ^= x; c[1] |= 0x81; b[0] += c[0]; c[3] -= 200; return c[2]; });
    }
}
