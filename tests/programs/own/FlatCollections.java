// flags: --enable-preview -Xmx700m
// jdk: 28
// modes: default
// Collections of values are flat: they take no more room than their elements, and loops over them allocate nothing.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.util.*;
import java.util.function.*;

public class FlatCollections {
    value record Point(int x, int y) implements Comparable<Point> {
        public int compareTo(Point other) { return Integer.compare(x, other.x); }
    }
    sealed interface Shape {}
    value record Dot() implements Shape {}
    value record Circle(double x, double y, double radius) implements Shape {}
    value record Square(float side) implements Shape {}

    static final class Grid<T> {
        final Object[] cells;
        Grid(int size, IntFunction<T> fill) {
            cells = new Object[size];
            for (int i = 0; i < size; i++) cells[i] = fill.apply(i);
        }
        @SuppressWarnings("unchecked")
        T at(int i) { return (T) cells[i]; }
    }

    static final class Pen { Shape shape = new Dot(); }

    static final int MANY = 1_000_000, FEW = 1000;
    static long sink;

    static Shape shape(int i) { return i % 9 == 0 ? new Dot() : i % 2 == 0 ? new Circle(i, 1, 2) : new Square(i); }

    static long used() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    static <T> T atMost(String name, int bytesEach, int count, Supplier<T> make) {
        long before = used();
        T made = make.get();
        double each = (used() - before) / (double) count;
        if (each > bytesEach + 0.25) throw new AssertionError(name + " takes " + each + " bytes an element");
        System.out.println(name + ": at most " + bytesEach + " bytes an element");
        Reference.reachabilityFence(made);
        return made;
    }

    static void allocatesNothing(String name, Runnable loop) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (long deadline = System.nanoTime() + 20_000_000_000L; System.nanoTime() < deadline;) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int round = 0; round < 3; round++) loop.run();
            if (threads.getCurrentThreadAllocatedBytes() == before) {
                System.out.println(name + ": nothing allocated");
                return;
            }
        }
        throw new AssertionError(name + " still allocates");
    }

    /** The loop of a stream is shared, so this holds only where it is tailored to each pipeline. */
    static void streams() {
        List<Point> points = filled(new ArrayList<>(), MANY, i -> new Point(i, i));
        List<Runnable> pipelines = List.of(
            () -> sink += points.stream().map(point -> new Point(point.y, 1)).mapToLong(Point::x).sum(),
            () -> sink += points.stream().filter(point -> point.x % 3 == 0).mapToInt(Point::y).sum(),
            () -> sink += (long) points.stream().map(point -> point.x / 2.0).mapToDouble(half -> half).sum(),
            () -> points.stream().filter(point -> point.y > 5).map(point -> (long) point.x).forEach(x -> sink += x));
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (long deadline = System.nanoTime() + 20_000_000_000L; System.nanoTime() < deadline;) {
            long before = threads.getCurrentThreadAllocatedBytes();
            pipelines.forEach(Runnable::run);
            if (threads.getCurrentThreadAllocatedBytes() - before < MANY) {
                System.out.println("streams: less than a byte an element");
                return;
            }
        }
        throw new AssertionError("streams still allocate");
    }

    /** The first loop is optimized before the second has ever run, and the JDK has started with streams of its own. */
    static void lateLoops() {
        List<Shape> shapes = filled(new ArrayList<>(), MANY, FlatCollections::shape);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (long deadline = System.nanoTime() + 20_000_000_000L; System.nanoTime() < deadline;) {
            long before = threads.getCurrentThreadAllocatedBytes();
            twoLoops(shapes);
            sink += shapes.stream().map(shape -> shape instanceof Dot ? new Square(1) : shape).toList().size();
            // The stream's list takes 32 bytes an element, after it has begun as an array of 4.
            if (threads.getCurrentThreadAllocatedBytes() - before < 37L * MANY) {
                System.out.println("late loops and streams of unions: no boxes");
                return;
            }
        }
        throw new AssertionError("unions are still boxed");
    }

    static void twoLoops(List<Shape> shapes) {
        for (Shape shape : shapes) sink += shape instanceof Dot ? 1 : 0;
        for (int i = 0; i < shapes.size(); i++) sink += shapes.get(i) instanceof Square square ? (long) square.side : 0;
    }

    static <T, C extends Collection<T>> C filled(C collection, int count, IntFunction<T> make) {
        for (int i = 0; i < count; i++) collection.add(make.apply(i));
        return collection;
    }

    static void sizes() {
        List<Point> points = atMost("ArrayList", 8, 10 * MANY, () -> {
            ArrayList<Point> list = filled(new ArrayList<>(), 10 * MANY, i -> new Point(i, -i));
            list.trimToSize();
            return list;
        });
        allocatesNothing("summing", () -> { for (Point point : points) sink += point.x + point.y; });
        atMost("presized", 8, MANY, () -> filled(new ArrayList<>(MANY), MANY, i -> (long) i));
        atMost("List.copyOf", 8, MANY, () -> List.copyOf(points.subList(0, MANY)));
        atMost("a stream's list", 8, MANY, () -> points.stream().limit(MANY).map(point -> point.x / 3.0).toList());
        atMost("a container", 8, MANY, () -> new Grid<>(MANY, i -> new Point(i, i)));
        atMost("reflected, and short enough for a thread's buffer", 8, MANY, () -> {
            List<Object[]> rows = new ArrayList<>();
            for (int row = 0; row < FEW / 2; row++) {
                rows.add((Object[]) java.lang.reflect.Array.newInstance(Object.class, 2 * FEW));
                Arrays.setAll(rows.getLast(), i -> new Point(i, i));
            }
            return rows;
        });
        atMost("a union", 32, MANY, () -> {
            Shape[] shapes = new Shape[MANY];
            Arrays.setAll(shapes, FlatCollections::shape);
            return shapes;
        });
        atMost("copies of one", 4, MANY, () -> new ArrayList<>(Collections.nCopies(MANY, new Point(1, 2))).toArray());
    }

    static void loops() {
        List<String> names = filled(new ArrayList<>(), FEW, Integer::toString);
        List<Point> points = filled(new ArrayList<>(), FEW, i -> new Point(i, i));
        List<Double> doubles = filled(new ArrayList<>(), FEW, i -> i / 2.0);
        Deque<Long> deque = filled(new ArrayDeque<>(), FEW, i -> 1000L * i);
        Queue<Point> queue = filled(new PriorityQueue<>(), FEW, i -> new Point(i * 7919 % FEW, i));
        Grid<Point> grid = new Grid<>(FEW, i -> new Point(i, 1));
        Shape[] shapes = new Shape[FEW];
        Arrays.setAll(shapes, FlatCollections::shape);
        Pen pen = new Pen();
        allocatesNothing("three lists", () -> {
            for (int i = 0; i < FEW; i++) {
                points.set(i, new Point(points.get(i).y + names.get(i).length(), grid.at(i).x));
                doubles.set(i, doubles.get(i) + 1);
            }
        });
        allocatesNothing("adding", () -> {
            points.clear();
            for (int i = 0; i < FEW; i++) points.add(new Point(i, 2 * i));
        });
        allocatesNothing("ArrayDeque", () -> { for (int i = 0; i < FEW; i++) deque.addLast(deque.pollFirst() + 1); });
        allocatesNothing("PriorityQueue", () -> { for (int i = 0; i < FEW; i++) queue.add(new Point(queue.poll().x + i, i)); });
        allocatesNothing("unions", () -> {
            Shape last = shapes[0];
            for (int i = 0; i < FEW; i++) {
                Shape next = switch (shapes[i]) {
                    case Circle(double x, double y, double radius) -> new Circle(y, x, radius);
                    case Square(float side) -> new Square(side + 1);
                    case Dot dot -> dot;
                };
                shapes[i] = last;
                pen.shape = pen.shape instanceof Dot ? last : next;
                last = next;
            }
        });
    }

    public static void main(String[] args) {
        sizes();
        loops();
        streams();
        lateLoops();
    }
}
