package suite;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Set;

/**
 * The file that {@code cargo xtask suites} reads. A line is a class, a test of it and the outcome, with tabs between.
 * A class alone says that it has been started, so that a run which follows a crash goes on with the next.
 */
final class Results {
    private final Set<String> earlierLines;
    private final Writer writer;

    Results(Path file) throws IOException {
        writer = Files.newBufferedWriter(file, StandardCharsets.US_ASCII, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        earlierLines = new HashSet<>(Files.readAllLines(file));
    }

    /** False if an earlier run has started the class. */
    synchronized boolean start(String testClass) throws IOException {
        if (earlierLines.contains(testClass)) {
            return false;
        }
        writer.append('\n').append(testClass).append('\n').flush();
        return true;
    }

    synchronized void add(String testClass, String test, String outcome) {
        try {
            writer.append(testClass + "\t" + test.replaceAll("[^ -~]", "?") + "\t" + outcome + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends the VM too, since tests leave threads behind. */
    synchronized void finish() throws IOException {
        writer.append("finished\n").close();
        Runtime.getRuntime().halt(0);
    }
}
