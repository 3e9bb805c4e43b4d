package trial;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;

/** {@code jdb/program/Orders.java} in a VM of its own, which waits on loopback for a debugger. */
final class Debuggee implements AutoCloseable {
    static final Path SOURCE = Trial.SOURCES.resolve("../jdb/program/Orders.java").normalize();

    final int port;
    private final Process process;
    private final BufferedReader output;

    Debuggee(String moreOptions) throws IOException {
        compile(SOURCE, "classes");
        process = new ProcessBuilder(Trial.HOME.resolve("bin/java").toString(), "-Xmx256m",
            "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0" + moreOptions, "-cp", "classes", "Orders")
            .redirectError(ProcessBuilder.Redirect.INHERIT).start();
        output = process.inputReader();
        port = Integer.parseInt(String.valueOf(output.readLine()).replaceAll(".*: ", ""));
    }

    private static void compile(Path source, String folder) throws IOException {
        if (ToolProvider.findFirst("javac").orElseThrow().run(System.err, System.err, "-g", "-Xlint:all", "-Werror", "-d", folder, source.toString()) != 0) {
            throw new IOException("cannot compile " + source);
        }
    }

    /** The class file of a version that gives half off. */
    static Path edited() throws IOException {
        Path source = Files.createDirectories(Path.of("edited")).resolve("Orders.java");
        compile(Files.writeString(source, Files.readString(SOURCE).replace("cents / 10", "cents / 2")), "edited");
        return Path.of("edited/Orders.class");
    }

    /** The number of the line that ends in this comment. */
    static int line(String name) throws IOException {
        List<String> lines = Files.readAllLines(SOURCE);
        return 1 + IntStream.range(0, lines.size()).filter(index -> lines.get(index).endsWith("// " + name)).findFirst().orElseThrow();
    }

    void printOutcome() throws InterruptedException {
        output.lines().filter(line -> !line.startsWith("Listening")).forEach(line -> System.out.println("program: " + line));
        System.out.println("exit code: " + process.waitFor());
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
