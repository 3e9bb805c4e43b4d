package trial;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;

/** Runs the {@link Shop} for {@link Load}, which always runs on HotSpot. */
final class Main {
    /** The live heap and the resident memory. */
    static long[] megabytes() throws Exception {
        System.gc();
        String resident = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS")).findFirst().orElseThrow();
        return new long[] {Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory() >> 20, Long.parseLong(resident.replaceAll("\\D", "")) >> 10};
    }

    public static void main(String[] args) throws Exception {
        long start = System.nanoTime(), seconds = Long.getLong("ecosystem.load");
        try (var context = Shop.start(); var executor = Executors.newSingleThreadExecutor()) {
            Trial.figure("starts in %.1f s", (System.nanoTime() - start) / 1e9);
            var load = executor.submit(() -> Trial.run(Path.of(System.getProperty("ecosystem.hotspot"), "bin/java"), "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseSerialGC",
                "-cp", System.getProperty("java.class.path"), "trial.Load", context.getEnvironment().getProperty("local.server.port"), seconds));
            if (seconds == 0) {
                System.out.print(load.get());
                return;
            }
            Thread.sleep(seconds * 1000 / 5);
            long[] early = megabytes();
            System.out.print(load.get());
            long[] late = megabytes();
            Trial.figure("after a fifth and at the end: live heap %d and %d MB, resident %d and %d MB", early[0], late[0], early[1], late[1]);
            System.out.println("the heap grew: " + (late[0] > early[0] + 8));
        }
    }
}
