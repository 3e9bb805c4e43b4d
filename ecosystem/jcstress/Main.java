package trial;

import java.nio.file.Path;
import java.util.TreeMap;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;

/** Runs {@link Races}, and reports for each whether all outcomes were allowed. */
final class Main {
    public static void main(String[] args) throws Exception {
        System.err.print(Trial.run(Trial.HOME.resolve("bin/java"), "--enable-preview", "--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path"),
            "org.openjdk.jcstress.Main", "-c", 2, "-f", 1, "-fsm", 1, "-iters", 3, "-time", 400, "-sc", false, "-af", "NONE", "-pth", false, "-jvmArgs", "--enable-preview"));
        Path file = Trial.files(Path.of(".")).stream().filter(each -> each.toString().endsWith(".bin.gz")).findFirst().orElseThrow();
        var results = new InProcessCollector();
        var reader = new DiskReadCollector(file.toString(), results);
        reader.dump();
        reader.close();

        var verdicts = new TreeMap<String, String>();
        long samples = 0;
        for (TestResult result : results.getTestResults()) {
            verdicts.put(result.getName(), result.status() + ", allowed " + result.grading().isPassed + ", sampled " + (result.getTotalCount() > 0));
            samples += result.getTotalCount();
        }
        verdicts.forEach((name, verdict) -> System.out.println(name + ": " + verdict));
        Trial.figure("%d tests, %d million samples", verdicts.size(), samples / 1_000_000);
    }
}
