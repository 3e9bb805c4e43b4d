// Plain loops over arrays of numbers, as images, sound, bitmaps and codecs have them.
import java.util.*;

public final class Kernels {
    private static final int N = 20_000;
    private static final Random RANDOM = new Random(1);
    private static final int[] INTS = RANDOM.ints(N, 0, 1 << 20).toArray(), OUT = new int[N];
    private static final long[] BITMAP = RANDOM.longs(2000).map(word -> word & word >>> 7 & word << 11).toArray();
    private static final byte[] RGB = new byte[3 * N], BYTES = new byte[5 * N];
    private static final short[] STEREO = new short[2 * N], CHANNELS = new short[2 * N];
    private static final float[] FLOATS = new float[3 * N], RESULTS = new float[3 * N];

    static {
        RANDOM.nextBytes(RGB);
        for (int i = 0; i < STEREO.length; i++) STEREO[i] = (short) RANDOM.nextInt();
        for (int i = 0; i < FLOATS.length; i++) FLOATS[i] = RANDOM.nextInt(100);
    }

    public static long rgbToGray() {
        for (int i = 0; i < N; i++) BYTES[i] = (byte) (77 * (RGB[3 * i] & 255) + 150 * (RGB[3 * i + 1] & 255) + 29 * (RGB[3 * i + 2] & 255) >> 8);
        return BYTES[9];
    }

    public static long splitChannels() {
        for (int i = 0; i < N; i++) {
            CHANNELS[i] = STEREO[2 * i];
            CHANNELS[N + i] = STEREO[2 * i + 1];
        }
        return CHANNELS[9];
    }

    public static long unitVectors() {
        for (int i = 0; i < 3 * N; i += 3) {
            float x = FLOATS[i], y = FLOATS[i + 1], z = FLOATS[i + 2], scale = (float) (1 / Math.sqrt(x * x + y * y + z * z + 1));
            RESULTS[i] = x * scale;
            RESULTS[i + 1] = y * scale;
            RESULTS[i + 2] = z * scale;
        }
        return (long) (100 * RESULTS[9]);
    }

    public static long bitmapToList() {
        int count = 0;
        for (int i = 0; i < BITMAP.length; i++) {
            for (long word = BITMAP[i]; word != 0; word &= word - 1) OUT[count++] = 64 * i + Long.numberOfTrailingZeros(word);
        }
        return OUT[count - 1];
    }

    public static long prefixSums() {
        int sum = 0;
        for (int i = 0; i < N; i++) OUT[i] = sum += INTS[i];
        return sum;
    }

    public static long differences() {
        int previous = 0;
        for (int i = 0; i < N; i++) {
            int value = INTS[i], difference = value - previous;
            OUT[i] = difference << 1 ^ difference >> 31;
            previous = value;
        }
        return OUT[9];
    }

    public static long histogram() {
        int[] counts = new int[256];
        for (byte b : RGB) counts[b & 255]++;
        return counts[7];
    }

    public static long varints() {
        int end = 0;
        for (int x : INTS) {
            for (x >>>= x & 15; (x & ~127) != 0; x >>>= 7) BYTES[end++] = (byte) (x | 128);
            BYTES[end++] = (byte) x;
        }
        return end;
    }
}
