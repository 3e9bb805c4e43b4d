// Two small kernels: one on a value class, one on the Vector API. Each prints its answer and its warmed-up time.
//
//   sleipnir --enable-preview --source 28 --add-modules jdk.incubator.vector examples/Demo.java
import java.util.Locale;
import java.util.Random;
import java.util.function.LongSupplier;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public final class Demo {
    value record Complex(double re, double im) {
        Complex plus(Complex other) {
            return new Complex(re + other.re, im + other.im);
        }

        Complex times(Complex other) {
            return new Complex(re * other.re - im * other.im, re * other.im + im * other.re);
        }

        double squaredLength() {
            return re * re + im * im;
        }
    }

    /** Moves a grid of points along their orbits under z * z + c, and counts those that stay near the origin. */
    static final class JuliaSet implements LongSupplier {
        private static final int SIDE = 400, STEPS = 12;
        private static final Complex C = new Complex(-0.4, 0.6);

        private final Complex[] points = new Complex[SIDE * SIDE];

        @Override
        public long getAsLong() {
            for (int i = 0; i < points.length; i++) {
                points[i] = new Complex(3.0 * (i % SIDE) / SIDE - 1.5, 3.0 * (i / SIDE) / SIDE - 1.5);
            }
            long near = 0;
            for (int step = 0; step < STEPS; step++) near = advance();
            return near;
        }

        private int advance() {
            int near = 0;
            for (int i = 0; i < points.length; i++) {
                Complex z = points[i];
                if (z.squaredLength() < 4) {
                    points[i] = z.times(z).plus(C);
                    near++;
                }
            }
            return near;
        }
    }

    /** Finds each embedding's best match by dot product. Small integers keep the sums exact in any order. */
    static final class BestMatches implements LongSupplier {
        private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;

        private final float[][] embeddings = new float[300][256];

        BestMatches() {
            var random = new Random(1);
            for (float[] embedding : embeddings) {
                for (int i = 0; i < embedding.length; i++) embedding[i] = random.nextInt(-15, 16);
            }
        }

        private static float dot(float[] a, float[] b) {
            FloatVector sums = FloatVector.zero(FLOATS);
            for (int i = 0; i < a.length; i += FLOATS.length()) {
                sums = FloatVector.fromArray(FLOATS, a, i).fma(FloatVector.fromArray(FLOATS, b, i), sums);
            }
            return sums.reduceLanes(VectorOperators.ADD);
        }

        @Override
        public long getAsLong() {
            long total = 0;
            for (float[] query : embeddings) {
                float best = 0;
                for (float[] other : embeddings) {
                    if (other != query) best = Math.max(best, dot(query, other));
                }
                total += (long) best;
            }
            return total;
        }
    }

    public static void main(String[] args) {
        report("Julia set over a Complex[]", new JuliaSet());
        report("Best matches with FloatVector", new BestMatches());
    }

    private static void report(String title, LongSupplier kernel) {
        meanMilliseconds(kernel, 2);
        double time = meanMilliseconds(kernel, 1);
        System.out.printf(Locale.ROOT, "%s: %d in %.3f ms%n", title, kernel.getAsLong(), time);
    }

    private static double meanMilliseconds(LongSupplier kernel, int seconds) {
        long start = System.nanoTime(), elapsed;
        int rounds = 0;
        do {
            kernel.getAsLong();
            rounds++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < seconds * 1_000_000_000L);
        return elapsed / 1e6 / rounds;
    }
}
