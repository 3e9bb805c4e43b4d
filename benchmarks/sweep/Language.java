// The language: calls, loops, switches, patterns, arithmetic and allocation.
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

public final class Language {
    private sealed interface Term permits Num, Add, Mul, Neg {}
    private record Num(long n) implements Term {}
    private record Add(Term a, Term b) implements Term {}
    private record Mul(Term a, Term b) implements Term {}
    private record Neg(Term a) implements Term {}
    private record Key(int id, String name, long stamp) {}
    private enum Colour { RED, GREEN, BLUE, CYAN, BLACK }

    private static final Random RANDOM = new Random(1);
    private static final int[] INTS = RANDOM.ints(10_000, 0, 1 << 20).toArray();
    private static final double[] DOUBLES = RANDOM.doubles(10_000, 0.1, 10).toArray();
    private static final String[] VERBS = {"get", "put", "delete", "head", "patch", "other"};
    private static final Term TERM = term(13);
    private static final IntUnaryOperator[] OPERATORS = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x >> 1, x -> -x, x -> x - 7};
    private static final Object[] KEPT = new Object[256];
    private static final ThreadLocal<int[]> LOCAL = ThreadLocal.withInitial(() -> new int[1]);
    private static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
    private static final ClassValue<String> NAMES = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) { return type.getName(); }
    };

    private static Term term(int depth) {
        if (depth == 0) return new Num(RANDOM.nextInt(9));
        return switch (RANDOM.nextInt(5)) {
            case 0 -> new Neg(term(depth - 1));
            case 1, 2 -> new Add(term(depth - 1), term(depth - 1));
            default -> new Mul(term(depth - 1), term(depth - 1));
        };
    }

    private static long evaluate(Term term) {
        return switch (term) {
            case Num(long n) -> n;
            case Add(Term a, Term b) -> evaluate(a) + evaluate(b);
            case Mul(Term a, Term b) -> evaluate(a) * evaluate(b);
            case Neg(Term a) -> -evaluate(a);
        };
    }

    private static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    private static int tak(int x, int y, int z) { return y >= x ? z : tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)); }
    private static int ackermann(int m, int n) { return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1)); }
    private static int sum(int... terms) { int sum = 0; for (int term : terms) sum += term; return sum; }
    static int twice(int x) { return 2 * x; }

    private static int queens(int all, int columns, int left, int right) {
        int count = columns == all ? 1 : 0;
        for (int free = all & ~(columns | left | right), bit; free != 0; free ^= bit) {
            bit = free & -free;
            count += queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
        }
        return count;
    }

    public static long recursionFib() { return fib(25); }
    public static long recursionTak() { return tak(18, 12, 6); }
    public static long recursionAckermann() { return ackermann(3, 6); }
    public static long recursionQueens() { return queens(511, 0, 0, 0); }
    public static long recordPatterns() { return evaluate(TERM); }
    public static long manyLambdas() { int x = 0; for (int i = 0; i < 60_000; i++) x = OPERATORS[i % 6].applyAsInt(x); return x; }
    public static long varargs() { long s = 0; for (int x : INTS) s += sum(x, x + 1, x + 2); return s; }
    public static long boxedSums() { Long s = 0L; for (int x : INTS) s += x; return s; }
    public static long intDivision() { long s = 0; for (int x : INTS) s += 1_000_000_007 / (x + 1) + x % 1000; return s; }
    public static long longModulo() { long s = 1; for (int x : INTS) s = s * x % 1_000_000_007L + 1; return s; }
    public static long floorDivision() { long s = 0; for (int x : INTS) s += Math.floorMod(x - 5000, 360) + Math.floorDiv(-x, 7); return s; }
    public static long exactArithmetic() { long s = 0; for (int x : INTS) s = Math.addExact(s, Math.multiplyExact((long) x, 31)); return s; }
    public static long doubleRemainder() { double s = 0; for (double x : DOUBLES) s += x * 100 % 6.28; return (long) s; }
    public static long doubleToInt() { long s = 0; for (double x : DOUBLES) s += (int) (x * 100) + (long) (x * 1e9); return s; }
    public static long sineAndCosine() { double s = 0; for (double x : DOUBLES) s += Math.sin(x) * Math.cos(x); return (long) s; }
    public static long expAndLog() { double s = 0; for (double x : DOUBLES) s += Math.exp(-x) + Math.log(x); return (long) s; }
    public static long power() { double s = 0; for (double x : DOUBLES) s += Math.pow(x, 1.7) + Math.pow(x, 2); return (long) s; }
    public static long tanhAndCubeRoot() { double s = 0; for (double x : DOUBLES) s += Math.tanh(x / 5) + Math.cbrt(x); return (long) s; }
    public static long arcTangent() { double s = 0; for (double x : DOUBLES) s += Math.atan2(x, 3) + Math.hypot(x, 2); return (long) s; }
    public static long halfFloats() { float s = 0; for (double x : DOUBLES) s += Float.float16ToFloat(Float.floatToFloat16((float) x)); return (long) s; }
    public static long signsAndBits() { double s = 0; for (double x : DOUBLES) s += Math.signum(x - 5) + Math.copySign(1, 3 - x) + Integer.reverse((int) x); return (long) s; }
    public static long recordHashes() { long s = 0; for (int x : INTS) s += new Key(x, VERBS[x % 6], x).hashCode(); return s; }
    public static long smallObjects() { for (int x : INTS) KEPT[x & 255] = new Key(x, "", x); return 0; }
    public static long smallArrays() { for (int x : INTS) KEPT[x & 255] = new int[x & 31]; return 0; }
    public static long nestedArrays() { for (int i = 0; i < 1000; i++) KEPT[i & 255] = new double[4][i & 7]; return 0; }
    public static long identityHashes() { long s = 0; for (int x : INTS) s += (KEPT[x & 255] = new Object()).hashCode() >>> 31; return s; }
    public static long threadLocals() { LOCAL.get()[0] = 0; for (int x : INTS) LOCAL.get()[0] += x; return LOCAL.get()[0]; }
    public static long scopedValues() { return ScopedValue.where(SCOPED, 3).call(() -> { long s = 0; for (int x : INTS) s += x * SCOPED.get(); return s; }); }
    public static long classValues() { long s = 0; for (int x : INTS) s += NAMES.get(x % 2 == 0 ? Key.class : Num.class).length(); return s; }
    public static long uncontendedLocks() { long s = 0; for (int x : INTS) synchronized (VERBS[x % 6]) { s += x; } return s; }
    public static long stackWalks() { long s = 0; for (int i = 0; i < 100; i++) s += StackWalker.getInstance().walk(frames -> frames.limit(2).count()); return s; }
    public static long stackTraces() { long s = 0; for (int i = 0; i < 100; i++) s += new Throwable().getStackTrace()[0].getLineNumber(); return s; }
    public static long classLookUps() throws Exception { long s = 0; for (int i = 0; i < 1000; i++) s += Class.forName("java.util.List").getModifiers(); return s; }
    public static long weakReferences() { for (int x : INTS) KEPT[x & 255] = new java.lang.ref.WeakReference<>(VERBS); return 0; }

    public static long switchOnText() {
        long s = 0;
        for (int x : INTS) s += switch (VERBS[x % 6]) { case "get" -> 1; case "put" -> 2; case "delete" -> 5; case "head" -> 7; default -> 11; };
        return s;
    }

    public static long switchOnEnum() {
        long s = 0;
        for (int x : INTS) s += switch (Colour.values()[x % 5]) { case RED -> 1; case GREEN -> x; case BLUE -> 5; case CYAN, BLACK -> -x; };
        return s;
    }

    public static long collatz() {
        long steps = 0;
        for (int start = 1; start < 2000; start++) for (long n = start; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        return steps;
    }

    public static long sieve() {
        boolean[] crossed = new boolean[200_000];
        int primes = 0;
        for (int i = 2; i < crossed.length; i++) {
            if (crossed[i]) continue;
            primes++;
            for (int multiple = 2 * i; multiple < crossed.length; multiple += i) crossed[multiple] = true;
        }
        return primes;
    }

    public static long editDistance() {
        int[][] table = new int[301][301];
        for (int i = 1; i <= 300; i++) {
            for (int j = 1; j <= 300; j++) {
                table[i][j] = Math.min(Math.min(table[i - 1][j], table[i][j - 1]) + 1, table[i - 1][j - 1] + (INTS[i] % 4 == INTS[j + 500] % 4 ? -1 : 1));
            }
        }
        return table[300][300];
    }

    public static long reflectiveCalls() throws Exception {
        Method twice = Language.class.getDeclaredMethod("twice", int.class);
        Field id = Key.class.getDeclaredField("id");
        long s = 0;
        for (int x : INTS) s += (int) twice.invoke(null, x) + id.getInt(new Key(x, "", 0));
        return s;
    }

    public static long methodHandles() throws Throwable {
        MethodHandle twice = MethodHandles.lookup().findStatic(Language.class, "twice", MethodType.methodType(int.class, int.class));
        long s = 0;
        for (int x : INTS) s += (int) twice.invokeExact(x) + (long) twice.invoke(x);
        return s;
    }

    public static long proxies() {
        var proxy = (IntUnaryOperator) Proxy.newProxyInstance(Language.class.getClassLoader(), new Class<?>[] {IntUnaryOperator.class}, (_, _, args) -> (int) args[0] + 1);
        long s = 0;
        for (int x : INTS) s += proxy.applyAsInt(x);
        return s;
    }
}
