// record with: -Xint
// Vectorized loops over every second, third and fourth element, at all lengths, in place, and in arrays that overlap.
import java.lang.foreign.*;
import java.util.*;

public class StridedLoops {
    static final Random RANDOM = new Random(9);

    static void gray(byte[] rgb, byte[] out, int at, int n) {
        for (int i = 0; i < n; i++) out[at + i] = (byte) (77 * (rgb[3 * i] & 255) + 150 * (rgb[3 * i + 1] & 255) + 29 * (rgb[3 * i + 2] & 255) >> 8);
    }

    static void swapColours(byte[] from, byte[] to, int at, int n) {
        for (int i = 0; i < 3 * n; i += 3) {
            byte red = from[i], green = from[i + 1], blue = from[i + 2];
            to[at + i + 2] = red;
            to[at + i] = (byte) (blue + 1);
            to[at + i + 1] = (byte) ~green;
        }
    }

    static void addAlpha(byte[] from, byte[] to, int at, int n) {
        for (int i = 0; i < n; i++) {
            to[at + 4 * i] = from[3 * i];
            to[at + 4 * i + 1] = from[3 * i + 1];
            to[at + 4 * i + 2] = from[3 * i + 2];
            to[at + 4 * i + 3] = (byte) i;
        }
    }

    static void stereo(short[] from, short[] to, int at, int n) {
        for (int i = 0; i < n; i++) {
            to[at + 2 * i] = (short) (from[2 * i] + from[2 * i + 1] >> 1);
            to[at + 2 * i + 1] = (short) (from[2 * i] - from[2 * i + 1]);
        }
    }

    static void squares(float[] from, float[] to, int at, int n) {
        for (int i = 0; i < n; i++) {
            float real = from[2 * i], imaginary = from[2 * i + 1];
            to[at + 2 * i] = real * real - imaginary * imaginary;
            to[at + 2 * i + 1] = 2 * real * imaginary;
        }
    }

    static void normalize(double[] from, double[] to, int at, int n) {
        for (int i = 0; i < 3 * n; i += 3) {
            double x = from[i], y = from[i + 1], z = from[i + 2], length = Math.sqrt(x * x + y * y + z * z + 1);
            to[at + i] = x / length;
            to[at + i + 1] = y / length;
            to[at + i + 2] = z / length;
        }
    }

    static void lifting(int[] from, int[] to, int at, int n) {
        for (int i = 0; i < n; i++) {
            int detail = from[2 * i + 1] - (from[2 * i] + from[2 * i + 2] >> 1);
            to[at + 2 * i + 1] = detail;
            to[at + 2 * i] = from[2 * i] * 3 + (detail >> 2);
        }
    }

    static void leavesGaps(int[] from, int[] to, int at, int n) {
        for (int i = 0; i < n; i++) to[at + 2 * i] = from[4 * i + 3] * 7 + 1;
    }

    static void sumsAndSearch(int[] from, int[] to, int at, int n) {
        int sum = 0, found = 0;
        for (int i = 0; i < n; i++) sum += from[4 * i + 1] * from[3 * i] ^ from[n - i];
        while (found < n && (from[2 * found] & 255) != 7) found++;
        to[at] = sum + found;
    }

    static void inNativeMemory(MemorySegment memory, int at, int n) {
        for (long i = 0; i < n; i++) {
            short left = memory.get(ValueLayout.JAVA_SHORT_UNALIGNED, 4 * i), right = memory.get(ValueLayout.JAVA_SHORT_UNALIGNED, 4 * i + 2);
            memory.set(ValueLayout.JAVA_SHORT_UNALIGNED, at + 4 * i, right);
            memory.set(ValueLayout.JAVA_SHORT_UNALIGNED, at + 4 * i + 2, (short) (left + 1));
        }
    }

    interface Loop<A> {
        void run(A from, A to, int at, int n);
    }

    /** Late rounds use one array for both, and arrays that are too short. */
    static <A> void check(String name, Loop<A> loop, java.util.function.IntFunction<A> random) {
        long hash = 0;
        for (int round = 0; round < 1500; round++) {
            int n = round < 600 ? 300 : RANDOM.nextInt(200), at = round < 800 ? 0 : RANDOM.nextInt(round % 2 == 0 ? 5 : 300);
            int length = round < 1400 ? 4 * n + at + 1 : RANDOM.nextInt(4 * n + at + 1);
            A from = random.apply(length), to = round > 700 && round % 3 == 0 ? from : random.apply(length);
            try {
                loop.run(from, to, at, n);
            } catch (IndexOutOfBoundsException e) {
                hash++;
            }
            hash = hash * 31 + Arrays.deepHashCode(new Object[] {to});
        }
        System.out.println(name + " " + hash);
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static int[] ints(int length) { return MemorySegment.ofArray(bytes(4 * length)).toArray(ValueLayout.JAVA_INT_UNALIGNED); }

    public static void main(String[] args) {
        check("gray", StridedLoops::gray, StridedLoops::bytes);
        check("swapColours", StridedLoops::swapColours, StridedLoops::bytes);
        check("addAlpha", StridedLoops::addAlpha, StridedLoops::bytes);
        check("stereo", StridedLoops::stereo, length -> MemorySegment.ofArray(bytes(2 * length)).toArray(ValueLayout.JAVA_SHORT_UNALIGNED));
        check("squares", StridedLoops::squares, length -> MemorySegment.ofArray(ints(length)).toArray(ValueLayout.JAVA_FLOAT));
        check("normalize", StridedLoops::normalize, length -> Arrays.stream(ints(length)).asDoubleStream().toArray());
        check("lifting", StridedLoops::lifting, StridedLoops::ints);
        check("leavesGaps", StridedLoops::leavesGaps, StridedLoops::ints);
        check("sumsAndSearch", StridedLoops::sumsAndSearch, StridedLoops::ints);
        MemorySegment memory = Arena.global().allocate(2000);
        check("inNativeMemory", (byte[] from, byte[] to, int at, int n) -> {
            inNativeMemory(memory.copyFrom(MemorySegment.ofArray(from)).asSlice(0, from.length), at, n);
            MemorySegment.ofArray(to).copyFrom(memory.asSlice(0, to.length));
        }, StridedLoops::bytes);
    }
}
