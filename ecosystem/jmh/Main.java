package trial;

import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs {@link Benchmarks}, each in a VM of its own. */
final class Main {
    public static void main(String[] args) throws Exception {
        System.setProperty("jmh.ignoreLock", "true");
        TimeValue iteration = TimeValue.milliseconds(300);
        var options = new OptionsBuilder().forks(1).warmupIterations(5).warmupTime(iteration).measurementIterations(3).measurementTime(iteration)
            .addProfiler("gc").shouldFailOnError(true).output("jmh.log");
        for (RunResult run : new Runner(options.build()).run()) {
            String name = run.getPrimaryResult().getLabel();
            double bytes = run.getSecondaryResults().get("gc.alloc.rate.norm").getScore();
            System.out.println(name + ": on this VM " + run.getParams().getVmName().equals(System.getProperty("java.vm.name")) + ", allocates " + (bytes > 8));
            Trial.figure("%s %.0f ns", name, run.getPrimaryResult().getStatistics().getMin());
        }
    }
}
