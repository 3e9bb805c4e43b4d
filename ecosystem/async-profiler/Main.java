package trial;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Starts a program under async-profiler's agent, which must find the planted method. */
final class Main {
    private Main() {}

    static long samples(List<String> stacks, String part) {
        return stacks.stream().filter(stack -> stack.contains(part)).mapToLong(stack -> Long.parseLong(stack.replaceAll(".* ", ""))).sum();
    }

    public static void main(String[] args) throws Exception {
        Path agent = Path.of("libasyncProfiler.so").toAbsolutePath();
        String platform = System.getProperty("os.arch").equals("aarch64") ? "linux-arm64" : "linux-x64";
        try (InputStream library = ClassLoader.getSystemResourceAsStream(platform + "/libasyncProfiler.so")) {
            Files.copy(library, agent);
        }
        for (String event : List.of("cpu", "itimer", "wall")) {
            Trial.run(Trial.HOME.resolve("bin/java"), "-Xmx64m", "-agentpath:" + agent + "=start,event=" + event + ",interval=5ms,collapsed,file=stacks.txt",
                "-cp", System.getProperty("java.class.path"), "trial.Busy");
            List<String> stacks = Files.readAllLines(Path.of("stacks.txt"));
            long inMain = samples(stacks, "trial/Busy.main"), planted = samples(stacks, "trial/Busy.main;trial/Busy.round;trial/Busy.planted ");
            System.out.println(event + ": the planted method is found: " + (planted > 50 && planted > inMain / 3));
            Trial.figure("%s %d%%", event, 100 * planted / Math.max(inMain, 1));
        }
    }
}
