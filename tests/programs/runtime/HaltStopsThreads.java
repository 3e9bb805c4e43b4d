// flags: --enable-native-access=ALL-UNNAMED
// Once the VM has ended, no thread runs Java code. Native libraries rely on that while their exit handlers run.
// Here a handler watches a counter that Java threads keep raising: by a loop, after a sleep, and after native code.
import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.nio.file.*;
import java.util.concurrent.locks.LockSupport;
import static java.lang.foreign.ValueLayout.*;

public class HaltStopsThreads {
    static final String SOURCE = """
        #include <stdio.h>
        #include <unistd.h>
        volatile long counters[3];
        void watch(void *unused) {
            long before = counters[0] + counters[1] + counters[2];
            usleep(50000);
            puts(before == counters[0] + counters[1] + counters[2] ? "all threads have stopped" : "Java code still runs");
        }
        """;

    static void child(String ending) throws Throwable {
        Linker linker = Linker.nativeLinker();
        SymbolLookup libc = linker.defaultLookup(), own = SymbolLookup.libraryLookup(Path.of("libwatch.so").toAbsolutePath(), Arena.global());
        linker.downcallHandle(libc.findOrThrow("__cxa_atexit"), FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS))
            .invoke(own.findOrThrow("watch"), MemorySegment.NULL, MemorySegment.NULL);
        MethodHandle usleep = linker.downcallHandle(libc.findOrThrow("usleep"), FunctionDescriptor.ofVoid(JAVA_INT));
        MemorySegment counters = own.findOrThrow("counters").reinterpret(24);
        for (int i = 0; i < 3; i++) {
            int kind = i;
            Thread.ofPlatform().daemon().start(() -> {
                for (long count = 1; ; count++) {
                    counters.setAtIndex(JAVA_LONG, kind, count);
                    java.lang.invoke.VarHandle.fullFence();
                    if (kind == 1) LockSupport.parkNanos(1_000_000);
                    if (kind == 2) try { usleep.invokeExact(1000); } catch (Throwable e) { throw new AssertionError(e); }
                }
            });
            while (counters.getAtIndex(JAVA_LONG, kind) < 2) Thread.sleep(1);
        }
        if (ending.equals("exit")) System.exit(3);
        if (ending.equals("halt")) Runtime.getRuntime().halt(4);
    }

    public static void main(String[] args) throws Throwable {
        if (args.length > 0) {
            child(args[0]);
            return;
        }
        Files.writeString(Path.of("watch.c"), SOURCE);
        new ProcessBuilder("cc", "-shared", "-fPIC", "-o", "libwatch.so", "watch.c").inheritIO().start().waitFor();
        for (String ending : new String[] {"exit", "halt", "return"}) {
            Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "--enable-native-access=ALL-UNNAMED",
                    "-cp", System.getProperty("java.class.path"), "HaltStopsThreads", ending).redirectErrorStream(true).start();
            System.out.println(ending + ": " + child.inputReader().lines().toList() + ", status " + child.waitFor());
        }
    }
}
