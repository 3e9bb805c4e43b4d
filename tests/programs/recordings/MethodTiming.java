// modes: default
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.Recording;
import jdk.jfr.consumer.*;

/** Filters name the methods to count and to trace: hot ones, those of classes not yet loaded, and the JDK's. */
public class MethodTiming {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Watched { String[] value() default {}; }

    static class Later {
        static int sum = 1;
        @Deprecated(since = "1") @Watched({ "a", "b" }) static void watched() { sum++; }
        static void plain() { sum++; }
    }

    static int hot(int x) {
        return x * 31;
    }

    static int repeat(int times) {
        int sum = 0;
        for (int i = 0; i < times; i++) sum += hot(i);
        return sum;
    }

    static void useLater() {
        Later.watched();
        Later.plain();
    }

    static String name(RecordedMethod method) {
        return method.getType().getName() + "." + method.getName();
    }

    public static void main(String[] args) throws Exception {
        repeat(5_000_000);
        Path file = Path.of("timing.jfr");
        try (var recording = new Recording()) {
            recording.enable("jdk.MethodTiming").with("period", "endChunk")
                    .with("filter", "MethodTiming::hot;MethodTiming$Later;java.util.BitSet::flip");
            recording.enable("jdk.MethodTrace").withStackTrace().with("filter", "@MethodTiming$Watched");
            recording.start();
            repeat(1000);
            useLater();
            try (var other = new Recording()) { other.start(); }
            useLater();
            new java.util.BitSet().flip(1);
            recording.stop();
            recording.dump(file);
        }
        System.out.println("afterwards: " + repeat(10));
        Map<String, Long> counts = new TreeMap<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            switch (event.getEventType().getName()) {
                case "jdk.MethodTiming" -> counts.merge(name(event.getValue("method")), event.getLong("invocations"), Math::max);
                case "jdk.MethodTrace" -> System.out.println(name(event.getValue("method")) + " from " + name(event.getStackTrace().getFrames().get(0).getMethod()));
                default -> {}
            }
        }
        counts.forEach((method, count) -> System.out.println(method + ": " + count));
    }
}
