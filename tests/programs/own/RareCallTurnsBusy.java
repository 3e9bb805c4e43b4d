// flags: -Xbatch -XX:CompileCommand=dontinline,RareCallTurnsBusy::step
// modes: default
// A call that is too rare to inline at first, and later the only path, stops allocating its argument.
import java.lang.management.ManagementFactory;

public class RareCallTurnsBusy {
    record Range(int low, int high) {}

    static int score(Range range) {
        int width = range.high() - range.low(), middle = (range.low() + range.high()) / 2;
        return (width * 31 + middle) * (width ^ middle) + (width >>> 3) * (middle >>> 5) - (width & 0xff) * (middle | 0x11);
    }

    static int step(int number, int rarely) {
        return (number & rarely) == 0 ? score(new Range(number, 2 * number)) : 1;
    }

    static int sum(int rarely) {
        int sum = 0;
        for (int i = 0; i < 1024; i++) sum += step(i, rarely);
        return sum;
    }

    static long bytesForEachCall() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 64; i++) sum(0);
        return (threads.getCurrentThreadAllocatedBytes() - before) / (64 * 1024);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 300; i++) sum(63);
        System.out.println("it allocates at first: " + (bytesForEachCall() > 8));
        for (int round = 0; round < 3000 && bytesForEachCall() > 0; round++) {}
        System.out.println("bytes for each call in the end: " + bytesForEachCall());
    }
}
