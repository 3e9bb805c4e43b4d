package trial;

import io.micrometer.core.instrument.Measurement;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.*;
import io.micrometer.core.instrument.binder.system.*;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** Binds all of Micrometer's JVM metrics, gives them something to measure, and says which have a value. */
final class Main {
    /** Only a collector that runs beside the program has the first. The others may be zero by chance. */
    static final Set<String> UNSTEADY = Set.of("jvm.gc.concurrent.phase.time", "system.cpu.usage", "process.cpu.usage", "system.load.average.1m", "jvm.classes.unloaded");
    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;

    static void work() {
        KEPT.add(ByteBuffer.allocateDirect(1000));
        for (int i = 0; i < 2_000_000; i++) {
            sink = new byte[1000];
            if (i % 50 == 0) KEPT.add(sink);
        }
        System.gc();
        KEPT.subList(KEPT.size() / 2, KEPT.size()).clear();
        System.gc();
    }

    public static void main(String[] args) throws Exception {
        var registry = new SimpleMeterRegistry();
        try (var collections = new JvmGcMetrics(); var pressure = new JvmHeapPressureMetrics()) {
            List<MeterBinder> binders = List.of(collections, pressure, new JvmMemoryMetrics(), new JvmThreadMetrics(), new JvmThreadDeadlockMetrics(),
                new ClassLoaderMetrics(), new JvmCompilationMetrics(), new JvmInfoMetrics(), new ProcessorMetrics(), new UptimeMetrics(), new FileDescriptorMetrics());
            binders.forEach(binder -> binder.bindTo(registry));
            work();
            // Notifications come on another thread.
            Thread.sleep(1000);
            var hasValue = new TreeMap<String, Boolean>();
            for (Meter meter : registry.getMeters()) {
                for (Measurement measurement : meter.measure()) hasValue.merge(meter.getId().getName(), measurement.getValue() > 0, Boolean::logicalOr);
            }
            hasValue.keySet().removeAll(UNSTEADY);
            hasValue.forEach((name, has) -> System.out.println(name + (has ? "" : " is zero")));
            System.out.println(registry.get("jvm.gc.pause").timers().stream().map(timer -> timer.getId().getTag("action"))
                .filter(action -> action.matches(".* (minor|major) GC")).distinct().sorted().toList());
            double allocated = registry.get("jvm.gc.memory.allocated").counter().count(), live = registry.get("jvm.gc.live.data.size").gauge().value();
            System.out.println("about 2 GB were allocated: " + (allocated > 1.8e9 && allocated < 2.4e9) + ", about 20 MB live: " + (live > 18e6 && live < 36e6));
            Trial.figure("%d metrics", hasValue.size());
        }
    }
}
