// flags: --enable-preview --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.BiFunction;
import jdk.internal.misc.Unsafe;

/** Masked storage has one value that would look like null. This finds it out, and stores it in every way, cold and hot. */
public class ValueEqualToKey {
    static final Unsafe U = Unsafe.getUnsafe();

    value record Longs(long low, long high) {}

    value record Doubles(double low, double high) {}

    value record Floats(float a, float b, float c, float d) {}

    value record Ints(int low, int high) {}

    static class Holder {
        Ints pair = new Ints(3, 4);
        Longs plain = new Longs(1, 2);
        volatile Longs shared;
    }

    /** A value of all zeros is stored as the key itself. */
    static <V> V key(V[] scratch, BiFunction<Long, Long, V> ofBits) {
        scratch[0] = ofBits.apply(0L, 0L);
        long base = U.arrayInstanceBaseOffset(scratch);
        if (U.arrayInstanceIndexScale(scratch) == 8) return ofBits.apply(U.getLong(scratch, base), 0L);
        if (U.arrayInstanceIndexScale(scratch) != 16) return ofBits.apply(1L, 1L);
        return ofBits.apply(U.getLong(scratch, base), U.getLong(scratch, base + 8));
    }

    static Longs longsKey() {
        return key(new Longs[1], Longs::new);
    }

    static Doubles doubles(long low, long high) {
        return new Doubles(Double.longBitsToDouble(low), Double.longBitsToDouble(high));
    }

    static Floats floats(long low, long high) {
        return new Floats(single(low), single(low >> 32), single(high), single(high >> 32));
    }

    static float single(long bits) {
        return Float.intBitsToFloat((int) bits);
    }

    static void store(Longs[] array, Longs value) {
        array[1] = value;
    }

    static void store(Doubles[] array, Doubles value) {
        array[1] = new Doubles(value.low, value.high);
    }

    static void store(Floats[] array, Floats value) {
        array[1] = value;
    }

    static void store(Holder holder, Longs value) {
        holder.plain = value;
    }

    /** The holder is never allocated, and the key changes while only the frame knows of it. */
    static boolean survivesInFrame(long number, Longs[] array, Longs value) throws Exception {
        Holder local = new Holder();
        local.plain = new Longs(number, -number);
        java.lang.reflect.Array.set(array, 1, value);
        return local.plain.low == number && local.plain.high == -number;
    }

    static void store(Object[] array, Object value) {
        array[1] = value;
    }

    static void store(Double[] array, double value) {
        array[1] = value;
    }

    static void store(Holder holder, Ints value) {
        holder.pair = value;
    }

    static void eightBytes() {
        Long[] longs = {5L, null, 0L};
        Double[] doubles = {0.5, null};
        Object[] adaptive = new Object[300];
        Arrays.setAll(adaptive, i -> (long) i);
        Holder holder = new Holder(), bystander = new Holder();
        VarHandle element = MethodHandles.arrayElementVarHandle(Long[].class);
        for (int warmUp : new int[] {0, 30_000, 30_000}) {
            for (int way = 0; way < 5; way++) {
                for (int i = 0; i < warmUp; i++) {
                    store(longs, (Object) (long) i);
                    store(adaptive, (Object) (long) i);
                    store(doubles, i / 2.0);
                    store(holder, new Ints(i, 1));
                }
                Long key = key(new Long[1], (bits, _) -> bits);
                Double doubleKey = key(new Double[1], (bits, _) -> Double.longBitsToDouble(bits));
                Ints intsKey = key(new Ints[1], (bits, _) -> new Ints((int) (long) bits, (int) (bits >> 32)));
                boolean isKept = switch (way) {
                    case 0 -> { store(longs, (Object) key); yield longs[1] == key; }
                    case 1 -> { store(adaptive, (Object) key); yield adaptive[1] == key; }
                    case 2 -> { store(doubles, doubleKey); yield doubles[1] == doubleKey; }
                    case 3 -> { store(holder, intsKey); yield holder.pair == intsKey; }
                    default -> element.compareAndSet(longs, 1, longs[1], key) && longs[1] == key;
                };
                System.out.print(isKept + " ");
            }
            System.out.println(longs[0] + " " + longs[2] + " " + doubles[0] + " " + adaptive[299] + " " + bystander.pair);
        }
    }

    public static void main(String[] args) throws Exception {
        eightBytes();
        Longs[] bystanders = {new Longs(0, 0), null, new Longs(7, 8)}, longs = new Longs[2];
        Doubles[] doubles = new Doubles[2];
        Floats[] floats = new Floats[2];
        Holder bystander = new Holder(), holder = new Holder();
        for (int warmUp : new int[] {0, 30_000, 30_000}) {
            for (int way = 0; way < 8; way++) {
                for (int i = 0; i < warmUp; i++) {
                    store(longs, new Longs(i, 1));
                    store(doubles, new Doubles(i, 1));
                    store(floats, new Floats(i, 1, 2, 3));
                    store(holder, new Longs(i, 1));
                    survivesInFrame(i, longs, new Longs(i, 1));
                }
                Longs key = longsKey();
                Doubles doublesKey = key(new Doubles[1], ValueEqualToKey::doubles);
                Floats floatsKey = key(new Floats[1], ValueEqualToKey::floats);
                boolean isKept = switch (way) {
                    case 0 -> { store(longs, key); yield longs[1] == key; }
                    case 1 -> { store(doubles, doublesKey); yield doubles[1] == doublesKey; }
                    case 2 -> { store(floats, floatsKey); yield floats[1] == floatsKey; }
                    case 3 -> { store(holder, key); yield holder.plain == key; }
                    case 4 -> { holder.shared = key; yield holder.shared == key; }
                    case 5 -> { System.arraycopy(new Object[] {key}, 0, longs, 0, 1); yield longs[0] == key; }
                    case 6 -> { Arrays.fill(longs, key); yield longs[0] == key && longs[1] == key; }
                    default -> survivesInFrame(42, longs, key) && longs[1] == key;
                };
                System.out.print(isKept + " ");
            }
            System.out.println(Arrays.toString(bystanders) + " " + bystander.plain + " " + bystander.shared);
        }
    }
}
