// flags: --add-modules=jdk.incubator.vector
// `sleipnir --explain` reports each kind of finding at its line, and refuses a file that it cannot write.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;

public class ExplainCommand {
    public static class Quiet {
        public static void main(String[] args) {
            System.out.println("ran with " + List.of(args));
            System.exit(3);
        }
    }

    public static class Megamorphic {
        interface Rule { int apply(int x); }

        static int applyAll(Rule[] rules, int x) {
            for (Rule rule : rules) x = rule.apply(x);
            return x;
        }

        public static void main(String[] args) {
            Rule[] rules = { x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x >> 1, x -> -x, x -> ~x };
            for (int i = 0; i < 500_000; i++) applyAll(rules, i);
        }
    }

    public static class Summing {
        static float sum(float[] samples) {
            float sum = 0;
            for (int i = 0; i < samples.length; i++) sum += samples[i];
            return sum;
        }

        public static void main(String[] args) {
            float[] samples = new float[1000];
            for (int i = 0; i < 20_000; i++) sum(samples);
        }
    }

    public static class Varying {
        static VectorOperators.Unary operator = VectorOperators.BIT_COUNT;

        static void apply(int[] lanes) {
            IntVector.fromArray(IntVector.SPECIES_128, lanes, 0).lanewise(operator).intoArray(lanes, 0);
        }

        public static void main(String[] args) {
            for (int i = 0; i < 100_000; i++) apply(new int[4]);
        }
    }

    public static class Surprising {
        static int total;

        static void step(int opcode) {
            if (opcode == 0) total += 2;
            if (opcode == 1) total += 3;
            if (opcode == 2) total += 4;
            if (opcode == 3) total += 5;
            if (opcode == 4) total += 6;
            if (opcode == 5) total += 7;
            if (opcode == 6) total += 8;
            if (opcode == 7) total += 9;
            if (opcode == 8) total += 10;
            if (opcode == 9) total += 11;
            if (opcode == 10) total += 12;
            if (opcode == 11) total += 13;
        }

        public static void main(String[] args) {
            for (int opcode = 0; opcode < 12; opcode++) {
                for (int i = 0; i < 200_000; i++) step(opcode);
            }
        }
    }

    static void run(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getenv("SLEIPNIR_COMMAND"), "-Xbatch", "-XX:CompileCommand=exclude,*::main",
                "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        System.out.print(new String(process.getInputStream().readAllBytes()).replaceAll("[0-9,]+ times", "N times").replaceAll("WARNING.*\n", "")
                .replace("Int128Vector", "IntVector128")); // JDK 25 has the first name
        System.out.println("exit " + process.waitFor() + "\n");
    }

    public static void main(String[] args) throws Exception {
        run("--explain", "ExplainCommand$Quiet", "--explain");
        run("--explain", "ExplainCommand$Megamorphic");
        run("--explain", "ExplainCommand$Summing");
        run("--explain", "--add-modules=jdk.incubator.vector", "ExplainCommand$Varying");
        run("--explain", "ExplainCommand$Surprising");
        run("--explain=no such folder/report.html", "ExplainCommand$Quiet");
        run("--explain=", "ExplainCommand$Quiet");
        run("-XX:Explain=the report-%p.txt", "ExplainCommand$Quiet");
        try (var files = Files.newDirectoryStream(Path.of(""), "the report-[0-9]*.txt")) {
            for (Path file : files) System.out.print(Files.readString(file));
        }
    }
}
