// flags: --enable-preview
// jdk: 28
// Merges of sorted arrays, whose two ways are melded: with exits in them, in place, and into an array that is too short.
import java.util.*;

public class Merging {
    value record Span(long start, long end) implements Comparable<Span> {
        public int compareTo(Span o) { return start != o.start ? Long.compare(start, o.start) : Long.compare(end, o.end); }
    }
    value record Reading(float level, int place) {}

    static int merge(int[] a, int[] b, int[] to) {
        int i = 0, j = 0, k = 0;
        try {
            while (i < a.length && j < b.length) {
                if (a[i] <= b[j]) to[k++] = a[i++];
                else to[k++] = b[j++];
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return -(i + 1000 * j + 1_000_000 * k);
        }
        return i + 1000 * j;
    }

    static double merge(double[] a, double[] b, double[] to) {
        double last = 0;
        for (int i = 0, j = 0, k = 0;;) {
            if (a[i] < b[j]) {
                to[k++] = last = -a[i++];
                if (i == a.length) return last + j;
            } else {
                to[k++] = b[j++] * 2;
                if (j == b.length) return last - i;
            }
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long numbers = 0, values = 0;
        for (int round = 0; round < 400; round++) {
            int[] a = random.ints(100, -500, 500).sorted().toArray(), b = random.ints(100, -500, 500).sorted().toArray();
            int[] to = round > 350 && round % 3 == 0 ? a : new int[round > 380 ? 150 : 200];
            numbers = numbers * 31 + merge(a, b, to) + Arrays.hashCode(to);
            double[] c = random.doubles(90).sorted().toArray(), d = random.doubles(90).sorted().toArray(), all = new double[180];
            if (round > 370) c[round % 90] = Double.NaN;
            numbers = numbers * 31 + Double.hashCode(merge(c, d, all)) + Arrays.hashCode(all);
        }
        for (int round = 0; round < 12; round++) {
            List<Span> spans = new ArrayList<>();
            List<Reading> readings = new ArrayList<>();
            for (int i = 0; i < 4000; i++) {
                spans.add(new Span(random.nextInt(round > 8 ? 50 : 1 << 20), i % 7));
                readings.add(new Reading(random.nextInt(round > 8 ? 50 : 1 << 20), i));
            }
            Collections.sort(spans);
            readings.sort(Comparator.comparingDouble(Reading::level));
            values = values * 31 + spans.hashCode() + readings.hashCode();
        }
        System.out.println(numbers + " " + values);
    }
}
