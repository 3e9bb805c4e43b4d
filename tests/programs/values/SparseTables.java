// flags: --enable-preview -Xmx128m
// modes: default batch
// Large arrays that are nearly empty, or repeat one value, fit the heap that they need as pointers.
import java.lang.ref.WeakReference;
import java.net.*;
import java.time.*;
import java.util.*;

public class SparseTables {
    public value record Point(int x, int y) {}

    static String table() {
        ZonedDateTime[] seen = new ZonedDateTime[8_000_000];
        for (int id = 0; id < seen.length; id += 100_000) seen[id] = ZonedDateTime.of(2000, 1, 1, 0, 0, 0, 0, ZoneOffset.UTC).plusSeconds(id);
        return seen[7_900_000] + " " + seen[1];
    }

    /** There is room for flat elements at first, and then the program needs it. */
    static String crowded(Object[] table) {
        for (int i = 0; i < table.length; i += 1000) table[i] = new Point(i, 2);
        List<byte[]> others = new ArrayList<>();
        for (int i = 0; i < 600; i++) others.add(new byte[100_000]);
        return table[3000] + " " + table[3001] + " " + others.size();
    }

    static String repeated() {
        Point[] points = new Point[3_000_000];
        Arrays.fill(points, new Point(3, 4));
        List<List<Point>> lists = new ArrayList<>();
        for (int i = 0; i < 3; i++) lists.add(new ArrayList<>(Arrays.asList(points)));
        return lists.get(2).getLast().toString();
    }

    static final List<Object> REUSED = new ArrayList<>();

    static WeakReference<?> fillFromPlugin() throws Exception {
        var loader = new URLClassLoader(new URL[] {SparseTables.class.getProtectionDomain().getCodeSource().getLocation()}, null);
        var constructor = loader.loadClass(Point.class.getName()).getConstructor(int.class, int.class);
        for (int i = 0; i < 1000; i++) REUSED.add(constructor.newInstance(i, i));
        REUSED.clear();
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        System.out.println(table());
        System.out.println(crowded(new Point[5_000_000]));
        System.out.println(crowded(new Object[4_500_000]));
        System.out.println(repeated());
        WeakReference<?> loader = fillFromPlugin();
        for (int i = 0; i < 5 && loader.get() != null; i++) System.gc();
        System.out.println("an emptied list keeps its values' loader: " + (loader.get() != null));
    }
}
