// flags: --add-modules=jdk.incubator.vector -Xbatch -XX:CompileThreshold=20
// Operation x lane type x shape x masked or not. Optimized code must give what the library's scalar Java gives in
// another VM, and must allocate nothing: a box or the library's fallback would.
// Arguments: run one case in how many (default 61), and a text that the cases' names must contain.
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.*;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.function.IntConsumer;
import jdk.incubator.vector.*;
import jdk.incubator.vector.Vector;

@SuppressWarnings({"rawtypes", "unchecked"})
public class VectorCoverage {
    static final int INPUTS = 12, SIZE = 64 * INPUTS, MAX_PASSES = 100;
    static final int UNARY = 0, BINARY = 1, WITH_SCALAR = 2, WITH_CONSTANT = 3, TERNARY = 4, REDUCE = 5, COMPARE = 6, TEST = 7, BLEND = 8,
            REARRANGE = 9, REARRANGE_CONSTANT = 10, SELECT = 11, SLICE = 12, SLICE_CONSTANT = 13, UNSLICE = 14, SEGMENT = 15, ARRAY = 16,
            GATHER = 17, SCATTER = 18, REARRANGE_TWO = 19, SELECT_TWO = 20, COMPRESS = 21, EXPAND = 22, ADD_INDEX = 23, LANE = 24,
            MASK_LOGIC = 25, MASK_QUERIES = 26, MASK_CAST = 27, CONVERT = 28, REINTERPRET = 29;
    static final String[] NAMES = ("unary binary withScalar withConstant ternary reduce compare test blend rearrange rearrangeConstant select "
            + "slice sliceConstant unslice segment array gather scatter rearrangeTwo selectTwo compress expand addIndex lane maskLogic "
            + "maskQueries maskCast convert reinterpret").split(" ");
    static final List<Operator> MATH = List.of(SIN, COS, TAN, ASIN, ACOS, ATAN, EXP, LOG, LOG10, CBRT, SINH, COSH, TANH, EXPM1, LOG1P, ATAN2, POW, HYPOT);

    record Case(int kind, VectorSpecies species, Operator operator, boolean masked, VectorSpecies target, int part) {
        Class<?> type() { return species.elementType(); }

        /** The exceptions that docs/vectors.md lists. */
        boolean mayAllocate() {
            int bits = species.vectorBitSize();
            boolean hasFunction = type().isPrimitive() && species.length() > 1 && bits <= VectorShape.preferredShape().vectorBitSize();
            return isMath() && (!hasFunction || operator == POW && bits < 512) || kind == SCATTER && species.elementSize() < 32;
        }

        boolean isMath() { return operator != null && MATH.contains(operator); }

        @Override public String toString() {
            String to = target == species ? "" : " to " + name(target) + " part " + part;
            return NAMES[kind] + (operator == null ? "" : " " + operator) + " " + name(species) + to + (masked ? " masked" : "");
        }

        static String name(VectorSpecies species) { return species.elementType().getSimpleName() + species.vectorBitSize(); }
    }

    static final byte[] FIRST = new byte[SIZE], SECOND = new byte[SIZE], THIRD = new byte[SIZE], RESULT = new byte[SIZE];
    static final boolean[] SELECTED = new boolean[SIZE], FLAGS = new boolean[SIZE];
    static final long[] SCALARS = new long[INPUTS];
    static final int[] INDEXES = new int[SIZE];
    static Case current;
    static Object elements, written;
    static IntConsumer kernel;

    /** Defined anew for each case, so that all of this is constant. */
    static class Kernel implements IntConsumer {
        static final int KIND = current.kind(), PART = current.part(), LANES = current.species().length();
        static final VectorSpecies S = current.species(), TARGET = current.target();
        static final Operator OP = current.operator();
        static final boolean MASKED = current.masked();
        static final Object FROM = elements, TO = written;
        static final VectorShuffle ORDER = VectorShuffle.fromArray(S, INDEXES, 0);
        static final MemorySegment X = MemorySegment.ofArray(FIRST), Y = MemorySegment.ofArray(SECOND), Z = MemorySegment.ofArray(THIRD);
        static final MemorySegment OUT = MemorySegment.ofArray(RESULT);
        static { kernel = new Kernel(); }

        @Override public void accept(int i) {
            int at = 64 * i, origin = i * 5 % (LANES + 1);
            Vector x = S.fromMemorySegment(X, at, LITTLE_ENDIAN), y = S.fromMemorySegment(Y, at, LITTLE_ENDIAN);
            VectorMask m = S.loadMask(SELECTED, at);
            Vector result = switch (KIND) {
                case UNARY -> MASKED ? x.lanewise((Unary) OP, m) : x.lanewise((Unary) OP);
                case BINARY -> MASKED ? x.lanewise((Binary) OP, y, m) : x.lanewise((Binary) OP, y);
                case WITH_SCALAR -> MASKED ? x.lanewise((Binary) OP, i * 7 + 1, m) : x.lanewise((Binary) OP, i * 7 + 1);
                case WITH_CONSTANT -> MASKED ? x.lanewise((Binary) OP, 3, m) : x.lanewise((Binary) OP, 3);
                case TERNARY -> {
                    Vector z = S.fromMemorySegment(Z, at, LITTLE_ENDIAN);
                    yield MASKED ? x.lanewise((Ternary) OP, y, z, m) : x.lanewise((Ternary) OP, y, z);
                }
                case REDUCE -> {
                    SCALARS[i] = MASKED ? x.reduceLanesToLong((Associative) OP, m) : x.reduceLanesToLong((Associative) OP);
                    yield x;
                }
                case COMPARE -> (MASKED ? x.compare((Comparison) OP, y, m) : x.compare((Comparison) OP, y)).toVector();
                case TEST -> (MASKED ? x.test((Test) OP, m) : x.test((Test) OP)).toVector();
                case BLEND -> MASKED ? x.blend(y, m) : x.blend(i, m);
                case REARRANGE -> MASKED ? x.rearrange(y.toShuffle(), m) : x.rearrange(y.toShuffle());
                case REARRANGE_CONSTANT -> MASKED ? x.rearrange(ORDER, m) : x.rearrange(ORDER);
                case SELECT -> MASKED ? y.selectFrom(x, m) : y.selectFrom(x);
                case SLICE -> MASKED ? x.slice(origin, y, m) : x.slice(origin, y);
                case SLICE_CONSTANT -> MASKED ? x.slice(LANES / 2) : x.slice(LANES * 3 / 4 | 1, y);
                case UNSLICE -> MASKED ? x.unslice(origin, y, 1, m) : x.unslice(origin, y, 0);
                case SEGMENT -> {
                    if (!MASKED) yield S.fromMemorySegment(X, at, BIG_ENDIAN);
                    x.intoMemorySegment(OUT, at, BIG_ENDIAN, m);
                    yield S.fromMemorySegment(OUT, at, LITTLE_ENDIAN);
                }
                case ARRAY -> copyElements(i, MASKED ? m.indexInRange(Array.getLength(FROM) - origin, Array.getLength(FROM)) : m, origin);
                case GATHER, SCATTER -> moveByIndex(x, i, m);
                case REARRANGE_TWO -> x.rearrange(S.iotaShuffle(i - 3, 1, false), y);
                case SELECT_TWO -> y.selectFrom(x, S.fromMemorySegment(Z, at, LITTLE_ENDIAN));
                case COMPRESS -> x.compress(m);
                case EXPAND -> x.expand(m);
                case ADD_INDEX -> x.addIndex(i & 1).addIndex(1);
                case LANE -> moveLanes(x, i % LANES);
                case MASK_LOGIC -> {
                    VectorMask other = VectorMask.fromLong(S, 0x9e3779b97f4a7c15L * i);
                    m.xor(other).or(S.indexInRange(i, 9)).intoArray(FLAGS, at);
                    yield x.blend(y, m.andNot(other).eq(m.compress()));
                }
                case MASK_QUERIES -> {
                    int tests = (m.anyTrue() ? 1 : 0) + (m.allTrue() ? 2 : 0) + (m.laneIsSet(i % LANES) ? 4 : 0);
                    SCALARS[i] = (((m.toLong() * 67 + m.trueCount()) * 67 + m.firstTrue()) * 67 + m.lastTrue()) * 8 + tests;
                    yield x;
                }
                case MASK_CAST -> m.cast(TARGET).toVector();
                case CONVERT -> x.convertShape((Conversion) OP, TARGET, PART);
                default -> x.reinterpretShape(TARGET, PART);
            };
            result.intoMemorySegment(OUT, at, LITTLE_ENDIAN);
        }

        /** With a mask, the lanes from `origin` on lie past the arrays' ends. */
        static Vector copyElements(int i, VectorMask m, int origin) {
            int at = MASKED ? Array.getLength(FROM) - origin : i;
            if (FROM instanceof byte[] from) {
                ByteVector v = MASKED ? ByteVector.fromArray(S, from, at, m) : ByteVector.fromArray(S, from, at);
                if (MASKED) v.intoArray((byte[]) TO, at, m); else v.intoArray((byte[]) TO, at);
                return v;
            } else if (FROM instanceof short[] from) {
                ShortVector v = MASKED ? ShortVector.fromArray(S, from, at, m) : ShortVector.fromArray(S, from, at);
                if (MASKED) v.intoArray((short[]) TO, at, m); else v.intoArray((short[]) TO, at);
                return v;
            } else if (FROM instanceof int[] from) {
                IntVector v = MASKED ? IntVector.fromArray(S, from, at, m) : IntVector.fromArray(S, from, at);
                if (MASKED) v.intoArray((int[]) TO, at, m); else v.intoArray((int[]) TO, at);
                return v;
            } else if (FROM instanceof long[] from) {
                LongVector v = MASKED ? LongVector.fromArray(S, from, at, m) : LongVector.fromArray(S, from, at);
                if (MASKED) v.intoArray((long[]) TO, at, m); else v.intoArray((long[]) TO, at);
                return v;
            } else if (FROM instanceof float[] from) {
                FloatVector v = MASKED ? FloatVector.fromArray(S, from, at, m) : FloatVector.fromArray(S, from, at);
                if (MASKED) v.intoArray((float[]) TO, at, m); else v.intoArray((float[]) TO, at);
                return v;
            }
            DoubleVector v = MASKED ? DoubleVector.fromArray(S, (double[]) FROM, at, m) : DoubleVector.fromArray(S, (double[]) FROM, at);
            if (MASKED) v.intoArray((double[]) TO, at, m); else v.intoArray((double[]) TO, at);
            return v;
        }

        static Vector moveByIndex(Vector x, int i, VectorMask m) {
            if (x instanceof ByteVector v) {
                if (KIND == GATHER) return MASKED ? ByteVector.fromArray(S, (byte[]) FROM, i, INDEXES, i, m) : ByteVector.fromArray(S, (byte[]) FROM, i, INDEXES, i);
                if (MASKED) v.intoArray((byte[]) TO, i, INDEXES, i, m); else v.intoArray((byte[]) TO, i, INDEXES, i);
            } else if (x instanceof ShortVector v) {
                if (KIND == GATHER) return MASKED ? ShortVector.fromArray(S, (short[]) FROM, i, INDEXES, i, m) : ShortVector.fromArray(S, (short[]) FROM, i, INDEXES, i);
                if (MASKED) v.intoArray((short[]) TO, i, INDEXES, i, m); else v.intoArray((short[]) TO, i, INDEXES, i);
            } else if (x instanceof IntVector v) {
                if (KIND == GATHER) return MASKED ? IntVector.fromArray(S, (int[]) FROM, i, INDEXES, i, m) : IntVector.fromArray(S, (int[]) FROM, i, INDEXES, i);
                if (MASKED) v.intoArray((int[]) TO, i, INDEXES, i, m); else v.intoArray((int[]) TO, i, INDEXES, i);
            } else if (x instanceof LongVector v) {
                if (KIND == GATHER) return MASKED ? LongVector.fromArray(S, (long[]) FROM, i, INDEXES, i, m) : LongVector.fromArray(S, (long[]) FROM, i, INDEXES, i);
                if (MASKED) v.intoArray((long[]) TO, i, INDEXES, i, m); else v.intoArray((long[]) TO, i, INDEXES, i);
            } else if (x instanceof FloatVector v) {
                if (KIND == GATHER) return MASKED ? FloatVector.fromArray(S, (float[]) FROM, i, INDEXES, i, m) : FloatVector.fromArray(S, (float[]) FROM, i, INDEXES, i);
                if (MASKED) v.intoArray((float[]) TO, i, INDEXES, i, m); else v.intoArray((float[]) TO, i, INDEXES, i);
            } else if (x instanceof DoubleVector v) {
                if (KIND == GATHER) return MASKED ? DoubleVector.fromArray(S, (double[]) FROM, i, INDEXES, i, m) : DoubleVector.fromArray(S, (double[]) FROM, i, INDEXES, i);
                if (MASKED) v.intoArray((double[]) TO, i, INDEXES, i, m); else v.intoArray((double[]) TO, i, INDEXES, i);
            }
            return x;
        }

        /** From a lane that varies to the last, and back. */
        static Vector moveLanes(Vector x, int lane) {
            int last = LANES - 1;
            if (x instanceof ByteVector v) return v.withLane(last, v.lane(lane)).withLane(lane, v.lane(last));
            if (x instanceof ShortVector v) return v.withLane(last, v.lane(lane)).withLane(lane, v.lane(last));
            if (x instanceof IntVector v) return v.withLane(last, v.lane(lane)).withLane(lane, v.lane(last));
            if (x instanceof LongVector v) return v.withLane(last, v.lane(lane)).withLane(lane, v.lane(last));
            if (x instanceof FloatVector v) return v.withLane(last, v.lane(lane)).withLane(lane, v.lane(last));
            DoubleVector v = (DoubleVector) x;
            return v.withLane(last, v.lane(lane)).withLane(lane, v.lane(last));
        }
    }

    static boolean isFloating(Class<?> type) { return type == float.class || type == double.class || !type.isPrimitive(); }

    static List<Case> allCases() throws Exception {
        List<Class<?>> types = new ArrayList<>(List.of(byte.class, short.class, int.class, long.class, float.class, double.class));
        if (Runtime.version().feature() >= 28) types.add(Class.forName("jdk.incubator.vector.Float16"));
        List<VectorSpecies> all = new ArrayList<>();
        for (Class<?> type : types) for (int bits = 64; bits <= 512; bits *= 2) all.add(VectorSpecies.of(type, VectorShape.forBitSize(bits)));
        List<Operator> operators = new ArrayList<>();
        for (var field : VectorOperators.class.getFields()) if (field.get(null) instanceof Operator op) operators.add(op);
        operators.sort(Comparator.comparing(Operator::name));

        List<Case> cases = new ArrayList<>();
        for (VectorSpecies species : all) {
            Class<?> type = species.elementType();
            for (boolean masked : new boolean[] {false, true}) {
                for (Operator op : operators) {
                    if (op instanceof Conversion || !op.compatibleWith(type) || species.elementSize() < 32 && (op == COMPRESS_BITS || op == EXPAND_BITS)) continue;
                    // JDK 25 claims that shifts suit floating point.
                    if (isFloating(type) && List.of(LSHL, ASHR, LSHR, ROL, ROR).contains(op)) continue;
                    int kind = op instanceof Unary ? UNARY : op instanceof Binary ? BINARY : op instanceof Ternary ? TERNARY : op instanceof Test ? TEST : COMPARE;
                    cases.add(new Case(kind, species, op, masked, species, 0));
                    if (op instanceof Associative) cases.add(new Case(REDUCE, species, op, masked, species, 0));
                    if (List.of(LSHL, ASHR, LSHR, ROL, ROR, SUB, MUL).contains(op)) {
                        for (int scalarKind : new int[] {WITH_SCALAR, WITH_CONSTANT}) cases.add(new Case(scalarKind, species, op, masked, species, 0));
                    }
                }
                for (int kind = BLEND; kind <= (masked ? SCATTER : MASK_QUERIES); kind++) {
                    boolean namesItsClass = kind == ARRAY || kind == GATHER || kind == SCATTER || kind == LANE;
                    if (type.isPrimitive() || !namesItsClass) cases.add(new Case(kind, species, null, masked, species, 0));
                }
            }
            for (VectorSpecies target : all) {
                if (target == species) continue;
                if (target.length() == species.length()) cases.add(new Case(MASK_CAST, species, null, false, target, 0));
                int lastPart = lastPart(species.partLimit(target, true));
                for (int part : lastPart == 0 ? new int[] {0} : new int[] {0, lastPart}) {
                    cases.add(new Case(CONVERT, species, Conversion.ofCast(type, target.elementType()), false, target, part));
                }
                if (!isFloating(type) && !isFloating(target.elementType()) && target.elementSize() > species.elementSize()) {
                    String name = "ZERO_EXTEND_" + initial(type) + "2" + initial(target.elementType());
                    cases.add(new Case(CONVERT, species, (Operator) VectorOperators.class.getField(name).get(null), false, target, lastPart));
                }
                if (target.elementType() == int.class) cases.add(new Case(REINTERPRET, species, null, false, target, lastPart(species.partLimit(target, false))));
            }
        }
        return cases;
    }

    static int lastPart(int limit) { return limit - Integer.signum(limit); }
    static char initial(Class<?> type) { return Character.toUpperCase(type.getName().charAt(0)); }

    /** The bits of a lane: often an edge case. Some floating-point operations get numbers with exact results. */
    static long sample(Random random, Case c, boolean isSecond) {
        int bits = c.species().elementSize();
        if (!isFloating(c.type())) {
            long least = -1L << bits - 1;
            long[] edges = {0, 1, -1, least, ~least, bits, least + 1, (1L << 53) + 1, (1L << 60) + (1L << 36) + 1};
            long value = (random.nextBoolean() ? random.nextLong() >> random.nextInt(64) : edges[random.nextInt(edges.length)]) << -bits >> -bits;
            return value == 0 && isSecond && c.operator() == DIV ? -1 : value;
        }
        double[] edges = {0, -0.0, 1, -1, Double.NaN, 1 / 0.0, -1 / 0.0, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 0x1p-140, 65504};
        double value = c.kind() == REDUCE && (c.operator() == ADD || c.operator() == MUL) ? new double[] {1, -1, 1, -1, 1, 2}[random.nextInt(6)]
                : c.isMath() ? random.nextDouble() * 3 - 1
                : random.nextInt(c.kind() == REDUCE ? 12 : 3) == 0 ? edges[random.nextInt(edges.length)]
                : Math.scalb(random.nextDouble() - 0.5, random.nextInt(random.nextBoolean() || bits == 16 ? 12 : 66));
        return bits == 64 ? Double.doubleToLongBits(value) : bits == 32 ? Float.floatToIntBits((float) value) : Float.floatToFloat16((float) value);
    }

    static MemorySegment segmentOf(Object array) {
        return switch (array) {
            case byte[] a -> MemorySegment.ofArray(a);
            case short[] a -> MemorySegment.ofArray(a);
            case int[] a -> MemorySegment.ofArray(a);
            case long[] a -> MemorySegment.ofArray(a);
            case float[] a -> MemorySegment.ofArray(a);
            default -> MemorySegment.ofArray((double[]) array);
        };
    }

    static void prepare(Case c, byte[] kernelClass) throws Exception {
        Random random = new Random(c.toString().hashCode());
        int size = c.species().elementSize() / 8;
        for (int i = 0; i < INPUTS; i++) {
            for (int at = 64 * i; at < 64 * i + c.species().vectorByteSize(); at += size) {
                long x = sample(random, c, false), y = c.kind() == COMPARE && random.nextInt(4) == 0 ? x : sample(random, c, true), z = sample(random, c, false);
                for (int k = 0; k < size; k++) {
                    FIRST[at + k] = (byte) (x >> 8 * k);
                    SECOND[at + k] = (byte) (y >> 8 * k);
                    THIRD[at + k] = (byte) (z >> 8 * k);
                }
            }
            for (int lane = 0; lane < c.species().length(); lane++) SELECTED[64 * i + lane] = i == 1 || i != 2 && random.nextBoolean();
        }
        for (int i = 0; i < 64 + INPUTS; i++) INDEXES[i] = random.nextInt(80);
        elements = Array.newInstance(c.type().isPrimitive() ? c.type() : short.class, SIZE / size);
        written = Array.newInstance(elements.getClass().componentType(), SIZE / size);
        segmentOf(elements).copyFrom(MemorySegment.ofArray(FIRST));
        current = c;
        MethodHandles.lookup().defineHiddenClass(kernelClass, true);
    }

    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Runs every input, and says whether that allocated. */
    static boolean pass() {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < INPUTS; i++) kernel.accept(i);
        return THREADS.getCurrentThreadAllocatedBytes() != before;
    }

    static final int OUTCOME_SIZE = 3 * SIZE + 8 * INPUTS;

    static byte[] outcome() {
        Arrays.fill(RESULT, (byte) 0);
        Arrays.fill(FLAGS, false);
        Arrays.fill(SCALARS, 0);
        segmentOf(written).fill((byte) 0);
        pass();
        ByteBuffer all = ByteBuffer.allocate(OUTCOME_SIZE).put(RESULT).put(segmentOf(written).toArray(ValueLayout.JAVA_BYTE));
        for (boolean flag : FLAGS) all.put((byte) (flag ? 1 : 0));
        for (long scalar : SCALARS) all.putLong(scalar);
        return all.array();
    }

    /** Where the outcomes differ, or -1. One NaN is like another, and math functions may each be off by the last place. */
    static int difference(Case c, byte[] expected, byte[] actual) {
        int size = c.target().elementSize() / 8;
        for (int at; (at = Arrays.mismatch(expected, actual)) >= 0; System.arraycopy(expected, at, actual, at, size)) {
            at -= at % size;
            if (at >= SIZE || !isFloating(c.target().elementType())) return at;
            double x = number(expected, at, size), y = number(actual, at, size), ulp = size == 8 ? Math.ulp(x) : Math.ulp((float) x);
            if (!(x != x && y != y || c.isMath() && Math.abs(x - y) <= 4 * ulp)) return at;
        }
        return -1;
    }

    static double number(byte[] bytes, int at, int size) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
        return size == 8 ? buffer.getDouble(at) : size == 4 ? buffer.getFloat(at) : Float.float16ToFloat(buffer.getShort(at));
    }

    public static void main(String[] args) throws Exception {
        String stride = args.length > 0 ? args[0] : "61", filter = args.length > 1 ? args[1] : "";
        List<Case> cases = new ArrayList<>(allCases());
        if (!filter.isEmpty()) cases.removeIf(c -> !c.toString().contains(filter));
        Collections.shuffle(cases, new Random(1));
        cases = cases.subList(0, Math.ceilDiv(cases.size(), Integer.parseInt(stride)));
        byte[] kernelClass = VectorCoverage.class.getResourceAsStream("VectorCoverage$Kernel.class").readAllBytes();
        if (Boolean.getBoolean("scalar")) {
            for (Case c : cases) {
                prepare(c, kernelClass);
                System.out.write(outcome());
            }
            System.out.flush();
            return;
        }

        var command = List.of(System.getProperty("java.home") + "/bin/java", "--add-modules=jdk.incubator.vector", "-XX:+UnlockExperimentalVMOptions",
                "-XX:-EnableVectorSupport", "-Dscalar=true", "-cp", System.getProperty("java.class.path"), "VectorCoverage", stride, filter);
        Process scalar = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        int failures = 0;
        for (Case c : cases) {
            prepare(c, kernelClass);
            int passes = 0, limit = c.mayAllocate() ? 4 : MAX_PASSES;
            while (pass() && passes < limit) passes++;
            byte[] expected = scalar.getInputStream().readNBytes(OUTCOME_SIZE), actual = outcome();
            if (expected.length < OUTCOME_SIZE) throw new AssertionError("the scalar run ended at " + c);
            int at = difference(c, expected, actual);
            if (at >= 0) System.out.println(c + ": byte " + at + " is " + HexFormat.of().formatHex(actual, at, at + 8) + ", not " + HexFormat.of().formatHex(expected, at, at + 8));
            if (passes == MAX_PASSES) System.out.println(c + ": allocates");
            if (at >= 0 || passes == MAX_PASSES) failures++;
        }
        if (scalar.waitFor() != 0 || failures > 0 || cases.isEmpty()) throw new AssertionError(failures + " of " + cases.size() + " cases failed");
        System.out.println("every case is right and allocates nothing");
    }
}
