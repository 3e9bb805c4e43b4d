// flags: -agentpath:./libNativeMethods.so -Xbatch --enable-native-access=ALL-UNNAMED
/** An agent between Java and C: binding a native method elsewhere, prefixes for wrapped ones, and its own JNI functions. */
public class NativeMethods {
    static native int boundPlainly();
    static native int boundElsewhere();
    static native int boundByRegistering();
    static native int boundNowhere();
    static native void register(String name);
    static native void unregister();
    static native void setPrefixes();
    static native void intercept(boolean isOn);
    static native int readField(NativeMethods object);

    static int once() { return 10 + first_once(); }
    static native int first_once();

    static int twice() { return 100 + first_twice(); }
    static int first_twice() { return 10 + second_first_twice(); }
    static native int second_first_twice();

    static int late() { return 10 + first_late(); }
    static native int first_late();

    /** Nothing wraps it. */
    static native int first_alone();

    int field = 5;

    static void print(String title, java.util.function.IntSupplier call) {
        try {
            System.out.println(title + ": " + call.getAsInt());
        } catch (UnsatisfiedLinkError e) {
            System.out.println(title + ": " + e.getClass().getSimpleName());
        }
    }

    public static void main(String[] args) {
        print("plain", NativeMethods::boundPlainly);
        print("again", NativeMethods::boundPlainly);
        print("elsewhere", NativeMethods::boundElsewhere);
        print("nowhere", NativeMethods::boundNowhere);
        register("boundByRegistering");
        print("registered", NativeMethods::boundByRegistering);
        unregister();
        print("after unregistering", NativeMethods::boundPlainly);

        print("without a prefix", NativeMethods::once);
        setPrefixes();
        print("one prefix", NativeMethods::once);
        print("two prefixes", NativeMethods::twice);
        print("no wrapper", NativeMethods::first_alone);
        register("late");
        print("registered under the wrapper's name", NativeMethods::late);

        var object = new NativeMethods();
        for (int i = 0; i < 20_000; i++) readField(object);
        intercept(true);
        print("intercepted", () -> readField(object));
        intercept(false);
        print("restored", () -> readField(object));
    }
}
