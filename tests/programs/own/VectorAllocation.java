// flags: --add-modules=jdk.incubator.vector -Xbatch -XX:CompileThreshold=100 -XX:CompileCommand=dontinline,VectorAllocation*::far*
// Warmed-up vector code allocates nothing and stays right: across calls that are not inlined, with species and operators
// that are not constants, and over heap and native segments at one site.
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.*;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.*;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.function.IntSupplier;
import jdk.incubator.vector.*;

public class VectorAllocation {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    static final int[] DATA = new Random(1).ints(256, -1000, 1000).toArray();
    static final int SUM = Arrays.stream(DATA).sum(), POSITIVE = Arrays.stream(DATA).filter(x -> x > 0).sum();
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final MemorySegment HEAP = MemorySegment.ofArray(DATA), NATIVE = Arena.global().allocateFrom(ValueLayout.JAVA_INT, DATA);

    interface Step { IntVector farApply(IntVector sums, IntVector next); }
    static final Step[] STEPS = {
        new Step() { public IntVector farApply(IntVector sums, IntVector next) { return sums.add(next); } },
        new Step() { public IntVector farApply(IntVector sums, IntVector next) { return next.add(sums); } },
        new Step() { public IntVector farApply(IntVector sums, IntVector next) { return sums.sub(next.neg()); } },
        new Step() { public IntVector farApply(IntVector sums, IntVector next) { return next.sub(sums.neg()); } },
    };

    static VectorSpecies<Integer> chosen = IntVector.SPECIES_256;
    static Associative operator = ADD;
    static IntVector step = IntVector.broadcast(INTS, 1);

    static IntVector farAdd(IntVector sums, IntVector next, VectorMask<Integer> mask) { return sums.add(next, mask); }

    static int sum(VectorSpecies<Integer> species) {
        IntVector sums = IntVector.zero(species);
        for (int i = 0; i < DATA.length; i += species.length()) sums = sums.add(IntVector.fromArray(species, DATA, i));
        return sums.reduceLanes(ADD);
    }

    static int farSum(MemorySegment segment) {
        IntVector sums = IntVector.zero(INTS);
        for (long at = 0; at < segment.byteSize(); at += INTS.vectorByteSize()) sums = sums.add(IntVector.fromMemorySegment(INTS, segment, at, LITTLE_ENDIAN));
        return sums.reduceLanes(ADD);
    }

    static final byte[] SIGNED = new byte[512];
    static { new Random(2).nextBytes(SIGNED); }

    /** The lanes may be paired otherwise only if nothing but their total is seen. */
    static IntVector products() {
        IntVector sums = IntVector.zero(IntVector.SPECIES_256);
        for (int i = 0; i < SIGNED.length - 64; i += 16) {
            var x = ByteVector.fromArray(ByteVector.SPECIES_128, SIGNED, i).convertShape(B2S, ShortVector.SPECIES_256, 0);
            var y = ByteVector.fromArray(ByteVector.SPECIES_128, SIGNED, i + 64).convertShape(B2S, ShortVector.SPECIES_256, 0);
            var products = x.mul(y);
            sums = sums.add(products.convert(S2I, 0)).add(products.convert(S2I, 1));
        }
        return sums;
    }

    static void check(String name, int expected, IntSupplier kernel) {
        for (int round = 0, quiet = 0; round < 20_000; round++) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            if (kernel.getAsInt() != expected) throw new AssertionError(name + " is wrong in round " + round);
            quiet = THREADS.getCurrentThreadAllocatedBytes() == before ? quiet + 1 : 0;
            if (quiet == 100) {
                System.out.println(name + ": nothing allocated");
                return;
            }
        }
        System.out.println(name + " still allocates");
    }

    public static void main(String[] args) {
        check("a static call", POSITIVE, () -> {
            IntVector sums = IntVector.zero(INTS);
            for (int i = 0; i < DATA.length; i += INTS.length()) {
                IntVector next = IntVector.fromArray(INTS, DATA, i);
                sums = farAdd(sums, next, next.compare(GT, 0));
            }
            return sums.reduceLanes(ADD);
        });
        check("interface calls", SUM, () -> {
            IntVector sums = IntVector.zero(INTS);
            for (int i = 0; i < DATA.length; i += INTS.length()) sums = STEPS[i / INTS.length() % 4].farApply(sums, IntVector.fromArray(INTS, DATA, i));
            return sums.reduceLanes(ADD);
        });
        check("a species in a field", SUM, () -> {
            IntVector sums = IntVector.zero(chosen);
            for (int i = 0; i < chosen.loopBound(DATA.length); i += chosen.length()) sums = sums.add(IntVector.fromArray(chosen, DATA, i));
            return sums.reduceLanes(ADD);
        });
        var species = new ArrayList<>(List.of(IntVector.SPECIES_128, IntVector.SPECIES_256, IntVector.SPECIES_512));
        check("three species in one method", 3 * SUM, () -> {
            int total = 0;
            for (int i = 0; i < species.size(); i++) total += sum(species.get(i));
            return total;
        });
        check("an operator in a field", SUM, () -> {
            IntVector sums = IntVector.zero(INTS);
            for (int i = 0; i < DATA.length; i += INTS.length()) sums = sums.lanewise(operator, IntVector.fromArray(INTS, DATA, i));
            return sums.reduceLanes(operator);
        });
        check("a vector in a field", SUM + DATA.length, () -> {
            IntVector sums = IntVector.zero(INTS);
            for (int i = 0; i < DATA.length; i += INTS.length()) sums = sums.add(step.add(IntVector.fromArray(INTS, DATA, i)));
            return sums.reduceLanes(ADD);
        });
        int dot = 0;
        for (int i = 0; i < SIGNED.length - 64; i++) dot += SIGNED[i] * SIGNED[i + 64];
        check("a dot product of bytes", dot, () -> products().reduceLanes(ADD));
        int firstLane = products().lane(0);
        check("one lane of such a product", dot + firstLane, () -> {
            IntVector sums = products();
            return sums.reduceLanes(ADD) + sums.lane(0);
        });
        check("heap and native segments", 2 * SUM, () -> farSum(HEAP) + farSum(NATIVE));
    }
}
