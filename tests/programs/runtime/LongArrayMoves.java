// flags: -Xmx400m
// modes: default stress-marking
import java.util.Arrays;

/** Copies, fills, comparisons and allocations that are made in pieces, while another thread keeps causing collections. */
public class LongArrayMoves {
    static final int LENGTH = 5_000_003;
    static volatile Object sink;

    static boolean counts(long[] numbers, int from, int to, long first) {
        for (int i = from; i < to; i++) if (numbers[i] != first + i - from) return false;
        return true;
    }

    public static void main(String[] args) {
        Thread.ofPlatform().daemon().start(() -> {
            while (true) sink = new byte[1000];
        });
        long[] numbers = new long[LENGTH];
        Arrays.setAll(numbers, i -> i);
        System.arraycopy(numbers, 0, numbers, 5, LENGTH - 5);
        System.out.println("upwards " + counts(numbers, 5, LENGTH, 0));
        System.arraycopy(numbers, 5, numbers, 0, LENGTH - 5);
        System.out.println("downwards " + counts(numbers, 0, LENGTH - 5, 0));

        long[] copy = numbers.clone();
        System.out.println("clone " + Arrays.equals(numbers, copy));
        copy[LENGTH - 1]++;
        System.out.println("differs at " + Arrays.mismatch(numbers, copy) + " " + Arrays.equals(numbers, copy));
        for (int round = 0; round < 6; round++) {
            Arrays.fill(copy, -1);
            if (copy[0] + copy[LENGTH - 1] != -2) System.out.println("not filled");
            copy = round % 2 == 0 ? new long[LENGTH] : Arrays.copyOf(new long[3], LENGTH);
            for (long number : copy) if (number != 0) throw new AssertionError("not cleared");
        }

        Object[] objects = new Object[LENGTH];
        for (int i = 0; i < LENGTH; i += 1000) objects[i] = new int[] {i};
        System.arraycopy(objects, 0, objects, 1, LENGTH - 1);
        Object[] others = objects.clone();
        for (int i = 0; i < 100_000; i++) sink = new byte[1000];
        long sum = 0;
        for (int i = 1; i < LENGTH; i += 1000) sum += ((int[]) others[i])[0];
        System.out.println("references " + sum);
    }
}
