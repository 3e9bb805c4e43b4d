// The grammar of -Xlog, its files and decorators, the older spellings, and VM.log.
// modes: default
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import javax.management.ObjectName;

public class LogOptions {
    record Run(int exit, long pid, List<String> lines) {}

    static Run run(String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xmx32m"));
        command.addAll(List.of(options));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "LogOptions$Child"));
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("TZ", "XXX-5:30");
        Process child = builder.start();
        List<String> lines = new String(child.getInputStream().readAllBytes()).lines().toList();
        return new Run(child.waitFor(), child.pid(), lines);
    }

    public static class Child {
        static class Planted {}

        public static void main(String[] args) {
            try {
                throw new IllegalStateException("two\nlines");
            } catch (IllegalStateException e) {
                new Planted();
                new java.util.zip.Adler32().update(1);
                System.gc();
            }
        }
    }

    static List<String> read(String file) throws Exception {
        return Files.readAllLines(Path.of(file));
    }

    static void show(String what, List<String> lines, String... patterns) {
        var missing = Arrays.stream(patterns).filter(pattern -> lines.stream().noneMatch(line -> line.matches(pattern))).toList();
        System.out.println(what + ": " + (missing.isEmpty() ? "as expected" : "lacks " + missing + " in " + lines));
    }

    static void refusals() throws Exception {
        for (String option : List.of("-Xlog:nonesuch", "-Xlog:gc=loud", "-Xlog:gc+gc", "-Xlog:gc,,heap", "-Xlog:gc::none,pid", "-Xlog:gc:#7",
                "-Xlog:gc:pipe=a", "-Xlog:gc:stdout::filecount=3", "-Xlog:gc:a.log::filecount=1001", "-Xlog:gc:a.log::colour=red",
                "-Xlog:gc:.::filecount=2")) {
            Run run = run(option);
            String cause = run.lines.getFirst().replaceFirst("^\\[[.\\d]+s]", "").replaceFirst(" Did you mean.*", "");
            System.out.println(option + ": exit " + run.exit + ", " + cause);
            System.out.println("  " + run.lines.stream().filter(line -> line.startsWith("Invalid -Xlog")).toList());
        }
    }

    static final String FULL = "GC\\(\\d+\\) Pause Full \\(System.gc\\(\\)\\) \\d+M->\\d+M\\(\\d+M\\) \\d+\\.\\d{3}ms";

    static void outputs() throws Exception {
        Files.writeString(Path.of("kept.log"), "an earlier run\n");
        Files.writeString(Path.of("emptied.log"), "an earlier run\n");
        Run run = run("-Xlog:async", "-Xlog:gc:file=\"a: b.log\":tg,l,ti,p,hn,un,tn,um,tm,u,utc,t", "-Xlog:gc:kept.log:none",
                "-Xlog:gc:emptied.log::filecount=0", "-Xlog:safepoint,class+load,class+init:file=%p-%t.log:tags",
                "-Xlog:exceptions:plain.log:level", "-Xlog:exceptions:folded.log:none:foldmultilines=true", "-Xlog:gc*,gc+start=off:some.log:tags");
        System.out.println("on the console: " + run.lines);
        String date = "\\[\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}";
        show("all decorators", read("a: b.log"), date + "\\+0530]" + date + "\\+0000]\\[\\d+\\.\\d{3}s](\\[\\d+ms *]){2}(\\[\\d+ns *]){2}\\[.+]\\["
                + run.pid + "]\\[\\d+ *]\\[info]\\[gc] " + FULL);
        show("none", read("kept.log"), FULL);
        System.out.println("rotated away: " + read("kept.log.0") + ", overwritten: " + !read("emptied.log").contains("an earlier run"));
        try (var files = Files.newDirectoryStream(Path.of("."), run.pid + "-2???-??-??_??-??-??.log")) {
            show("other tags", Files.readAllLines(files.iterator().next()), "\\[class,load *] LogOptions\\$Child\\$Planted source: file:.*",
                    "\\[class,init *] .*Initializing 'LogOptions\\$Child\\$Planted'.*by thread \"main\"",
                    "\\[safepoint *] Safepoint \"\\w+\", Time since last: \\d+ ns, Reaching safepoint: \\d+ ns, At safepoint: \\d+ ns,.* Total: \\d+ ns.*");
        }
        show("several lines", read("plain.log"), "\\[info] Exception <a 'java/lang/IllegalStateException'.*: two", "\\[    ] lines>");
        show("folded", read("folded.log"), "Exception <a 'java/lang/IllegalStateException'.*: two\\\\nlines>.*");
        show("a wildcard", read("some.log"), "\\[gc,cpu *] GC\\(0\\) User=.*", "\\[gc,heap *] GC\\(0\\) .*", "\\[gc,init *] Heap Max Capacity: 32M");
        System.out.println("but for what is off: " + read("some.log").stream().noneMatch(line -> line.startsWith("[gc,start")));
    }

    static void olderSpellings() throws Exception {
        show("-verbose", run("-verbose:gc", "-verbose:jni").lines, "\\[[.\\d]+s]\\[info *]\\[gc *] " + FULL,
                ".*\\[Dynamic-linking native method java.util.zip.Adler32.update ... JNI]");
        run("-Xloggc:old.log", "-XX:+PrintGCDetails");
        show("-Xloggc", read("old.log"), ".*\\[gc *] " + FULL, ".*\\[gc,heap *] GC.*");
        System.out.println("disabled: " + run("-verbose:class", "-Xlog:gc", "-Xlog:disable").lines);
    }

    static String log(String... arguments) throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmLog",
                new Object[] {arguments}, new String[] {String[].class.getName()});
    }

    static void listOutputs() throws Exception {
        log("list").lines().filter(line -> line.startsWith(" #")).forEach(line -> System.out.println(line.replaceAll(",async.*| \\(reconf.*", "")));
    }

    static void command() throws Exception {
        System.gc();
        log("output=live.log", "what=gc", "decorators=tags", "output_options=filecount=2,filesize=1m");
        listOutputs();
        System.gc();
        log("rotate");
        System.out.println("after a rotation: " + read("live.log"));
        show("before it", read("live.log.0"), "\\[gc] " + FULL);
        System.out.print(log("what=nonesuch"));
        log("output=#2", "what=all=off");
        System.gc();
        System.out.println("once it is off: " + read("live.log"));
        listOutputs();
    }

    public static void main(String[] args) throws Exception {
        refusals();
        outputs();
        olderSpellings();
        command();
    }
}
