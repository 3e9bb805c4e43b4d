import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Another VM of the same kind, and jars for it. */
final class Child {
    private Child() {}

    static ProcessBuilder java(String... arguments) {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xmx64m", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    /** An attribute of the manifest is given as "Name: value". */
    static String jar(String name, Map<String, byte[]> classes, String... attributes) throws IOException {
        var manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        for (String attribute : attributes) manifest.getMainAttributes().putValue(attribute.split(": ")[0], attribute.split(": ")[1]);
        try (var out = new JarOutputStream(Files.newOutputStream(Path.of(name)), manifest)) {
            for (var entry : classes.entrySet()) {
                out.putNextEntry(new JarEntry(entry.getKey().replace('.', '/') + ".class"));
                out.write(entry.getValue());
            }
        }
        return name;
    }
}
