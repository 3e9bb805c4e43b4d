// Floating-point sums whose terms are vectors, short arrays that are never made, overflow flags, bits, known classes and binary16.
import java.util.Random;
import java.util.function.LongBinaryOperator;

public class ScalarShortcuts {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    static final long[] EDGES = {0, 1, -1, 31, 46341, -46341, 3037000500L, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE};

    static double roots(double[] a, int count) {
        double sum = -0.0;
        for (int i = 0; i < count; i++) sum += Math.sqrt(Math.abs(a[i])) / a[i];
        return sum;
    }

    static float twoTermsBackwards(float[] a, int count) {
        float sum = 1e6f;
        for (int i = count - 1; i >= 0; i--) sum = 3 / a[i] + (sum - (float) Math.sqrt(Math.abs(a[i])));
        return sum;
    }

    static double productUntilZero(double[] a, int count) {
        double product = 1;
        for (int i = 0; i < count && a[i] != 0; i++) product *= 1 + Math.signum(a[i]) / (i + 2);
        return product;
    }

    static int picks(int n, int index) {
        byte[] bytes = {(byte) n, -3, (byte) (n * 77)};
        char[] letters = {'a', (char) -n, 'c'};
        double[] halves = {n / 2.0, -0.0, 7};
        return bytes[index] * 31 + letters[index] + Double.hashCode(halves[index]);
    }

    static int suit(int index) {
        return Suit.values()[index].name().length();
    }

    static void exactly(String name, LongBinaryOperator operation) {
        long digest = 0;
        for (int i = 0; i < 30_000; i++) digest += operation.applyAsLong(i & 1023, 500 - (i & 511));
        for (int round = 0; round < 200; round++) {
            for (long x : EDGES) {
                for (long y : EDGES) {
                    try {
                        digest = digest * 31 + operation.applyAsLong(x, y);
                    } catch (ArithmeticException e) {
                        digest = digest * 37 + 1;
                    }
                }
            }
        }
        System.out.println(name + " " + digest);
    }

    static class Late {
        static {
            System.out.print("initialized ");
        }
    }

    static void flip(int[] numbers, int addend) {
        for (int i = 0; i < numbers.length; i++) numbers[i] = Integer.reverse(numbers[i]) + addend;
    }

    static void widen(short[] halves, float[] floats) {
        for (int i = 0; i < halves.length; i++) floats[i] = Float.float16ToFloat(halves[i]);
    }

    static void narrow(float[] floats, short[] halves) {
        for (int i = 0; i < halves.length; i++) halves[i] = Float.floatToFloat16(floats[i] * 1.37f);
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        double[] doubles = new double[300];
        float[] floats = new float[300];
        for (int i = 0; i < 300; i++) floats[i] = (float) (doubles[i] = Math.scalb(random.nextDouble() - 0.5, random.nextInt(-20, 20)));
        long[] digests = new long[5];
        for (int i = 0; i < 6000; i++) {
            int count = i % 301;
            digests[0] = digests[0] * 31 + Double.doubleToLongBits(roots(doubles, count));
            digests[1] = digests[1] * 31 + Float.floatToIntBits(twoTermsBackwards(floats, count));
            double kept = doubles[i % 293];
            if (i % 3 == 0) doubles[i % 293] = 0;
            digests[2] = digests[2] * 31 + Double.doubleToLongBits(productUntilZero(doubles, count));
            doubles[i % 293] = kept;
        }
        for (int i = 0; i < 40_000; i++) {
            try {
                digests[3] = digests[3] * 31 + picks(i, i < 39_990 ? i % 3 : i % 5 - 1) + suit(i < 39_900 ? i % 4 : i % 5);
            } catch (ArrayIndexOutOfBoundsException e) {
                digests[4]++;
            }
        }
        System.out.println(java.util.Arrays.toString(digests));

        exactly("long sum", (x, y) -> Math.addExact(x, y));
        exactly("long difference", (x, y) -> Math.subtractExact(x, y));
        exactly("long product", (x, y) -> Math.multiplyExact(x, y));
        exactly("int sum", (x, y) -> Math.addExact((int) x, (int) y));
        exactly("int difference", (x, y) -> Math.subtractExact((int) x, (int) y));
        exactly("widened product", (x, y) -> Math.multiplyExact((long) (int) x, (long) (int) y) + Math.multiplyExact((long) (int) x, 1L << 33));
        exactly("near misses", (x, y) -> ((x ^ x - y) & (y ^ x - y)) < 0 ? 1 : ((x ^ y) & (x ^ x + y)) < 0 ? 2 : ((x ^ y) & (y ^ x - y)) < 0 ? 3 : 4);

        exactly("reversed", (x, y) -> Long.reverse(x) + Integer.reverse((int) y));
        double[] odd = {0.0, -0.0, Double.NaN, Double.MIN_VALUE, -3, 0.1, 0.3, 1e15, 1e300, Double.NEGATIVE_INFINITY, -Double.MAX_VALUE};
        exactly("signs", (x, y) -> Double.doubleToLongBits(Math.signum(odd[Math.floorMod(x, 11)])) + Float.floatToIntBits(Math.signum((float) odd[Math.floorMod(y, 11)])));
        exactly("remainders", (x, y) -> Double.doubleToLongBits(odd[Math.floorMod(x, 11)] * (x >> 3 | 1) % odd[Math.floorMod(y, 11)]));
        int[] numbers = random.ints(300).toArray();
        for (int i = 0; i < 3000; i++) flip(numbers, i);
        System.out.println(java.util.Arrays.hashCode(numbers));
        for (String name : new String[] {"java.util.List", "java/util/List", "java.util.List.", "", "int", "ScalarShortcuts$Suit", "ScalarShortcuts$Late"}) {
            for (int i = 0; i < 4; i++) {
                try {
                    System.out.print(Class.forName(name, i > 1, i == 3 ? null : Suit.class.getClassLoader()).getName() + " ");
                } catch (ClassNotFoundException e) {
                    System.out.print("none ");
                }
            }
            System.out.println();
        }

        short[] halves = new short[2 * 0x7c01], back = halves.clone();
        float[] wide = new float[halves.length];
        for (int i = 0; i < halves.length; i++) halves[i] = (short) (i / 2 | i << 15);
        long digest = 0;
        for (int round = 0; round < 12; round++) {
            widen(halves, wide);
            narrow(wide, back);
            digest += java.util.Arrays.hashCode(wide) * 31L + java.util.Arrays.hashCode(back);
            for (int i = round; i < wide.length; i += 7) digest = digest * 3 + Float.floatToFloat16(Float.float16ToFloat(halves[i]) / 3);
        }
        System.out.println(digest + " " + Float.float16ToFloat(Float.floatToFloat16(Float.NaN)));
    }
}
