// Vectorized loops that filter, divide, count, reverse, look for the best element, or read a fixed element of another array.
import java.util.*;

public class FiltersAndQuotients {
    static final Random RANDOM = new Random(3);

    static int below(int[] values, int limit, int[] out, int count) {
        for (int i = 0; i < values.length; i++) if (values[i] < limit) out[count++] = values[i];
        return count;
    }

    static int select(double[] prices, byte[] kinds, int[] rows, double[] out) {
        int count = 0;
        for (int i = 0; i < prices.length; i++) {
            if (kinds[i] > 0 && prices[i] < 0.7) {
                rows[count] = i;
                out[count++] = 2 * prices[i];
            }
        }
        return count;
    }

    static int distinct(int[] sorted, int[] out) {
        int count = 1;
        for (int i = 1; i < sorted.length; i++) if (sorted[i] != sorted[i - 1]) out[count++] = sorted[i];
        return count;
    }

    static int quotients(int[] values, int divisor, int[] out) {
        for (int i = 0; i < values.length; i++) out[i] = values[i] / divisor + 31 * (values[i] % divisor);
        return 0;
    }

    static int constants(int[] values, int[] out) {
        for (int i = 0; i < values.length; i++) out[i] = values[i] / 7 ^ values[i] / 16 ^ values[i] % -10 ^ values[i] % 8;
        return 0;
    }

    static int smallQuotients(int[] values, int divisor, int[] out) {
        for (int i = 0; i < values.length; i++) out[i] = (values[i] >> 11) / divisor + (values[i] & 255) / 3;
        return 0;
    }

    static int best(int[] values) {
        int at = 0;
        for (int i = 1; i < values.length; i++) if (values[i] > values[at]) at = i;
        return at;
    }

    static int knapsack(int[] weights, int item, int[] table) {
        for (int room = table.length - 1; room >= weights[item]; room--) {
            table[room] = Math.max(table[room], table[room - weights[item]] + item) & 63;
        }
        return 0;
    }

    static int counts(byte[] text, int[] out) {
        long vowels = 0;
        for (int i = 0; i < text.length; i++) if (text[i] == 'a' || text[i] > 'u') vowels++;
        for (int i = 0; i < text.length; i++) text[i] = (byte) (text[i] * 0.99 + 1);
        return (int) vowels;
    }

    static int reversed(int[] values, int count, int[] out) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            out[i] = values[count - 1 - i] + i;
            sum = sum * 31 + values[i];
        }
        return sum;
    }

    static int longestRises(int[] values, int[] lengths) {
        for (int i = 0; i < 200; i++) {
            for (int j = 0; j < i; j++) if (values[j] < values[i]) lengths[i] = Math.max(lengths[i], lengths[j] + 1);
        }
        return 0;
    }

    interface Case {
        int run(int[] out);
    }

    /** Runs the first case until it is optimized, and then each on an array whose rest must stay as it is. */
    static void check(String name, Case... cases) {
        StringBuilder line = new StringBuilder(name);
        for (int i = 0; i < 150; i++) cases[0].run(new int[1000]);
        for (Case each : cases) {
            int[] out = new Random(1).ints(1000, 0, 50).toArray();
            try {
                line.append(" ").append(each.run(out));
            } catch (RuntimeException e) {
                line.append(" ").append(e.getClass().getSimpleName());
            }
            line.append("/").append(Arrays.hashCode(out));
        }
        System.out.println(line);
    }

    /** Multiples of the divisor and their neighbours, near both ends of the range that `shift` leaves. */
    static int[] edges(int divisor, int shift) {
        int[] values = new int[999];
        long top = (Integer.MAX_VALUE >> shift) / Math.abs((long) divisor);
        Arrays.setAll(values, i -> (int) ((i % 2 * 2 - 1) * ((top - i / 6 % (top + 1)) * divisor + i % 3 - 1)) << shift);
        values[500] = Integer.MIN_VALUE;
        return values;
    }

    public static void main(String[] args) {
        int[] values = RANDOM.ints(997).toArray(), sorted = RANDOM.ints(990, 0, 700).sorted().toArray();
        check("below", out -> below(values, 0, out, 0), out -> below(values, Integer.MIN_VALUE, out, 5), out -> below(out, 20, out, 0),
                out -> below(out, 45, out, 3), out -> below(values, Integer.MAX_VALUE, out, 3), out -> below(values, 0, out, 700),
                out -> below(values, 0, out, -1));
        double[] prices = RANDOM.doubles(901).toArray(), doubled = new double[901];
        byte[] kinds = new byte[901];
        RANDOM.nextBytes(kinds);
        check("select", out -> select(prices, kinds, out, doubled) + Arrays.hashCode(doubled),
                out -> select(prices, kinds, out, prices) + Arrays.hashCode(prices), out -> select(prices, kinds, out, new double[40]));
        check("distinct", out -> distinct(sorted, out), out -> { Arrays.sort(out); return distinct(out, out); }, out -> distinct(out, out));
        for (int divisor : new int[] {7, 1, -1, 3, -255, 1 << 20, 49, 1_000_003, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
            int[] large = edges(divisor, 0), small = edges(divisor, 11);
            check("by " + divisor, out -> quotients(large, divisor, out) + smallQuotients(small, divisor, new int[999]) + constants(large, new int[999]),
                    out -> smallQuotients(small, divisor, out), out -> constants(large, out));
        }
        check("by 0", out -> quotients(values, 5, out), out -> quotients(values, 0, out));
        check("best", _ -> best(values), _ -> best(sorted), out -> best(out), _ -> best(new int[1]));
        check("counts", out -> counts(kinds.clone(), out), out -> counts(kinds, out) + Arrays.hashCode(kinds), out -> counts(new byte[] {97, 1, 127}, out));
        check("reversed", out -> reversed(values, 997, out), out -> reversed(values, 13, out), out -> reversed(out, 1000, out), out -> reversed(values, 998, out));
        check("rises", out -> longestRises(values, out), out -> longestRises(out, out), out -> longestRises(new int[150], out));
        int[] weights = {1, 30, 7, 2000};
        check("knapsack", out -> knapsack(weights, 1, out), out -> knapsack(weights, 0, out), out -> knapsack(weights, 2, out),
                out -> knapsack(weights, 3, out), out -> knapsack(out, 700, out));
    }
}
