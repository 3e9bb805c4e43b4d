import java.math.BigInteger;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;

/** Math's elementary functions against exact arithmetic: within one ulp, semi-monotonic, and exact where they must be. */
public class MathAccuracy {
    /** Numbers are integers, scaled by 2^BITS. */
    static final int BITS = 256;
    static final BigInteger ONE = BigInteger.ONE.shiftLeft(BITS);

    static BigInteger exact(double x) {
        int exponent = Math.getExponent(x) - 52;
        return BigInteger.valueOf((long) Math.scalb(x, -exponent)).shiftLeft(BITS + exponent);
    }

    static BigInteger times(BigInteger x, BigInteger y) {
        return x.multiply(y).divide(ONE);
    }

    static BigInteger over(BigInteger x, BigInteger y) {
        return x.shiftLeft(BITS).divide(y);
    }

    /** x + factor * x / 3 + factor^2 * x / 5 + ... */
    static BigInteger oddSeries(BigInteger x, BigInteger factor) {
        BigInteger sum = BigInteger.ZERO;
        for (int k = 1; x.signum() != 0; k += 2, x = times(x, factor)) sum = sum.add(x.divide(BigInteger.valueOf(k)));
        return sum;
    }

    static BigInteger logNearOne(BigInteger x) {
        BigInteger ratio = over(x.subtract(ONE), x.add(ONE));
        return oddSeries(ratio, times(ratio, ratio)).shiftLeft(1);
    }

    static BigInteger arccot(int n) {
        return oddSeries(over(ONE, exact(n)), over(ONE, exact(-n * n)));
    }

    static final BigInteger LOG_2 = logNearOne(exact(2)), LOG_10 = log(exact(10));
    static final BigInteger PI = arccot(5).shiftLeft(4).subtract(arccot(239).shiftLeft(2));

    static BigInteger log(BigInteger x) {
        int exponent = x.bitLength() - 1 - BITS;
        return logNearOne(x.shiftRight(exponent)).add(LOG_2.multiply(BigInteger.valueOf(exponent)));
    }

    static BigInteger exp(BigInteger x) {
        BigInteger[] split = x.divideAndRemainder(LOG_2);
        BigInteger sum = BigInteger.ZERO, term = ONE;
        for (int k = 1; term.signum() != 0; term = times(term, split[1]).divide(BigInteger.valueOf(k++))) sum = sum.add(term);
        return sum.shiftLeft(split[0].intValue());
    }

    static BigInteger sin(BigInteger x) {
        BigInteger sum = BigInteger.ZERO, term = x.remainder(PI.shiftLeft(1)), square = times(term, term);
        for (long k = 2; term.signum() != 0; term = times(term, square).divide(BigInteger.valueOf(-k * (k + 1))), k += 2) {
            sum = sum.add(term);
        }
        return sum;
    }

    static BigInteger cos(BigInteger x) {
        return sin(x.add(PI.shiftRight(1)));
    }

    static final Random RANDOM = new Random(12);

    static double ofAnySize(int least, int most) {
        return Math.scalb(1 + RANDOM.nextDouble(), RANDOM.nextInt(least, most));
    }

    /** A double that lies very close to a multiple of pi/2, from the continued fraction for its exponent. */
    static double hardAngle() {
        int exponent = RANDOM.nextInt(-52, 10);
        BigInteger above = PI.shiftRight(1), below = ONE.shiftLeft(exponent).mod(above);
        for (BigInteger previous = BigInteger.ZERO, m = BigInteger.ONE; ; ) {
            BigInteger[] step = above.divideAndRemainder(below);
            BigInteger next = step[0].multiply(m).add(previous);
            if (next.bitLength() > 53) return Math.scalb(m.doubleValue(), exponent);
            previous = m;
            m = next;
            above = below;
            below = step[1];
        }
    }

    static void check(String name, DoubleUnaryOperator function, UnaryOperator<BigInteger> truth, DoubleSupplier arguments) {
        check(name, 1, function, truth, arguments);
    }

    static void check(String name, double ulps, DoubleUnaryOperator function, UnaryOperator<BigInteger> truth, DoubleSupplier arguments) {
        int inexact = 0, unordered = 0;
        for (int i = 0; i < 60; i++) {
            double x = arguments.getAsDouble(), result = function.applyAsDouble(x);
            BigInteger wanted = truth.apply(exact(x));
            if (exact(result).subtract(wanted).abs().compareTo(exact(ulps * Math.ulp(result))) >= 0) inexact++;
            int rise = truth.apply(exact(Math.nextUp(x))).compareTo(wanted);
            if (ulps == 1 && rise * Double.compare(function.applyAsDouble(Math.nextUp(x)), result) < 0) unordered++;
        }
        System.out.println(name + ": " + inexact + " inexact, " + unordered + " out of order");
    }

    public static void main(String[] args) {
        for (DoubleSupplier angles : new DoubleSupplier[] {() -> ofAnySize(-8, 60), MathAccuracy::hardAngle}) {
            check("sin", Math::sin, MathAccuracy::sin, angles);
            check("cos", Math::cos, MathAccuracy::cos, angles);
            check("tan", Math::tan, x -> over(sin(x), cos(x)), angles);
        }
        check("exp", Math::exp, MathAccuracy::exp, () -> RANDOM.nextDouble(-60, 600));
        check("pow", x -> Math.pow(x, 7.3), x -> exp(times(log(x), exact(7.3))), () -> ofAnySize(-8, 100));
        for (DoubleSupplier numbers : new DoubleSupplier[] {() -> ofAnySize(-60, 900), () -> RANDOM.nextDouble(0.93, 0.94)}) {
            check("log", Math::log, MathAccuracy::log, numbers);
            check("log10", Math::log10, x -> over(log(x), LOG_10), numbers);
        }
        check("log10", Math::log10, x -> over(log(x), LOG_10), () -> 0x1.de02157073b31p-1);
        for (DoubleSupplier angles : new DoubleSupplier[] {() -> -ofAnySize(-30, 20), () -> RANDOM.nextInt(1, 999) * Math.PI / 128}) {
            check("sin", Math::sin, MathAccuracy::sin, angles);
            check("cos", Math::cos, MathAccuracy::cos, angles);
        }
        for (DoubleSupplier numbers : new DoubleSupplier[] {() -> ofAnySize(-40, 6), () -> RANDOM.nextDouble(0.5, 1.2)}) {
            check("tanh", 2.5, Math::tanh, x -> over(exp(x.shiftLeft(1)).subtract(ONE), exp(x.shiftLeft(1)).add(ONE)), numbers);
            check("cbrt", Math::cbrt, x -> exp(log(x).divide(BigInteger.valueOf(3))), numbers);
        }
        for (double x : new double[] {0.0, -0.0, Double.MIN_VALUE, -0x1p-1022, -0x1p1023, Double.NEGATIVE_INFINITY, Double.NaN}) {
            System.out.println((float) Math.sin(x) + " " + (float) Math.cos(x) + " " + Math.tanh(x) + " " + (float) Math.log(Math.cbrt(-x)));
        }

        int wrong = 0;
        for (long root = -200_000; root < 200_000; root += 97) if (Math.cbrt(root * root * root) != root) wrong++;
        for (int n = 0; n <= 22; n++) if (Math.log10(Double.parseDouble("1e" + n)) != n) wrong++;
        for (long base = 2; base < 200; base++) {
            for (long power = base, n = 1; power < 1L << 53; power *= base, n++) if (Math.pow(base, n) != power) wrong++;
        }
        System.out.println(wrong + " powers are inexact");
    }
}
