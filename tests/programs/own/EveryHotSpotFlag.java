// Every flag that this JDK's HotSpot lists is accepted, and PrintFlagsFinal then shows it as given.
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;

public class EveryHotSpotFlag {
    static final Pattern ROW = Pattern.compile(" *(\\w+) (\\w+) += (.*?) *\\{.*\\} \\{(.*)\\}");

    record Row(String type, String value, String origin) {}

    static Map<String, Row> flags(Path home, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(home + "/bin/java"));
        command.addAll(List.of(options));
        command.addAll(List.of("-XX:+PrintFlagsFinal", "-version"));
        Map<String, Row> rows = new TreeMap<>();
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        for (String line : child.inputReader().lines().toList()) {
            Matcher row = ROW.matcher(line);
            if (row.matches()) rows.put(row.group(2), new Row(row.group(1), row.group(3), row.group(4)));
            else if (line.matches("(Warning|Unrecognized|Improperly|Error).*")) System.out.println(line);
        }
        System.out.println("exit " + child.waitFor());
        return rows;
    }

    public static void main(String[] args) throws Exception {
        Path home = Path.of(System.getProperty("java.home"));
        Map<String, Row> theirs = flags(home.resolve("sleipnir-jdk").toRealPath(), "-Xmx64m", "-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions");
        // These need a value, which HotSpot's default is not.
        theirs.keySet().removeAll(List.of("CompileCommand", "CompileCommandFile"));
        List<String> options = new ArrayList<>();
        theirs.forEach((name, row) -> options.add(row.type.equals("bool") ? "-XX:" + (row.value.equals("true") ? "+" : "-") + name : "-XX:" + name + "=" + row.value));
        Files.write(Path.of("options"), options);
        Map<String, Row> ours = flags(home, "@options");
        theirs.forEach((name, row) -> {
            if (!ours.get(name).value.equals(row.value) || !ours.get(name).origin.equals("command line")) System.out.println(name + " is " + ours.get(name));
        });
        System.out.println("more than 800 flags: " + (theirs.size() > 800));

        flags(home, "-XX:+HeapDumpOnOutOfMemoryError", "-XX:+UseZGC", "-Xlog:cds,gc+age*=trace,aot=off", "-XX:NewRatio=3");
    }
}
