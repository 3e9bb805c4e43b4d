// modes: default
// flags: -XX:FlightRecorderOptions:maxchunksize=1m,memorysize=8m,stackdepth=5
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;
import jdk.management.jfr.RemoteRecordingStream;

/** Each event arrives once and whole, wherever a chunk ends, and whether it goes to a file, to memory or to a stream. */
public class ChunksAndStreams {
    static final int WRITERS = 4, EACH = 15_000;
    static final Class<?>[] TYPES = { String.class, List.class, int[].class };

    static class Numbered extends Event {
        int writer, number;
        String pooled;
        Class<?> type;
    }

    @StackTrace(false)
    static class Bulky extends Event { int number; String filling; }

    static String pooled(int number) {
        return "long enough to be pooled: " + number / 100 % 7;
    }

    static void commit(int writer, int number, int depth) {
        if (depth > 0) {
            commit(writer, number, depth - 1);
            return;
        }
        var event = new Numbered();
        event.writer = writer; event.number = number; event.pooled = pooled(number); event.type = TYPES[number % 3];
        event.commit();
    }

    static boolean isWhole(RecordedEvent event) {
        int number = event.getInt("number");
        return pooled(number).equals(event.getString("pooled")) && TYPES[number % 3].getName().equals(event.getClass("type").getName())
                && event.getThread().getJavaName().equals("writer " + event.getInt("writer"))
                && event.getStackTrace().getFrames().size() == 5 && event.getStackTrace().isTruncated();
    }

    /** Starting or stopping any recording ends the chunk. */
    static void endChunk() {
        try (var other = new Recording()) { other.start(); }
    }

    static void whileChunksEnd() throws Exception {
        Path file = Path.of("r\u00e9sum\u00e9 of chunks.jfr".replace("\u00e9", System.getProperty("sun.jnu.encoding").equals("UTF-8") ? "\u00e9" : "e"));
        try (var recording = new Recording()) {
            recording.start();
            List<Thread> writers = new ArrayList<>();
            for (int i = 0; i < WRITERS; i++) {
                int writer = i;
                writers.add((i % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).name("writer " + i).start(() -> {
                    for (int number = 0; number < EACH; number++) {
                        commit(writer, number, 6);
                        if (number % 500 == 0) java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
                    }
                }));
            }
            while (writers.stream().anyMatch(Thread::isAlive)) endChunk();
            recording.stop();
            recording.dump(file);
        }
        var seen = new BitSet();
        int count = 0, whole = 0;
        try (var events = new RecordingFile(file)) {
            while (events.hasMoreEvents()) {
                RecordedEvent event = events.readEvent();
                if (!event.hasField("writer")) continue;
                seen.set(event.getInt("writer") * EACH + event.getInt("number"));
                count++;
                if (isWhole(event)) whole++;
            }
        }
        System.out.println("while chunks end: " + count + " events, " + seen.cardinality() + " different, " + whole + " whole");
    }

    static void bulk(int count) throws InterruptedException {
        for (int number = 0; number < count; number++) {
            var event = new Bulky();
            event.number = number;
            event.filling = number + "x".repeat(100);
            event.commit();
            if (number % 5000 == 0) Thread.sleep(5);
        }
    }

    static void inMemory() throws Exception {
        Path file = Path.of("memory.jfr");
        try (var recording = new Recording()) {
            recording.setToDisk(false);
            recording.setDestination(file);
            recording.start();
            bulk(150_000);
            recording.stop();
        }
        IntSummaryStatistics numbers = new IntSummaryStatistics();
        try (var stream = EventStream.openFile(file)) {
            stream.setOrdered(false);
            stream.onEvent(Bulky.class.getName(), event -> numbers.accept(event.getInt("number")));
            stream.start();
        }
        System.out.println("memory keeps the last, and drops the first: " + numbers.getMax() + " " + (numbers.getMin() > 0)
                + ", within its size: " + (Files.size(file) < 10 << 20));
    }

    static void largeChunksEnd() throws Exception {
        try (var recording = new Recording()) {
            recording.start();
            bulk(20_000);
            while (recording.getSize() == 0) Thread.sleep(10);
            System.out.println("a chunk ends once it is large");
        }
    }

    static void follow(String title, EventStream stream) throws Exception {
        var arrived = new LinkedBlockingQueue<String>();
        stream.onEvent(Numbered.class.getName(), event -> arrived.add(event.getInt("number") + " " + isWhole(event)));
        stream.startAsync();
        for (int round = 0; round < 2; round++) {
            int number = round;
            Thread.ofPlatform().name("writer 9").start(() -> commit(9, number, 6)).join();
            System.out.println(title + ": " + arrived.poll(30, TimeUnit.SECONDS));
            endChunk();
        }
        stream.close();
    }

    public static void main(String[] args) throws Exception {
        whileChunksEnd();
        inMemory();
        largeChunksEnd();
        follow("stream", new RecordingStream());
        follow("stream through the bean", new RemoteRecordingStream(ManagementFactory.getPlatformMBeanServer()));
    }
}
