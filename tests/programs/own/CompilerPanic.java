// A panic in the optimizer costs only the compilation: the method stays in the baseline tier, and the answer is right.
import java.io.BufferedReader;
import java.util.List;

public class CompilerPanic {
    static long square(long n) {
        return n * n;
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            long sum = 0;
            for (int i = 1; i <= 100_000; i++) {
                sum += square(i);
            }
            System.out.println("sum " + sum);
            return;
        }
        Process child = new ProcessBuilder(System.getenv("SLEIPNIR_COMMAND"), "-XX:+StressCompilerPanic", "-Xbatch",
                "-XX:+PrintCompilation", "-cp", System.getProperty("java.class.path"), "CompilerPanic", "work")
            .redirectError(ProcessBuilder.Redirect.DISCARD).start();
        try (BufferedReader output = child.inputReader()) {
            List<String> lines = output.lines().toList();
            lines.stream().filter(line -> line.startsWith("sum")).forEach(System.out::println);
            lines.stream().filter(line -> line.contains("::square")).map(line -> line.substring(line.indexOf("COMPILE")))
                .forEach(System.out::println);
        }
        System.out.println("exit " + child.waitFor());
    }
}
