// Options as start scripts give them, bad input at start-up, and the thread dump on SIGQUIT.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.BufferedReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

public class StartOptions {
    static ProcessBuilder java(String... arguments) {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command).redirectErrorStream(true);
    }

    static void show(String title, String wanted, ProcessBuilder builder) throws Exception {
        Process process = builder.start();
        List<String> lines = process.inputReader().lines().filter(line -> line.matches(wanted)).map(line -> line.strip().replaceAll("\\s+", " ")).toList();
        System.out.println(title + ": exit " + process.waitFor() + " " + lines);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child(args[0]);
            return;
        }
        Files.writeString(Path.of("my args"), "# a comment\r\n-Dc=\"two words\"\r\n-Xmx64M\r\n");
        Files.writeString(Path.of("vm.options"), "-Dd=file\r\n-XX:AutoBoxCacheMax=2000\n");
        ProcessBuilder sources = java("@my args", "-XX:VMOptionsFile=vm.options", "-Db=line", "-Xss2M", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=50",
                "-Xlog:gc*:file=gc.log:time:filecount=2,filesize=1m", "-Xshare:auto", "-XX:+HeapDumpOnOutOfMemoryError", "StartOptions", "settings");
        sources.environment().putAll(Map.of("JAVA_TOOL_OPTIONS", "-Da=tool -Db=tool '-De=x y'", "JDK_JAVA_OPTIONS", "-Da=launcher"));
        show("sources", "(?!Warning: Sleipnir).*", sources);
        show("flags", " *size_t MaxHeapSize .*", java("-XX:MaxHeapSize=64m", "-XX:+PrintFlagsFinal", "-version"));
        show("exit when full", "Terminating.*|hook.*|caught", java("-Xmx16m", "-XX:+ExitOnOutOfMemoryError", "-XX:OnOutOfMemoryError=echo hook ran", "StartOptions", "fill"));
        show("unknown", "Unrecognized.*", java("-XX:+NoSuchFlag", "StartOptions"));
        show("tolerated", "heap.*", java("-XX:+NoSuchFlag", "-XX:+IgnoreUnrecognizedVMOptions", "-Xmx32m", "StartOptions", "heap"));
        show("bad size", "Invalid.*", java("-Xmx1x", "StartOptions"));
        show("no class", "Error.*", java("Absent"));
        Files.writeString(Path.of("Damaged.class"), "not a class");
        show("damaged class", "Error.*", java("-cp", ".", "Damaged"));
        show("damaged jar", "Error.*", java("-jar", "Damaged.class"));
        show("no module", ".*FindException.*", java("-m", "absent/a.B"));

        Process sleeper = java("StartOptions", "wait").start();
        BufferedReader output = sleeper.inputReader();
        output.readLine();
        new ProcessBuilder("sh", "-c", "kill -QUIT " + sleeper.pid()).start().waitFor();
        System.out.println("dump: " + output.lines().dropWhile(line -> !line.startsWith("\"main\"")).filter(line -> line.matches(".*(StartOptions).*")).limit(2)
                .map(line -> line.strip().replaceAll("0x\\w+|:\\d+", "")).toList());
        sleeper.destroy();
        System.out.println("terminated: exit " + sleeper.waitFor());
    }

    static synchronized void child(String task) throws Exception {
        var flags = task.equals("settings") || task.equals("heap") ? ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class) : null;
        switch (task) {
            case "settings" -> {
                for (String name : "a b c d e".split(" ")) System.out.println(name + "=" + System.getProperty(name));
                for (String name : "MaxHeapSize ThreadStackSize MaxGCPauseMillis UseCompressedOops".split(" ")) System.out.println(flags.getVMOption(name).getValue());
                System.out.println(Integer.valueOf(2000) == Integer.valueOf(2000));
            }
            case "heap" -> System.out.println("heap " + (Long.parseLong(flags.getVMOption("MaxHeapSize").getValue()) >> 20));
            case "fill" -> {
                try {
                    for (var all = new ArrayList<long[]>(); ; ) all.add(new long[10_000]);
                } catch (OutOfMemoryError e) {
                    System.out.println("caught");
                }
            }
            default -> {
                System.out.println("ready");
                Thread.sleep(100_000);
            }
        }
    }
}
