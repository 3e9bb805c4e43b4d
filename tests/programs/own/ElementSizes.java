// flags: --enable-preview
// The bytes that a filled array of values takes for each element, as the heap and the allocation counter see it.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.function.IntFunction;

public class ElementSizes {
    value record Point(int x, int y) {}
    value record Complex(double re, double im) {}
    value record Vec3(double x, double y, double z) {}
    value record Seven(long a, long b, long c, long d, long e, long f, long g) {}

    static final int LENGTH = 400_000;
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static long liveBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    static <T> void measure(IntFunction<T[]> newArray, IntFunction<T> element) {
        long live = liveBytes(), allocated = THREADS.getCurrentThreadAllocatedBytes();
        T[] array = newArray.apply(LENGTH);
        allocated = THREADS.getCurrentThreadAllocatedBytes() - allocated;
        Arrays.setAll(array, element);
        live = liveBytes() - live;
        System.out.println(array.getClass().getSimpleName() + ": " + Math.round((double) allocated / LENGTH) + " allocated, " + Math.round((double) live / LENGTH) + " live");
        Reference.reachabilityFence(array);
    }

    public static void main(String[] args) {
        measure(Integer[]::new, i -> i);
        measure(Point[]::new, i -> new Point(i, -i));
        measure(Complex[]::new, i -> new Complex(i, -i));
        measure(Vec3[]::new, i -> new Vec3(i, -i, 1));
        measure(Seven[]::new, i -> new Seven(i, 1, 2, 3, 4, 5, 6));
    }
}
