import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.spi.ToolProvider;

/** Runs javac many times in one VM. Each line of standard input holds one run's arguments, parted by NULs. */
public final class CompileEach {
    public static void main(String[] args) throws IOException {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        boolean failed = false;
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
            var messages = new StringWriter();
            var writer = new PrintWriter(messages);
            if (javac.run(writer, writer, line.split("\0")) != 0) {
                System.err.print(messages);
                failed = true;
            }
        }
        System.exit(failed ? 1 : 0);
    }
}
