// modes: default
// A thread that calls C all the time drops its fence, and must still stay out of the heap while a collection runs.
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;

public class FrequentDowncalls {
    record Link(int number, Link next) {}

    static final Linker LINKER = Linker.nativeLinker();
    @SuppressWarnings("restricted")
    static final MethodHandle ABS = LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow("abs"), FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static volatile int collections;

    static void round() throws Throwable {
        Link list = null;
        for (int i = 0; i < 1000; i++) list = new Link((int) ABS.invokeExact(-i), list);
        for (int i = 999; i >= 0; i--, list = list.next()) {
            if ((int) ABS.invokeExact(-list.number()) != i) throw new AssertionError(i);
        }
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 500; i++) round();
        Thread caller = Thread.currentThread();
        Thread.ofPlatform().daemon().start(() -> {
            for (; collections < 100; collections++) {
                for (int i = 0; i < 10; i++) caller.getStackTrace();
                System.gc();
            }
        });
        while (collections < 100) round();
        System.out.println("intact after " + collections + " collections");
    }
}
