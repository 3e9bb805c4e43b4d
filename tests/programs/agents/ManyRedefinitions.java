// flags: -agentpath:./libManyRedefinitions.so -Xmx32m -Xms32m -XX:+AlwaysPreTouch --enable-native-access=ALL-UNNAMED
// record with: -Xint
// modes: default
import java.nio.file.Files;
import java.nio.file.Path;

/** Old versions of a class are freed: ten thousand of them, each with 20 KB of its own, do not grow the process. */
public class ManyRedefinitions {
    static final class Subject {
        static int number() { return 1000; }
    }

    static byte[] version(int number) {
        return ClassBytes.edited(Subject.class, ClassBytes.withBody("number()I", code -> {
            for (int i = 0; i < 500; i++) code.nop();
            code.ldc("text ".repeat(4000) + number).pop().loadConstant(number).ireturn();
        }));
    }

    static long residentMegabytes() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(each -> each.startsWith("VmRSS")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) / 1024;
    }

    static final byte[][] VERSIONS = {version(0), version(1), version(2)};

    /** It asks for no collection: the VM must see to that itself. */
    static void redefine(int times) {
        for (int i = 0; i < times; i++) {
            Agent.redefine(Subject.class, VERSIONS[i % 3]);
            if (i % 10 == 0 && Subject.number() != i % 3) throw new AssertionError("version " + i + " is not in force");
        }
    }

    public static void main(String[] args) throws Exception {
        redefine(2000);
        long before = residentMegabytes();
        redefine(10_000);
        long growth = residentMegabytes() - before;
        System.out.println(growth < 60 ? "the process has not grown" : "the process has grown by " + growth + " MB");
    }
}
