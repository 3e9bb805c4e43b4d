// jdk: 28
// flags: --enable-preview
// The same operations on all parts of flat values, with every special number; and short copies of flat arrays.
import java.lang.reflect.Array;
import java.util.*;

public class PackedArithmetic {
    value record Two(float x, float y) {}
    value record Three(float x, float y, float z) {}
    value record Four(float x, float y, float z, float w) {}
    value record Wide(double x, double y) {}
    value record Small(short a, byte b) {}

    static final float[] NUMBERS = {0f, -0f, 1f, -2.5f, Float.MIN_VALUE, Float.MAX_VALUE, Float.NaN, Float.POSITIVE_INFINITY, 1e-20f, -7e19f, 3f};

    static float number(int index) { return NUMBERS[index % NUMBERS.length]; }

    static void step(Two[] all, Two[] to, float k) {
        for (int i = 1; i < all.length; i++) to[i] = new Two(-(all[i].x * k) / all[i - 1].x, -(all[i].y * k) / all[i - 1].y);
    }

    static void step(Three[] all, Three[] to, float k) {
        for (int i = 1; i < all.length; i++) {
            Three a = all[i], b = all[i - 1];
            to[i] = new Three(Math.fma(a.x, k, b.x) - 1, Math.fma(a.y, k, b.y) - 2, Math.fma(a.z, k, b.z) - k);
        }
    }

    static void step(Four[] all, Four[] to, float k) {
        for (int i = 1; i < all.length; i++) {
            Four a = all[i], b = all[i - 1];
            to[i] = new Four(Math.abs(a.x) / b.x + k, Math.abs(a.y) / b.y + k, Math.abs(a.z) / b.z + k, Math.abs(a.w) / b.w + k);
        }
    }

    static void step(Wide[] all, Wide[] to, double k) {
        for (int i = 1; i < all.length; i++) to[i] = new Wide(all[i].x * k - all[i - 1].x, all[i].y * k - all[i - 1].y);
    }

    static int copies(Two[] twos, Small[] smalls, int from, int to) {
        try {
            return Arrays.hashCode(Arrays.copyOfRange(twos, from, to)) + Arrays.hashCode(Arrays.copyOf(smalls, to).clone());
        } catch (RuntimeException e) {
            return e.getClass().getName().length();
        }
    }

    public static void main(String[] args) {
        int length = 300;
        Two[] twos = new Two[length], newTwos = new Two[length];
        Three[] threes = new Three[length], newThrees = new Three[length];
        Four[] fours = new Four[length], newFours = new Four[length];
        Wide[] wides = new Wide[length], newWides = new Wide[length];
        Arrays.setAll(twos, i -> new Two(number(i), number(i / 11)));
        Arrays.setAll(threes, i -> new Three(number(i), number(i / 11), number(i / 3)));
        Arrays.setAll(fours, i -> new Four(number(i), number(i / 11), number(i / 3), number(i / 7)));
        Arrays.setAll(wides, i -> new Wide(number(i), number(i / 11)));
        Two[] few = Arrays.copyOf(twos, 9);
        Small[] smalls = {new Small((short) 1, (byte) -2), null, new Small((short) 0, (byte) 0)};
        long arithmetic = 0, copied = 0;
        for (int round = 0; round < 300; round++) {
            step(twos, newTwos, number(round));
            step(threes, newThrees, number(round));
            step(fours, newFours, number(round));
            step(wides, newWides, number(round));
            for (Object[] all : List.<Object[]>of(newTwos, newThrees, newFours, newWides)) arithmetic = arithmetic * 31 + Arrays.hashCode(all);
            for (int i = 0; i < 30; i++) {
                copied = copied * 31 + (round < 280 ? copies(few, smalls, i % 4, 4 + i % 8) : copies(few, smalls, i - 5, (round - 282) * i));
            }
            Object[] reflected = (Object[]) Array.newInstance(Object.class, length);
            System.arraycopy(wides, 0, reflected, 0, length);
            System.arraycopy(reflected, round % 5, reflected, round % 7, round % 40);
            copied += Arrays.hashCode(reflected);
        }
        System.out.println(arithmetic + " " + copied);
    }
}
