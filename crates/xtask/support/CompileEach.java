import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.spi.ToolProvider;

/** Runs javac many times in one VM. Each line of standard input holds one run's arguments, parted by NULs. */
public final class CompileEach {
    public static void main(String[] args) throws IOException {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        boolean failed = false;
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
            failed |= javac.run(System.out, System.err, line.split("\0")) != 0;
        }
        System.exit(failed ? 1 : 0);
    }
}
