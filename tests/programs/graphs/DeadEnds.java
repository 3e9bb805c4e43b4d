/** Paths that lead nowhere cost nothing. */
public class DeadEnds {
    static int[] table = new int[6];

    // final: no Call
    static int ignoredException(int index) {
        try {
            return table[index];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -1;
        }
    }

    // final: some Call
    static Object usedException(int index) {
        try {
            return table[index] == 0 ? null : table;
        } catch (ArrayIndexOutOfBoundsException e) {
            return e;
        }
    }

    interface Step { Object next(Object state); }

    static Object step(Step step, Object state) {
        return step.next(state);
    }

    static final Step TRIM = state -> (String) state, COUNT = state -> (int[]) state;

    // The profile in `step` has seen both steps, but here only one of them can take the state.
    // final: no Deoptimize, no Branch
    static Object sharedProfile(Step step) {
        return step(step, "text");
    }

    public static void main(String[] args) {
        for (int i = 0; i < 4000; i++) {
            ignoredException(i & 7);
            usedException(i & 7);
            step(COUNT, table);
            sharedProfile(TRIM);
        }
    }
}
