// The dumps that flags ask for, and a dump for which the disk has no room.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;

public class HeapDumpOptions {
    static final List<long[]> HOARD = new ArrayList<>();

    static void act(String action) {
        switch (action) {
            case "collect" -> { for (int i = 0; i < 3; i++) System.gc(); }
            case "ask" -> {
                try {
                    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("asked.hprof", true);
                } catch (IOException e) {
                    System.out.println(e);
                }
            }
            case "switch" -> ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).setVMOption("HeapDumpOnOutOfMemoryError", "true");
            default -> {
                try {
                    for (var random = new Random(1); ; ) HOARD.add(random.longs(100_000).toArray());
                } catch (OutOfMemoryError e) {
                    HOARD.clear();
                }
            }
        }
    }

    /** The child works in a folder of its own, in which no file can have more than so many blocks. */
    static void child(String blocks, String options, String actions) throws Exception {
        Path folder = Files.createTempDirectory(Path.of("."), "child");
        Files.createDirectory(folder.resolve("dumps"));
        var command = new ArrayList<>(List.of("sh", "-c", "ulimit -f " + blocks + "; exec \"$@\"", "sh", System.getProperty("java.home") + "/bin/java", "-Xmx16m"));
        command.addAll(List.of(options.split(" ")));
        command.addAll(List.of("-cp", Path.of(System.getProperty("java.class.path")).toAbsolutePath().toString(), "HeapDumpOptions"));
        command.addAll(List.of(actions.split(" ")));
        Process child = new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
        System.out.println("-- " + options);
        String output = new String(child.getInputStream().readAllBytes()) + "exit " + child.waitFor();
        try (var files = Files.walk(folder)) {
            output += ", " + files.filter(Files::isRegularFile).map(folder::relativize).sorted().toList();
        }
        System.out.println(output.replaceAll("\\[\\d+ bytes.*", "").replace(Long.toString(child.pid()), "PID"));
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            List.of(args).forEach(HeapDumpOptions::act);
            System.out.println("the program goes on");
            return;
        }
        child("unlimited", "-XX:HeapDumpPath=dumps -XX:HeapDumpGzipLevel=1", "switch fill fill");
        child("unlimited", "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=%p.hprof -XX:+ExitOnOutOfMemoryError", "fill");
        child("unlimited", "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=absent/a.hprof", "fill");
        child("unlimited", "-XX:+HeapDumpAfterFullGC -XX:FullGCHeapDumpLimit=2", "collect");
        child("200", "-XX:+HeapDumpOnOutOfMemoryError", "fill ask");
        child("200", "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpGzipLevel=1", "fill");
    }
}
