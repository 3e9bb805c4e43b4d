// modes: default
// flags: -XX:+DisableExplicitGC
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import javax.management.*;

/** The DiagnosticCommand bean describes and runs the commands of jcmd, and flags can be changed through both beans. */
public class CommandBean {
    static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
    static final HotSpotDiagnosticMXBean FLAGS = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    static final Object SIGNAL = new Object();
    static ObjectName name;

    static String run(String operation, String... arguments) throws JMException {
        try {
            return (String) SERVER.invoke(name, operation, new Object[] {arguments}, new String[] {String[].class.getName()});
        } catch (RuntimeMBeanException | ReflectionException e) {
            return "refused: " + e.getCause().getClass().getSimpleName();
        }
    }

    static void describe(MBeanOperationInfo operation) {
        System.out.println(operation.getName() + " is " + operation.getDescriptor().getFieldValue("dcmd.name"));
        if (!(operation.getDescriptor().getFieldValue("dcmd.arguments") instanceof Descriptor all)) return;
        for (String argument : all.getFieldNames()) {
            var facts = (Descriptor) all.getFieldValue(argument);
            System.out.println("  " + Arrays.toString(facts.getFieldValues("dcmd.arg.name", "dcmd.arg.type", "dcmd.arg.isMandatory", "dcmd.arg.position")));
        }
    }

    static void flag(String flag) {
        var option = FLAGS.getVMOption(flag);
        System.out.println("  " + flag + "=" + option.getValue() + " " + option.getOrigin());
    }

    static void flags() throws JMException {
        for (String line : List.of("HeapDumpOnOutOfMemoryError true", "HeapDumpPath \"a folder/é\"", "HeapDumpGzipLevel 3", "Foo 1", "MaxHeapSize 1",
                "HeapDumpGzipLevel x", "PrintConcurrentLocks")) {
            System.out.println(line.replace('é', 'e') + ": " + run("vmSetFlag", line).strip());
        }
        flag("HeapDumpOnOutOfMemoryError");
        System.out.println("  " + FLAGS.getVMOption("HeapDumpPath").getValue().equals("a folder/é"));
        try {
            FLAGS.setVMOption("HeapDumpGzipLevel", "10");
        } catch (IllegalArgumentException e) {
            System.out.println("10 is out of range");
        }
        flag("HeapDumpGzipLevel");
        FLAGS.setVMOption("HeapDumpGzipLevel", "9");
        System.out.println(run("vmFlags").contains("-XX:HeapDumpGzipLevel=9 "));
    }

    static void waiter() throws Exception {
        Thread waiter = Thread.ofPlatform().daemon().name("waiter").priority(3).start(CommandBean::await);
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        run("threadPrint", "-l").lines().dropWhile(line -> !line.startsWith("\"waiter\"")).takeWhile(line -> !line.isEmpty())
                .filter(line -> !line.startsWith("\tat") || line.contains("await"))
                .forEach(line -> System.out.println(line.replaceAll("0x\\p{XDigit}{16}", "ADDRESS").replaceAll("(?<!prio=)(?<![\\d.])\\d[\\d.]*", "N")));
    }

    static void await() {
        synchronized (SIGNAL) {
            try {
                SIGNAL.wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    public static void main(String[] args) throws Exception {
        name = new ObjectName("com.sun.management:type=DiagnosticCommand");
        var shown = List.of("gcRun", "threadPrint", "threadDumpToFile", "vmSetFlag", "vmUptime", "gcHeapDump", "managementAgentStart");
        Arrays.stream(SERVER.getMBeanInfo(name).getOperations()).filter(it -> shown.contains(it.getName())).forEach(CommandBean::describe);
        for (String wrong : List.of("-x", "-l=3")) System.out.println(run("threadPrint", wrong));
        System.out.println(run("threadDumpToFile") + ", " + run("gcHeapDump", "dump.hprof"));
        flags();
        waiter();
        long before = collections();
        run("gcRun");
        System.out.println("collected: " + (collections() > before));
        System.out.println(run("vmUptime", "-date").matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}[+-]\\d{4}: \\d+\\.\\d{3} s\n"));
        run("vmCommandLine").lines().filter(line -> line.matches("java_command.*|Launcher.*")).forEach(System.out::println);
        System.out.print(run("gcFinalizerInfo"));
        System.out.println(run("vmClassloaderStats").lines().anyMatch(line -> line.matches("(0x\\p{XDigit}+ +){3}(\\d+ +){3}.*AppClassLoader")));
        System.out.println(run("vmClassloaders").lines().filter(line -> line.contains("+--")).map(line -> line.replace('|', ' ')).toList());
        System.out.println(run("compilerCodecache").matches("(?s).*CodeCache: size=\\d+Kb,? used=[1-9].*"));
        System.out.println(run("threadDumpToFile", "-format=json", "'all threads.json'").startsWith("Created"));
        System.out.println(Files.readString(Path.of("all threads.json")).contains("\"name\": \"waiter\""));
    }
}
