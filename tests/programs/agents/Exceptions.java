// flags: -agentpath:./libExceptions.so -Xbatch --enable-native-access=ALL-UNNAMED
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.Callable;

/** Where an exception is thrown, where it will be caught, and where it is caught, in code that has thrown it often before. */
public class Exceptions {
    static final IllegalStateException PLANTED = new IllegalStateException();
    static final Object LOCK = new Object();
    static int zero, finallies;
    static int[] nothing, empty = {};
    static Object text = "text";

    static native void report(Thread thread, boolean isOn);
    static native void throwFromC();
    static native void callAndClear();

    static int thrower() { throw PLANTED; }

    static int throughFinally() {
        try {
            return thrower();
        } finally {
            finallies++;
        }
    }

    static int throughLock() {
        synchronized (LOCK) {
            return thrower();
        }
    }

    static int pastOtherHandler() {
        try {
            return thrower();
        } catch (ArithmeticException e) {
            return 0;
        }
    }

    static int inOneMethod() {
        try {
            throw PLANTED;
        } catch (IllegalStateException e) {
            return 1;
        }
    }

    static int implicit(int which) {
        return switch (which) {
            case 0 -> 1 / zero;
            case 1 -> nothing.length;
            case 2 -> empty[zero];
            case 3 -> (Integer) text;
            default -> new int[zero - 1].length;
        };
    }

    static int afterHold() {
        Hold.here();
        return thrower();
    }

    static Object catching(Callable<Object> work) {
        try {
            return work.call();
        } catch (Exception e) {
            return e.getClass();
        }
    }

    static void watched(Thread.Builder kind, String title, Callable<Object> work) throws Exception {
        System.out.println(title);
        for (int i = 0; i < 12_000; i++) catching(work);
        Agent.start(kind, "watched", () -> {
            report(Thread.currentThread(), true);
            catching(work);
            report(Thread.currentThread(), false);
            catching(work);
        }).join();
    }

    public static void main(String[] args) throws Exception {
        var handle = MethodHandles.lookup().findStatic(Exceptions.class, "thrower", MethodType.methodType(int.class));
        Thread.Builder platform = Thread.ofPlatform();
        watched(platform, "in one method", Exceptions::inOneMethod);
        watched(platform, "through finally", Exceptions::throughFinally);
        watched(platform, "past another handler", Exceptions::pastOtherHandler);
        for (int which : new int[] {0, 1, 2, 3, 4}) watched(platform, "implicit", () -> implicit(which));
        watched(platform, "from the JDK", () -> Integer.parseInt("planted"));
        watched(platform, "from C", () -> { throwFromC(); return null; });
        watched(platform, "into C", () -> { callAndClear(); return null; });
        watched(platform, "through a method handle", () -> { try { return (int) handle.invokeExact(); } catch (Throwable e) { return null; } });
        for (Thread.Builder kind : Agent.bothKinds()) {
            watched(kind, "through a lock, " + Agent.kind(kind), Exceptions::throughLock);
            System.out.println("in a running frame");
            Hold hold = Hold.spinning(kind, () -> catching(Exceptions::afterHold));
            report(hold.thread, true);
            hold.finish();
        }
        System.out.println("uncaught");
        var dying = new Thread(() -> { report(Thread.currentThread(), true); thrower(); });
        dying.setUncaughtExceptionHandler((thread, e) -> System.out.println("the handler gets it"));
        dying.start();
        dying.join();
    }
}
