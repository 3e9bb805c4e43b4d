import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;
import jdk.internal.value.ValueClass;

/** Advice on where values are kept. */
public class Storage {
    static final int ROUNDS = 3, TRIPS = 300_000;

    value record Point(long x, long y) {}

    value record Named(String name, long size) {}

    value record Huge(long a, long b, long c, long d, long e, long f, long g, long h) {
        Huge(long i) { this(i, 1, 2, 3, 4, 5, 6, 7); }
    }

    value record Narrower(long a, int b, int c, int d, int e, int f, int g, int h) {
        Narrower(long i) { this(i, 1, 2, 3, 4, 5, 6, 7); }
    }

    static Object kept;

    static <T> T keep(T object) {
        kept = object;
        return object;
    }

    static class GenericListCase {
        // advice: or in a Point[]
        static long flawed() {
            List<Point> list = keep(new ArrayList<>(Collections.nCopies(64, null)));
            for (int i = 0; i < TRIPS; i++) list.set(i & 63, new Point(i, 1));
            return list.get(5).x;
        }

        // followed
        static long mended() {
            Point[] array = keep(new Point[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Point(i, 1);
            return array[5].x;
        }
    }

    static class MisfitCase {
        // advice: Keep each class in a collection of its own
        static long flawed() {
            List<Object> list = keep(new ArrayList<>(TRIPS));
            for (int i = 1; i < TRIPS; i++) list.add(new Point(i, 1));
            list.add("end");
            return list.size();
        }

        // followed
        static long mended() {
            List<Point> list = keep(new ArrayList<>(TRIPS));
            for (int i = 1; i < TRIPS; i++) list.add(new Point(i, 1));
            return list.size() + List.of("end").size();
        }
    }

    static class GenericListOfHugeCase {
        // advice: use narrower fields. Use an array
        static long flawed() {
            List<Huge> list = keep(new ArrayList<>(Collections.nCopies(64, null)));
            for (int i = 0; i < TRIPS; i++) list.set(i & 63, new Huge(i));
            return list.get(5).a;
        }

        // followed
        static long mended() {
            Narrower[] array = keep(new Narrower[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Narrower(i);
            return array[5].a;
        }
    }

    static class ObjectArrayCase {
        // advice: Create and declare the array as Point[]
        static long flawed() {
            Object[] array = keep(new Object[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Point(i, 1);
            return ((Point) array[5]).x;
        }

        // followed
        static long mended() {
            Point[] array = keep(new Point[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Point(i, 1);
            return array[5].x;
        }
    }

    static class ReferenceArrayCase {
        // advice: new Point[length]
        static long flawed() {
            Point[] array = keep((Point[]) ValueClass.newReferenceArray(Point.class, 64));
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Point(i, 1);
            return array[5].x;
        }

        // followed
        static long mended() {
            Point[] array = keep(new Point[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Point(i, 1);
            return array[5].x;
        }
    }

    static class ObjectArrayOfHugeCase {
        // advice: use narrower fields. Give the array the value's own type
        static long flawed() {
            Object[] array = keep(new Object[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Huge(i);
            return ((Huge) array[5]).a;
        }

        // followed
        static long mended() {
            Narrower[] array = keep(new Narrower[64]);
            for (int i = 0; i < TRIPS; i++) array[i & 63] = new Narrower(i);
            return array[5].a;
        }
    }

    static class StaticFieldCase {
        // advice: Work on a local variable and store it once.
        static Named last = new Named("n", 0);

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) last = new Named("n", last.size + i);
            long size = last.size;
            last = new Named("n", 0);
            return size;
        }

        // followed
        static long mended() {
            Named local = last;
            for (int i = 0; i < TRIPS; i++) local = new Named("n", local.size + i);
            return local.size;
        }
    }

    static class StaticPointCase {
        // advice: keep it in an instance field of the type Point
        static Point last;

        static long flawed() {
            for (int i = 0; i < TRIPS; i++) last = new Point(i, 1);
            return last.x;
        }

        // followed
        static class Holder { Point field; }

        static long mended() {
            Holder holder = keep(new Holder());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Point(i, 1);
            return holder.field.x;
        }
    }

    static class ObjectFieldCase {
        // advice: Declare the field with a concrete value class.
        static class Loose { Object field; }

        static long flawed() {
            Loose holder = keep(new Loose());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Point(i, 1);
            return ((Point) holder.field).x;
        }

        // followed
        static class Exact { Point field; }

        static long mended() {
            Exact holder = keep(new Exact());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Point(i, 1);
            return holder.field.x;
        }
    }

    static class HugeFieldCase {
        // advice: Split it, or use narrower fields.
        static class Wide { Huge field; }

        static long flawed() {
            Wide holder = keep(new Wide());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Huge(i);
            return holder.field.a;
        }

        // followed
        static class Narrow { Narrower field; }

        static long mended() {
            Narrow holder = keep(new Narrow());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Narrower(i);
            return holder.field.a;
        }
    }

    static class MutableFieldCase {
        // advice: Make it a field of a record
        static class Mutable { Named field; }

        static long flawed() {
            Mutable holder = keep(new Mutable());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Named("n", i);
            return holder.field.size;
        }

        // followed
        record Fixed(Named field) {}

        static long mended() {
            Fixed holder = null;
            for (int i = 0; i < TRIPS; i++) holder = keep(new Fixed(new Named("n", i)));
            return holder.field.size;
        }
    }

    static class TwoObstaclesCase {
        // advice: concrete value class. Make it a field of a record
        static class Loose { Object field; }

        static long flawed() {
            Loose holder = keep(new Loose());
            for (int i = 0; i < TRIPS; i++) keep(holder).field = new Named("n", i);
            return ((Named) holder.field).size;
        }

        // followed
        record Fixed(Named field) {}

        static long mended() {
            Fixed holder = null;
            for (int i = 0; i < TRIPS; i++) holder = keep(new Fixed(new Named("n", i)));
            return holder.field.size;
        }
    }

    static class LambdaCase {
        // advice: Copy the fields that the lambda needs
        static long flawed() {
            for (int i = 0; i < TRIPS; i++) {
                Point point = new Point(i, 1);
                kept = (LongSupplier) () -> point.x;
            }
            return ((LongSupplier) kept).getAsLong();
        }

        // followed
        static long mended() {
            for (int i = 0; i < TRIPS; i++) {
                long x = new Point(i, 1).x;
                kept = (LongSupplier) () -> x;
            }
            return ((LongSupplier) kept).getAsLong();
        }
    }

    static class SharedVariableCase {
        // advice: a variable of its own, of the type Point
        static long flawed() {
            Object last = "none";
            long sum = 0;
            for (int i = 0; i < TRIPS; i++) {
                if (last instanceof Point point) sum += point.x;
                last = i % 16 == 0 ? "none" : new Point(i, 1);
            }
            return sum;
        }

        // followed
        static long mended() {
            Point last = null;
            long sum = 0;
            for (int i = 0; i < TRIPS; i++) {
                if (last != null) sum += last.x;
                last = i % 16 == 0 ? null : new Point(i, 1);
            }
            return sum;
        }
    }


    // end
    public static void main(String[] args) throws Exception {
        for (Class<?> each : Storage.class.getDeclaredClasses()) {
            if (each.getDeclaredMethods().length == 0 || !each.getSimpleName().endsWith("Case")) continue;
            for (int round = 0; round < ROUNDS; round++) {
                Object flawed = each.getDeclaredMethod("flawed").invoke(null), mended = each.getDeclaredMethod("mended").invoke(null);
                assert flawed.equals(mended) : each;
            }
        }
    }
}
