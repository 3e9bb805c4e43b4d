import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The inputs of one call. Its methods are never inlined, so the optimizer knows nothing of what they return. */
final class Inputs {
    private static final long[] INTEGER_EDGES = { 0, -1, 1, 127, -128, 255, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE,
            Integer.MAX_VALUE - 1, Integer.MIN_VALUE + 1, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE };
    private static final double[] FLOAT_EDGES = { 0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 0.5, -2.5, 0x1p31, -0x1p63,
            Float.MIN_VALUE, Double.MIN_VALUE, Float.MAX_VALUE };
    /** Arrays are cut from a pool, whose second half holds edge cases. */
    private static final int HALF_POOL = 256;
    private static final Map<Class<?>, Object> POOLS = new HashMap<>();

    /** The first calls of a pass are tame, so that the optimizer speculates. The others prove it wrong. */
    enum Mood {
        TAME,
        /** Takes rare paths, but with tame numbers, so that no other surprise discards the code first. */
        CURIOUS,
        WILD;

        static Mood of(int call) {
            return call < 20 ? TAME : call < 24 ? CURIOUS : WILD;
        }
    }

    /** What the driver looks at after the call. */
    final List<Object> handedOut = new ArrayList<>();
    private final Mood mood;
    /** Stays the same from call to call, so that tame calls see one class at each place. */
    private final int habit;
    private long state;

    Inputs(long seed, int call, Mood mood) {
        this.state = seed * 1000 + call;
        this.habit = (int) (seed & 0xffff);
        this.mood = mood;
    }

    private long bits() {
        long mixed = (state += 0x9e3779b97f4a7c15L) * 0xbf58476d1ce4e5b9L;
        return (mixed ^ mixed >>> 29) * 0x94d049bb133111ebL;
    }

    int below(int limit) {
        return (int) (bits() >>> 33) % limit;
    }

    boolean surprises(int oneIn) {
        return mood == Mood.WILD && below(oneIn) == 0;
    }

    int choose(int choices) {
        return surprises(2) || habit % 5 == 0 ? below(choices) : habit % choices;
    }

    /** Picks a path. Tame calls mostly take the path 0 and seldom the path 1, so the others have no profile. */
    int nextPath() {
        return mood == Mood.TAME ? (below(8) == 0 ? 1 : 0) : below(5);
    }

    boolean nextBoolean() {
        return choose(2) == 0;
    }

    long nextLong() {
        return surprises(2) ? INTEGER_EDGES[below(INTEGER_EDGES.length)] : surprises(2) ? bits() : below(50) - 8;
    }

    int nextInt() {
        return (int) nextLong();
    }

    double nextDouble() {
        return surprises(3) ? FLOAT_EDGES[below(FLOAT_EDGES.length)] : (below(2000) - 500) / 37.0;
    }

    float nextFloat() {
        return (float) nextDouble();
    }

    int nextPlace() {
        return below(HALF_POOL - 160) + (surprises(2) ? HALF_POOL : 0);
    }

    int nextLength() {
        return surprises(8) ? below(40) : 72 + below(80);
    }

    <T> T handOut(T object) {
        handedOut.add(object);
        return object;
    }

    /** Now and then, something that has been handed out already. */
    <T> T alias(Class<T> type) {
        if (!surprises(3) && habit % 7 != 0) return null;
        for (Object earlier : handedOut) {
            if (type.isInstance(earlier)) return type.cast(earlier);
        }
        return null;
    }

    Node nextNode() {
        Node alias = alias(Node.class);
        return alias != null ? alias : surprises(12) ? null : handOut(new Node(nextInt(), nextBoolean() ? new Node(9) : null));
    }

    Shape nextShape() {
        return surprises(12) ? null : switch (choose(4)) {
            case 0 -> new Square(nextInt());
            case 1 -> new Cube(nextInt());
            case 2 -> new Ring(new Node(nextInt()));
            default -> new Ring.Locked();
        };
    }

    Object nextObject() {
        return switch (choose(5)) {
            case 0 -> nextNode();
            case 1 -> nextShape();
            case 2 -> nextInt();
            case 3 -> new int[] { nextInt() };
            default -> new Node[1];
        };
    }

    Object[] nextObjects() {
        return handOut(choose(4) == 0 ? new Node[4] : new Object[] { nextObject(), null, nextObject(), "text" });
    }

    <T> T next(Class<T> arrayType) {
        T alias = alias(arrayType);
        if (alias != null || surprises(30)) return alias;
        int length = nextLength();
        Object array = Array.newInstance(arrayType.getComponentType(), length);
        System.arraycopy(pool(arrayType), nextPlace(), array, 0, length);
        return handOut(arrayType.cast(array));
    }

    static <T> T pool(Class<T> arrayType) {
        return arrayType.cast(POOLS.computeIfAbsent(arrayType, Inputs::newPool));
    }

    private static Object newPool(Class<?> arrayType) {
        Object pool = Array.newInstance(arrayType.getComponentType(), 2 * HALF_POOL);
        for (int i = 0; i < 2 * HALF_POOL; i++) {
            Inputs in = new Inputs(i, 0, i >= HALF_POOL ? Mood.WILD : Mood.TAME);
            switch (pool) {
                case byte[] array -> array[i] = (byte) (in.nextInt() * 7);
                case short[] array -> array[i] = (short) (in.nextInt() * 1001);
                case char[] array -> array[i] = (char) in.nextInt();
                case int[] array -> array[i] = in.nextInt();
                case long[] array -> array[i] = in.nextLong();
                case float[] array -> array[i] = in.nextFloat();
                default -> Array.setDouble(pool, i, in.nextDouble());
            }
        }
        return pool;
    }
}
