// Loops that test whether their counter has passed a fixed place, with the place and the ends at every edge.
import java.util.*;

public class SplitLoops {
    static final int MIN = Integer.MIN_VALUE, MAX = Integer.MAX_VALUE;
    static final Random RANDOM = new Random(7);

    static long knapsack(int[] table, int from, int to, int place) {
        int[] next = new int[table.length];
        for (int room = from; room <= to; room++) {
            next[room] = room >= place ? Math.max(table[room], table[room - place] + 9) : table[room];
        }
        return Arrays.hashCode(next);
    }

    static long inPlaceDownwards(int[] table, int from, int to, int place) {
        for (int room = to; room >= from; room--) {
            if (place <= room) table[room] += table[room - place];
        }
        return 0;
    }

    static long padded(int[] table, int from, int to, int place) {
        long sum = 0;
        int i = from;
        for (; i < to; i += 3) sum = sum * 5 + (i <= place ? table[i & 63] : 1);
        return sum + i;
    }

    static long phases(int[] table, int from, int to, int place) {
        int mixed = 1;
        for (int i = from; i < to; i++) {
            if (i < place) mixed = Integer.rotateLeft(mixed, 5) + table[i & 63] + 77;
            else if (i < place + 40) table[i & 63] ^= mixed;
            else if (table[i & 63] == mixed) break;
        }
        return mixed;
    }

    /** The counter may wrap around, and then passes the place again. */
    static long wrapping(int[] table, int from, int to, int place) {
        int i = from, trips = 0;
        do {
            if (i > place) table[i & 63]++;
            if (++trips == 500) return i;
            i += 2;
        } while (i <= to);
        return -trips;
    }

    static long wrappingDownwards(int[] table, int from, int to, int place) {
        int trips = 0;
        for (int i = to; i >= from; i--) {
            if (i >= place) table[i & 63] += i;
            if (++trips == 500) return i;
        }
        return -trips;
    }

    interface Loop {
        long run(int[] table, int from, int to, int place);
    }

    /** Only the last rounds overflow or leave the table, since that ends the splitting. */
    static void check(String name, Loop loop) {
        long hash = 0;
        for (int round = 0; round < 1600; round++) {
            int[] table = RANDOM.ints(200).toArray();
            int from = 0, to = 199, place = 20 + RANDOM.nextInt(100);
            if (round > 600) {
                from = RANDOM.nextInt(8);
                to = RANDOM.nextInt(round % 2 == 0 ? 12 : 200);
                place = new int[] {0, 1, from, to, to + 1, Math.max(to - 1, 0), MAX, MAX - 1, place}[RANDOM.nextInt(9)];
            }
            if (round > 1400) {
                from = RANDOM.nextBoolean() ? MIN + RANDOM.nextInt(3) : MAX - 20 - RANDOM.nextInt(6);
                to = from + 20;
                place = new int[] {MIN, MIN + 1, MAX, to, from + 9}[RANDOM.nextInt(5)];
                if (name.equals("padded")) to -= 3;
            }
            try {
                hash += loop.run(table, from, to, place);
            } catch (ArrayIndexOutOfBoundsException e) {
                hash++;
            }
            hash = hash * 31 + Arrays.hashCode(table);
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        check("knapsack", SplitLoops::knapsack);
        check("inPlaceDownwards", SplitLoops::inPlaceDownwards);
        check("padded", SplitLoops::padded);
        check("phases", SplitLoops::phases);
        check("wrapping", SplitLoops::wrapping);
        check("wrappingDownwards", SplitLoops::wrappingDownwards);
    }
}
