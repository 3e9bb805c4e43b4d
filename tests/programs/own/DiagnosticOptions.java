// The options that look for trouble, print the VM's state, or tell perf about code.
// modes: default
import java.lang.foreign.*;
import java.lang.management.ManagementFactory;
import java.nio.*;
import java.nio.file.*;
import java.util.*;
import javax.management.ObjectName;

public class DiagnosticOptions {
    public static class Child {
        static long sink;
        int field;

        static long inner(long x) {
            return (x ^ x >>> 31) * 0x9e3779b97f4a7c15L;
        }

        static long outer(long x) {
            return inner(x + 1) / 3;
        }

        static void lock(Object object) {
            synchronized (object) {
                sink++;
            }
        }

        /** A critical call keeps its thread inside the VM. */
        static void stickInTheVm(boolean byHandshake) throws Exception {
            var linker = Linker.nativeLinker();
            var sleep = linker.downcallHandle(linker.defaultLookup().findOrThrow("sleep"), FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT),
                    Linker.Option.critical(false));
            Thread stuck = Thread.ofPlatform().start(() -> {
                try {
                    sleep.invokeExact(60);
                } catch (Throwable e) {
                    throw new AssertionError(e);
                }
            });
            for (;; Thread.sleep(10)) {
                if (byHandshake) stuck.getStackTrace(); else System.gc();
            }
        }

        public static void main(String[] args) throws Exception {
            if (Boolean.getBoolean("virtual")) Thread.startVirtualThread(() -> new Error().printStackTrace()).join();
            if (Boolean.getBoolean("stuck")) stickInTheVm(Boolean.getBoolean("handshake"));
            for (int i = 0; i < 50_000; i++) sink = outer(sink);
            if (Boolean.getBoolean("lock")) for (int i = 0; i <= 50_000; i++) lock(i < 50_000 ? Child.class : Optional.empty());
            if (Boolean.getBoolean("malloc")) for (;; Thread.sleep(1)) Arena.global().allocate(1 << 20);
            try {
                throw new IllegalStateException("planted");
            } catch (IllegalStateException e) {
                System.gc();
            }
        }
    }

    static final int LINE_OF_INNER = 16;
    static long pid;

    /** Prints the exit code, and those of the texts that the output lacks. */
    static void run(String options, String... expected) throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh", System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(options.split(" ")));
        command.addAll(List.of("-Xmx32m", "-Xbatch", "-cp", System.getProperty("java.class.path"), "DiagnosticOptions$Child"));
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        child.getOutputStream().close();
        String output = new String(child.getInputStream().readAllBytes());
        pid = child.pid();
        System.out.println(options + ": exit " + child.waitFor() + ", lacks " + Arrays.stream(expected).filter(text -> !output.contains(text)).toList());
    }

    static String text(ByteBuffer bytes) {
        var text = new StringBuilder();
        for (byte each; (each = bytes.get()) != 0; ) text.append((char) each);
        return text.toString();
    }

    /** The line numbers of each function in a jitdump. */
    static Map<String, Set<String>> readJitDump(Path file) throws Exception {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.nativeOrder());
        if (bytes.getInt(0) != 0x4a695444 || bytes.getInt(20) != pid) throw new AssertionError("a bad header");
        Map<String, Set<String>> functions = new TreeMap<>();
        Set<String> lines = new TreeSet<>();
        for (int start = bytes.getInt(8); start < bytes.limit(); start += bytes.getInt(start + 4)) {
            if (bytes.getInt(start) == 2) {
                bytes.position(start + 32);
                for (long count = bytes.getLong(start + 24); count > 0; count--) {
                    int line = bytes.getInt(bytes.position() + 8);
                    lines.add(text(bytes.position(bytes.position() + 16)) + ":" + line);
                }
            } else {
                functions.computeIfAbsent(text(bytes.position(start + 56)), _ -> new TreeSet<>()).addAll(lines);
                bytes.position(bytes.position() + (int) bytes.getLong(start + 40));
                lines.clear();
            }
            if (bytes.position() != start + bytes.getInt(start + 4)) throw new AssertionError("a record of the wrong size");
        }
        return functions;
    }

    static void perf() throws Exception {
        String outer = "DiagnosticOptions$Child.outer [optimized]", inlinedLine = "DiagnosticOptions.java:" + LINE_OF_INNER;
        run("-XX:PerfJitDump=. -XX:+PerfMap");
        System.out.println("a method has the line of what it inlines: " + readJitDump(Path.of("jit-" + pid + ".dump")).get(outer).contains(inlinedLine));
        Path map = Path.of("/tmp/perf-" + pid + ".map");
        System.out.println("the map has it: " + Files.readString(map).contains(outer));
        Files.delete(map);
        run("-XX:PerfJitDump=. -XX:+PerfJitDumpInlining");
        System.out.println("a chain: " + readJitDump(Path.of("jit-" + pid + ".dump")).get(outer + "->DiagnosticOptions$Child.inner"));
        run("-XX:PerfJitDump=absent", "could not create absent/jit-");

        ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerPerfmap",
                new Object[] {new String[] {"own.map"}}, new String[] {String[].class.getName()});
        System.out.println("Compiler.perfmap: " + Files.readAllLines(Path.of("own.map")).stream()
                .anyMatch(line -> line.matches("\\p{XDigit}+ \\p{XDigit}+ DiagnosticOptions.perf \\[.*]")));
    }

    public static void main(String[] args) throws Exception {
        run("-XX:AbortVMOnException=IllegalState -XX:AbortVMOnExceptionMessage=plant", "Saw java.lang.IllegalStateException", "Child.main (bci");
        run("-XX:AbortVMOnException=IllegalState -XX:AbortVMOnExceptionMessage=other -XX:+SafepointTimeout -XX:+AbortVMOnSafepointTimeout");
        run("-XX:+AbortVMOnVMOperationTimeout -XX:AbortVMOnVMOperationTimeoutDelay=0", "VM operation took too long");
        run("-XX:+VerifyDuringStartup -XX:+VerifyBeforeExit -Xlog:gc", "GC(2) Pause Full");
        run("-XX:+PrintCodeCache -XX:+PrintCodeHeapAnalytics -XX:+PrintMemoryMapAtExit -XX:+PrintMetaspaceStatisticsAtExit -XX:+PrintVMInfoAtExit",
                "CodeCache: size=", "Child.outer(J)J", "[stack]", "AppClassLoader");
        run("-XX:+PrintFieldLayout -XX:+PrintCompilation2 -Xlog:jit+compilation=debug,os+thread,arguments", "DiagnosticOptions$Child: identity class", "with inlining",
                "Child::outer", "java_command: DiagnosticOptions$Child");
        run("-XX:LogClassLoadingCauseFor=IllegalStateEx -Xlog:class+load+cause -verbose:module", "java.base location: jrt:/java.base",
                "Java stack when loading java.lang.IllegalStateException");
        run("-XX:+LogVMOutput -XX:LogFile=vm.log -XX:-DisplayVMOutput -verbose:gc");
        System.out.println("the VM's output is in its file: " + Files.readString(Path.of("vm.log")).contains("Pause Full"));
        run("-Xlog:gc:/dev/full -Xlog:cds,gc+age*=trace", "Could not write log: /dev/full", "no log with the tags cds, gc+age*");
        run("-Dstuck=true -XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50 -XX:+AbortVMOnSafepointTimeout", "have not reached a safepoint", "SIGABRT");
        run("-Dstuck=true -Dhandshake=true -XX:HandshakeTimeout=50 -XX:+ExtensiveErrorReports", "not stopped for a handshake", "[stack]");
        run("-Dvirtual=true -XX:+ShowCarrierFrames", "ForkJoinWorkerThread.run");
        run("-XX:+PrintCodeCacheOnCompilation -XX:+PrintStringTableStatistics -XX:+PrintFlagsRanges", "CodeCache: size=", "Number of entries", "...  ");
        run("-Dlock=true -XX:DiagnoseSyncOnValueBasedClasses=2", "[valuebasedclasses] Synchronizing on object of klass java.util.Optional", "Child.lock");
        run("-Dlock=true -XX:DiagnoseSyncOnValueBasedClasses=1", "fatal error: Synchronizing on object");
        run("-Dmalloc=true -XX:MallocLimit=100m", "MallocLimit: reached global limit");
        run("-XX:MallocLimit=much", "Invalid MallocLimit 'much'");
        run("-XX:+PrintStubCode -XX:+PrintMethodData -XX:+VerifyStringTableAtExit", "--- machine code of", "Child::main([Ljava/lang/String;)V", "not taken");
        run("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0 -XX:TraceJVMTI=AddCapabilities,VMInit", "JVMTI AddCapabilities returned 0", "is sent");
        Thread remover = Thread.ofPlatform().start(() -> {
            while (!new java.io.File("paused").delete()) java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
        });
        run("-XX:+PauseAtStartup -XX:PauseAtStartupFile=paused -XX:+PauseAtExit", "Press Enter");
        remover.join();
        run("-Xlog:help", "gc+heap: ");
        perf();
    }
}
