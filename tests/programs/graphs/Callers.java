// Shared code that has met many classes is made particular to each of its callers.
import java.util.function.IntUnaryOperator;

public class Callers {
    static IntUnaryOperator[] steps = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> -x, x -> x >> 1, x -> x * x};

    static int repeat(IntUnaryOperator step, int x) {
        for (int i = 0; i < 100; i++) x = step.applyAsInt(x) + i;
        return x;
    }

    // final: no Call
    static int oneStep(int x) {
        return repeat(steps[1], x);
    }

    // final: no Call
    static int twoSteps(int x) {
        return repeat(steps[2], x) + repeat(steps[5], x);
    }

    // final: some Call
    static int anyStep(int x) {
        return repeat(steps[x % 6], x);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 60; i++) repeat(steps[i % 6], i);
        for (int i = 0; i < 40_000; i++) {
            oneStep(i);
            twoSteps(i);
            anyStep(i);
        }
    }
}
