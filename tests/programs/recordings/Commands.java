// modes: default
// flags: -XX:StartFlightRecording:name=first,settings=none -XX:StartFlightRecording=name=second,settings=none,disk=false -XX:FlightRecorderOptions:stackdepth=100,maxchunksize=2M -Xlog:jfr+startup=off
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.management.ObjectName;
import jdk.jfr.consumer.RecordingFile;

/** The options and the JFR.* commands, through jcmd and through the bean. */
public class Commands {
    static final String PID = String.valueOf(ProcessHandle.current().pid());

    static String bean(String operation, String... arguments) throws Exception {
        var name = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = { String[].class.getName() };
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(name, operation, new Object[] { arguments }, signature);
    }

    static String run(String tool, String... arguments) throws Exception {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/" + tool));
        command.addAll(List.of(arguments));
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        return new String(child.getInputStream().readAllBytes()) + "exit " + child.waitFor();
    }

    static void show(String text, String pattern) {
        text.lines().filter(line -> line.matches(pattern)).forEach(System.out::println);
    }

    static void refuse(String option, String cause) throws Exception {
        String output = run("java", option, "-version");
        System.out.println(option + ": " + output.contains(cause) + ", " + output.lines().toList().getLast());
    }

    public static void main(String[] args) throws Exception {
        Files.createDirectory(Path.of("my chunks"));
        bean("jfrConfigure", "repositorypath=\"my chunks\"");
        show(bean("jfrConfigure"), "(Stack depth|Max chunk size|Preserve).*");
        show(run("jcmd", PID, "JFR.start", "name=third", "maxsize=20m"), "Started.*|exit.*");
        show(bean("jfrCheck"), "Recording.*");
        try (var chunks = Files.walk(Path.of("my chunks"))) {
            System.out.println("chunks in the repository: " + chunks.anyMatch(file -> file.toString().endsWith(".jfr")));
        }
        System.gc();
        bean("jfrDump", "name=third", "filename=\"dump %p.jfr\"");
        System.out.println("dumped: " + RecordingFile.readAllEvents(Path.of("dump " + PID + ".jfr")).stream()
                .anyMatch(event -> event.getEventType().getName().equals("jdk.SystemGC")));
        // A view leaves out the last second.
        Thread.sleep(1100);
        show(bean("jfrView", "jvm-information").replace(",", "").replace(PID, "ours"), "PID.*");
        show(bean("jfrStop", "name=third"), "Stopped.*");
        show(run("jcmd", PID, "JFR.stop", "name=fourth").replaceAll(".*(Could not stop)", "$1"), "Could not stop.*");
        show(run("jcmd", PID, "help", "JFR.dump"), "Syntax.*");

        refuse("-XX:StartFlightRecording:settings=nowhere", "Could not find file 'nowhere'");
        refuse("-XX:FlightRecorderOptions:deep=1", "Unknown argument 'deep'");
    }
}
