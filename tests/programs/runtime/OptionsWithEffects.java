// Options that ask for an action or for different behaviour, and the flags as the beans show them.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.ReentrantLock;

public class OptionsWithEffects {
    static class Small {}

    static class Definer extends ClassLoader {
        static { registerAsParallelCapable(); }

        Class<?> define() throws Exception {
            byte[] bytes = getResourceAsStream("OptionsWithEffects$Small.class").readAllBytes();
            return defineClass("OptionsWithEffects$Small", bytes, 0, bytes.length);
        }
    }

    static Process java(String task, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(options));
        command.addAll(List.of("OptionsWithEffects", task));
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    }

    static synchronized void holdLocks() throws Exception {
        var lock = new ReentrantLock();
        lock.lock();
        System.out.println("ready");
        Thread.sleep(20_000);
        lock.unlock();
    }

    static void run(String task, String... options) throws Exception {
        Process child = java(task, options);
        System.out.println(List.of(options) + ": " + child.inputReader().lines().toList() + ", exit " + child.waitFor());
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            for (int i = 0; i < 400 && args[0].equals("wait"); i++) {
                System.gc();
                Thread.sleep(50);
            }
            if (args[0].equals("lock")) holdLocks();
            observe();
            return;
        }
        Files.writeString(Path.of("my flags"), "# a comment\r\n-StackTraceInThrowable\r\nActiveProcessorCount=5\r\n");
        run("observe", "-XX:ActiveProcessorCount=3", "-Xms200m", "-Xmx200m");
        run("observe", "-XX:Flags=my flags", "-Xnoclassgc", "-XX:+AllowParallelDefineClass", "-XX:+AlwaysPreTouch", "-Xms200m", "-Xmx200m");
        run("wait", "-XX:SelfDestructTimer=0.002", "-XX:+DisplayVMOutputToStdout");

        Process holder = java("lock", "-XX:+PrintConcurrentLocks", "-XX:-JavaMonitorsInStackTrace");
        holder.inputReader().readLine();
        new ProcessBuilder("sh", "-c", "kill -QUIT " + holder.pid()).start().waitFor();
        System.out.println(holder.inputReader().lines().filter(line -> line.matches(".*(ReentrantLock|- locked).*")).findFirst().orElseThrow().replaceAll("0x\\w+", "").strip());
        holder.destroy();

        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println(bean.getDiagnosticOptions().stream().map(option -> option.getName()).sorted().toList());
        for (String name : List.of("MaxMetaspaceSize", "MaxRAMPercentage", "ActiveProcessorCount", "ErrorFile")) System.out.println(bean.getVMOption(name));
        boolean isCompressed = bean.getVMOption("UseCompressedOops").getValue().equals("true");
        System.out.println("mode of references: " + System.getProperty("java.vm.compressedOopsMode", "").matches(isCompressed ? "32-bit|Zero based" : ""));
        bean.setVMOption("ShowCodeDetailsInExceptionMessages", "false");
        bean.setVMOption("HeapDumpPath", "elsewhere");
        System.out.println(bean.getVMOption("HeapDumpPath"));
        try {
            args = null;
            System.out.println(args.length);
        } catch (NullPointerException expected) {
            System.out.println("message: " + expected.getMessage());
        }
        for (String name : List.of("MaxHeapSize", "MinHeapFreeRatio")) {
            try {
                bean.setVMOption(name, "-1");
            } catch (IllegalArgumentException expected) {
                System.out.println(name + " is refused");
            }
        }
    }

    static List<WeakReference<Class<?>>> dropClasses() throws Exception {
        Path classes = Path.of(System.getProperty("java.class.path"));
        byte[] bytes = Files.readAllBytes(classes.resolve("OptionsWithEffects$Small.class"));
        try (var loader = new URLClassLoader(new URL[] {classes.toUri().toURL()}, null)) {
            return List.of(new WeakReference<>(loader.loadClass("OptionsWithEffects$Small")), new WeakReference<>(MethodHandles.lookup().defineHiddenClass(bytes, false).lookupClass()));
        }
    }

    static boolean isHeapResident() throws Exception {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("RssAnon")) return Long.parseLong(line.replaceAll("\\D", "")) > 190 << 10;
        }
        return false;
    }

    static void observe() throws Exception {
        var dropped = dropClasses();
        System.gc();
        System.out.println("resident " + isHeapResident());
        try {
            var definer = new Definer();
            System.out.println("defined twice " + (definer.define() == definer.define()));
        } catch (LinkageError refused) {
            System.out.println("defined once");
        }
        System.out.println("unloaded " + dropped.get(0).refersTo(null) + " " + dropped.get(1).refersTo(null));
        System.out.println("frames " + new Error().getStackTrace().length);
        System.out.println("processors " + Runtime.getRuntime().availableProcessors());
    }
}
