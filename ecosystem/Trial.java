package trial;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/** What the items of {@code cargo xtask ecosystem} share. Each runs in an empty folder. */
final class Trial {
    /** The item's own folder in the checkout. */
    static final Path SOURCES = Path.of(System.getProperty("ecosystem.sources", ""));
    /** The tools in here run on the same VM as the item. */
    static final Path HOME = Path.of(System.getProperty("java.home"));

    private Trial() {}

    /** Prints a measurement, which may differ between VMs. */
    static void figure(String format, Object... arguments) {
        System.out.println("figure: " + String.format(Locale.ROOT, format, arguments));
    }

    /** The first entry of the class path whose file name matches. */
    static String library(String pattern) {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(file -> new File(file).getName().matches(pattern)).findFirst().orElseThrow();
    }

    /** Runs a command that must succeed, and returns its standard output. */
    static String run(Object... command) throws IOException, InterruptedException {
        var builder = new ProcessBuilder(Arrays.stream(command).map(String::valueOf).toList());
        builder.environment().put("JAVA_HOME", HOME.toString());
        Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(command[0] + " exited with " + process.exitValue() + "\n" + output);
        }
        return output;
    }

    /** Builds a copy of the item's {@code project/} with the Maven on the class path, and prints how its tests went. */
    static void maven(String goal) throws IOException, InterruptedException {
        run("tar", "--extract", "--strip-components=1", "--one-top-level=maven", "--file", library("apache-maven.*\\.tar\\.gz"));
        run("cp", "-r", SOURCES.resolve("project"), ".");
        String network = Boolean.getBoolean("ecosystem.fetch") ? "--quiet" : "--offline";
        String log = run("maven/bin/mvn", "--batch-mode", network, "--file", "project", "-Dexpected.vm=" + System.getProperty("java.vm.name"), goal);
        System.err.print(log);
        log.lines().filter(line -> line.matches(".*(Tests run:|BUILD).*")).map(line -> line.replaceAll(", Time elapsed.*", "")).forEach(System.out::println);
    }

    static List<Path> files(Path folder) throws IOException {
        try (var all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    /** Stands for the contents of a file, or of all files in a folder. */
    static String digest(Path path) throws IOException, NoSuchAlgorithmException {
        var digest = MessageDigest.getInstance("SHA-256");
        List<Path> files = files(path);
        for (Path file : files) {
            digest.update(Files.readAllBytes(file));
        }
        return files.size() + " files, " + HexFormat.of().formatHex(digest.digest(), 0, 12);
    }
}
