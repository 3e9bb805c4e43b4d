// Callers give shared code objects of one class for long enough that it is compiled for them, and then change their ways.
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class ChangingCallers {
    static final List<IntUnaryOperator> STEPS = List.of(x -> x + 1, x -> x * 3, x -> x ^ 5, x -> -x, x -> x >> 1, x -> 100 / (x & 63));
    static final List<Integer> NUMBERS = IntStream.range(0, 50).boxed().collect(Collectors.toList());
    static final int CALLS = 8_000;

    static int repeat(IntUnaryOperator step, int x) {
        for (int i = 0; i < 50; i++) x = step.applyAsInt(x) + i;
        return x;
    }

    static int guarded(IntUnaryOperator step, int x) {
        try {
            return repeat(step, x);
        } catch (ArithmeticException | NullPointerException e) {
            return e.getClass().getSimpleName().length();
        }
    }

    static long piped(Collection<Integer> source, Function<Integer, Integer> map, Predicate<Integer> filter) {
        return source.stream().map(map).filter(filter).map(x -> x + 1000).mapToLong(x -> x).sum();
    }

    static long total(IntToLongFunction call) {
        long sum = 0;
        for (int i = 0; i < CALLS; i++) sum = sum * 31 + call.applyAsLong(i);
        return sum;
    }

    public static class Passing implements IntUnaryOperator {
        public int applyAsInt(int x) { return x * 7; }
    }

    static int passingCaller(IntUnaryOperator step, int x) {
        return repeat(step, x) + 1;
    }

    /** The class is unloaded while samples name it, and the next one may get its id. */
    static long withPassingClass() throws Exception {
        byte[] bytes = ChangingCallers.class.getResourceAsStream("ChangingCallers$Passing.class").readAllBytes();
        var step = (IntUnaryOperator) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
        return total(i -> passingCaller(step, i));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 600; i++) guarded(STEPS.get(i % 6), i);
        for (IntUnaryOperator step : Arrays.asList(STEPS.get(1), null, STEPS.get(5), STEPS.get(2))) System.out.println(total(i -> guarded(step, i)));

        List<Function<Integer, Integer>> maps = List.of(x -> x * 2, x -> x - 7, Function.identity());
        List<Predicate<Integer>> filters = List.of(x -> x % 3 == 0, x -> x > 9, x -> true);
        for (int i = 0; i < 90; i++) piped(NUMBERS, maps.get(i % 3), filters.get(i / 3 % 3));
        System.out.println(total(i -> piped(NUMBERS, maps.get(0), filters.get(0))));
        System.out.println(total(i -> piped(NUMBERS, maps.get(0), filters.get(i == CALLS - 9 ? 1 : 0))));
        System.out.println(total(i -> piped(i % 1000 == 999 ? new TreeSet<>(NUMBERS) : NUMBERS, maps.get(1), filters.get(0))));

        System.out.println(IntStream.range(0, 5).parallel().mapToObj(n -> total(i -> repeat(STEPS.get(n), i))).toList());

        for (int round = 0; round < 3; round++) {
            System.out.println(withPassingClass());
            System.gc();
        }
    }
}
