// modes: default
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** jstack, jmap, jinfo and jstat on a child, and JMX that a tool starts in it. */
public class OlderTools {
    record Kept(int number) {}

    public static class Service {
        static final List<Kept> KEPT = new ArrayList<>();

        public static void main(String[] args) throws IOException {
            for (int i = 0; i < 321; i++) KEPT.add(new Kept(i));
            System.gc();
            System.out.println("ready");
            System.in.read();
        }
    }

    static ProcessBuilder command(String tool, String... arguments) {
        var words = new ArrayList<>(List.of(arguments));
        words.addFirst(System.getProperty("java.home") + "/bin/" + tool);
        return new ProcessBuilder(words).redirectErrorStream(true);
    }

    static String run(String tool, String... arguments) throws Exception {
        Process process = command(tool, arguments).start();
        String output = new String(process.getInputStream().readAllBytes());
        return process.waitFor() == 0 ? output : "exit " + process.exitValue();
    }

    static void counters(String pid) throws Exception {
        var rows = run("jstat", "-J-Duser.language=en", "-gc", pid).lines().map(line -> List.of(line.strip().split(" +"))).toList();
        var figures = new HashMap<String, String>();
        for (int i = 0; i < rows.get(0).size(); i++) figures.put(rows.get(0).get(i), rows.get(1).get(i));
        System.out.println("jstat: " + rows.size() + " rows, has collected " + (Integer.parseInt(figures.get("FGC")) >= 1)
                + ", has room " + (Double.parseDouble(figures.get("OC")) >= Double.parseDouble(figures.get("OU")))
                + ", has classes " + (Double.parseDouble(figures.get("MU")) > 0));
    }

    static void dumps(String pid) throws Exception {
        System.out.println(run("jmap", "-dump:live,gz=1,file=a dump.gz", pid).lines().toList().getLast().replaceAll("[\\d.]+", "N"));
        Path dump = Path.of("a dump.gz");
        try (var in = new GZIPInputStream(Files.newInputStream(dump))) {
            byte[] bytes = in.readAllBytes();
            System.out.println(new String(bytes, 0, 18) + ", ends with record " + bytes[bytes.length - 9]);
        }
        System.out.println(PosixFilePermissions.toString(Files.getPosixFilePermissions(dump)));
        Files.writeString(Path.of("precious"), "kept");
        System.out.println(run("jcmd", pid, "GC.heap_dump", "precious").lines().toList().getLast() + ", " + Files.readString(Path.of("precious")));
    }

    static void jmx(String pid) throws Exception {
        var settings = new Properties();
        Map.of("port", "0", "host", "127.0.0.1", "authenticate", "false", "ssl", "false")
                .forEach((key, value) -> settings.put("com.sun.management.jmxremote." + key, value));
        VirtualMachine vm = VirtualMachine.attach(pid);
        vm.startManagementAgent(settings);
        vm.detach();
        var address = Pattern.compile("service:jmx:rmi://127.0.0.1/stub/\\S+").matcher(run("jcmd", pid, "ManagementAgent.status"));
        try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(address.results().findFirst().orElseThrow().group()))) {
            var runtime = ManagementFactory.getPlatformMXBean(connector.getMBeanServerConnection(), RuntimeMXBean.class);
            System.out.println("JMX reaches the child: " + pid.equals(Long.toString(runtime.getPid())));
        }
    }

    public static void main(String[] args) throws Exception {
        Process child = command("java", "-Xmx64m", "-Djava.rmi.server.hostname=127.0.0.1", "-cp", System.getProperty("java.class.path"),
                Service.class.getName()).start();
        String pid = Long.toString(child.pid());
        try {
            System.out.println(child.inputReader().readLine());
            System.out.println("jstack: " + run("jstack", "-l", pid).matches("(?s).*\"main\".*RUNNABLE.*Service.main.*synchronizers:\n\t- None.*"));
            run("jmap", "-histo:live", pid).lines().filter(line -> line.endsWith("$Kept")).forEach(line -> System.out.println(line.strip().split(" +")[1]));
            System.out.print(run("jinfo", "-flag", "+PrintConcurrentLocks", pid) + run("jinfo", "-flag", "PrintConcurrentLocks", pid));
            counters(pid);
            dumps(pid);
            jmx(pid);
            child.getOutputStream().close();
            Path counters = Path.of("/tmp/hsperfdata_" + System.getProperty("user.name"), pid);
            System.out.println("exit " + child.waitFor() + ", the counters are left: " + Files.exists(counters));
        } finally {
            child.destroyForcibly();
        }
    }
}
