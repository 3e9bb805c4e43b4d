// flags: --enable-preview -XX:+IgnoreUnrecognizedVMOptions -XX:+StressAdaptiveArrays
// Random operations on long arrays of objects, whose layouts change, give what they give on a model made of strings.
import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.*;

public class AdaptiveArrays {
    sealed interface Step extends Serializable {}
    value record Move(float x, float y) implements Step {}
    value record Turn(byte way, short angle, char mark) implements Step {}
    value record Curve(double a, double b, long c) implements Step {}
    value record Stop() implements Step {}
    value record Huge(long a, long b, long c, long d) implements Step {}
    record Pause(int ticks) implements Step {}
    value record Point(int x, int y) implements Serializable {}
    value record Wide(long a, long b) implements Serializable {}
    value record Named(String name, int number) implements Serializable {}

    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    static final Random RANDOM = new Random(7);

    static Step step(int n) {
        return switch (n & 3) {
            case 0 -> new Move(n, -n);
            case 1 -> new Turn((byte) n, (short) -n, (char) ('a' + n % 26));
            case 2 -> new Curve(n, -0.0, ~n);
            default -> n % 8 == 3 ? new Stop() : new Move(1, n);
        };
    }

    record Kind(Class<?> element, IntFunction<Object> make) {}

    static final List<Kind> KINDS = List.of(
        new Kind(Object.class, n -> new Point(n, -n)), new Kind(Object.class, n -> new Wide(n, ~n)),
        new Kind(Object.class, n -> new Named("n" + n, n)), new Kind(Object.class, n -> (long) n << 20),
        new Kind(Number.class, n -> n), new Kind(Comparable.class, n -> n / 3.0), new Kind(Serializable.class, n -> new Curve(n, 1, 2)),
        new Kind(Step.class, n -> step(n)), new Kind(Object.class, n -> step(n)), new Kind(Point.class, n -> new Point(0, n)));
    static final Object[] MISFITS = {"text", 5, new Point(0, 0), new Pause(1), new Huge(1, 2, 3, 4), new Stop(), 2.5, new Wide(0, 0)};

    static final class Subject {
        final Kind kind;
        Object[] array;
        String[] model;

        Subject(Kind kind, int length) {
            this.kind = kind;
            array = kind.element == Object.class ? new Object[length] : (Object[]) Array.newInstance(kind.element, length);
            model = new String[length];
        }

        void put(int index, Object value) {
            try {
                array[index] = value;
                model[index] = text(value);
            } catch (ArrayStoreException e) {
                if (kind.element.isInstance(value)) throw e;
            }
        }

        void check(int index, Object found) {
            if (!Objects.equals(text(found), model[index])) throw new AssertionError(found + " at " + index + ", not " + model[index]);
        }
    }

    static String text(Object value) {
        return switch (value) {
            case null -> null;
            case Point(int x, int y) -> "P" + x + "," + y;
            case Move(float x, float y) -> "M" + (int) x + "," + (int) y;
            case Turn(byte way, short angle, char mark) -> "T" + way + "," + angle + mark;
            case Curve(double a, double b, long c) -> "C" + (int) a + "," + Double.doubleToRawLongBits(b) + "," + c;
            case Wide(long a, long b) -> "W" + a + "," + b;
            default -> value.toString();
        };
    }

    static void copy(Subject from, Subject to) {
        int count = RANDOM.nextInt(Math.min(from.array.length, to.array.length) + 1);
        int start = RANDOM.nextInt(from.array.length - count + 1), place = RANDOM.nextInt(to.array.length - count + 1), fitting = 0;
        while (fitting < count && (from.array[start + fitting] == null || to.kind.element.isInstance(from.array[start + fitting]))) fitting++;
        try {
            System.arraycopy(from.array, start, to.array, place, count);
            if (fitting < count) throw new AssertionError("copied a misfit");
        } catch (ArrayStoreException e) {
            if (fitting == count) throw e;
        }
        System.arraycopy(from.model, start, to.model, place, fitting);
    }

    static Object[] reread(Object[] array) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(array);
        }
        return (Object[]) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static void operate(Subject s, Subject other) throws Exception {
        int index = RANDOM.nextInt(s.array.length), choice = RANDOM.nextInt(400);
        Object value = s.kind.make.apply(RANDOM.nextInt(10_000));
        switch (choice) {
            case 0 -> s.put(index, MISFITS[RANDOM.nextInt(MISFITS.length)]);
            case 1 -> {
                if (!ELEMENT.compareAndSet(s.array, index, s.array[index], value)) throw new AssertionError("no exchange");
                s.model[index] = text(value);
            }
            case 2 -> copy(other, s);
            case 3, 4, 5 -> copy(s, s);
            case 6, 7 -> s.array = s.array.clone();
            case 8, 9 -> {
                int length = 200 + RANDOM.nextInt(300);
                s.array = Arrays.copyOf(s.array, length);
                s.model = Arrays.copyOf(s.model, length);
            }
            case 10, 11 -> {
                Array.set(s.array, index, value);
                s.model[index] = text(value);
                s.check(index, Array.get(s.array, index));
            }
            case 12, 13, 14, 15 -> s.put(index, null);
            case 16 -> {
                int hash = System.identityHashCode(s.array);
                synchronized (s.array) {
                    s.put(index, MISFITS[RANDOM.nextInt(MISFITS.length)]);
                }
                if (hash != s.array.hashCode()) throw new AssertionError("another identity");
            }
            default -> {
                if (choice % 2 == 0) s.put(index, value);
                else s.check(index, s.array[index]);
            }
        }
    }

    static long lists() {
        long sum = 0;
        for (int round = 0; round < 12; round++) {
            List<Point> points = round % 2 == 0 ? new ArrayList<>() : new ArrayList<>(900);
            Deque<Long> deque = new ArrayDeque<>();
            Queue<Double> queue = new PriorityQueue<>();
            List<Step> steps = new ArrayList<>();
            for (int i = 0; i < 900; i++) {
                points.add(new Point(RANDOM.nextInt(500), i));
                deque.addFirst(i * 1000L);
                queue.add(RANDOM.nextDouble());
                steps.add(step(i));
            }
            points.sort(Comparator.comparingInt(Point::x));
            points.removeIf(point -> point.y % 7 == 0);
            points.add(5, new Point(1, 1));
            Collections.reverse(steps);
            for (Point point : List.copyOf(points)) sum = sum * 31 + point.x + point.y;
            for (Point point : points.stream().map(point -> new Point(point.y, point.x)).toList()) sum = sum * 31 + point.x;
            for (Step step : steps.subList(3, 800)) sum = sum * 31 + text(step).hashCode();
            while (!queue.isEmpty()) sum = sum * 31 + (long) (queue.poll() * 1e6) + deque.pollLast();
            sum += points.indexOf(new Point(1, 1)) + points.toArray(new Point[0])[9].y;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        long hash = 0;
        Subject other = new Subject(KINDS.get(0), 300);
        for (int round = 0; round < 120; round++) {
            Subject s = new Subject(KINDS.get(round % KINDS.size()), 256 + RANDOM.nextInt(100));
            int filled = round % 7 == 6 ? round % 3 : s.array.length;
            for (int i = 0; i < filled; i++) s.put(round % 3 == 0 ? s.array.length - 1 - i : i, s.kind.make.apply(i));
            for (int i = 0; i < 300; i++) operate(s, other);
            if (s.array.getClass().componentType() != s.kind.element) throw new AssertionError(s.array.getClass());
            if (round % 13 == 0 && s.kind.element != Step.class) s.array = reread(s.array);
            for (int i = 0; i < s.array.length; i++) s.check(i, s.array[i]);
            hash = hash * 31 + Arrays.hashCode(s.model);
            other = s;
        }
        System.out.println(hash + " " + lists());
    }
}
