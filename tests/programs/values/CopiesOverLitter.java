// flags: --enable-preview -Xmn4m
// jdk: 28
// A copy of a long array of values may get memory that is not zeroed first. What lay there must not show.
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

public class CopiesOverLitter {
    sealed interface Step {}
    value record Move(float x, float y) implements Step {}
    value record Stop() implements Step {}
    value record Point(int x, int y) {}
    value record Wide(long a, long b) {}
    value record Triple(long a, long b, long c) {}

    static long[] litter;

    static long hashOfCopies(Object[] array, IntFunction<Object> make) {
        for (int i = 0; i < array.length; i++) array[i] = i % 50 == 49 ? null : make.apply(i);
        long hash = 0;
        for (int round = 0; round < 600; round++) {
            Arrays.fill(litter = new long[3000 + round], -1);
            for (Object[] copy : List.of(array.clone(), Arrays.copyOf(array, 320))) {
                hash = hash * 31 + String.valueOf(copy[round * 7 % copy.length]).hashCode();
            }
        }
        return hash;
    }

    public static void main(String[] args) {
        System.out.println(hashOfCopies(new Object[300], n -> new Triple(n, 1, 2)));
        System.out.println(hashOfCopies(new Object[300], n -> new Point(n, -n)));
        System.out.println(hashOfCopies(new Object[300], n -> new Wide(n, ~n)));
        System.out.println(hashOfCopies(new Step[300], n -> n % 5 == 0 ? new Stop() : new Move(n, 1)));
    }
}
