// modes: default
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;

/**
 * An operator's first look at a stuck process: jps, then jcmd for threads and deadlocks, a class histogram and flags.
 * Only the parts of the reports that people's scripts and thread dump analyzers rely on are checked.
 */
public class JcmdAndJps {
    record Kept(int number) {}
    record Dropped(int number) {}
    static class Fork {}

    public static class Stuck {
        static final Kept[] KEPT = new Kept[1234];
        static volatile Object sink;

        static void monitorThenLock(Fork fork, ReentrantLock lock, Phaser both) {
            synchronized (fork) {
                both.arriveAndAwaitAdvance();
                lock.lock();
            }
        }

        static void lockThenMonitor(Fork fork, ReentrantLock lock, Phaser both) {
            lock.lock();
            both.arriveAndAwaitAdvance();
            synchronized (fork) {
                sink = fork;
            }
        }

        public static void main(String[] args) throws InterruptedException {
            Arrays.setAll(KEPT, Kept::new);
            for (int i = 0; i < 1000; i++) sink = new Dropped(i);
            sink = null;
            var fork = new Fork();
            var lock = new ReentrantLock();
            var both = new Phaser(2);
            Thread left = Thread.ofPlatform().daemon().name("left").start(() -> monitorThenLock(fork, lock, both));
            Thread right = Thread.ofPlatform().daemon().name("right").start(() -> lockThenMonitor(fork, lock, both));
            while (!lock.hasQueuedThread(left) || left.getState() != Thread.State.WAITING || right.getState() != Thread.State.BLOCKED) Thread.sleep(10);
            System.out.println("deadlocked threads: " + ManagementFactory.getThreadMXBean().findDeadlockedThreads().length);
            Thread.sleep(50_000);
        }
    }

    record Report(int exit, String text) {}

    static String tool(String name) { return System.getProperty("java.home") + "/bin/" + name; }

    static Report run(String name, String... arguments) throws Exception {
        var command = new ArrayList<>(List.of(arguments));
        command.addFirst(tool(name));
        Path output = Path.of("report.txt");
        Process process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile()).start();
        try {
            if (!process.waitFor(15, SECONDS)) throw new AssertionError("no answer from " + command);
            return new Report(process.exitValue(), Files.readString(output));
        } finally {
            process.destroyForcibly();
        }
    }

    static String jcmd(String pid, String command) throws Exception {
        Report report = run("jcmd", pid, command);
        if (report.exit() != 0) throw new AssertionError(command + ": " + report.text());
        return report.text();
    }

    /** Prints a thread's state, its frames in this program and the locks that it holds or wants. */
    static void printThread(String dump, String name) {
        System.out.println(name);
        dump.lines().dropWhile(line -> !line.startsWith('"' + name + '"')).takeWhile(line -> !line.isBlank()).map(String::strip)
                .filter(line -> line.startsWith("java.lang.Thread.State") || line.startsWith("- ") || line.matches("at JcmdAndJps.Stuck\\.\\w+\\(.*"))
                .forEach(line -> System.out.println("  " + line.replaceAll(" +<0x\\p{XDigit}+>|:\\d+", "")));
    }

    static void inspect(String pid) throws Exception {
        System.out.println("jps: " + run("jps", "-lm").text().lines().filter(line -> line.startsWith(pid + " "))
                .map(line -> line.substring(pid.length() + 1)).toList());

        String dump = jcmd(pid, "Thread.print");
        printThread(dump, "left");
        printThread(dump, "right");
        int found = dump.indexOf("Found one Java-level deadlock");
        for (String name : List.of("left", "right", "main")) {
            System.out.println(name + " is in the deadlock: " + (found >= 0 && dump.indexOf("held by \"" + name + '"', found) >= 0));
        }

        // Columns: rank, instances, bytes, class.
        jcmd(pid, "GC.class_histogram").lines().map(line -> line.strip().split(" +"))
                .filter(row -> row.length >= 4 && row[3].matches(".*JcmdAndJps\\$(Kept|Dropped|Fork);?"))
                .map(row -> "histogram: " + row[3] + " " + row[1] + ", has a size: " + (Long.parseLong(row[2]) >= 4 * Long.parseLong(row[1])))
                .sorted().forEach(System.out::println);

        System.out.println("flags have the heap limit: " + jcmd(pid, "VM.flags").contains("-XX:MaxHeapSize=" + (128 << 20)));
        System.out.println("properties: " + jcmd(pid, "VM.system_properties").lines().filter(line -> line.startsWith("planted")).toList());
        var offered = jcmd(pid, "help").lines().toList();
        System.out.println("help lists them: " + offered.containsAll(List.of("Thread.print", "GC.class_histogram", "VM.flags")));
        System.out.println("an unknown command: exit " + run("jcmd", pid, "No.such_command").exit());
    }

    public static void main(String[] args) throws Exception {
        Process child = new ProcessBuilder(tool("java"), "-Xmx128m", "-Dplanted=yes", "-cp", System.getProperty("java.class.path"),
                Stuck.class.getName(), "one", "two").redirectError(ProcessBuilder.Redirect.INHERIT).start();
        CompletableFuture.delayedExecutor(300, SECONDS).execute(child::destroyForcibly); // bounds the read below
        try {
            System.out.println(child.inputReader().readLine());
            inspect(Long.toString(child.pid()));
            System.out.println("still alive: " + child.isAlive());
        } finally {
            child.destroy();
            if (!child.waitFor(5, SECONDS)) child.destroyForcibly();
        }
    }
}
