// flags: -Xmx64m
// Loading and dropping classes leaves memory flat, although they run, get hot, are profiled and inlined by code that
// stays, appear in stack traces, and come with array classes, proxies and lambdas. Give a count for a longer run.
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.function.*;

public class ManyDroppedClasses extends ClassLoader {
    public static class Plugin implements IntUnaryOperator {
        static final Plugin SELF = new Plugin();
        static final Plugin[] ALL = {SELF};

        public int applyAsInt(int x) {
            if (x == -1) throw new IllegalStateException("from a plugin");
            if (x == -2) return ((IntSupplier) () -> 7).getAsInt();
            return (x & 3) + (SELF == this ? 0 : ALL.length);
        }
    }

    static byte[] bytes;
    static long total;

    static void use(IntUnaryOperator plugin, int calls) {
        for (int i = 0; i < calls; i++) total += plugin.applyAsInt(i);
    }

    static void loadAndDrop(int number) throws Exception {
        var loader = new ManyDroppedClasses();
        boolean hidden = number % 3 == 1;
        Class<?> c = hidden
                ? MethodHandles.lookup().defineHiddenClass(hiddenBytes, true).lookupClass()
                : loader.defineClass(null, bytes, 0, bytes.length);
        var plugin = (IntUnaryOperator) c.getConstructor().newInstance();
        use(plugin, number % 500 < 2 ? 100_000 : 3);
        if (number % 50 == 0 && !hidden) {
            total += plugin.applyAsInt(-2);
            try {
                plugin.applyAsInt(-1);
            } catch (IllegalStateException e) {
                if (firstFailure == null) firstFailure = e;
            }
            Class<?>[] types = {IntUnaryOperator.class};
            use((IntUnaryOperator) Proxy.newProxyInstance(loader, types, (proxy, method, args) -> 1), 2);
            try {
                loader.defineClass(null, bytes, 0, bytes.length - 1);
            } catch (ClassFormatError expected) {
                total++;
            }
        }
    }

    public static class Hidden implements IntUnaryOperator {
        public int applyAsInt(int x) { return x & 1; }
    }

    static byte[] hiddenBytes;
    static Throwable firstFailure;

    static long residentBytes() throws Exception {
        System.gc();
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(l -> l.startsWith("RssAnon")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }

    public static void main(String[] args) throws Exception {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 15_000;
        bytes = ManyDroppedClasses.class.getResourceAsStream("ManyDroppedClasses$Plugin.class").readAllBytes();
        hiddenBytes = ManyDroppedClasses.class.getResourceAsStream("ManyDroppedClasses$Hidden.class").readAllBytes();
        var memory = ManagementFactory.getMemoryMXBean();
        long[] resident = new long[3], metadata = new long[3];
        for (int third = 0, number = 0; third < 3; third++) {
            while (number < count / 3 * (third + 1)) loadAndDrop(number++);
            resident[third] = residentBytes();
            metadata[third] = memory.getNonHeapMemoryUsage().getUsed();
            if (args.length > 0) System.out.println(number + " classes: " + (resident[third] >> 10) + " KB resident, " + (metadata[third] >> 10) + " KB of code and metadata");
        }
        System.out.println("total " + total);
        System.out.println("unloaded nearly all: " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > count * 0.95));
        System.out.println("resident memory is flat: " + (resident[2] - resident[1] < 16 << 20));
        System.out.println("code and metadata are flat: " + (metadata[2] - metadata[1] < 3 << 20));
        System.out.println("an old stack trace still reads: " + firstFailure.getStackTrace()[0].getMethodName());
    }
}
