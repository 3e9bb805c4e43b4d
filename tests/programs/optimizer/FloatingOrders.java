// Remainders and comparisons of floating-point numbers: special ones, whole multiples and their neighbours.
import java.util.*;

public class FloatingOrders {
    static final double[] SPECIAL = {0, -0.0, 1, -1, 0.1, 3, 6.28, 4.9e-324, 1e-310, 1.4e-45, 0x1p23, 0x1p52, 0x1p53, 1e300, 3e38,
        Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN, Double.longBitsToDouble(-1)};

    static long remainders(double x, double y) {
        return Double.doubleToLongBits(x % y) * 31 + Float.floatToIntBits((float) x % (float) y);
    }

    static int orders(double x, double y) {
        int first = Float.compare((float) x, (float) y);
        int order = first != 0 ? first : Double.compare(x, y);
        return first + 3 * (order < 0 ? 1 : 0) + 9 * (Double.compare(y, x) >= 0 ? 1 : 0);
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long remainders = 0, orders = 0;
        for (int i = 0; i < 200_000; i++) {
            double y = i % 7 == 0 ? SPECIAL[random.nextInt(SPECIAL.length)] : Math.scalb(random.nextGaussian(), random.nextInt(-40, 40));
            double multiple = y * (random.nextLong() >> random.nextInt(8, 64));
            double x = switch (i % 5) {
                case 0 -> SPECIAL[random.nextInt(SPECIAL.length)];
                case 1 -> multiple;
                case 2 -> Math.nextDown(multiple);
                case 3 -> Math.nextDown((float) multiple);
                default -> i % 2 == 0 ? y : random.nextGaussian() * 100;
            };
            remainders = remainders * 31 + remainders(x, y);
            orders = orders * 31 + orders(x, y);
        }
        System.out.println(remainders + " " + orders);
    }
}
