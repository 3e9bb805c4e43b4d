import java.util.List;
import java.util.stream.IntStream;
import jdk.incubator.vector.*;

/** Advice on the Vector API. The example PeakMeter has that on vectors in the heap. */
public class Vectors {
    static final int ROUNDS = 3, TRIPS = 100_000;
    static final int[] DATA = IntStream.range(1, 65).toArray(), OUT = new int[64];
    static final VectorSpecies<Integer> NARROW = IntVector.SPECIES_64, MEDIUM = IntVector.SPECIES_128;
    static final List<VectorSpecies<Integer>> SPECIES = List.of(NARROW, MEDIUM, IntVector.SPECIES_256, IntVector.SPECIES_512, IntVector.SPECIES_MAX);

    static class OperatorCase {
        // advice: choose between operators outside the loop
        static VectorOperators.Binary operator = VectorOperators.ROL;

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) IntVector.fromArray(MEDIUM, DATA, 0).lanewise(operator, i).intoArray(OUT, 0);
            return OUT[1];
        }

        // followed
        static long mended() {
            if (operator == VectorOperators.ROL) {
                for (int i = 0; i < TRIPS; i++) IntVector.fromArray(MEDIUM, DATA, 0).lanewise(VectorOperators.ROL, i).intoArray(OUT, 0);
            }
            return OUT[1];
        }
    }

    static class SpeciesCase {
        // advice: give each species a method of its own
        static void twice(VectorSpecies<Integer> species) {
            IntVector.fromArray(species, DATA, 0).mul(2).intoArray(OUT, 0);
        }

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) twice(SPECIES.get(i % 5));
            return OUT[1];
        }

        // followed
        static void narrow() {
            IntVector.fromArray(NARROW, DATA, 0).mul(2).intoArray(OUT, 0);
        }

        static void medium() {
            IntVector.fromArray(MEDIUM, DATA, 0).mul(2).intoArray(OUT, 0);
        }

        static long mended() {
            for (int i = 0; i < TRIPS; i++) {
                if (i % 2 == 0) narrow();
                else medium();
            }
            return OUT[1];
        }
    }

    static class SharedVariableCase {
        // advice: Use one species, from a static final field
        static long flawed() {
            IntVector last = IntVector.zero(MEDIUM);
            for (int i = 0; i < TRIPS; i++) {
                OUT[1] = last.length();
                last = i % 4 == 0 ? IntVector.broadcast(NARROW, i) : IntVector.broadcast(MEDIUM, i);
            }
            return last.lane(1);
        }

        // followed
        static long mended() {
            IntVector last = IntVector.zero(MEDIUM);
            for (int i = 0; i < TRIPS; i++) {
                OUT[1] = last.length();
                last = IntVector.broadcast(MEDIUM, i);
            }
            return last.lane(1);
        }
    }

    // end
    public static void main(String[] args) throws Exception {
        for (Class<?> each : Vectors.class.getDeclaredClasses()) {
            if (each.getDeclaredMethods().length == 0 || !each.getSimpleName().endsWith("Case")) continue;
            for (int round = 0; round < ROUNDS; round++) {
                Object flawed = each.getDeclaredMethod("flawed").invoke(null), mended = each.getDeclaredMethod("mended").invoke(null);
                assert flawed.equals(mended) : each;
            }
        }
    }
}
