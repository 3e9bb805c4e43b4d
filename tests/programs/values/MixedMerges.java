// flags: --enable-preview
// Objects of different classes meet in one variable, and then escape, are locked, or are live when a bet fails.
import java.util.*;

public class MixedMerges {
    sealed interface Outcome {}
    value record Done(int result) implements Outcome {}
    value record Failed(long code, String why) implements Outcome {}
    static final class Retry implements Outcome {
        int delay;
        Retry(int delay) { this.delay = delay; }
        @Override public String toString() { return "Retry " + delay; }
    }

    static final List<String> LOG = new ArrayList<>();
    static final Retry OLD = new Retry(5);
    static Object kept;

    static Outcome attempt(int x) {
        if (x % 5 == 0) return new Failed(x, "no");
        if (x % 5 == 1) return new Retry(x);
        if (x % 5 == 2) return x % 2 == 0 ? null : OLD;
        return new Done(3 * x);
    }

    static long matched(int x, int rare) {
        Outcome outcome = attempt(x);
        long scale = 7L * x;
        if (outcome instanceof Retry retry) retry.delay += 2;
        if (x >= rare) LOG.add(x + ": " + outcome);
        return scale + switch (outcome) {
            case null -> 1;
            case Done(int result) -> result;
            case Failed(long code, String why) -> why.length() - code;
            case Retry retry -> retry.delay;
        };
    }

    static int keepsIdentity(int x) {
        Retry mine = x % 3 == 0 ? OLD : new Retry(x);
        if (x % 64 == 1) kept = mine;
        mine.delay++;
        return x % 64 == 1 && (kept != mine || ((Retry) kept).delay != x + 1) ? -1_000_000 : mine.delay;
    }

    static int locked(int x, int divisor) {
        Retry retry = x % 2 == 0 ? new Retry(x) : OLD;
        try {
            synchronized (retry) {
                retry.delay += 100 / divisor;
            }
        } catch (ArithmeticException e) {
            return Thread.holdsLock(retry) ? -1 : retry.delay;
        }
        return retry.delay;
    }

    static long leavesLoop(int n, int stop) {
        long sum = 0;
        for (int i = 0; i < n; i++) {
            Outcome outcome = i % 3 == 0 ? new Failed(i, "") : new Done(i);
            Done other = new Done((int) sum);
            if (outcome instanceof Done done) {
                if (done.result == stop) return sum + other.result;
                sum += done.result;
            } else {
                sum ^= ((Failed) outcome).code;
            }
        }
        return sum;
    }

    static String ignoresOrReads(Object[] items, int index) {
        try {
            try {
                return (String) items[index];
            } catch (NullPointerException | ClassCastException ignored) {
                return "?";
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return e.getMessage();
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        Object[] items = {"a", 1};
        for (int i = 0; i < 300_000; i++) {
            sum = 31 * sum + matched(i, 299_990) + keepsIdentity(i) + locked(i, i < 299_000 ? 7 : i % 3);
            sum += leavesLoop(i % 20, i % 31) + ignoresOrReads(i % 7 == 0 ? null : items, i % 41 == 0 ? 2 : i % 2).hashCode();
        }
        System.out.println(sum);
        LOG.forEach(System.out::println);
    }
}
