package trial;

import com.microsoft.gctoolkit.GCToolKit;
import com.microsoft.gctoolkit.aggregator.Aggregates;
import com.microsoft.gctoolkit.aggregator.Aggregation;
import com.microsoft.gctoolkit.aggregator.Aggregator;
import com.microsoft.gctoolkit.aggregator.Collates;
import com.microsoft.gctoolkit.aggregator.EventSource;
import com.microsoft.gctoolkit.event.generational.GenerationalGCPauseEvent;
import com.microsoft.gctoolkit.io.SingleGCLogFile;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Has GCToolKit and GCViewer read the log of a program that knows what its collections did. */
public final class Main {
    private static final int KEPT_MEGABYTES = 40;

    private Main() {}

    /** Churns, keeps a hoard through two requested collections, and prints how many there were in all. */
    static final class Hoarder {
        static final List<byte[]> HOARD = new ArrayList<>();
        static Object latest;

        public static void main(String[] args) {
            for (int i = 0; i < 1_000_000; i++) {
                latest = new byte[500];
                if (i % 1000 == 0) {
                    HOARD.add(new byte[KEPT_MEGABYTES * 1024 * 1024 / 1000]);
                }
            }
            var collectors = ManagementFactory.getGarbageCollectorMXBeans();
            System.gc();
            System.gc();
            System.out.print(collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum());
        }
    }

    /** Keeps the pauses that GCToolKit finds. */
    @Collates(Listener.class)
    public static final class Pauses extends Aggregation {
        final List<GenerationalGCPauseEvent> all = new ArrayList<>();

        @Override
        public boolean hasWarning() {
            return false;
        }

        @Override
        public boolean isEmpty() {
            return all.isEmpty();
        }
    }

    @Aggregates(EventSource.GENERATIONAL)
    public static final class Listener extends Aggregator<Pauses> {
        public Listener(Pauses pauses) {
            super(pauses);
            register(GenerationalGCPauseEvent.class, pauses.all::add);
        }
    }

    static boolean holdsTheHoard(long kilobytes) {
        return kilobytes / 1024 >= KEPT_MEGABYTES - 1 && kilobytes / 1024 < KEPT_MEGABYTES + 10;
    }

    static void readWithGcToolKit(Path log, int collections) throws Exception {
        var toolKit = new GCToolKit();
        toolKit.loadAggregation(new Pauses());
        var machine = toolKit.analyze(new SingleGCLogFile(log));
        List<GenerationalGCPauseEvent> pauses = machine.getAggregation(Pauses.class).orElseThrow().all;
        GenerationalGCPauseEvent last = pauses.getLast();
        System.out.println("GCToolKit finds every collection: " + (pauses.size() == collections));
        System.out.println("  the first is " + pauses.getFirst().getGarbageCollectionType() + " for " + pauses.getFirst().getGCCause());
        System.out.println("  the last is " + last.getGarbageCollectionType() + " for " + last.getGCCause());
        System.out.println("  it leaves the hoard: " + holdsTheHoard(last.getHeap().getOccupancyAfterCollection()));
        System.out.println("  generations add up: "
            + holdsTheHoard(last.getYoung().getOccupancyAfterCollection() + last.getTenured().getOccupancyAfterCollection()));
        System.out.println("  each has its times: " + pauses.stream().allMatch(pause -> pause.getDuration() > 0 && pause.getCpuSummary() != null));
        System.out.println("  and its metaspace: " + pauses.stream().allMatch(pause -> pause.getPermOrMetaspace() != null));
    }

    static void readWithGcViewer(Path log, int collections) throws Exception {
        Trial.run(Trial.HOME.resolve("bin/java"), "-Djava.awt.headless=true", "-jar", Trial.library("gcviewer.*"), log, "summary.csv");
        Map<String, String> summary = Files.readAllLines(Path.of("summary.csv")).stream().map(line -> line.split("; "))
            .collect(Collectors.toMap(cells -> cells[0], cells -> cells[1], (first, _) -> first));
        System.out.println("GCViewer finds every collection: " + (Integer.parseInt(summary.get("pauseCount")) == collections));
        System.out.println("  and the full ones: " + (Integer.parseInt(summary.get("fullGcPauseCount")) >= 2));
    }

    public static void main(String[] args) throws Exception {
        int collections = Integer.parseInt(Trial.run(Trial.HOME.resolve("bin/java"), "-Xmx256m", "-XX:+UseParallelGC",
            "-Xlog:gc*,safepoint:file=gc.log:time,uptime,level,tags", "-cp", System.getProperty("java.class.path"), Hoarder.class.getName()));
        readWithGcToolKit(Path.of("gc.log"), collections);
        readWithGcViewer(Path.of("gc.log"), collections);
        Trial.figure("%d collections", collections);
        // GCToolKit leaves threads running.
        System.exit(0);
    }
}
