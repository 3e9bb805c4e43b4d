// modes: default
import java.nio.file.Files;
import java.nio.file.Path;

/** A preloaded library has more thread-local data than a small stack holds. AdjustStackSizeForTLS makes room for it. */
public class LargeThreadLocals {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            new Thread(null, () -> System.out.println("the thread runs"), "small", 128 << 10).start();
            return;
        }
        Path source = Files.writeString(Path.of("large.c"), "__thread char large[600 << 10];");
        new ProcessBuilder("cc", "-shared", "-fPIC", "-o", "liblarge.so", source.toString()).inheritIO().start().waitFor();
        var child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-XX:+AdjustStackSizeForTLS", "-Xss2m",
            "-cp", System.getProperty("java.class.path"), "LargeThreadLocals", "child");
        child.environment().put("LD_PRELOAD", "./liblarge.so");
        System.out.println("exit " + child.inheritIO().start().waitFor());
    }
}
