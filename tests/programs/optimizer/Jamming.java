// Inner loops whose sums are computed ahead for the next trips of the outer loop: nothing of that may show.
import java.util.*;
import java.util.function.*;

public class Jamming {
    static final Random RANDOM = new Random(5);

    static double[][] matrix(int rows, IntUnaryOperator length) {
        double[][] all = new double[rows][];
        Arrays.setAll(all, i -> RANDOM.doubles(length.applyAsInt(i), -1, 1).toArray());
        return all;
    }

    static void times(double[][] a, double[] x, double[] y, int rows) {
        for (int i = 0; i < rows; i++) {
            double sum = 0;
            for (int j = 0; j < a[i].length; j++) sum += a[i][j] * x[j];
            y[i] = sum;
        }
    }

    static void inPlace(double[][] a, double[] x, double[] y) {
        for (int i = 0; i < a.length; i++) {
            double sum = 0;
            for (int j = 0; j < x.length; j++) sum += a[i][j] * x[j];
            y[i] = sum / 8;
        }
    }

    static void product(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < a.length; j++) {
                double sum = 0;
                for (int k = 0; k < a.length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum / 8;
            }
        }
    }

    static void accumulate(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < a.length; j++) {
                c[i][j] = 0.25;
                for (int k = 0; k < a.length; k++) c[i][j] += a[i][k] * b[k][j] / 8;
            }
        }
    }

    static void eliminate(double[][] a, int columns) {
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < a.length; j++) {
                for (int k = 0; k < Math.max(j, columns); k++) a[i][j] -= a[i][k] * 0.001;
            }
        }
    }

    static void blur(double[][] image, double[][] weights, double[][] out) {
        for (int y = 0; y + weights.length <= image.length; y++) {
            for (int x = 0; x + weights.length <= image.length; x++) {
                double sum = 0;
                for (int i = 0; i < weights.length; i++) {
                    for (int j = 0; j < weights[i].length; j++) sum += weights[i][j] * image[y + i][x + j];
                }
                out[y][x] = sum / 4;
            }
        }
    }

    static void residues(double[][] a, long modulus, double[] y) {
        for (int i = 0; i < a.length; i++) {
            long residue = i;
            for (double x : a[i]) residue = (residue * 8191 + (long) (x * 1e6)) % modulus;
            y[i] = residue;
        }
    }

    static int firstAbove(double[][] a, double[] x, double limit) {
        for (int i = a.length - 1; i >= 0; i--) {
            double sum = 0;
            for (int j = 0; j < x.length; j++) sum += a[i][j] * x[j];
            if (sum > limit) return i;
        }
        return -1;
    }

    static void filter(double[] x, double[] taps, double[] y, int to, int step) {
        for (int i = 0, out = 0; i < to; i += step, out++) {
            double sum = out;
            for (int k = 0; k < taps.length; k++) sum += taps[k] * x[i + k];
            y[out] = sum;
        }
    }

    static void triangle(double[][] a, double[] x, double[] y) {
        for (int i = 0; i < a.length; i++) {
            double sum = 1;
            for (int j = 0; j < i; j++) sum = sum * 0.5 + a[i][j] * x[j];
            y[i] = sum;
        }
    }

    static long escapes(double from, int count, int limit) {
        long hash = 0;
        for (int x = 0; x < count; x++) {
            double cr = from + x / 64.0, zr = 0, zi = 0;
            int n = 0;
            for (; n < limit && zr * zr + zi * zi <= 4; n++) {
                double next = zr * zr - zi * zi + cr;
                zi = 2 * zr * zi + 0.3;
                zr = next;
            }
            hash = (hash * 31 + n) * 31 + Double.doubleToLongBits(zr);
        }
        return hash;
    }

    /** Runs the usual case until it is optimized, and then each other one. */
    static void check(String name, double[] output, Runnable usual, Runnable... others) {
        for (int i = 0; i < 400; i++) usual.run();
        StringBuilder line = new StringBuilder(name + " " + Arrays.hashCode(output));
        for (Runnable other : others) {
            try {
                other.run();
            } catch (RuntimeException e) {
                line.append(" ").append(e.getClass().getSimpleName());
            }
            line.append(" ").append(Arrays.hashCode(output));
        }
        System.out.println(line);
    }

    public static void main(String[] args) {
        double[][] a = matrix(41, _ -> 41), jagged = matrix(41, i -> 41 - i % 7), holed = a.clone(), wide = matrix(90, _ -> 90);
        holed[17] = null;
        double[] x = a[3].clone(), y = new double[400], signal = matrix(1, _ -> 400)[0];
        check("times", y, () -> times(a, x, y, 41), () -> times(a, a[5], y, 1), () -> times(a, a[6], y, 6), () -> times(holed, a[7], y, 17),
                () -> times(jagged, x, y, 41), () -> times(holed, a[8], y, 41), () -> times(a, a[9], y, 42));
        check("in place", x, () -> inPlace(a, x, y), () -> inPlace(a, x, x));
        double[][] b = matrix(41, _ -> 41), c = matrix(41, _ -> 41);
        check("product", c[40], () -> product(a, b, c), () -> product(c, b, c), () -> product(a, c, c));
        check("accumulate", c[17], () -> accumulate(a, b, c), () -> accumulate(b, holed, c), () -> accumulate(a, c, c), () -> accumulate(c, b, c));
        check("eliminate", b[9], () -> eliminate(b, 0), () -> eliminate(b, 30), () -> eliminate(b, 42));
        double[][] weights = matrix(5, _ -> 5);
        check("blur", c[3], () -> blur(a, weights, c), () -> blur(c, weights, c), () -> blur(jagged, weights, c), () -> blur(holed, weights, c));
        check("residues", y, () -> residues(a, 1_000_003, y), () -> residues(jagged, -77, y), () -> residues(a, 0, y));
        check("search", y, () -> y[0] = firstAbove(a, a[2], 9), () -> y[0] = firstAbove(holed, a[18], 9), () -> y[0] = firstAbove(holed, a[2], 9));
        check("filter", y, () -> filter(signal, x, y, 360, 2), () -> filter(signal, x, y, 360, 7), () -> filter(signal, a[1], y, 361, 1),
                () -> filter(y, x, y, 300, 1));
        check("triangle", y, () -> triangle(wide, signal, y), () -> triangle(a, signal, y), () -> triangle(jagged, x, y), () -> triangle(wide, y, y));
        check("escapes", y, () -> y[0] = escapes(-1, 77, 100), () -> y[0] = escapes(-3, 301, 100), () -> y[0] = escapes(0, 1, 5), () -> y[0] = escapes(0, 9, 0));
    }
}
