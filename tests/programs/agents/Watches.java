// flags: -agentpath:./libWatches.so -Xbatch --enable-native-access=ALL-UNNAMED
import java.util.concurrent.Callable;

/** Watching reads and writes of fields in hot code: of each type, inherited, constant, of unescaped objects, and from JNI. */
public class Watches {
    static class Base {
        int inherited;

        @Override
        public String toString() { return "a " + getClass().getSimpleName(); }
    }

    static final class Sample extends Base {
        static final Sample CONSTANT = new Sample();
        static long total;
        boolean z;
        byte b;
        char c;
        short s;
        volatile long j;
        float f;
        double d;
        String text;
        int[] array;
    }

    static native void watch(Class<?> holder, boolean isOn);
    static native void fromJni(Sample sample);

    static Object writes() {
        var sample = new Sample();
        sample.z = true;
        sample.b = -2;
        sample.c = 'c';
        sample.s = -300;
        sample.j = 1L << 40;
        sample.f = 0.5f;
        sample.d = -0.25;
        sample.text = "text";
        sample.array = null;
        sample.inherited = 7;
        return sample.text;
    }

    static Object reads() {
        Sample.total = 1;
        Sample.total += Sample.CONSTANT.inherited + new Sample().j;
        return Sample.total;
    }

    static Object afterHold() {
        var sample = new Sample();
        sample.s = 4;
        Hold.here();
        return sample.s++ + 1;
    }

    static void watchAll(boolean isOn) {
        watch(Base.class, isOn);
        watch(Sample.class, isOn);
    }

    static void watched(Thread.Builder kind, String title, Callable<Object> work) throws Exception {
        System.out.println(title);
        Hold.warm(work);
        watchAll(true);
        Agent.start(kind, "watched", () -> System.out.println("gives " + work.call())).join();
        watchAll(false);
        System.out.println("unwatched " + work.call());
    }

    static native int countInstead();

    public static void main(String[] args) throws Exception {
        for (Thread.Builder kind : Agent.bothKinds()) {
            System.out.println("-- " + Agent.kind(kind));
            watched(kind, "writes", Watches::writes);
            watched(kind, "reads", Watches::reads);
            System.out.println("in a running frame");
            Hold hold = Hold.spinning(kind, Watches::afterHold);
            watchAll(true);
            System.out.println("gives " + hold.finish());
            watchAll(false);
        }
        watched(Thread.ofPlatform(), "JNI", () -> { fromJni(new Sample()); return "nothing"; });
        countInstead();
        watchAll(true);
        Hold.warm(Watches::reads);
        System.out.println("events from code that gets hot while watched: " + countInstead());
    }
}
