// Loops that search, with the find at every distance from either end, or missing.
import java.util.*;

public class SearchLoops {
    static final Random RANDOM = new Random(11);

    record Data(byte[] bytes, byte[] others, char[] chars, int[] ints, long[] longs, double[] doubles) {}

    interface Search {
        long run(Data data, int from, int to);
    }

    static long commonLength(Data data, int from, int to) {
        byte[] first = data.bytes, second = data.others;
        int length = 0;
        while (length < to - from && first[from + length] == second[from + length]) length++;
        return length;
    }

    static long lastChar(Data data, int from, int to) {
        char[] chars = data.chars;
        for (int i = to - 1; i >= from; i--) if (chars[i] > 'z') return i;
        return -1;
    }

    static long eitherOfTwo(Data data, int from, int to) {
        byte[] bytes = data.bytes;
        long[] longs = data.longs;
        for (int i = from; i < to; i++) {
            if (bytes[i] < 0) return i;
            if (longs[i] == 0) return ~i;
        }
        return 1000;
    }

    static long fromBothEnds(Data data, int from, int to) {
        int[] ints = data.ints;
        int low = from, high = to - 1;
        for (; low < to && ints[low] == ints[high]; low++) high--;
        return low * 1000L + high;
    }

    static long withSecondCounter(Data data, int from, int to) {
        double[] doubles = data.doubles;
        long position = 1L << 40;
        for (int i = from; i < to && doubles[i] <= 1; i++) position += 7;
        return position;
    }

    static long withCheck(Data data, int from, int to) {
        int[] ints = data.ints;
        char[] chars = data.chars;
        int i = from;
        while (i < to && Objects.checkIndex(ints[i], 5) + chars[i] < 'z') i++;
        return i;
    }

    static long behindCondition(Data data, int from, int to) {
        int[] ints = data.ints;
        long[] longs = data.longs;
        for (int i = from; i < to; i++) if ((i & 1) == 0 && ints[i] + longs[i] != 2) return i;
        return -1;
    }

    /** About one element in `gap` stands out. */
    static Data data(int length, int gap) {
        var data = new Data(new byte[length], new byte[length], new char[length], new int[length], new long[length], new double[length]);
        for (int i = 0; i < length; i++) {
            data.bytes[i] = (byte) (RANDOM.nextInt(gap) == 0 ? -1 : 0);
            data.chars[i] = RANDOM.nextInt(gap) == 0 ? '\u8000' : 'a';
            data.ints[i] = RANDOM.nextInt(gap) == 0 ? 9 : 1;
            data.longs[i] = RANDOM.nextInt(gap) == 0 ? 0 : 1;
            data.doubles[i] = RANDOM.nextInt(gap) == 0 ? Double.NaN : 0.5;
        }
        return data;
    }

    static void check(String name, int usualGap, Search search) {
        long hash = 0;
        for (int round = 0; round < 300; round++) {
            Data data = data(150, round < 200 ? usualGap : 2 + RANDOM.nextInt(300));
            for (int call = 0; call < 100; call++) {
                int from = RANDOM.nextInt(75), to = round < 280 ? from + RANDOM.nextInt(76) : RANDOM.nextInt(160);
                try {
                    hash = hash * 31 + search.run(data, from, to);
                } catch (IndexOutOfBoundsException e) {
                    hash++;
                }
            }
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        check("commonLength", 16, SearchLoops::commonLength);
        check("lastChar", 20, SearchLoops::lastChar);
        check("eitherOfTwo", 30, SearchLoops::eitherOfTwo);
        check("fromBothEnds", 40, SearchLoops::fromBothEnds);
        check("withSecondCounter", 20, SearchLoops::withSecondCounter);
        check("withCheck", 50, SearchLoops::withCheck);
        check("behindCondition", 25, SearchLoops::behindCondition);
    }
}
