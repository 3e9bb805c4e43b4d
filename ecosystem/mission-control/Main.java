package trial;

import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.openjdk.jmc.common.IMCFrame;
import org.openjdk.jmc.common.IMCStackTrace;
import org.openjdk.jmc.common.item.IAttribute;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemCollection;
import org.openjdk.jmc.common.item.IItemFilter;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.common.util.IPreferenceValueProvider;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;
import org.openjdk.jmc.flightrecorder.jdk.JdkAggregators;
import org.openjdk.jmc.flightrecorder.jdk.JdkAttributes;
import org.openjdk.jmc.flightrecorder.jdk.JdkFilters;
import org.openjdk.jmc.flightrecorder.rules.RuleRegistry;
import org.openjdk.jmc.flightrecorder.rules.util.RulesToolkit;

/** Records a program with a planted hot method, allocation and lock, and has JDK Mission Control and `jfr` find them. */
public final class Main {
    private Main() {}

    /** The recorded program. */
    public static final class Planted {
        static final class Turnstile {}

        static volatile Object sink;
        static long sum;

        private Planted() {}

        /** It has no loop and no call, and is inlined: samples that are taken at polls never see it. */
        static long scramble(long x) {
            x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
            x = (x ^ x >>> 31) / (x & 0xff | 3);
            x = (x ^ x >>> 27) * 0xBF58476D1CE4E5B9L;
            return (x ^ x >>> 33) / (x & 0xfff | 5) + x;
        }

        static void spin() {
            long x = sum;
            for (int i = 0; i < 100_000; i++) {
                x = scramble(x + i);
            }
            sum = x;
        }

        static void litter() {
            for (int i = 0; i < 500; i++) {
                sink = new char[1000];
            }
        }

        public static void main(String[] args) throws InterruptedException {
            var turnstile = new Turnstile();
            var visitor = new Thread(() -> {
                synchronized (turnstile) {
                    sink = turnstile;
                }
            });
            synchronized (turnstile) {
                visitor.start();
                for (long end = System.nanoTime() + 5_000_000_000L; System.nanoTime() < end; ) {
                    spin();
                    litter();
                }
            }
            visitor.join();
        }
    }

    static <T> List<T> values(IItemCollection events, IItemFilter filter, IAttribute<T> attribute) {
        List<T> values = new ArrayList<>();
        for (IItemIterable group : events.apply(filter)) {
            var accessor = attribute.getAccessor(group.getType());
            for (IItem item : group) {
                values.add(accessor.getMember(item));
            }
        }
        return values;
    }

    static String commonest(List<String> names) {
        Map<String, Integer> counts = new HashMap<>();
        names.forEach(name -> counts.merge(name, 1, Integer::sum));
        return counts.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow().getKey();
    }

    static String top(IMCStackTrace trace) {
        if (trace == null) {
            return "no Java frame";
        }
        IMCFrame frame = trace.getFrames().get(0);
        return frame.getMethod().getType().getFullName() + "." + frame.getMethod().getMethodName();
    }

    public static void main(String[] args) throws Exception {
        // Without the last two options, HotSpot blames the caller of an inlined method.
        Trial.run(Trial.HOME.resolve("bin/java"), "-XX:StartFlightRecording:filename=planted.jfr", "-Xmx128m",
            "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-cp", System.getProperty("java.class.path"), Planted.class.getName());
        IItemCollection events = JfrLoaderToolkit.loadEvents(new File("planted.jfr"));

        List<String> hot = values(events, JdkFilters.EXECUTION_SAMPLE, JfrAttributes.EVENT_STACKTRACE).stream().map(Main::top).toList();
        System.out.println("hottest method: " + commonest(hot));
        Trial.figure("%d%% of samples in it", 100 * hot.stream().filter(commonest(hot)::equals).count() / hot.size());
        System.out.println("allocates most: "
            + commonest(values(events, JdkFilters.OBJ_ALLOC, JfrAttributes.EVENT_STACKTRACE).stream().map(Main::top).toList()));
        System.out.println("contended: " + values(events, JdkFilters.MONITOR_ENTER, JdkAttributes.MONITOR_CLASS).stream()
            .anyMatch(type -> type.getFullName().endsWith("Turnstile")));
        System.out.println("has pauses: " + (events.getAggregate(JdkAggregators.TOTAL_GC_PAUSE).doubleValue() > 0));
        System.out.println("release of Java: " + RulesToolkit.getJavaVersion(events).getMajorVersion());

        List<String> failed = new ArrayList<>();
        var results = RulesToolkit.evaluateParallel(RuleRegistry.getRules(), events, IPreferenceValueProvider.DEFAULT_VALUES, 1);
        for (var result : results.entrySet()) {
            try {
                result.getValue().get();
            } catch (ExecutionException e) {
                e.printStackTrace();
                failed.add(result.getKey().getId());
            }
        }
        System.out.println("rules of the automated analysis that fail: " + failed.stream().sorted().toList());

        var jfr = Trial.HOME.resolve("bin/jfr");
        System.out.println("jfr view: " + Trial.run(jfr, "view", "hot-methods", "planted.jfr").lines()
            .filter(line -> line.contains("trial.")).findFirst().orElseThrow().replaceAll(" .*", ""));
        System.out.println("jfr summary: " + Trial.run(jfr, "summary", "planted.jfr").lines().filter(line -> line.contains("Version")).toList());
        System.out.println("all views: " + Trial.run(jfr, "view", "all-views", "planted.jfr").contains("Garbage Collections"));
    }
}
