// flags: -agentpath:./libMemoryEvents.so -Xmx64m -Xbatch -Xlog:disable --enable-native-access=ALL-UNNAMED
// modes: default stress-gc
import java.lang.reflect.Array;

/** Collections, freed objects, sampled allocations, allocations by the VM, and running out of memory or of threads. */
public class MemoryEvents {
    static final class Sample {
        long a, b, c, d, e, f;
    }

    static volatile Object sink;

    static native void collect();
    static native void tag(Object object, long tag);
    static native int freed();
    static native void sample(int interval);
    /** Since it was last asked, and only those with the right class, size and frame. */
    static native int samples();
    static native void reportVmAllocations(boolean isOn);
    static native void allocateInC(Class<?> of);

    static void allocate(int count) {
        for (int i = 0; i < count; i++) sink = new Sample();
    }

    static void sampling() {
        allocate(100_000);
        sample(64 * 1024);
        allocate(1_000_000);
        int samples = samples();
        System.out.println("some 64 MB in hot code give about a thousand samples: " + (500 < samples && samples < 2000));
        sample(0);
        // The interval takes effect at the thread's next sample.
        allocate(100_000);
        samples();
        allocate(1000);
        System.out.println("with no interval, a thousand objects give " + samples());
        sample(-1);
        allocate(100_000);
        System.out.println("turned off: " + samples());
    }

    static void exhaust(String title, Runnable action) {
        try {
            action.run();
        } catch (OutOfMemoryError e) {
            System.out.println(title + " is refused");
        }
    }

    public static void main(String[] args) throws Exception {
        collect();
        Object kept = new Object();
        tag(kept, 1);
        tag(new Object(), 2);
        tag(new byte[4 << 20], 4);
        sink = new Object();
        tag(sink, 8);
        tag(sink, 0);
        sink = null;
        Agent.await("freeing", () -> { System.gc(); return freed() >= 6; });
        System.out.println("freed tags add up to " + freed());
        java.lang.ref.Reference.reachabilityFence(kept);

        sampling();
        reportVmAllocations(true);
        System.out.println("by bytecode");
        sink = new Sample();
        sink = new Sample[1];
        System.out.println("by reflection");
        sink = Array.newInstance(Sample.class, 2);
        System.out.println("by JNI");
        allocateInC(Sample.class);
        reportVmAllocations(false);

        exhaust("a large array", () -> sink = new long[100 << 20]);
        exhaust("a thread with a huge stack", () -> new Thread(null, () -> {}, "huge", 1L << 50).start());
    }
}
