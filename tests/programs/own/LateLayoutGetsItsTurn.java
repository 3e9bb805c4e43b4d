// flags: --enable-preview -Xbatch -XX:CompileCommand=dontinline,LateLayoutGetsItsTurn::reverse
// modes: default
// Shared code that has met more kinds of arrays than its profile holds stops boxing the elements of the one that is busy now.
import java.lang.management.ManagementFactory;
import java.util.Arrays;

public class LateLayoutGetsItsTurn {
    value record A(int x, int y) {}
    value record B(float x, float y) {}
    value record C(long x) {}
    value record D(double x) {}
    value record Late(int x, float y) {}

    static void reverse(Object[] array) {
        for (int low = 0, high = array.length - 1; low < high; low++, high--) {
            Object first = array[low];
            array[low] = array[high];
            array[high] = first;
        }
    }

    static <T> T[] filled(T[] array, T value) {
        Arrays.fill(array, value);
        return array;
    }

    static long bytesForEachElement(Object[] array) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 500; i++) reverse(array);
        return (threads.getCurrentThreadAllocatedBytes() - before) / (500 * array.length);
    }

    public static void main(String[] args) {
        Object[][] early = {filled(new String[100], ""), filled(new A[100], new A(1, 2)), filled(new B[100], new B(1, 2)),
                filled(new C[100], new C(1)), filled(new D[100], new D(1))};
        for (int i = 0; i < 2000; i++) reverse(early[i % early.length]);
        Late[] late = filled(new Late[100], new Late(1, 2));
        long atFirst = bytesForEachElement(late);
        for (int round = 0; round < 3000 && bytesForEachElement(late) >= atFirst; round++) {}
        for (int round = 0; round < 20; round++) bytesForEachElement(late);
        System.out.println("it allocates at first: " + (atFirst > 8));
        System.out.println("bytes for each element in the end: " + bytesForEachElement(late));
    }
}
