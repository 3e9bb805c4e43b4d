package suite;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.jar.JarFile;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the tests of a jar, class by class. Takes the file for the results, the jar, and a pattern for the classes' names. */
final class JUnit implements TestExecutionListener {
    private static final Duration TIME_FOR_A_CLASS = Duration.ofMinutes(4);

    private final Results results;
    private final String testClass;

    private JUnit(Results results, String testClass) {
        this.results = results;
        this.testClass = testClass;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        var results = new Results(Path.of(args[0]));
        for (String testClass : classesOf(args[1], args[2])) {
            if (!results.start(testClass)) {
                continue;
            }
            long start = System.nanoTime();
            Thread runner = Thread.ofPlatform().name("main").start(new JUnit(results, testClass)::run);
            if (!runner.join(TIME_FOR_A_CLASS)) {
                System.err.println(testClass + " takes too long, at " + List.of(runner.getStackTrace()));
                Runtime.getRuntime().halt(1);
            }
            System.err.println("ran " + testClass + " in " + (System.nanoTime() - start) / 1_000_000 + " ms");
        }
        results.finish();
    }

    private static List<String> classesOf(String jar, String pattern) throws IOException {
        try (var file = new JarFile(jar)) {
            var names = file.stream().map(entry -> entry.getName().replace('/', '.')).filter(name -> name.endsWith("Test.class"));
            return names.map(name -> name.replace(".class", "")).filter(name -> !name.contains("$") && name.matches(pattern)).sorted().toList();
        }
    }

    private void run() {
        try {
            var request = LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectClass(testClass));
            LauncherFactory.create().execute(request.build(), this);
        } catch (RuntimeException | LinkageError e) {
            e.printStackTrace();
            results.add(testClass, "discovery", "FAILED " + e.getClass().getName());
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            System.err.println("FAILED " + test.getUniqueId());
            result.getThrowable().ifPresent(Throwable::printStackTrace);
        }
        if (test.isTest() || result.getThrowable().isPresent()) {
            String cause = result.getThrowable().map(thrown -> " " + thrown.getClass().getName()).orElse("");
            results.add(testClass, test.getUniqueId(), result.getStatus() + cause);
        }
    }
}
