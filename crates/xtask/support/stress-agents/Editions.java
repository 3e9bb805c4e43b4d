import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** The debuggee's class files, in each style and with any version. */
final class Editions {
    static final int STYLES = 3;
    static final boolean HAS_VALUES = Runtime.version().feature() >= 28;
    /** Those with the version in them. They are redefined together. */
    static final List<String> VERSIONED = List.of("Work", "Work$Versioned");

    private Editions() {}

    /** Leaves version 0 in the folder that it returns. */
    static Path compile(Path sources) throws IOException {
        for (int style = 0; style < STYLES; style++) {
            compile(sources, style, folder(style));
        }
        Path first = Files.createDirectory(Path.of("classes"));
        try (var files = Files.newDirectoryStream(folder(0), "*.class")) {
            for (Path file : files) {
                Files.write(first.resolve(file.getFileName()), withVersion(Files.readAllBytes(file), 0));
            }
        }
        return first;
    }

    static byte[] classFile(String name, int style, int version) throws IOException {
        return withVersion(Files.readAllBytes(folder(style).resolve(name + ".class")), version);
    }

    private static Path folder(int style) {
        return Path.of("style-" + style);
    }

    private static void compile(Path sources, int style, Path folder) throws IOException {
        var arguments = new ArrayList<>(List.of("-g", "-d", Files.createDirectory(folder).toString()));
        if (HAS_VALUES) {
            arguments.addAll(List.of("--enable-preview", "--source=" + Runtime.version().feature(), "-XDsuppressNotes"));
        }
        for (String name : List.of("Debuggee.java", "Edition.java", "Work.java", "Worker.java")) {
            String text = Files.readString(sources.resolve(name)).replace("STYLE = 0", "STYLE = " + style);
            arguments.add(Files.writeString(folder.resolve(name), HAS_VALUES ? text.replace("/*value*/", "value") : text).toString());
        }
        if (ToolProvider.findFirst("javac").orElseThrow().run(System.err, System.err, arguments.toArray(String[]::new)) != 0) {
            throw new IOException("cannot compile the debuggee");
        }
    }

    private static byte[] withVersion(byte[] classFile, int version) {
        var bytes = ByteBuffer.wrap(classFile);
        for (int at = 0; at + Integer.BYTES <= classFile.length; at++) {
            if (bytes.getInt(at) == Edition.VERSION) {
                bytes.putInt(at, version);
            }
        }
        return classFile;
    }
}
