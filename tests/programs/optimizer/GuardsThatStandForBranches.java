// flags: -Xbatch
/** A branch whose one way can only deoptimize becomes a guard. Its state holds only if that way is taken. */
public class GuardsThatStandForBranches {
    static int[] nothing() {
        return null;
    }

    /** Looks like the test of a 128-bit value for null, which may look at one half only. */
    static int eitherHalf(long low, long high) {
        if ((low | high) == 0) return nothing().length;
        return 1;
    }

    static final class NeverUsed {
        static int answer = 7;
    }

    static int pick(int x) {
        if (x > 10) {
            if (x > 20) return nothing().length;
            return NeverUsed.answer;
        }
        return 0;
    }

    static String outcome(java.util.function.IntSupplier call) {
        try {
            return "" + call.getAsInt();
        } catch (NullPointerException e) {
            return "null";
        }
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 1; i < 50_000; i++) sum += eitherHalf(i, i) + pick(i % 10);
        System.out.println(sum);
        System.out.println(outcome(() -> eitherHalf(0, 5)) + " " + outcome(() -> eitherHalf(5, 0)));
        System.out.println(outcome(() -> eitherHalf(0, 0)));
        System.out.println(outcome(() -> pick(15)) + " " + outcome(() -> pick(25)));
    }
}
