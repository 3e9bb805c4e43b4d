// A long loop of shared code moves to code that is compiled for its caller's objects. Those may then turn out otherwise.
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class TailoredLoops {
    static final int LENGTH = 12_000;

    interface Step { long of(long n); }
    record Add(long amount) implements Step { public long of(long n) { return n + amount; } }
    record Times(long factor) implements Step { public long of(long n) { return n * factor; } }
    record Both(Step first, Step second) implements Step { public long of(long n) { return second.of(first.of(n)); } }
    record All(Step[] steps) implements Step {
        public long of(long n) {
            for (Step step : steps) n = step.of(n);
            return n;
        }
    }

    /** Changes an element of the array that the example was taken from, in the middle of the loop. */
    static final class Swapping implements Step {
        final Step[] steps;
        final Step later;
        int calls;

        Swapping(Step[] steps, Step later) {
            this.steps = steps;
            this.later = later;
        }

        public long of(long n) {
            if (++calls == LENGTH - 100) steps[0] = later;
            return n ^ calls;
        }
    }

    static long repeat(Step step, int trips) {
        long n = 1;
        for (int i = 0; i < trips; i++) n = step.of(n) + i;
        return n;
    }

    static String outcome(LongSupplier work) {
        try {
            return Long.toString(work.getAsLong());
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    static long swapped(Step later) {
        Step[] steps = {new Times(3), null};
        steps[1] = new Swapping(steps, later);
        return repeat(new All(steps), LENGTH);
    }

    public static void main(String[] args) {
        List<Integer> numbers = IntStream.range(0, LENGTH).boxed().collect(Collectors.toCollection(ArrayList::new));
        for (int round = 1; round <= 24; round++) {
            int now = round;
            boolean isLate = round > 20;
            List<LongSupplier> all = List.of(
                () -> repeat(new Add(now), LENGTH),
                () -> repeat(new Both(new Times(now), new Add(7)), LENGTH),
                () -> repeat(new Both(new Times(now), isLate ? new Times(5) : new Add(-now)), LENGTH + now),
                () -> repeat(new Both(new Add(1), isLate ? null : new Times(9)), LENGTH),
                () -> repeat(new All(isLate ? new Step[] {new Add(2)} : new Step[] {new Add(2), new Times(7)}), LENGTH),
                () -> swapped(isLate ? new Add(11) : new Times(5)),
                () -> swapped(isLate ? null : new Times(now)),
                () -> numbers.stream().filter(n -> n % now == 0).mapToLong(n -> n * 31L).sum(),
                () -> numbers.stream().map(n -> "" + n).filter(text -> text.endsWith("7")).count(),
                () -> numbers.stream().mapToLong(n -> 1000 / (isLate ? n - 9000 : n + 1)).sum(),
                () -> {
                    List<Integer> copy = new ArrayList<>(numbers);
                    copy.forEach(n -> { if (isLate && n == 11_000) copy.add(0); });
                    return copy.size();
                });
            List<String> outcomes = all.stream().map(TailoredLoops::outcome).toList();
            if (round % 4 == 0) System.out.println(outcomes);
        }
    }
}
