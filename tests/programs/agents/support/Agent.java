import java.util.function.BooleanSupplier;

/** What every agent of this group can do for its program. A refusal ends the process, unless the outcome is returned. */
final class Agent {
    private Agent() {}

    static native void suspend(Thread thread);
    static native void resume(Thread thread);
    static native String state(Thread thread);
    /** The names of the test's own frames. */
    static native String stack(Thread thread);
    static native String top(Thread thread);
    static native int depthOf(Thread thread, String method);
    /** The method's first line with code is 0. */
    static native void breakpoint(Class<?> holder, String method, int line, boolean isSet);
    static native void suspendAtBreakpoints();
    static native Object local(Thread thread, String method, String name);
    static native void setLocal(Thread thread, String method, String name, Object value);
    static native String popFrame(Thread thread);
    static native String returnObject(Thread thread, Object value);
    /** The error's name, or null. */
    static native String tryToRedefine(Class<?> old, byte[] bytes);

    static void redefine(Class<?> old, byte[] bytes) {
        String error = tryToRedefine(old, bytes);
        if (error != null) throw new AssertionError(old + ": " + error);
    }

    static String locals(Thread thread, String method, String... names) {
        var list = new java.util.ArrayList<String>();
        for (String name : names) list.add(name + "=" + local(thread, method, name));
        return list.toString();
    }

    static void await(String what, BooleanSupplier condition) {
        for (long end = System.nanoTime() + 60_000_000_000L; !condition.getAsBoolean(); ) {
            if (System.nanoTime() > end) throw new AssertionError("waited in vain for " + what);
            java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
        }
    }

    static void awaitState(Thread thread, String bit) {
        await(thread.getName() + " to be " + bit, () -> state(thread).contains(bit));
    }

    interface Action { void run() throws Exception; }

    static Thread start(Thread.Builder kind, String name, Action action) {
        if (kind instanceof Thread.Builder.OfPlatform platform) platform.daemon();
        return kind.name(name).start(() -> {
            try {
                action.run();
            } catch (Exception e) {
                System.out.println(name + " ends with " + e.getClass().getName());
            }
        });
    }

    static Thread.Builder[] bothKinds() {
        return new Thread.Builder[] {Thread.ofPlatform(), Thread.ofVirtual()};
    }

    static String kind(Thread.Builder kind) {
        return kind instanceof Thread.Builder.OfVirtual ? "virtual" : "platform";
    }
}
