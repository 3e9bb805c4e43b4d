// Class queries, casts, clones, identity hashes, references and index checks stay right when a rare case first comes late.
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.*;
import java.util.function.IntFunction;

public class ObjectIntrinsics {
    static class Sheep implements Cloneable {
        final int age; long wool; Object name;
        Sheep(int age) { this.age = age; wool = age * 3L; name = "s" + (age & 3); }
        Sheep twin() { try { return (Sheep) clone(); } catch (CloneNotSupportedException e) { throw new AssertionError(e); } }
    }
    static class Lamb extends Sheep { int mother = 7; Lamb() { super(1); } }
    static class Goat { Object twin() throws CloneNotSupportedException { return clone(); } }
    interface Case { Object run(int n, boolean late) throws Exception; }

    static final Class<?>[] CLASSES = {int.class, void.class, Object.class, String.class, Comparable.class, int[].class, Object[].class, String[].class, Cloneable.class, Comparable[].class};
    static final Object[] OBJECTS = {"s", 1, new int[2], new String[3], new Object[] {"a", 2}, new Object(), null};
    static <T> T pick(T[] all, int n) { return all[n % all.length]; }

    static void check(String name, Case body) {
        int hash = 0;
        for (int n = 0; n < 24_000; n++) {
            Object result;
            try { result = body.run(n, n >= 12_000 && n % 11 < 4); } catch (Exception e) { result = e.getClass().getName(); }
            hash = hash * 31 + Objects.hashCode(result);
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        check("isInstance", (n, late) -> pick(CLASSES, n).isInstance(pick(OBJECTS, n)) + "" + Comparable.class.isInstance(pick(OBJECTS, n)) + int.class.isInstance(n));
        check("isAssignableFrom", (n, late) -> pick(CLASSES, n).isAssignableFrom(late ? null : pick(CLASSES, n / 10)) + "" + Object.class.isAssignableFrom(pick(CLASSES, n)) + pick(CLASSES, n).isAssignableFrom(int.class));
        check("cast", (n, late) -> String.class.cast(late ? pick(OBJECTS, n) : "t"));
        check("dynamic cast", (n, late) -> (late ? pick(CLASSES, n) : pick(CLASSES, 2 + n % 3)).cast("u"));
        check("superclass", (n, late) -> "" + String.class.getSuperclass() + Comparable.class.getSuperclass() + int[].class.getSuperclass() + int.class.getSuperclass());
        check("dynamic superclass", (n, late) -> "" + (late ? pick(CLASSES, n) : n % 3 == 0 ? Lamb.class : pick(CLASSES, 1 + n % 3)).getSuperclass());
        check("grid", (n, late) -> { int[][] a = new int[2][late ? n % 3 - 1 : 3]; String[][][] b = new String[0][late ? n % 2 - 1 : 1][]; a[0][0] = n; return Arrays.deepToString(a) + b.length; });
        check("caller", (n, late) -> MethodHandles.lookup().lookupClass().getName());
        check("clone", (n, late) -> { Sheep twin = (late ? new Lamb() : new Sheep(n)).twin(); return twin.age + twin.wool + "" + twin.name + (twin instanceof Lamb lamb ? lamb.mother : 0); });
        check("no clone", (n, late) -> late ? new Goat().twin() : 0);
        check("array clone", (n, late) -> { Object[] copy = ((Object[]) pick(OBJECTS, late ? 4 : 3)).clone(); copy[0] = n; return Arrays.hashCode(copy); });
        check("copyOfRange", (n, late) -> Arrays.toString(Arrays.copyOfRange((Object[]) OBJECTS[4], late ? n % 5 - 1 : 0, n % 4 + (late ? -1 : 0))));
        check("copyOf", (n, late) -> Arrays.toString(Arrays.copyOf((Object[]) OBJECTS[4], late ? n % 4 - 1 : 1, String[].class)));
        check("newInstance", (n, late) -> Array.newInstance(late ? pick(CLASSES, n) : pick(CLASSES, 2 + n % 3), late ? n % 3 - 1 : 2).getClass().getName());
        check("getLength", (n, late) -> Array.getLength(pick(OBJECTS, late ? n : 2 + n % 3)));
        check("checkIndex", (n, late) -> Objects.checkIndex(late ? n % 7 - 2 : 1, late ? n % 5 - 1 : 2) + Objects.checkIndex(late ? n - 15_000L : 0L, 1L << 40));
        check("hash", (n, late) -> {
            Object object = new Object();
            int first = System.identityHashCode(object);
            if (late) synchronized (object) { if (n % 1000 == 0) object.wait(1); return first == object.hashCode(); }
            return first == object.hashCode() && System.identityHashCode(null) == 0;
        });
        check("reference", (n, late) -> { var weak = new WeakReference<>(OBJECTS); if (late) weak.clear(); return weak.refersTo(OBJECTS) + "" + (weak.get() == null); });
        IntFunction<String> text = n -> "abcdefghijklmnopqrstuvwxyz".substring(0, n % 20);
        check("equals", (n, late) -> {
            char[] other = text.apply(n).toCharArray();
            if (n / 20 % 21 < other.length) other[n / 20 % 21] = '#';
            String b = new String(other);
            return text.apply(n).equals(b) + "" + b.equals("abc") + "abcdefghijk".equals(b) + b.equals("");
        });
        check("sort", (n, late) -> {
            double[] a = new Random(n).doubles(n % 6000 == 1 ? 70_000 : n % 9, -1, 1).toArray();
            if (late && a.length > 3) { a[0] = Double.NaN; a[1] = 0.0; a[2] = -0.0; }
            Arrays.sort(a, a.length / 8, a.length);
            return Arrays.hashCode(a);
        });
    }
}
