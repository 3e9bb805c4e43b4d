import java.util.Arrays;
import jdk.incubator.vector.*;

/** Advice on loops that are not vectorized. */
public class Loops {
    static final int ROUNDS = 3, TRIPS = 4000, LENGTH = 1024;
    static final int[] A = new int[LENGTH], B = new int[LENGTH], C = new int[LENGTH], D = new int[LENGTH], E = new int[LENGTH], F = new int[LENGTH];
    static final float[] FLOATS = new float[LENGTH];

    static {
        Arrays.setAll(A, k -> k + 1);
        Arrays.fill(FLOATS, 1);
    }

    static class SumCase {
        // advice: write the sum with the Vector API
        static void slow(float[] x) {
            float sum = 0;
            for (int k = 0; k < LENGTH; k++) sum += x[k];
            B[77] = (int) sum;
        }

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) slow(FLOATS);
            return B[77];
        }

        // followed
        static void quick(float[] x) {
            var species = FloatVector.SPECIES_PREFERRED;
            var sums = FloatVector.zero(species);
            for (int k = 0; k < LENGTH; k += species.length()) sums = sums.add(FloatVector.fromArray(species, x, k));
            B[77] = (int) sums.reduceLanes(VectorOperators.ADD);
        }

        static long mended() {
            for (int i = 0; i < TRIPS; i++) quick(FLOATS);
            return B[77];
        }
    }

    static class DivisionCase {
        // advice: Only ints are divided in vectors
        static void slow(long[] x, int[] y, long by) {
            for (int k = 0; k < LENGTH; k++) y[k] = (int) (x[k] / by);
        }

        static long flawed() {
            long[] longs = Arrays.stream(A).asLongStream().toArray();
            for (int i = 0; i < TRIPS; i++) slow(longs, B, A[6]);
            return B[77];
        }

        // followed
        static void quick(int[] x, int[] y, int by) {
            for (int k = 0; k < LENGTH; k++) y[k] = x[k] / by;
        }

        static long mended() {
            for (int i = 0; i < TRIPS; i++) quick(A, B, A[6]);
            return B[77];
        }
    }

    static class CheckAfterStoreCase {
        // advice: Check the data in a loop of its own
        static void slow(int[] x, int[] y) {
            for (int k = 0; k < LENGTH; k++) {
                y[k] = x[k] * 3;
                if (x[k] < 0) throw new IllegalArgumentException();
            }
        }

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) slow(A, B);
            return B[77];
        }

        // followed
        static void quick(int[] x, int[] y) {
            for (int k = 0; k < LENGTH; k++) if (x[k] < 0) throw new IllegalArgumentException();
            for (int k = 0; k < LENGTH; k++) y[k] = x[k] * 3;
        }

        static long mended() {
            for (int i = 0; i < TRIPS; i++) quick(A, B);
            return B[77];
        }
    }

    static class BothDirectionsCase {
        // advice: Write to a second array
        static void slow(int[] x) {
            for (int k = 0; k < LENGTH / 2; k++) x[k] = x[LENGTH - 1 - k] * 3;
        }

        static long flawed() {
            int[] copy = A.clone();
            for (int i = 0; i < TRIPS; i++) slow(copy);
            return copy[77];
        }

        // followed
        static void quick(int[] x, int[] y) {
            for (int k = 0; k < LENGTH / 2; k++) y[k] = x[LENGTH - 1 - k] * 3;
        }

        static long mended() {
            for (int i = 0; i < TRIPS; i++) quick(A, B);
            return B[77];
        }
    }

    static class ManyArraysCase {
        // advice: Split the loop, so that each part writes fewer arrays
        static void slow(int[] a, int[] b, int[] c, int[] d, int[] e, int[] f, int p, int q, int r, int s, int t) {
            for (int k = 0; k < LENGTH - 8; k++) {
                b[k + p] = a[k] + 0;
                c[k + q] = a[k] + 1;
                d[k + r] = a[k] + 2;
                e[k + s] = a[k] + 3;
                f[k + t] = a[k] + 4;
            }
        }

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) slow(A, B, C, D, E, F, A[0], A[1], A[2], A[3], A[4]);
            return B[77];
        }

        // followed
        static void quick(int[] a, int[] b, int[] c, int[] d, int[] e, int[] f, int p, int q, int r, int s, int t) {
            for (int k = 0; k < LENGTH - 8; k++) {
                b[k + p] = a[k] + 0;
                c[k + q] = a[k] + 1;
            }
            for (int k = 0; k < LENGTH - 8; k++) {
                d[k + r] = a[k] + 2;
                e[k + s] = a[k] + 3;
                f[k + t] = a[k] + 4;
            }
        }

        static long mended() {
            for (int i = 0; i < TRIPS; i++) quick(A, B, C, D, E, F, A[0], A[1], A[2], A[3], A[4]);
            return B[77];
        }
    }


    // end
    public static void main(String[] args) throws Exception {
        for (Class<?> each : Loops.class.getDeclaredClasses()) {
            if (each.getDeclaredMethods().length == 0 || !each.getSimpleName().endsWith("Case")) continue;
            for (int round = 0; round < ROUNDS; round++) {
                Object flawed = each.getDeclaredMethod("flawed").invoke(null), mended = each.getDeclaredMethod("mended").invoke(null);
                assert flawed.equals(mended) : each;
            }
        }
    }
}
