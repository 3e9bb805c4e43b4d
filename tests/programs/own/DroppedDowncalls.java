// modes: default
// The stub of a downcall is freed once its handle is gone, but not while a thread is in the call.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.CompletableFuture;

public class DroppedDowncalls {
    static final Linker LINKER = Linker.nativeLinker();

    @SuppressWarnings("restricted")
    static MethodHandle link(String name, MemoryLayout... parameters) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }

    /** The C function ignores all but the first, which is an `int`. */
    static int callAbs(int shape) throws Throwable {
        MemoryLayout[] parameters = new MemoryLayout[7];
        Object[] arguments = new Object[parameters.length];
        for (int i = 0; i < parameters.length; i++) {
            boolean isInt = (shape << 1 >> i & 1) == 0;
            parameters[i] = isInt ? JAVA_INT : JAVA_DOUBLE;
            arguments[i] = isInt ? (Object) (-shape) : (Object) 0.5;
        }
        return (int) link("abs", parameters).invokeWithArguments(arguments);
    }

    /** The library caches entry points softly, and frees them on its cleaner's thread. */
    static void dropCaches() throws Exception {
        try {
            System.out.println(new byte[100 << 20].length);
        } catch (OutOfMemoryError expected) {
            Thread.sleep(20);
        }
        System.gc();
    }

    public static void main(String[] args) throws Throwable {
        if (args.length == 0) {
            Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "--enable-native-access=ALL-UNNAMED", "-Xmx48m", "-verbose:class",
                    "-cp", System.getProperty("java.class.path"), "DroppedDowncalls", "child").redirectErrorStream(true).start();
            var lines = child.inputReader().lines().toList();
            lines.stream().filter(line -> !line.startsWith("[")).forEach(System.out::println);
            long freed = lines.stream().filter(line -> line.contains("unloading class jdk.internal.foreign.abi.Downcall/")).count();
            System.out.println("stubs freed: " + (freed >= 20) + ", status " + child.waitFor());
            return;
        }
        MemorySegment semaphore = Arena.global().allocate(64, 16);
        int made = (int) link("sem_init", ADDRESS, JAVA_INT, JAVA_INT).invokeExact(semaphore, 0, 0);
        var waited = new CompletableFuture<Integer>();
        Thread.ofPlatform().start(() -> {
            try {
                waited.complete((int) link("sem_wait", ADDRESS, JAVA_FLOAT).invokeExact(semaphore, 0f));
            } catch (Throwable e) {
                waited.completeExceptionally(e);
            }
        });
        int sum = 0;
        for (int shape = 0; shape < 20; shape++) sum += callAbs(shape);
        for (int i = 0; i < 8; i++) dropCaches();
        sum += callAbs(7);
        int posted = (int) link("sem_post", ADDRESS).invokeExact(semaphore);
        System.out.println("sum " + sum + ", semaphore " + made + " " + posted + " " + waited.get());
    }
}
