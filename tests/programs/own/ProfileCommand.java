// -XX:Profile finds the time where it is spent, also where no safepoint is near, and whatever the stack is made of.
// modes: default
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.function.Predicate;
import java.util.zip.Deflater;

public class ProfileCommand {
    static long sink;

    /** It has no call, poll or guard, so only a table of all instructions can tell it from its caller. */
    static long scramble(long x) {
        x = (x ^ x >>> 31) * 0x9e3779b97f4a7c15L;
        x = (x ^ x >>> 29) * 0xbf58476d1ce4e5b9L;
        x = (x ^ x >>> 27) * 0x94d049bb133111ebL;
        x = (x ^ x >>> 33) * 0xff51afd7ed558ccdL;
        return (x ^ x >>> 32) * 0xc4ceb9fe1a85ec53L;
    }

    static void inlined() {
        long x = sink;
        for (int i = 0; i < 10_000; i++) x = scramble(x + i);
        sink = x;
    }

    static long leaf(long x) {
        return scramble(scramble(x));
    }

    static void frameless() {
        for (int i = 0; i < 10_000; i++) sink = leaf(sink + i);
    }

    static final byte[] FROM = new byte[1 << 20], TO = new byte[1 << 20];

    static void kernel() {
        System.arraycopy(FROM, 0, TO, 0, FROM.length);
    }

    static void nativeMethod() {
        try (Deflater deflater = new Deflater()) {
            deflater.setInput(FROM);
            sink += deflater.deflate(TO, 0, TO.length, Deflater.SYNC_FLUSH);
        }
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            Thread.yield();
            for (int i = 0; i < 20; i++) inlined();
        }
    }

    static void virtual() {
        try {
            Thread.startVirtualThread(() -> descend(1000)).join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static int fail(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return fail(depth - 1) + 1;
    }

    /** Frames come and go in all the ways that there are. */
    static void churn() {
        try {
            sink += fail(5);
        } catch (IllegalStateException e) {
            sink += new int[1000].length + String.valueOf(sink).hashCode();
        }
        if (sink % 50 == 0) virtual();
    }

    static void work(String task) {
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        for (long end = system.getProcessCpuTime() + 400_000_000; system.getProcessCpuTime() < end; ) {
            for (int i = 0; i < 20; i++) {
                switch (task) {
                    case "inlined" -> inlined();
                    case "frameless" -> frameless();
                    case "kernel" -> kernel();
                    case "native" -> nativeMethod();
                    case "virtual" -> virtual();
                    default -> churn();
                }
            }
        }
    }

    static String run(String task, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xmx64m", "-Xbatch"));
        command.addAll(List.of(options));
        command.addAll(List.of("-XX:CompileCommand=dontinline,ProfileCommand::leaf", "-cp", System.getProperty("java.class.path"), "ProfileCommand", task));
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(child.getInputStream().readAllBytes());
        return "exit " + child.waitFor() + ": " + output.strip().replace('\n', ' ');
    }

    static List<String> stacks(String task, String option) throws Exception {
        String outcome = run(task, "-XX:Profile=stacks " + task + ".txt", "-XX:ProfileInterval=0.5", option);
        if (!outcome.startsWith("exit 0")) throw new AssertionError(outcome);
        return Files.readAllLines(Path.of("stacks " + task + ".txt")).stream().map(line -> line.replace("ProfileCommand.", "")).toList();
    }

    static long count(List<String> stacks, Predicate<String> isWanted) {
        return stacks.stream().filter(isWanted).mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1))).sum();
    }

    /** Of the samples in the program's own work, most must be in the expected stack. */
    static void expect(String task, String within, String expected) throws Exception {
        List<String> stacks = stacks(task, "-XX:+UseCompiler");
        long all = count(stacks, line -> line.contains(within) && !line.contains("[runtime]")), hits = count(stacks, line -> line.contains(expected));
        System.out.println(task + ": " + (hits >= 10 && hits > all / 2 ? "found" : hits + " of " + all + " in " + stacks));
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            if (!args[0].equals("idle")) work(args[0]);
            return;
        }
        expect("inlined", "work;inlined", "main;work;inlined;scramble ");
        expect("frameless", "work;", "main;work;frameless;leaf;scramble ");
        expect("kernel", "work;kernel", "main;work;kernel");
        expect("native", "nativeMethod", "main;work;nativeMethod;java.util.zip.Deflater.deflate;java.util.zip.Deflater.deflateBytesBytes ");
        expect("virtual", "descend;inlined", "java.lang.VirtualThread.run;lambda$virtual$0;" + "descend;".repeat(1001) + "inlined;scramble ");

        List<String> stacks = stacks("churn", "-XX:+DeoptimizeALot");
        System.out.println("few are lost: " + (count(stacks, line -> line.contains("[between frames]")) < count(stacks, _ -> true) / 10));
        System.out.println("wrong callers: " + stacks.stream().filter(line -> line.contains("fail") && !line.startsWith("main;work;churn;fail")).toList());

        System.out.println(run("inlined", "-XX:Profile=page.html", "-XX:Explain=report.json"));
        String page = Files.readString(Path.of("page.html"));
        System.out.println("the page has samples and code: " + (page.contains("\"ProfileCommand.scramble\"") && page.contains("\"disassembly\"")));
        System.out.println("the other report is written too: " + Files.readString(Path.of("report.json")).contains("ProfileCommand.inlined()"));
        System.out.println(run("idle", "-XX:Profile=absent/page.html"));
        System.out.println(run("idle", "-XX:Profile=page.html", "-XX:ProfileInterval=0"));
    }
}
