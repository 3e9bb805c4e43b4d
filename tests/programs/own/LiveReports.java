// Compiler.explain finds a mistake in a program that was started without --explain, and VM.native_memory finds memory.
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.regex.Pattern;
import javax.management.*;

public class LiveReports {
    static String run(String operation, String... arguments) throws JMException {
        var name = new ObjectName("com.sun.management:type=DiagnosticCommand");
        try {
            return (String) ManagementFactory.getPlatformMBeanServer().invoke(name, operation, new Object[] {arguments}, new String[] {String[].class.getName()});
        } catch (RuntimeMBeanException e) {
            return e.getCause().getMessage();
        }
    }

    static long growth(String report, String category) {
        var found = Pattern.compile(category + " \\(.*committed=\\d+MB ([+-]\\d+)MB").matcher(report);
        return found.find() ? Long.parseLong(found.group(1)) : 0;
    }

    static void atExit() throws Exception {
        Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-XX:+PrintCodeCache", "-XX:+PrintNMTStatistics", "--version").start();
        child.inputReader().lines().filter(line -> line.matches("CodeCache.*|Total.*")).forEach(line -> System.out.println(line.replaceAll("\\d+", "N")));
    }

    static volatile long sink;

    /** It is too long to be inlined. */
    static long whole(int n) {
        if (n == 5000) {
            String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
            String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
            String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
            String.format("%d %d %d %d %d %d %d %d %d %d%n", n, n, n, n, n, n, n, n, n, n);
        }
        return n * 3L;
    }

    static void serve() {
        long sum = 0;
        for (int i = 0; i < 10_000; i++) sum += whole(i);
        sink = sum;
    }

    static void explain() throws Exception {
        for (int i = 0; i < 1000; i++) serve();
        Thread.ofPlatform().daemon().start(() -> { while (true) serve(); });
        // On a busy machine, the compiler may need more than the first second.
        boolean isFound = false;
        for (int seconds = 1; seconds <= 16 && !isFound; seconds *= 2) isFound = run("compilerExplain", "-seconds=" + seconds).contains("LiveReports.whole");
        System.out.println("the call is found: " + isFound);
        System.out.print(run("compilerExplain", "report.json", "-seconds=1"));
        System.out.println(Files.readString(Path.of("report.json")).replace(" ", "").contains("\"format\":1"));
        System.out.println(run("compilerExplain", "report.json") + "\n" + run("compilerExplain", "-seconds=0"));
    }

    public static void main(String[] args) throws Exception {
        atExit();
        System.out.print(run("vmNativeMemory", "summary.diff") + run("vmNativeMemory", "baseline"));
        Arena.global().allocate(100 << 20).fill((byte) 1);
        String report = run("vmNativeMemory", "summary.diff", "scale=MB");
        System.out.println("malloc has grown: " + (growth(report, "Other") >= 90) + ", the heap: " + (growth(report, "Java Heap") >= 90));
        System.out.println(run("vmNativeMemory", "scale=furlong"));
        System.out.println(run("vmInfo").lines().filter(line -> line.matches("[A-Z][\\w ]+:")).limit(8).toList());
        explain();
    }
}
