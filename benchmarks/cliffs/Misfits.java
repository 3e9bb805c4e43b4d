// Arrays and lists of values that are better left as pointers.
import java.util.*;

public final class Misfits {
    private value record Point(int x, int y) {}
    private value record Size(float width, float height) {}

    private static final int LENGTH = 20_000;
    private static final List<Point> KEPT = points();
    private static final Object[] HOLDER = new Object[16];

    private static List<Point> points() {
        List<Point> points = new ArrayList<>();
        for (int i = 0; i < LENGTH; i++) points.add(new Point(i, -i));
        return points;
    }

    private static long sum(Object[] array) {
        long sum = 0;
        for (Object element : array) sum += element instanceof Point point ? point.x() : element == null ? 0 : 1;
        return sum;
    }

    public static long mixedClasses() {
        Object[] array = new Object[LENGTH];
        for (int i = 0; i < LENGTH; i++) array[i] = i % 3 == 0 ? new Point(i, 1) : i % 3 == 1 ? new Size(i, 1) : "text";
        return sum(array);
    }

    public static long mostlyNull() {
        Object[] array = new Object[10 * LENGTH];
        for (int i = 0; i < array.length; i += 500) array[i] = new Point(i, 1);
        return sum(array);
    }

    public static long lateMisfit() {
        List<Object> list = new ArrayList<>();
        for (int i = 0; i < LENGTH; i++) list.add(new Point(i, 1));
        list.add("end");
        return sum(list.toArray());
    }

    public static long oneValue() {
        Object[] array = new Object[10 * LENGTH];
        Arrays.fill(array, new Point(1, 2));
        return sum(array);
    }

    public static long passedOn() {
        for (int i = 0; i < LENGTH; i++) HOLDER[i & 15] = KEPT.get(i);
        return sum(HOLDER);
    }

    public static long shortLists() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            List<Point> list = new ArrayList<>();
            for (int j = 0; j < 12; j++) list.add(new Point(i, j));
            for (Point point : list) sum += point.y();
        }
        return sum;
    }

    public static long strings() {
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            List<String> list = new ArrayList<>(300);
            for (int j = 0; j < 300; j++) list.add(j % 2 == 0 ? "a" : "bc");
            for (String text : list) sum += text.length();
        }
        return sum;
    }
}
