package trial;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;

/** The JDK's tools look at a service with two deadlocks. They run on HotSpot first, and then on the service's own VM. */
final class Main {
    static final Path HOTSPOT = Path.of(System.getProperty("ecosystem.hotspot", ""));

    static final class Service {
        record Order(int number) {}

        static final List<Order> ORDERS = new ArrayList<>();

        static void deadlock(String name, int threads) throws InterruptedException {
            var forks = new ArrayList<Object>();
            for (int i = 0; i < threads; i++) forks.add(new Object());
            var all = new Phaser(threads);
            var started = new ArrayList<Thread>();
            for (int i = 0; i < threads; i++) {
                Object left = forks.get(i), right = forks.get((i + 1) % threads);
                started.add(Thread.ofPlatform().daemon().name(name + i).start(() -> {
                    synchronized (left) {
                        all.arriveAndAwaitAdvance();
                        synchronized (right) {
                            ORDERS.clear();
                        }
                    }
                }));
            }
            while (!started.stream().allMatch(thread -> thread.getState() == Thread.State.BLOCKED)) Thread.sleep(5);
        }

        public static void main(String[] args) throws Exception {
            for (int i = 0; i < 50_000; i++) ORDERS.add(new Order(i));
            deadlock("pair", 2);
            deadlock("trio", 3);
            System.gc();
            System.out.println("ready");
            System.in.read();
        }
    }

    /** With what it says on standard error, where jstat complains of counters that it misses. */
    static List<String> tool(Path home, String name, String... arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of(home.resolve("bin").resolve(name).toString(), "-J-Xmx64m"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        List<String> lines = process.inputReader().lines().filter(line -> !line.startsWith("Picked up")).toList();
        if (process.waitFor() != 0) throw new IOException(command + ": " + lines);
        return lines;
    }

    static void show(List<String> lines, String pattern) {
        lines.stream().filter(line -> line.matches(pattern)).map(String::strip).sorted().forEach(System.out::println);
    }

    static void inspect(Path home, String pid) throws Exception {
        show(tool(home, "jps", "-lmv").stream().filter(line -> line.startsWith(pid + " ")).map(line -> line.substring(pid.length()).replaceAll(" -XX.*", "")).toList(), ".*");
        show(tool(home, "jstack", pid), "Found .*| +which is held by .*");
        tool(home, "jmap", "-histo:live", pid).stream().filter(line -> line.endsWith("$Order")).forEach(line -> System.out.println(line.strip().split(" +")[1]));
        show(tool(home, "jmap", "-finalizerinfo", pid), ".+");
        System.out.println("loaders: " + tool(home, "jmap", "-clstats", pid).stream().filter(line -> line.startsWith("0x")).count());
        show(tool(home, "jinfo", pid), "shop=.*|java_command.*|Launcher.*");
        System.out.println("counters: " + tool(home, "jcmd", pid, "PerfCounter.print").contains("sun.rt.javaCommand=\"trial.Main$Service open\""));
        for (String view : List.of("class", "compiler", "gc", "gccapacity", "gccause", "gcmetacapacity", "gcnew", "gcnewcapacity", "gcold", "gcoldcapacity", "gcutil", "printcompilation")) {
            List<String> rows = tool(home, "jstat", "-" + view, "-t", pid);
            System.out.println("jstat -" + view + ": " + rows.size() + " rows" + (rows.size() == 2 ? "" : " " + rows));
        }
        System.out.println("the last cause: " + tool(home, "jstat", "-gccause", pid).getLast().contains("Heap Inspection"));
        Files.write(Path.of("commands"), List.of("GC.run", "GC.run_finalization", "GC.heap_info", "VM.version", "VM.flags -all", "VM.info", "VM.uptime", "VM.dynlibs",
            "VM.native_memory summary", "Compiler.codecache", "Compiler.codelist", "System.trim_native_heap", "Thread.vthread_scheduler", "Thread.vthread_pollers",
            "ManagementAgent.status", "help -all"));
        show(tool(home, "jcmd", pid, "-f", "commands").stream().distinct().toList(), "Agent: .*|Native Memory Tracking:|END\\.|\\[Global flags]");
    }

    public static void main(String[] args) throws Exception {
        Process service = new ProcessBuilder(Trial.HOME.resolve("bin/java").toString(), "-Xmx128m", "-Dshop=corner", "-XX:NativeMemoryTracking=summary",
            "-cp", System.getProperty("java.class.path"), Service.class.getName(), "open").redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try {
            System.out.println(service.inputReader().readLine());
            for (Path home : List.of(HOTSPOT, Trial.HOME)) inspect(home, Long.toString(service.pid()));
        } finally {
            service.destroy();
        }
    }
}
