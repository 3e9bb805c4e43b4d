import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** A generated method, what it may use, and the driver that runs it. */
abstract class Case {
    private static final int CALLS = 40;

    static final IntBinaryOperator[] OPERATORS = { Integer::sum, Math::max, (a, b) -> a ^ b >>> 3, (a, b) -> a / (b | 1) };

    static int sharedInt;
    static long sharedLong;
    static float sharedFloat;
    static double sharedDouble;
    static Node sharedNode;

    abstract long run(Inputs in);

    /** Takes a number of passes and the numbers of cases. Prints a line for each case. */
    public static void main(String[] args) throws ReflectiveOperationException {
        for (String number : Arrays.copyOfRange(args, 1, args.length)) {
            Case tested = (Case) Class.forName("Case" + number).getDeclaredConstructor().newInstance();
            long first = tested.pass();
            String result = Long.toHexString(first);
            for (int pass = 1; pass < Integer.parseInt(args[0]); pass++) {
                if (tested.pass() != first) result = "passes disagree";
            }
            System.out.println(result);
        }
    }

    /** The same for all shrunk forms of a case. */
    abstract long seed();

    private long pass() {
        long hash = 0;
        for (int call = 0; call < CALLS; call++) {
            Inputs in = new Inputs(seed(), call, Inputs.Mood.of(call));
            sharedFloat = sharedLong = sharedInt = call;
            sharedDouble = 0.5;
            sharedNode = new Node(call);
            try {
                hash = mix(hash, run(in));
            } catch (RuntimeException thrown) {
                hash = mix(hash, kind(thrown));
            }
            hash = mix(mix(mix(mix(mix(hash, sharedInt), sharedLong), sharedFloat), sharedDouble), sharedNode);
            for (Object handedOut : in.handedOut) hash = mix(hash, handedOut);
        }
        return hash;
    }

    static int kind(RuntimeException thrown) {
        return thrown instanceof Signal signal ? signal.code : thrown.getClass().getName().length();
    }

    static int recurse(int depth, Node node) {
        return depth == 0 ? node.intField : recurse(depth - 1, new Node(node.intField + depth, node)) + node.byteField;
    }

    static long mix(long hash, long value) {
        return Long.rotateLeft(hash, 7) * 31 + value;
    }

    static long mix(long hash, double value) {
        return mix(hash, Double.doubleToLongBits(value));
    }

    static long mix(long hash, Digestible value) {
        return mix(hash, value == null ? -1 : value.digest());
    }

    static long mix(long hash, Object value) {
        if (value == null) return mix(hash, -1);
        if (value instanceof Digestible digestible) return mix(hash, digestible);
        if (!(value instanceof Object[] elements)) return mix(hash, Arrays.deepHashCode(new Object[] { value }));
        for (Object element : elements) hash = mix(hash, element);
        return hash;
    }
}
