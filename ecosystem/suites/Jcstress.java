package suite;

import java.nio.file.Files;
import java.nio.file.Path;
import org.openjdk.jcstress.JCStress;
import org.openjdk.jcstress.Options;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;

/** Runs the jcstress tests on the class path, each in a VM of its own. Takes the same arguments as {@link JUnit}. */
final class Jcstress {
    public static void main(String[] args) throws Exception {
        var results = new Results(Path.of(args[0]));
        var options = new Options(new String[] {
            "-t", "^" + args[2] + "$", "-c", "2", "-f", "1", "-iters", "2", "-time", "150", "-sc", "false", "-af", "NONE", "-jvmArgs", "-Xmx256m",
        });
        options.parse();
        try {
            new JCStress(options).run();
        } catch (AssertionError someFailed) {
            // The file says which.
            someFailed.printStackTrace();
        }
        var collected = new InProcessCollector();
        var reader = new DiskReadCollector(options.getResultFile(), collected);
        reader.dump();
        reader.close();
        Files.delete(Path.of(options.getResultFile()));
        for (TestResult result : collected.getTestResults()) {
            boolean isRight = result.grading().isPassed && result.getTotalCount() > 0;
            results.add(result.getName(), "outcomes", (isRight ? "SUCCESSFUL " : "FAILED ") + result.status());
        }
        results.finish();
    }
}
