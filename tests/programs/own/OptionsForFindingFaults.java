// flags: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** The options that check the heap, and that keep a crashed VM for a debugger. */
public class OptionsForFindingFaults {
    static Object[] damaged = {"text"};

    static Process start(String task, String option) throws Exception {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", option, "-XX:-CreateCoredumpOnCrash"));
        command.addAll(List.of("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of("OptionsForFindingFaults", task));
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            // No object starts at an odd address, and none lies this low.
            Unsafe.getUnsafe().putInt(damaged, Unsafe.ARRAY_OBJECT_BASE_OFFSET, 9);
            if (args[0].equals("collect")) System.gc();
            System.out.println(damaged[0]);
            return;
        }
        Process checked = start("collect", "-XX:+VerifyBeforeGC");
        System.out.println("the check finds it: " + checked.inputReader().lines().toList().toString().contains("heap check before"));

        Process kept = start("use", "-XX:+ShowMessageBoxOnError");
        System.out.println("asks: " + kept.inputReader().lines().anyMatch(line -> line.contains("gdb -p " + kept.pid())));
        System.out.println("waits: " + !kept.waitFor(java.time.Duration.ofMillis(200)));
        kept.getOutputStream().write('\n');
        kept.getOutputStream().close();
        System.out.println("exit " + kept.waitFor());
    }
}
