package trial;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Linux's perf, which must be on the PATH, finds a planted method by a map. On Sleipnir it finds its lines by a jitdump too. */
final class Main {
    private static final List<String> PERF = List.of("perf", "--buildid-dir", Path.of("build-ids").toAbsolutePath().toString());

    private Main() {}

    static String perf(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(PERF);
        command.addAll(List.of(arguments));
        return Trial.run(command.toArray());
    }

    static void record(String option, String another) throws Exception {
        perf("record", "-q", "-k", "mono", "-e", "cpu-clock:u", "-F", "499", "-o", "perf.data", Trial.HOME.resolve("bin/java").toString(), "-Xmx64m",
            "-XX:+UnlockDiagnosticVMOptions", option, another, "-cp", System.getProperty("java.class.path"), "trial.Busy");
    }

    /** The percentage of the samples in the report's rows that are wanted. */
    static double share(String file, String keys, Predicate<String> isWanted) throws Exception {
        return perf("report", "-i", file, "--stdio", "--quiet", "--sort", keys).lines().filter(isWanted)
            .mapToDouble(row -> Double.parseDouble(row.substring(0, row.indexOf('%')))).sum();
    }

    static boolean isAtPlantedLine(String row) {
        String line = row.strip().replaceFirst(".*->trial.Busy.planted +Busy.java:(\\d+)$", "$1");
        return line.matches("\\d+") && Integer.parseInt(line) >= Busy.FIRST_PLANTED_LINE && Integer.parseInt(line) <= Busy.LAST_PLANTED_LINE;
    }

    public static void main(String[] args) throws Exception {
        record("-XX:+DumpPerfMapAtExit", "-XX:CompileCommand=dontinline,trial.Busy::planted");
        System.out.println("by the map, most samples are in the planted method: " + (share("perf.data", "sym", row -> row.contains("Busy.planted")) > 50));
        String process = perf("script", "-i", "perf.data", "-F", "pid").lines().findFirst().orElseThrow().strip();
        Files.delete(Path.of("/tmp/perf-" + process + ".map"));

        if (System.getProperty("java.vm.name").contains("Sleipnir")) {
            record("-XX:PerfJitDump=.", "-XX:+PerfJitDumpInlining");
            perf("inject", "--jit", "-i", "perf.data", "-o", "java.data");
            double inlined = share("java.data", "sym,srcline", Main::isAtPlantedLine);
            if (inlined <= 50) {
                throw new IOException("by the jitdump, only " + inlined + "% of the samples are at the planted lines");
            }
            Trial.figure("by the jitdump, %.0f%% are at its inlined lines", inlined);
        }
    }
}
