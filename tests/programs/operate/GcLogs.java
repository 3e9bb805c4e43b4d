// GC logs in files, with decorators and rotation. What a line says after its decorations is the VM's own affair, apart
// from the collection's number.
// modes: default
import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

public class GcLogs {
    static Process collectWith(String option, int collections) throws Exception {
        Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-Xmx32m", option,
                "-cp", System.getProperty("java.class.path"), "GcLogs", Integer.toString(collections))
                .redirectErrorStream(true).redirectOutput(Path.of("output.txt").toFile()).start();
        try {
            if (!child.waitFor(20, SECONDS)) throw new AssertionError("the child did not end");
            return child;
        } finally {
            child.destroyForcibly();
        }
    }

    static void logs() throws Exception {
        Process child = collectWith("-Xlog:gc*:file=gc-%p.log:time,uptime,pid,level,tags", 3);
        System.out.println("decorated: exit " + child.exitValue() + ", bytes on the console " + Files.size(Path.of("output.txt")));
        var decorated = Pattern.compile("\\[\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}[+-]\\d{4}]\\[\\d+\\.\\d{3}s *]\\["
                + child.pid() + " *]\\[(info|warning) *]\\[gc[,\\w]* *].*");
        List<String> lines = Files.readAllLines(Path.of("gc-" + child.pid() + ".log"));
        System.out.println("lines without the decorations: " + lines.stream().filter(decorated.asMatchPredicate().negate()).toList());
        for (String number : List.of("GC(0)", "GC(1)", "GC(2)")) {
            System.out.println(number + " is logged: " + lines.stream().anyMatch(line -> line.contains(number)));
        }

        Path folder = Files.createDirectory(Path.of("rotated"));
        System.out.println("rotated: exit " + collectWith("-Xlog:gc*:file=rotated/gc.log:uptime,level,tags:filecount=3,filesize=1k", 150).exitValue());
        var kept = new StringBuilder();
        try (var files = Files.list(folder)) {
            for (Path file : files.sorted().toList()) {
                System.out.println("  " + file.getFileName() + " is small: " + (Files.size(file) < 4096));
                kept.append(Files.readString(file));
            }
        }
        System.out.println("the first collection is kept: " + (kept.indexOf("GC(0)") >= 0) + ", later ones: " + (kept.indexOf("GC(") >= 0));
        System.out.println("a bad decorator: exit " + collectWith("-Xlog:gc:file=bad.log:nonsense", 0).exitValue());
        System.out.println("a missing folder: exit " + collectWith("-Xlog:gc:file=absent/gc.log", 0).exitValue());
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            for (int i = Integer.parseInt(args[0]); i > 0; i--) System.gc();
            return;
        }
        logs();
    }
}
