// modes: default
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/**
 * A flight recording holds the program's own events, samples that name its hot method, and its collections.
 * One that is started from the command line is written at exit, and the jfr tool reads it.
 */
public class FlightRecording {
    @Name("shop.Order")
    @Label("An order")
    static class Order extends Event {
        String item;
        int count;
        double price;
        Class<?> kind;
    }

    @Name("shop.Slow")
    @Threshold("1 h")
    static class Slow extends Event {}

    static void order(String item, int count) throws InterruptedException {
        var event = new Order();
        event.begin();
        Thread.sleep(20);
        event.item = item;
        event.count = count;
        event.price = count * 1.25;
        event.kind = List.class;
        event.commit();
    }

    static volatile long sink;

    static long plantedHotMethod(long x) {
        for (int i = 0; i < 200_000; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + i;
        return x;
    }

    static void burn() {
        for (long end = System.nanoTime() + 2_000_000_000L; System.nanoTime() < end; ) sink = plantedHotMethod(sink);
    }

    static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream().filter(e -> e.getEventType().getName().equals(name))
                .sorted(Comparator.comparing(RecordedEvent::getStartTime)).toList();
    }

    static List<String> methods(RecordedEvent event) {
        return event.getStackTrace().getFrames().stream().map(frame -> frame.getMethod().getName()).toList();
    }

    static void recordHere() throws Exception {
        Path file = Path.of("here.jfr");
        Instant began = Instant.now();
        order("too early", 0);
        try (var recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            recording.enable("jdk.GarbageCollection");
            recording.start();
            order("tea", 2);
            order("caf\u00e9", 3);
            order(null, -1);
            var slow = new Slow();
            slow.begin();
            slow.commit();
            burn();
            System.gc();
            recording.stop();
            order("too late", 0);
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        for (RecordedEvent e : named(events, "shop.Order")) {
            String item = e.getString("item");
            System.out.println(e.getEventType().getLabel() + ": " + (item == null ? null : item.chars().boxed().toList()) + " " + e.getInt("count")
                    + " " + e.getDouble("price") + " " + e.getClass("kind").getName() + " on " + e.getThread().getJavaName() + " in " + methods(e));
            System.out.println("  timed: " + (e.getDuration().toMillis() >= 15 && Duration.between(began, e.getStartTime()).abs().toSeconds() < 60));
        }
        System.out.println("events under their threshold: " + named(events, "shop.Slow").size());

        var burning = named(events, "jdk.ExecutionSample").stream().filter(e -> methods(e).contains("burn")).toList();
        var hot = burning.stream().filter(e -> methods(e).equals(List.of("plantedHotMethod", "burn", "recordHere", "main"))).toList();
        System.out.println("most samples name the hot method and its callers: " + (hot.size() >= 5 && hot.size() * 2 > burning.size()));
        System.out.println("sampled thread: " + hot.stream().map(e -> e.getThread("sampledThread").getJavaName()).distinct().toList());
        System.out.println("a collection for System.gc(): " + named(events, "jdk.GarbageCollection").stream()
                .anyMatch(e -> "System.gc()".equals(e.getString("cause")) && e.getString("name") != null && e.getDuration("sumOfPauses").isPositive()));
    }

    static List<String> run(String... command) throws Exception {
        command[0] = System.getProperty("java.home") + "/bin/" + command[0];
        Path output = Path.of("output.txt");
        Process child = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile()).start();
        try {
            if (!child.waitFor(20, TimeUnit.SECONDS) || child.exitValue() != 0) throw new AssertionError(Files.readString(output));
            return Files.readAllLines(output);
        } finally {
            child.destroyForcibly();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            order(args[0], 9);
            return;
        }
        recordHere();
        run("java", "-XX:StartFlightRecording:filename=child.jfr", "-cp", System.getProperty("java.class.path"), "FlightRecording", "soup");
        System.out.println("jfr print: " + run("jfr", "print", "--events", "shop.Order", "child.jfr").stream()
                .map(String::strip).filter(line -> line.matches("(item|count|price) = .*")).toList());
    }
}
