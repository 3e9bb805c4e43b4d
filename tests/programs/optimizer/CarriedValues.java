// Vectorized loops in which each trip uses a value of the trip before, or a running total.
import java.util.*;

public class CarriedValues {
    static final Random RANDOM = new Random(4);

    static long differences(int[] from, int[] to, int n) {
        int previous = 5;
        for (int i = 0; i < n; i++) {
            int value = from[i];
            to[i] = value - previous;
            previous = value;
        }
        return previous;
    }

    static long distinct(int[] from, int[] to, int n) {
        int count = 0, previous = -1;
        for (int i = 0; i < n; i++) {
            int value = from[i] & 3;
            if (value != previous) to[count++] = value;
            previous = value;
        }
        return count * 7L + previous;
    }

    static long words(int[] from, int[] to, int n) {
        int count = 0;
        boolean isInWord = false;
        for (int i = 0; i < n; i++) {
            boolean isLetter = (byte) from[i] > -70;
            if (isLetter && !isInWord) count++;
            isInWord = isLetter;
        }
        return isInWord ? count : -count;
    }

    static long loadedLater(int[] from, int[] to, int n) {
        float previous = 0;
        for (int i = 0; i < n; i++) {
            to[i] = (int) previous;
            previous = from[i] * 0.5f;
        }
        return (long) previous;
    }

    static long firstRepeat(int[] from, int[] to, int n) {
        int previous = 0;
        for (int i = 0; i < n; i++) {
            int value = from[i] & 255;
            if (value == previous) return i;
            previous = value;
        }
        return -previous;
    }

    static long offsets(int[] from, int[] to, int n) {
        int sum = n;
        for (int i = 0; i < n; i++) {
            int length = from[i];
            to[i] = sum;
            sum += length;
        }
        return sum;
    }

    static long inPlace(int[] from, int[] to, int n) {
        for (int i = 1; i < n; i++) to[i] ^= to[i - 1];
        return 0;
    }

    static long drawdown(int[] from, int[] to, int n) {
        int peak = Integer.MIN_VALUE / 4, worst = 0;
        for (int i = 0; i < n; i++) {
            peak = Math.max(peak, from[i] >> 2);
            worst = Math.max(worst, peak - (from[i] >> 2));
        }
        return 3L * worst + peak;
    }

    static long sumOfSums(int[] from, int[] to, int n) {
        long first = 1, second = 0;
        for (int i = 0; i < n; i++) {
            first += from[i];
            second += first;
        }
        return first ^ second;
    }

    interface Loop {
        long run(int[] from, int[] to, int n);
    }

    /** Late rounds use one array for both, and arrays that are too short. */
    static void check(String name, Loop loop) {
        long hash = 0;
        for (int round = 0; round < 1500; round++) {
            int n = round < 600 ? 300 : RANDOM.nextInt(200), length = round < 1400 ? n : RANDOM.nextInt(n + 1);
            int[] from = RANDOM.ints(length).toArray(), to = round > 700 && round % 3 == 0 ? from : RANDOM.ints(length).toArray();
            try {
                hash += loop.run(from, to, n);
            } catch (ArrayIndexOutOfBoundsException e) {
                hash++;
            }
            hash = hash * 31 + Arrays.hashCode(to);
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        check("differences", CarriedValues::differences);
        check("distinct", CarriedValues::distinct);
        check("words", CarriedValues::words);
        check("loadedLater", CarriedValues::loadedLater);
        check("firstRepeat", CarriedValues::firstRepeat);
        check("offsets", CarriedValues::offsets);
        check("inPlace", CarriedValues::inPlace);
        check("drawdown", CarriedValues::drawdown);
        check("sumOfSums", CarriedValues::sumOfSums);
    }
}
