// modes: default
// flags: -Xmx192m
// Whatever the sizes of its objects, and however it leaves them scattered, a program can fill most of the heap, and the
// process then grows by little more than -Xmx.
import java.nio.file.*;
import java.util.Random;

public class ResidentWithMixedSizes {
    static final int MB = 1 << 20;
    static final Random random = new Random(1);

    static long status(String name) throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith(name)).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }

    static byte[][] filled(int bytes, int size) {
        byte[][] cache = new byte[bytes / (size + 20)][];
        for (int i = 0; i < cache.length; i++) cache[i] = new byte[size];
        return cache;
    }

    static void replaceAtRandom(int size) {
        byte[][] cache = filled(145 * MB, size);
        for (int i = 0; i < cache.length; i++) cache[random.nextInt(cache.length)] = new byte[size];
    }

    static void thinOutForOneArray() {
        byte[][] cache = filled(140 * MB, 600);
        for (int i = 0; i < cache.length; i++) if (i % 4 != 0) cache[i] = null;
        byte[] large = new byte[100 * MB];
        java.util.Arrays.fill(large, (byte) 1);
        java.lang.ref.Reference.reachabilityFence(cache);
    }

    public static void main(String[] args) throws Exception {
        long before = status("VmRSS");
        for (int size : new int[] {100, 500, 3000, 12_000}) replaceAtRandom(size);
        thinOutForOneArray();
        long grown = (status("VmHWM") - before) / MB;
        System.err.println(grown + " MB");
        System.out.println("grew by less than 4/3 of the limit: " + (grown < 256));
    }
}
