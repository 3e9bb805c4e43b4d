// flags: --enable-preview -Xmx48m --add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED --add-exports=java.base/jdk.internal.value=ALL-UNNAMED
// Readers race with writers and collections on every flat layout that can change, and never see parts of two values.
// The argument is the number of reads.
import java.lang.invoke.*;
import java.util.*;
import java.util.function.*;
import jdk.internal.value.ValueClass;
import jdk.internal.vm.annotation.NullRestricted;

public class RacingLayouts {
    interface Checked { boolean isWhole(); }
    value record Bytes(byte a, byte b, byte c) implements Checked { public boolean isWhole() { return a == b && b == c; } }
    value record Shorts(short a, short b, short c) implements Checked { public boolean isWhole() { return a == b && b == c; } }
    value record Ints(int a, int b) implements Checked { public boolean isWhole() { return a == b && a != 0; } }
    value record Longs(long a, long b) implements Checked { public boolean isWhole() { return a == b && a != 0; } }
    value record Triple(double a, double b, double c) implements Checked { public boolean isWhole() { return a == b && b == c; } }
    value record Largest(Longs a, Longs b, long c) implements Checked { public boolean isWhole() { return a.isWhole() && a == b && c == a.a; } }
    value record Named(String name, int length, int[] box) implements Checked { public boolean isWhole() { return name.length() == length && box[0] == length; } }

    static Bytes bytes(int n) { return new Bytes((byte) n, (byte) n, (byte) n); }
    static Shorts shorts(int n) { return new Shorts((short) n, (short) n, (short) n); }
    static Ints ints(int n) { return new Ints(n, n); }
    static Longs longs(int n) { return new Longs(n * 0x1_0000_0001L, n * 0x1_0000_0001L); }
    static Triple triple(int n) { return new Triple(n, n, n); }
    static Largest largest(int n) { return new Largest(longs(n), longs(n), longs(n).a); }
    static Named named(int n) { return new Named("x".repeat(n % 9), n % 9, new int[] {n % 9}); }

    static final class Holder {
        Bytes bytes; Shorts shorts; Ints ints; Longs longs; Triple triple; Largest largest; Named named;
        volatile Longs guarded;
        @NullRestricted Longs present;
        @NullRestricted Triple wide;
        Holder() { present = longs(1); wide = triple(1); super(); }
    }

    record Place(String name, IntConsumer write, Supplier<Checked> read) {}

    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Triple[].class);

    /** Elements are also read through copies, and written by copying. */
    static Place array(String name, Checked[] array, IntFunction<Checked> make, boolean nullable) {
        int[] turn = {0};
        return new Place(name, n -> {
            array[n & 1] = nullable && n % 7 == 0 ? null : make.apply(n);
            if (n % 16 == 0) System.arraycopy(array, 1, array, 0, 1);
        }, () -> ++turn[0] % 16 == 0 ? array.clone()[0] : array[0]);
    }

    static List<Place> places() {
        Holder h = new Holder();
        Triple[] swapped = {triple(1)};
        return List.of(
            array("Bytes[]", new Bytes[2], n -> bytes(n), true), array("Shorts[]", new Shorts[2], n -> shorts(n), true),
            array("Ints[]", new Ints[2], n -> ints(n), true), array("Longs[]", new Longs[2], n -> longs(n), true),
            array("Triple[]", new Triple[2], n -> triple(n), true), array("Largest[]", new Largest[2], n -> largest(n), true),
            array("Named[]", new Named[2], n -> named(n), true),
            array("null-free Ints[]", (Checked[]) ValueClass.newNullRestrictedAtomicArray(Ints.class, 2, ints(1)), n -> ints(n), false),
            array("null-free Longs[]", (Checked[]) ValueClass.newNullRestrictedAtomicArray(Longs.class, 2, longs(1)), n -> longs(n), false),
            array("null-free Triple[]", (Checked[]) ValueClass.newNullRestrictedAtomicArray(Triple.class, 2, triple(1)), n -> triple(n), false),
            new Place("compare and set", n -> ELEMENT.compareAndSet(swapped, 0, swapped[0], triple(n)), () -> swapped[0]),
            new Place("Bytes", n -> h.bytes = bytes(n), () -> h.bytes), new Place("Shorts", n -> h.shorts = shorts(n), () -> h.shorts),
            new Place("Ints", n -> h.ints = n % 7 == 0 ? null : ints(n), () -> h.ints),
            new Place("Longs", n -> h.longs = n % 7 == 0 ? null : longs(n), () -> h.longs),
            new Place("Triple", n -> h.triple = n % 7 == 0 ? null : triple(n), () -> h.triple),
            new Place("Largest", n -> h.largest = largest(n), () -> h.largest), new Place("Named", n -> h.named = named(n), () -> h.named),
            new Place("volatile Longs", n -> h.guarded = longs(n), () -> h.guarded),
            new Place("null-free Longs", n -> h.present = longs(n), () -> h.present), new Place("null-free Triple", n -> h.wide = triple(n), () -> h.wide));
    }

    static volatile boolean racing;
    static volatile Object garbage;

    static boolean isTorn(Checked value) {
        try {
            return value != null && !value.isWhole();
        } catch (NullPointerException e) {
            return true;
        }
    }

    public static void main(String[] args) throws Exception {
        List<Place> places = places();
        long readsEach = Math.ceilDiv(args.length > 0 ? Long.parseLong(args[0]) : 4_000_000, places.size());
        List<String> torn = new ArrayList<>();
        for (Place place : places) {
            racing = true;
            Thread[] writers = new Thread[2];
            Arrays.setAll(writers, id -> Thread.ofPlatform().start(() -> {
                for (int n = 1 + id; racing; n = n % 1_000_000 + 1) {
                    place.write.accept(n);
                    if (n % 8 == 0) garbage = new byte[500];
                }
            }));
            long faults = 0;
            for (long i = 0; i < readsEach; i++) {
                if (i == readsEach / 2) System.gc();
                // The fence keeps a compiler from reading once for the whole loop.
                VarHandle.acquireFence();
                if (isTorn(place.read.get())) faults++;
            }
            racing = false;
            for (Thread writer : writers) writer.join();
            if (faults > 0) torn.add(place.name);
        }
        System.out.println(places.size() + " layouts, torn: " + torn);
    }
}
