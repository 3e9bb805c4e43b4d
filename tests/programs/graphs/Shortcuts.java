// Work that the optimizer finds a way around.
import java.util.Comparator;
import java.util.Optional;

public class Shortcuts {
    enum Suit { CLUBS, DIAMONDS, HEARTS, SPADES }

    static final sun.misc.Unsafe UNSAFE;

    static {
        try {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (sun.misc.Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    record Version(int major, int minor, int patch, int build) {}

    static final Comparator<Version> OLDEST_FIRST = Comparator.comparingInt(Version::major)
        .thenComparingInt(Version::minor).thenComparingInt(Version::patch).thenComparingInt(Version::build);

    // Each key's comparator runs the code of the one before, which is no recursion.
    // final: no Call
    static int age(Version one, Version other) {
        return OLDEST_FIRST.compare(one, other);
    }

    // final: no Call, no New
    static int nested(Optional<Version> version) {
        return version.flatMap(a -> version.flatMap(b -> version.flatMap(c -> version.flatMap(d -> version)))).get().major();
    }

    // final: no NewArray
    static Suit suit(int index) {
        return Suit.values()[index];
    }

    // One is on the hash, and one is in hashCode. None is left on the number of the case.
    // final: 2 Switch
    static int verb(String name) {
        return switch (name) { case "get" -> 3; case "put" -> 17; case "delete" -> 5; default -> 11; };
    }

    // final: 1 TrailingZeros
    static int closer(int character) {
        return ",]}".indexOf(character);
    }

    // final: some Vector
    static double roots(double[] numbers) {
        double sum = 0;
        for (double number : numbers) sum += Math.sqrt(number);
        return sum;
    }

    // final: no Vector
    static double total(double[] numbers) {
        double sum = 0;
        for (double number : numbers) sum += number;
        return sum;
    }

    // final: some TrailingZeros
    static int order(String one, String other) {
        return one.compareTo(other);
    }

    // final: 2 Store
    static byte[] piece(byte[] bytes, int end) {
        return java.util.Arrays.copyOfRange(bytes, 1, end);
    }

    // final: no Call
    static String element(java.util.concurrent.atomic.AtomicReferenceArray<String> array, int index) {
        array.lazySet(index, "new");
        return array.get(0);
    }

    // final: no Call
    static void forget(java.lang.ref.WeakReference<?> reference) {
        reference.clear();
    }

    // final: no Call
    static Class<?> parent(Class<?> type) {
        return type.getSuperclass();
    }

    // final: 1 Vector(ToHalf
    // final: 1 Vector(FromScalar
    static float rounded(float number) {
        return Float.float16ToFloat(Float.floatToFloat16(number));
    }

    // Two guards are for the ends of the range, and one is for null.
    // final: 3 Guard
    // final: no Load(I8
    static int readInt(byte[] b, int i) {
        return b[i] << 24 | (b[i + 1] & 255) << 16 | (b[i + 2] & 255) << 8 | b[i + 3] & 255;
    }

    // No key has been an Integer or a Long, yet each gets a test before the call.
    // final: 2 Branch(Eq
    static int hashes(Object[] keys) {
        int sum = 0;
        for (int i = 0; i < 60; i++) sum += keys[i % 6].hashCode();
        return sum;
    }

    static long state;

    // final: 1 Store
    static void stir() {
        state ^= state << 13;
        state ^= state >>> 7;
        state ^= state << 17;
    }

    // final: 1 Store
    static void writeLong(byte[] b, int i, long x) {
        for (int k = 0; k < 8; k++) b[i + k] = (byte) (x >>> 8 * k);
    }

    // final: no Call
    // final: no Load(I8
    static long peek(long[] words) {
        return UNSAFE.getLong(words, 16L);
    }

    public static void main(String[] args) {
        String[] names = {"get", "put", "delete", "other"};
        double[] numbers = new double[100];
        for (int i = 0; i < 1000; i++) {
            age(new Version(1, 2, 3, 4), new Version(i % 2, i % 3, i % 5, i % 7));
            nested(Optional.of(new Version(i, 0, 0, 0)));
            suit(i % 4);
            verb(names[i % 4]);
            readInt(new byte[9], i % 4);
            writeLong(new byte[12], i % 4, i);
            peek(new long[3]);
            stir();
            hashes(new Object[] {"a", 1.5, 1f, 'c', true, java.util.List.of()});
            element(new java.util.concurrent.atomic.AtomicReferenceArray<>(names), i % 4);
            forget(new java.lang.ref.WeakReference<>(names));
            parent(new Class<?>[] {int.class, int[].class, Runnable.class, Object.class, Suit.class}[i % 5]);
            rounded(i);
            closer(i % 128);
            roots(numbers);
            total(numbers);
            order(names[i % 4], names[i % 3]);
            piece(new byte[30], 2 + i % 20);
        }
    }
}
